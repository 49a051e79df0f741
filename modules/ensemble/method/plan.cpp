// What an analysis would take of each rank: its set-up, with arrays that are only counted.
#include <algorithm>
#include <iterator>
#include <limits>
#include <set>
#include <utility>

#include "modules/ensemble/ensemble.hpp"
#include "modules/ensemble/kernels/filter.hpp"
#include "modules/ensemble/kernels/neighbours.hpp"
#include "modules/ensemble/kernels/observation_update.hpp"
#include "modules/ensemble/method/batch_routing.hpp"
#include "modules/ensemble/method/layer_groups.hpp"
#include "modules/ensemble/method/screening.hpp"

namespace seiche::ensemble {
namespace {

/// What a rank holds for its run of `all` observations, and for those that reach its columns.
struct ObservationMemory {
  ObservationMemory(const Layout& layout, const FilterOptions& options, std::size_t all,
                    std::size_t assimilated, std::span<const Sphere> footprints) {
    lasting.count<observations::Observation>(all);
    // The samples are freed by then, but the forward operator keeps as much.
    lasting.count<std::byte>(all * observations::Pipeline::bytes_per_observation());
    lasting.count<double>(all * layout.members);  // the priors
    batch.count<ObservationLocation>(assimilated);
    batch.count<Measurement>(assimilated);
    // The LETKF scales the priors on the host.
    batch.count<double>((options.method == Method::letkf ? 2 : 1) * assimilated * layout.members);
    filter.count<ObservationLocation>(assimilated);
    if (options.method == Method::letkf) {
      list_letkf(filter, assimilated, layout.members);
    } else {
      list_observation_update(filter, assimilated, layout, footprints);
    }
  }

  ArrayList lasting{ArrayList::Mode::count};  ///< on the host
  ArrayList batch{ArrayList::Mode::count};    ///< on the host, until it is copied
  ArrayList filter{ArrayList::Mode::count};
};

/// The ranks' messages, and who gets them.
class Traffic {
 public:
  explicit Traffic(std::vector<RankLoad>& loads) : loads_(loads) {}

  void add(int from, int to, double bytes) {
    if (from == to) return;
    loads_[from].message_bytes += bytes;
    if (links_.emplace(from, to).second) ++loads_[from].neighbours;
  }
  /// For a list that is gathered, and then broadcast.
  void add_shared(double bytes) {
    const auto ranks = static_cast<double>(loads_.size());
    for (RankLoad& load : std::span(loads_).subspan(1))
      load.message_bytes += bytes * (1 + 1 / ranks);
  }

 private:
  std::vector<RankLoad>& loads_;
  std::set<std::pair<int, int>> links_;
};

/// What the forward operator does in one share.
struct Probing {
  std::size_t requests = 0;
  std::size_t corners = 0;
};

std::vector<Probing> plan_forward_operator(const Layout& layout, const Partition& partition,
                                           std::span<const Sample> samples, int ranks,
                                           Traffic& traffic) {
  std::vector<Probing> shares(partition.shares().size());
  for (GlobalIndex s = 0; s < std::ssize(samples); ++s) {
    const int asker = even_share_owner(std::ssize(samples), ranks, s);
    const auto count = [&](int share, std::span<const WeightedColumn> corners) {
      ++shares[share].requests;
      shares[share].corners += corners.size();
      // The prior and the posterior are each asked for, and sent.
      const int owner = partition.shares()[share].rank;
      traffic.add(asker, owner,
                  sizeof(ForwardOperator::Request) + corners.size_bytes() + 2.0 * sizeof(double));
      traffic.add(owner, asker, 2.0 * sizeof(double) * layout.members);
    };
    ForwardOperator::for_each_request(layout, partition, samples[s], count);
  }
  return shares;
}

/// Returns the observations that each rank gets.
BatchRoutes plan_routes(const Layout& layout, const Partition& partition,
                        const FilterOptions& options, std::span<const Sphere> footprints, int ranks,
                        Traffic& traffic) {
  std::vector<RankSphere> spheres;
  for (int rank = 0; rank < ranks && ranks > 1; ++rank)
    std::ranges::copy(spheres_of_rank(layout, partition, rank, ranks), std::back_inserter(spheres));
  traffic.add_shared(static_cast<double>(spheres.size() * sizeof(RankSphere)));
  double narrowest = unlimited;
  for (const Sphere& footprint : footprints) narrowest = std::min(narrowest, footprint.radius);
  BatchRoutes routes(Communicator::self(), ranks, layout.metric(), std::move(spheres), footprints,
                     margin_for(options, narrowest), options.method != Method::letkf);
  const double row_bytes = sizeof(double) * layout.members;
  for (int rank = 0; rank < ranks; ++rank) {
    for (const LocalIndex i : routes.for_rank[rank]) {
      traffic.add(even_share_owner(std::ssize(footprints), ranks, i), rank,
                  sizeof(ObservationLocation) + sizeof(Measurement) + row_bytes);
      if (routes.has_owners)
        traffic.add(routes.owners[i], rank, 2 * row_bytes + sizeof(IncrementSummary));
    }
  }
  return routes;
}

/// A step is one assimilation, without files. The rates are those of the benchmarks in
/// docs/performance/ensemble.md, for a member and a unit of the shares' cost.
void plan_times(const Layout& layout, const FilterOptions& options,
                const SampledFootprints& footprints, const BatchRoutes& routes,
                std::vector<RankLoad>& loads) {
  // A lone rank's partition does not count the observations nearby.
  const Partition counted(layout, footprints, last_statistic(options), 2,
                          std::numeric_limits<std::size_t>::max());
  double cost = 0;
  double values = 0;
  for (const auto& share : counted.shares()) {
    cost += share.cost;
    values += 1.0 * share.subdomain.columns() * layout.layers(share.subdomain.grid);
  }
  const bool serial = options.method != Method::letkf;
  // In a serial filter the observations act on one another: on their owners' ranks, in about as
  // many rounds as each has neighbours, or else all on every rank.
  const double nearby = cost / values - Partition::cost_of_files;
  const double observations = footprints.weight * std::ssize(footprints.spheres);
  const double pairs =
      serial ? 0.5 * nearby * observations / (routes.has_owners ? std::ssize(loads) : 1) : 0;
  const double rounds = routes.has_owners ? nearby + 1 : 0;
  const double transforms = 1.0 / (options.stride * options.stride);
  const bool adaptive = serial && options.inflation.kind == InflationKind::adaptive;
  const double core = serial ? (adaptive ? 185e-12 : 56e-12) : 56e-12 + 234e-12 * transforms;
  const double gpu = serial ? (adaptive ? 2.5e-12 : 1.4e-12) : 1.4e-12 + 6.6e-12 * transforms;
  for (RankLoad& load : loads) {
    const double own = loads.size() > 1 ? load.work : cost;
    load.step = {.core_seconds = layout.members * (own * core + pairs * 590e-12),
                 .gpu_seconds = layout.members * (own * gpu + pairs * 29e-12),
                 .exchanges = 2 + 2 * rounds,
                 .sums = 4 + 3 * rounds};
  }
}

/// The device memory of one round. What updating and probing add, they add to one share at a time.
struct RoundMemory {
  ArrayList state{ArrayList::Mode::count};
  ArrayList updating{ArrayList::Mode::count};
  ArrayList probing{ArrayList::Mode::count};

  void add(const Layout& layout, const FilterOptions& options, const Subdomain& subdomain,
           std::span<const Sphere> footprints, std::int64_t groups, std::size_t probes) {
    LocalEnsemble::list_arrays(state, layout, subdomain.grid, subdomain.columns(),
                               last_statistic(options));
    probing.with_scratch([&] {
      list_probes(probing, std::min(probes, ForwardOperator::probes_at_once(layout.members)),
                  layout.members);
    });
    updating.with_scratch([&] {
      const SphereTree tree = make_column_tree(layout, subdomain);
      list_neighbours(updating, tree, footprints, layout.metric());
      if (options.method == Method::letkf)
        list_letkf_workspace(updating, subdomain, groups, layout.members, options.stride);
    });
  }
};

}  // namespace

double least_memory(const Communicator& comm, const Layout& layout, std::size_t observations,
                    const FilterOptions& options) {
  double state = 0;
  for (int grid = 0; grid < std::ssize(layout.grids); ++grid) {
    state +=
        static_cast<double>(layout.grids[grid].columns() *
                            LocalEnsemble::bytes_per_column(layout, grid, last_statistic(options)));
  }
  const ObservationMemory memory(layout, options, observations, observations, {});
  return std::min(state / comm.size(), static_cast<double>(memory_for_state(comm, options))) +
         memory.filter.peak_bytes() + (on_gpu ? 0 : memory.lasting.bytes());
}

AnalysisPlan plan_analysis(const Layout& layout, const observations::ObservationSet& set,
                           const FilterOptions& options, int ranks, double store_bytes,
                           const Monitor& monitor) {
  require_supported(layout, options);
  const Screening screening(layout, set, options);
  screening.pipeline().require_some();
  screening.pipeline().report(monitor);
  const std::vector<Sphere> all_footprints = screening.footprints();
  const SampledFootprints sample = screening.sample_footprints();
  const Partition partition(layout, sample, last_statistic(options), ranks,
                            memory_for_state(Communicator::self(), options));
  AnalysisPlan plan{screening.pipeline().outcomes(), std::vector<RankLoad>(ranks)};
  Traffic traffic(plan.loads);
  traffic.add_shared(static_cast<double>(sample.spheres.size() * sizeof(Sphere)));
  const auto probes = plan_forward_operator(layout, partition, screening.samples(), ranks, traffic);
  const BatchRoutes routes =
      plan_routes(layout, partition, options, all_footprints, ranks, traffic);
  const double row_bytes = sizeof(double) * layout.members;
  const double estimates = row_bytes * static_cast<double>(screening.samples().size()) / ranks;

  for (int rank = 0; rank < ranks; ++rank) {
    std::vector<Sphere> footprints;
    for (const LocalIndex i : routes.for_rank[rank]) footprints.push_back(all_footprints[i]);
    const ObservationMemory shared(layout, options, ceil_div<std::size_t>(set.list.size(), ranks),
                                   footprints.size(), footprints);
    RankLoad& load = plan.loads[rank];
    const std::vector<std::vector<int>> rounds = partition.rounds(rank);
    plan.rounds = std::max(plan.rounds, rounds.size());
    double columns = 0;  // the members' values at the observations, on the host
    for (const std::vector<int>& round : rounds) {
      for (const int share : round)
        columns += row_bytes * static_cast<double>(probes[share].requests);
    }
    for (const std::vector<int>& round : rounds) {
      RoundMemory memory;
      for (const int share : round) {
        load.work += partition.shares()[share].cost;
        const Subdomain& subdomain = partition.shares()[share].subdomain;
        const auto groups =
            group_layers(layout, subdomain.grid, screening.impact(), LayerGroup::capacity);
        memory.add(layout, options, subdomain, footprints, std::ssize(groups),
                   probes[share].corners);
      }
      // The filter is made in the first round, and dropped before the last is probed.
      const bool first = &round == &rounds.front();
      const double kept = &round == &rounds.back() ? 0 : shared.filter.bytes();
      const double making = first ? shared.filter.peak_bytes() : 0;
      const double updating = shared.filter.bytes() + memory.updating.peak_bytes();
      const double probing = kept + memory.probing.peak_bytes();
      const double state = memory.state.bytes();
      load.device_bytes =
          std::max(load.device_bytes, state + std::max({making, updating, probing}));
      const double evaluating = columns + estimates;
      load.memory_bytes = std::max(
          load.memory_bytes,
          state + std::max({making + shared.batch.bytes() / 2, updating + (first ? 0 : columns),
                            std::max(probing, kept + store_bytes) + columns, evaluating}));
    }
    load.memory_bytes = shared.lasting.bytes() + std::max(load.memory_bytes, 2 * estimates);
  }
  plan_times(layout, options, sample, routes, plan.loads);
  return plan;
}

}  // namespace seiche::ensemble
