// The files that an analysis leaves.
#pragma once

#include "core/grid/restart.hpp"
#include "modules/observations/report.hpp"
#include "modules/variational/files/background.hpp"
#include "modules/variational/variational.hpp"

namespace seiche::variational {

inline constexpr const char* analysis_file = "analysis.nc";
using observations::observations_file;

struct OutputOptions {
  NcType type = NcType::float64;  ///< of the fields of analysis_file
  /// Both are empty unless the background's own files are to be written.
  std::optional<RestartRules> restart = {};
  std::vector<std::string> model_files = {};
};

/// Reads [output].
OutputOptions read_output_options(Context& context, const BackgroundFiles& background);

/// Collective. analysis_file has each variable and its increment, as values of this type, in the
/// background's own order and coordinates; and the cost's descent.
void write_analysis(Context& context, const BackgroundFiles& background, const State& state,
                    const std::vector<Iterate>& history, NcType type);

/// Collective. Copies `prior`, the files of the background or of a state like it, under these
/// names, and writes the background plus the state's increments to them.
void write_model_files(Context& context, const BackgroundFiles& background, const StatePaths& prior,
                       const State& state, const RestartRules& rules,
                       const std::vector<std::string>& names);

/// Collective.
void write_observations(Context& context, const Analysis& analysis);

}  // namespace seiche::variational
