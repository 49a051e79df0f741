// Tells degrees from metres, where a file does not say which it holds.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "core/base/run_file.hpp"
#include "core/geometry/projection.hpp"
#include "core/parallel/communicator.hpp"

namespace seiche::earth {

/// The setting `coordinates`, which overrules what is judged here.
enum class Coordinates { automatic, degrees, metres };
Coordinates read_coordinates(const Section& section);

/// Where a run takes place. Files are read before a mesh is, so numbers that are metres only if the
/// mesh is small leave a doubt, which `confirm` settles.
struct Region {
  struct Doubt {
    double widest_mesh;  ///< in metres, for which it is no error
    std::string message;
  };
  /// What two columns hold.
  enum class Reading { metres, longitude_first, latitude_first };

  Projection projection = {};
  /// A circle on the map that holds the mesh, as far as is known.
  Vec3 centre = {};
  double radius = 5e5;
  /// Files mean what they did to release 0.1, whose checkpoint is resumed.
  bool as_release_0_1 = false;
  std::vector<Doubt> doubts = {};
  /// The ranks that all read the sources, and may then share a large rupture's samples.
  std::optional<Communicator> ranks = {};

  /// Whether a "longitude" in x and a "latitude" in y are metres, as in SPECFEM's Cartesian files.
  bool named_degrees_are_metres(std::span<const Vec3> places, Coordinates given,
                                const std::string& where);
  /// For an x and a y without a unit. If they have no heading either, they may be in any order.
  Reading judge_bare(std::span<const Vec3> places, bool headed, Coordinates given,
                     const std::string& where);
  /// Whether x and y of a single point would, as degrees in either order, lie in the region.
  bool looks_like_degrees(Vec3 point) const;

  /// Refuses the doubts that a mesh of this width leaves.
  void refuse_doubts(double width) const;
  /// Likewise, and a projection that stretches the mesh. `where` names the projection's setting.
  void confirm(const Bounds& mesh, const std::string& where) const;

 private:
  bool holds(LonLat place) const;
};

}  // namespace seiche::earth
