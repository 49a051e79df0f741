// Restriction and prolongation between two grids of the same cells, of which one is coarser by a
// whole factor along each axis. Both are collective, and give the same bits on any number of ranks.
#pragma once

#include "modules/stencil/domain.hpp"

namespace seiche::stencil {

/// The grid with `factor` times fewer cells along each axis. Once it is small, every rank holds all
/// of it.
Domain coarsened(const Domain& fine, Offset factor = {2, 2, 2});

/// Sets each coarse cell to the mean of the fine cells in it.
template <class T>
void restrict_to(AnyField<T>& coarse, const AnyField<T>& fine);

struct Prolongation {
  bool add = false;  ///< To the fine field, instead of replacing it
  /// The coarse field continues beyond the column's ends as its last level times these: 1 for no
  /// gradient there, and -1 for a value of zero.
  double below = 1, above = 1;
};

/// Interpolates linearly between the centres of the coarse cells. Beyond a wall it reads the coarse
/// field's halo, like a stencil.
template <class T>
void prolong_to(AnyField<T>& fine, const AnyField<T>& coarse, const Prolongation& options = {});

}  // namespace seiche::stencil
