// A Box divided into bricks: what both schemes build their elements from.
//
// The bricks lie in "flat" coordinates, in which every interface and the top are level. Relief
// turns a flat height into the true one; x and y need no turning, because a problem with an azimuth
// has been turned into the box's axes before a scheme sees it.
#pragma once

#include <algorithm>

#include "core/base/monitor.hpp"
#include "core/geometry/bounds.hpp"
#include "modules/wave/method/averaging.hpp"

namespace seiche::wave {

enum class Wall { free_surface, absorbing, periodic };

/// A surface that no element may cross: the bottom, an interface, a jump of the model or the top.
struct Horizon {
  /// Its flat height, which is one of the planes.
  double z = 0;
  /// Its true height above each point, unless it is level. All ranks pass the same points.
  Sampler<double> height = {};
  /// Of the rock just below it.
  int volume = 0;
};

struct MeshedBox {
  /// The planes between bricks along each axis, ascending, those of the matched layer included.
  std::array<std::vector<double>, 3> planes = {};
  /// The box that the user gave. What lies outside it is the matched layer.
  Bounds inner = {};
  /// By axis, at its low and its high end.
  std::array<std::array<Wall, 2>, 3> walls = {};
  /// Likewise: the bricks across the matched layer, which grow outwards; zero if there is none.
  std::array<std::array<int, 2>, 3> layer = {};
  /// Ascending, from the bottom of `inner` to its top.
  std::vector<Horizon> horizons = {};
  /// In Hz: what the mesh is meant for.
  double frequency = 0;
  /// Whether all bricks of one row in depth have the same shape in z and the same materials.
  bool level = false;
  /// The longest edge of a brick wanted anywhere within a region of flat coordinates, for a mesh
  /// that is graded in all directions at once. Horizons may force thinner ones.
  std::function<double(const Bounds& region)> size_within = {};

  /// If set, the mesh follows it and not the planes, and grows away from it by `growth`.
  std::optional<PlaneFault> fault = {};
  double growth = 0;

  /// No part of the top is higher.
  double highest = 0;
  /// In 1/m: how fast the logarithm of the material changes between two true heights, at most.
  std::function<double(double low, double high)> steepest = {};

  int bricks(int axis) const { return static_cast<int>(planes[axis].size()) - 1; }
  /// Of a 3-D model between two true heights: one for every tenth by which it may change.
  std::size_t samples_between(double low, double high) const {
    const double change = steepest ? steepest(low, high) * (high - low) : 0;
    return 1 + static_cast<std::size_t>(std::min(change / 0.1, 5.0));
  }
  bool has_relief() const {
    return std::ranges::any_of(horizons, [](const Horizon& h) { return h.height != nullptr; });
  }
  /// At a flat height that is not a horizon's.
  int volume_at(double z) const {
    const auto above = std::ranges::upper_bound(horizons, z, {}, &Horizon::z);
    return (above == horizons.end() ? horizons.back() : *above).volume;
  }
};

/// In Hz: about where the sources' spectra have fallen to 5% of their peaks.
double highest_frequency(const Sources& sources);

/// The numbers and names of a box's six surfaces.
const GroupNames& box_sides();

/// Collective. The first step of every set-up: validates the problem, and settles its `method`,
/// `order` and `matched_layer.wanted`. Meshes the box, if it has one.
std::optional<MeshedBox> settle(const Communicator& comm, Problem& problem, const Monitor& monitor);

/// The true heights in some columns of a box. Between two horizons they are linear in the flat
/// height, and the matched layer continues the nearest column of the user's box.
class Relief {
 public:
  /// Collective; all ranks pass the same columns, whose z is not used. Refuses horizons that touch.
  Relief(const Communicator& comm, const MeshedBox& box, std::vector<Vec3> columns);

  double height(std::size_t column, double flat_z) const;
  /// The inverse.
  double flat_height(std::size_t column, double z) const;
  double horizon(std::size_t column, std::size_t h) const {
    return heights_[h].empty() ? flat_[h] : heights_[h][column];
  }

 private:
  std::vector<double> flat_;
  /// By horizon and column; empty for a level one.
  std::vector<std::vector<double>> heights_;
};

/// Collective; each rank passes its own segments, in true coordinates, and may do so in batches of
/// some millions. That of a spectral element's node is its share of the quadrature weights. The
/// model averaged over each as a long wave feels it, with the rule's Q filled in; impossible
/// materials are refused. The matched layer continues the nearest material of the user's box.
std::vector<Material> materials_along(const Communicator& comm, const Problem& problem,
                                      const MeshedBox& box, const std::vector<Segment>& segments);

}  // namespace seiche::wave
