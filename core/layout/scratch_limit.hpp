#pragma once

#include <limits>

#include "core/layout/backend.hpp"

namespace seiche {

/// The most scratch that this device gives a group of for_each_warp_group.
inline int most_scratch_bytes() {
  int bytes = std::numeric_limits<int>::max();
#ifdef __CUDACC__
  cudaDeviceGetAttribute(&bytes, cudaDevAttrMaxSharedMemoryPerBlockOptin, Device().cuda_device());
#endif
  return bytes;
}

}  // namespace seiche
