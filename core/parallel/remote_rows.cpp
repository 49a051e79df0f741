// An exchange of requests and replies. One-sided MPI would need no help from the owners, but
// Debian's and Ubuntu's Open MPI 4.1 have none over TCP.
#include "core/parallel/remote_rows.hpp"

namespace seiche {

std::vector<double> fetch_rows(const Communicator& comm, std::span<const double> local,
                               std::size_t row_length, std::span<const RemoteRow> wanted) {
  const auto append = [&](std::vector<double>& rows, std::span<const double> table,
                          std::int64_t row) {
    const auto values = table.subspan(row * row_length, row_length);
    rows.insert(rows.end(), values.begin(), values.end());
  };
  std::vector<std::vector<double>> replies(comm.size());
  if (comm.size() > 1) {
    std::vector<std::vector<std::int64_t>> requests(comm.size());
    for (const auto& [rank, row] : wanted) {
      if (rank != comm.rank()) requests[rank].push_back(row);
    }
    requests = comm.all_to_all(std::move(requests));
    for (int rank = 0; rank < comm.size(); ++rank) {
      replies[rank].reserve(requests[rank].size() * row_length);
      for (const std::int64_t row : requests[rank]) append(replies[rank], local, row);
    }
    replies = comm.all_to_all(std::move(replies));
  }
  std::vector<double> rows;
  rows.reserve(wanted.size() * row_length);
  std::vector<std::int64_t> taken(comm.size());
  for (const auto& [rank, row] : wanted) {
    if (rank == comm.rank()) {
      append(rows, local, row);
    } else {
      append(rows, replies[rank], taken[rank]++);
    }
  }
  return rows;
}

}  // namespace seiche
