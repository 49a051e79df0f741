#pragma once

#include <array>
#include <vector>

#include "core/geometry/sphere.hpp"
#include "modules/earth/pick.hpp"
#include "modules/tomography/method/damping_rows.hpp"
#include "modules/tomography/method/ray_tracer.hpp"

namespace seiche::tomography {

using earth::max_coordinate;
using earth::max_longitude;
using earth::Pick;
using earth::Position;

inline constexpr std::int64_t max_cells_along = 100'000;
inline constexpr double least_cell_edge = 1e-6;  // m
inline constexpr double max_vertical_smoothing = 1e6;

struct CellAxis {
  double begin = 0;
  double end = 1;
  GlobalIndex cells = 1;

  double spacing() const { return (end - begin) / static_cast<double>(cells); }
  double centre(GlobalIndex cell) const {
    return begin + (static_cast<double>(cell) + 0.5) * spacing();
  }
};

/// Equal cells. Callers and files number them along x or longitude first, then y or latitude, then
/// downwards.
struct ModelGrid {
  Geometry geometry = Geometry::plane;  ///< or a sphere
  std::array<CellAxis, 3> axes;

  GlobalIndex cells() const { return axes[0].cells * axes[1].cells * axes[2].cells; }
  bool circles_the_earth() const {
    return geometry == Geometry::sphere && axes[0].end - axes[0].begin > 360 - 1e-9;
  }
  /// In metres; a degree of longitude counts as at the equator.
  double shortest_cell_edge() const;
};

/// A grid whose cells are numbered as the kernel's columns are.
struct NumberedGrid : ModelGrid {
  /// Along which the numbers advance last: 2 as in files, or 1.
  int slowest_axis = 2;

  GlobalIndex cell_number(const std::array<GlobalIndex, 3>& cell) const {
    const int middle = 3 - slowest_axis;
    return cell[0] + axes[0].cells * (cell[middle] + axes[middle].cells * cell[slowest_axis]);
  }
  std::array<GlobalIndex, 3> cell_indices(GlobalIndex number) const {
    const int middle = 3 - slowest_axis;
    std::array<GlobalIndex, 3> cell{number % axes[0].cells};
    cell[middle] = number / axes[0].cells % axes[middle].cells;
    cell[slowest_axis] = number / axes[0].cells / axes[middle].cells;
    return cell;
  }
  /// The number of the cell that has this place in files, and the reverse.
  GlobalIndex number_from_file(GlobalIndex place) const {
    return cell_number(NumberedGrid{{geometry, axes}}.cell_indices(place));
  }
  GlobalIndex number_in_file(GlobalIndex number) const {
    return NumberedGrid{{geometry, axes}}.cell_number(cell_indices(number));
  }
  /// Both take a value for each cell.
  std::vector<double> from_file_order(const std::vector<double>& values) const;
  std::vector<double> to_file_order(const std::vector<double>& values) const;
};

/// Numbers along y or latitude last, unless the grid has more layers than cells that way. Ranks
/// then share out strips of the map, which few rays leave, in place of layers, which every ray
/// crosses.
NumberedGrid number_in_strips(const ModelGrid& grid);

/// These rows of the Laplacian over cells that share a face; vertical neighbours count `vertical`
/// times as much as horizontal ones. It is zero for a uniform model.
DampingRows smoothing_rows(const NumberedGrid& grid, double vertical, IndexRange rows);

/// One of those rows, as a column of the transpose. Its diagonal comes last.
void add_laplacian_row(const NumberedGrid& grid, double vertical, GlobalIndex number,
                       std::vector<Entry>& entries);

/// +amplitude and -amplitude in blocks of `size` cells, moved by `shift` cells along x.
std::vector<double> checkerboard(const NumberedGrid& grid, const std::array<GlobalIndex, 3>& size,
                                 double amplitude, GlobalIndex shift = 0);

}  // namespace seiche::tomography
