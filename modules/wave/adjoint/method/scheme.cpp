#include "modules/wave/adjoint/method/scheme.hpp"

namespace seiche::wave::adjoint {

std::array<double, 3> relaxation_weights(double product) {
  const double mean = -std::expm1(-product) / product;
  return {std::exp(-product), mean - std::exp(-product), 1 - mean};
}

SourceDerivatives source_derivatives(const Communicator& comm, const PointSource& source,
                                     std::span<const Vec3> places, std::vector<double> measured) {
  comm.reduce(measured, Communicator::Reduction::sum);
  const bool is_force = source.tensor == earth::Tensor{};
  SourceDerivatives found;
  for (int c = is_force ? vx : 0; c < (is_force ? field_count : stress_count); ++c) {
    (is_force ? found.force[c - vx] : found.tensor[c]) = measured[c];
    const double strength = is_force ? source.force[c - vx] : source.tensor[c];
    for (int axis = 0; axis < 3; ++axis) {
      const std::size_t before = 1 + 2 * axis;
      const double apart = (places[before + 1] - places[before])[axis];
      const double change =
          measured[(before + 1) * field_count + c] - measured[before * field_count + c];
      if (apart > 0) found.position[axis] += strength * change / apart;
    }
  }
  return found;
}

}  // namespace seiche::wave::adjoint
