// What differs between back ends, named once, so that modules need no #ifdef.
#pragma once

#include <Kokkos_Core.hpp>
#include <algorithm>
#include <cstdint>
#include <thread>
#include <utility>

#include "core/base/inline.hpp"
#include "core/layout/cpu_launch.hpp"

namespace seiche {

/// Where kernels run.
using Device = Kokkos::DefaultExecutionSpace;

#ifdef KOKKOS_ENABLE_CUDA
inline constexpr bool on_gpu = true;
using PinnedSpace = Kokkos::CudaHostPinnedSpace;
#else
inline constexpr bool on_gpu = false;
using PinnedSpace = Kokkos::HostSpace;
#endif

/// The level of a team's scratch. From Kokkos 5.1 on, a CPU's level 0 holds only 32 kB.
inline constexpr int team_scratch_level = on_gpu ? 0 : 1;

/// The least compute capability that this build serves, such as 90 for an H100.
#ifdef __CUDA_ARCH_LIST__
inline constexpr int oldest_gpu = std::min({__CUDA_ARCH_LIST__}) / 10;
#else
inline constexpr int oldest_gpu = 90;
#endif

/// As many of the `wanted` teams of `threads` as a multiprocessor of the GPU can hold. nvcc ignores
/// launch bounds that ask for more.
constexpr int resident_teams(int threads, int wanted) {
  constexpr bool large =
      oldest_gpu < 75 || oldest_gpu == 80 || (oldest_gpu >= 90 && oldest_gpu < 110);
  constexpr int most_threads = large ? 2048 : oldest_gpu == 75 ? 1024 : 1536;
  constexpr int most_teams = large ? 32 : oldest_gpu < 89 ? 16 : 24;
  const int fitting = most_threads / threads < most_teams ? most_threads / threads : most_teams;
  return wanted < fitting ? wanted : fitting;
}

/// Runs body(i) on the device for i from 0 to count - 1.
template <class Body>
void for_each_index(const char* label, std::int64_t count, const Body& body) {
#ifdef KOKKOS_ENABLE_CUDA
  using Policy = Kokkos::RangePolicy<Device, Kokkos::IndexType<std::int64_t>,
                                     Kokkos::Experimental::WorkItemProperty::HintLightWeight_t>;
  if (count > 0) Kokkos::parallel_for(label, Policy(0, count), body);
#else
  detail::for_each_share(label, count, [&body](std::int64_t begin, std::int64_t end) {
    const Body& each = body;
    for (std::int64_t i = begin; i < end; ++i) each(i);
  });
#endif
}

/// A loop index that is known at compile time, as `decltype(i)::value`.
template <int Value>
struct Constant {
  static constexpr int value = Value;
};

namespace detail {
template <class Body, int... Index>
SEICHE_INLINE void unroll_sequence(const Body& body, std::integer_sequence<int, Index...> /*all*/) {
  (body(Constant<Index>{}), ...);
}
}  // namespace detail

/// Calls body(Constant<i>{}) for i from 0 to Count - 1.
template <int Count, class Body>
SEICHE_INLINE void unroll(const Body& body) {
  detail::unroll_sequence(body, std::make_integer_sequence<int, Count>{});
}

/// For a kernel that waits for another thread, which may need this core.
SEICHE_INLINE void yield_core() {
#ifndef __CUDA_ARCH__
  std::this_thread::yield();
#endif
}

/// Asks a CPU to fetch this cache line into its second-level cache; does nothing on a GPU.
SEICHE_INLINE void prefetch([[maybe_unused]] const void* address) {
#ifndef __CUDA_ARCH__
  __builtin_prefetch(address, 0, 2);
#endif
}

}  // namespace seiche
