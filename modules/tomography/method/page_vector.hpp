#pragma once

#include <sys/mman.h>

#include <cstddef>
#include <new>
#include <vector>

#include "core/base/host_memory.hpp"

namespace seiche::tomography {

/// Takes large blocks straight from the system and gives them straight back. A matrix changes its
/// form piece by piece, and malloc would keep the freed pieces, which doubles the peak memory.
template <class T>
struct PageAllocator {
  using value_type = T;

  PageAllocator() = default;
  template <class Other>
  explicit PageAllocator(const PageAllocator<Other>& /*other*/) {}
  bool operator==(const PageAllocator&) const = default;

  T* allocate(std::size_t count) {
    if (is_small(count)) return std::allocator<T>().allocate(count);
    void* pages = mmap(nullptr, count * sizeof(T), PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (pages == MAP_FAILED) throw std::bad_alloc();
    // A huge page that is half filled then wastes little.
    if (count * sizeof(T) >= 8 * huge_page_bytes) ask_for_huge_pages(pages, count * sizeof(T));
    return static_cast<T*>(pages);
  }

  void deallocate(T* data, std::size_t count) {
    if (is_small(count)) return std::allocator<T>().deallocate(data, count);
    munmap(data, count * sizeof(T));
  }

 private:
  static bool is_small(std::size_t count) { return count * sizeof(T) < 32768; }
};

template <class T>
using PageVector = std::vector<T, PageAllocator<T>>;

template <class T>
struct UnsetAllocator : PageAllocator<T> {
  using PageAllocator<T>::PageAllocator;

  template <class U>
  void construct(U* place) {
    ::new (static_cast<void*>(place)) U;
  }
};

/// Leaves the numbers that resize() adds unset, for the threads that fill them to touch first.
template <class T>
using UnsetVector = std::vector<T, UnsetAllocator<T>>;

}  // namespace seiche::tomography
