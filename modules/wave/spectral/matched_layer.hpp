// The profiles of the perfectly matched layer.
//
// Within it, a derivative along the wall's normal is divided by s = 1 + d / (alpha + i w). Waves
// then enter without an echo and die out. At rest, s = 1 + d / alpha: the layer stands for rock
// that reaches far beyond the box, which keeps permanent offsets right.
#pragma once

#include "modules/wave/spectral/hex_mesh.hpp"

namespace seiche::wave::spectral {

/// At one plane of nodes. All are rates, in 1/s, and zero inside the user's box.
struct LayerRates {
  double d = 0;
  double alpha = 0;
  /// Plain friction. It outweighs the growth of guided waves whose crests run against their energy,
  /// which any matched layer amplifies. It is infinite on the rigid wall behind the layer.
  double friction = 0;
};

/// Collective. By axis and plane of nodes.
std::array<std::vector<LayerRates>, 3> layer_profiles(const HexMesh& mesh);

}  // namespace seiche::wave::spectral
