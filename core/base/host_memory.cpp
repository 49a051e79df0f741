#include "core/base/host_memory.hpp"

#include <sys/mman.h>
#include <sys/resource.h>

#include <algorithm>
#include <limits>

#include "core/base/detail/allowances.hpp"
#include "core/base/error.hpp"
#include "core/base/host_threads.hpp"

namespace seiche {
namespace {

using detail::kernel_figure;

constexpr double unlimited = std::numeric_limits<double>::infinity();

/// The file cache can be reclaimed, so it is free.
double free_in_control_groups() {
  double least = unlimited;
  for (const auto& [folder, unified] : detail::control_groups("memory")) {
    if (const auto limit =
            kernel_figure(folder / (unified ? "memory.max" : "memory.limit_in_bytes"))) {
      const auto used = kernel_figure(folder / "memory.stat", unified ? "anon" : "total_rss");
      least = std::min(least, *limit - used.value_or(0));
    }
  }
  return least;
}

double free_under_limit(decltype(RLIMIT_AS) resource, const std::string& usage) {
  rlimit limit{};
  if (getrlimit(resource, &limit) != 0 || limit.rlim_cur == RLIM_INFINITY) return unlimited;
  return static_cast<double>(limit.rlim_cur) -
         1024 * kernel_figure("/proc/self/status", usage).value_or(0);
}

}  // namespace

double free_shared_host_memory() {
  const double machine = 1024 * kernel_figure("/proc/meminfo", "MemAvailable:").value_or(unlimited);
  return std::max(0.0, std::min(machine, free_in_control_groups()));
}

double free_under_process_limits() {
  return std::max(0.0, std::min(free_under_limit(RLIMIT_AS, "VmSize:"),
                                free_under_limit(RLIMIT_DATA, "VmData:")));
}

double free_host_memory() {
  return std::min(free_shared_host_memory(), free_under_process_limits());
}

void require_free_memory(const std::string& what, double bytes, double (*free)()) {
  constexpr double worth_asking = 64e6;
  if (bytes < worth_asking) return;
  if (const double available = free(); bytes > available) {
    throw SystemError("out of memory: {} needs {} and {} are free; use more nodes or GPUs", what,
                      format_bytes(bytes), format_bytes(available));
  }
}

std::span<char> ask_for_huge_pages(void* data, std::size_t bytes) {
  if (bytes < 2 * huge_page_bytes) return {};
  const std::size_t skipped = -reinterpret_cast<std::uintptr_t>(data) % huge_page_bytes;
  const std::span<char> pages(static_cast<char*>(data) + skipped,
                              (bytes - skipped) / huge_page_bytes * huge_page_bytes);
  madvise(pages.data(), pages.size(), MADV_HUGEPAGE);
  return pages;
}

void map_in_huge_pages(void* data, std::size_t bytes) {
  constexpr std::size_t page = 4096;
  const std::span<char> pages = ask_for_huge_pages(data, bytes);
  for_each_on_host(static_cast<std::int64_t>(pages.size() / huge_page_bytes), [&](std::size_t i) {
    // The system may have no huge page to give.
    for (std::size_t at = 0; at < huge_page_bytes; at += page) pages[i * huge_page_bytes + at] = 0;
  });
}

}  // namespace seiche
