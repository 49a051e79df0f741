#pragma once

#include <memory>

#include "core/checkpoint/checksum.hpp"
#include "modules/atmosphere/files/settings.hpp"
#include "modules/atmosphere/model.hpp"

namespace seiche::atmosphere {

/// Collective. The model that the settings describe, in the state of its case or its file. The
/// values that are read from a state or terrain file are added to `checksum`, if one is given.
std::unique_ptr<Model> make_model(const Communicator& comm, const Settings& settings,
                                  RowChecksum* checksum = nullptr);

/// What each rank would hold, and send in a step with its check of stability. The terrain of a file
/// counts as flat, though slopes need more acoustic steps.
std::vector<RankLoad> predict_loads(const Settings& settings, int ranks);

}  // namespace seiche::atmosphere
