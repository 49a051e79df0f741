#include "core/parallel/host_program.hpp"

#include <mpi.h>

#include <algorithm>
#include <vector>

#include "core/base/detail/allowances.hpp"

namespace seiche {
namespace {

/// Collective over the ranks of one node.
int share_of_cores(const Communicator& node) {
  const std::vector<int> mine = detail::allowed_cores();
  std::vector<int> users(node.max(mine.empty() ? 0 : mine.back()) + 1);
  for (const int core : mine) users[core] = 1;
  MPI_Allreduce(MPI_IN_PLACE, users.data(), static_cast<int>(users.size()), MPI_INT, MPI_SUM,
                MPI_Comm_f2c(node.handle()));
  double share = 0;
  for (const int core : mine) share += 1.0 / users[core];
  share = std::min(share, detail::cpu_quota() / node.size());
  return std::max(1, static_cast<int>(share + 1e-6));
}

}  // namespace

void require_running_mpi() {
  int started = 0;
  int ended = 0;
  MPI_Initialized(&started);
  MPI_Finalized(&ended);
  if (started == 0 || ended != 0) throw InputError("call Seiche between MPI_Init and MPI_Finalize");
}

Communicator borrow_communicator(int handle) {
  MPI_Comm given = MPI_Comm_f2c(handle);
  // Open MPI turns an unknown handle into a null pointer.
  if (given == MPI_COMM_NULL || given == MPI_Comm{}) {
    throw InputError("seiche_start needs the Fortran handle of a communicator with this rank");
  }
  MPI_Comm copy = MPI_COMM_NULL;
  MPI_Comm_dup(given, &copy);
  return Communicator(MPI_Comm_c2f(copy));
}

void return_communicator(const Communicator& comm) {
  MPI_Comm copy = MPI_Comm_f2c(comm.handle());
  MPI_Comm_free(&copy);
}

Placement find_placement(const Communicator& comm, bool inside_program) {
  MPI_Comm split = MPI_COMM_NULL;
  MPI_Comm_split_type(MPI_Comm_f2c(comm.handle()), MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &split);
  const Communicator node(MPI_Comm_c2f(split));
  Placement placement{.rank_on_node = node.rank(),
                      .ranks_on_node = node.size(),
                      .cores = share_of_cores(node),
                      .ranks_on_device = 0};

  const Gpu gpu = choose_gpu(node.rank(), inside_program);
  placement.gpu = gpu.index;
  struct User {
    int rank;
    Gpu gpu;
  };
  for (const User& user : node.all_gather(User{comm.rank(), gpu})) {
    if (user.gpu.uuid != gpu.uuid) continue;
    if (placement.ranks_on_device++ == 0) placement.first_rank_on_device = user.rank;
  }
  MPI_Comm_free(&split);
  return placement;
}

}  // namespace seiche
