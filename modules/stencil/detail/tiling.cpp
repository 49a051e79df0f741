#include "modules/stencil/detail/tiling.hpp"

#include <map>

#include "core/base/index.hpp"
#include "core/layout/cpu_launch.hpp"
#include "modules/stencil/detail/cyclic_reduction.hpp"
#include "modules/stencil/detail/tile_shape.hpp"

namespace seiche::stencil::detail {
namespace {

/// The width of a tile of whole columns. On a GPU it is a power of two.
int column_tile_width(const KernelPlan& kernel, Target target, Box region) {
  const int column_bytes = kernel.slots * region.size().k * target.value_bytes;
  if (!target.gpu) {
    constexpr int second_level_share = 320 * 1024;
    constexpr int row_bytes = 1024;  // so that the rows in use and those prefetched fit L1
    const int fitting = std::min(second_level_share / column_bytes, row_bytes / target.value_bytes);
    const int widest = kernel.tile.i > 0 ? kernel.tile.i : fitting;
    const int width = ceil_div(region.size().i, ceil_div(region.size().i, std::max(widest, 1)));
    return std::max(ceil_div(width, target.lanes), 2) * target.lanes;
  }
  if (column_bytes > target.cache_bytes) {
    throw InputError("a column of {} levels does not fit a GPU's shared memory; use at most {}",
                     region.size().k, target.cache_bytes / (kernel.slots * target.value_bytes));
  }
  const auto fitting = [&](int bytes) {
    return static_cast<int>(std::bit_floor<unsigned>(bytes / std::max(column_bytes, 1)));
  };
  // Rows that are shorter than a line of the cache cost more than a team less does.
  const int line = 128 / target.value_bytes;
  const int width = std::max(fitting(gpu_cache_share(kernel.teams, target)),
                             std::min(line, fitting(gpu_cache_share(kernel.teams - 1, target))));
  const int widest = std::min(kernel.tile.i > 0 ? kernel.tile.i : 32, gpu_team_size);
  return std::clamp(width, 1, static_cast<int>(std::bit_floor<unsigned>(widest)));
}

int choose_segments(Tuning tuning, int levels, std::int64_t columns, int most) {
  if (tuning.solver == Solver::thomas) {
    return 1;
  }
  // Few columns leave a GPU idle unless each is shared among many threads.
  constexpr std::int64_t few_columns = 20000;
  const int wanted = tuning.segments > 0 ? tuning.segments : columns < few_columns ? 16 : 8;
  return std::clamp(levels / min_segment_levels, 1, std::min(wanted, most));
}

}  // namespace

Tiling make_tiling(const KernelPlan& kernel, Target target, Tuning tuning, Box region, Offset grid,
                   bool whole_columns) {
  if (kernel.first_level_only) region.high.k = 1;
  const Offset size = region.size();
  Tiling tiling{.region = region, .tile = kernel.tile, .block = {target.lanes, kernel.rows, 1}};
  Offset cache = cache_size(kernel, target);
  if (whole_columns) tiling.tile.k = size.k;
  if (kernel.columns) {
    tiling.tile = cache = {column_tile_width(kernel, target, region), 1, size.k};
    if (kernel.overlapping != none) cache.k += kernel.level_reach;
    constexpr int prefetch_bytes = 1500;
    tiling.levels_ahead =
        std::min(grid.k, ceil_div(prefetch_bytes, tiling.tile.i * target.value_bytes));
    tiling.width = Divisor(tiling.tile.i);
    for (const int extra : {0, 1}) {
      const int levels = grid.k + extra;
      const int count = choose_segments(tuning, levels, std::int64_t{grid.i} * grid.j,
                                        target.gpu ? gpu_team_size / tiling.tile.i : levels);
      tiling.segments[extra] = {count, levels / count, levels % count};
    }
  }
  // On a CPU, slots that lie a whole number of pages apart would compete for the same cache sets.
  tiling.slot_size =
      static_cast<int>(Box{{}, cache}.points()) + (target.gpu ? 0 : 21 * target.lanes);
  tiling.cache_bytes =
      static_cast<std::size_t>(tiling.slot_size) * kernel.slots * target.value_bytes;
  const Offset count{ceil_div(size.i, tiling.tile.i), ceil_div(size.j, tiling.tile.j),
                     ceil_div(size.k, tiling.tile.k)};
  const int band_rows = !kernel.reads_across_levels ? size.j : target.gpu ? 64 : 1;
  const int band = ceil_div(count.j, ceil_div(size.j, band_rows));
  tiling.count_i = Divisor(count.i);
  tiling.count_k = Divisor(count.k);
  tiling.band = Divisor(band);
  tiling.tiles = count.i * count.k * band * ceil_div(count.j, band);
  // A small grid's tiles all start at once, so there is nothing to fetch ahead.
  constexpr int few_tiles = 1000;
  constexpr int tiles_ahead = 20;
  tiling.rows_ahead =
      tiling.tiles < few_tiles ? size.j : ceil_div(tiles_ahead, count.i) * tiling.tile.j;
  return tiling;
}

void run_tiles_on_host(const char* label, const Tiling& tiling, TileWork work, const void* kernel) {
  static std::map<TileWork, seiche::detail::KernelCost> costs;
  const auto run_share = [&](std::int64_t begin, std::int64_t end) {
    work(kernel, static_cast<int>(begin), static_cast<int>(end),
         seiche::detail::thread_scratch(tiling.cache_bytes));
  };
  seiche::detail::for_each_share(label, tiling.tiles, run_share, costs[work]);
}

}  // namespace seiche::stencil::detail
