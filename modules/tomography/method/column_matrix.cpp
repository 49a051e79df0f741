#include "modules/tomography/method/column_matrix.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <tuple>
#include <utility>

#include "core/base/host_threads.hpp"

namespace seiche::tomography {
namespace {

void sort_by_row(std::span<std::int32_t> rows, std::span<double> values) {
  if (std::ranges::is_sorted(rows)) return;
  std::vector<std::pair<std::int32_t, double>> pairs(rows.size());
  for (std::size_t k = 0; k < rows.size(); ++k) pairs[k] = {rows[k], values[k]};
  std::sort(pairs.begin(), pairs.end());
  for (std::size_t k = 0; k < rows.size(); ++k) std::tie(rows[k], values[k]) = pairs[k];
}

/// Sorts each column, adds duplicates and drops zeros.
void tidy(ColumnPanel& panel) {
  std::int64_t kept = 0;
  std::int64_t next = 0;
  for (std::size_t j = 1; j < panel.starts.size(); ++j) {
    const std::int64_t end = panel.starts[j];
    sort_by_row(std::span(panel.rows).subspan(next, end - next),
                std::span(panel.values).subspan(next, end - next));
    while (next < end) {
      const std::int32_t row = panel.rows[next];
      double sum = panel.values[next++];
      while (next < end && panel.rows[next] == row) sum += panel.values[next++];
      panel.rows[kept] = row;
      panel.values[kept] = sum;
      kept += sum != 0 ? 1 : 0;
    }
    panel.starts[j] = kept;
  }
  panel.rows.resize(kept);
  panel.values.resize(kept);
}

/// On all threads. The last panels come first, since the columns that follow a grid's are often
/// dense.
void for_each_panel(std::int64_t count, const std::function<void(std::int64_t)>& task) {
  for_each_on_host(count, [&](std::int64_t k) { task(count - 1 - k); });
}

}  // namespace

double largest_magnitude(std::span<const double> values) {
  return std::transform_reduce(
      values.begin(), values.end(), 0.0, [](double a, double b) { return std::max(a, b); },
      [](double value) { return std::abs(value); });
}

int ColumnMatrix::panel_shift(GlobalIndex columns) {
  constexpr GlobalIndex most_panels = 256;
  int shift = 4;
  while ((most_panels << shift) < columns) ++shift;
  return shift;
}

ColumnMatrix::ColumnMatrix(MatrixSize size, bool threaded,
                           const std::function<ColumnPanel(IndexRange)>& make_panel)
    : size_(size),
      shift_(panel_shift(size.columns)),
      panels_(ceil_div(size.columns, GlobalIndex{1} << shift_)) {
  const auto make = [&](std::int64_t b) {
    panels_[b] = make_panel({b << shift_, std::min(size.columns, (b + 1) << shift_)});
  };
  for (std::int64_t b = 0; !threaded && b < std::ssize(panels_); ++b) make(b);
  for_each_panel(std::ssize(panels_), [&](std::int64_t b) {
    if (threaded) make(b);
    tidy(panels_[b]);
  });
  for (const ColumnPanel& panel : panels_) entries_ += std::ssize(panel.rows);
}

GlobalIndex ColumnMatrix::next_filled(GlobalIndex index) const {
  while (index < columns() && column(index).size() == 0) {
    index = panels_[index >> shift_].rows.empty() ? ((index >> shift_) + 1) << shift_ : index + 1;
  }
  return std::min(index, columns());
}

std::vector<double> ColumnMatrix::times(std::span<const double> x) const {
  std::vector<double> y(rows());
  for_each_column([&](GlobalIndex j, SparseColumn column) {
    for (std::size_t k = 0; k < column.size(); ++k) y[column.rows[k]] += column.values[k] * x[j];
  });
  return y;
}

std::vector<double> ColumnMatrix::column_squares() const {
  std::vector<double> squares(columns());
  for_each_on_host(std::ssize(panels_), [&](std::int64_t b) {
    for (GlobalIndex j = b << shift_; j < std::min(columns(), (b + 1) << shift_); ++j) {
      const std::span<const double> values = column(j).values;
      squares[j] = std::transform_reduce(values.begin(), values.end(), values.begin(), 0.0);
    }
  });
  return squares;
}

std::vector<std::int32_t> ColumnMatrix::row_lengths() const {
  std::vector<std::int32_t> lengths(rows());
  for (const ColumnPanel& panel : panels_) {
    for (const std::int32_t row : panel.rows) ++lengths[row];
  }
  return lengths;
}

double ColumnMatrix::largest_magnitude() const {
  std::vector<double> of_panels(panels_.size() + 1);
  for_each_on_host(std::ssize(panels_), [&](std::int64_t b) {
    of_panels[b] = tomography::largest_magnitude(panels_[b].values);
  });
  return std::ranges::max(of_panels);
}

void ColumnMatrix::scale_rows(std::span<const double> factors) {
  for_each_on_host(std::ssize(panels_), [&](std::int64_t b) {
    ColumnPanel& panel = panels_[b];
    for (std::size_t k = 0; k < panel.rows.size(); ++k) panel.values[k] *= factors[panel.rows[k]];
    tidy(panel);
  });
  entries_ = 0;
  for (const ColumnPanel& panel : panels_) entries_ += std::ssize(panel.rows);
}

void ColumnMatrix::permute_rows(const std::function<GlobalIndex(GlobalIndex)>& new_row) {
  for_each_on_host(std::ssize(panels_), [&](std::int64_t b) {
    for (std::int32_t& row : panels_[b].rows) row = static_cast<std::int32_t>(new_row(row));
    tidy(panels_[b]);
  });
}

std::vector<std::int32_t> ColumnMatrix::drop_empty_rows(IndexRange wanted) {
  std::vector<std::int32_t> renumbered(rows(), -1);
  std::fill(renumbered.begin() + wanted.begin, renumbered.begin() + wanted.end, 0);
  for (const ColumnPanel& panel : panels_) {
    for (const std::int32_t row : panel.rows) renumbered[row] = 0;
  }
  std::vector<std::int32_t> kept;
  for (std::int32_t row = 0; row < rows(); ++row) {
    if (renumbered[row] < 0) continue;
    renumbered[row] = static_cast<std::int32_t>(kept.size());
    kept.push_back(row);
  }
  for_each_on_host(std::ssize(panels_), [&](std::int64_t b) {
    for (std::int32_t& row : panels_[b].rows) row = renumbered[row];
  });
  size_.rows = std::ssize(kept);
  return kept;
}

void ColumnMatrix::release_before(GlobalIndex index) {
  const std::size_t end = index < columns() ? index >> shift_ : panels_.size();
  while (released_ < end) panels_[released_++] = {};
}

EntryCollector::EntryCollector(MatrixSize size)
    : size_(size),
      shift_(ColumnMatrix::panel_shift(size.columns)),
      buckets_(ceil_div(size.columns, GlobalIndex{1} << shift_)) {}

void EntryCollector::add(const std::vector<std::vector<Entry>>& batches) {
  if (host_threads() == 1) {
    for (const std::vector<Entry>& batch : batches) {
      for (const Entry& entry : batch) add(entry);
    }
    return;
  }
  sorted_.resize(batches.size());
  for_each_on_host(std::ssize(batches), [&](std::int64_t b) {
    auto& [entries, ends] = sorted_[b];
    ends.assign(buckets_.size(), 0);
    for (const Entry& entry : batches[b]) ++ends[entry.column >> shift_];
    std::exclusive_scan(ends.begin(), ends.end(), ends.begin(), std::size_t{0});
    entries.resize(batches[b].size());
    for (const Entry& entry : batches[b]) entries[ends[entry.column >> shift_]++] = entry;
  });
  // A bucket takes the batches in turn, so its order is the same on any number of threads.
  for_each_panel(std::ssize(buckets_), [&](std::int64_t bucket) {
    for (const auto& [entries, ends] : sorted_) {
      for (std::size_t next = bucket > 0 ? ends[bucket - 1] : 0; next < ends[bucket];) {
        PageVector<Entry>& chunk = chunk_with_room(bucket);
        const std::size_t count = std::min(ends[bucket] - next, chunk.capacity() - chunk.size());
        chunk.insert(chunk.end(), entries.data() + next, entries.data() + next + count);
        next += count;
      }
    }
  });
}

ColumnMatrix EntryCollector::finish() && {
  sorted_.clear();
  const auto sort_bucket = [&](IndexRange columns) {
    const Chunks chunks = std::move(buckets_[columns.begin >> shift_]);
    ColumnPanel panel;
    if (chunks.empty()) return panel;
    panel.starts.resize(columns.size() + 1);
    std::int64_t* const ends = panel.starts.data() + 1;
    for (const auto& chunk : chunks) {
      for (const Entry& entry : chunk) ++ends[entry.column - columns.begin];
    }
    std::int64_t count = 0;
    for (GlobalIndex j = 0; j < columns.size(); ++j) count += std::exchange(ends[j], count);
    panel.rows.resize(count);
    panel.values.resize(count);
    for (const auto& chunk : chunks) {
      for (const Entry& entry : chunk) {
        const std::int64_t place = ends[entry.column - columns.begin]++;
        panel.rows[place] = entry.row;
        panel.values[place] = entry.value;
      }
    }
    return panel;
  };
  return {size_, true, sort_bucket};
}

ColumnMatrix generate_matrix(MatrixSize size, IndexRange items, GlobalIndex items_per_task,
                             const std::function<void(GlobalIndex, std::vector<Entry>&)>& make,
                             const std::function<void(std::vector<Entry>&)>& revise) {
  EntryCollector collector(size);
  std::vector<std::vector<Entry>> batches(host_threads());
  for (GlobalIndex first = items.begin; first < items.end;
       first += items_per_task * std::ssize(batches)) {
    for_each_on_host(std::ssize(batches), [&](std::int64_t task) {
      // Neighbouring vectors share a cache line, so the thread fills its own.
      std::vector<Entry> batch = std::move(batches[task]);
      batch.clear();
      const GlobalIndex begin = first + task * items_per_task;
      for (GlobalIndex item = begin; item < std::min(items.end, begin + items_per_task); ++item) {
        make(item, batch);
      }
      batches[task] = std::move(batch);
    });
    if (revise) std::ranges::for_each(batches, revise);
    collector.add(batches);
  }
  return std::move(collector).finish();
}

ColumnMatrix transposed(const ColumnMatrix& matrix) {
  const auto add_column = [&](GlobalIndex j, std::vector<Entry>& entries) {
    const SparseColumn column = matrix.column(j);
    for (std::size_t k = 0; k < column.size(); ++k) {
      entries.push_back({static_cast<std::int32_t>(j), column.rows[k], column.values[k]});
    }
  };
  const GlobalIndex columns_per_task = (matrix.columns() << 16) / (matrix.entries() + 1) + 1;
  return generate_matrix({matrix.columns(), matrix.rows()}, {0, matrix.columns()}, columns_per_task,
                         add_column);
}

}  // namespace seiche::tomography
