// Both products of an LSQR step in one pass over the patches of method/column_patches.hpp:
//   v(column) = gain * metric * (sum over rows of value * u(row) + partial) - keep * v(column),
//   y(row) += value * v(column).
// A group of warps takes a patch, and keeps u and y for its rows in shared memory. A column's
// entries stay in registers from the first product to the second.
#pragma once

#include "core/layout/pack.hpp"
#include "core/layout/warp.hpp"
#include "modules/tomography/kernels/vectors.hpp"
#include "modules/tomography/method/column_patches.hpp"

namespace seiche::tomography {

struct PatchSweep {
  // One large group leaves half of the first-level cache for the vectors and the loads in flight.
  static constexpr int most_warps = on_gpu ? 32 : 1;
  static constexpr int least_resident_groups = 1;
  static constexpr int scratch_size(int /*warps*/) { return 2 * most_patch_rows; }

  const ColumnPatch* patches;
  const ColumnSlice* slices;
  const std::int32_t* columns;
  const std::int32_t* rows;
  const std::uint16_t* entry_rows;
  const double* values;
  Direction direction;
  const double* u;
  double* y;
  double* square_sum;

  SEICHE_INLINE void operator()(const WarpGroup& group) const {
    const ColumnPatch patch = patches[group.index];
    const ColumnSlice* const own_slices = slices + patch.slices.begin;
    const auto slice_count = static_cast<int>(patch.slices.end - patch.slices.begin);
    const auto slice_at = [&](int s) { return own_slices[seiche::min(s, slice_count - 1)]; };
    double* const own_u = group.scratch;
    double* const own_y = group.scratch + (patch.rows.end - patch.rows.begin);
    const int lane = group.thread % warp_size;

    // A warp knows its next two slices, so that it waits for neither.
    int s = group.thread / warp_size;
    ColumnSlice next = slice_at(s);
    ColumnSlice later = slice_at(s + most_warps);
    int next_column = column_of(next, lane);
    fetch(next, lane);
    for_each_row(
        patch, group, [&](int row) { return u[row]; },
        [&](int place, double value) {
          own_u[place] = value;
          own_y[place] = 0;
        });
    WarpGroup::barrier();

    double square = 0;
    SEICHE_NO_UNROLL
    for (; s < slice_count; s += most_warps) {
      const ColumnSlice slice = next;
      const int column = next_column;
      next = later;
      next_column = column_of(next, lane);
      later = slice_at(s + 2 * most_warps);
      fetch(next, lane);
      square += sweep_slice(slice, column, next_column, lane, own_u, own_y);
    }
    sum_across_lanes<1, 1, warp_size>(&square, lane);
    if (lane == 0) add_from_group(square_sum, square);
    WarpGroup::barrier();
    for_each_row(
        patch, group, [](int row) { return row; },
        [&](int place, int row) { add_from_group(y + row, own_y[place]); });
  }

 private:
  /// Calls write(place in the patch, read(row)), with all of a GPU thread's reads in flight at
  /// once.
  template <class Read, class Write>
  SEICHE_INLINE void for_each_row(const ColumnPatch& patch, const WarpGroup& group,
                                  const Read& read, const Write& write) const {
    constexpr int threads = most_warps * warp_size;
    constexpr int in_flight = on_gpu ? most_patch_rows / threads : 1;
    const auto count = static_cast<int>(patch.rows.end - patch.rows.begin);
    for (int first = group.thread; first < count; first += in_flight * threads) {
      decltype(read(0)) held[in_flight];
      SEICHE_UNROLL
      for (int k = 0; k < in_flight; ++k) {
        held[k] = read(rows[patch.rows.begin + seiche::min(first + k * threads, count - 1)]);
      }
      SEICHE_UNROLL
      for (int k = 0; k < in_flight; ++k) {
        if (first + k * threads < count) write(first + k * threads, held[k]);
      }
    }
  }

  /// -1 for a lane that has none.
  SEICHE_INLINE int column_of(const ColumnSlice& slice, int lane) const {
    const int c = lane >> slice.shift;
    return c < slice.columns ? columns[slice.first_column + c] : -1;
  }

  /// Brings a slice's entries into the second-level cache, 128 bytes for each lane.
  SEICHE_INLINE void fetch(const ColumnSlice& slice, int lane) const {
    if (lane < 2 * slice.depth) prefetch_on_gpu(values + slice.first_entry + 16 * lane);
    if (2 * lane < slice.depth) prefetch_on_gpu(entry_rows + slice.first_entry + 64 * lane);
  }

  SEICHE_INLINE void fetch_direction(int column) const {
    prefetch_on_gpu(direction.v + column);
    if (direction.partial != nullptr) prefetch_on_gpu(direction.partial + column);
    if (direction.metric != nullptr) prefetch_on_gpu(direction.metric + column);
  }

  /// Returns the lane's part of the square of the norm. Only a slice deeper than slice_depth is
  /// read twice.
  SEICHE_INLINE double sweep_slice(const ColumnSlice& slice, int column, int next_column, int lane,
                                   const double* own_u, double* own_y) const {
    double held_values[slice_depth];
    int held_rows[slice_depth];
    const auto hold = [&](int first) {
      const std::int64_t start = slice.first_entry + first * warp_size + lane;
      SEICHE_UNROLL
      for (int k = 0; k < slice_depth; ++k) {
        const bool exists = first + k < slice.depth;
        held_values[k] = exists ? load_once(values + start + k * warp_size) : 0;
        held_rows[k] = exists ? entry_rows[start + k * warp_size] : 0;
      }
    };
    // Direction::next would wait for these loads after the sum; here they overlap the entries'.
    const int j = seiche::max(column, 0);
    const double metric = direction.metric != nullptr ? direction.metric[j] : 1;
    const double partial = direction.partial != nullptr ? direction.partial[j] : 0;
    const double old = direction.v[j];

    double sum = 0;
    int first = 0;
    for (;; first += slice_depth) {
      hold(first);
      SEICHE_UNROLL
      for (int k = 0; k < slice_depth; ++k) {
        if (held_values[k] != 0) sum += held_values[k] * own_u[held_rows[k]];
      }
      if (first + slice_depth >= slice.depth) break;
    }
    if (slice.shift > 0) sum_across_lanes<1, 1, 2>(&sum, lane);
    if (slice.shift > 1) sum_across_lanes<1, 2, 4>(&sum, lane);
    if (slice.shift > 2) sum_across_lanes<1, 4, 8>(&sum, lane);
    if (slice.shift > 3) sum_across_lanes<1, 8, 16>(&sum, lane);
    if (slice.shift > 4) sum_across_lanes<1, 16, 32>(&sum, lane);
    const double v = direction.gain * ((sum + partial) * metric) - direction.keep * old;
    const bool writes = column >= 0 && (lane & ((1 << slice.shift) - 1)) == 0;
    if (writes) direction.v[j] = v;
    if (next_column >= 0) fetch_direction(next_column);

    for (;; hold(first -= slice_depth)) {
      SEICHE_UNROLL
      for (int k = 0; k < slice_depth; ++k) {
        if (held_values[k] != 0) add_from_group(own_y + held_rows[k], held_values[k] * v);
      }
      if (first == 0) break;
    }
    if (!writes) return 0;
    return direction.metric != nullptr ? v * v / metric : v * v;
  }
};

}  // namespace seiche::tomography
