// How a kernel reaches a CPU's threads, and when it does not.
#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>

namespace seiche::detail {

/// What recent launches of one kernel took for an item, in seconds of one thread. Until it is
/// known, the kernel counts as large.
struct KernelCost {
  std::atomic<float> item_seconds = -1;
};

using RangeWork = void (*)(const void* body, std::int64_t begin, std::int64_t end);

/// Calls work(body, begin, end) for even shares of `count` items, one on each thread. If all the
/// items take less time than it does to start the threads, the calling thread does them alone.
void launch_on_cpu(const char* label, std::int64_t count, KernelCost& cost, RangeWork work,
                   const void* body);

/// The same for body(begin, end).
template <class Body>
void for_each_share(const char* label, std::int64_t count, const Body& body, KernelCost& cost) {
  const RangeWork work = [](const void* erased, std::int64_t begin, std::int64_t end) {
    (*static_cast<const Body*>(erased))(begin, end);
  };
  launch_on_cpu(label, count, cost, work, &body);
}

/// With one cost for each type of body.
template <class Body>
void for_each_share(const char* label, std::int64_t count, const Body& body) {
  static KernelCost cost;
  for_each_share(label, count, body, cost);
}

/// Memory of the calling thread, aligned for packs and not initialised. It lasts until that thread
/// asks again.
void* thread_scratch(std::size_t bytes);

}  // namespace seiche::detail
