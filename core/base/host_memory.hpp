#pragma once

namespace seiche {

/// The bytes that this process could still use: the least that the machine, its control groups
/// (a batch job's or a container's allowance) and its own limits leave it.
double free_host_memory();

}  // namespace seiche
