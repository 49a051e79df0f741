#pragma once

#include <malloc.h>

#include <cstddef>

namespace seiche {

/// After a step that built a list of so many items from parts. The C library keeps freed parts for
/// later ones, but large arrays come from elsewhere, so the two would add up.
inline void return_freed_memory([[maybe_unused]] std::size_t items) {
#ifdef __GLIBC__
  constexpr std::size_t many = 100'000;
  if (items > many) malloc_trim(0);
#endif
}

}  // namespace seiche
