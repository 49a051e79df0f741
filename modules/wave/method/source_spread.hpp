#pragma once

#include "modules/wave/box/survey.hpp"
#include "modules/wave/method/domain.hpp"

namespace seiche::wave {

/// The points of a fault smooth each other out, and stay points.
inline bool spreads_sources(const Problem& problem) {
  return !problem.as_release_0_1 && problem.sources.points.size() <= most_lone_sources;
}

/// A source's place, and what the cell there is like.
struct SourceHome {
  std::size_t source = 0;
  Vec3 position;
  double edge = 0;
  int volume = 0;
  Moduli moduli = {};
};

/// What one of this rank's cells gets of a source.
struct SourceShare {
  std::size_t source;
  std::size_t cell;
  /// The integrals of the source's density times each polynomial of the basis.
  std::vector<double> weights;
};

/// Collective; all ranks pass the same homes. By source.
std::vector<SourceShare> spread_sources(const Domain& domain, const std::vector<SourceHome>& homes);

}  // namespace seiche::wave
