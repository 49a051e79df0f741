#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <vector>

#include "core/base/index.hpp"
#include "modules/tomography/method/page_vector.hpp"

namespace seiche::tomography {

/// Row and column numbers have 32 bits, on all ranks together; counts of entries have 64.
inline constexpr GlobalIndex max_dimension = 2'000'000'000;

/// The largest magnitude of a value: squares of products must not overflow.
inline constexpr double max_magnitude = 1e60;

double largest_magnitude(std::span<const double> values);

struct MatrixSize {
  GlobalIndex rows = 0;
  GlobalIndex columns = 0;
};

struct Entry {
  std::int32_t row;
  std::int32_t column;
  double value;
};

/// An index and a value, as compressed rows or columns keep an entry.
inline constexpr double compressed_entry_bytes = sizeof(std::int32_t) + sizeof(double);

struct SparseColumn {
  std::span<const std::int32_t> rows;
  std::span<const double> values;

  std::size_t size() const { return rows.size(); }
};

/// Consecutive columns in compressed sparse column (CSC) form. Without entries, `starts` may be
/// empty too.
struct ColumnPanel {
  PageVector<std::int64_t> starts;
  UnsetVector<std::int32_t> rows;
  UnsetVector<double> values;
};

/// A sparse matrix on the host. Rows rise within each column, and no value is zero. The columns are
/// kept in panels, so that whoever converts the matrix can free it on the way.
class ColumnMatrix {
 public:
  ColumnMatrix() = default;
  /// Asks `make_panel` for the columns in each range, on several threads if `threaded`. It may give
  /// rows in any order; zeros are dropped and duplicates added.
  ColumnMatrix(MatrixSize size, bool threaded,
               const std::function<ColumnPanel(IndexRange)>& make_panel);
  ColumnMatrix(ColumnMatrix&&) = default;
  ColumnMatrix& operator=(ColumnMatrix&&) = default;

  MatrixSize size() const { return size_; }
  GlobalIndex rows() const { return size_.rows; }
  GlobalIndex columns() const { return size_.columns; }
  std::int64_t entries() const { return entries_; }

  SparseColumn column(GlobalIndex index) const {
    const ColumnPanel& panel = panels_[index >> shift_];
    if (panel.starts.empty()) return {};
    const std::int64_t* start = &panel.starts[index & ((GlobalIndex{1} << shift_) - 1)];
    const auto count = static_cast<std::size_t>(start[1] - start[0]);
    return {{panel.rows.data() + *start, count}, {panel.values.data() + *start, count}};
  }

  /// The first column from `index` on that has entries, or columns().
  GlobalIndex next_filled(GlobalIndex index) const;

  /// Calls visit(index, column) for each column that has entries.
  template <class Visit>
  void for_each_column(const Visit& visit) const {
    for (GlobalIndex j = next_filled(0); j < columns(); j = next_filled(j + 1)) visit(j, column(j));
  }

  std::vector<double> times(std::span<const double> x) const;
  /// The sum of the squares of each column.
  std::vector<double> column_squares() const;
  /// The count of entries in each row.
  std::vector<std::int32_t> row_lengths() const;
  double largest_magnitude() const;
  void scale_rows(std::span<const double> factors);
  /// Moves each row to new_row(row), which is called on all threads.
  void permute_rows(const std::function<GlobalIndex(GlobalIndex)>& new_row);
  /// Renumbers the rows that have entries or are `wanted` from zero, and returns their old numbers.
  std::vector<std::int32_t> drop_empty_rows(IndexRange wanted);
  /// Frees what it can of the columns before `index`, which must not be read again.
  void release_before(GlobalIndex index);

  /// Panels hold 2^panel_shift columns.
  static int panel_shift(GlobalIndex columns);

 private:
  MatrixSize size_;
  int shift_ = 0;
  std::int64_t entries_ = 0;
  std::vector<ColumnPanel> panels_;
  std::size_t released_ = 0;
};

/// Gathers entries in any order into a ColumnMatrix, with 16 bytes for each at the peak.
class EntryCollector {
 public:
  explicit EntryCollector(MatrixSize size);

  void add(const Entry& entry) { chunk_with_room(entry.column >> shift_).push_back(entry); }
  /// The same for each entry in turn, on all threads.
  void add(const std::vector<std::vector<Entry>>& batches);

  ColumnMatrix finish() &&;

 private:
  using Chunks = std::vector<PageVector<Entry>>;

  /// A batch, sorted by bucket.
  struct SortedBatch {
    UnsetVector<Entry> entries;
    std::vector<std::size_t> ends;  ///< (bucket)
  };

  PageVector<Entry>& chunk_with_room(std::int64_t bucket) {
    Chunks& chunks = buckets_[bucket];
    if (chunks.empty() || chunks.back().size() == chunks.back().capacity()) {
      const std::size_t capacity = chunks.empty() ? 256 : 2 * chunks.back().capacity();
      chunks.emplace_back().reserve(capacity);
    }
    return chunks.back();
  }

  MatrixSize size_;
  int shift_;
  std::vector<Chunks> buckets_;
  std::vector<SortedBatch> sorted_;  // kept between calls, for its memory
};

/// The matrix whose entries are made by make(item, entries) for each of `items`, on all threads.
/// `revise` may then change those of each task, on one thread and in the order of the items.
ColumnMatrix generate_matrix(MatrixSize size, IndexRange items, GlobalIndex items_per_task,
                             const std::function<void(GlobalIndex, std::vector<Entry>&)>& make,
                             const std::function<void(std::vector<Entry>&)>& revise = {});

ColumnMatrix transposed(const ColumnMatrix& matrix);

}  // namespace seiche::tomography
