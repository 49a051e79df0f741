// How a CPU thread runs a column kernel over its tiles, each a short row of whole columns.
//
// Such a kernel waits for memory, so the walk keeps memory busy without a pause. Each phase
// prefetches a few levels ahead, on into the next tile. And since the sweep back down a column
// reads little that is new, it runs level by level in turn with the next tile's way up. The two
// share one cache: every other tile lies in it upside down, and fills what the sweep has just left.
#pragma once

#include <algorithm>
#include <utility>

#include "modules/stencil/detail/phase.hpp"

namespace seiche::stencil::detail {

template <class Compiled, int index>
class ColumnWalk {
  using T = typename Compiled::Real;
  using In = typename Compiled::Bound;

 public:
  ColumnWalk(const In& operands, const Tiling& tiling) : operands_(operands), tiling_(tiling) {}

  /// Computes the tiles from number `first` up to `end`.
  SEICHE_INLINE void run(int first, int end, T* scratch) const {
    Tile previous;
    // If tiles overlap, an empty one at the end finishes the last.
    for (int number = first; number < end + (overlaps ? 1 : 0); ++number) {
      const Tile tile = number < end ? place(number, scratch) : Tile{};
      phases<none>(tile, previous, std::make_integer_sequence<int, Compiled::groups>{});
      previous = tile;
    }
  }

 private:
  struct Tile {
    Box box{};
    TileCache<T> cache{};
    Offset next{};  ///< The first point of the tile after it
  };

  static constexpr KernelPlan plan = Compiled::plan.kernels[index];
  static constexpr int lanes = pack_width<T>;
  static constexpr bool overlaps = plan.overlapping != none;

  SEICHE_INLINE Tile place(int number, T* scratch) const {
    const Box box = tiling_[number];
    TileCache<T> cache{scratch, box.low, 0, tiling_.tile.i, tiling_.slot_size};
    if (overlaps && number % 2 == 1) {
      // The shift spares the levels that the sweep has passed but still reads.
      cache.origin += Step{operands_.levels - 1 + plan.level_reach} * cache.stride_k;
      cache.stride_k = -cache.stride_k;
    }
    return {box, cache, tiling_[number + 1].low};
  }

  /// The phases in the body of a loop, or those outside all loops.
  template <int loop, int... group>
  SEICHE_INLINE void phases(const Tile& tile, const Tile& previous,
                            std::integer_sequence<int, group...> /*all*/) const {
    (phase<loop, group>(tile, previous), ...);
  }

  template <int loop, int group>
  SEICHE_INLINE void phase(const Tile& tile, const Tile& previous) const {
    constexpr bool own =
        Compiled::plan.groups[group].kernel == index && Compiled::plan.groups[group].loop == loop;
    constexpr bool runs_with_another =
        (group == plan.stores && plan.last_sweep != none) || (group == plan.last_sweep && overlaps);
    if constexpr (own && Compiled::graph.groups[group].role == Role::solve) {
      solve_tile<Compiled, group>(tiling_, tile.box, tile.cache, 0);
    } else if constexpr (own && !runs_with_another) {
      walk<group>(tile, previous);
    }
    if constexpr (own && Compiled::graph.groups[group].role == Role::loop_state) {
      int turns = 0;
      do {
        phases<group>(tile, previous, std::make_integer_sequence<int, Compiled::groups>{});
      } while (
          goes_on<Compiled, group>(tiling_, tile.box, tile.cache, operands_.levels, ++turns, 0));
    }
  }

  /// Step n of a phase is its n-th level. Away from the column's ends, the steps have a loop of
  /// their own, in which every address advances by a constant.
  template <int group>
  SEICHE_INLINE void walk(const Tile& tile, const Tile& previous) const {
    const Step levels = levels_of<group>();
    const Step lead = tiling_.levels_ahead;
    constexpr Step margin = plan.level_reach;
    constexpr Step depth = Compiled::plan.groups[group].depth;
    const Step inside_end = levels - margin - (depth - 1);
    for (Step n = 0; n < levels;) {
      const bool in_next_tile = n + lead >= levels;
      const Offset foot = in_next_tile ? tile.next : tile.box.low;
      const Step ahead = in_next_tile ? lead - levels : lead;
      if (n >= margin && n < inside_end) {
        const Step end = in_next_tile ? inside_end : std::min(inside_end, levels - lead);
        for (; n < end; n += depth) step<group, true>(tile, previous, n, foot, n + ahead);
      } else {
        step<group, false>(tile, previous, n, foot, n + ahead);
        n += depth;
      }
    }
  }

  /// Takes step n, and prefetches for step `later` of the tile that starts at `foot`.
  template <int group, bool inside>
  SEICHE_INLINE void step(const Tile& tile, const Tile& previous, Step n, Offset foot,
                          Step later) const {
    if constexpr (group == plan.overlapping) {
      for (Step i = 0; i < previous.box.size().i; i += lanes) {
        evaluate<plan.last_sweep, inside>(previous, i, n);
      }
    }
    Block ahead{.i = foot.i, .j = foot.j, .k = level<group>(later), .inside = true};
    for (Step i = 0; i < tile.box.size().i; i += lanes, ahead.i += lanes) {
      prefetch<group>(ahead);
      evaluate<group, inside>(tile, i, n);
    }
    prefetch<group>(ahead);  // a read at i + 1 reaches one pack further
  }

  template <int group>
  SEICHE_INLINE void prefetch(const Block& ahead) const {
    Phase<Compiled, group>::prefetch(operands_, ahead);
    if constexpr (group == plan.last_sweep) prefetch<plan.stores>(ahead);
  }

  template <int group, bool inside>
  SEICHE_INLINE void evaluate(const Tile& tile, Step i, Step n) const {
    const Offset low = tile.box.low;
    Block block = Phase<Compiled, group>::block_at(tile.box, low.i + i, low.j, level<group>(n));
    block.inside = inside;
    Phase<Compiled, group>::evaluate(operands_, tile.cache, block);
    if constexpr (group == plan.last_sweep) {
      Phase<Compiled, plan.stores>::evaluate(operands_, tile.cache, block);
    }
  }

  template <int group>
  SEICHE_INLINE Step level(Step n) const {
    constexpr bool downward = Compiled::graph.groups[group].role == Role::backward;
    return downward ? levels_of<group>() - 1 - n : n;
  }

  template <int group>
  SEICHE_INLINE Step levels_of() const {
    constexpr int extra = Compiled::plan.groups[group].extra;
    return operands_.levels + extra;
  }

  const In& operands_;
  const Tiling& tiling_;
};

}  // namespace seiche::stencil::detail
