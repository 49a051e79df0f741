#include "modules/transport/method/subdomain.hpp"

#include <algorithm>
#include <map>
#include <numeric>
#include <set>
#include <span>
#include <unordered_map>

#include "core/base/index.hpp"

namespace seiche::transport {

LocalElements::LocalElements(const CubedSphere& sphere, int ranks, int rank, int reach)
    : first_element(static_cast<int>(even_share(sphere.elements(), ranks, rank).begin)) {
  sphere_elements = sphere.elements();
  regional = !sphere.region().is_global();
  own_elements = static_cast<int>(even_share(sphere_elements, ranks, rank).size());
  elements.resize(own_elements);
  std::iota(elements.begin(), elements.end(), first_element);
  std::unordered_map<int, int> ghosts;
  const auto local = [&](int element) {
    if (owns(element)) return element - first_element;
    const auto [entry, is_new] = ghosts.try_emplace(element, static_cast<int>(elements.size()));
    if (is_new) elements.push_back(element);
    return entry->second;
  };
  neighbours.resize(own_elements);
  for (int e = 0; e < own_elements; ++e) {
    neighbours[e].fill(e);
    std::ranges::transform(sphere.neighbours(first_element + e), neighbours[e].begin(), local);
  }
  std::size_t next = own_elements;
  for (int ring = 1; ring < reach && next < elements.size(); ++ring) {
    for (const std::size_t end = elements.size(); next < end; ++next) {
      std::ranges::for_each(sphere.neighbours(elements[next]), local);
    }
  }
  local_elements = static_cast<int>(elements.size());
  elements_in_reach = reach > 0 ? local_elements : own_elements;
  work_order.resize(own_elements);
  std::iota(work_order.begin(), work_order.end(), 0);
  const auto interior = std::stable_partition(work_order.begin(), work_order.end(), [&](int e) {
    return std::ranges::max(neighbours[e]) >= own_elements;
  });
  border_elements = static_cast<int>(interior - work_order.begin());
}

Subdomain::Subdomain(const CubedSphere& sphere, int ranks, int rank, int reach)
    : LocalElements(sphere, ranks, rank, reach) {
  number_nodes(sphere);
  find_shared_nodes(sphere);
  for (int node = 0; node < touched_nodes; ++node) {
    positions.push_back(sphere.position(nodes[node]));
    if (!sphere.region().holds(positions.back())) rim.push_back(node);
  }
  if (positions.empty()) return;
  const auto [lowest, highest] = std::ranges::minmax(positions, {}, &Vec3::z);
  south = to_angles(lowest).lat;
  north = to_angles(highest).lat;
}

int Subdomain::find_node(const CubedSphere& sphere, ElementPoint place) const {
  if (owns(place.element)) return points[place.element - first_element][place.point];
  for (const auto [element, point] : sphere.coincident(place)) {
    if (owns(element)) return points[element - first_element][point];
  }
  return -1;
}

void Subdomain::number_nodes(const CubedSphere& sphere) {
  points.resize(elements_in_reach);
  std::vector<std::pair<int*, ElementPoint>> unnumbered;
  const auto visit = [&](int e) {
    for (int p = 0; p < element_points; ++p) {
      const ElementPoint owner = sphere.coincident({elements[e], p}).owner();
      if (!owns(owner.element)) {
        unnumbered.emplace_back(&points[e][p], owner);
      } else if (owner.element != elements[e]) {
        points[e][p] = points[owner.element - first_element][owner.point];
      } else {
        points[e][p] = static_cast<int>(nodes.size());
        nodes.push_back(owner);
      }
    }
  };
  std::map<ElementPoint, int> ghosts;
  const auto number_ghosts = [&] {
    for (const auto& [number, owner] : unnumbered) {
      const auto [entry, is_new] = ghosts.try_emplace(owner, static_cast<int>(nodes.size()));
      if (is_new) nodes.push_back(owner);
      *number = entry->second;
    }
    unnumbered.clear();
  };

  first_node.push_back(0);
  for (int e = 0; e < own_elements; ++e) {
    visit(e);
    first_node.push_back(static_cast<int>(nodes.size()));
  }
  owned_nodes = first_node.back();
  number_ghosts();
  touched_nodes = static_cast<int>(nodes.size());
  for (int e = own_elements; e < elements_in_reach; ++e) visit(e);
  number_ghosts();
  nodes_in_reach = static_cast<int>(nodes.size());
}

void Subdomain::find_shared_nodes(const CubedSphere& sphere) {
  const int own_edge_rows = own_elements * edge_points;
  for (int node = 0; node < touched_nodes; ++node) {
    if (!on_edge(nodes[node].point)) continue;
    SharedNode shared_node{node, {-1, -1, -1, -1}};
    std::ranges::transform(sphere.coincident(nodes[node]), shared_node.edge_rows.begin(),
                           [&](auto place) {
                             if (owns(place.element))
                               return edge_row(place.element - first_element, place.point);
                             ghost_points.push_back(place);
                             return own_edge_rows + static_cast<int>(ghost_points.size()) - 1;
                           });
    shared_nodes.push_back(shared_node);
  }
  ghost_point_count = static_cast<int>(ghost_points.size());
}

PredictedSubdomain::PredictedSubdomain(const CubedSphere& sphere, int ranks, int rank, int reach) {
  // Each of an element's points counts as its share of a node: 4 + 8 / 2 + 4 / 4.
  constexpr int nodes_per_element = 9;
  if (ranks == 1 && sphere.region().is_global()) {
    // in no time, so that a run that is far too large is refused at once
    const int elements = sphere.elements();
    const auto nodes = static_cast<int>(sphere.nodes());
    SubdomainSizes::operator=
        ({elements, elements, elements, elements, nodes, nodes, nodes, 0, -pi / 2, pi / 2});
    return;
  }
  const LocalElements local(sphere, ranks, rank, reach);
  SubdomainSizes::operator=(local);
  const auto owner = [&](int element) { return even_share_owner(sphere_elements, ranks, element); };
  std::set<int> others;
  for (int e = own_elements; e < local_elements; ++e) others.insert(owner(local.elements[e]));
  neighbour_ranks = static_cast<int>(others.size());

  touched_nodes = owned_nodes = nodes_per_element * (own_elements - local.border_elements);
  double ghost_points = 0;
  double border_nodes = 0;
  double owned_border_nodes = 0;
  for (int turn = 0; turn < local.border_elements; ++turn) {
    for (int point = 0; point < element_points; ++point) {
      const Coincident node = sphere.coincident({local.elements[local.work_order[turn]], point});
      int own_points = 0;
      int last_rank = rank;
      for (const ElementPoint place : node) {
        own_points += local.owns(place.element);
        if (local.owns(place.element) || owner(place.element) == last_rank) continue;
        last_rank = owner(place.element);
        ++sent_points;
      }
      border_nodes += 1.0 / own_points;
      if (local.owns(node.owner().element)) owned_border_nodes += 1.0 / own_points;
      ghost_points += 1.0 * (node.count - own_points) / own_points;
    }
  }
  touched_nodes += static_cast<int>(std::lround(border_nodes));
  owned_nodes += static_cast<int>(std::lround(owned_border_nodes));
  const int nodes_of_rings = nodes_per_element * (elements_in_reach - own_elements);
  nodes_in_reach = touched_nodes + nodes_of_rings;
  // The others' rings on this rank are about as large as its own on them. The nodes of the border
  // add to that, where this rank owns them.
  const int beyond_shares = touched_nodes + owned_nodes - 2 * nodes_per_element * own_elements;
  sent_nodes = nodes_of_rings + beyond_shares;
  ghost_point_count = static_cast<int>(std::lround(ghost_points));

  if (own_elements == 0) return;
  const auto height = [&](int element) { return sphere.position({element, 0}).z; };
  const auto [lowest, highest] =
      std::ranges::minmax(std::span(local.elements).first(own_elements), {}, height);
  south = std::asin(height(lowest));
  north = std::asin(height(highest));
}

}  // namespace seiche::transport
