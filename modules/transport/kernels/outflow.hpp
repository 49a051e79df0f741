// The open edge of regional winds. The mesh goes on for a rim of elements beyond it, further than
// a step can carry anything. After each step the rim is emptied: what it held has flowed out, and
// the air that flows in is clean.
#pragma once

#include "modules/transport/kernels/air.hpp"

namespace seiche::transport {

class Outflow {
 public:
  Outflow(ArrayList& list, const SubdomainSizes& n, int tracers);

  /// Collective. Removes the tracers from the nodes outside the region, and returns their masses
  /// in kg. Those nodes get the flow's surface pressure, since nothing balances their air.
  std::vector<double> empty_rim(const Mesh& mesh, const AirFlow& flow, const Air& air,
                                const Field& tracers) const;

 private:
  Matrix<double> masses_;  // (node of the rim, tracer)
};

}  // namespace seiche::transport
