#include "core/layout/cpu_launch.hpp"

#include <Kokkos_Core.hpp>
#include <algorithm>
#include <chrono>
#include <memory>
#include <vector>

#include "core/base/index.hpp"
#include "core/layout/crowding.hpp"

namespace seiche::detail {
namespace {

/// The least work, in seconds, that repays starting threads which spin, and threads which sleep.
constexpr double worth_spinning_threads = 4e-6;
constexpr double worth_sleeping_threads = 1e-3;

/// The cost rises at once and falls slowly, so that a kernel whose launches differ is judged by its
/// dearest.
void record_cost(KernelCost& cost, double item_seconds) {
  constexpr float kept = 0.875F;
  const float before = cost.item_seconds.load(std::memory_order_relaxed);
  cost.item_seconds.store(std::max(static_cast<float>(item_seconds), kept * before),
                          std::memory_order_relaxed);
}

bool threads_pay(const KernelCost& cost, std::int64_t count) {
  const double item_seconds = cost.item_seconds.load(std::memory_order_relaxed);
  return item_seconds < 0 ||
         item_seconds * static_cast<double>(count) >
             (cores_are_crowded() ? worth_sleeping_threads : worth_spinning_threads);
}

}  // namespace

void launch_on_cpu(const char* label, std::int64_t count, KernelCost& cost, RangeWork work,
                   const void* body) {
  if (count <= 0) return;
  using Host = Kokkos::DefaultHostExecutionSpace;
  static const int threads = Host().concurrency();
  const int shares = static_cast<int>(std::min<std::int64_t>(count, threads));
  const auto timed = [&](std::int64_t items) {
    const auto start = std::chrono::steady_clock::now();
    work(body, 0, items);
    const std::chrono::duration<double> taken = std::chrono::steady_clock::now() - start;
    record_cost(cost, taken.count() / static_cast<double>(items));
  };
  // A profiler sees only what Kokkos launches.
  if (!Kokkos::Profiling::profileLibraryLoaded()) {
    if (shares == 1) return work(body, 0, count);
    if (!threads_pay(cost, count)) return timed(count);
  }
  Kokkos::parallel_for(label, Kokkos::RangePolicy<Host>(0, shares), [&](int share) {
    const IndexRange items = even_share(count, shares, share);
    if (share == 0) return timed(items.end);
    work(body, items.begin, items.end);
  });
}

void* thread_scratch(std::size_t bytes) {
  constexpr std::size_t alignment = 64;
  thread_local std::vector<std::byte> memory;
  if (memory.size() < bytes + alignment) memory = std::vector<std::byte>(bytes + alignment);
  void* start = memory.data();
  std::size_t room = memory.size();
  return std::align(alignment, bytes, start, room);
}

}  // namespace seiche::detail
