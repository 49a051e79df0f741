// When the friction in the matched layer sets in.
//
// Any such layer amplifies guided waves whose crests run against their energy, as in soft strata.
// Friction outweighs that, but it echoes what the stretch has not weakened: waves that graze the
// wall, and the ringing of a soft cover. So it waits until those have passed.
#pragma once

#include "modules/wave/method/discretization.hpp"

namespace seiche::wave {

/// The time in which the slowest waves cross the mesh, unless they are far slower than the fastest.
inline double crossing_time(double diagonal, double slowest, double fastest) {
  return diagonal * std::min(1.5 / slowest, 15 / fastest);
}

/// All functions but the constructor are collective.
class LayerFriction {
 public:
  explicit LayerFriction(const Discretization& run);

  /// Starts the friction at its time, or sooner if the motion in the mesh rises again.
  void after_round(Waves& waves);
  bool acts() const { return acts_; }

  void save(const StateWriter& state) const;
  void restore(const StateReader& state, Waves& waves);

 private:
  const Discretization& run_;
  std::int64_t rounds_between_looks_;
  double sources_end_ = -Bounds::far;
  double latest_start_ = 0;
  bool acts_ = false;
  /// Since the sources ended: the looks at the kinetic energy, its latest peak and its least one.
  std::int64_t looks_ = 0;
  double recent_motion_ = 0;
  double least_motion_ = Bounds::far;
};

}  // namespace seiche::wave
