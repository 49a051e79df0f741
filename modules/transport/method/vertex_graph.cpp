#include "modules/transport/method/vertex_graph.hpp"

#include <algorithm>
#include <numeric>

namespace seiche::transport {
namespace {

/// For each element, whether it is in one of the outermost rings of a regional mesh.
std::vector<bool> near_edge(const CubedSphere& sphere, int rings) {
  std::vector<bool> near(sphere.elements());
  if (sphere.elements() == 6 * sphere.ne() * sphere.ne()) return near;
  std::vector<int> found;
  for (int element = 0; element < sphere.elements(); ++element) {
    constexpr std::array on_each_side{1, 4, 7, 13};
    near[element] = std::ranges::any_of(on_each_side, [&](int point) {
      return sphere.coincident({element, point}).count == 1;
    });
    if (near[element]) found.push_back(element);
  }
  std::size_t next = 0;
  for (int ring = 1; ring < rings; ++ring) {
    for (const std::size_t end = found.size(); next < end; ++next) {
      for (const int other : sphere.neighbours(found[next])) {
        if (!near[other]) found.push_back(other);
        near[other] = true;
      }
    }
  }
  return near;
}

Corner corner_of(int ne, int cell, int element, int index) {
  Corner corner{element, index};
  const std::array place{cell % ne, cell / ne % ne};
  for (int along = 0; along < 2; ++along) {
    const auto straight = [&](int side) {
      return place[along] + side > 0 && place[along] + side < ne;
    };
    corner.axis[along] = (cell / (ne * ne) + along) % 3;
    if (straight(index >> along & 1))
      corner.share[along] = straight(0) && straight(1) ? 0.25F : 0.5F;
  }
  return corner;
}

}  // namespace

VertexGraph::VertexGraph(const CubedSphere& sphere, const Subdomain& subdomain, int open_rings)
    : of_element(subdomain.elements_in_reach) {
  constexpr AtCorners<int> corner_points{corner_point(0), corner_point(1), corner_point(2),
                                         corner_point(3)};
  std::vector<int> vertex_at(subdomain.nodes_in_reach, -1);
  for (int node = 0; node < subdomain.nodes_in_reach; ++node) {
    if (std::ranges::count(corner_points, subdomain.nodes[node].point) == 0) continue;
    const int v = vertex_at[node] = static_cast<int>(vertices.size());
    vertices.push_back({node, false, {v, v, v, v}});
    if (node < subdomain.owned_nodes) ++owned;
  }

  const std::vector<bool> open = near_edge(sphere, open_rings);
  std::vector<int> along_curve(subdomain.elements_in_reach);
  std::iota(along_curve.begin(), along_curve.end(), 0);
  std::ranges::sort(along_curve, {}, [&](int e) { return subdomain.elements[e]; });
  for (const int e : along_curve) {
    std::ranges::transform(corner_points, of_element[e].begin(),
                           [&](int point) { return vertex_at[subdomain.points[e][point]]; });
    for (int c = 0; c < element_corners; ++c) {
      const int v = of_element[e][c];
      Vertex& vertex = vertices[v];
      vertex.open = vertex.open || open[subdomain.elements[e]];
      const Corner corner = corner_of(sphere.ne(), sphere.cell(subdomain.elements[e]), e, c);
      *std::ranges::find(vertex.corners, -1, &Corner::element) = corner;
      for (int along = 0; along < 2; ++along) {
        const int other = of_element[e][c ^ (1 << along)];
        if (std::ranges::count(vertex.neighbours, other) > 0) continue;
        const auto slot = std::ranges::find(vertex.neighbours, v) - vertex.neighbours.begin();
        vertex.neighbours.at(slot) = other;
        vertex.axes.at(slot) = corner.axis.at(along);
      }
    }
  }
}

}  // namespace seiche::transport
