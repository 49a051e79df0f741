// The profiles of the perfectly matched layer.
//
// Within it, a derivative along the wall's normal is divided by s = 1 + d / (alpha + i w). Waves
// then enter without an echo and die out. At rest, s = 1 + d / alpha: the layer stands for rock
// that reaches far beyond the box, which keeps permanent offsets right.
#pragma once

#include "modules/wave/spectral/hex_mesh.hpp"

namespace seiche::wave::spectral {

/// At one plane of nodes. The rates are in 1/s, and zero inside the user's box.
struct LayerRates {
  double d = 0;
  double alpha = 0;
  double friction = 0;
  /// The wall behind the layer is.
  bool rigid = false;
};

struct LayerProfiles {
  /// By axis and plane of nodes.
  std::array<std::vector<LayerRates>, 3> rates;
  /// Of the box, in seconds.
  double crossing_time = 0;
};

/// Collective.
LayerProfiles layer_profiles(const HexMesh& mesh);

}  // namespace seiche::wave::spectral
