// The horizontal schemes.
#pragma once

#include <memory>

#include "core/base/monitor.hpp"
#include "modules/transport/kernels/air.hpp"

namespace seiche::transport {

/// Moves tracers along floating layers.
class Scheme {
 public:
  virtual ~Scheme() = default;

  /// Collective. `flow` holds for the whole step and has set air.thinning. The mixing ratios
  /// enter on the hybrid levels and leave on layers that have floated for `dt` seconds.
  virtual void advance(const Mesh& mesh, const AirFlow& flow, const Air& air, double dt,
                       const Field& tracers, Monitor& monitor) = 0;

  /// Takes the top speed and the hyperviscosity of the method that it was made with, at_speed().
  virtual void adapt(const Method& method) = 0;

  /// The values that a rank sends in one such step.
  virtual double values_sent(const PredictedSubdomain& n) const = 0;
};

/// Spectral elements with three limited Euler stages and hyperviscosity. It reads and sets the
/// touched nodes.
std::unique_ptr<Scheme> make_eulerian(ArrayList& list, const SubdomainSizes& n,
                                      const FieldShape& shape, const Method& method);

/// Interpolation at departure points, with tracer masses restored where they were lost. It reads
/// and sets the owned nodes, and needs a mesh with the method's reach. Levels must not be packed.
std::unique_ptr<Scheme> make_semi_lagrangian(ArrayList& list, const SubdomainSizes& n,
                                             const FieldShape& shape, const Method& method);

}  // namespace seiche::transport
