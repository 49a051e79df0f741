#include "modules/transport/method/cubed_sphere.hpp"

#include <algorithm>
#include <cmath>
#include <cstdlib>

namespace seiche::transport {
namespace {

constexpr int faces = 6;
constexpr int intervals = side_points - 1;

/// A displacement between cells of a face.
struct Step {
  int column;
  int row;

  Step operator+(Step other) const { return {column + other.column, row + other.row}; }
  Step operator*(int count) const { return {column * count, row * count}; }
};

/// A rectangle of cells, to be entered at `corner` and left at the far end of the side `along`.
struct Rectangle {
  Step corner;
  Step along;
  Step across;
  int length;
  int width;
};

/// About half of `count`, and even if possible, so that the parts' curves join without jumps.
int even_half(int count) {
  const int half = count / 2;
  return half % 2 == 1 && count > 2 ? half + 1 : half;
}

/// Hilbert's curve, generalised to squares of any size. It runs from the first cell of row 0 to
/// the last, which is where the next face's curve begins.
std::vector<int> face_curve(int ne) {
  std::vector<int> cells;
  std::vector<Rectangle> pending{{{0, 0}, {1, 0}, {0, 1}, ne, ne}};
  while (!pending.empty()) {
    const auto [corner, along, across, length, width] = pending.back();
    pending.pop_back();
    if (length == 1 || width == 1) {
      for (int i = 0; i < length * width; ++i) {
        const Step cell = corner + (width == 1 ? along : across) * i;
        cells.push_back(cell.row * ne + cell.column);
      }
    } else if (2 * length > 3 * width) {
      const int first = even_half(length);
      pending.push_back({corner + along * first, along, across, length - first, width});
      pending.push_back({corner, along, across, first, width});
    } else {
      const int rise = even_half(width);
      const int half = length / 2;
      pending.push_back({corner + along * (length - 1) + across * (rise - 1), across * -1,
                         along * -1, rise, length - half});
      pending.push_back({corner + across * rise, along, across, length, width - rise});
      pending.push_back({corner, across, along, rise, half});
    }
  }
  return cells;
}

/// d(f) of project_on_cube.
Vec3 direction(int f) {
  const double sign = f % 2 == 0 ? 1 : -1;
  return {f % 3 == 0 ? sign : 0, f % 3 == 1 ? sign : 0, f % 3 == 2 ? sign : 0};
}

/// Converts between a count of grid lines along d(f) and along that direction's axis.
int oriented(int f, int line, int last) { return f % 2 == 0 ? line : last - line; }

/// Clears the last bits, so that the areas that meet in a node add up without rounding. An error
/// there would repeat in every step and drain or feed the tracers' mass.
double summable(double area) {
  constexpr int kept_bits = 48;
  const int unit = std::ilogb(area) - kept_bits;
  return std::ldexp(std::round(std::ldexp(area, -unit)), unit);
}

}  // namespace

CubedSphere::CubedSphere(int ne, const Region& region, int reach)
    : ne_(ne), region_(region), tangent_(intervals * ne + 1) {
  const int last = intervals * ne;
  for (int line = 0; 2 * line < last; ++line) {
    const int cell = line / intervals;
    const double fraction = (cell + (1 + abscissa(line % intervals)) / 2) / ne;
    tangent_[line] = line == 0 ? -1 : std::tan((fraction - 0.5) * pi / 2);
    tangent_[last - line] = -tangent_[line];
  }
  const std::vector<int> curve = face_curve(ne);
  cell_of_element_.reserve(cells());
  for (int face = 0; face < faces; ++face) {
    for (const int cell : curve) cell_of_element_.push_back(face * ne * ne + cell);
  }
  number_cells();
  // Each of an Eulerian step's three stages passes values on by one element.
  if (!region.is_global()) keep_region(std::max(reach, 2));
}

void CubedSphere::number_cells() {
  element_of_cell_.assign(cells(), -1);
  for (int element = 0; element < elements(); ++element) element_of_cell_[cell(element)] = element;
}

bool CubedSphere::meets_region(int element) const {
  const auto distance = [&](int point) {
    const Vec3 here = position({element, point});
    const Angles place = to_angles(here);
    return norm(here -
                to_vector(in_radians(region_.clamped({place.lon / degree, place.lat / degree}))));
  };
  const double width = pi / (2 * ne_);
  if (distance(0) > 3 * width) return false;
  // No place in an element is further from its points.
  const double gap = 0.35 * width;
  for (int point = 0; point < element_points; ++point) {
    if (distance(point) < gap) return true;
  }
  return false;
}

void CubedSphere::keep_region(int rings) {
  std::vector<bool> kept(elements());
  std::vector<int> found;
  const auto keep = [&](int element) {
    if (!kept[element]) found.push_back(element);
    kept[element] = true;
  };
  for (int element = 0; element < elements(); ++element) {
    if (meets_region(element)) keep(element);
  }
  std::size_t next = 0;
  for (int ring = 0; ring < rings; ++ring) {
    for (const std::size_t end = found.size(); next < end; ++next)
      std::ranges::for_each(neighbours(found[next]), keep);
  }
  std::ranges::sort(found);
  for (int& element : found) element = cell(element);
  cell_of_element_ = std::move(found);
  number_cells();
}

CubedSphere::Lattice CubedSphere::lattice(ElementPoint place) const {
  const int last = intervals * ne_;
  const int index = cell(place.element);
  const int face = index / (ne_ * ne_);
  Lattice lines{};
  lines[face % 3] = oriented(face, index % ne_ * intervals + place.point % side_points, last);
  lines[(face + 1) % 3] =
      oriented(face + 1, index / ne_ % ne_ * intervals + place.point / side_points, last);
  lines[(face + 2) % 3] = oriented(face + 2, 0, last);
  return lines;
}

Coincident CubedSphere::coincident(ElementPoint place) const {
  if (!on_edge(place.point)) return {{place}, 1};
  const int last = intervals * ne_;
  const Lattice lines = lattice(place);
  const auto first_cell = [](int line) { return std::max(line - 1, 0) / intervals; };
  const auto last_cell = [&](int line) { return std::min(line / intervals, ne_ - 1); };
  Coincident found;
  for (int face = 0; face < faces; ++face) {
    if (oriented(face + 2, lines[(face + 2) % 3], last) != 0) continue;
    const int along = oriented(face, lines[face % 3], last);
    const int across = oriented(face + 1, lines[(face + 1) % 3], last);
    for (int row = first_cell(across); row <= last_cell(across); ++row) {
      for (int column = first_cell(along); column <= last_cell(along); ++column) {
        const int element = element_of_cell_[(face * ne_ + row) * ne_ + column];
        if (element < 0) continue;
        found.members.at(found.count++) = {
            element, (across - row * intervals) * side_points + along - column * intervals};
      }
    }
  }
  std::partial_sort(found.members.begin(), found.members.begin() + found.count,
                    found.members.begin() + found.count);
  return found;
}

std::vector<int> CubedSphere::neighbours(int element) const {
  std::vector<int> found;
  for (const int corner : {0, 3, 12, 15}) {
    for (const ElementPoint other : coincident({element, corner})) {
      if (other.element != element) found.push_back(other.element);
    }
  }
  std::sort(found.begin(), found.end());
  found.erase(std::unique(found.begin(), found.end()), found.end());
  return found;
}

std::int64_t CubedSphere::node_name(ElementPoint place) const {
  const Lattice lines = lattice(place);
  const std::int64_t count = intervals * ne_ + 1;
  return (lines[0] * count + lines[1]) * count + lines[2];
}

Vec3 CubedSphere::position(ElementPoint place) const {
  const Lattice lines = lattice(place);
  return normalized({tangent_[lines[0]], tangent_[lines[1]], tangent_[lines[2]]});
}

MetricTerms CubedSphere::metric(int element) const {
  const int face = cell(element) / (ne_ * ne_);
  const double half_width = earth_radius * pi / (4 * ne_);
  MetricTerms metric;
  for (int point = 0; point < element_points; ++point) {
    const Vec3 up = position({element, point});
    const double height = -dot(up, direction(face + 2));
    const auto tangent_along = [&](const Vec3& axis) {
      const double slope = dot(up, axis) / height;
      return half_width * height * (1 + slope * slope) * (axis - dot(up, axis) * up);
    };
    const Vec3 along = tangent_along(direction(face));
    const Vec3 across = tangent_along(direction(face + 1));
    const double jacobian = dot(cross(along, across), up);
    const double xi_weight = std::copysign(quadrature_weight(point % side_points), jacobian);
    const double eta_weight = std::copysign(quadrature_weight(point / side_points), jacobian);
    metric.area[point] = summable(xi_weight * eta_weight * std::abs(jacobian));
    metric.xi_normal[point] = eta_weight * cross(across, up);
    metric.eta_normal[point] = xi_weight * cross(up, along);
  }
  return metric;
}

Between points_around(double x, Weighting weighting) {
  const int i = x < abscissa(1) ? 0 : (x < abscissa(2) ? 1 : 2);
  const double width = abscissa(i + 1) - abscissa(i);
  const double linear = std::clamp((x - abscissa(i)) / width, 0.0, 1.0);
  if (weighting == Weighting::linear || i == 1) return {i, linear};
  const double power = width / quadrature_weight(0) - 1;
  return {i, i == 0 ? 1 - std::pow(1 - linear, power) : std::pow(linear, power)};
}

Surrounding CubedSphere::surrounding(const Vec3& place, Weighting weighting) const {
  const CubePoint found = find_cell(project_on_cube(place.x, place.y, place.z), ne_);
  const auto [i, s] = points_around(found.xi, weighting);
  const auto [j, t] = points_around(found.eta, weighting);
  const int first = j * side_points + i;
  return {element_of_cell_[found.cell],
          {first, first + 1, first + side_points, first + side_points + 1},
          {(1 - s) * (1 - t), s * (1 - t), (1 - s) * t, s * t}};
}

Stiffness stiffness_of(const MetricTerms& metric) {
  Stiffness tensor;
  for (int p = 0; p < element_points; ++p) {
    tensor.xi_xi[p] = dot(metric.xi_normal[p], metric.xi_normal[p]) / metric.area[p];
    tensor.xi_eta[p] = dot(metric.xi_normal[p], metric.eta_normal[p]) / metric.area[p];
    tensor.eta_eta[p] = dot(metric.eta_normal[p], metric.eta_normal[p]) / metric.area[p];
  }
  return tensor;
}

}  // namespace seiche::transport
