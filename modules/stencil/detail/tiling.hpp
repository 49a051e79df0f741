// How a launch cuts its region into tiles, and in which order they run.
#pragma once

#include <bit>
#include <cstddef>

#include "core/layout/backend.hpp"
#include "modules/stencil/detail/plan.hpp"

namespace seiche::stencil::detail {

/// Divides numbers below 2^31 by a product and a shift; a GPU has no integer divider.
class Divisor {
 public:
  explicit Divisor(unsigned value = 1)
      : value_(value),
        shift_(31 + std::bit_width(value - 1)),
        factor_(((std::uint64_t{1} << shift_) + value - 1) / value) {}

  SEICHE_INLINE int value() const { return static_cast<int>(value_); }
  SEICHE_INLINE int quotient(int n) const {
    return static_cast<int>(std::uint64_t{static_cast<unsigned>(n)} * factor_ >> shift_);
  }
  SEICHE_INLINE int remainder(int n) const { return n - quotient(n) * value(); }

 private:
  unsigned value_, shift_, factor_;
};

/// How cyclic reduction cuts a column: the first `longer` segments have one level more.
struct Segments {
  int count = 1, length = 0, longer = 0;
};

struct Tiling {
  Box region;
  Offset tile;
  Offset block;  ///< No tile is smaller, unless the region is
  int tiles = 0;
  Divisor count_i{}, count_k{};
  /// Tiles run along i, across a band of this many in j, up the levels, and then on to the next
  /// band: a level is still in the processor's cache when the next one reads it.
  Divisor band{};
  Divisor width{};         ///< Of a tile of whole columns
  Segments segments[2]{};  ///< On layers, and on interfaces
  int levels_ahead = 1;    ///< How far a sweep on a CPU prefetches
  int rows_ahead = 0;      ///< How far a team on a GPU does
  int slot_size = 0;
  std::size_t cache_bytes = 0;

  /// Empty for the numbers that only fill up the last band.
  SEICHE_INLINE Box operator[](int number) const {
    const int row = count_i.quotient(number);
    const int level = band.quotient(row);
    const int i = count_i.remainder(number);
    const int j = band.remainder(row) + count_k.quotient(level) * band.value();
    const int k = count_k.remainder(level);
    return {corner(i, j, k), corner(i + 1, j + 1, k + 1)};
  }

 private:
  SEICHE_INLINE Offset corner(int i, int j, int k) const {
    return {edge(i * tile.i, region.low.i, region.high.i, block.i),
            edge(j * tile.j, region.low.j, region.high.j, block.j),
            k * tile.k < region.high.k ? k * tile.k : region.high.k};
  }

  static SEICHE_INLINE int edge(int nominal, int low, int high, int block) {
    const int at = low + nominal;
    return at >= high ? high : nominal > 0 && at > high - block ? high - block : at;
  }
};

/// `grid` is the size on all ranks, so that every decomposition picks the same solver. With
/// `whole_columns`, one thread takes all the levels of a point.
Tiling make_tiling(const KernelPlan& kernel, Target target, Tuning tuning, Box region, Offset grid,
                   bool whole_columns);

/// Calls `work(kernel, first, end, cache)` on each of the CPU's threads, with its share of the
/// tiles' numbers. Compiled once, so that a stencil does not pay for a Kokkos launch of its own.
using TileWork = void (*)(const void* kernel, int first, int end, void* cache);
void run_tiles_on_host(const char* label, const Tiling& tiling, TileWork work, const void* kernel);

}  // namespace seiche::stencil::detail
