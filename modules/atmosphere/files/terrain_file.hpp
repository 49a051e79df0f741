// The ground of the model, from any grid of heights that Seiche reads.
#pragma once

#include <vector>

#include "core/base/run_file.hpp"
#include "core/layout/box.hpp"
#include "modules/atmosphere/variables.hpp"
#include "modules/earth/files/models.hpp"

namespace seiche::atmosphere {

class TerrainFile {
 public:
  /// From [terrain] and [geography].
  TerrainFile(const Section& root, Offset points, Spacing<double> spacing);

  /// Collective. In m, in the order (j, i).
  std::vector<double> heights(const Communicator& comm, Box columns) const;

  /// The longitude and latitude of each column's centre moved by `shift`, as x and y; empty
  /// without a map.
  std::vector<Vec3> degrees(Box columns, Vec3 shift) const;

 private:
  /// On the map, and moved by `shift`.
  std::vector<Vec3> centres(Box columns, Vec3 shift) const;

  earth::TopographyFile file_;
  Projection map_;
  Spacing<double> spacing_;
  Vec3 corner_;
  double smoothing_;
  double sea_level_;
};

}  // namespace seiche::atmosphere
