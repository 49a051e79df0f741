// One kernel of a compiled stencil: the loops of its phases over a tile, and its launch.
#pragma once

#include "core/base/index.hpp"
#include "core/layout/warp.hpp"
#include "modules/stencil/detail/column_walk.hpp"
#include "modules/stencil/detail/phase.hpp"
#include "modules/stencil/detail/tile_shape.hpp"
#include "modules/stencil/detail/tiling.hpp"

namespace seiche::stencil::detail {

template <class Compiled, int index>
class Kernel {
  using T = typename Compiled::Real;
  using In = typename Compiled::Bound;

  static constexpr KernelPlan plan = Compiled::plan.kernels[index];
  static constexpr int lanes = pack_width<T>;
  static constexpr int rows = plan.rows;
  static constexpr int depth = Compiled::plan.groups[plan.stores].depth;  // of a kernel of planes
  static constexpr int threads = on_gpu ? gpu_team_size : 1;
  static constexpr bool columns = plan.columns;
  static constexpr bool cached = plan.slots > 0;

 public:
  static constexpr int most_warps = threads / warp_size;
  static constexpr int least_resident_groups = plan.teams;

  Kernel(const In& operands, const Tiling& tiling) : operands_(operands), tiling_(tiling) {}

  void launch(const char* label) const {
    if constexpr (on_gpu) {
      for_each_warp_group(label, tiling_.tiles, most_warps, *this);
    } else {
      run_tiles_on_host(label, tiling_, &run_on_host, this);
    }
  }

  std::size_t scratch_size(int /*warps*/) const {
    return ceil_div(tiling_.cache_bytes, sizeof(double));
  }

  SEICHE_INLINE void operator()(const WarpGroup& team) const {
    run(tiling_[static_cast<int>(team.index)], reinterpret_cast<T*>(team.scratch), team.thread);
  }

 private:
  static void run_on_host(const void* kernel, int first, int end, void* scratch) {
    const Kernel local = *static_cast<const Kernel*>(kernel);  // stores cannot alias a local copy
    T* const cache = static_cast<T*>(scratch);
    if constexpr (columns) {
      ColumnWalk<Compiled, index>(local.operands_, local.tiling_).run(first, end, cache);
    } else {
      for (int tile = first; tile < end; ++tile) {
        local.run(local.tiling_[tile], cache, 0);
      }
    }
    if (local.operands_.streaming) {
      strict::finish_streaming();
    }
  }

  /// One tile, on a GPU or, unless it holds whole columns, on a CPU.
  SEICHE_INLINE void run(Box tile, T* scratch, int rank) const {
    TileCache<T> cache{scratch, tile.low};
    if constexpr (columns) {
      cache.stride_k = tiling_.tile.i;
      cache.stride_slot = tiling_.slot_size;
    } else if constexpr (cached) {
      constexpr Offset size = cache_size(plan, Compiled::target);
      constexpr Offset low = plan.cache_extent.low;
      cache.stride_j = size.i;
      cache.stride_k = size.i * size.j;
      cache.stride_slot = size.i * size.j * size.k;
      constexpr int margin = cache_margin(plan, Compiled::target);
      cache.origin += margin - low.j * cache.stride_j - low.k * cache.stride_k;
      cache.fixed = true;
    }
    if (tile.low.j < tile.high.j) {
      phases<none>(tile, cache, rank, std::make_integer_sequence<int, Compiled::groups>{});
    }
  }

  /// The phases in the body of a loop, or those outside all loops.
  template <int loop, int... group>
  SEICHE_INLINE void phases(Box tile, const TileCache<T>& cache, int rank,
                            std::integer_sequence<int, group...> /*all*/) const {
    (phase<loop, group>(tile, cache, rank), ...);
  }

  template <int loop, int group>
  SEICHE_INLINE void phase(Box tile, const TileCache<T>& cache, int rank) const {
    constexpr GroupPlan own = Compiled::plan.groups.items[group];
    constexpr Role role = Compiled::graph.groups.items[group].role;
    constexpr bool runs = own.kernel == index && own.loop == loop;
    if constexpr (runs && role == Role::solve) {
      solve_tile<Compiled, group>(tiling_, tile, cache, rank);
    } else if constexpr (runs) {
      Box box = grown(tile, own.extent);
      box.low.k = box.low.k > 0 ? box.low.k : 0;
      box.high.k = seiche::min(box.high.k, operands_.levels + own.extra);
      if constexpr (!on_gpu) {
        loop_alone<group>(box, cache);
      } else if constexpr (columns) {
        share_columns<group, role>(box, cache, rank);
      } else if constexpr (plan.reduces) {
        climb_columns<group>(box, cache, rank);
      } else {
        share_planes<group>(box, cache, rank);
      }
      if constexpr (own.place == Cache::tile) {
        WarpGroup::barrier();
      }
    }
    if constexpr (runs && role == Role::loop_state) {
      int turns = 0;
      do {
        phases<group>(tile, cache, rank, std::make_integer_sequence<int, Compiled::groups>{});
      } while (goes_on<Compiled, group>(tiling_, tile, cache, operands_.levels, ++turns, rank));
    }
  }

  template <int group>
  SEICHE_INLINE void loop_alone(Box box, const TileCache<T>& cache) const {
    for (Step k = box.low.k; k < box.high.k; k += depth) {
      if constexpr (plan.has_inside) {
        if (is_inside(k)) {
          cover_level<group, true>(box, cache, k);
          continue;
        }
      }
      cover_level<group, false>(box, cache, k);
    }
  }

  SEICHE_INLINE bool is_inside(Step k) const {
    constexpr int reach = plan.level_reach;
    return k >= reach && k + depth + reach <= operands_.levels;
  }

  template <int group, bool inside>
  SEICHE_INLINE void cover_level(Box box, const TileCache<T>& cache, Step k) const {
    for (Step j = box.low.j; j < box.high.j; j += rows) {
      const bool climbs = (plan.reduces || depth > 1) && j + rows >= box.high.j;
      const Step next_j = climbs ? box.low.j : j + rows, next_k = climbs ? k + depth : k;
      // A cached phase may start between two packs of the tile; its later blocks do not.
      constexpr int early =
          (Compiled::plan.groups.items[group].extent.low.i % lanes + lanes) % lanes;
      for (Step i = box.low.i - early; i < box.high.i; i += lanes) {
        Block block =
            Phase<Compiled, group>::block_at(box, early > 0 && i < box.low.i ? box.low.i : i, j, k);
        block.inside = inside;
        prefetch<group>({.i = block.i, .j = next_j, .k = next_k, .inside = inside});
        Phase<Compiled, group>::evaluate(operands_, cache, block);
      }
    }
  }

  template <int group, Role role>
  SEICHE_INLINE void share_columns(Box box, const TileCache<T>& cache, int rank) const {
    constexpr bool sweeps = role == Role::forward || role == Role::backward;
    constexpr int levels = Compiled::plan.groups.items[group].depth;
    const Divisor width = tiling_.width;
    const int step = sweeps ? 1 : width.quotient(threads) * levels;
    if constexpr (!sweeps && group != plan.stores) prefetch_columns<group>(box, step, rank);
    const int i = box.low.i + width.remainder(rank);
    if (i >= box.high.i || (sweeps && rank >= width.value())) return;
    const int first = width.quotient(rank) * levels;
    SEICHE_NO_UNROLL
    for (int n = first; n < box.high.k; n += step) {
      evaluate<group>(box, cache, i, box.low.j, role == Role::backward ? box.high.k - 1 - n : n);
    }
  }

  /// A thread has registers for only some of its loads at once, so the team first asks for all, one
  /// thread for each sector of 32 bytes. With many fields it leaves out its first `turn` of levels.
  template <int group>
  SEICHE_INLINE void prefetch_columns(Box box, int turn, int rank) const {
    constexpr bool few_fields = Compiled::fields <= 8;
    constexpr int levels = Compiled::plan.groups.items[group].depth;
    constexpr int sector = 32 / sizeof(T);
    const Divisor width = tiling_.width;
    const int i = box.low.i + width.remainder(rank * sector);
    if (i >= box.high.i) return;
    SEICHE_NO_UNROLL
    for (int k = width.quotient(rank * sector) * levels + (few_fields ? 0 : turn); k < box.high.k;
         k += turn * sector) {
      prefetch<group>({i, box.low.j, k});
    }
  }

  /// Each thread keeps to its own columns, and takes their levels in order.
  template <int group>
  SEICHE_INLINE void climb_columns(Box box, const TileCache<T>& cache, unsigned rank) const {
    constexpr unsigned width = plan.tile.i;
    const int i = box.low.i + static_cast<int>(rank % width);
    const int j = box.low.j + static_cast<int>(rank / width) * rows;
    if (i >= box.high.i || j >= box.high.j) return;
    SEICHE_NO_UNROLL
    for (int k = box.low.k; k < box.high.k; ++k) {
      if (k + 1 < box.high.k) prefetch<group>({i, j, k + 1});
      evaluate<group>(box, cache, i, j, k);
    }
  }

  template <int group>
  SEICHE_INLINE void share_planes(Box box, const TileCache<T>& cache, unsigned rank) const {
    constexpr Offset size = plan.tile + Compiled::plan.groups.items[group].extent.span();
    constexpr unsigned width = size.i;
    constexpr unsigned height = (size.j + rows - 1) / rows;
    constexpr unsigned items = width * height * (size.k / depth);
    const auto visit = [&](unsigned item, const auto& work) {
      constexpr bool flat = size.k == depth;  // which saves two divisions
      const int i = box.low.i + static_cast<int>(item % width);
      const int j =
          box.low.j + static_cast<int>(flat ? item / width : item / width % height) * rows;
      const int k = box.low.k + static_cast<int>(flat ? 0 : item / (width * height)) * depth;
      if (item < items && i < box.high.i && j < box.high.j && k < box.high.k) work(i, j, k);
    };
    const auto fetch = [&](int i, int j, int k) { prefetch<group>({i, j, k}); };
    if constexpr (cached && Compiled::tuning.fetch_ahead) {
      if (box.high.j + tiling_.rows_ahead <= tiling_.region.high.j) {
        SEICHE_NO_UNROLL
        for (unsigned first = 0; first < items; first += threads) {
          visit(first + rank, [&](int i, int j, int k) { fetch(i, j + tiling_.rows_ahead, k); });
        }
      }
    } else if constexpr (cached) {
      SEICHE_NO_UNROLL
      for (unsigned first = threads; first < items; first += threads) visit(first + rank, fetch);
    }
    SEICHE_NO_UNROLL
    for (unsigned first = 0; first < items; first += threads) {
      if constexpr (!cached && plan.tile.k == 1 && items > threads)
        visit(first + rank + threads, fetch);
      visit(first + rank, [&](int i, int j, int k) { evaluate<group>(box, cache, i, j, k); });
    }
  }

  template <int group>
  SEICHE_INLINE void prefetch(const Block& ahead) const {
    Phase<Compiled, group>::prefetch(operands_, ahead);
  }

  template <int group>
  SEICHE_INLINE void evaluate(Box box, const TileCache<T>& cache, Step i, Step j, Step k) const {
    using Own = Phase<Compiled, group>;
    Block block = Own::block_at(box, i, j, k);
    if constexpr (plan.has_inside) {
      if (is_inside(k)) {
        block.inside = true;
        return Own::evaluate(operands_, cache, block);
      }
    }
    Own::evaluate(operands_, cache, block);
  }

  In operands_;
  Tiling tiling_;
};

}  // namespace seiche::stencil::detail
