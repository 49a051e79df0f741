#include "core/base/host_threads.hpp"

#include <Kokkos_Core.hpp>
#include <algorithm>
#include <atomic>
#include <exception>
#include <mutex>
#include <thread>
#include <vector>

namespace seiche {
namespace {

using Host = Kokkos::DefaultHostExecutionSpace;

int host_cores = 1;
thread_local bool is_worker = false;

void run_workers(int workers, const std::function<void()>& tasks) {
  if (workers <= 1 || is_worker) return tasks();
  const auto work = [&] {
    is_worker = true;
    tasks();
    is_worker = false;
  };
  if (Host().concurrency() > 1) {
    Kokkos::parallel_for("seiche::host_tasks", Kokkos::RangePolicy<Host>(0, workers),
                         [&](int /*worker*/) { work(); });
    return Host().fence();
  }
  std::vector<std::jthread> helpers;
  for (int worker = 1; worker < workers; ++worker) helpers.emplace_back(work);
  work();
}

}  // namespace

void detail::set_host_cores(int cores) { host_cores = std::max(1, cores); }

int host_threads() {
  return std::is_same_v<Host, Kokkos::DefaultExecutionSpace> ? Host().concurrency() : host_cores;
}

void for_each_on_host(std::int64_t count, const std::function<void(std::int64_t)>& task) {
  std::atomic<std::int64_t> next = 0;
  std::mutex guard;
  std::int64_t failed = count;
  std::exception_ptr failure;
  run_workers(static_cast<int>(std::min<std::int64_t>(count, host_threads())), [&] {
    for (std::int64_t i = next++; i < count; i = next++) {
      try {
        task(i);
      } catch (...) {
        next = count;  // every lower task has begun already
        const std::lock_guard lock(guard);
        if (i < failed) failure = std::current_exception();
        failed = std::min(failed, i);
      }
    }
  });
  if (failure) std::rethrow_exception(failure);
}

}  // namespace seiche
