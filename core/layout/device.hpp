// What code without Kokkos needs to know about the back end.
#pragma once

#include <array>
#include <memory>
#include <string>

#include "core/base/host_memory.hpp"

namespace seiche {

/// A GPU among those that this process sees.
struct Gpu {
  int index = 0;
  std::array<char, 16> uuid{};  ///< the same in every process, whatever its index there
};

/// The ranks of a node take the GPUs in turn. With `keep_chosen`, one that the program has chosen
/// already is kept. Without GPUs, all ranks get the same answer.
Gpu choose_gpu(int rank_on_node, bool keep_chosen);

/// This rank's share of its machine.
struct Placement {
  int rank_on_node = 0;
  int ranks_on_node = 1;
  /// The cores that it may run on, less the share of the other ranks that may run there too, and
  /// within its share of any CPU quota.
  int cores = 1;
  int gpu = 0;
  /// The ranks whose kernels draw on the same memory, a GPU's or the node's, and the lowest of
  /// them.
  int ranks_on_device = 1;
  int first_rank_on_device = 0;
};

/// Keeps Kokkos running, with this rank's share of the threads (unless OMP_NUM_THREADS is set) and
/// one GPU. If the program has started Kokkos itself, that is left alone.
class DeviceSession {
 public:
  explicit DeviceSession(const Placement& placement);
  DeviceSession(const DeviceSession&) = delete;
  DeviceSession& operator=(const DeviceSession&) = delete;
  ~DeviceSession();

 private:
  struct Running;
  std::unique_ptr<Running> running_;  // none if the program owns Kokkos
};

/// Waits for all kernels.
void wait_for_device();

/// "2 threads with 512-bit SIMD", "NVIDIA H100 80GB HBM3".
std::string describe_device();

bool device_is_gpu();

/// Bytes that kernels could still allocate: on the GPU, or on this machine.
double free_device_memory();

/// The same, without the limits that each process has for itself.
double free_shared_device_memory();

/// This rank's even share of the free memory, within its own limits.
double device_memory_share();

/// As the DeviceSession was given it.
const Placement& session_placement();

inline int ranks_sharing_device() { return session_placement().ranks_on_device; }

}  // namespace seiche
