#pragma once

#include "core/layout/device.hpp"
#include "core/parallel/communicator.hpp"

namespace seiche {

/// Collective. Fails now, rather than half way, unless every rank can have the bytes that it asks
/// for, where kernels run. Call it before they are allocated.
void require_device_memory(const Communicator& comm, double bytes);

}  // namespace seiche
