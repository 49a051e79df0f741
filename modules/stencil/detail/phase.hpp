// What one phase of a kernel does, in whichever order a back end visits the points.
#pragma once

#include "core/base/index.hpp"
#include "core/layout/warp.hpp"
#include "modules/stencil/detail/cyclic_reduction.hpp"
#include "modules/stencil/detail/evaluate.hpp"
#include "modules/stencil/detail/tile_shape.hpp"
#include "modules/stencil/detail/tiling.hpp"

namespace seiche::stencil::detail {

template <class Compiled, int group>
struct PhaseSource {
  static constexpr GroupPlan own = Compiled::plan.groups[group];
  static constexpr int points = Compiled::plan.kernels[own.kernel].rows * own.depth;
  using Maker = Assembler<capacity_for(points* own.nodes), Compiled::graph.nodes.size>;
  static constexpr auto program = Maker(Compiled::graph, Compiled::plan).phase(group);
};

template <class Compiled, int group>
class Phase {
  using T = typename Compiled::Real;
  using In = typename Compiled::Bound;
  using Code = Evaluator<PhaseSource<Compiled, group>, T, Pack<T>>;

  static constexpr KernelPlan plan = Compiled::plan.kernels[Compiled::plan.groups[group].kernel];
  static constexpr int lanes = pack_width<T>;
  static constexpr int rows = plan.rows;
  static constexpr bool columns = plan.columns;

 public:
  /// The block that computes a point of the box and those just after it.
  static SEICHE_INLINE Block block_at(Box box, Step i, Step j, Step k) {
    Block block{block_start(i, box.low.i, box.high.i, lanes),
                block_start(j, box.low.j, box.high.j, rows), k};
    block.cache_i = columns ? i : block.i;
    block.first_lane = i - block.i;
    block.end_lane = lanes > 1 && box.high.i - box.low.i < lanes ? box.high.i - box.low.i : lanes;
    block.first_row = j - block.j;
    block.end_row = rows > 1 ? box.high.j - box.low.j : 1;
    return block;
  }

  static SEICHE_INLINE void evaluate(const In& in, const TileCache<T>& cache, const Block& block) {
    Code code;  // each register is written before it is read
    code.run(in, cache, block);
    code.store_all(in, cache, block, std::make_integer_sequence<int, Code::stores>{});
  }

  static SEICHE_INLINE void prefetch(const In& in, const Block& ahead) {
    Code::prefetch_all(in, ahead, std::make_integer_sequence<int, Code::prefetches>{});
    if constexpr (!on_gpu && (plan.reduces || plan.keeps_columns)) {
      Code::prefetch_stores(in, ahead, std::make_integer_sequence<int, Code::stores>{});
    }
  }

 private:
  static SEICHE_INLINE Step block_start(Step at, Step low, Step high, int size) {
    const Step last = high - size > low ? high - size : low;
    return size == 1 || at < last ? at : last;
  }
};

/// The phase that solves a tile's columns by cyclic reduction, in place in the cache.
template <class Compiled, int group, class T>
SEICHE_INLINE void solve_tile(const Tiling& tiling, Box tile, const TileCache<T>& cache,
                              [[maybe_unused]] int rank) {
  constexpr int solution = Compiled::graph.groups.items[group].first;
  constexpr int lower = Compiled::plan.quantities.items[solution - 4].slot;
  constexpr int diagonal = Compiled::plan.quantities.items[solution - 3].slot;
  constexpr int upper = Compiled::plan.quantities.items[solution - 2].slot;
  constexpr int right = Compiled::plan.quantities.items[solution - 1].slot;
  constexpr int lanes = pack_width<T>;
  const Divisor width = tiling.width;
  constexpr int extra = Compiled::plan.groups.items[group].extra;
  const Segments cut = tiling.segments[extra];
  const int used = ceil_div(tile.size().i, lanes) * lanes;  // the last pack may hold repeats
  const auto segment = [&](int column, int number) {
    const auto foot = [&](int slot) { return cache.at(slot, tile.low.i + column, tile.low.j, 0); };
    return Segment<T>({foot(lower), foot(diagonal), foot(upper), foot(right), width.value()}, cut,
                      number);
  };
  if constexpr (on_gpu) {
    const int column = width.remainder(rank);
    const int number = width.quotient(rank);
    const Segment<T> own = segment(column, number);
    solve_segments<T>(cut.count, [&](const auto& work) {
      if (column < used && number < cut.count) work(own);
      WarpGroup::barrier();
    });
  } else {
    solve_segments<T>(cut.count, [&](const auto& work) {
      for (int item = 0; item < used * cut.count; ++item) work(segment(item % used, item / used));
    });
  }
}

/// Ends a turn of the loop whose variables are the group `state`, and tells the whole team whether
/// any point of the tile needs another.
template <class Compiled, int state, class T>
SEICHE_INLINE bool goes_on(const Tiling& tiling, Box tile, const TileCache<T>& cache, int levels,
                           int turns, int rank) {
  constexpr int lanes = pack_width<T>;
  constexpr int threads = on_gpu ? gpu_team_size : 1;
  constexpr Group end = Compiled::graph.groups.items[Compiled::plan.groups.items[state].loop_end];
  constexpr int flags = Compiled::plan.quantities.items[end.first + end.count - 1].slot;
  constexpr int extra = Compiled::plan.groups.items[state].extra;
  const Divisor width = tiling.width;
  const int size = tile.size().i;
  const unsigned real_lanes = (1U << (size < lanes ? size : lanes)) - 1;
  bool any = false;
  for (int n = rank * lanes; n < width.value() * (levels + extra); n += threads * lanes) {
    const int i = width.remainder(n);
    const auto at = [&](int slot) {
      return cache.at(slot, tile.low.i + i, tile.low.j, width.quotient(n));
    };
    if (i >= size) continue;
    const Pack<T> unfinished = load(at(flags));
    if ((lanes_below<false>(Pack<T>{}, unfinished) & real_lanes) == 0) continue;
    any = true;
    if (turns < max_turns) break;
    unroll<end.count - 1>([&](auto variable) {
      constexpr int slot =
          Compiled::plan.quantities.items[end.first + decltype(variable)::value].slot;
      store(at(slot), Pack<T>{} < unfinished ? splat(static_cast<T>(NAN)) : load(at(slot)));
    });
  }
  return any_in_team(any) && turns < max_turns;
}

}  // namespace seiche::stencil::detail
