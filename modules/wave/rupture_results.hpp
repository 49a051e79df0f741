// What a Solver knows of its faults. Directions and signs are those of rupture.hpp.
#pragma once

#include "modules/wave/wave.hpp"

namespace seiche::wave {

/// Sums over all faults, in SI units.
struct RuptureAtTime {
  double time = 0;
  /// The size of the slip times the area, and times the rigidity too.
  double potency = 0;
  double moment = 0;
  double moment_rate = 0;
  /// Done against friction, and by the prestress with the nucleations.
  double friction_work = 0;
  double prestress_work = 0;
};

/// One face of a fault, as a source for other runs.
struct Subfault {
  /// Those of all ranks count from 0.
  GlobalIndex number = 0;
  Vec3 centre;
  Vec3 strike;
  Vec3 normal;
  double area = 0;
  double rigidity = 0;
  double density = 0;
  /// Its mean slip along the strike and the dip, after each interval.
  std::vector<std::array<float, 2>> slips;
};

struct KinematicRupture {
  /// When the first interval begins, and the length of each.
  double first_time = 0;
  double interval = 0;
  /// This rank's. Empty unless `output.srf_interval` is set.
  std::vector<Subfault> subfaults;
};

/// All calls are collective, but for `mesh` and `kinematic`.
class RuptureResults {
 public:
  virtual ~RuptureResults() = default;

  /// At `fault_receivers`, on the root.
  virtual Seismograms series() const = 0;
  /// Some hundred entries, the last of them for now.
  virtual std::vector<RuptureAtTime> history() const = 0;

  virtual const SnapshotMesh& mesh() const = 0;
  /// Each has the values (piece, point), and NaN where it has none.
  virtual std::vector<Channel> maps() const = 0;
  virtual KinematicRupture kinematic() const = 0;

  /// Tells the magnitude, and the width that the cohesive zone has had.
  virtual void report(const Monitor& monitor) const = 0;
};

}  // namespace seiche::wave
