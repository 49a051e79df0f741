#include "modules/atmosphere/files/terrain_file.hpp"

#include <algorithm>
#include <cmath>

#include "modules/earth/files/settings.hpp"

namespace seiche::atmosphere {

TerrainFile::TerrainFile(const Section& root, Offset points, Spacing<double> spacing)
    : spacing_(spacing) {
  const Section terrain = root.section("terrain");
  const Section geography = root.section("geography");
  file_ = earth::read_topography(terrain);
  map_ = earth::read_geography(geography);
  smoothing_ = terrain.non_negative("smoothing", 0);
  sea_level_ = terrain.number("sea_level", 0);

  const Vec3 half{points.i * spacing.x / 2, points.j * spacing.y / 2, 0};
  if (terrain.has("centre")) {
    const std::vector<double> centre = terrain.numbers("centre", 2);
    if (!std::isfinite(centre[0] + centre[1])) terrain.fail("centre", "must be finite");
    corner_ = Vec3{centre[0], centre[1], 0} - half;
  } else if (geography.has("origin")) {
    corner_ = -1. * half;
  }
  if (map_.present()) {
    Bounds plane;
    plane.include(corner_);
    plane.include(corner_ + 2. * half);
    map_.require_true_scale(plane, geography.where());
  }
}

std::vector<Vec3> TerrainFile::centres(Box columns, Vec3 shift) const {
  std::vector<Vec3> points;
  for (int j = columns.low.j; j < columns.high.j; ++j) {
    for (int i = columns.low.i; i < columns.high.i; ++i)
      points.push_back(corner_ + Vec3{(i + .5) * spacing_.x, (j + .5) * spacing_.y, 0} + shift);
  }
  return points;
}

std::vector<double> TerrainFile::heights(const Communicator& comm, Box columns) const {
  const int samples = smoothing_ > 0 ? 8 : 1;  // along each side of the square
  const auto offset = [&](int n) { return ((n + .5) / samples - .5) * smoothing_; };
  std::vector<double> means(columns.points());
  for (int n = 0; n < samples * samples; ++n) {
    const std::vector<double> heights = earth::sample_topography(
        comm, file_, centres(columns, {offset(n % samples), offset(n / samples), 0}), map_);
    for (std::size_t c = 0; c < means.size(); ++c)
      means[c] += std::max(heights[c], sea_level_) / (samples * samples);
  }
  return means;
}

std::vector<Vec3> TerrainFile::degrees(Box columns, Vec3 shift) const {
  if (!map_.present()) return {};
  std::vector<Vec3> points = centres(columns, shift);
  map_.to_degrees(points, "the grid");
  return points;
}

}  // namespace seiche::atmosphere
