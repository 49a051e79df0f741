// The host's part in an adjoint run on spectral elements: its forces, where its kernels lie, and
// what the sources feel of it.
#pragma once

#include "modules/wave/adjoint/method/scheme.hpp"
#include "modules/wave/spectral/run.hpp"

namespace seiche::wave::adjoint {

/// The transpose of spectral::samples_from.
struct ReceiverForces {
  /// The last forward step whose record matters; -1 if none does.
  std::int64_t first_round = -1;
  /// The forces are the derivatives for the records, over this number.
  double unit = 0;
  /// (adjoint step, this rank's receiver, axis): how much each force changes at that step.
  std::vector<double> changes;
};

/// Collective.
ReceiverForces receiver_forces(const spectral::Run& run, const AdjointSource& source);

/// A run in which nothing moves, and whose sources lie at this one's receivers.
spectral::Run with_receivers_as_sources(const spectral::Run& run);

/// One for each node of some of this rank's elements.
Pieces node_pieces(const spectral::Run& run, const spectral::Block& mine);

inline constexpr std::array gauss_points = {-0.7745966692414834, 0.0, 0.7745966692414834};
inline constexpr std::array gauss_weights = {5.0 / 9, 8.0 / 9, 5.0 / 9};

/// Gauss's 27 points in each of its elements outside the matched layer, along z, x and y. They have
/// no places yet.
StrainPoints gauss_pieces(const spectral::Run& run);

/// The weights of one point of a source, where it is and a little way along each axis.
class SourceStencil {
 public:
  /// Collective.
  SourceStencil(const spectral::Run& run, std::size_t point);

  /// This rank's elements that have weights.
  std::vector<spectral::Brick> bricks() const;
  /// Collective. `felt` gives the adjoint displacement, summed over the steps with the source's
  /// time function.
  SourceDerivatives derivatives(
      const std::function<double(const spectral::Brick&, int component, int node)>& felt) const;

 private:
  const spectral::Run& run_;
  std::size_t point_;
  /// Its own place, and then by axis the one before and the one after.
  std::vector<spectral::Place> places_;
  std::vector<spectral::SourceShare> shares_;
};

}  // namespace seiche::wave::adjoint
