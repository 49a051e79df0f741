// history.nc: the model's variables at intervals. All functions are collective.
#pragma once

#include <optional>
#include <string>

#include "core/checkpoint/history_file.hpp"
#include "modules/atmosphere/model.hpp"
#include "modules/atmosphere/settings.hpp"

namespace seiche::atmosphere {

inline const std::string history_name = "history.nc";
/// What the history of a run that has become unstable is called.
inline const std::string unstable_history_name = "unstable.nc";

/// Unless the run has `resumed`, it holds the model's present state as that of time 0.
HistoryFile open_history(Context& context, const Checkpoints& checkpoints,
                         const std::optional<CheckpointReader>& resumed, const Settings& settings,
                         Model& model);

/// `time` is in seconds since the start of the first run.
void append_state(HistoryFile& history, Model& model, double time);

}  // namespace seiche::atmosphere
