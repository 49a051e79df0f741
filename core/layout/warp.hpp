// Groups of GPU warps that add across their lanes. On a CPU, a warp and a group are one thread.
#pragma once

#include <cstdint>
#include <cstring>
#include <type_traits>

#include "core/base/error.hpp"
#include "core/layout/backend.hpp"

namespace seiche {

inline constexpr int warp_size = on_gpu ? 32 : 1;

/// The most scratch that a group may ask for on every card that this build serves.
inline constexpr int largest_group_scratch_bytes = (oldest_gpu < 80 ? 64 : 99) * 1024;

/// A thread's view of its group.
struct WarpGroup {
  std::int64_t index;
  int thread;
  int threads;
  /// Shared by the group; not initialised.
  double* scratch;

  SEICHE_INLINE static void barrier() {
#ifdef __CUDA_ARCH__
    __syncthreads();
#endif
  }
};

/// Adds to a value that other threads of a GPU may be adding to. A CPU's threads must each have
/// their own.
SEICHE_INLINE void add_from_group(double* sum, double value) {
#ifdef __CUDA_ARCH__
  atomicAdd(sum, value);
#else
  *sum += value;
#endif
}

/// Reads a value that is not needed again soon, so a GPU's caches give it up first.
template <class T>
SEICHE_INLINE T load_once(const T* value) {
#ifdef __CUDA_ARCH__
  using Bits = std::conditional_t<sizeof(T) == 4, std::int32_t, long long>;
  static_assert(sizeof(T) == sizeof(Bits) && alignof(T) == alignof(Bits));
  const Bits bits = __ldcs(reinterpret_cast<const Bits*>(value));
  T copy;
  memcpy(&copy, &bits, sizeof(T));
  return copy;
#else
  return *value;
#endif
}

/// Asks a GPU to fetch this address into its second-level cache; does nothing on a CPU.
SEICHE_INLINE void prefetch_on_gpu([[maybe_unused]] const void* address) {
#ifdef __CUDA_ARCH__
  asm volatile("prefetch.global.L2 [%0];" ::"l"(address));
#endif
}

/// Whether `condition` holds in this thread or in another of its warp that is at the same point.
SEICHE_INLINE bool any_in_warp(bool condition) {
#ifdef __CUDA_ARCH__
  return __any_sync(__activemask(), condition);
#else
  return condition;
#endif
}

/// How many of `count` sums each of `lanes` lanes keeps after sum_across_lanes.
constexpr int sums_kept(int count, int lanes) { return count > lanes ? count / lanes : 1; }

/// Adds each of `Count` values over the lanes of a warp whose numbers differ by multiples of `Step`
/// within an aligned block of `End`; all are powers of two, and the whole warp must call it. The
/// lanes share out the results, which takes far fewer shuffles than giving all to each: a lane's
/// first sums_kept values become the sums that begin at the position returned.
template <int Count, int Step, int End, class T>
SEICHE_INLINE int sum_across_lanes([[maybe_unused]] T* values, [[maybe_unused]] int thread) {
#ifdef __CUDA_ARCH__
  if constexpr (Step < End && Count == 1) {
    values[0] += __shfl_xor_sync(~0U, values[0], Step);
    return sum_across_lanes<1, 2 * Step, End>(values, thread);
  } else if constexpr (Step < End) {
    constexpr int half = Count / 2;
    const bool upper = (thread & Step) != 0;
    SEICHE_UNROLL
    for (int i = 0; i < half; ++i) {
      const T given = upper ? values[i] : values[i + half];
      const T kept = upper ? values[i + half] : values[i];
      values[i] = kept + __shfl_xor_sync(~0U, given, Step);
    }
    return (upper ? half : 0) + sum_across_lanes<half, 2 * Step, End>(values, thread);
  }
#endif
  return 0;
}

#ifdef __CUDACC__
namespace detail {
template <class Body>
inline constexpr int resident_groups = resident_teams(Body::most_warps* warp_size,
                                                      Body::least_resident_groups);

template <class Body>
__global__ void __launch_bounds__(Body::most_warps* warp_size, resident_groups<Body>)
    run_warp_groups(const __grid_constant__ Body body) {
  extern __shared__ __align__(16) double group_scratch[];
  body(WarpGroup{blockIdx.x, static_cast<int>(threadIdx.x), static_cast<int>(blockDim.x),
                 group_scratch});
}
}  // namespace detail
#endif

/// Runs body(WarpGroup) for `count` groups of `warps` warps. The body has the static constants
/// `most_warps` and `least_resident_groups` (of that size, on one multiprocessor), and a function
/// `scratch_size(warps)` that counts doubles, and is static and constexpr if a CPU runs it.
///
/// Kokkos 3 gives a TeamPolicy's kernel all of the first-level cache as scratch, used or not, which
/// costs kernels that gather a tenth of their speed. This launch leaves the split to the driver.
template <class Body>
void for_each_warp_group(const char* label, std::int64_t count, [[maybe_unused]] int warps,
                         const Body& body) {
#ifdef __CUDACC__
  if (count == 0) return;
  const auto kernel = detail::run_warp_groups<Body>;
  const int bytes = body.scratch_size(warps) * sizeof(double);
  constexpr int unasked_bytes = 48 * 1024;
  if (bytes > unasked_bytes)
    cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, bytes);
  kernel<<<count, warps * warp_size, bytes, Device().cuda_stream()>>>(body);
  if (const cudaError_t status = cudaGetLastError(); status != cudaSuccess) {
    throw SystemError("{}: the GPU refused the kernel: {}", label, cudaGetErrorString(status));
  }
#else
  for_each_index(label, count, [&](std::int64_t index) {
    alignas(64) double scratch[Body::scratch_size(1)];
    body(WarpGroup{index, 0, 1, scratch});
  });
#endif
}

}  // namespace seiche
