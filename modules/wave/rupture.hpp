// Faults that slip by friction, and rock that yields beside them (docs/rupture.md).
//
// Stresses are in Pa, with tension positive. A fault's normal points into its hanging wall, the
// strike has the dip on its right, and slip is the hanging wall's: positive along the strike if
// left-lateral, and along the dip if upwards.
#pragma once

#include <array>
#include <cstdint>
#include <optional>

#include "modules/wave/parameter.hpp"

namespace seiche::wave {

/// In the order of earth::tensor_components.
using TensorParameter = std::array<Parameter, 6>;

/// The traction of the tensor, plus the three that are given as such.
struct FaultLoad {
  TensorParameter tensor = {0, 0, 0, 0, 0, 0};
  Parameter normal = 0;
  Parameter strike = 0;
  Parameter dip = 0;
};

/// A load that sets in smoothly: by exp((t - T)^2 / (t (t - 2 T))) over the duration T.
struct Nucleation {
  FaultLoad load = {};
  double start = 0;
  double duration = 0;
};

enum class Friction : std::uint8_t {
  slip_weakening,
  /// Slip weakening whose strength follows the normal stress with a delay, for two rocks.
  delayed_weakening,
  ageing,
  slip_law,
  strong_weakening,
  imposed_slip
};

/// Which side counts as the hanging wall: that which a direction points to, or which has a point.
struct HangingWall {
  Vec3 vector;
  bool is_point = false;
};

struct Fault {
  static constexpr double never = std::numeric_limits<double>::infinity();

  /// By number or name. With none: those called "fault", or numbered 3 in a PUML file, where those
  /// above 64 count too, or 103 in others.
  std::vector<std::string> surfaces = {};
  Friction friction = Friction::slip_weakening;
  FaultLoad prestress = {};
  std::vector<Nucleation> nucleation = {};
  /// Without it the upper side, and on upright faces that towards +y, or else +x.
  std::optional<HangingWall> hanging_wall = {};

  /// Over which friction weakens, or its state evolves.
  Parameter slip_distance = {};
  /// Zero or more; it adds to the strength.
  Parameter cohesion = 0;

  // Slip weakening. From `forced_time` on, it is complete within `forced_duration` at the latest.
  Parameter static_friction = {};
  Parameter dynamic_friction = {};
  Parameter forced_time = never;
  double forced_duration = 0;
  /// Delayed strength approaches its value at the rate (slip rate + delay_rate) / delay_distance.
  double delay_rate = 1;
  double delay_distance = 0.01;

  // Rate and state. The state at first is that which balances the prestress at `initial_rate`.
  Parameter a = {};
  Parameter b = {};
  Parameter reference_friction = 0.6;
  Parameter reference_rate = 1e-6;
  Parameter initial_rate = 1e-12;
  /// Strong weakening tends to this friction above this slip rate.
  Parameter weakened_friction = {};
  Parameter weakening_rate = {};

  // Imposed slip. With a `smoothing_time`, its rate is Yoffe's function over `rise_time`, smoothed
  // by a triangle of twice that time. Without, slip sets in over `rise_time` as a Nucleation does.
  Parameter strike_slip = 0;
  Parameter dip_slip = 0;
  Parameter onset = {};
  Parameter rise_time = {};
  Parameter smoothing_time = {};

  /// What messages call the fault.
  std::string where = "fault";
};

/// Drucker-Prager yielding of all rock, but for the matched layer's.
struct Plasticity {
  /// Infinite where the rock stays elastic.
  Parameter cohesion = {};
  /// The tangent of the angle of friction.
  Parameter friction = {};
  TensorParameter prestress = {0, 0, 0, 0, 0, 0};
  /// In which an excess of stress decays; with zero, at once.
  double relaxation_time = 0.05;
};

/// Elasticity with up to 21 constants.
struct Anisotropy {
  Parameter density = {};
  /// c11 to c16, c22 to c26 and so on to c66, in Pa, in Voigt's order xx, yy, zz, yz, xz, xy.
  std::array<Parameter, 21> stiffness = {};
};

}  // namespace seiche::wave
