#include "core/parallel/rank_group.hpp"

#include <mpi.h>

#include <algorithm>

namespace seiche {
namespace {

Communicator ranks_of_group(const Communicator& all, int number) {
  MPI_Comm part = MPI_COMM_NULL;
  MPI_Comm_split(MPI_Comm_f2c(all.handle()), number, all.rank(), &part);
  return Communicator(MPI_Comm_c2f(part));
}

}  // namespace

RankGroup::RankGroup(const Communicator& all, int groups)
    : count_(std::clamp(groups, 1, all.size())),
      number_(static_cast<int>(std::int64_t{all.rank()} * count_ / all.size())),
      comm_(ranks_of_group(all, number_)) {}

RankGroup::~RankGroup() {
  MPI_Comm part = MPI_Comm_f2c(comm_.handle());
  MPI_Comm_free(&part);
}

}  // namespace seiche
