#include "modules/ensemble/method/forward_operator.hpp"

#include <algorithm>
#include <cmath>
#include <set>

#include "core/base/host_loops.hpp"

namespace seiche::ensemble {
namespace {

Probe probe_of(const Sample& sample, std::size_t column, const LocalEnsemble& local) {
  return {local.slot_of(column), sample.variable, sample.search};
}

}  // namespace

ForwardOperator::ForwardOperator(const Communicator& comm, const Layout& layout,
                                 const Partition& partition, std::span<const Sample> samples)
    : comm_(comm),
      layout_(&layout),
      samples_(samples),
      in_charge_(even_share(std::ssize(samples), comm.size(), comm.rank())),
      corners_(partition.shares().size()) {
  const std::vector<Share>& shares = partition.shares();
  std::vector<std::int64_t> rows(shares.size());
  std::vector<int> wanted_shares;
  std::set<int> records;
  for (std::size_t s = 0; s < samples.size(); ++s) {
    const Sample& sample = samples[s];
    if (sample.record != layout.record) {
      records.insert({static_cast<int>(sample.record), static_cast<int>(std::ceil(sample.record))});
    }
    const bool ours = in_charge_.contains(static_cast<GlobalIndex>(s));
    if (ours) first_wanted_.push_back(wanted_.size());
    for (const WeightedColumn& corner : sample.corners) {
      const auto column = static_cast<std::size_t>(corner.column);
      const int share = partition.share_of(layout.variables[sample.variable].grid, column);
      if (shares[share].rank == comm.rank()) corners_[share].push_back({s, column});
      if (ours) {
        wanted_.push_back({shares[share].rank, rows[share]});
        wanted_shares.push_back(share);
      }
      ++rows[share];
    }
  }
  first_wanted_.push_back(wanted_.size());
  records.erase(layout.record);
  records_.assign(records.begin(), records.end());
  if (!records_.empty()) records_.push_back(layout.record);
  std::vector<std::int64_t> rank_rows(comm.size());
  for (std::size_t share = 0; share < shares.size(); ++share) {
    first_rows_.push_back(rank_rows[shares[share].rank]);
    rank_rows[shares[share].rank] += rows[share];
  }
  own_rows_ = rank_rows[comm.rank()];
  for (std::size_t i = 0; i < wanted_.size(); ++i) wanted_[i].row += first_rows_[wanted_shares[i]];
}

void ForwardOperator::probe_record(int share, const LocalEnsemble& local, int record) {
  const int members = layout_->members;
  if (changes_.empty())
    changes_ = large_vector<double>("the prior's changes with time", own_rows_ * members);
  std::vector<Probe> probes;
  std::vector<std::pair<std::int64_t, double>> terms;  // the row, and the weight
  for (std::int64_t row = first_rows_[share]; const Corner& corner : corners_[share]) {
    const Sample& sample = samples_[corner.sample];
    const double weight =
        std::max(1 - std::abs(sample.record - record), 0.0) - (record == layout_->record ? 1 : 0);
    if (weight != 0) {
      probes.push_back(probe_of(sample, corner.column, local));
      terms.emplace_back(row, weight);
    }
    ++row;
  }
  std::vector<double> found(probes.size() * members);
  interpolate_columns(local, probes, found);
  for_each_item_on_host(terms.size(), [&](std::size_t n) {
    const auto [row, weight] = terms[n];
    for (int m = 0; m < members; ++m)
      changes_[row * members + m] += observations::weighted(weight, found[n * members + m]);
  });
}

void ForwardOperator::probe(int share, const LocalEnsemble& local) {
  std::vector<Probe> probes(corners_[share].size());
  for_each_item_on_host(probes.size(), [&](std::size_t n) {
    const Corner& corner = corners_[share][n];
    probes[n] = probe_of(samples_[corner.sample], corner.column, local);
  });
  if (table_.empty())
    table_ = large_vector<double>("the columns around observations", own_rows_ * layout_->members);
  const auto rows = std::span(table_).subspan(first_rows_[share] * layout_->members);
  interpolate_columns(local, probes, rows.first(probes.size() * layout_->members));
}

void ForwardOperator::interpolate(IndexRange range, std::span<double> values) const {
  const int members = layout_->members;
  const std::size_t first = first_wanted_[range.begin];
  const auto wanted = std::span(wanted_).subspan(first, first_wanted_[range.end] - first);
  const std::vector<double> rows = fetch_rows(comm_, table_, members, wanted);
  const double* row = rows.data();
  for (GlobalIndex s = range.begin; s < range.end; ++s) {
    const Sample& sample = samples_[in_charge_.begin + s];
    double* value = &values[s * members];
    for (const WeightedColumn& corner : sample.corners) {
      for (int m = 0; m < members; ++m) value[m] += observations::weighted(corner.weight, row[m]);
      row += members;
    }
  }
}

std::vector<double> ForwardOperator::evaluate() {
  constexpr GlobalIndex samples_in_flight = 1024;
  const GlobalIndex count = in_charge_.size();
  auto values = large_vector<double>("the members' estimates", count * layout_->members);
  for_each_item_on_host(changes_.size(), [&](std::size_t n) { table_[n] += changes_[n]; });
  const auto do_part = [&](GlobalIndex part) {
    interpolate({std::min(part * samples_in_flight, count),
                 std::min((part + 1) * samples_in_flight, count)},
                values);
  };
  const GlobalIndex parts = comm_.max(ceil_div(count, samples_in_flight));
  if (comm_.size() == 1) {
    for_each_on_host(parts, do_part);
  } else {  // threads may not communicate
    for (GlobalIndex part = 0; part < parts; ++part) do_part(part);
  }
  table_ = std::vector<double>();
  return comm_.size() == 1 ? std::move(values) : comm_.concatenate(values);
}

}  // namespace seiche::ensemble
