// Cuts a mesh of tetrahedra along planes that are normal to the axes, and mends the thin elements
// that this leaves. Nodes near a plane move onto it, as in isosurface stuffing (Labelle and
// Shewchuk 2007, ACM Trans. Graph. 26), and edges that still cross it are split. Nodes of thin
// elements are then merged with a neighbour, or moved, within the planes that they lie on.
#pragma once

#include <cstdint>
#include <vector>

#include "modules/wave/method/tetrahedron.hpp"

namespace seiche::wave {

class PlaneCutter {
 public:
  struct Node {
    Vec3 position;
    /// The length that its edges should have.
    double size = 0;
    /// A bit for each of the slanting planes that it must stay on.
    std::uint8_t slanting = 0;
    /// By axis: whether it lies on a cut.
    std::array<bool, 3> on_cut = {};
    /// Whether it moves for nothing but to meet a cut.
    bool pinned = false;
  };
  using Element = std::array<int, 4>;
  enum class Keep : std::uint8_t { both_sides, below, above };

  /// `normals` are those of the slanting planes, which the elements must follow already.
  PlaneCutter(std::vector<Node> nodes, std::vector<Element> elements, std::vector<Vec3> normals);

  void cut(int axis, double coordinate, Keep keep);
  /// After all cuts.
  void mend();

  const std::vector<Node>& nodes() const { return nodes_; }
  std::vector<Element> elements() const;
  Tetrahedron shape(const Element& element) const;

 private:
  static constexpr int gone = -1;

  /// The square of its nodes' least size over its thickness; infinite if it is inside out.
  double thinness(const Element& element) const;
  /// Of the elements at a node.
  double worst_at(int node) const;
  double penalty_at(int node) const;
  /// The part of a direction in which the node is free to move.
  Vec3 freedom(const Node& node, Vec3 direction) const;
  std::vector<int> neighbours(int node) const;

  void snap(int node, int axis, double coordinate);
  void split(int a, int b, int axis, double coordinate);
  void remove(int element);
  bool merge(int node);
  void move(int node);

  std::vector<Node> nodes_;
  std::vector<Element> elements_;
  std::vector<Vec3> normals_;
  /// The elements at each node.
  std::vector<std::vector<int>> around_;
};

}  // namespace seiche::wave
