#pragma once

#include "modules/wave/box/meshed_box.hpp"

namespace seiche::wave {

/// A box without its matched layer, halved again and again along the axes on which a brick is
/// longer than wanted. No brick crosses a horizon. Every rank holds the whole tree.
class BrickTree {
 public:
  /// The numbers of a plane along each axis.
  using Place = std::array<int, 3>;
  struct Brick {
    Place low;
    Place high;
  };

  /// Each corner is a corner of a brick, or the middle of a rectangle or a brick: the mean of the
  /// corners of a Brick that may have no extent.
  using Element = std::array<Brick, 4>;
  using Sizes = std::function<double(const Bounds& region)>;

  /// By the box's `size_within`. Refuses at once if the elements would not fit in the memory of so
  /// many ranks.
  BrickTree(const MeshedBox& box, int ranks);
  /// On an even lattice with `half` steps to each side of the origin, which is a power of two. The
  /// plane z = 0 is a horizon.
  BrickTree(Vec3 step, int half, Sizes size_within);

  /// Neighbours in the list lie near each other.
  const std::vector<Brick>& bricks() const { return bricks_; }
  const std::vector<double>& planes(int axis) const { return planes_[axis]; }
  /// In flat coordinates.
  Vec3 position(const Place& place) const {
    return {planes_[0][place[0]], planes_[1][place[1]], planes_[2][place[2]]};
  }
  bool is_horizon(int plane) const { return std::ranges::binary_search(horizons_, plane); }
  /// The bricks that have a point in common with this one, itself included.
  std::vector<Brick> touching(const Brick& brick) const;

 private:
  struct Node {
    Brick brick;
    int children = 0;
    std::size_t first_child = 0;
  };

  double wanted_edge(const Bounds& region) const;
  /// Those wanted at points throughout the box, ascending.
  std::vector<double> sampled_edges() const;
  void place_columns(int axis, double finest, double usual, double longest);
  void place_rows(const std::vector<Horizon>& horizons);
  void divide_all();
  /// The plane at which to cut along each axis, or zero.
  Place cuts_of(const Brick& brick) const;
  void divide(std::size_t node);
  void collect(std::size_t node, const Brick& brick, std::vector<Brick>& found) const;

  Bounds inner_;
  Sizes size_within_;
  std::array<std::vector<double>, 3> planes_;
  /// Along each axis, runs of so many of the finest bricks halve evenly all the way down.
  Place runs_ = {1, 1, 1};
  std::vector<int> horizons_;
  std::vector<Node> nodes_;
  std::vector<Brick> bricks_;
};

/// The tetrahedra of one brick, some of which reach into its neighbours.
std::vector<BrickTree::Element> elements_of(const BrickTree& tree, const BrickTree::Brick& brick);

}  // namespace seiche::wave
