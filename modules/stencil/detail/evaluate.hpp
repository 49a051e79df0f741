// Runs a program on one block of points: a pack in i by a few rows in j.
#pragma once

#include <cstddef>
#include <utility>

#include "core/layout/strict_arithmetic.hpp"
#include "core/layout/structured_field.hpp"
#include "modules/stencil/detail/functions.hpp"
#include "modules/stencil/detail/program.hpp"

namespace seiche::stencil::detail {

/// A GPU has no 64-bit adder, and a CPU would have to widen 32-bit sums before each load.
using Step = std::conditional_t<on_gpu, int, std::ptrdiff_t>;

template <class T, int field_count, int scalar_count>
struct Operands {
  StructuredField<T> fields[field_count];  // std::array is not for device code
  T scalars[scalar_count + 1];
  int levels = 1;
  bool streaming = false;  ///< Stores bypass the CPU's caches
};

/// The scratch memory of one tile.
template <class T>
struct TileCache {
  T* origin = nullptr;  ///< Slot 0 at the tile's first point
  Offset first{};       ///< That point
  int stride_j = 0, stride_k = 0, stride_slot = 0;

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
  bool inside = false;  ///< Its reads need not be kept inside the column
};

/// Reads beyond the column stay inside it; a guard then discards them.
template <int rise>
SEICHE_INLINE Step level_at(const Block& block, int levels) {
  const Step k = block.k;
  if (block.inside) return k + rise;
  if constexpr (rise > 0) {
    return k + rise < levels ? k + rise : levels - 1;
  } else if constexpr (rise < 0) {
    return k + rise > 0 ? k + rise : 0;
  } else {
    return k;
  }
}

template <int di, int dj, int dk, class T>
SEICHE_INLINE T* address(const StructuredField<T>& field, const Block& block, int levels) {
  const Step row = (block.j + dj) * field.stride_j + level_at<dk>(block, levels) * field.stride_k;
  if constexpr (on_gpu) {
    return field.origin + (row + block.i) + di;
  } else {
    return strict::opaque(field.origin + row) + block.i + di;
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
    if constexpr (std::is_arithmetic_v<V>) {
      return std::abs(a);
    } else {
      return magnitude(a);
    }
  } else if constexpr (op == Op::square_root) {
    return square_root(a);
  } else if constexpr (op == Op::exponential) {
    return exp_of(a);
  } else if constexpr (op == Op::logarithm) {
    return log_of(a);
  } else if constexpr (op == Op::power) {
    return pow_of(a, b);
  } else if constexpr (op == Op::if_less) {
    return a < b ? c : d;
  } else {
    static_assert(op == Op::if_less_equal);
    return a <= b ? c : d;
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

  template <class In, int... n>
  SEICHE_INLINE void run(const In& in, const TileCache<T>& cache, const Block& block,
                         std::integer_sequence<int, n...> /*all*/) {
    // An initialiser list, since compilers limit the depth of a fold expression.
    [[maybe_unused]] const int done[] = {0, (step<n>(in, cache, block), 0)...};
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
    } else if constexpr (now.op == Op::read_cache) {
      registers[n] = load<T, lanes>(
          cache.at(now.source, block.cache_i, block.j + at.j, level_at<at.k>(block, in.levels)) +
          at.i);
    } else if constexpr (now.op == Op::read && now.varies_in_i) {
      registers[n] =
          load<T, lanes>(address<at.i, at.j, at.k>(in.fields[now.source], block, in.levels));
    } else if constexpr (now.op == Op::read) {
      registers[n] = splat<T, lanes>(
          *address<0, at.j, at.k>(in.fields[now.source], {0, block.j, block.k}, in.levels));
    } else {
      registers[n] =
          compute<now.op>(registers[now.a], registers[now.b], registers[now.c], registers[now.d]);
    }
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
    if (store.offset.k > 0 && k >= in.levels) return;
    if constexpr (store.cached) {
      seiche::store(cache.at(store.target, block.cache_i, block.j + store.offset.j, k),
                    registers[store.value]);
    } else if (store.offset.j >= block.first_row && store.offset.j < block.end_row &&
               (!store.surface || k == 0)) {
      T* target =
          address<0, store.offset.j, 0>(in.fields[store.target], {block.i, block.j, k}, in.levels);
      if (block.end_lane - block.first_lane < lanes) {
        strict::store_lanes(target, registers[store.value], block.first_lane, block.end_lane);
      } else if (in.streaming) {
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

  template <int n, class In>
  static SEICHE_INLINE void prefetch_one(const In& in, const Block& ahead) {
    constexpr Instruction read = Source::program.code.items[Source::program.prefetches.items[n]];
    strict::prefetch_near(
        address<0, read.offset.j, read.offset.k>(in.fields[read.source], ahead, in.levels));
  }
};

}  // namespace seiche::stencil::detail
