#pragma once

#include "modules/wave/problem.hpp"

namespace seiche::wave {

/// Collective, before the problem is meshed. Makes the material rules that count `below_surface`
/// take true heights, and puts a box's buried sources about where they will lie.
void apply_datum(const Communicator& comm, Problem& problem);

/// Collective. Sets the z of each source that has a burial, unless the terrain has already put it
/// close to that. `top` is -Bounds::far beside the mesh.
void bury_sources(Sources& sources, const Sampler<double>& top);

}  // namespace seiche::wave
