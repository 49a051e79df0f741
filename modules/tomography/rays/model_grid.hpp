#pragma once

#include <array>
#include <vector>

#include "core/base/run_file.hpp"
#include "modules/tomography/decomposition/damping_rows.hpp"
#include "modules/tomography/rays/ray_tracer.hpp"

namespace seiche::tomography {

/// x, y and depth in metres, or longitude and latitude in degrees and depth in metres.
using Position = std::array<double, 3>;

/// The largest magnitudes of coordinates, in metres and in degrees.
inline constexpr double max_coordinate = 1e8;
inline constexpr double max_longitude = 720;

struct CellAxis {
  double begin = 0;
  double end = 1;
  GlobalIndex cells = 1;

  double spacing() const { return (end - begin) / static_cast<double>(cells); }
  double centre(GlobalIndex cell) const {
    return begin + (static_cast<double>(cell) + 0.5) * spacing();
  }
};

/// Equal cells, numbered along x or longitude first, then y or latitude, then downwards.
struct ModelGrid {
  Geometry geometry = Geometry::flat;
  std::array<CellAxis, 3> axes;

  GlobalIndex cells() const { return axes[0].cells * axes[1].cells * axes[2].cells; }
  GlobalIndex cell_number(const std::array<GlobalIndex, 3>& cell) const {
    return cell[0] + axes[0].cells * (cell[1] + axes[1].cells * cell[2]);
  }
  std::array<GlobalIndex, 3> cell_indices(GlobalIndex number) const {
    return {number % axes[0].cells, number / axes[0].cells % axes[1].cells,
            number / axes[0].cells / axes[1].cells};
  }
  bool circles_the_earth() const {
    return geometry == Geometry::spherical && axes[0].end - axes[0].begin > 360 - 1e-9;
  }
  /// In metres; a degree of longitude counts as at the equator.
  double shortest_cell_edge() const;
};

ModelGrid read_model_grid(const Section& section);

/// These rows of the Laplacian over cells that share a face; vertical neighbours count `vertical`
/// times as much as horizontal ones. It is zero for a uniform model.
DampingRows smoothing_rows(const ModelGrid& grid, double vertical, IndexRange rows);

/// +amplitude and -amplitude in blocks of `size` cells.
std::vector<double> checkerboard(const ModelGrid& grid, const std::array<GlobalIndex, 3>& size,
                                 double amplitude);

}  // namespace seiche::tomography
