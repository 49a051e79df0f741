// Observations that are spread over the ranks: each holds a run of the list, in the ranks' order.
#pragma once

#include <cstring>
#include <filesystem>
#include <span>
#include <vector>

#include "core/parallel/communicator.hpp"
#include "modules/observations/observation.hpp"

namespace seiche::observations {

/// Collective. The files' observations, one file after another, in even runs. Files and the parts
/// of large tables are dealt to the ranks to read. Throws the first file's InputError on all.
ObservationSet read_spread(const Communicator& comm, std::span<const std::filesystem::path> paths,
                           Geometry geometry);

/// This rank's even run of a set that is the same on every rank.
ObservationSet own_run(const Communicator& comm, const ObservationSet& whole);

/// Collective. Adds up the ranks' tallies, which must be made of doubles alone.
template <class Tally>
void sum_over_ranks(const Communicator& comm, std::span<Tally> tallies) {
  std::vector<double> numbers(tallies.size_bytes() / sizeof(double));
  if (numbers.empty()) return;
  std::memcpy(numbers.data(), tallies.data(), tallies.size_bytes());
  comm.reduce(numbers, Communicator::Reduction::sum);
  std::memcpy(static_cast<void*>(tallies.data()), numbers.data(), tallies.size_bytes());
}

}  // namespace seiche::observations
