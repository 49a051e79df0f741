#include "core/parallel/host_loops.hpp"

#include <sys/mman.h>

#include "core/parallel/device.hpp"

namespace seiche::detail {

void require_large_memory(const std::string& what, double bytes) {
  constexpr double worth_asking = 64e6;
  if (bytes > worth_asking) require_host_memory(what, bytes);
}

void map_in_huge_pages(void* data, std::size_t bytes) {
  constexpr std::size_t page = 4096;
  constexpr std::size_t huge_page = std::size_t{2} << 20;
  if (bytes < 2 * huge_page) return;
  const std::size_t skipped = huge_page - reinterpret_cast<std::uintptr_t>(data) % huge_page;
  char* const first = static_cast<char*>(data) + skipped;
  const std::size_t count = (bytes - skipped) / huge_page;
  madvise(first, count * huge_page, MADV_HUGEPAGE);
  for_each_on_host(static_cast<std::int64_t>(count), [&](std::size_t i) {
    // The system may have no huge page to give.
    for (std::size_t at = 0; at < huge_page; at += page) first[i * huge_page + at] = 0;
  });
}

}  // namespace seiche::detail
