#include "modules/tomography/method/partition.hpp"

#include "core/parallel/routing.hpp"

namespace seiche::tomography {

ColumnHistogram::ColumnHistogram(GlobalIndex columns)
    : columns_(columns),
      bin_width_(columns / (GlobalIndex{1} << 21) + 1),
      counts_(ceil_div(columns, bin_width_)) {}

ColumnHistogram::ColumnHistogram(const ColumnMatrix& matrix) : ColumnHistogram(matrix.columns()) {
  matrix.for_each_column([&](GlobalIndex j, SparseColumn column) { add(j, std::ssize(column)); });
}

Partition ColumnHistogram::balance(int ranks, double column_cost) const {
  const auto cost = [&](std::size_t bin) {
    return static_cast<double>(counts_[bin]) + column_cost * static_cast<double>(bin_width_);
  };
  double total = 0;
  for (std::size_t bin = 0; bin < counts_.size(); ++bin) total += cost(bin);

  Partition partition{{0}};
  std::size_t bin = 0;
  double spent = 0;
  for (int rank = 1; rank < ranks; ++rank) {
    while (bin < counts_.size() && spent + cost(bin) / 2 < total * rank / ranks) {
      spent += cost(bin++);
    }
    partition.starts.push_back(std::min(columns_, static_cast<GlobalIndex>(bin) * bin_width_));
  }
  partition.starts.push_back(columns_);
  return partition;
}

ColumnMatrix route_entries(const Communicator& comm, ColumnMatrix source, MatrixSize size,
                           const Router& router) {
  constexpr std::size_t entries_per_round = std::size_t{1} << 18;
  EntryCollector collector(size);
  GlobalIndex next = source.next_filled(0);
  while (comm.any(next < source.columns())) {
    std::vector<std::vector<Entry>> outgoing(comm.size());
    for (std::size_t count = 0; count < entries_per_round && next < source.columns();) {
      const SparseColumn column = source.column(next);
      for (std::size_t k = 0; k < column.size(); ++k) {
        Entry entry{column.rows[k], static_cast<std::int32_t>(next), column.values[k]};
        const int rank = router(entry);
        outgoing[rank].push_back(entry);
      }
      count += column.size();
      next = source.next_filled(next + 1);
    }
    source.release_before(next);
    collector.add(comm.all_to_all(std::move(outgoing)));
  }
  return std::move(collector).finish();
}

std::vector<double> spread_evenly(const Communicator& comm, std::vector<double> values) {
  const std::int64_t count = std::ssize(values);
  const std::int64_t first = comm.sum_before(count);
  const std::int64_t total = comm.sum(count);
  std::int64_t next = first;
  return route(comm, std::move(values),
               [&](double /*value*/) { return even_share_owner(total, comm.size(), next++); });
}

DistributedMatrix distribute_columns(const Communicator& comm, ColumnMatrix part,
                                     double column_cost) {
  const MatrixSize size = part.size();
  if (comm.size() == 1) return {size, {{0, size.columns}}, std::move(part)};
  ColumnHistogram histogram(part);
  histogram.combine(comm);
  Partition partition = histogram.balance(comm.size(), column_cost);

  int owner = 0;  // columns come in rising order
  const auto to_owner = [&](Entry& entry) {
    while (entry.column >= partition.starts[owner + 1]) ++owner;
    entry.column -= static_cast<std::int32_t>(partition.starts[owner]);
    return owner;
  };
  ColumnMatrix local = route_entries(comm, std::move(part),
                                     {size.rows, partition.share(comm.rank()).size()}, to_owner);
  return {size, std::move(partition), std::move(local)};
}

}  // namespace seiche::tomography
