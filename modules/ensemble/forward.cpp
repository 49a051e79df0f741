#include "modules/ensemble/forward.hpp"

#include <algorithm>

#include "core/base/index.hpp"
#include "modules/ensemble/selection.hpp"

namespace seiche::ensemble {
namespace {

/// `corners` is (corner, member).
bool straddles_coast(std::span<const double> corners, int members) {
  if (std::ranges::count(corners, 0.0) < members) return false;
  const auto [means, spreads] = moments_of(corners, members);
  for (std::size_t a = 0; a < means.size(); ++a) {
    for (std::size_t b = 0; b < means.size(); ++b) {
      if (may_be_coast(means[a], spreads[a], means[b], spreads[b])) return true;
    }
  }
  return false;
}

}  // namespace

ForwardOperator::ForwardOperator(const Communicator& comm, const Layout& layout,
                                 const Partition& partition, std::span<const Sample> samples)
    : comm_(comm),
      layout_(&layout),
      members_(layout.members),
      samples_(samples),
      corners_(partition.shares().size()) {
  const std::vector<Share>& shares = partition.shares();
  const IndexRange in_charge = even_share(std::ssize(samples), comm.size(), comm.rank());
  std::vector<std::int64_t> rows(shares.size());
  std::vector<int> wanted_shares;
  for (std::size_t s = 0; s < samples.size(); ++s) {
    const Sample& sample = samples[s];
    for (int c = 0; c < sample.corners.count; ++c) {
      const auto column = static_cast<std::size_t>(sample.corners.columns[c]);
      const int share = partition.share_of(layout.variables[sample.variable].grid, column);
      if (shares[share].rank == comm.rank()) corners_[share].push_back({s, column});
      if (in_charge.contains(static_cast<GlobalIndex>(s))) {
        wanted_.push_back({shares[share].rank, rows[share]});
        wanted_shares.push_back(share);
      }
      ++rows[share];
    }
  }
  std::vector<std::int64_t> rank_rows(comm.size());
  for (std::size_t share = 0; share < shares.size(); ++share) {
    first_rows_.push_back(rank_rows[shares[share].rank]);
    rank_rows[shares[share].rank] += rows[share];
  }
  own_rows_ = rank_rows[comm.rank()];
  for (std::size_t i = 0; i < wanted_.size(); ++i) wanted_[i].row += first_rows_[wanted_shares[i]];
}

void ForwardOperator::probe(int share, const Block& block) {
  std::vector<Probe> probes;
  probes.reserve(corners_[share].size());
  for (const Corner& corner : corners_[share]) {
    const Sample& sample = samples_[corner.sample];
    probes.push_back(
        {block.slot_of(corner.column), sample.variable, sample.level, sample.coordinate});
  }
  table_.resize(own_rows_ * members_);
  interpolate_columns(
      block, probes,
      std::span(table_).subspan(first_rows_[share] * members_, probes.size() * members_));
}

std::vector<double> ForwardOperator::evaluate() {
  constexpr GlobalIndex samples_in_flight = 1024;
  const IndexRange in_charge = even_share(std::ssize(samples_), comm_.size(), comm_.rank());
  std::vector<double> values(in_charge.size() * members_);
  {
    const RemoteRows remote(comm_, table_, members_);
    std::span<const RemoteRow> wanted = wanted_;
    std::vector<double> rows;
    double* value = values.data();
    for (GlobalIndex first = in_charge.begin; first < in_charge.end; first += samples_in_flight) {
      const auto samples =
          samples_.subspan(first, std::min(samples_in_flight, in_charge.end - first));
      std::size_t count = 0;
      for (const Sample& sample : samples) count += sample.corners.count;
      rows.resize(count * members_);
      remote.read(wanted.first(count), rows);
      wanted = wanted.subspan(count);
      const double* row = rows.data();
      for (const Sample& sample : samples) {
        if (!evaluated_ && layout_->variables[sample.variable].zeros == Zeros::unknown &&
            straddles_coast({row, row + sample.corners.count * members_}, members_)) {
          std::fill_n(value, members_, across_coast);
        }
        for (int c = 0; c < sample.corners.count; ++c, row += members_) {
          for (int m = 0; m < members_; ++m) value[m] += sample.corners.weights[c] * row[m];
        }
        value += members_;
      }
    }
  }
  table_ = std::vector<double>();
  evaluated_ = true;
  return comm_.size() == 1 ? std::move(values) : comm_.concatenate(values);
}

}  // namespace seiche::ensemble
