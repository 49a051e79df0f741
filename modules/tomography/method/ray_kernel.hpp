#pragma once

#include <span>
#include <vector>

#include "modules/tomography/method/model_grid.hpp"

namespace seiche::tomography {

/// The pick for each row of the kernel. Rays in succession cross much the same cells, and they
/// advance through the grid as its cell numbers do, so that a rank owns the rows that cross its
/// columns. The order depends on neither ranks nor threads.
/// Collective; the ranks give consecutive parts of the picks.
std::vector<std::int32_t> order_picks(const NumberedGrid& grid, std::span<const Pick> picks,
                                      const Communicator& comm = Communicator::self());

struct TracedRays {
  /// A row for each pick and a column for each cell. An entry is minus the seconds that the ray
  /// spends in the cell, so K times the relative velocity anomaly is the delay, to first order.
  ColumnMatrix kernel;
  /// Of the traced picks in the 1-D model, s.
  std::vector<double> times;
  /// The part of those times that the rays spend inside the grid.
  std::vector<double> times_inside;
};

/// Traces the picks on all threads. They are the rows `share` of a kernel that has at least `rows`.
TracedRays trace_rays(const NumberedGrid& grid, const VelocityProfile& profile,
                      std::span<const Pick> picks, IndexRange share, GlobalIndex rows = 0);

}  // namespace seiche::tomography
