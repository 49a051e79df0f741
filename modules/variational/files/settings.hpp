// The run file of seiche-var. docs/variational.md describes every key.
#pragma once

#include "modules/observations/pipeline_settings.hpp"
#include "modules/variational/files/background.hpp"
#include "modules/variational/variational.hpp"

namespace seiche::variational {

/// Reads [correlation], [balance] and the statistics of [variables].
void read_covariance(const Section& root, const BackgroundFiles& background, Problem& problem);

/// Gives the leading modes to each controlled variable that the file holds.
void read_eofs(const std::filesystem::path& path, int most_modes, Problem& problem);

/// Reads [observations] and [types].
observations::PipelineOptions read_observation_options(const observations::ObservationFiles& files,
                                                       const BackgroundFiles& background,
                                                       const Problem& problem);

/// Reads [solver], and [decomposition] for the problem's grid.
void read_method(const Section& root, Problem& problem);

}  // namespace seiche::variational
