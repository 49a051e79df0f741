// The host's part in an adjoint run on tetrahedra: its forces, where its kernels lie, and what the
// sources feel of it.
#pragma once

#include "modules/wave/adjoint/method/scheme.hpp"
#include "modules/wave/method/discrete_problem.hpp"

namespace seiche::wave::adjoint {

struct CellForces {
  /// The forward round at which the adjoint run's clock starts; -1 if all forces are zero.
  std::int64_t first_round = -1;
  /// The forces are the derivatives for the displacements, over this number.
  double unit = 0;
  std::vector<Forcing> forcings = {};
  earth::Pulses pulses = {};
};

CellForces cell_forces(const DiscreteProblem& run, const AdjointSource& source);

/// (mode, coefficient), with a row of zeros if that makes their number even.
std::vector<double> orthonormal_modes(int order);
/// The same for the values at the four points of `cell_gauss_points`, of the nearest linear field.
std::vector<double> linear_values(int order);

/// For the first `count` cells. `names` are those of the mesh's volumes.
Pieces cell_pieces(const DiscreteProblem& run, const GroupNames& names, std::size_t count);
/// They have no places yet.
StrainPoints cell_gauss_points(const DiscreteProblem& run, const GroupNames& names);

/// A source's weights where it is, and then by axis a little before and after. Collective.
struct CellStencil {
  CellStencil(const DiscreteProblem& run, const SourceHome& home);

  std::vector<Vec3> places;
  std::vector<SourceShare> shares;
};

}  // namespace seiche::wave::adjoint
