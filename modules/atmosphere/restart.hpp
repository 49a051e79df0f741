// What a checkpoint of seiche-atmos holds. All functions are collective.
#pragma once

#include "modules/atmosphere/model.hpp"
#include "modules/atmosphere/settings.hpp"

namespace seiche::atmosphere {

/// `model` is in its initial state, which the absorber keeps drawing on after a restart.
Fingerprint fingerprint(const Settings& settings, Model& model);

void save(const CheckpointWriter& checkpoint, const Model& model, std::int64_t steps);
/// Returns the steps that had been taken.
std::int64_t restore(const CheckpointReader& checkpoint, Model& model);

}  // namespace seiche::atmosphere
