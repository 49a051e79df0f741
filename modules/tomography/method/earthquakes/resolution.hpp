#pragma once

#include "modules/tomography/method/earthquakes/joint_system.hpp"

namespace seiche::tomography {

/// Collective. How well each field is known, by the equations about the final estimate.
std::array<Resolution, 2> find_resolution(const Communicator& comm, const Survey& survey,
                                          const InversionOptions& options, const Estimate& estimate,
                                          const Misfit& misfit, std::array<Rays, 2> rays,
                                          double smoothing);

}  // namespace seiche::tomography
