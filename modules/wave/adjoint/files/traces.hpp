// The readers of seismograms: receivers.nc, SAC and miniSEED.
#pragma once

#include <filesystem>

#include "modules/wave/waveforms.hpp"

namespace seiche::wave::adjoint {

inline constexpr std::uint64_t max_trace_file_bytes = std::uint64_t{4} << 30;

struct StoredTrace {
  /// Its station may lack the network, and its start counts from the earthquake's origin, as far as
  /// the file knows that.
  Trace trace;
  /// Of the first sample, as to_seconds counts, if the file is dated.
  std::optional<double> date = {};
};

/// What one file holds of the ground's motion.
struct TraceFile {
  std::vector<StoredTrace> traces;
  /// The channels that are left out, as they have no known direction.
  std::vector<std::string> unoriented = {};
};

/// Tells the format by the first bytes. Channels that are known to hold another quantity are passed
/// over.
TraceFile read_traces(const std::filesystem::path& path, bool displacement);

/// One trace for each stretch without a gap.
TraceFile read_miniseed(const std::filesystem::path& path);

/// Whether a SEED channel's code may be that of a seismometer.
bool is_ground_motion(std::string_view channel);
/// By the channel's last letter. Returns false if that names no direction.
bool orient(std::string_view channel, Trace& trace);

}  // namespace seiche::wave::adjoint
