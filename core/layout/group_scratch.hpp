// How much scratch memory a group of warps may ask for.
#pragma once

#include <algorithm>

namespace seiche {

#ifdef __CUDA_ARCH_LIST__
/// In bytes, on every card that this build serves: Turing has 64 kB, and later ones 99 kB or more.
inline constexpr int largest_group_scratch =
    (std::min({__CUDA_ARCH_LIST__}) < 800 ? 64 : 99) * 1024;
#else
inline constexpr int largest_group_scratch = 0;
#endif

}  // namespace seiche
