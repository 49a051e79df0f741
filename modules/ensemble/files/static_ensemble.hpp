// The files of ensemble optimal interpolation. The background gives the levels, the land and all
// that operators need beside the listed variables; the static members need hold only those.
#pragma once

#include <span>

#include "modules/ensemble/files/model_files.hpp"
#include "modules/ensemble/kernels/local_ensemble.hpp"

namespace seiche::ensemble {

/// Sets the prior mean and every member to one record of the background.
void load_background(const EnsembleSettings& settings, const Model& model, std::size_t record,
                     std::span<LocalEnsemble> locals);

/// Collective. Then sets the members' listed variables. Throws InputError where they and the
/// background do not have the same land.
void load_static_members(const Communicator& comm, const EnsembleSettings& settings,
                         const Model& model, std::span<LocalEnsemble> locals);

}  // namespace seiche::ensemble
