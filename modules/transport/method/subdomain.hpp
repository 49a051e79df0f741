// One rank's stretch of the space-filling curve, numbered locally.
#pragma once

#include <array>
#include <vector>

#include "modules/transport/method/cubed_sphere.hpp"

namespace seiche::transport {

/// A node on the edges of up to four elements.
struct SharedNode {
  int node;
  /// Rows of an array of edge points, in the curve's order whatever the rank; -1 where unused.
  std::array<int, 4> edge_rows;
};

/// What the sizes of a rank's arrays follow from.
struct SubdomainSizes {
  int sphere_elements = 0;
  int own_elements = 0;
  int local_elements = 0;     ///< with the ghosts
  int elements_in_reach = 0;  ///< those whose nodes are held
  int owned_nodes = 0;
  int touched_nodes = 0;  ///< by own elements
  int nodes_in_reach = 0;
  int ghost_point_count = 0;  ///< other ranks' element points at the touched nodes
  double south = 0;           ///< the latitudes that the touched nodes span, in radians
  double north = 0;
  bool regional = false;

  int ghost_elements() const { return local_elements - own_elements; }
  int ghost_nodes() const { return nodes_in_reach - owned_nodes; }
  int edge_nodes() const { return touched_nodes - (element_points - edge_points) * own_elements; }
};

/// A rank's own elements, which are its even_share of the curve, and then ring by ring the others
/// around them.
struct LocalElements : SubdomainSizes {
  /// Takes `reach` rings, but at least one.
  LocalElements(const CubedSphere& sphere, int ranks, int rank, int reach);

  bool owns(int element) const {
    return element >= first_element && element < first_element + own_elements;
  }

  int first_element;
  std::vector<int> elements;                   ///< places along the curve
  std::vector<std::array<int, 8>> neighbours;  ///< of each own element; padded with itself
  std::vector<int> work_order;                 ///< own elements, those on the border first
  int border_elements = 0;                     ///< own elements that touch another rank's
};

/// Adds the nodes. The owned ones come first, element by element; then the rest of those that own
/// elements touch; then those of the `reach` rings.
struct Subdomain : LocalElements {
  Subdomain(const CubedSphere& sphere, int ranks, int rank, int reach);

  /// The touched node at a point of any element, or -1.
  int find_node(const CubedSphere& sphere, ElementPoint place) const;

  std::vector<Points<int>> points;  ///< the nodes of each element within reach
  std::vector<ElementPoint> nodes;  ///< each node's owner
  std::vector<int> first_node;      ///< own element e owns [first_node[e], first_node[e + 1])
  std::vector<Vec3> positions;      ///< of the touched nodes, on the unit sphere
  std::vector<int> rim;             ///< those of them outside the sphere's region

  std::vector<ElementPoint> ghost_points;  ///< their rows follow the own elements' edge rows
  std::vector<SharedNode> shared_nodes;

 private:
  void number_nodes(const CubedSphere& sphere);
  void find_shared_nodes(const CubedSphere& sphere);
};

/// What a Subdomain would come to, found without numbering its nodes.
struct PredictedSubdomain : SubdomainSizes {
  PredictedSubdomain(const CubedSphere& sphere, int ranks, int rank, int reach);

  int sent_points = 0;  ///< the own element points that other ranks have ghosts of, once for each
  int sent_nodes = 0;   ///< likewise the owned nodes
  int neighbour_ranks = 0;
};

}  // namespace seiche::transport
