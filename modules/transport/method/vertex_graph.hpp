// The corners of the elements, and the element edges that join them.
#pragma once

#include <array>
#include <vector>

#include "modules/transport/method/subdomain.hpp"

namespace seiche::transport {

/// Corner c lies at ξ = ±1 by its lower bit, and at η = ±1 by its upper.
inline constexpr int element_corners = 4;

SEICHE_INLINE constexpr int corner_point(int c) { return c % 2 * 3 + c / 2 * 12; }

template <class Value>
using AtCorners = std::array<Value, element_corners>;

/// A corner of an element, as its vertex sees it. Every edge runs along one of the cube's three
/// axes.
struct Corner {
  int element = -1;  ///< -1 where unused
  int index = 0;
  /// Of ξ and η: the axis, and the corner's share in the element's second difference along it. That
  /// is zero where the line bends over an edge of the cube.
  std::array<int, 2> axis{};
  std::array<float, 2> share{};
};

/// The lists have the same order on any number of ranks.
struct Vertex {
  int node;
  bool open;                  ///< so near the edge of a regional mesh that air comes and goes
  AtCorners<int> neighbours;  ///< one edge away; padded with the vertex itself
  AtCorners<int> axes{};      ///< of those edges
  AtCorners<Corner> corners{};
};

/// The vertices of the elements in reach, those at owned nodes first.
struct VertexGraph {
  /// The subdomain reaches at least one ring. The outermost `open_rings` of a regional mesh are
  /// open.
  VertexGraph(const CubedSphere& sphere, const Subdomain& subdomain, int open_rings);

  /// A bound on their number, as each element has 4 inner nodes and at least 4 more on its edges.
  static int most_vertices(const SubdomainSizes& n) {
    return n.nodes_in_reach - 8 * n.elements_in_reach;
  }

  int owned = 0;
  std::vector<Vertex> vertices;  ///< the lists of those that are not owned may be incomplete
  std::vector<AtCorners<int>> of_element;
};

}  // namespace seiche::transport
