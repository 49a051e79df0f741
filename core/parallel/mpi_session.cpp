#include "core/parallel/mpi_session.hpp"

#include <mpi.h>
#if __has_include(<mpi-ext.h>)
#include <mpi-ext.h>
#endif

#include <algorithm>
#include <array>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <thread>

#include "core/base/timers.hpp"
#include "core/parallel/host_program.hpp"

namespace seiche {
namespace {

bool launched() {
  return std::ranges::any_of(std::array{"PMIX_RANK", "PMI_RANK", "SLURM_PROCID"},
                             [](const char* name) { return std::getenv(name) != nullptr; });
}

/// As Open MPI's mpirun tells it.
bool launched_on_one_node() {
  const char* const all = std::getenv("OMPI_COMM_WORLD_SIZE");
  const char* const here = std::getenv("OMPI_COMM_WORLD_LOCAL_SIZE");
  return all != nullptr && here != nullptr && std::string_view(all) == here;
}

}  // namespace

MpiSession::MpiSession() {
  int running = 0;
  MPI_Initialized(&running);
  owner_ = running == 0;
  if (owner_) {
    if (!launched()) {
      // Alone, Open MPI would still start a daemon and probe for networks and devices: 0.4 s.
      setenv("OMPI_MCA_ess_singleton_isolated", "1", 0);
      setenv("OMPI_MCA_pml", "ob1", 0);
      setenv("OMPI_MCA_btl", "self", 0);
      setenv("HWLOC_COMPONENTS", "-pci,-linuxio,-opencl,-cuda,-nvml,-gl", 0);
      // Runs that start together would share one folder, and each removes it when it ends.
      setenv("OMPI_MCA_orte_create_session_dirs", "0", 0);
    } else if (launched_on_one_node() && !device_is_gpu()) {
      // Shared memory serves, and probing for networks takes 0.2 s.
      setenv("OMPI_MCA_pml", "ob1", 0);
    }
    int provided = 0;
    MPI_Init_thread(nullptr, nullptr, MPI_THREAD_FUNNELED, &provided);
  }
  MPI_Comm failures = MPI_COMM_NULL;
  MPI_Comm_dup(MPI_COMM_WORLD, &failures);
  failures_ = MPI_Comm_c2f(failures);
  placement_ = find_placement(Communicator::world(), !owner_);
}

MpiSession::~MpiSession() {
  MPI_Comm failures = MPI_Comm_f2c(failures_);
  MPI_Comm_free(&failures);
  if (owner_) MPI_Finalize();
}

void MpiSession::report_failure(ExitStatus status, const std::string& message) const {
  MPI_Comm failures = MPI_Comm_f2c(failures_);
  int rank = 0;
  int size = 1;
  MPI_Comm_rank(failures, &rank);
  MPI_Comm_size(failures, &size);
  MPI_Request everyone = MPI_REQUEST_NULL;
  MPI_Ibarrier(failures, &everyone);
  // Lower ranks give up first, so that a fault which several meet is still printed once.
  const double patience = 3.0 + 2.0 * rank / size;
  const Stopwatch waited;
  int all_failed = 0;
  while (MPI_Test(&everyone, &all_failed, MPI_STATUS_IGNORE) == MPI_SUCCESS && all_failed == 0 &&
         waited.seconds() < patience) {
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  }
  std::fflush(stdout);
  if (rank == 0 || all_failed == 0) std::fprintf(stderr, "error: %s\n", message.c_str());
  if (all_failed == 0) MPI_Abort(MPI_COMM_WORLD, static_cast<int>(status));
}

void require_matching_launcher() {
  if (Communicator::world().size() > 1) return;
  // Slurm's count is a step's: a batch script's own commands see the job's tasks too.
  for (const char* name : {"OMPI_COMM_WORLD_SIZE", "PMI_SIZE", "SLURM_STEP_NUM_TASKS"}) {
    const char* const size = std::getenv(name);
    if (size == nullptr) continue;
    if (std::atoi(size) <= 1) return;
    std::array<char, MPI_MAX_LIBRARY_VERSION_STRING> library{};
    int length = 0;
    MPI_Get_library_version(library.data(), &length);
    std::string version(library.data(), std::strcspn(library.data(), ",\n"));
    std::ranges::replace(version, '\t', ' ');
    throw SystemError(
        "the launcher started {} processes, but MPI sees only 1, so the two do not match; use the "
        "mpirun of this build's MPI ({}), or srun with --mpi=pmix or --mpi=pmi2. For separate "
        "runs, "
        "unset {}",
        size, version, name);
  }
}

bool mpi_is_gpu_aware() {
  if (const char* setting = std::getenv("SEICHE_GPU_AWARE_MPI")) return setting[0] == '1';
#if defined(MPIX_CUDA_AWARE_SUPPORT) && MPIX_CUDA_AWARE_SUPPORT
  return MPIX_Query_cuda_support() == 1;
#else
  return false;
#endif
}

}  // namespace seiche
