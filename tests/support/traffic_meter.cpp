#include "tests/support/traffic_meter.hpp"

#define OMPI_SKIP_MPICXX
#define MPICH_SKIP_MPICXX
#include <mpi.h>

#include "core/parallel/communicator.hpp"

namespace {

double profiled_bytes = 0;

void note(int count, MPI_Datatype type) {
  int size = 0;
  PMPI_Type_size(type, &size);
  profiled_bytes += static_cast<double>(count) * size;
}

}  // namespace

// NOLINTBEGIN(readability-identifier-naming, readability-inconsistent-declaration-parameter-name)
int MPI_Allreduce(const void* from, void* to, int count, MPI_Datatype type, MPI_Op operation,
                  MPI_Comm comm) {
  int ranks = 0;
  PMPI_Comm_size(comm, &ranks);
  if (ranks > 1) note(count, type);
  return PMPI_Allreduce(from, to, count, type, operation, comm);
}

int MPI_Bcast(void* data, int count, MPI_Datatype type, int root, MPI_Comm comm) {
  int rank = 0;
  PMPI_Comm_rank(comm, &rank);
  if (rank != root) note(count, type);
  return PMPI_Bcast(data, count, type, root, comm);
}
// NOLINTEND(readability-identifier-naming, readability-inconsistent-declaration-parameter-name)

double seiche::testing::bytes_moved() {
  return profiled_bytes + static_cast<double>(Messages::bytes_sent());
}
