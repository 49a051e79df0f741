// Divides the state among ranks by recursive coordinate bisection, and cuts a rank's part into
// subdomains that fit its memory.
#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "modules/ensemble/kernels/local_ensemble.hpp"
#include "modules/ensemble/method/layout.hpp"
#include "modules/ensemble/method/sphere_tree.hpp"

namespace seiche::ensemble {

struct Share {
  Subdomain subdomain;
  int rank;
  double cost;  ///< in updates of one state value by one observation
  std::size_t bytes;
};

/// A footprint is the sphere that an observation reaches.
struct SampledFootprints {
  static constexpr std::int64_t enough = 2000;

  std::vector<Sphere> spheres = {};
  double weight = 1;  ///< the observations that each stands for
};

/// Each grid is bisected so that all ranks get the same estimated cost, which makes parts small
/// where observations cluster and large over land. Every rank computes the same partition on its
/// own.
class Partition {
 public:
  /// Reading and writing a value costs about as much as this many updates.
  static constexpr double cost_of_files = 100;

  Partition(const Layout& layout, const SampledFootprints& footprints, Statistic last, int ranks,
            std::size_t memory_bytes);

  const std::vector<Share>& shares() const { return shares_; }
  /// The index of the share that holds a column.
  int share_of(int grid, std::size_t column) const;

  /// A rank's shares, in groups that fit in memory together.
  std::vector<std::vector<int>> rounds(int rank) const;

 private:
  class CostMap;
  struct Node {
    bool cuts_rows = false;
    std::size_t cut = 0;  ///< the first row or position of the second part
    int first_part = -1;  ///< the second follows it; -1 in a leaf
    int share = -1;
  };

  void divide(int root, const CostMap& costs, std::size_t column_bytes);

  const Layout* layout_;
  std::size_t memory_bytes_;
  std::vector<Node> nodes_;  // begins with the grids' roots
  std::vector<Share> shares_;
  std::vector<std::vector<int>> shares_by_rank_;
};

}  // namespace seiche::ensemble
