// A file that the ranks read between them, so that each byte comes from the disk once, whichever
// ranks want it.
#pragma once

#include <filesystem>
#include <span>
#include <vector>

#include "core/checkpoint/checksum.hpp"
#include "core/parallel/shared_file.hpp"

namespace seiche {

/// Stripes of the file are dealt to the ranks in turn. All calls are collective.
class StripedFile {
 public:
  /// Serves the first `bytes` of the file. Only the root's path counts.
  StripedFile(const Communicator& comm, const std::filesystem::path& path, GlobalIndex bytes);

  /// Of all those bytes. A rank keeps its stripes for `fetch` if they need at most half of its
  /// share of the free memory.
  std::uint32_t checksum();

  /// The bytes of the ranges, one after another. Ranges beyond the end are a logic error.
  std::vector<char> fetch(std::span<const IndexRange> ranges);

 private:
  int holder_of(GlobalIndex byte) const {
    return static_cast<int>(byte / stripe_bytes_ % comm_.size());
  }
  /// Parts of this rank's stripes, for each rank that asks.
  std::vector<std::vector<char>> serve(const std::vector<std::vector<IndexRange>>& requests);

  Communicator comm_;
  SharedFile file_;
  GlobalIndex bytes_;
  GlobalIndex stripe_bytes_;
  std::vector<char> kept_;  // this rank's stripes, or nothing
};

}  // namespace seiche
