#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "core/parallel/communicator.hpp"

namespace seiche {

struct RemoteRow {
  int rank;
  std::int64_t row;
};

/// Collective. The wanted rows of any ranks' tables, one after another. `local` is this rank's
/// table, in host memory. On one rank it does not communicate, so threads may call it.
std::vector<double> fetch_rows(const Communicator& comm, std::span<const double> local,
                               std::size_t row_length, std::span<const RemoteRow> wanted);

}  // namespace seiche
