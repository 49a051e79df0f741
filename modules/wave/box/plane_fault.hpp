// A box with a plane fault. Its tree of bricks lies in the fault's own axes, so that the elements
// beside the fault are regular and mirror each other; the walls and interfaces are then cut into
// it.
#pragma once

#include "modules/wave/method/mesh.hpp"

namespace seiche::wave {

inline constexpr int plane_fault_surface = 103;

/// Refuses a fault that the box cannot hold. One whose top edge all but meets the box's top is
/// moved up or down its dip to meet it.
PlaneFault fitted_fault(const Problem& problem, const MeshedBox& box);

/// Collective. Every rank meshes the whole box, in about 100 bytes an element, and keeps its share.
RawMesh make_faulted_mesh(const Communicator& comm, const MeshedBox& box);

}  // namespace seiche::wave
