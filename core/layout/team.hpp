// Teams whose lanes are items: each team works on one block of team_lanes<T> items, such as the
// elements of a mesh, whose data is stored as rows of one value for each lane. On a CPU a team is
// one thread and a row is a pack. On a GPU each lane has several threads, its workers, which share
// out the iterations of each(). A kernel is written once for both.
#pragma once

#include <Kokkos_Core.hpp>
#include <cstddef>

#include "core/base/index.hpp"
#include "core/layout/pack.hpp"

#if defined(__SSE2__) && !defined(KOKKOS_ENABLE_CUDA)
#include <xmmintrin.h>
#endif

namespace seiche {

/// On a GPU a row is one 32-byte sector of memory.
template <class T>
inline constexpr int team_lanes = on_gpu ? 32 / static_cast<int>(sizeof(T)) : pack_width<T>;

/// A thread's view of consecutive rows. T may be const.
template <class T>
class Rows {
 public:
  using Value = std::conditional_t<std::is_const_v<T>, const Pack<std::remove_const_t<T>>,
                                   Pack<std::remove_const_t<T>>>;

  SEICHE_INLINE explicit Rows(T* first) : first_(first) {}
  SEICHE_INLINE Value& operator[](int row) const {
    return *reinterpret_cast<Value*>(first_ + row * lanes);
  }
  SEICHE_INLINE Rows operator+(int rows) const { return Rows(first_ + rows * lanes); }

 private:
  static constexpr int lanes = team_lanes<std::remove_const_t<T>>;
  T* first_;
};

namespace detail {

/// Flushes subnormal numbers to zero while it lives. The tail of a wave is full of them, and many
/// CPUs take a hundred cycles for each.
class NoSubnormals {
#if defined(__SSE2__) && !defined(KOKKOS_ENABLE_CUDA)
 public:
  NoSubnormals() { _mm_setcsr(saved_ | 0x8040U); }
  NoSubnormals(const NoSubnormals&) = delete;
  NoSubnormals& operator=(const NoSubnormals&) = delete;
  ~NoSubnormals() { _mm_setcsr(saved_); }

 private:
  unsigned saved_ = _mm_getcsr();
#endif
};

}  // namespace detail

template <class T, int GpuWorkers>
class Team {
 public:
  using Real = T;
  using Value = Pack<T>;
  static constexpr int lanes = team_lanes<T>;
  static constexpr int workers = on_gpu ? GpuWorkers : 1;
  static constexpr int threads = on_gpu ? lanes * workers : 1;

  SEICHE_INLINE Team(int thread, T* scratch) : thread_(thread), scratch_(scratch) {}

  /// Memory private to the team, aligned for rows.
  SEICHE_INLINE T* scratch() const { return scratch_; }
  template <class U>
  SEICHE_INLINE Rows<U> rows(U* first) const {
    return Rows<U>(first + lane());
  }

  /// Runs body(i) for i below `count` in all lanes, then waits for the whole team.
  template <class Body>
  SEICHE_INLINE void each(int count, const Body& body) const {
    SEICHE_NO_UNROLL
    for (int i = worker(); i < count; i += workers) body(i);
    barrier();
  }

  /// The same, with a GPU thread's iterations unrolled so that their loads are in flight together.
  template <int Count, class Body>
  SEICHE_INLINE void each_unrolled(const Body& body) const {
    SEICHE_UNROLL
    for (int first = 0; first < Count; first += workers) {
      if (first + worker() < Count) body(first + worker());
    }
    barrier();
  }

  /// The same for work on single values, which belongs to no lane.
  template <class Body>
  SEICHE_INLINE void each_scalar(int count, const Body& body) const {
    for (int i = on_gpu ? thread_ : 0; i < count; i += threads) body(i);
    barrier();
  }

  SEICHE_INLINE int lane() const { return on_gpu ? thread_ % lanes : 0; }

 private:
  SEICHE_INLINE int worker() const { return on_gpu ? thread_ / lanes : 0; }
  SEICHE_INLINE static void barrier() {
#ifdef __CUDA_ARCH__
    __syncthreads();
#endif
  }

  int thread_;
  T* scratch_;
};

#ifdef KOKKOS_ENABLE_CUDA
namespace detail {

template <class TeamType, class Kernel, class Member>
struct BlockRunner {
  Kernel kernel;
  LocalIndex first;

  __device__ void operator()(const Member& member) const {
    // Named directly, the scratch is known to be shared memory, and its addresses are constants.
    extern __shared__ __align__(64) char team_scratch[];
    kernel(TeamType(member.team_rank(), reinterpret_cast<typename TeamType::Real*>(team_scratch)),
           first + static_cast<LocalIndex>(member.league_rank()));
  }
};

}  // namespace detail
#endif

/// Runs kernel(team, block) for each block, with `scratch_rows` rows of scratch for each team (at
/// most 46 kB on a GPU). The compiler leaves registers for `Resident` teams on a multiprocessor.
template <class TeamType, int Resident = 1, class Kernel>
void for_each_block(const char* label, IndexRange blocks, int scratch_rows, const Kernel& kernel) {
  if (blocks.size() <= 0) return;
  using T = typename TeamType::Real;
  const int bytes = scratch_rows * TeamType::lanes * sizeof(T) + 64;
#ifdef KOKKOS_ENABLE_CUDA
  using Bounds =
      Kokkos::LaunchBounds<TeamType::threads, resident_teams(TeamType::threads, Resident)>;
  using Policy =
      Kokkos::TeamPolicy<Device, Bounds, Kokkos::Experimental::WorkItemProperty::HintLightWeight_t>;
  Policy policy(static_cast<int>(blocks.size()), TeamType::threads);
  Kokkos::parallel_for(label, policy.set_scratch_size(0, Kokkos::PerTeam(bytes)),
                       detail::BlockRunner<TeamType, Kernel, typename Policy::member_type>{
                           kernel, static_cast<LocalIndex>(blocks.begin)});
#else
  detail::for_each_share(label, blocks.size(), [&](std::int64_t begin, std::int64_t end) {
    [[maybe_unused]] const detail::NoSubnormals guard{};
    const TeamType team(0, static_cast<T*>(detail::thread_scratch(bytes)));
    for (std::int64_t i = begin; i < end; ++i)
      kernel(team, static_cast<LocalIndex>(blocks.begin + i));
  });
#endif
}

}  // namespace seiche
