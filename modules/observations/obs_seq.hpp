// DART's observation sequence files.
#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include "modules/observations/observation.hpp"

namespace seiche::observations {

/// Whether a file that begins with these bytes is an observation sequence.
bool is_obs_seq(std::string_view start);

/// Reads text, or Fortran records in either byte order, gzipped or not, and follows the links
/// between observations. The priors, posteriors and outcomes of an earlier analysis are left out.
ObservationSet read_obs_seq(const std::filesystem::path& path);

/// One more number for each observation, held elsewhere.
struct AddedColumn {
  std::string name;
  const double* values;
  std::size_t stride = 1;
};

/// Collective over the set's ranks, of which the root's path counts. Writes text. The observed
/// value is followed by the set's copies and then `copies`, and the quality by the set's flags and
/// then `flags`.
void write_obs_seq(const std::filesystem::path& path, const ObservationSet& set,
                   const std::vector<AddedColumn>& copies = {},
                   const std::vector<AddedColumn>& flags = {});

}  // namespace seiche::observations
