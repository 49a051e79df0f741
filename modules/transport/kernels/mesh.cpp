#include "modules/transport/kernels/mesh.hpp"

namespace seiche::transport {
namespace {

/// The ghosts stand for the given points of other ranks' elements, and have the local indices from
/// `first` on. index(e, p) is the local index that stands for a point of an own element.
template <class Index>
IndexMap map_of(const Mesh& mesh, std::span<const ElementPoint> places, int first,
                const Index& index) {
  std::vector<Ghost> ghosts;
  for (const auto [element, point] : places) {
    ghosts.push_back({GlobalIndex{element} * element_points + point, first++,
                      even_share_owner(mesh.sphere.elements(), mesh.comm.size(), element)});
  }
  return {mesh.comm, ghosts, [&](GlobalIndex id) {
            return index(static_cast<int>(id / element_points) - mesh.subdomain.first_element,
                         static_cast<int>(id % element_points));
          }};
}

std::vector<ElementPoint> ghost_elements(const Subdomain& subdomain) {
  std::vector<ElementPoint> places;
  for (const int element : std::span(subdomain.elements).subspan(subdomain.own_elements)) {
    places.push_back({element, 0});
  }
  return places;
}

}  // namespace

MeshArrays::MeshArrays(ArrayList& list, const SubdomainSizes& n, int sum_columns)
    : metric(list.unset<MetricTerms>("metric terms", n.own_elements)),
      stiffness(list.unset<Stiffness>("stiffness", n.own_elements)),
      points(list.unset<Points<int>>("element nodes", n.elements_in_reach)),
      neighbours(list.unset<std::array<int, 8>>("element neighbours", n.own_elements)),
      turns(list.unset<Turn>("element order", n.own_elements + 3)),
      first_node(list.unset<int>("first owned nodes", n.own_elements + 1)),
      shared_nodes(list.unset<SharedNode>("shared nodes", n.edge_nodes())),
      position(list.unset<Vec3>("node positions", n.touched_nodes)),
      area(list.unset<double>("node areas", n.touched_nodes)),
      edge_values(Matrix<double>(list, "edge values",
                                 n.own_elements * edge_points + n.ghost_point_count, sum_columns)
                      .values) {
  count_exchange(list, n.ghost_point_count, sum_columns);
}

double Mesh::host_bytes(const SubdomainSizes& n) {
  ArrayList list(ArrayList::Mode::count);
  list.count<int>(std::size_t{2} * n.sphere_elements);  // the curve and its inverse
  list.count<Points<int>>(n.elements_in_reach);
  list.count<std::array<int, 8>>(n.own_elements);
  list.count<ElementPoint>(n.nodes_in_reach);
  list.count<Vec3>(n.touched_nodes);
  list.count<double>(n.touched_nodes);
  list.count<SharedNode>(std::size_t{2} * n.edge_nodes());  // in two orders
  return list.bytes();
}

Mesh::Mesh(const Communicator& communicator, int ne, int reach, int sum_columns,
           const Region& region)
    : comm(communicator),
      sphere(ne, region, reach),
      subdomain(sphere, comm.size(), comm.rank(), reach),
      sum_order(subdomain, on_gpu ? 0 : Device().concurrency()),
      host_area(subdomain.touched_nodes),
      rim(to_device("rim", subdomain.rim)),
      element_ghosts(map_of(*this, ghost_elements(subdomain), subdomain.own_elements,
                            [](int e, int /*p*/) { return e; })),
      edge_ghosts(
          map_of(*this, subdomain.ghost_points, subdomain.own_elements * edge_points, edge_row)),
      node_ghosts(map_of(*this, std::span(subdomain.nodes).subspan(subdomain.owned_nodes),
                         subdomain.owned_nodes,
                         [&](int e, int p) { return subdomain.points[e][p]; })),
      sums(comm) {
  std::vector<MetricTerms> metrics(subdomain.own_elements);
  std::vector<Stiffness> tensors(subdomain.own_elements);
  for (int e = 0; e < subdomain.own_elements; ++e) {
    metrics[e] = sphere.metric(subdomain.elements[e]);
    tensors[e] = stiffness_of(metrics[e]);
  }
  for (int node = 0; node < subdomain.touched_nodes; ++node) {
    for (const auto [element, point] : sphere.coincident(subdomain.nodes[node])) {
      host_area[node] += subdomain.owns(element)
                             ? metrics[element - subdomain.first_element].area[point]
                             : sphere.metric(element).area[point];
    }
  }
  MeshArrays::operator=(allocate<MeshArrays>(subdomain, sum_columns));
  copy_to_device(metric, metrics);
  copy_to_device(stiffness, tensors);
  copy_to_device(points, subdomain.points);
  copy_to_device(neighbours, subdomain.neighbours);
  copy_to_device(turns, sum_order.turns);
  copy_to_device(first_node, subdomain.first_node);
  copy_to_device(shared_nodes, sum_order.shared_nodes);
  copy_to_device(position, subdomain.positions);
  copy_to_device(area, host_area);
}

}  // namespace seiche::transport
