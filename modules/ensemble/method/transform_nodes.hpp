// Where the LETKF makes transforms when it has a stride, and how the columns between share them.
//
// A transform depends on its place and the observations, but not on the state there. So a node on
// land is as good as any, and each rank makes for itself those that lie beyond its subdomain.
#pragma once

#include <span>
#include <vector>

#include "modules/ensemble/method/observation_batch.hpp"

namespace seiche::ensemble {

struct NodeSpacing {
  NodeSpacing(const LocationExtremes& extremes, int columns);

  int stride;
  double reach;  ///< of the narrowest taper; no column takes from a node beyond it
  double level;  ///< between nodes where levels vary; infinite without vertical tapers
};

struct Corner {
  int node;
  double weight;
};

/// Nodes for a run of a subdomain's columns. They are every stride-th row and position in the row,
/// and the last of each. Where levels vary, they lie at multiples of NodeSpacing::level.
struct TransformNodes {
  /// Takes whole tiles of `columns`, as the grid counts them, while it has under `enough` nodes.
  /// `levels` has one for each column, or none if levels do not vary.
  TransformNodes(const Layout& layout, const Grid& grid, std::span<const std::size_t> columns,
                 std::span<const double> levels, const NodeSpacing& spacing, std::size_t tile,
                 std::size_t enough);

  /// It also stops at so many.
  static constexpr std::size_t enough_corners = std::size_t{1} << 22;

  std::vector<Corner> corners;
  std::vector<int> starts{0};  ///< of each column's corners, in whole tiles, and their end
  std::vector<Vec3> points;
  std::vector<double> node_levels;  ///< NaN for none
};

}  // namespace seiche::ensemble
