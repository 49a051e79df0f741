// What the two models are made from.
#pragma once

#include <string>
#include <vector>

#include "core/layout/box.hpp"
#include "modules/atmosphere/sounding.hpp"
#include "modules/atmosphere/variables.hpp"

namespace seiche::atmosphere {

inline constexpr int max_acoustic_steps = 1000;

/// Relaxation towards the initial flow, which grows as sin^2 towards the lid and the seams.
struct Absorber {
  double top_depth = 0;   ///< m
  double side_width = 0;  ///< m
  double rate = 0.02;     ///< At its strongest, 1/s

  bool active() const { return top_depth + side_width > 0; }
};

struct DynamicsOptions {
  Offset points;
  Spacing<double> spacing{};
  Sounding reference{};  ///< The pressure gradient is taken of the departure from this
  Rotation<double> rotation{};
  double viscosity = 0;  ///< m2/s
  Absorber absorber{};
  int acoustic_steps = 0;  ///< In one step; zero for as many as the sound needs
  std::vector<std::string> tracers = {};
};

struct ShallowWaterOptions {
  int nx = 128, ny = 128;
  int members = 1;
  double dx = 10e3, dy = 10e3;  ///< m
  double gravity = 9.81;        ///< m/s2
  double coriolis = 1e-4;       ///< 1/s
  double viscosity = 0;         ///< m2/s
};

}  // namespace seiche::atmosphere
