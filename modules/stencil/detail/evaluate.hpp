// Runs a program on one block of points: a pack in i by a few rows in j.
#pragma once

#include <cstddef>
#include <utility>

#include "core/layout/pack_columns.hpp"
#include "core/layout/pack_functions.hpp"
#include "core/layout/structured_field.hpp"
#include "modules/stencil/detail/program.hpp"

namespace seiche::stencil::detail {

/// A GPU has no 64-bit adder, and a CPU would have to widen 32-bit sums before each load.
using Step = std::conditional_t<on_gpu, int, std::ptrdiff_t>;

template <class T, int field_count, int scalar_count>
struct Operands {
  StructuredField<T> fields[field_count];  // std::array is not for device code
  T scalars[scalar_count + 1];
  int levels = 1;
  Offset origin{};         ///< The block's first point in the whole grid
  bool streaming = false;  ///< Stores bypass the CPU's caches
  bool running = false;    ///< A reduction's field is one plane, which gathers level after level
};

/// The scratch memory of one tile.
template <class T>
struct TileCache {
  T* origin = nullptr;  ///< Slot 0 at the tile's first point
  Offset first{};       ///< That point
  int stride_j = 0, stride_k = 0, stride_slot = 0;
  bool fixed = false;  ///< The strides are known while compiling, so one register reaches all of it

  /// `dj` rows on from a point.
  SEICHE_INLINE T* at(int slot, Step i, Step j, Step k, int dj) const {
    return fixed && !on_gpu ? at(0, i, j, k) + (slot * stride_slot + dj * stride_j)
                            : at(slot, i, j + dj, k);
  }
  SEICHE_INLINE T* at(int slot, Step i, Step j, Step k) const {
    return strict::opaque(origin + (slot * Step{stride_slot} + (j - first.j) * stride_j +
                                    (k - first.k) * stride_k - first.i)) +
           i;
  }
};

/// A block at the end of a loop starts early rather than run over, and keeps only the new points.
struct Block {
  Step i = 0, j = 0, k = 0;
  Step cache_i = 0;  ///< Blocks of whole columns do not overlap in the cache, and work in place
  Step first_lane = 0, end_lane = 0, first_row = 0, end_row = 0;
  bool inside = false;  ///< No read, store or guard comes near the column's ends
};

/// Reads beyond the column stay inside it; a guard then discards them.
template <int rise, bool may_overshoot>
SEICHE_INLINE Step level_at(const Block& block, int levels) {
  const Step k = block.k;
  if (block.inside) return k + rise;
  if constexpr (may_overshoot) {
    return k + rise < levels ? k + rise : levels - 1;
  } else if constexpr (rise < 0) {
    return k + rise > 0 ? k + rise : 0;
  } else {
    return k + rise;
  }
}

template <int di, int dj, class T>
SEICHE_INLINE T* address(const StructuredField<T>& field, const Block& block, Step k) {
  const Step row = (block.j + dj) * field.stride_j + k * field.stride_k;
  if constexpr (on_gpu) {
    return field.origin + (row + block.i) + di;
  } else {
    return strict::opaque(field.origin + row) + block.i + di;
  }
}

/// Steps there from the block's own point, row by row. A CPU has too few registers to keep the
/// addresses of many rows, and an addition costs it less than reloading one.
template <int dj, int dk, class T>
SEICHE_INLINE T* walk_to_row(const StructuredField<T>& field, const Block& block) {
  if constexpr (dj != 0) {
    constexpr int step = dj > 0 ? 1 : -1;
    return strict::opaque(walk_to_row<dj - step, dk>(field, block) + step * Step{field.stride_j});
  } else if constexpr (dk != 0) {
    constexpr int step = dk > 0 ? 1 : -1;
    return strict::opaque(walk_to_row<0, dk - step>(field, block) + step * Step{field.stride_k});
  } else {
    return strict::opaque(address<0, 0>(field, block, block.k));
  }
}

template <Op op, class V>
SEICHE_INLINE V compute(const V& a, const V& b, const V& c, const V& d) {
  if constexpr (op == Op::add) {
    return a + b;
  } else if constexpr (op == Op::subtract) {
    return a - b;
  } else if constexpr (op == Op::multiply) {
    return strict::multiply(a, b);
  } else if constexpr (op == Op::divide) {
    return a / b;
  } else if constexpr (op == Op::multiply_add) {
    return strict::multiply_add(a, b, c);
  } else if constexpr (op == Op::negate) {
    return -a;
  } else if constexpr (op == Op::absolute) {
    return abs_of(a);
  } else if constexpr (op == Op::square_root) {
    return square_root(a);
  } else if constexpr (op == Op::exponential) {
    return exp_of(a);
  } else if constexpr (op == Op::logarithm) {
    return log_of(a);
  } else if constexpr (op == Op::power) {
    return pow_of(a, b, c);
  } else if constexpr (op == Op::hyperbolic_tangent) {
    return tanh_of(a);
  } else if constexpr (op == Op::sine) {
    return sin_of(a);
  } else if constexpr (op == Op::cosine) {
    return cos_of(a);
  } else if constexpr (op == Op::floor) {
    return floor_of(a);
  } else if constexpr (op == Op::if_less) {
    return a < b ? c : d;
  } else {
    static_assert(op == Op::if_less_equal);
    return a <= b ? c : d;
  }
}

/// One step of a reduction. A NaN stays.
template <Op op, class V>
SEICHE_INLINE V combine(const V& so_far, const V& value) {
  if constexpr (op == Op::running_sum) {
    return so_far + value;
  } else {
    const V extreme =
        op == Op::running_maximum ? seiche::max(so_far, value) : seiche::min(so_far, value);
    return value == value ? extreme : value;  // NOLINT(misc-redundant-expression)
  }
}

/// `Source::program` is the program, and V is a pack of T or T itself.
template <class Source, class T, class V>
struct Evaluator {
  static constexpr int lanes = lanes_in<V, T>;
  static constexpr int length = Source::program.code.size;
  static constexpr int stores = Source::program.stores.size;
  static constexpr int prefetches = Source::program.prefetches.size;

  V registers[length + 1];  // the compiler splits it into variables

  /// Runs the program's trunk, or one of its branches.
  template <int branch = 0, class In>
  SEICHE_INLINE void run(const In& in, const TileCache<T>& cache, const Block& block) {
    constexpr Branch part = Source::program.branches.items[branch];
    steps<part.begin>(in, cache, block, std::make_integer_sequence<int, part.end - part.begin>{});
  }

  template <int begin, class In, int... n>
  SEICHE_INLINE void steps(const In& in, const TileCache<T>& cache, const Block& block,
                           std::integer_sequence<int, n...> /*all*/) {
    // An initialiser list, since compilers limit the depth of a fold expression.
    [[maybe_unused]] const int done[] = {
        0, (step<Source::program.order.items[begin + n]>(in, cache, block), 0)...};
  }

  template <int n, class In>
  SEICHE_INLINE void step(const In& in, const TileCache<T>& cache, const Block& block) {
    constexpr Instruction now = Source::program.code.items[n];
    constexpr Offset at = now.offset;
    if constexpr (now.op == Op::constant) {
      registers[n] = splat<T, lanes>(static_cast<T>(now.constant));
    } else if constexpr (now.op == Op::scalar) {
      registers[n] = splat<T, lanes>(in.scalars[now.source]);
    } else if constexpr (now.op == Op::level) {
      registers[n] = splat<T, lanes>(static_cast<T>(block.k + at.k));
    } else if constexpr (now.op == Op::position && now.source == 0) {
      registers[n] =
          lane_numbers<T, lanes>() + static_cast<T>(static_cast<int>(block.i) + in.origin.i + at.i);
    } else if constexpr (now.op == Op::position) {
      registers[n] =
          splat<T, lanes>(static_cast<T>(static_cast<int>(block.j) + in.origin.j + at.j));
    } else if constexpr (now.op == Op::read_cache || now.op == Op::read) {
      const Step k = level_at<at.k, now.may_overshoot>(block, in.levels + now.extra);
      if constexpr (now.op == Op::read_cache) {
        registers[n] = load<T, lanes>(cache.at(now.source, block.cache_i, block.j, k, at.j) + at.i);
      } else if constexpr (now.varies_in_i) {
        const StructuredField<T>& field = in.fields[now.source];
        registers[n] =
            load<T, lanes>(!on_gpu && Source::program.reads_many_rows && (block.inside || at.k == 0)
                               ? walk_to_row<at.j, at.k>(field, block) + at.i
                               : address<at.i, at.j>(field, block, k));
      } else {
        registers[n] = splat<T, lanes>(*address<0, at.j>(in.fields[now.source], {0, block.j}, k));
      }
    } else if constexpr (now.op == Op::gather || now.op == Op::search) {
      const PackOfColumns<T> table{cache.at(now.source, block.cache_i, block.j, 0), cache.stride_k,
                                   in.levels + now.extra};
      if constexpr (now.op == Op::gather) {
        registers[n] = table.at(registers[now.a]);
      } else {
        registers[n] = table.level_of(registers[now.a]);
      }
    } else if constexpr (now.op == Op::loop) {
      loop<n>(in, cache, block);
    } else if constexpr (now.op == Op::update || now.op == Op::result) {
      registers[n] = registers[now.b];
    } else if constexpr (now.op >= Op::running_sum && now.op <= Op::running_minimum) {
      registers[n] = registers[now.a];
      if (in.running && block.k > 0) {
        const V so_far = load<T, lanes>(address<0, at.j>(in.fields[now.source], block, 0));
        registers[n] = combine<now.op>(so_far, registers[now.a]);
      }
    } else if constexpr (now.op == Op::if_less && now.c == now.a && now.d == now.b) {
      registers[n] = extreme_of<false>(registers[now.a], registers[now.b]);
    } else if constexpr (now.op == Op::if_less && now.c == now.b && now.d == now.a) {
      registers[n] = extreme_of<true>(registers[now.b], registers[now.a]);
    } else if constexpr (now.holds_inside && now.first_branch + now.second_branch == 0) {
      registers[n] = block.inside ? registers[now.c]
                                  : compute<now.op>(registers[now.a], registers[now.b],
                                                    registers[now.c], registers[now.d]);
    } else if constexpr (now.op != Op::carried) {
      if constexpr (now.first_branch != 0 || now.second_branch != 0)
        take_branches<n>(in, cache, block);
      // An operation ignores the operands that it lacks.
      constexpr int b = now.b == none ? now.a : now.b;
      constexpr int c = now.c == none ? now.a : now.c;
      constexpr int d = now.d == none ? now.a : now.d;
      registers[n] = compute<now.op>(registers[now.a], registers[b], registers[c], registers[d]);
    }
  }

  /// Computes each costly side of a choice only if some lane takes it.
  template <int n, class In>
  SEICHE_INLINE void take_branches(const In& in, const TileCache<T>& cache, const Block& block) {
    constexpr Instruction now = Source::program.code.items[n];
    const unsigned holds =
        lanes_below<now.op == Op::if_less_equal>(registers[now.a], registers[now.b]);
    if constexpr (now.first_branch != 0) {
      registers[now.c] = V{};
      if (holds != 0) run<now.first_branch>(in, cache, block);
    }
    if constexpr (now.second_branch != 0) {
      registers[now.d] = V{};
      if (holds != (1U << lanes) - 1) run<now.second_branch>(in, cache, block);
    }
  }

  template <int n, class In>
  SEICHE_INLINE void loop(const In& in, const TileCache<T>& cache, const Block& block) {
    constexpr Instruction now = Source::program.code.items[n];
    set_variables<now.a, true>();
    SEICHE_NO_UNROLL
    for (int turn = 0; turn <= max_turns; ++turn) {
      run<now.first_branch>(in, cache, block);
      if (lanes_below<false>(V{}, registers[now.b]) == 0) return;
      if (turn == max_turns) return spoil_variables<now.a>(registers[now.b]);
      set_variables<now.a, false>();
    }
  }

  template <int update, bool initial>
  SEICHE_INLINE void set_variables() {
    constexpr Instruction now = Source::program.code.items[update];
    constexpr int from = initial ? Source::program.code.items[now.a].a : update;
    registers[now.a] = registers[from];
    if constexpr (now.c != none) set_variables<now.c, initial>();
  }

  template <int update>
  SEICHE_INLINE void spoil_variables(const V& unfinished) {
    constexpr Instruction now = Source::program.code.items[update];
    registers[now.a] = V{} < unfinished ? splat<T, lanes>(static_cast<T>(NAN)) : registers[now.a];
    if constexpr (now.c != none) spoil_variables<now.c>(unfinished);
  }

  template <class In, int... n>
  SEICHE_INLINE void store_all(const In& in, const TileCache<T>& cache, const Block& block,
                               std::integer_sequence<int, n...> /*all*/) const {
    (store_one<n>(in, cache, block), ...);
  }

  template <int n, class In>
  SEICHE_INLINE void store_one(const In& in, const TileCache<T>& cache, const Block& block) const {
    constexpr Store store = Source::program.stores.items[n];
    const Step k = block.k + store.offset.k;
    if (store.may_overshoot && !block.inside && k >= in.levels + store.extra) return;
    if (store.keep == Keep::first_level && k != 0) return;
    if (store.keep == Keep::last_level && k != in.levels + store.extra - 1) return;
    if constexpr (store.cached) {
      seiche::store(cache.at(store.target, block.cache_i, block.j, k, store.offset.j),
                    registers[store.value]);
    } else if (store.offset.j >= block.first_row && store.offset.j < block.end_row) {
      T* target = address<0, store.offset.j>(in.fields[store.target], block, k);
      if (block.end_lane - block.first_lane < lanes) {
        strict::store_lanes(target, registers[store.value], block.first_lane, block.end_lane);
      } else if (store.keep == Keep::all && in.streaming) {
        strict::stream(target, registers[store.value]);
      } else {
        seiche::store(target, registers[store.value]);
      }
    }
  }

  /// Asks for what the block `ahead` of this one will be the first to read.
  template <class In, int... n>
  static SEICHE_INLINE void prefetch_all(const In& in, const Block& ahead,
                                         std::integer_sequence<int, n...> /*all*/) {
    (prefetch_one<n>(in, ahead), ...);
  }

  /// Likewise for the rows of fields that it will write.
  template <class In, int... n>
  static SEICHE_INLINE void prefetch_stores(const In& in, const Block& ahead,
                                            std::integer_sequence<int, n...> /*all*/) {
    (prefetch_store<n>(in, ahead), ...);
  }

  template <int n, class In>
  static SEICHE_INLINE void prefetch_store(const In& in, const Block& ahead) {
    constexpr Store store = Source::program.stores.items[n];
    if (store.cached || (store.keep == Keep::all && in.streaming)) return;
    strict::prefetch_near(
        address<0, store.offset.j>(in.fields[store.target], ahead, ahead.k + store.offset.k));
  }

  template <int n, class In>
  static SEICHE_INLINE void prefetch_one(const In& in, const Block& ahead) {
    constexpr Instruction read = Source::program.code.items[Source::program.prefetches.items[n]];
    const Step k = level_at<read.offset.k, read.may_overshoot>(ahead, in.levels + read.extra);
    strict::prefetch_near(address<0, read.offset.j>(in.fields[read.source], ahead, k));
  }
};

}  // namespace seiche::stencil::detail
