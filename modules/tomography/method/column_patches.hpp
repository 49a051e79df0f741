// Cuts a kernel of thin rays into patches of columns that are near each other in the model, so that
// a ray which enters a patch has many entries in it. A patch lists its rows once, and its entries
// name them by 16 bits. Its columns are stored as sliced ELLPACK, sorted by length within windows
// (SELL-C-sigma; Kreutzer, Hager, Wellein, Fehske and Bishop 2014, SIAM J. Sci. Comput. 36).
#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "modules/tomography/method/brick_shape.hpp"
#include "modules/tomography/method/page_vector.hpp"

namespace seiche::tomography {

/// The most rows of a patch, and so the most entries of a column.
inline constexpr int most_patch_rows = 6144;
/// The entries that a thread holds at once.
inline constexpr int slice_depth = 8;

/// Columns that a warp takes together, 2^shift adjacent threads for each. Their entries are stored
/// as (depth, thread), padded with zeros.
struct alignas(16) ColumnSlice {
  std::int64_t first_entry;
  std::int32_t first_column;  ///< in the list of columns
  std::int16_t depth;
  std::uint8_t columns;
  std::uint8_t shift;
};

struct ColumnPatch {
  IndexRange slices;
  IndexRange rows;  ///< in the list of rows
};

/// The patches of one region of the model, whose offsets count from its own lists' starts.
struct PatchRegion {
  std::vector<ColumnPatch> patches;
  std::vector<ColumnSlice> slices;
  std::vector<std::int32_t> columns;
  std::vector<std::int32_t> rows;
  PageVector<std::uint16_t> entry_rows;  ///< in the patch's rows
  PageVector<double> values;
};

/// Reads the columns as the cells of a grid, and takes them along a Morton curve.
class PatchCutter {
 public:
  /// No column may be longer than most_patch_rows. A slice is for `warp` threads.
  PatchCutter(const ColumnMatrix& matrix, const std::array<GlobalIndex, 3>& grid, int warp);

  std::int64_t regions() const { return shape_.bricks(); }
  /// Threads may call it at once.
  PatchRegion cut(std::int64_t region) const;
  /// The mean number of entries in a row of a patch, from a sample of the patches.
  double entries_per_row() const;

 private:
  /// Along the curve.
  std::vector<std::int32_t> columns_of(std::int64_t region) const;

  const ColumnMatrix& matrix_;
  int warp_;
  BrickShape shape_;                 // of a region
  std::vector<std::int32_t> curve_;  // its cells in Morton's order
};

}  // namespace seiche::tomography
