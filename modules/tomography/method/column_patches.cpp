#include "modules/tomography/method/column_patches.hpp"

#include <algorithm>
#include <numeric>
#include <span>

#include "core/base/host_threads.hpp"
#include "modules/tomography/method/bank_spreader.hpp"

namespace seiche::tomography {
namespace {

using detail::banks;
using detail::PatchColumn;

constexpr int region_shift = 15;
/// Columns that are sorted by length together. Their parts of the vectors stay in a cache.
constexpr std::size_t window_columns = 256;
/// So that no patch outlasts the others by much.
constexpr std::int64_t most_patch_work = 100'000;

/// The rows of the patch that is being filled, numbered as they come: an open hash table.
class PatchRows {
 public:
  int size() const { return static_cast<int>(rows_.size()); }
  const std::vector<std::int32_t>& rows() const { return rows_; }

  /// Adds the row if it is new. Up to twice most_patch_rows fit.
  std::uint16_t number_of(std::int32_t row) {
    std::uint32_t slot = static_cast<std::uint32_t>(row) * 0x9E3779B1U >> (32 - bits);
    while (table_[slot] != none && rows_[table_[slot]] != row) slot = (slot + 1) % (1U << bits);
    if (table_[slot] == none) {
      table_[slot] = static_cast<std::uint16_t>(rows_.size());
      rows_.push_back(row);
    }
    return table_[slot];
  }

 private:
  static constexpr int bits = 15;
  static constexpr std::uint16_t none = 0xFFFF;

  std::vector<std::uint16_t> table_ = std::vector(1U << bits, none);
  std::vector<std::int32_t> rows_;
};

/// Takes columns from the front of `columns`, which are sorted by falling length.
void add_slice(const ColumnMatrix& matrix, int warp, const std::vector<std::uint16_t>& numbers,
               std::span<PatchColumn>& columns, PatchRegion& region) {
  int shift = 0;
  while ((1 << shift) < warp && (slice_depth << shift) < columns[0].length) ++shift;
  const int threads = 1 << shift;
  const int count = std::min(warp >> shift, static_cast<int>(columns.size()));
  const int depth = ceil_div(columns[0].length, threads);
  const std::int64_t start = std::ssize(region.values);
  region.slices.push_back({start, static_cast<std::int32_t>(region.columns.size()),
                           static_cast<std::int16_t>(depth), static_cast<std::uint8_t>(count),
                           static_cast<std::uint8_t>(shift)});
  region.values.resize(start + std::int64_t{depth} * warp, 0);
  region.entry_rows.resize(region.values.size(), 0);
  for (int c = 0; c < count; ++c) region.columns.push_back(columns[c].column);
  const int together = std::max(1, banks >> shift);
  for (int first = 0; first < count; first += together) {
    const auto own = columns.subspan(first, std::min(together, count - first));
    detail::BankSpreader spreader(own, numbers);
    for (int k = 0; k < depth; ++k) {
      for (int c = 0; c < std::ssize(own); ++c) {
        const double* const values = matrix.column(own[c].column).values.data();
        for (int thread = 0; thread < threads; ++thread) {
          if ((c * threads + thread) % banks == 0) spreader.begin_access();
          const int entry = spreader.take(c, (depth - k) * threads - thread);
          if (entry < 0) continue;
          const std::int64_t place = start + (k * warp + (first + c) * threads + thread);
          region.values[place] = values[entry];
          region.entry_rows[place] = numbers[own[c].first + entry];
        }
      }
    }
  }
  columns = columns.subspan(count);
}

/// As many of the first `columns` as make a patch.
struct PatchContents {
  PatchContents(const ColumnMatrix& matrix, std::span<const std::int32_t> columns) {
    PatchRows met;
    int row_count = 0;
    for (const std::int32_t j : columns) {
      for (const std::int32_t row : matrix.column(j).rows) numbers.push_back(met.number_of(row));
      if (met.size() > most_patch_rows) break;
      row_count = met.size();
      taken.push_back({j, static_cast<std::int32_t>(numbers.size()) - entries, entries});
      entries += taken.back().length;
      if (entries + 4 * std::ssize(taken) > most_patch_work) break;
    }
    rows.assign(met.rows().begin(), met.rows().begin() + row_count);
  }

  std::vector<PatchColumn> taken;
  std::vector<std::int32_t> rows;
  std::vector<std::uint16_t> numbers;  ///< (entry): of its row
  std::int32_t entries = 0;
};

void add_patch(const ColumnMatrix& matrix, int warp, PatchContents& patch, PatchRegion& region) {
  const std::int64_t first_slice = std::ssize(region.slices);
  for (std::span<PatchColumn> left = patch.taken; !left.empty();) {
    auto window = left.first(std::min(window_columns, left.size()));
    left = left.subspan(window.size());
    std::ranges::stable_sort(window, std::greater(), &PatchColumn::length);
    while (!window.empty()) add_slice(matrix, warp, patch.numbers, window, region);
  }
  const std::int64_t first_row = std::ssize(region.rows);
  region.rows.insert(region.rows.end(), patch.rows.begin(), patch.rows.end());
  region.patches.push_back(
      {{first_slice, std::ssize(region.slices)}, {first_row, std::ssize(region.rows)}});
}

}  // namespace

PatchCutter::PatchCutter(const ColumnMatrix& matrix, const std::array<GlobalIndex, 3>& grid,
                         int warp)
    : matrix_(matrix), warp_(warp), shape_{matrix.columns(), grid, {}} {
  // The curve's first steps are along the fastest axis, where vectors are read in whole sectors.
  std::vector<std::pair<int, int>> bits;  // an axis, and which of its bits
  const auto add_bit = [&](int axis) {
    if (bits.size() == region_shift || GlobalIndex{1} << shape_.shifts[axis] >= grid[axis]) return;
    bits.emplace_back(axis, shape_.shifts[axis]++);
  };
  for (const int axis : {0, 0, 1, 2, 1, 2}) add_bit(axis);
  for (int turn = 0; turn < 3 * region_shift; ++turn) add_bit(turn % 3);
  const std::array first_bits{0, shape_.shifts[0], shape_.shifts[0] + shape_.shifts[1]};
  curve_.push_back(0);
  for (const auto& [axis, bit] : bits) {
    const std::size_t half = curve_.size();
    for (std::size_t k = 0; k < half; ++k)
      curve_.push_back(curve_[k] | 1 << (first_bits[axis] + bit));
  }
}

std::vector<std::int32_t> PatchCutter::columns_of(std::int64_t region) const {
  std::vector<std::int32_t> cells(curve_.size());
  shape_.list_columns(region, cells);
  std::vector<std::int32_t> columns;
  for (const std::int32_t cell : curve_) {
    if (cells[cell] >= 0) columns.push_back(cells[cell]);
  }
  return columns;
}

PatchRegion PatchCutter::cut(std::int64_t region) const {
  const std::vector<std::int32_t> columns = columns_of(region);
  std::size_t entries = 0;
  for (const std::int32_t j : columns) entries += matrix_.column(j).size();
  PatchRegion result;
  result.values.reserve(entries + entries / 2);
  result.entry_rows.reserve(entries + entries / 2);
  for (std::span<const std::int32_t> left = columns; !left.empty();) {
    PatchContents patch(matrix_, left);
    left = left.subspan(patch.taken.size());
    add_patch(matrix_, warp_, patch, result);
  }
  return result;
}

double PatchCutter::entries_per_row() const {
  const std::int64_t samples = std::min<std::int64_t>(regions(), 64);
  std::vector<double> entries(samples);
  std::vector<double> rows(samples);
  for_each_on_host(samples, [&](std::int64_t k) {
    const PatchContents patch(matrix_, columns_of(k * 7919 % regions()));
    entries[k] = patch.entries;
    rows[k] = static_cast<double>(patch.rows.size());
  });
  return std::reduce(entries.begin(), entries.end()) / std::reduce(rows.begin(), rows.end(), 1.0);
}

}  // namespace seiche::tomography
