// The part of HorizontalGrid that finds a place among cells of any shape.
#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

#include "modules/observations/horizontal_grid.hpp"

namespace seiche::observations {
namespace {

using Planar = std::array<double, 2>;
using Quadrilateral = std::array<Planar, 4>;

constexpr std::size_t leaf_cells = 4;  // along each side of the smallest boxes
constexpr double polar_latitude = 80;

double distance(const Point& a, const Point& b) {
  return std::sqrt((a[0] - b[0]) * (a[0] - b[0]) + (a[1] - b[1]) * (a[1] - b[1]) +
                   (a[2] - b[2]) * (a[2] - b[2]));
}

/// The bilinear coordinates of the origin, if the cell holds it; by Newton's method.
std::optional<Planar> find_origin(const Quadrilateral& corner) {
  constexpr double margin = 1e-9;
  Planar at{0.5, 0.5};
  for (int iteration = 0; iteration < 30; ++iteration) {
    Planar miss{};
    Planar along{};
    Planar across{};
    for (std::size_t d = 0; d < 2; ++d) {
      const double twist = corner[3][d] - corner[2][d] - corner[1][d] + corner[0][d];
      along[d] = corner[1][d] - corner[0][d] + twist * at[1];
      across[d] = corner[2][d] - corner[0][d] + twist * at[0];
      miss[d] = corner[0][d] + along[d] * at[0] + (corner[2][d] - corner[0][d]) * at[1];
    }
    const auto size = [](const Planar& side) { return std::abs(side[0]) + std::abs(side[1]); };
    if (size(miss) <= 1e-14 * (size(along) + size(across))) {
      const bool inside = std::max(std::abs(at[0] - 0.5), std::abs(at[1] - 0.5)) < 0.5 + margin;
      return inside ? std::optional(at) : std::nullopt;
    }
    const double area = along[0] * across[1] - along[1] * across[0];
    at[0] -= (miss[0] * across[1] - miss[1] * across[0]) / area;
    at[1] -= (along[0] * miss[1] - along[1] * miss[0]) / area;
    if (!(std::abs(at[0]) + std::abs(at[1]) < 100)) break;
  }
  return std::nullopt;
}

/// Where a point appears on the plane that touches the sphere at (x, y), seen from the centre.
Planar on_tangent_plane(const Point& point, double x, double y) {
  const auto along = [&](double longitude, double latitude) {
    const Point axis = to_point(Geometry::sphere, longitude, latitude);
    return axis[0] * point[0] + axis[1] * point[1] + axis[2] * point[2];
  };
  const double up = along(x, y);
  if (up <= 0) return {missing, missing};
  return {along(x + 90, 0) / up, along(x, y + 90) / up};
}

}  // namespace

HorizontalGrid HorizontalGrid::from_points(Geometry geometry, std::size_t width,
                                           std::vector<double> x, std::vector<double> y) {
  HorizontalGrid grid;
  grid.geometry_ = geometry;
  grid.curvilinear_ = true;
  grid.width_ = width;
  grid.rows_ = x.size() / width;
  grid.x_.values = std::move(x);
  grid.y_.values = std::move(y);
  // Rows close if, in most of them, the ends are no farther apart than neighbours.
  std::size_t closed = 0;
  for (std::size_t first = 0; width > 3 && first < grid.columns(); first += width) {
    const Point last = grid.point(first + width - 1);
    if (distance(last, grid.point(first)) < 1.5 * distance(last, grid.point(first + width - 2))) {
      ++closed;
    }
  }
  grid.periodic_ = 2 * closed > grid.rows_;
  grid.index_cells();
  return grid;
}

void HorizontalGrid::index_cells() {
  constexpr double far = std::numeric_limits<double>::infinity();
  const auto add_layer = [&](std::size_t width, std::size_t rows, std::size_t step) -> BoxLayer& {
    width = (width + step - 1) / step;
    rows = (rows + step - 1) / step;
    const Box empty{{far, far, far}, {-far, -far, -far}};
    return layers_.emplace_back(BoxLayer{width, rows, std::vector<Box>(width * rows, empty)});
  };
  const auto widen = [](Box& box, const Point& point, double margin) {
    for (std::size_t d = 0; d < 3; ++d) {
      box.low[d] = std::min(box.low[d], point[d] - margin);
      box.high[d] = std::max(box.high[d], point[d] + margin);
    }
  };

  std::vector<Point> points(columns());
  for (std::size_t column = 0; column < columns(); ++column) points[column] = point(column);
  BoxLayer& leaves = add_layer(width_, rows_, leaf_cells);
  for (std::size_t j = 0; j + 1 < rows_; ++j) {
    for (std::size_t i = 0; i + (periodic_ ? 0 : 1) < width_; ++i) {
      const auto corners = cell_corners(i, j);
      const double diagonals = distance(points[corners[0]], points[corners[3]]) +
                               distance(points[corners[1]], points[corners[2]]);
      if (std::isnan(diagonals)) continue;
      Box& box = leaves.boxes[j / leaf_cells * leaves.width + i / leaf_cells];
      // The margin covers the bulge of curved sides.
      for (const std::size_t corner : corners) widen(box, points[corner], diagonals / 4);
    }
  }
  while (layers_.back().boxes.size() > 1) {
    BoxLayer& coarse = add_layer(layers_.back().width, layers_.back().rows, 2);
    const BoxLayer& fine = layers_[layers_.size() - 2];
    for (std::size_t n = 0; n < fine.boxes.size(); ++n) {
      if (fine.boxes[n].low[0] == far) continue;
      Box& box = coarse.boxes[n / fine.width / 2 * coarse.width + n % fine.width / 2];
      widen(box, fine.boxes[n].low, 0);
      widen(box, fine.boxes[n].high, 0);
    }
  }
}

std::vector<std::array<std::size_t, 2>> HorizontalGrid::cells_near(const Point& point) const {
  std::vector<std::array<std::size_t, 2>> squares{{0, 0}};
  std::vector<std::array<std::size_t, 2>> smaller;
  squares.reserve(4 * leaf_cells * leaf_cells);
  smaller.reserve(squares.capacity());
  for (std::size_t depth = layers_.size(); depth-- > 0;) {
    const BoxLayer& layer = layers_[depth];
    const std::size_t parts = depth == 0 ? leaf_cells : 2;
    smaller.clear();
    for (const auto [i, j] : squares) {
      if (i >= layer.width || j >= layer.rows) continue;
      const Box& box = layer.boxes[j * layer.width + i];
      bool inside = true;
      for (std::size_t d = 0; d < 3; ++d)
        inside &= point[d] >= box.low[d] && point[d] <= box.high[d];
      for (std::size_t n = 0; inside && n < parts * parts; ++n) {
        smaller.push_back({parts * i + n % parts, parts * j + n / parts});
      }
    }
    squares.swap(smaller);
  }
  std::erase_if(squares, [&](const auto& cell) {
    return cell[0] + (periodic_ ? 0 : 1) >= width_ || cell[1] + 1 >= rows_;
  });
  return squares;
}

std::optional<HorizontalGrid::CellPosition> HorizontalGrid::locate_among_points(double x,
                                                                                double y) const {
  const auto cells = cells_near(to_point(geometry_, x, y));
  const auto search = [&](const auto& project) -> std::optional<CellPosition> {
    for (const auto [i, j] : cells) {
      Quadrilateral cell{};
      std::ranges::transform(cell_corners(i, j), cell.begin(), project);
      if (const auto at = find_origin(cell)) return CellPosition{i, j, (*at)[0], (*at)[1]};
    }
    return std::nullopt;
  };
  if (geometry_ != Geometry::sphere) {
    return search([&](std::size_t column) {
      return Planar{x_.values[column] - x, y_.values[column] - y};
    });
  }
  // Bilinear in degrees, as on a longitude-latitude grid, until degrees lose their meaning.
  if (std::abs(y) < polar_latitude) {
    const auto found = search([&](std::size_t column) {
      const double apart = x_.values[column] - x;
      const double east = apart - 360 * std::rint(apart / 360);
      return Planar{std::abs(east) < 90 ? east : missing, y_.values[column] - y};
    });
    if (found) return found;
  }
  return search([&](std::size_t column) { return on_tangent_plane(point(column), x, y); });
}

}  // namespace seiche::observations
