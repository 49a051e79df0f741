// One rank's part of the sphere on the device.
#pragma once

#include "core/parallel/reproducible_sum.hpp"
#include "modules/transport/kernels/field.hpp"
#include "modules/transport/method/sum_order.hpp"

namespace seiche::transport {

/// See Subdomain for the numbering. Kernels capture the views that they need.
struct MeshArrays {
  MeshArrays() = default;
  /// `sum_columns` is the width of the widest direct stiffness summation.
  MeshArrays(ArrayList& list, const SubdomainSizes& n, int sum_columns);

  Array<MetricTerms> metric;   ///< (own element)
  Array<Stiffness> stiffness;  ///< (own element)
  Array<Points<int>> points;   ///< (element within reach), its nodes
  Array<std::array<int, 8>> neighbours;
  Array<Turn> turns;
  Array<int> first_node;
  Array<SharedNode> shared_nodes;  ///< as SumOrder lists them
  Array<Vec3> position;            ///< (touched node), on the unit sphere
  Array<double> area;              ///< (touched node), m²
  Array<double> edge_values;       ///< the terms of a direct stiffness summation
};

struct Mesh : MeshArrays {
  /// Collective. `reach` is the number of rings of other ranks' elements to keep nodes for.
  Mesh(const Communicator& communicator, int ne, int reach, int sum_columns,
       const Region& region = {});

  /// The bytes of the copies that a mesh keeps on the host.
  static double host_bytes(const SubdomainSizes& n);

  Communicator comm;
  CubedSphere sphere;
  Subdomain subdomain;
  SumOrder sum_order;
  std::vector<double> host_area;
  Array<int> rim;  ///< as the subdomain lists it

  // All kernels share these, whose buffers are their only state.
  mutable Exchange<double> element_ghosts;
  mutable Exchange<double> edge_ghosts;
  mutable Exchange<double> node_ghosts;
  mutable ReproducibleSums sums;
};

/// Lists an exchange's buffer, which holds what it sends beside about as much that it receives.
inline void count_exchange(ArrayList& list, int ghosts, int width) {
  list.count<double>(std::size_t{2} * ghosts * width);
}

/// One element's values of a chunk of nodes.
template <class Value>
SEICHE_INLINE Points<Value> gather(const Matrix<double>& chunk, const Points<int>& nodes,
                                   int column) {
  Points<Value> values;
  for_points([&](int p)
                 SEICHE_INLINE_LAMBDA { values[p] = load_as<Value>(&chunk(nodes[p], column)); });
  return values;
}

}  // namespace seiche::transport
