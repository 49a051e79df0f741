// A pack is a SIMD vector on a CPU and one value on a GPU. Packs have the usual arithmetic, also
// with scalars of their own type; a comparison gives a mask, for `mask ? a : b`.
#pragma once

#include <cmath>
#include <cstring>
#include <type_traits>
#include <utility>

#include "core/layout/backend.hpp"

namespace seiche {

#ifdef KOKKOS_ENABLE_CUDA
inline constexpr int simd_bytes = 0;
#elif defined(__AVX512F__)
inline constexpr int simd_bytes = 64;
#elif defined(__AVX__)
inline constexpr int simd_bytes = 32;
#elif defined(__SSE2__) || defined(__ARM_NEON)
inline constexpr int simd_bytes = 16;
#else
inline constexpr int simd_bytes = 0;
#endif

/// The values of type T in a pack.
template <class T>
inline constexpr int pack_width = simd_bytes > 0 ? simd_bytes / static_cast<int>(sizeof(T)) : 1;

namespace detail {

template <class T, int Width>
struct PackOf {
  using Type [[gnu::vector_size(Width * sizeof(T))]] = T;
  using Unaligned [[gnu::vector_size(Width * sizeof(T)), gnu::aligned(alignof(T))]] = T;
};

template <class T>
struct PackOf<T, 1> {
  using Type = T;
  using Unaligned = T;
};

template <class P, class Lane, int... Index>
SEICHE_INLINE P pack_of_lanes(const Lane& lane, std::integer_sequence<int, Index...> /*all*/) {
  return P{lane(Index)...};
}

}  // namespace detail

template <class T, int Width = pack_width<T>>
using Pack = typename detail::PackOf<T, Width>::Type;

/// The number of values of type T in P.
template <class P, class T>
inline constexpr int lanes_in = sizeof(P) / sizeof(T);  // NOLINT(bugprone-sizeof-expression)

/// Consecutive values, at any alignment.
template <class T, int Width = pack_width<T>>
SEICHE_INLINE Pack<T, Width> load(const T* values) {
  return *reinterpret_cast<const typename detail::PackOf<T, Width>::Unaligned*>(values);
}

template <class T, class P>
SEICHE_INLINE void store(T* values, P pack) {
  constexpr int width = lanes_in<P, T>;
  *reinterpret_cast<typename detail::PackOf<T, width>::Unaligned*>(values) = pack;
}

/// The pack whose lane l is lane(l).
template <class T, int Width = pack_width<T>, class Lane>
SEICHE_INLINE Pack<T, Width> make_pack(const Lane& lane) {
  return detail::pack_of_lanes<Pack<T, Width>>(lane, std::make_integer_sequence<int, Width>{});
}

/// The pack with `value` in every lane.
template <class T, int Width = pack_width<T>>
SEICHE_INLINE Pack<T, Width> splat(T value) {
  return value - Pack<T, Width>{};
}

template <class P>
SEICHE_INLINE auto lane_of(const P& pack, [[maybe_unused]] int lane) {
  if constexpr (std::is_arithmetic_v<P>) {
    return pack;
  } else {
    return pack[lane];
  }
}

/// Applies a function of one value to each lane.
template <class P, class Function>
SEICHE_INLINE P map_lanes(const P& pack, const Function& function) {
  using T = decltype(lane_of(pack, 0));
  return make_pack<T, lanes_in<P, T>>(
      [&](int lane) SEICHE_INLINE_LAMBDA { return static_cast<T>(function(lane_of(pack, lane))); });
}

/// The same lanes in another type.
template <class To, class P>
SEICHE_INLINE auto convert_lanes(const P& pack) {
#ifndef __CUDACC__
  if constexpr (!std::is_arithmetic_v<P>) {
    return __builtin_convertvector(pack, Pack<To, lanes_in<P, decltype(lane_of(pack, 0))>>);
  }
#endif
  if constexpr (std::is_arithmetic_v<P>) return static_cast<To>(pack);
}

/// The sum of the lanes, from first to last.
template <class P>
SEICHE_INLINE auto sum_lanes(const P& pack) {
  auto sum = lane_of(pack, 0);
  for (int lane = 1; lane < static_cast<int>(sizeof(P) / sizeof(sum)); ++lane) {
    sum += lane_of(pack, lane);
  }
  return sum;
}

// These serve packs and single values, on the host and the device, with every Kokkos version.
// Kernels may call the other functions of <cmath> on single values.

template <class P>
SEICHE_INLINE P min(P a, P b) {
  return b < a ? b : a;
}

template <class P>
SEICHE_INLINE P max(P a, P b) {
  return a < b ? b : a;
}

template <class P>
SEICHE_INLINE P clamp(P value, P least, P most) {
  return seiche::min(seiche::max(value, least), most);
}

template <class P>
SEICHE_INLINE P magnitude(P pack) {
  return seiche::max(pack, -pack);
}

template <class P>
SEICHE_INLINE P square_root(P pack) {
  return map_lanes(pack, [](auto x) SEICHE_INLINE_LAMBDA { return std::sqrt(x); });
}

}  // namespace seiche
