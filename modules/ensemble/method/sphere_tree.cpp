#include "modules/ensemble/method/sphere_tree.hpp"

#include <algorithm>
#include <cmath>

#include "core/geometry/box_tree.hpp"

namespace seiche::ensemble {
namespace {

/// One sphere around each `size` consecutive ones of `count`, which `inner(index)` gives.
template <class Inner>
std::vector<Sphere> spheres_around(std::size_t count, std::size_t size, const Inner& inner) {
  std::vector<Sphere> spheres;
  std::vector<Sphere> held;
  for (std::size_t first = 0; first < count; first += size) {
    held.clear();
    Bounds bounds;
    for (std::size_t i = first; i < std::min(first + size, count); ++i)
      bounds.include(held.emplace_back(inner(i)).centre);
    Sphere outer{bounds.centre(), 0};
    for (const auto& [centre, radius] : held)
      outer.radius = std::max(outer.radius, norm(centre - outer.centre) + radius);
    spheres.push_back(outer);
  }
  return spheres;
}

}  // namespace

SphereTree make_sphere_tree(std::span<const Vec3> points, int tile_size,
                            std::span<const double> radii) {
  SphereTree tree{kd_order(points, tile_size), {}};
  tree.layers.push_back(spheres_around(points.size(), tile_size, [&](std::size_t slot) {
    const Vec3& point = points[tree.order[slot]];
    return Sphere{std::isfinite(point.x + point.y + point.z) ? point : Vec3{},
                  radii.empty() ? 0 : radii[tree.order[slot]]};
  }));
  while (tree.layers.back().size() > 1) {
    const std::vector<Sphere>& below = tree.layers.back();
    tree.layers.push_back(spheres_around(below.size(), 1U << SphereTree::branching_bits,
                                         [&](std::size_t i) { return below[i]; }));
  }
  return tree;
}

}  // namespace seiche::ensemble
