#include "modules/ensemble/method/partition.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "core/base/index.hpp"
#include "modules/ensemble/kernels/local_ensemble.hpp"

namespace seiche::ensemble {
namespace {

constexpr std::size_t most_patches = 4096;
constexpr std::size_t most_sampled_columns = std::size_t{1} << 18;

/// How many observations reach a typical column of a patch of a grid, judged by a sample of them.
double observations_near(const Sphere& patch, const Grid& grid, const DistanceMetric& metric,
                         const SampledFootprints& footprints) {
  const bool is_line = grid.rows() == 1 && grid.kind() != Grid::Kind::unstructured;
  double nearby = 0;
  for (const auto& [centre, reach] : footprints.spheres) {
    if (!(metric.chord(patch.centre, centre) < std::max(reach, patch.radius))) continue;
    const double covered = std::min(reach / patch.radius, 1.0);
    nearby += footprints.weight * (is_line ? covered : covered * covered);
  }
  return nearby;
}

std::array<Subdomain, 2> cut_in_two(const Subdomain& subdomain, bool cuts_rows,
                                    std::size_t first_size) {
  std::array parts{subdomain, subdomain};
  const auto size = cuts_rows ? &Subdomain::rows : &Subdomain::width;
  parts[0].*size = first_size;
  parts[1].*size -= first_size;
  parts[1].*(cuts_rows ? &Subdomain::first_row : &Subdomain::first_x) += first_size;
  return parts;
}

}  // namespace

/// The cost of a column, estimated in cells: rectangles of the grid's indices.
class Partition::CostMap {
 public:
  CostMap(const Layout& layout, int number, const SampledFootprints& footprints) {
    const Grid& grid = layout.grids[number];
    count_observations(grid, layout.metric(), footprints);
    if (number < std::ssize(layout.wet_shares) &&
        layout.wet_shares[number].size() == grid.columns())
      leave_out_land(grid, layout.wet_shares[number]);
    const int layers = layout.layers(number);
    for (double& cost : costs_) cost = layers * (cost_of_files + cost);
  }

  double of(const Subdomain& subdomain) const {
    const auto overlap = [](std::size_t cell, std::size_t size, std::size_t first,
                            std::size_t count) {
      return static_cast<double>(std::min((cell + 1) * size, first + count) -
                                 std::max(cell * size, first));
    };
    double cost = 0;
    for (std::size_t j = subdomain.first_row / cell_rows_;
         j * cell_rows_ < subdomain.first_row + subdomain.rows; ++j) {
      for (std::size_t i = subdomain.first_x / cell_width_;
           i * cell_width_ < subdomain.first_x + subdomain.width; ++i) {
        cost += costs_[j * cells_across_ + i] *
                overlap(j, cell_rows_, subdomain.first_row, subdomain.rows) *
                overlap(i, cell_width_, subdomain.first_x, subdomain.width);
      }
    }
    return cost;
  }

  /// The size of the first part that comes nearest to `share` of the cost.
  std::size_t best_cut(const Subdomain& subdomain, bool cuts_rows, double share) const {
    const double wanted = share * of(subdomain);
    const auto excess = [&](std::size_t size) {
      return of(cut_in_two(subdomain, cuts_rows, size)[0]) - wanted;
    };
    std::size_t low = 1;
    std::size_t high = (cuts_rows ? subdomain.rows : subdomain.width) - 1;
    while (low + 1 < high) {
      const std::size_t middle = (low + high) / 2;
      (excess(middle) < 0 ? low : high) = middle;
    }
    return std::abs(excess(low)) < std::abs(excess(high)) ? low : high;
  }

 private:
  void count_observations(const Grid& grid, const DistanceMetric& metric,
                          const SampledFootprints& footprints) {
    // Cells of an unstructured grid are not compact, so a column stands for each, and the patches
    // are tiles of those columns.
    const bool scattered = grid.kind() == Grid::Kind::unstructured && !footprints.spheres.empty();
    cell_rows_ = ceil_div<std::size_t>(grid.rows(), 64);
    cell_width_ =
        ceil_div(grid.width(), scattered ? most_sampled_columns
                                         : most_patches / ceil_div(grid.rows(), cell_rows_));
    cells_across_ = ceil_div(grid.width(), cell_width_);
    const auto point = [&](std::size_t row, std::size_t x) {
      return grid.point(std::min(row, grid.rows() - 1) * grid.width() +
                        std::min(x, grid.width() - 1));
    };
    const auto cost = [&](const Sphere& patch) {
      return observations_near(patch, grid, metric, footprints);
    };
    std::vector<Vec3> centres;
    for (std::size_t row = 0; row < grid.rows(); row += cell_rows_) {
      for (std::size_t x = 0; x < grid.width(); x += cell_width_) {
        const Vec3 centre = centres.emplace_back(point(row + cell_rows_ / 2, x + cell_width_ / 2));
        if (!scattered) costs_.push_back(cost({centre, metric.chord(centre, point(row, x))}));
      }
    }
    if (!scattered) return;
    const std::size_t tile_size = ceil_div(centres.size(), most_patches);
    const SphereTree tree = make_sphere_tree(centres, static_cast<int>(tile_size));
    std::vector<double> by_tile(tree.layers[0].size());
    std::ranges::transform(tree.layers[0], by_tile.begin(), cost);
    costs_.resize(centres.size());
    for (std::size_t slot = 0; slot < centres.size(); ++slot)
      costs_[tree.order[slot]] = by_tile[slot / tile_size];
  }

  void leave_out_land(const Grid& grid, std::span<const float> wet_shares) {
    std::vector<double> wet(costs_.size());
    std::vector<double> columns(costs_.size());
    for (std::size_t column = 0; column < wet_shares.size(); ++column) {
      const std::size_t cell =
          column / grid.width() / cell_rows_ * cells_across_ + column % grid.width() / cell_width_;
      wet[cell] += wet_shares[column];
      ++columns[cell];
    }
    for (std::size_t cell = 0; cell < costs_.size(); ++cell)
      costs_[cell] *= wet[cell] / columns[cell];
  }

  std::size_t cell_rows_ = 1;
  std::size_t cell_width_ = 1;
  std::size_t cells_across_ = 1;
  std::vector<double> costs_;
};

Partition::Partition(const Layout& layout, const SampledFootprints& footprints, Statistic last,
                     int ranks, std::size_t memory_bytes)
    : layout_(&layout),
      memory_bytes_(memory_bytes),
      nodes_(layout.grids.size()),
      shares_by_rank_(ranks) {
  for (int grid = 0; grid < std::ssize(layout.grids); ++grid) {
    const CostMap costs(layout, grid, ranks > 1 ? footprints : SampledFootprints());
    divide(grid, costs, LocalEnsemble::bytes_per_column(layout, grid, last));
  }
}

void Partition::divide(int root, const CostMap& costs, std::size_t column_bytes) {
  struct Task {
    int node;
    Subdomain subdomain;
    int first_rank;
    int ranks;
  };
  const Grid& grid = layout_->grids[root];
  std::vector<Task> tasks{
      {root, {root, 0, grid.rows(), 0, grid.width()}, 0, static_cast<int>(shares_by_rank_.size())}};
  while (!tasks.empty()) {
    const auto [node, subdomain, first_rank, ranks] = tasks.back();
    tasks.pop_back();
    const std::size_t bytes = subdomain.columns() * column_bytes;
    if (subdomain.columns() == 1 || (ranks == 1 && bytes <= memory_bytes_)) {
      nodes_[node].share = static_cast<int>(shares_.size());
      shares_by_rank_[first_rank].push_back(nodes_[node].share);
      shares_.push_back({subdomain, first_rank, costs.of(subdomain), bytes});
      continue;
    }
    // Whole rows are the fastest to read, for as long as there are enough to balance with.
    const bool cuts_rows =
        subdomain.rows >= std::min<std::size_t>(subdomain.width, std::size_t{16} * ranks);
    const int first_ranks = std::max(ranks / 2, 1);
    const std::size_t size =
        ranks == 1 ? (cuts_rows ? subdomain.rows : subdomain.width) / 2
                   : costs.best_cut(subdomain, cuts_rows, static_cast<double>(first_ranks) / ranks);
    const auto parts = cut_in_two(subdomain, cuts_rows, size);
    const auto first_part = static_cast<int>(nodes_.size());
    nodes_[node] = {cuts_rows, cuts_rows ? parts[1].first_row : parts[1].first_x, first_part};
    nodes_.resize(nodes_.size() + 2);
    tasks.push_back({first_part + 1, parts[1], first_rank + ranks / 2, ranks - ranks / 2});
    tasks.push_back({first_part, parts[0], first_rank, first_ranks});
  }
}

int Partition::share_of(int grid, std::size_t column) const {
  const std::size_t width = layout_->grids[grid].width();
  const Node* node = &nodes_[grid];
  while (node->first_part >= 0) {
    const std::size_t place = node->cuts_rows ? column / width : column % width;
    node = &nodes_[node->first_part + (place < node->cut ? 0 : 1)];
  }
  return node->share;
}

std::vector<std::vector<int>> Partition::rounds(int rank) const {
  std::vector<std::vector<int>> groups;
  std::size_t held = 0;
  for (const int share : shares_by_rank_[rank]) {
    held += shares_[share].bytes;
    if (groups.empty() || held > memory_bytes_) {
      groups.emplace_back();
      held = shares_[share].bytes;
    }
    groups.back().push_back(share);
  }
  return groups;
}

}  // namespace seiche::ensemble
