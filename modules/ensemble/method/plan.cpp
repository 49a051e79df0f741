// What an analysis would take of each rank: its set-up, with arrays that are only counted.
#include <algorithm>
#include <limits>
#include <set>
#include <utility>

#include "modules/ensemble/ensemble.hpp"
#include "modules/ensemble/kernels/filter.hpp"
#include "modules/ensemble/kernels/neighbours.hpp"
#include "modules/ensemble/kernels/observation_update.hpp"
#include "modules/ensemble/method/layer_groups.hpp"
#include "modules/ensemble/method/screening.hpp"

namespace seiche::ensemble {
namespace {

/// What every rank holds for the observations.
struct ObservationMemory {
  ObservationMemory(const Layout& layout, const FilterOptions& options, std::size_t all,
                    std::size_t assimilated, std::span<const Sphere> footprints) {
    lasting.count<observations::Observation>(all);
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
  ArrayList batch{ArrayList::Mode::count};    ///< on the host, while the filter is made
  ArrayList filter{ArrayList::Mode::count};
};

/// Adds the forward operator's messages. Returns the number of columns that it probes in each
/// share.
std::vector<std::size_t> plan_forward_operator(const Layout& layout, const Partition& partition,
                                               std::span<const Sample> samples,
                                               std::vector<RankLoad>& loads) {
  const auto ranks = static_cast<int>(loads.size());
  const double row_bytes = 2.0 * sizeof(double) * layout.members;  // of the prior and the posterior
  std::vector<std::size_t> probes(partition.shares().size());
  std::set<std::pair<int, int>> links;
  for (GlobalIndex s = 0; s < std::ssize(samples); ++s) {
    const int reader = even_share_owner(std::ssize(samples), ranks, s);
    if (reader > 0) loads[reader].message_bytes += row_bytes;  // the root gathers the estimates
    for (const WeightedColumn& corner : samples[s].corners) {
      const int share =
          partition.share_of(layout.variables[samples[s].variable].grid, corner.column);
      const int owner = partition.shares()[share].rank;
      ++probes[share];
      if (owner == reader) continue;
      loads[owner].message_bytes += row_bytes;
      if (links.emplace(owner, reader).second) ++loads[owner].neighbours;
    }
  }
  // A broadcast of them all follows, in which all ranks but one pass them on.
  for (int rank = 0; rank + 1 < ranks; ++rank)
    loads[rank].message_bytes += row_bytes * static_cast<double>(samples.size());
  return probes;
}

/// A step is one assimilation, without files. The rates are those of `enkf/assimilate`,
/// `enkf/letkf` and `enkf/cluster` in docs/performance/ensemble.md, for a member and a unit of the
/// shares' cost.
void plan_times(const Layout& layout, const FilterOptions& options,
                std::span<const Sphere> footprints, std::vector<RankLoad>& loads) {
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
  // In a serial filter every rank lets all observations act on one another.
  const double pairs =
      serial ? 0.5 * (cost / values - Partition::cost_of_files) * std::ssize(footprints) : 0;
  const double transforms = 1.0 / (options.stride * options.stride);
  for (RankLoad& load : loads) {
    const double own = loads.size() > 1 ? load.work : cost;
    const double core = serial ? 56e-12 : 290e-12 * transforms + 56e-12 * (1 - transforms);
    const double gpu = serial ? 1.4e-12 : 8e-12 * transforms + 1.4e-12 * (1 - transforms);
    load.step = {.core_seconds = layout.members * (own * core + pairs * 590e-12),
                 .gpu_seconds = layout.members * (own * gpu + pairs * 29e-12),
                 .exchanges = 2,
                 .sums = 4};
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
    probing.with_scratch([&] { list_probes(probing, probes, layout.members); });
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
         memory.filter.peak_bytes() + (on_gpu ? 0 : memory.lasting.bytes() + memory.batch.bytes());
}

AnalysisPlan plan_analysis(const Layout& layout, const observations::ObservationSet& set,
                           const FilterOptions& options, int ranks, double store_bytes,
                           const Monitor& monitor) {
  require_supported(layout, options);
  const Screening screening(layout, set, options);
  screening.pipeline().require_some();
  screening.pipeline().report(monitor);
  const std::vector<Sphere> footprints = screening.footprints();
  const Partition partition(layout, footprints, last_statistic(options), ranks,
                            memory_for_state(Communicator::self(), options));
  const ObservationMemory shared(layout, options, set.list.size(), footprints.size(), footprints);
  AnalysisPlan plan{screening.pipeline().outcomes(), std::vector<RankLoad>(ranks)};
  const auto probes = plan_forward_operator(layout, partition, screening.samples(), plan.loads);
  const double row_bytes = sizeof(double) * layout.members;
  const double estimates = row_bytes * static_cast<double>(screening.samples().size());

  for (int rank = 0; rank < ranks; ++rank) {
    RankLoad& load = plan.loads[rank];
    const std::vector<std::vector<int>> rounds = partition.rounds(rank);
    plan.rounds = std::max(plan.rounds, rounds.size());
    double corners = 0;
    for (const std::vector<int>& round : rounds) {
      for (const int share : round) corners += static_cast<double>(probes[share]);
    }
    const double columns = row_bytes * corners;  // around the observations, on the host
    for (const std::vector<int>& round : rounds) {
      RoundMemory memory;
      for (const int share : round) {
        load.work += partition.shares()[share].cost;
        const Subdomain& subdomain = partition.shares()[share].subdomain;
        const auto groups =
            group_layers(layout, subdomain.grid, screening.impact(), LayerGroup::capacity);
        memory.add(layout, options, subdomain, footprints, std::ssize(groups), probes[share]);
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
      // Other ranks read the columns from a copy, in a window of MPI's.
      const double evaluating = (ranks > 1 ? 2 : 1) * columns + estimates;
      load.memory_bytes = std::max(
          load.memory_bytes,
          state + std::max({making + shared.batch.bytes(), updating + (first ? 0 : columns),
                            std::max(probing, kept + store_bytes) + columns, evaluating}));
    }
    load.memory_bytes = shared.lasting.bytes() +
                        corners * static_cast<double>(ForwardOperator::bytes_per_corner()) +
                        std::max(load.memory_bytes, 2 * estimates);
  }
  plan_times(layout, options, footprints, plan.loads);
  return plan;
}

}  // namespace seiche::ensemble
