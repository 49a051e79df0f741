// Shares emitted mass out among the nodes, without losing any.
#pragma once

#include <utility>
#include <vector>

#include "modules/transport/method/subdomain.hpp"
#include "modules/transport/problem.hpp"

namespace seiche::transport {

/// In kg/s, by touched node. A node gets the same bits on every rank that touches it.
using NodeRates = std::vector<std::pair<int, double>>;

/// The cell around a grid's point has the area bands[row] × widths[column], in m².
struct CellAreas {
  explicit CellAreas(const LonLatGrid& grid);

  std::vector<double> bands;
  std::vector<double> widths;
};

/// Appends the shares of the touched nodes among the four around a place.
void add_point_rates(const CubedSphere& sphere, const Subdomain& subdomain, const Angles& place,
                     double rate, NodeRates& shares);

/// Of one record of fluxes in kg/m²/s, each the mean over the cell around its grid point. What
/// lies outside the sphere's region is left out.
NodeRates gridded_rates(const CubedSphere& sphere, const Subdomain& subdomain,
                        const GriddedField& flux, int record);

}  // namespace seiche::transport
