// The conservative vertical remap from floating layers to the hybrid levels (Lin 2004, Mon. Wea.
// Rev. 132). With q(p) the monotone parabolas of ppm.hpp on the floating layers, level k gets
//   q_k = ∫ q(p) dp / Δp_k, from its upper interface to its lower.
#pragma once

#include "modules/transport/kernels/air.hpp"

namespace seiche::transport {

/// Layers may have moved past any number of levels.
class Remap {
 public:
  /// Works on the touched nodes of fields that have a row for each node in reach.
  Remap(ArrayList& list, const SubdomainSizes& n, const FieldShape& shape);

  /// Takes `tracers` from layers that have floated for `dt` seconds to the levels of the columns'
  /// new surface pressure, which it sets at all touched nodes.
  void apply(const Air& air, double dt, Field& tracers);

 private:
  Field spare_;
};

/// What Remap::apply does where levels are packed, in place. Without this second version, a whole
/// run on an AVX-512 core takes 1.2 times as long with two tracers, and 1.45 times with one.
void remap_packed_levels(const Air& air, double dt, const Field& tracers);

}  // namespace seiche::transport
