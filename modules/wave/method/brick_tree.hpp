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

  /// A brick's edges may be `scale` times the box's `size_within`. Refuses at once if the elements
  /// would not fit in the memory of so many ranks.
  BrickTree(const MeshedBox& box, double scale, int ranks);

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
  void place_rows();
  /// The plane at which to cut along each axis, or zero.
  Place cuts_of(const Brick& brick) const;
  void divide(std::size_t node);
  void collect(std::size_t node, const Brick& brick, std::vector<Brick>& found) const;

  const MeshedBox& box_;
  double scale_;
  std::array<std::vector<double>, 3> planes_;
  /// Along each axis, runs of so many of the finest bricks halve evenly all the way down.
  Place runs_ = {1, 1, 1};
  std::vector<int> horizons_;
  std::vector<Node> nodes_;
  std::vector<Brick> bricks_;
};

}  // namespace seiche::wave
