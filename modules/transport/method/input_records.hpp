// The records of all gridded inputs, as checks and checkpoints know them.
#pragma once

#include <functional>
#include <limits>
#include <optional>
#include <span>
#include <string>

#include "core/parallel/communicator.hpp"

namespace seiche::transport {

struct RecordSummary {
  double checksum = 0;  ///< of its grid and its values
  double least = 0;     ///< of the values, or zero if that is less
  /// Of winds:
  double top_speed = 0;
  double mean_square_speed = 0;
};

struct InputRecord {
  std::string name;
  double used_after;  ///< s; no step that ends by then depends on it,
  double used_before = std::numeric_limits<double>::infinity();  ///< nor any that begins from then
  /// Reads and checks all its values.
  std::function<RecordSummary()> read = {};
  bool side_by_side = false;  ///< every thread of the host may read such a record at once
  std::optional<RecordSummary> summary = {};
};

/// Collective. Gives a summary to each record that lacks one and has been used by that time. The
/// ranks share the reading.
void summarize_records(const Communicator& comm, std::span<InputRecord> records,
                       double time = std::numeric_limits<double>::infinity());

}  // namespace seiche::transport
