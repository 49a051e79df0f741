#include "modules/ensemble/files/patch_exchange.hpp"

#include <algorithm>
#include <utility>

namespace seiche::ensemble {
namespace {

/// Hands out the values of the messages to or from each rank, in order.
class Cursors {
 public:
  explicit Cursors(std::vector<std::vector<double>>& messages)
      : messages_(messages), used_(messages.size()) {}

  /// A message grows as it must.
  std::span<double> next(int rank, std::size_t size) {
    std::vector<double>& message = messages_[rank];
    used_[rank] += size;
    if (message.size() < used_[rank]) message.resize(used_[rank]);
    return std::span(message).subspan(used_[rank] - size, size);
  }

  /// Collective. Sends what has been handed out, and starts on what arrives.
  void exchange(const Communicator& comm) {
    for (std::size_t rank = 0; rank < used_.size(); ++rank)
      messages_[rank].resize(std::exchange(used_[rank], 0));
    messages_ = comm.all_to_all(std::move(messages_));
  }

 private:
  std::vector<std::vector<double>>& messages_;
  std::vector<std::size_t> used_;
};

}  // namespace

PatchExchange::PatchExchange(const Communicator& comm, const Layout& layout,
                             std::span<const LocalEnsemble> locals,
                             const std::function<bool(int)>& moves)
    : comm_(comm) {
  constexpr std::size_t values_in_a_batch = 1 << 20;
  std::vector<Patch> parts;
  parts.reserve(locals.size());
  for (int local = 0; local < std::ssize(locals); ++local)
    parts.push_back({locals[local].subdomain(), comm.rank(), local, 0, 0});
  std::size_t values = values_in_a_batch;
  for (Patch patch : comm.concatenate(parts)) {
    for (patch.variable = 0; patch.variable < layout.variable_count(); ++patch.variable) {
      const StateVariable& variable = layout.variables[patch.variable];
      if (variable.grid != patch.subdomain.grid || !moves(patch.variable)) continue;
      patch.size = variable.levels.count * patch.subdomain.columns();
      values += patch.size;
      if (values > values_in_a_batch) {
        batches_.emplace_back();
        values = patch.size;
      }
      batches_.back().push_back(patch);
    }
  }
}

void PatchExchange::in_steps(const FileOwners& owners, int files, const Owner& owner,
                             const std::function<void(std::span<const Visit>)>& step) const {
  for (int first = 0; first < files && !batches_.empty(); first += comm_.size()) {
    std::vector<Visit> visits;
    for (int file = first; file < std::min(first + comm_.size(), files); ++file)
      visits.push_back({file, owners.of(file), {}});
    const auto own = std::ranges::find(visits, comm_.rank(), &Visit::owner);
    collectively(comm_, [&] {
      if (own != visits.end()) owner.open(own->file);
    });
    for (std::size_t batch = 0; batch < batches_.size(); ++batch) {
      // The owners start far apart, so that they do not all serve the same ranks.
      for (std::size_t n = 0; n < visits.size(); ++n)
        visits[n].patches =
            batches_[(batch + n * batches_.size() / visits.size()) % batches_.size()];
      step(visits);
    }
    collectively(comm_, [&] {
      if (own != visits.end()) owner.close();
    });
  }
}

void PatchExchange::scatter(const FileOwners& owners, int files, const Owner& owner,
                            const Holder& take) const {
  Messages messages(comm_.size());
  in_steps(owners, files, owner, [&](std::span<const Visit> visits) {
    Cursors cursors(messages);
    collectively(comm_, [&] {
      for (const Visit& visit : visits) {
        if (visit.owner != comm_.rank()) continue;
        for (const Patch& patch : visit.patches)
          owner.use(patch.subdomain, patch.variable, cursors.next(patch.rank, patch.size));
      }
    });
    cursors.exchange(comm_);
    collectively(comm_, [&] {
      for (const Visit& visit : visits) {
        for (const Patch& patch : visit.patches) {
          if (patch.rank != comm_.rank()) continue;
          take(visit.file, patch.local, patch.variable, cursors.next(visit.owner, patch.size));
        }
      }
    });
  });
}

void PatchExchange::gather(const FileOwners& owners, std::span<const int> fields,
                           const Holder& give, const Owner& owner) const {
  Messages messages(comm_.size());
  in_steps(owners, static_cast<int>(fields.size()), owner, [&](std::span<const Visit> visits) {
    Cursors cursors(messages);
    collectively(comm_, [&] {
      for (const Visit& visit : visits) {
        for (const Patch& patch : visit.patches) {
          if (patch.rank != comm_.rank()) continue;
          give(visit.file, patch.local, patch.variable,
               cursors.next(visit.owner, fields[visit.file] * patch.size));
        }
      }
    });
    cursors.exchange(comm_);
    collectively(comm_, [&] {
      for (const Visit& visit : visits) {
        if (visit.owner != comm_.rank()) continue;
        for (const Patch& patch : visit.patches) {
          owner.use(patch.subdomain, patch.variable,
                    cursors.next(patch.rank, fields[visit.file] * patch.size));
        }
      }
    });
  });
}

}  // namespace seiche::ensemble
