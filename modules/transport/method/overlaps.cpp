// An element lies on the inner side of four great circles, so each meridian crosses it in one
// interval of z = sin(latitude). The area that it shares with a cell is
//   a² ∫ (z_north(λ) - z_south(λ)) dλ,
// whose integrand is smooth between the element's corners and the places where its edges cross the
// cell's parallels. Gauss's rule between those is exact to about 1e-10.
#include "modules/transport/method/overlaps.hpp"

#include <algorithm>
#include <cmath>

namespace seiche::transport {
namespace {

constexpr double on_the_edge = 1e-10;  // radians

/// An element as a spherical quadrilateral.
struct Quadrilateral {
  Quadrilateral(const CubedSphere& sphere, int element, Weighting between_points)
      : weighting(between_points), width(pi / (2 * sphere.ne())) {
    for (int i = 0; i < 4; ++i) corners[i] = sphere.position({element, i % 2 * 3 + i / 2 * 12});
    middle = normalized(corners[0] + corners[1] + corners[2] + corners[3]);
    const auto inward = [&](int from, int to) {
      const Vec3 normal = normalized(cross(corners[from], corners[to]));
      return std::copysign(1.0, dot(normal, middle)) * normal;
    };
    normals = {inward(0, 2), inward(1, 3), inward(0, 1), inward(2, 3)};
  }

  bool holds(const Vec3& place) const {
    return std::ranges::all_of(normals, [&](Vec3 n) { return dot(n, place) > -on_the_edge; });
  }

  /// The least and the greatest z on a meridian; the wrong way round if it misses.
  std::pair<double, double> span(double lon) const {
    const Vec3 outwards{std::cos(lon), std::sin(lon), 0};
    std::pair z{-1.0, 1.0};
    for (const Vec3& normal : normals) {
      const double along = dot(normal, outwards);
      const double edge = along / std::sqrt(along * along + normal.z * normal.z);
      if (normal.z >= 0) z.first = std::max(z.first, -edge);
      if (normal.z < 0) z.second = std::min(z.second, edge);
    }
    return z;
  }

  /// The weights of the points along ξ (axis 0) or η (axis 1) in interpolation to a place.
  Line<double> hats(const Vec3& place, std::size_t axis) const {
    const double near = dot(normals[2 * axis], place);
    const double far = dot(normals[2 * axis + 1], place);
    const double angle = std::atan2(near * sine, far + near * cosine);
    const auto [i, weight] = points_around(2 * angle / width - 1, weighting);
    Line<double> weights{};
    weights[i] = 1 - weight;
    weights[i + 1] = weight;
    return weights;
  }

  Weighting weighting;
  double width;  // the angle between the planes of opposite edges
  double sine = std::sin(width);
  double cosine = std::cos(width);
  std::array<Vec3, 4> corners;
  Vec3 middle;
  std::array<Vec3, 4> normals;  // of the edges at ξ = -1, ξ = 1, η = -1 and η = 1
};

/// The rows and the columns of cells of that size which hold the element.
std::pair<IndexRange, IndexRange> cells_around(const Quadrilateral& shape, int latitudes) {
  const double size = pi / latitudes;
  const auto cell = [&](double angle) {
    return static_cast<GlobalIndex>(std::floor(angle / size));
  };
  const Angles middle = to_angles(shape.middle);
  const IndexRange rows{
      std::max<GlobalIndex>(cell(middle.lat + pi / 2 - shape.width), 0),
      std::min<GlobalIndex>(cell(middle.lat + pi / 2 + shape.width) + 1, latitudes)};
  if (shape.holds({0, 0, 1}) || shape.holds({0, 0, -1}))
    return {rows, {0, GlobalIndex{2} * latitudes}};
  std::array<double, 4> lons{};
  for (int i = 0; i < 4; ++i)
    lons[i] = middle.lon + std::remainder(to_angles(shape.corners[i]).lon - middle.lon, 2 * pi);
  return {rows, {cell(std::ranges::min(lons)), cell(std::ranges::max(lons)) + 1}};
}

/// The longitudes, ascending from `west`, between which the integrands are smooth.
std::vector<double> kinks_of(const Quadrilateral& shape, IndexRange rows, double size,
                             double west) {
  std::vector<double> kinks;
  const auto add = [&](double lon) {
    kinks.push_back(lon - 2 * pi * std::floor((lon - west) / (2 * pi)));
  };
  for (const Vec3& corner : shape.corners) add(to_angles(corner).lon);
  for (const Vec3& normal : shape.normals) {
    const Angles pole = to_angles(normal);
    for (GlobalIndex row = rows.begin + 1; row < rows.end; ++row) {
      const double lat = static_cast<double>(row) * size - pi / 2;
      const double cosine = -std::tan(pole.lat) * std::tan(lat);
      if (std::abs(cosine) > 1) continue;
      for (const double lon : {pole.lon - std::acos(cosine), pole.lon + std::acos(cosine)}) {
        if (shape.holds(to_vector({lon, lat}))) add(lon);
      }
    }
  }
  std::ranges::sort(kinks);
  return kinks;
}

/// The area of a patch on the unit sphere, and its first moments.
struct Patch {
  double area = 0;
  double lon = 0;
  double z = 0;
};

/// Adds the element's part between two longitudes to the patches between the `parallels`, given
/// as z.
void add_strip(const Quadrilateral& shape, double west, double east,
               const std::vector<double>& parallels, std::vector<Patch>& patches) {
  constexpr std::array<std::pair<double, double>, 4> gauss{
      {{0.06943184420297371, 0.17392742256872693},
       {0.33000947820757187, 0.32607257743127307},
       {0.66999052179242813, 0.32607257743127307},
       {0.93056815579702629, 0.17392742256872693}}};
  if (east - west < 1e-14) return;
  for (const auto& [place, weight] : gauss) {
    const double lon = west + place * (east - west);
    const auto [south, north] = shape.span(lon);
    if (!(south < north)) continue;
    std::size_t j =
        std::upper_bound(parallels.begin() + 1, parallels.end(), south) - (parallels.begin() + 1);
    for (; j < patches.size() && parallels[j] < north; ++j) {
      const double from = std::max(parallels[j], south);
      const double to = std::min(parallels[j + 1], north);
      const double area = weight * (east - west) * (to - from);
      patches[j].area += area;
      patches[j].lon += area * lon;
      patches[j].z += area * (from + to) / 2;
    }
  }
}

/// Shares a patch's area among the points around its middle.
void spread(const Quadrilateral& shape, const Patch& patch, Points<double>& weights) {
  if (!(patch.area > 0)) return;
  const double lon = patch.lon / patch.area;
  const double z = patch.z / patch.area;
  const double radius = std::sqrt(std::max(1 - z * z, 0.0));
  const Vec3 place{radius * std::cos(lon), radius * std::sin(lon), z};
  const Line<double> xi = shape.hats(place, 0);
  const Line<double> eta = shape.hats(place, 1);
  const double area = earth_radius * earth_radius * patch.area;
  for (int p = 0; p < element_points; ++p)
    weights[p] += area * xi[p % side_points] * eta[p / side_points];
}

void add_piece(GlobalIndex cell, const Points<double>& weights, Overlaps& overlaps) {
  std::uint8_t count = 0;
  for (std::uint8_t p = 0; p < element_points; ++p) {
    overlaps.totals[p] += weights[p];
    if (cell < 0 || weights[p] <= 0) continue;
    overlaps.weights.push_back(weights[p]);
    overlaps.points.push_back(p);
    ++count;
  }
  if (count == 0) return;
  overlaps.cells.push_back(cell);
  overlaps.counts.push_back(count);
}

}  // namespace

OutputGrid::OutputGrid(int global_rows, const Region& box) : latitudes(global_rows) {
  constexpr double rounding = 1e-6;  // of a cell
  const auto between = [&](double from, double to) {
    const auto begin = static_cast<GlobalIndex>(std::floor(from * latitudes / 180 + rounding));
    const auto end = static_cast<GlobalIndex>(std::ceil(to * latitudes / 180 - rounding));
    return IndexRange{begin, std::max(end, begin + 1)};
  };
  rows = between(box.south + 90, box.north + 90);
  rows = {std::clamp<GlobalIndex>(rows.begin, 0, latitudes - 1),
          std::min<GlobalIndex>(rows.end, latitudes)};
  columns = between(box.west, box.east);
  columns.end = std::min(columns.end, columns.begin + GlobalIndex{2} * latitudes);
}

GlobalIndex OutputGrid::index(GlobalIndex row, GlobalIndex column) const {
  const GlobalIndex around = GlobalIndex{2} * latitudes;
  const GlobalIndex along = ((column - columns.begin) % around + around) % around;
  if (!rows.contains(row) || along >= columns.size()) return -1;
  return (row - rows.begin) * columns.size() + along;
}

Overlaps find_overlaps(const CubedSphere& sphere, int element, const OutputGrid& grid,
                       Weighting weighting) {
  const Quadrilateral shape(sphere, element, weighting);
  const auto [rows, columns] = cells_around(shape, grid.latitudes);
  const GlobalIndex some_row = std::max(rows.begin, grid.rows.begin);
  bool wanted = false;
  for (GlobalIndex column = columns.begin; column < columns.end && some_row < rows.end; ++column)
    wanted = wanted || grid.index(some_row, column) >= 0;
  if (!wanted) return {};

  // Cells are cut into patches well below the spacing of the points.
  const double size = pi / grid.latitudes;
  const int cuts = static_cast<int>(std::ceil(size / std::min(shape.width / 9, 4 * degree) - 1e-6));
  const auto line = [&](GlobalIndex cell, GlobalIndex cut) {
    return size * static_cast<double>(cell * cuts + cut) / cuts;
  };
  std::vector<double> parallels;
  for (GlobalIndex cut = 0; cut <= rows.size() * cuts; ++cut)
    parallels.push_back(-std::cos(line(rows.begin, cut)));
  const std::vector<double> kinks = kinks_of(shape, rows, size, line(columns.begin, 0));

  Overlaps overlaps;
  std::vector<Patch> patches;
  std::vector<Points<double>> weights;
  auto kink = kinks.begin();
  for (GlobalIndex column = columns.begin; column < columns.end; ++column) {
    weights.assign(rows.size(), {});
    for (int cut = 0; cut < cuts; ++cut) {
      patches.assign(parallels.size() - 1, {});
      double west = line(column, cut);
      const double east = line(column, cut + 1);
      for (; kink != kinks.end() && *kink < east; west = *kink++)
        add_strip(shape, west, *kink, parallels, patches);
      add_strip(shape, west, east, parallels, patches);
      for (std::size_t j = 0; j < patches.size(); ++j) spread(shape, patches[j], weights[j / cuts]);
    }
    for (GlobalIndex row = rows.begin; row < rows.end; ++row)
      add_piece(grid.index(row, column), weights[row - rows.begin], overlaps);
  }
  return overlaps;
}

}  // namespace seiche::transport
