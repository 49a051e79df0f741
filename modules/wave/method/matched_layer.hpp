#pragma once

#include "modules/wave/method/mesh.hpp"

namespace seiche::wave {

/// What the cells of a perfectly matched layer share. kernels/stretching.hpp has the equations.
struct Layer {
  /// Perpendicular unit vectors, to which a cell's `stretched` refers.
  std::array<Vec3, 3> axes = {Vec3{1, 0, 0}, Vec3{0, 1, 0}, Vec3{0, 0, 1}};
  /// Per second.
  double damping = 0;
  double frequency_shift = 0;
  /// On the wall where it is greatest; zero without a layer.
  double thickness = 0;
  /// Of the mesh inside, in seconds.
  double crossing_time = 0;
  /// Its cells follow those of the mesh, by rising number of stretches.
  GlobalIndex first_id = max_cells;
};

/// Collective, for a mesh with materials that is not yet connected. Adds cells beyond its absorbing
/// walls, and refuses walls that are not flat and at right angles.
Layer add_matched_layer(const Communicator& comm, RawMesh& mesh, const Problem& problem);

}  // namespace seiche::wave
