#pragma once

#include <cstddef>
#include <span>
#include <string>

namespace seiche {

/// The bytes that the machine and the control groups (a batch job's or a container's allowance)
/// leave, for all their processes together.
double free_shared_host_memory();
/// The bytes that this process's own limits, such as `ulimit -v`, leave it.
double free_under_process_limits();
/// The bytes that this process could still use: the lesser of those two.
double free_host_memory();

/// Throws a SystemError that names `what` if it needs more bytes than `free` returns. For a small
/// amount it does not ask.
void require_free_memory(const std::string& what, double bytes, double (*free)());

inline void require_host_memory(const std::string& what, double bytes) {
  require_free_memory(what, bytes, free_host_memory);
}

inline constexpr std::size_t huge_page_bytes = std::size_t{2} << 20;

/// Asks for huge pages for as much of fresh memory as they can cover, and returns that part.
std::span<char> ask_for_huge_pages(void* data, std::size_t bytes);
/// Asks too, and has all threads touch the pages.
void map_in_huge_pages(void* data, std::size_t bytes);

}  // namespace seiche
