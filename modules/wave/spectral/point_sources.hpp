// Point sources among spectral elements.
#pragma once

#include "modules/wave/spectral/hex_mesh.hpp"

namespace seiche::wave::spectral {

/// A source's part in one of this rank's elements. A node takes the product of its three weights.
struct SourceShare {
  std::size_t source;
  Brick brick;
  std::array<EdgeValues, 3> weights;
};

/// Collective; all ranks pass the same places. The model's own material at each.
std::vector<Material> materials_at(const HexMesh& mesh, const Problem& problem,
                                   const std::vector<Place>& places);

/// Collective. By element, and then by source.
std::vector<SourceShare> share_sources(const HexMesh& mesh, const Problem& problem,
                                       const std::vector<Place>& places);

}  // namespace seiche::wave::spectral
