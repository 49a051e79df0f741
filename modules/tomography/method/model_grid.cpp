#include "modules/tomography/method/model_grid.hpp"

#include <algorithm>
#include <cmath>

namespace seiche::tomography {

double ModelGrid::shortest_cell_edge() const {
  const double unit = geometry == Geometry::plane ? 1 : earth_radius * pi / 180;
  return std::min({axes[0].spacing() * unit, axes[1].spacing() * unit, axes[2].spacing()});
}

std::vector<double> NumberedGrid::from_file_order(const std::vector<double>& values) const {
  std::vector<double> result(values.size());
  for (GlobalIndex line = 0; line < cells(); line += axes[0].cells) {
    std::copy_n(&values[line], axes[0].cells, &result[number_from_file(line)]);
  }
  return result;
}

std::vector<double> NumberedGrid::to_file_order(const std::vector<double>& values) const {
  std::vector<double> result(values.size());
  for (GlobalIndex line = 0; line < cells(); line += axes[0].cells) {
    std::copy_n(&values[number_from_file(line)], axes[0].cells, &result[line]);
  }
  return result;
}

NumberedGrid number_in_strips(const ModelGrid& grid) {
  return {grid, grid.axes[1].cells >= grid.axes[2].cells ? 1 : 2};
}

void add_laplacian_row(const NumberedGrid& grid, double vertical, GlobalIndex number,
                       std::vector<Entry>& entries) {
  const auto row = static_cast<std::int32_t>(number);
  double diagonal = 0;
  for (int axis = 0; axis < 3; ++axis) {
    for (const int side : {-1, 1}) {
      const GlobalIndex count = grid.axes[axis].cells;
      auto cell = grid.cell_indices(number);
      cell[axis] += side;
      if (axis == 0 && grid.circles_the_earth()) cell[0] = (cell[0] + count) % count;
      if (cell[axis] < 0 || cell[axis] >= count) continue;
      const double weight = axis == 2 ? vertical : 1;
      entries.push_back({static_cast<std::int32_t>(grid.cell_number(cell)), row, weight});
      diagonal -= weight;
    }
  }
  entries.push_back({row, row, diagonal});
}

DampingRows smoothing_rows(const NumberedGrid& grid, double vertical, IndexRange rows) {
  const auto add_row = std::bind_front(add_laplacian_row, std::cref(grid), vertical);
  return {generate_matrix({grid.cells(), grid.cells()}, rows, 8192, add_row)};
}

std::vector<double> checkerboard(const NumberedGrid& grid, const std::array<GlobalIndex, 3>& size,
                                 double amplitude, GlobalIndex shift) {
  std::vector<double> pattern(grid.cells());
  for (GlobalIndex number = 0; number < grid.cells(); ++number) {
    const auto [i, j, k] = grid.cell_indices(number);
    pattern[number] =
        ((i + shift) / size[0] + j / size[1] + k / size[2]) % 2 == 0 ? amplitude : -amplitude;
  }
  return pattern;
}

}  // namespace seiche::tomography
