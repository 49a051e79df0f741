#include "modules/ensemble/method/batch_routing.hpp"

#include <algorithm>
#include <numeric>
#include <utility>

#include "core/base/host_loops.hpp"
#include "core/parallel/routing.hpp"
#include "modules/ensemble/method/increment_relay.hpp"
#include "modules/ensemble/method/transform_nodes.hpp"

namespace seiche::ensemble {
namespace {

/// Collective. Gives each observation to the rank of the nearest sphere, which grows to hold it.
std::vector<int> choose_owners(const Communicator& comm, const DistanceMetric& metric,
                               std::span<const Sphere> footprints,
                               std::vector<RankSphere>& spheres) {
  const RankRegions regions(metric, spheres);
  std::vector<int> owners(footprints.size());
  for_each_item_on_host(owners.size(),
                        [&](std::size_t i) { owners[i] = regions.nearest(footprints[i].centre); });
  std::vector<double> radii(spheres.size());
  for (std::size_t i = 0; i < owners.size(); ++i) {
    const auto& [sphere, rank] = spheres[owners[i]];
    double& radius = radii[std::exchange(owners[i], rank)];
    radius = std::max(radius, metric.chord(sphere.centre, footprints[i].centre));
  }
  comm.reduce(radii, Communicator::Reduction::max);
  for (std::size_t s = 0; s < spheres.size(); ++s)
    spheres[s].sphere.radius = std::max(spheres[s].sphere.radius, radii[s]);
  return owners;
}

/// Collective. Empties `rows`, and returns those that come, in the order of the ranks' runs.
template <class T>
std::vector<T> send_rows(const Communicator& comm, const BatchRoutes& routes, std::vector<T>& rows,
                         std::size_t length = 1) {
  std::vector<std::vector<T>> messages(comm.size());
  for (int rank = 0; rank < comm.size(); ++rank) {
    messages[rank].reserve(routes.for_rank[rank].size() * length);
    for (const LocalIndex i : routes.for_rank[rank]) {
      const auto row = std::span(rows).subspan(i * length, length);
      messages[rank].insert(messages[rank].end(), row.begin(), row.end());
    }
  }
  rows = std::vector<T>();
  return joined(comm.all_to_all(std::move(messages)));
}

}  // namespace

BatchRoutes::BatchRoutes(const Communicator& comm, int ranks, const DistanceMetric& metric,
                         std::vector<RankSphere> spheres, std::span<const Sphere> footprints,
                         double margin, bool relayed)
    : for_rank(ranks) {
  constexpr double most_share_for_a_relay = 0.75;
  const std::size_t count = footprints.size();
  if (ranks > 1 && !spheres.empty()) {
    if (relayed) owners = choose_owners(comm, metric, footprints, spheres);
    const RankRegions regions(metric, std::move(spheres));
    std::vector<std::vector<int>> reached(ceil_div(count, items_per_run));  // each list ends in -1
    for_each_run_on_host(count, [&](std::size_t begin, std::size_t end) {
      std::vector<int> own;
      for (const Sphere& footprint : footprints.subspan(begin, end - begin)) {
        regions.find_reached({footprint.centre, footprint.radius + margin}, own);
        own.push_back(-1);
      }
      reached[begin / items_per_run] = std::move(own);
    });
    for (LocalIndex i = 0; const std::vector<int>& run : reached) {
      for (const int rank : run) {
        if (rank >= 0) for_rank[rank].push_back(i);
        if (rank < 0) ++i;
      }
    }
    double copies = 0;
    for (const std::vector<LocalIndex>& own : for_rank) copies += static_cast<double>(own.size());
    has_owners = relayed && comm.sum(copies) < most_share_for_a_relay * ranks * comm.sum(count);
    if (has_owners || !relayed) return;
  }
  for (std::vector<LocalIndex>& all : for_rank) {
    all.resize(count);
    std::iota(all.begin(), all.end(), 0);
  }
}

ObservationBatch route_batch(const Communicator& comm, const Layout& layout,
                             const Partition& partition, const FilterOptions& options, Stage stage,
                             ObservationBatch run) {
  if (comm.size() == 1) return run;
  std::vector<Sphere> footprints;
  footprints.reserve(run.locations.size());
  for (const ObservationLocation& at : run.locations)
    footprints.push_back({{at.x, at.y, at.z}, at.reach});
  BatchRoutes routes(comm, comm.size(), layout.metric(),
                     comm.concatenate(spheres_of_rank(layout, partition, comm.rank(), comm.size())),
                     std::exchange(footprints, {}),
                     margin_for(options, NodeSpacing(run.extremes, options.stride).reach),
                     options.method != Method::letkf && stage == Stage::prior);
  run.locations = send_rows(comm, routes, run.locations);
  run.measurements = send_rows(comm, routes, run.measurements);
  run.priors = send_rows(comm, routes, run.priors, layout.members);
  if (routes.has_owners) {
    run.relay = std::make_shared<IncrementRelay>(comm, send_rows(comm, routes, routes.owners),
                                                 run.measurements);
  }
  return run;
}

}  // namespace seiche::ensemble
