// The lines that follow a checkpoint's NetCDF data, which NetCDF ignores.
#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>

#include "core/base/index.hpp"

namespace seiche::detail {

/// The fingerprint again, with its own length and checksum, so that it is known without the rest.
std::string problem_lines(const std::string& problem);
/// The last line, from the CRC-32 of all bytes before it.
std::string checksum_line(std::uint32_t checksum);

struct CheckpointEnding {
  GlobalIndex bytes = 0;                    ///< before the last line, or all if there is none
  std::string checksum_line = {};           ///< empty if there is none
  std::optional<std::string> problem = {};  ///< unless it is absent or damaged
};

CheckpointEnding read_checkpoint_ending(const std::filesystem::path& path);

}  // namespace seiche::detail
