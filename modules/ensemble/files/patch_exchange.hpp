// One rank opens each member's files, and the patches travel between it and the ranks that hold
// them. A patch is one variable on one subdomain.
#pragma once

#include <functional>
#include <span>
#include <vector>

#include "core/base/index.hpp"
#include "core/parallel/communicator.hpp"
#include "modules/ensemble/kernels/local_ensemble.hpp"

namespace seiche::ensemble {

/// Deals so many files to the ranks: in turn, or far apart if they are few, and so to many hosts.
struct FileOwners {
  int files;
  int ranks;

  int of(int file) const {
    return files < ranks ? static_cast<int>(even_share(ranks, files, file).begin) : file % ranks;
  }
};

/// All calls are collective, and throw on all ranks what any callback throws. A rank has about a
/// million values in flight for each owner, or one patch.
class PatchExchange {
 public:
  /// Moves the variables that pass the test, on the subdomains of all ranks' `locals`.
  PatchExchange(const Communicator& comm, const Layout& layout,
                std::span<const LocalEnsemble> locals, const std::function<bool(int)>& moves);

  /// What a file's owner does. `use` reads the values, or writes them.
  struct Owner {
    std::function<void(int file)> open;
    std::function<void(const Subdomain&, int variable, std::span<double> values)> use;
    std::function<void()> close;
  };
  /// What the others do with them. `local` counts among their `locals`.
  using Holder = std::function<void(int file, int local, int variable, std::span<double> values)>;

  /// From the first `files` of the owners' to the holders.
  void scatter(const FileOwners& owners, int files, const Owner& owner, const Holder& take) const;
  /// The reverse. Each file has so many `fields` for a patch, one after another.
  void gather(const FileOwners& owners, std::span<const int> fields, const Holder& give,
              const Owner& owner) const;

 private:
  struct Patch {
    Subdomain subdomain;
    int rank;
    int local;
    int variable;
    std::size_t size;
  };
  using Messages = std::vector<std::vector<double>>;
  /// The batch of patches that a file is at.
  struct Visit {
    int file;
    int owner;
    std::span<const Patch> patches;
  };

  /// Calls `step` with all owners' visits, between the opening and the closing of their files.
  void in_steps(const FileOwners& owners, int files, const Owner& owner,
                const std::function<void(std::span<const Visit>)>& step) const;

  Communicator comm_;
  std::vector<std::vector<Patch>> batches_;
};

}  // namespace seiche::ensemble
