// Groups points into compact tiles, and tiles into a tree of bounding spheres.
#pragma once

#include <span>
#include <vector>

#include "core/geometry/vector.hpp"

namespace seiche::ensemble {

struct Sphere {
  Vec3 centre;
  double radius;
};

struct SphereTree {
  /// A sphere holds 2^branching_bits consecutive spheres of the layer below.
  static constexpr int branching_bits = 3;

  std::vector<int> order;                   ///< the points, tile after tile; the last may be short
  std::vector<std::vector<Sphere>> layers;  ///< from one sphere a tile up to a single one
};

/// Points with NaN coordinates get a tile too. There must be at least one point. With `radii`, the
/// points are the centres of spheres.
SphereTree make_sphere_tree(std::span<const Vec3> points, int tile_size,
                            std::span<const double> radii = {});

}  // namespace seiche::ensemble
