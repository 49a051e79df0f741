#include "modules/ensemble/method/transform_nodes.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdint>
#include <map>
#include <unordered_map>
#include <utility>

namespace seiche::ensemble {
namespace {

constexpr int levels_per_half_width = 4;

template <class Position>
using Weights = std::vector<std::pair<Position, double>>;

/// Lagrange's weights for the nodes on either side of an index, and for the next beyond each if it
/// is a whole stride away.
Weights<std::size_t> cubic_weights(std::size_t at, std::size_t size, std::size_t stride) {
  const std::size_t below = at - at % stride;
  if (at == below || at + 1 == size) return {{at, 1}};
  Weights<std::size_t> nodes{{below, 1}, {std::min(below + stride, size - 1), 1}};
  if (below > 0) nodes.emplace_back(below - stride, 1);
  if (below + 2 * stride < size) nodes.emplace_back(below + 2 * stride, 1);
  const auto apart = [](std::size_t a, std::size_t b) {
    return static_cast<double>(a) - static_cast<double>(b);
  };
  for (auto& [node, weight] : nodes) {
    for (const auto& other : nodes)
      weight *= other.first == node ? 1 : apart(at, other.first) / apart(node, other.first);
  }
  return nodes;
}

Weights<double> linear_weights(double at, double step) {
  if (!std::isfinite(at)) return {{observations::missing, 1}};
  const double below = std::floor(at / step);
  const double share = at / step - below;
  return {{below * step, 1 - share}, {(below + 1) * step, share}};
}

/// A column that may hold nodes.
struct Site {
  Vec3 point;
  std::map<std::uint64_t, int> nodes = {};  ///< by the bits of their levels
};

/// Finds the sites around each column.
class Stencils {
 public:
  Stencils(const Grid& grid, const DistanceMetric& metric, const NodeSpacing& spacing)
      : grid_(grid), metric_(metric), spacing_(spacing) {}

  /// Copies of a column, as at a seam or a fold, take those of their original and so stay equal to
  /// it. A column is its own site where one of the others has no coordinates or is out of reach.
  Weights<Site*> around(std::size_t column) {
    column = grid_.original(column);
    const std::size_t width = grid_.width();
    const Vec3 point = grid_.point(column);
    const auto in_row = cubic_weights(column % width, width, spacing_.stride);
    Weights<Site*> found;
    found.reserve(4 * in_row.size());
    for (const auto& [j, across] : cubic_weights(column / width, grid_.rows(), spacing_.stride)) {
      for (const auto& [i, along] : in_row) {
        found.emplace_back(site(j * width + i), across * along);
        if (!(metric_.chord(point, found.back().first->point) <= spacing_.reach))
          return {{site(column), 1}};
      }
    }
    return found;
  }

 private:
  Site* site(std::size_t column) {
    const auto [entry, is_new] = sites_.try_emplace(column);
    if (is_new) entry->second.point = grid_.point(column);
    return &entry->second;
  }

  const Grid& grid_;
  DistanceMetric metric_;
  NodeSpacing spacing_;
  std::unordered_map<std::size_t, Site> sites_;
};

}  // namespace

NodeSpacing::NodeSpacing(const LocationExtremes& extremes, int columns)
    : stride(columns),
      reach(extremes.horizontal_scale > 0 ? 2 / extremes.horizontal_scale : unlimited),
      level(extremes.vertical_scale > 0 ? 1 / (levels_per_half_width * extremes.vertical_scale)
                                        : unlimited) {}

TransformNodes::TransformNodes(const Layout& layout, const Grid& grid,
                               std::span<const std::size_t> columns, std::span<const double> levels,
                               const NodeSpacing& spacing, std::size_t tile, std::size_t enough) {
  Stencils stencils(grid, layout.metric(), spacing);
  for (std::size_t k = 0; k < columns.size(); ++k) {
    if (k % tile == 0 && (points.size() >= enough || corners.size() >= enough_corners)) break;
    const auto vertical =
        linear_weights(levels.empty() ? observations::missing : levels[k], spacing.level);
    for (const auto& [site, weight] : stencils.around(columns[k])) {
      for (const auto& [level, share] : vertical) {
        const auto [node, is_new] =
            site->nodes.try_emplace(std::bit_cast<std::uint64_t>(level), points.size());
        if (is_new) {
          points.push_back(site->point);
          node_levels.push_back(level);
        }
        corners.push_back({node->second, weight * share});
      }
    }
    starts.push_back(static_cast<int>(corners.size()));
  }
  while (starts.size() % tile != 1 % tile) starts.push_back(starts.back());
}

}  // namespace seiche::ensemble
