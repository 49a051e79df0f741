// Initial states from formulas.
#pragma once

#include <array>
#include <cmath>
#include <functional>
#include <memory>

#include "modules/atmosphere/options.hpp"

namespace seiche {
class Communicator;
}

namespace seiche::atmosphere {

class DynamicalCore;
class Model;

using Position = std::array<double, 3>;  ///< x, y and z in m

/// An anomaly. An infinite radius makes it uniform along that axis.
struct Shape {
  double amplitude = 0;
  Position centre{};
  Position radius{1, 1, 1};

  /// Of an offset from the centre, in radii.
  double distance(Position offset) const {
    return std::hypot(offset[0] / radius[0], offset[1] / radius[1], offset[2] / radius[2]);
  }
};

struct TracerSetup {
  double background = 0;
  Shape cloud;
};

struct AirSetup {
  DynamicsOptions dynamics;
  Shape anomaly;
  Shape hill;
  std::vector<TracerSetup> tracers;
};

struct WaterSetup {
  ShallowWaterOptions options;
  double depth = 0;  ///< m
  Shape anomaly;
};

/// The height of the ground in m, for a global column of this rank's block.
using Ground = std::function<double(Offset)>;
Ground hill_of(const AirSetup& setup);

/// Collective. The base state, which `setup` must have, with the anomaly of the case `start`.
std::unique_ptr<DynamicalCore> make_air(const Communicator& comm, const AirSetup& setup,
                                        const std::string& start, const Ground& ground);

/// Collective.
std::unique_ptr<Model> make_water(const Communicator& comm, const WaterSetup& setup,
                                  const std::string& start);

}  // namespace seiche::atmosphere
