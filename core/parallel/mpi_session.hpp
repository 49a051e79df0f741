#pragma once

#include <string>

#include "core/base/error.hpp"
#include "core/layout/device.hpp"

namespace seiche {

/// Keeps MPI running. If the program has started MPI itself, that is left alone.
class MpiSession {
 public:
  MpiSession();
  MpiSession(const MpiSession&) = delete;
  MpiSession& operator=(const MpiSession&) = delete;
  ~MpiSession();

  const Placement& placement() const { return placement_; }

  /// Prints a fatal error once. Returns if all ranks get here within a few seconds; otherwise some
  /// are waiting for this one, and the whole job is aborted with `status`.
  void report_failure(ExitStatus status, const std::string& message) const;

 private:
  bool owner_;
  int failures_ = 0;  // handle of a communicator that carries nothing else
  Placement placement_;
};

/// Throws SystemError if a launcher started several processes and MPI sees this one alone, as
/// happens under another MPI's launcher.
void require_matching_launcher();

/// Whether MPI takes pointers to GPU memory. SEICHE_GPU_AWARE_MPI=1 or 0 overrides what MPI says.
bool mpi_is_gpu_aware();

}  // namespace seiche
