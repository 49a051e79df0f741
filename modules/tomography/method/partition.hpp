#pragma once

#include <algorithm>
#include <cmath>
#include <functional>
#include <vector>

#include "core/parallel/communicator.hpp"
#include "modules/tomography/method/column_matrix.hpp"

namespace seiche::tomography {

template <class T>
void sort_unique(std::vector<T>& values) {
  std::sort(values.begin(), values.end());
  values.erase(std::unique(values.begin(), values.end()), values.end());
}

/// Consecutive indices for each rank; a share may be empty.
struct Partition {
  std::vector<GlobalIndex> starts;  ///< one for each rank, and the end

  int ranks() const { return static_cast<int>(starts.size()) - 1; }
  IndexRange share(int rank) const { return {starts[rank], starts[rank + 1]}; }
  int owner(GlobalIndex index) const {
    return static_cast<int>(std::upper_bound(starts.begin(), starts.end(), index) - starts.begin() -
                            1);
  }
};

/// What a column costs beside its entries, counted in entries: its part of the vector updates, of
/// the damping and of the halo. Zero balances the non-zeros alone; a large cost, the messages.
inline constexpr double default_column_cost = 10;

/// Counts entries by column, in at most a few million bins.
class ColumnHistogram {
 public:
  explicit ColumnHistogram(GlobalIndex columns);
  explicit ColumnHistogram(const ColumnMatrix& matrix);

  void add(GlobalIndex column, std::int64_t entries) { counts_[column / bin_width_] += entries; }
  /// Collective. Adds the counts of all ranks.
  void combine(const Communicator& comm) { comm.reduce(counts_, Communicator::Reduction::sum); }
  /// Shares of about equal cost.
  Partition balance(int ranks, double column_cost) const;

 private:
  GlobalIndex columns_;
  GlobalIndex bin_width_;
  std::vector<std::int64_t> counts_;
};

/// A matrix split by columns. Columns count from the start of this rank's share; rows are global.
struct DistributedMatrix {
  MatrixSize size;
  Partition partition;
  ColumnMatrix local;
  /// What the host held for each non-zero while the matrix was made; for plan().
  double peak_entry_bytes = sizeof(Entry);
};

/// Says which rank gets an entry, and rewrites the entry for that rank.
using Router = std::function<int(Entry&)>;

/// Collective. Sends every entry of `source` where `router` says, a few megabytes at a time, and
/// returns what arrives as a matrix of the given size.
ColumnMatrix route_entries(const Communicator& comm, ColumnMatrix source, MatrixSize size,
                           const Router& router);

/// Collective. Balances the sum of all ranks' `part`s, each of which has the size of the whole.
DistributedMatrix distribute_columns(const Communicator& comm, ColumnMatrix part,
                                     double column_cost);

/// Collective. From consecutive runs of a vector, in the order of the ranks, to its even_share.
std::vector<double> spread_evenly(const Communicator& comm, std::vector<double> values);

/// How the ranks add up their parts of K v: a sparse reduce-scatter. Each rank has parts of only
/// the rows that cross its columns, but a long ray crosses the columns of thousands of ranks. So
/// the sum takes stages: in each, groups of adjacent ranks about `radix` times larger than before
/// share out the rows evenly, and everyone passes on what it holds. Partners stay few, and no zero
/// is sent. The last group is all ranks, which leaves each with its even_share of the rows.
class ReductionPlan {
 public:
  static constexpr int default_radix = 8;

  ReductionPlan(int ranks, GlobalIndex rows, int radix = default_radix)
      : ranks_(ranks), rows_(rows) {
    for (std::int64_t reach = 1; reach < ranks; reach *= radix) ++stages_;
  }

  int stages() const { return stages_; }

  /// The ranks that `rank` works with in this stage, itself included.
  IndexRange group(int stage, int rank) const {
    const auto groups =
        static_cast<int>(std::lround(std::pow(ranks_, 1 - (stage + 1.0) / stages_)));
    return even_share(ranks_, groups, even_share_owner(ranks_, groups, rank));
  }

  int holder(IndexRange group, GlobalIndex row) const {
    return static_cast<int>(group.begin) +
           even_share_owner(rows_, static_cast<int>(group.size()), row);
  }

  IndexRange held_rows(IndexRange group, int rank) const {
    return even_share(rows_, static_cast<int>(group.size()), rank - static_cast<int>(group.begin));
  }

 private:
  int ranks_;
  GlobalIndex rows_;
  int stages_ = 0;
};

}  // namespace seiche::tomography
