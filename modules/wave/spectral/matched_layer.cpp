#include "modules/wave/spectral/matched_layer.hpp"

namespace seiche::wave::spectral {
namespace {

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

std::array<std::vector<LayerRates>, 3> layer_profiles(const HexMesh& mesh) {
  const MeshedBox& box = mesh.box();
  const double decay = 7, power = 2;
  std::array<std::vector<LayerRates>, 3> profiles;
  for (int axis = 0; axis < 3; ++axis) {
    std::vector<LayerRates>& profile = profiles[axis];
    profile.resize(degree * box.bricks(axis) + 1);
    for (const int end : {0, 1}) {
      const int planes = degree * box.layer[axis][end];
      if (planes == 0) continue;
      const auto plane = [&](int from_wall) {
        return end == 0 ? from_wall : degree * box.bricks(axis) - from_wall;
      };
      const auto coordinate = [&](int from_wall) {
        return mesh.coordinate(axis, plane(from_wall) / degree, plane(from_wall) % degree);
      };
      const double thickness = std::abs(coordinate(0) - coordinate(planes));
      const double speed = speed_in_layer(mesh, axis, end);
      const double alpha = 2 * speed / box.inner.diagonal();
      for (int i = 0; i < planes; ++i) {
        const double depth = std::abs(coordinate(i) - coordinate(planes)) / thickness;
        const double d = decay * (power + 1) * speed / (2 * thickness) * std::pow(depth, power);
        profile[plane(i)] = {d, alpha, 0.02 * d};
      }
      profile[plane(0)].friction = std::numeric_limits<double>::infinity();
    }
  }
  return profiles;
}

}  // namespace seiche::wave::spectral
