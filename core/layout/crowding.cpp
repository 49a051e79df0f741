#include "core/layout/crowding.hpp"

#include <unistd.h>

#include <Kokkos_Core.hpp>
#include <algorithm>
#include <atomic>
#include <chrono>
#include <condition_variable>
#include <cstdlib>
#include <fstream>
#include <mutex>
#include <vector>

#include "core/base/format.hpp"
#include "core/base/host_memory.hpp"
#include "core/base/timers.hpp"

namespace seiche::detail {
namespace {

std::atomic<bool> crowded_now = false;

#ifdef KOKKOS_ENABLE_OPENMP

/// Returns false, early, if it is asked to stop.
bool sleep_unless_stopped(const std::stop_token& stop, double seconds) {
  std::mutex guard;
  std::unique_lock lock(guard);
  std::condition_variable_any().wait_for(lock, stop, std::chrono::duration<double>(seconds),
                                         [] { return false; });
  return !stop.stop_requested();
}

/// Zeros where the kernel keeps no counts.
std::vector<ThreadTimes> read_thread_times(const std::vector<int>& threads) {
  std::vector<ThreadTimes> all;
  for (const int thread : threads) {
    ThreadTimes nanoseconds;
    std::ifstream(formatted("/proc/self/task/{}/schedstat", thread)) >> nanoseconds.running >>
        nanoseconds.queued;
    all.push_back({1e-9 * nanoseconds.running, 1e-9 * nanoseconds.queued});
  }
  return all;
}

/// OpenMP reads its wait policy before `main`, and has no call to change it. But its threads stop
/// spinning while there are more of them than processors (libgomp's manual, GOMP_SPINCOUNT), so the
/// returned thread keeps an idle team of this size.
std::jthread keep_idle_team(int size) {
  constexpr double stack_bytes = 64e6;  // generous: OpenMP ends the process if a thread is refused
  const bool user_chose = std::getenv("OMP_WAIT_POLICY") != nullptr;
  if (user_chose || size < 2 || size * stack_bytes > free_under_process_limits()) return {};
  return std::jthread([size](const std::stop_token& stop) {
    std::atomic<int> members = 0;  // an empty region would be compiled away
#pragma omp parallel num_threads(size)
    ++members;
    while (sleep_unless_stopped(stop, 3600)) {
    }
  });
}

void watch_threads(const std::stop_token& stop, const std::vector<int>& threads, int idle_team) {
  CrowdingGauge gauge;
  std::jthread idlers;
  std::vector<ThreadTimes> before(threads.size());  // so the first look covers the program's start
  Stopwatch since;
  do {
    std::vector<ThreadTimes> after = read_thread_times(threads);
    gauge.observe(before, after, std::exchange(since, {}).seconds());
    before = std::move(after);
    if (crowded_now.exchange(gauge.crowded()) != gauge.crowded()) {
      idlers = gauge.crowded() ? keep_idle_team(idle_team) : std::jthread();
    }
  } while (sleep_unless_stopped(stop, gauge.pause()));
  crowded_now = false;
}

#endif

}  // namespace

void CrowdingGauge::observe(std::span<const ThreadTimes> before, std::span<const ThreadTimes> after,
                            double seconds) {
  constexpr double crowded_share = 0.2;
  constexpr double calm_share = 0.1;
  constexpr double longest_pause = 0.25;
  // One late thread holds up all.
  double queued_share = 0;
  for (std::size_t i = 0; i < after.size(); ++i) {
    const double queued = after[i].queued - before[i].queued;
    const double ready = queued + after[i].running - before[i].running;
    queued_share = std::max(queued_share, queued / std::max({seconds, ready, least_pause}));
  }
  calm_seconds_ = queued_share < calm_share ? calm_seconds_ + seconds : 0;
  // The longer a crowd has lasted, the longer must the calm: a passing load is soon forgotten.
  const bool crowded = crowded_ ? calm_seconds_ < 1.25 * pause_ : queued_share > crowded_share;
  pause_ = crowded == crowded_ ? std::min(2 * pause_, longest_pause) : least_pause;
  crowded_ = crowded;
}

std::jthread watch_for_crowding() {
#ifdef KOKKOS_ENABLE_OPENMP
  const int count = Kokkos::OpenMP().concurrency();
  if (count > 1) {
    std::vector<int> threads(count);
#pragma omp parallel num_threads(count)
    threads[omp_get_thread_num()] = gettid();
    // The team's first thread is not counted.
    return std::jthread(watch_threads, threads, omp_get_num_procs() - count + 2);
  }
#endif
  return {};
}

bool cores_are_crowded() { return crowded_now.load(std::memory_order_relaxed); }

}  // namespace seiche::detail
