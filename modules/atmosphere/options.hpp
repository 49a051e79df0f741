// What the two models are made from.
#pragma once

#include <array>
#include <optional>
#include <string>
#include <vector>

#include "core/layout/block_decomposition.hpp"
#include "modules/atmosphere/sounding.hpp"
#include "modules/atmosphere/variables.hpp"

namespace seiche::atmosphere {

inline constexpr int max_acoustic_steps = 1000;
/// Fewer cells between open walls would leave no face to the equations.
inline constexpr int least_cells_between_walls = 4;
inline constexpr std::array water_names{"vapour", "cloud", "rain"};

/// Relaxation towards the initial flow, which grows as sin^2 towards the lid and the sides.
struct Absorber {
  double top_depth = 0;   ///< m
  double side_width = 0;  ///< m
  double rate = 0.02;     ///< At its strongest, 1/s

  bool active() const { return top_depth + side_width > 0; }
};

struct DynamicsOptions {
  Offset points;
  Spacing<double> spacing{};
  bool open_x = false, open_y = false;  ///< Or else periodic
  /// The base state. Pressure gradients and viscosity act on the departure from it, and its wind is
  /// geostrophic. What is missing is taken from the initial state.
  std::optional<Sounding> sounding = {};
  std::optional<WindProfile> wind = {};
  double coriolis = 0;   ///< 1/s
  double viscosity = 0;  ///< m2/s
  bool moist = false;    ///< With Kessler's warm rain
  Absorber absorber{};
  int acoustic_steps = 0;  ///< In one step; zero for as many as the sound needs
  std::vector<std::string> tracers = {};

  StructuredGrid grid() const { return {points, !open_x, !open_y}; }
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
