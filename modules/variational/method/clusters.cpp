#include "modules/variational/method/clusters.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <utility>

#include "core/base/index.hpp"
#include "core/geometry/box_tree.hpp"

namespace seiche::variational {
namespace {

constexpr std::size_t largest_core = largest_cluster / 2;
constexpr double overlap_lengths = 2;

/// Consecutive rows at one place, such as a profile's.
struct Site {
  Vec3 position;
  double length;
  int first_row;
  int rows;
};

Cluster fill_cluster(const std::vector<Site>& core, std::vector<Site> around, const Bounds& bounds,
                     double length) {
  std::ranges::sort(around, {},
                    [&](const Site& site) { return bounds.squared_distance(site.position); });
  around.insert(around.begin(), core.begin(), core.end());
  Cluster cluster{{}, length};
  for (const Site& site : around) {
    if (cluster.rows.size() + site.rows > largest_cluster) break;
    for (int n = 0; n < site.rows; ++n) cluster.rows.push_back(site.first_row + n);
  }
  return cluster;
}

void divide(std::vector<Site> core, std::vector<Site> around, std::vector<Cluster>& clusters) {
  Bounds bounds;
  std::size_t rows = 0;
  double length = 0;
  for (const Site& site : core) {
    bounds.include(site.position);
    rows += site.rows;
    length += site.length / static_cast<double>(core.size());
  }
  std::erase_if(around, [&](const Site& site) {
    return bounds.squared_distance(site.position) > std::pow(overlap_lengths * length, 2);
  });
  if (rows <= largest_core || core.size() == 1) {
    return clusters.push_back(fill_cluster(core, std::move(around), bounds, length));
  }
  const auto middle = core.begin() + std::ssize(core) / 2;
  split_longest_axis(std::span(core), core.size() / 2, bounds,
                     [](const Site& site) -> const Vec3& { return site.position; });
  // Only so many can be among the nearest; keeping all would make crowded data quadratic.
  const std::size_t most = 8 * core.size() + largest_cluster;
  if (around.size() > most) {
    std::ranges::nth_element(around, around.begin() + static_cast<std::ptrdiff_t>(most), {},
                             [&](const Site& at) { return bounds.squared_distance(at.position); });
    around.resize(most);
  }
  std::vector<Site> around_second = around;
  around.insert(around.end(), middle, core.end());
  around_second.insert(around_second.end(), core.begin(), middle);
  divide({core.begin(), middle}, std::move(around), clusters);
  divide({middle, core.end()}, std::move(around_second), clusters);
}

constexpr int others = -1;  // the subdomain of the rows that another rank owns

/// `subdomain_of(row)` gives nothing for a row that this rank does not know.
template <class Subdomains>
std::vector<Cluster> find_clusters(const std::vector<RowPlace>& places, bool independent,
                                   const Subdomains& subdomain_of) {
  std::map<int, std::vector<Site>> subdomains;
  for (int row = 0; row < std::ssize(places); ++row) {
    const std::optional<int> subdomain = subdomain_of(row);
    if (!subdomain) continue;
    std::vector<Site>& sites = subdomains[*subdomain];
    if (!sites.empty() && sites.back().position == places[row].position &&
        sites.back().first_row + sites.back().rows == row && sites.back().rows < largest_cluster) {
      ++sites.back().rows;
    } else {
      sites.push_back({places[row].position, places[row].length, row, 1});
    }
  }
  std::vector<Cluster> clusters;
  for (const auto& [subdomain, core] : subdomains) {
    if (subdomain == others) continue;
    std::vector<Site> around;
    for (const auto& [other, sites] : subdomains) {
      if (other != subdomain && !independent)
        around.insert(around.end(), sites.begin(), sites.end());
    }
    divide(core, std::move(around), clusters);
  }
  return clusters;
}

}  // namespace

LocalProblems find_local_problems(const Communicator& comm, const State& state,
                                  const VerticalModes& modes, const Measurements& measurements,
                                  const std::vector<Row>& rows, const Jacobian& jacobian) {
  const Problem& problem = state.problem;
  LocalProblems local{.rows = collapse_columns(state, modes, jacobian)};
  local.places.reserve(rows.size());
  for (const Row& row : rows) {
    const Measurement& measurement = measurements.list[row.measurement];
    local.places.push_back({measurement.position,
                            length_at(problem, measurements.samples[measurement.sample]),
                            measurement.error * measurement.error});
  }
  const std::optional<DomainDecomposition>& domain = state.partition.tiles;
  if (!domain) {  // a rank's columns need not lie together, so if it can it deals clusters out
    const RowSharing& sharing = measurements.sharing;
    local.rows = join_ranks(comm, std::move(local.rows), Joined::all, sharing);
    if (sharing.spread) {
      local.clusters = find_clusters(local.places, false, [&](std::size_t row) {
        return std::optional(row < sharing.owned ? 0 : others);
      });
      return local;
    }
    const auto all =
        find_clusters(local.places, true, [&](int row) { return std::optional(rows[row].tile); });
    const IndexRange own = even_share(std::ssize(all), comm.size(), comm.rank());
    local.clusters.assign(all.begin() + own.begin, all.begin() + own.end);
    return local;
  }
  const DecompositionOptions& options = problem.decomposition;
  local.clusters = find_clusters(local.places, options.independent, [&](int row) {
    const Offset anchor = rows[row].anchor;
    if (options.independent) return std::optional(rows[row].tile);
    if (!holds(domain->block, anchor))
      return jacobian.row(row).empty() ? std::nullopt : std::optional(others);
    const auto [p, q] = options.subdomains;
    return std::optional(even_share_owner(problem.width(), p, anchor.i) +
                         p * even_share_owner(problem.height(), q, anchor.j));
  });
  return local;
}

}  // namespace seiche::variational
