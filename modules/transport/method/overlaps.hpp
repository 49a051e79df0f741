// Where the elements overlap the cells of the output's grid.
#pragma once

#include <cstdint>
#include <vector>

#include "modules/transport/method/cubed_sphere.hpp"
#include "modules/transport/method/output_grid.hpp"

namespace seiche::transport {

/// A *piece* is what one element shares with one cell. A field that is interpolated between the
/// element's points integrates over it to a sum of terms, each a weight times the value at a point.
/// A piece's weights add up to its exact area, in m².
struct Overlaps {
  std::vector<GlobalIndex> cells;    ///< of each piece
  std::vector<std::uint8_t> counts;  ///< of each piece's terms
  std::vector<double> weights;       ///< of all terms, piece by piece
  std::vector<std::uint8_t> points;  ///< likewise
  /// Each point's weight in the whole element, with the cells that the grid leaves out.
  Points<double> totals{};
};

Overlaps find_overlaps(const CubedSphere& sphere, int element, const OutputGrid& grid,
                       Weighting weighting);

}  // namespace seiche::transport
