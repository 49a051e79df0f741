#pragma once

#include "core/layout/device.hpp"
#include "core/parallel/communicator.hpp"

namespace seiche {

/// Collective. Fails now, rather than half way, unless every rank can have the bytes that it asks
/// for, where kernels run. Call it before they are allocated.
void require_device_memory(const Communicator& comm, double bytes);

/// Not collective. Throws a SystemError that names `what` unless the host has these bytes for this
/// rank, and as many for each other rank of `comm` on its node.
void require_host_memory_on_each_rank(const Communicator& comm, const std::string& what,
                                      double bytes);

}  // namespace seiche
