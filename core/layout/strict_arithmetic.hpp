// Arithmetic on packs whose rounding the compiler may not change, and the special loads and stores
// of streaming kernels. A compiler fuses a product into a sum wherever it sees fit, which can
// differ between two copies of one formula; with these functions all copies give the same bits.
#pragma once

#include <cstdint>

#include "core/layout/pack.hpp"
#include "core/layout/warp.hpp"

#if defined(__SSE2__) && !defined(__CUDACC__)
#include <immintrin.h>
#define SEICHE_X86_PACKS
#endif

namespace seiche::strict {

/// The same value, of which the compiler then knows nothing. For a pointer, that keeps a row's
/// address in one register rather than rebuilt for each load.
template <class P>
SEICHE_INLINE P opaque(P value) {
#ifndef __CUDACC__
  if constexpr (std::is_pointer_v<P>) {
    asm("" : "+r"(value));
  } else {
#if defined(SEICHE_X86_PACKS)
    asm("" : "+v"(value));
#elif defined(__aarch64__)
    asm("" : "+w"(value));
#else
    asm("" : "+m"(value));
#endif
  }
#endif
  return value;
}

/// Rounded, even if it then enters a sum.
template <class P>
SEICHE_INLINE P multiply(P a, P b) {
#ifdef __CUDA_ARCH__
  if constexpr (std::is_same_v<P, float>) {
    return __fmul_rn(a, b);
  } else {
    return __dmul_rn(a, b);
  }
#else
  return opaque(a * b);
#endif
}

/// a b + c, rounded once if the processor can, and else always twice.
template <class P>
SEICHE_INLINE P multiply_add(P a, P b, P c) {
  if constexpr (std::is_arithmetic_v<P>) {
#if defined(__CUDA_ARCH__) || defined(FP_FAST_FMA)
    return std::fma(a, b, c);
#endif
  }
#if defined(SEICHE_X86_PACKS) && defined(__AVX512F__)
  if constexpr (std::is_same_v<P, Pack<double, 8>>) return _mm512_fmadd_pd(a, b, c);
  if constexpr (std::is_same_v<P, Pack<float, 16>>) return _mm512_fmadd_ps(a, b, c);
#elif defined(SEICHE_X86_PACKS) && defined(__FMA__)
  if constexpr (std::is_same_v<P, Pack<double, 4>>) return _mm256_fmadd_pd(a, b, c);
  if constexpr (std::is_same_v<P, Pack<float, 8>>) return _mm256_fmadd_ps(a, b, c);
#endif
#ifndef __CUDA_ARCH__
  return multiply(a, b) + c;
#endif
}

/// Stores the lanes from `first` up to `end`, and leaves the others' places alone.
template <class T, class P>
SEICHE_INLINE void store_lanes(T* values, P pack, int first, int end) {
#if defined(SEICHE_X86_PACKS) && defined(__AVX512F__)
  if constexpr (sizeof(P) == 64) {
    const unsigned mask = (1U << end) - (1U << first);
    if constexpr (std::is_same_v<T, float>) return _mm512_mask_storeu_ps(values, mask, pack);
    if constexpr (std::is_same_v<T, double>) return _mm512_mask_storeu_pd(values, mask, pack);
  }
#endif
  for (int lane = first; lane < end; ++lane) values[lane] = lane_of(pack, lane);
}

/// Stores a pack past the CPU's caches if it is aligned. Call finish_streaming() before another
/// thread reads it.
template <class T, class P>
SEICHE_INLINE void stream(T* values, P pack) {
#ifdef SEICHE_X86_PACKS
  if constexpr (sizeof(P) >= 32) {
    if (reinterpret_cast<std::uintptr_t>(values) % sizeof(P) == 0) {
      if constexpr (sizeof(P) == 64) {
        return _mm512_stream_si512(reinterpret_cast<__m512i*>(values), __m512i(pack));
      } else {
        return _mm256_stream_si256(reinterpret_cast<__m256i*>(values), __m256i(pack));
      }
    }
  }
#endif
  store(values, pack);
}

inline void finish_streaming() {
#ifdef SEICHE_X86_PACKS
  _mm_sfence();
#endif
}

/// Fetches a line that is needed very soon: into a CPU's first-level cache, or a GPU's second.
SEICHE_INLINE void prefetch_near(const void* address) {
#ifdef __CUDA_ARCH__
  prefetch_on_gpu(address);
#else
  __builtin_prefetch(address, 0, 3);
#endif
}

}  // namespace seiche::strict
