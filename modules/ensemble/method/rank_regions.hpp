// Where each rank's columns lie, as bounding spheres, and so which ranks an observation reaches.
#pragma once

#include <span>
#include <vector>

#include "core/base/index.hpp"
#include "modules/ensemble/method/partition.hpp"

namespace seiche::ensemble {

struct RankSphere {
  Sphere sphere;
  int rank;
};

/// Those around the columns of one of so many ranks.
std::vector<RankSphere> spheres_of_rank(const Layout& layout, const Partition& partition, int rank,
                                        int ranks);

/// Threads may search at once.
class RankRegions {
 public:
  /// There must be at least one sphere.
  RankRegions(const DistanceMetric& metric, std::vector<RankSphere> spheres);

  /// The index of the sphere whose centre is nearest.
  int nearest(const Vec3& point) const;
  /// Appends each rank that has a sphere within the footprint, once.
  void find_reached(const Sphere& footprint, std::vector<int>& ranks) const;

 private:
  /// The children of a node are nodes of the layer below; those of layer 0 are slots of the order.
  IndexRange children_of(int layer, std::size_t node) const;
  const Sphere& child(int layer, GlobalIndex index) const;
  void search_nearest(const Vec3& point, int layer, std::size_t node, double& least,
                      int& found) const;
  void search_reached(const Sphere& footprint, int layer, std::size_t node, std::size_t first,
                      std::vector<int>& ranks) const;

  DistanceMetric metric_;
  std::vector<RankSphere> spheres_;
  SphereTree tree_;
  std::vector<std::vector<std::vector<int>>> ranks_;  // by layer and node: those within it
};

}  // namespace seiche::ensemble
