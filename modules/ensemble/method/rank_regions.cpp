#include "modules/ensemble/method/rank_regions.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <utility>

#include "core/base/index.hpp"

namespace seiche::ensemble {
namespace {

constexpr int branches = 1 << SphereTree::branching_bits;

}  // namespace

std::vector<RankSphere> spheres_of_rank(const Layout& layout, const Partition& partition, int rank,
                                        int ranks) {
  constexpr int spheres_of_all_ranks = 1 << 17;
  constexpr std::size_t least_columns = 16;
  std::vector<Vec3> points;
  for (const Share& share : partition.shares()) {
    const Grid& grid = layout.grids[share.subdomain.grid];
    for (std::size_t c = 0; share.rank == rank && c < share.subdomain.columns(); ++c) {
      const Vec3 point = grid.point(share.subdomain.grid_column(c, grid.width()));
      if (std::isfinite(point.x + point.y + point.z)) points.push_back(point);
    }
  }
  std::vector<RankSphere> spheres;
  if (points.empty()) return spheres;
  const std::size_t most = std::clamp(spheres_of_all_ranks / ranks, 16, 1024);
  const auto tile = static_cast<int>(std::max(ceil_div(points.size(), most), least_columns));
  const SphereTree tree = make_sphere_tree(points, tile);
  for (const Sphere& sphere : tree.layers[0]) spheres.push_back({sphere, rank});
  return spheres;
}

RankRegions::RankRegions(const DistanceMetric& metric, std::vector<RankSphere> spheres)
    : metric_(metric), spheres_(std::move(spheres)) {
  std::vector<Vec3> centres;
  std::vector<double> radii;
  for (const auto& [sphere, rank] : spheres_) {
    centres.push_back(sphere.centre);
    radii.push_back(sphere.radius);
  }
  tree_ = make_sphere_tree(centres, branches, radii);
  for (int layer = 0; layer < std::ssize(tree_.layers); ++layer) {
    ranks_.emplace_back(tree_.layers[layer].size());
    for (std::size_t node = 0; node < ranks_[layer].size(); ++node) {
      std::vector<int>& ranks = ranks_[layer][node];
      const IndexRange children = children_of(layer, node);
      for (GlobalIndex c = children.begin; c < children.end; ++c) {
        if (layer == 0) ranks.push_back(spheres_[tree_.order[c]].rank);
        if (layer > 0) std::ranges::copy(ranks_[layer - 1][c], std::back_inserter(ranks));
      }
      std::ranges::sort(ranks);
      ranks.erase(std::unique(ranks.begin(), ranks.end()), ranks.end());
    }
  }
}

IndexRange RankRegions::children_of(int layer, std::size_t node) const {
  const GlobalIndex all = layer == 0 ? std::ssize(spheres_) : std::ssize(tree_.layers[layer - 1]);
  const auto first = static_cast<GlobalIndex>(node * branches);
  return {first, std::min(first + branches, all)};
}

const Sphere& RankRegions::child(int layer, GlobalIndex index) const {
  return layer == 0 ? spheres_[tree_.order[index]].sphere : tree_.layers[layer - 1][index];
}

void RankRegions::search_nearest(const Vec3& point, int layer, std::size_t node, double& least,
                                 int& found) const {
  const IndexRange children = children_of(layer, node);
  std::array<double, branches> distances{};
  for (GlobalIndex n = 0; n < children.size(); ++n)
    distances[n] = metric_.chord(point, child(layer, children.begin + n).centre);
  const auto closest =
      std::min_element(distances.begin(), distances.begin() + children.size()) - distances.begin();
  if (layer == 0) {
    if (distances[closest] < least) found = tree_.order[children.begin + closest];
    least = std::min(least, distances[closest]);
    return;
  }
  for (GlobalIndex step = 0; step < children.size(); ++step) {
    const GlobalIndex n = (closest + step) % children.size();
    if (distances[n] - child(layer, children.begin + n).radius < least)
      search_nearest(point, layer - 1, children.begin + n, least, found);
  }
}

int RankRegions::nearest(const Vec3& point) const {
  double least = unlimited;
  int found = 0;
  search_nearest(point, static_cast<int>(tree_.layers.size()) - 1, 0, least, found);
  return found;
}

void RankRegions::search_reached(const Sphere& footprint, int layer, std::size_t node,
                                 std::size_t first, std::vector<int>& ranks) const {
  const std::vector<int>& within = ranks_[layer][node];
  const auto is_known = [&](int rank) {
    return std::ranges::count(std::span(ranks).subspan(first), rank) > 0;
  };
  const IndexRange children = children_of(layer, node);
  for (GlobalIndex c = children.begin; c < children.end; ++c) {
    if (within.size() == 1 && is_known(within[0])) return;
    const Sphere& sphere = child(layer, c);
    const double apart = metric_.chord(footprint.centre, sphere.centre);
    if (apart > footprint.radius + sphere.radius) continue;
    if (layer > 0 && apart + sphere.radius > footprint.radius) {
      search_reached(footprint, layer - 1, c, first, ranks);
      continue;
    }
    const std::span<const int> reached =
        layer > 0 ? std::span(ranks_[layer - 1][c]) : std::span(&spheres_[tree_.order[c]].rank, 1);
    ranks.insert(ranks.end(), reached.begin(), reached.end());
  }
}

void RankRegions::find_reached(const Sphere& footprint, std::vector<int>& ranks) const {
  const std::ptrdiff_t first = std::ssize(ranks);
  search_reached(footprint, static_cast<int>(tree_.layers.size()) - 1, 0, first, ranks);
  std::sort(ranks.begin() + first, ranks.end());
  ranks.erase(std::unique(ranks.begin() + first, ranks.end()), ranks.end());
}

}  // namespace seiche::ensemble
