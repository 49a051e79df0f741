// Copies to the device that a host thread makes while the main thread's kernels run.
#pragma once

#include <span>

#include "core/layout/array.hpp"

namespace seiche {

/// Made on the main thread, and then used by one thread at a time.
class SideCopy {
 public:
  SideCopy();

  /// Returns when the values have arrived. No kernel may be using that part of the device's memory.
  void operator()(double* device, std::span<const double> values) const;

 private:
  PinnedArray<double> buffer_;
};

}  // namespace seiche
