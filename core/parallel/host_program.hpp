// For Seiche as a library, inside a program that runs MPI itself and may lend it only some ranks.
#pragma once

#include "core/parallel/communicator.hpp"
#include "core/parallel/mpi_session.hpp"

namespace seiche {

/// Throws InputError before MPI_Init and after MPI_Finalize.
void require_running_mpi();

/// Collective. A copy of the program's communicator, which keeps Seiche's messages apart from its
/// own. Throws InputError unless the Fortran handle names one.
Communicator borrow_communicator(int handle);
/// Collective.
void return_communicator(const Communicator& comm);

/// Collective. This rank's share of its machine, among the ranks of `comm`. Inside a program, a GPU
/// that it has chosen is kept.
Placement find_placement(const Communicator& comm, bool inside_program = true);

}  // namespace seiche
