#include "modules/wave/spectral/matched_layer.hpp"

#include "modules/wave/method/layer_friction.hpp"

namespace seiche::wave::spectral {
namespace {

/// d at the far side of the layer's first element, times the time that P waves take to cross that
/// element. It rises with the root of the depth in elements. Together with the elements' growth,
/// this gave the least echo from normal to grazing incidence.
constexpr double damping = 0.65;
/// Alpha times the time that P waves take to cross the box.
constexpr double frequency_shift = 2.5;
/// Friction over d.
constexpr double friction_share = 0.1;

/// Collective. The fastest P waves in the layer at one end of an axis.
double speed_in_layer(const HexMesh& mesh, int axis, int end) {
  Block wall = mesh.all();
  wall.first[axis] = end * (wall.size[axis] - 1);
  wall.size[axis] = 1;
  wall = wall.overlap(mesh.owned());
  double fastest = 0;
  for (GlobalIndex e = 0; e < wall.count(); ++e)
    fastest = std::max(fastest, mesh.material(wall.brick(e), element_nodes / 2).vp);
  return mesh.comm().max(fastest);
}

}  // namespace

LayerProfiles layer_profiles(const HexMesh& mesh) {
  const MeshedBox& box = mesh.box();
  LayerProfiles profiles;
  double fastest = 0;
  for (int axis = 0; axis < 3; ++axis) {
    const std::vector<double>& planes = box.planes[axis];
    profiles.rates[axis].resize(degree * box.bricks(axis) + 1);
    for (const int end : {0, 1}) {
      const int bricks = box.layer[axis][end];
      if (bricks == 0) continue;
      const int wall = end == 0 ? bricks : box.bricks(axis) - bricks;
      const int outward = 2 * end - 1;
      const double speed = speed_in_layer(mesh, axis, end);
      fastest = std::max(fastest, speed);
      const double alpha = frequency_shift * speed / box.inner.diagonal();
      const double first_width = std::abs(planes[wall + outward] - planes[wall]);
      for (int i = 1; i <= degree * bricks; ++i) {
        const int passed = i / degree;
        const double depth = passed + (1 + lobatto_point(i % degree)) / 2;  // in elements
        const double d = damping * speed / first_width * std::sqrt(depth);
        profiles.rates[axis][degree * wall + outward * i] = {d, alpha, friction_share * d,
                                                             i == degree * bricks};
      }
    }
  }
  profiles.crossing_time =
      crossing_time(box.inner.diagonal(), mesh.slowest_speed(), std::max(fastest, 1.0));
  return profiles;
}

}  // namespace seiche::wave::spectral
