// The ensembles and observations are generated where they are used.
#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>
#include <vector>

#include "apps/bench/machine.hpp"
#include "apps/bench/phase_timer.hpp"
#include "core/base/timers.hpp"
#include "core/layout/array.hpp"
#include "core/layout/device.hpp"
#include "core/parallel/random.hpp"
#include "modules/ensemble/ensemble.hpp"
#include "modules/ensemble/kernels/filter.hpp"
#include "modules/ensemble/kernels/pointwise.hpp"
#include "modules/ensemble/method/screening.hpp"

namespace seiche::ensemble {
namespace {

struct Problem {
  Layout layout;
  observations::ObservationSet observations;
  FilterOptions options;
};

enum class Network {
  scattered,
  cluster,  ///< all within a few degrees, so that each observation reaches nearly every other
  profiles  ///< a hundred observations above one another
};

constexpr double degrees = 180 / std::numbers::pi;
constexpr int waves = 3;

std::vector<double> evenly(double first, double step, int count) {
  std::vector<double> values(count);
  for (int i = 0; i < count; ++i) values[i] = first + step * i;
  return values;
}

/// Observations take turns among the variables, and are spread evenly within 79 degrees of the
/// equator.
void observe(Problem& problem, Network network, std::uint64_t count, double vertical_exponent,
             const Localization& localization) {
  for (int v = 0; v < problem.layout.variable_count(); ++v) {
    const std::string& name = problem.layout.variables[v].name;
    problem.observations.add_type(name);
    problem.options.types.push_back({.name = name, .variable = v, .localization = localization});
  }
  problem.options.quality.outlier_threshold = unlimited;
  const std::vector<double>& levels = problem.layout.variables[0].levels.values;
  const double extent = network == Network::cluster ? 0.02 : 1;
  for (std::uint64_t k = 0; k < count; ++k) {
    const std::uint64_t site = network == Network::profiles ? k / 100 : k;
    observations::Observation& observation = problem.observations.list.emplace_back();
    observation.place = {360 * extent * random_uniform(1, {site, 0}),
                         degrees * std::asin(extent * (2 * random_uniform(1, {site, 1}) - 1) *
                                             std::sin(79 / degrees)),
                         std::lerp(levels.front(), levels.back(),
                                   std::pow(random_uniform(1, {k, 2}), vertical_exponent)),
                         observations::Vertical::as_stored};
    observation.value = random_normal(1, {k, 3});
    observation.error_variance = 0.25;
    observation.type = static_cast<int>(k % problem.layout.variables.size());
  }
}

void fill_with_waves(const EnsembleView& local) {
  // A wave is a horizontal pattern for each member times a vertical one.
  std::vector<double> vertical(static_cast<std::size_t>(local.members) * local.layers * waves);
  for (std::uint64_t i = 0; i < vertical.size(); ++i) {
    const std::uint64_t member = i / waves / local.layers;
    const auto layer = static_cast<double>(i / waves % local.layers);
    vertical[i] = std::cos(0.3 * layer * random_uniform(2, {member, i % waves, 0}) +
                           6 * random_uniform(2, {member, i % waves, 1}));
  }
  const auto profiles = to_device("profiles", vertical);
  for_each_index(
      "seiche::ensemble::waves", local.members * local.slots, KOKKOS_LAMBDA(std::int64_t index) {
        const auto member = static_cast<int>(index / local.slots);
        const std::int64_t slot = index % local.slots;
        std::array<double, waves> pattern{};
        for (int w = 0; w < waves; ++w) {
          double phase = member + w;
          for (int d = 0; d < 3; ++d)
            phase += 9 * std::sin(1.7 * (9 * member + 3 * w + d) * (member + 1)) *
                     local.points[d * local.slots + slot];
          pattern[w] = std::cos(phase);
        }
        for (int layer = 0; layer < local.layers; ++layer) {
          double value = 0;
          for (int w = 0; w < waves; ++w)
            value += pattern[w] * profiles((member * local.layers + layer) * waves + w);
          *local.at(member, layer, slot) = value;
        }
      });
}

/// Two variables of 9 x 160 x 360, 40 members and 20,000 observations.
Problem ocean(Network network) {
  Problem problem;
  problem.layout.members = 40;
  problem.layout.grids = {
      Grid::from_axes(Geometry::sphere, evenly(0.5, 1, 360), evenly(-79.5, 1, 160))};
  const Levels depths{
      .count = 9, .flat = false, .values = {5, 25, 60, 120, 220, 400, 700, 1100, 1600}};
  problem.layout.variables = {{.name = "temp", .levels = depths},
                              {.name = "salt", .levels = depths}};
  observe(problem, network, 20'000, 2, {0.1, 400});
  return problem;
}

/// 184 million values in a quarter-degree atmosphere, 50 members and 100,000 observations.
Problem atmosphere() {
  Problem problem;
  problem.layout.members = 50;
  problem.layout.grids = {
      Grid::from_axes(Geometry::sphere, evenly(0, 0.25, 1440), evenly(-89.875, 0.25, 720))};
  const Levels heights{.count = 44, .flat = false, .values = evenly(0, 500, 44)};
  for (const char* name : {"u", "v", "t", "q"})
    problem.layout.variables.push_back({.name = name, .levels = heights});
  for (const char* name : {"ps", "ts"})
    problem.layout.variables.push_back({.name = name, .levels = {.values = {0}}});
  observe(problem, Network::scattered, 100'000, 1, {0.1, 4000});
  return problem;
}

/// Each member is a few smooth random waves. The posterior is dropped.
struct Waves final : EnsembleStore {
  void load(std::span<LocalEnsemble> locals) override {
    for (const LocalEnsemble& local : locals) fill_with_waves(local.view());
  }
  void save(std::span<const LocalEnsemble> /*locals*/) override { ++slabs; }

  int slabs = 0;
};

auto values_of(const LocalEnsemble& local) {
  using Values = Kokkos::View<double*, Device, Kokkos::MemoryUnmanaged>;
  return Values(local.view().values, local.copies() * local.view().copy_stride());
}

/// Of observations and state values within reach of each other, in the scattered network.
constexpr double ocean_pairs = 112e6;

/// From the prior and its observations' estimates to the posterior, all in the device's memory.
/// Each step makes a new local ensemble, so it pays for sorting the columns and for one copy of the
/// state.
void assimilate(benchmark::State& state, const Problem& problem, double flops) {
  const Layout& layout = problem.layout;
  const FilterOptions& options = problem.options;
  const Statistic last = last_statistic(options);
  const Partition whole(layout, {}, last, 1, SIZE_MAX);
  LocalEnsemble prior(layout, whole.shares()[0].subdomain, last);
  fill_with_waves(prior.view());
  for (int v = 0; last == Statistic::inflation_sd && v < layout.variable_count(); ++v) {
    prior.set(prior.view().copy_of(Statistic::inflation), v,
              std::vector(prior.size(v), options.inflation.initial));
    prior.set(prior.view().copy_of(Statistic::inflation_sd), v,
              std::vector(prior.size(v), options.inflation.initial_sd));
  }
  compute_moments(prior, Statistic::prior_mean, Statistic::prior_sd);
  Screening screening(layout, problem.observations, options);
  ForwardOperator forward(Communicator::self(), layout, whole, screening.samples());
  forward.probe(0, prior);
  const SharedBatch batch = std::make_shared<ObservationBatch>(
      screening.batch(screening.take_priors(forward.evaluate())));

  const double bytes =
      2.0 * sizeof(double) * layout.members * static_cast<double>(prior.view().copy_stride());
  bench::measure(state, {.items = 1, .bytes = bytes, .flops = flops}, [&] {
    LocalEnsemble local(layout, prior.subdomain(), last);
    Kokkos::deep_copy(values_of(local), values_of(prior));
    make_filter(batch, layout, options)(local);
  });
}

/// Also watches the device's memory, between the phases.
class MemoryWatcher : public bench::PhaseTimer {
 public:
  std::string enter_phase(const std::string& phase) override {
    most_bytes = std::max(most_bytes, free_before_ - free_device_memory());
    return PhaseTimer::enter_phase(phase);
  }

  double most_bytes = 0;

 private:
  double free_before_ = free_device_memory();
};

/// A whole analysis, with the state streaming through the device.
void paper_size(benchmark::State& state) {
  const Problem problem = atmosphere();
  for ([[maybe_unused]] const auto iteration : state) {
    Waves store;
    MemoryWatcher watcher;
    const Stopwatch whole;
    const AnalysisResult result = analyse(Communicator::world(), problem.layout, store,
                                          problem.observations, problem.options, watcher);
    state.SetIterationTime(whole.seconds());
    state.counters["assimilation_s"] = watcher.timers.seconds("assimilating");
    state.counters["generation_s"] = watcher.timers.seconds("reading");
    state.counters["device_bytes"] = watcher.most_bytes;
    state.counters["slabs"] = store.slabs;
    state.counters["assimilated"] = static_cast<double>(
        std::ranges::count(result.diagnostics.outcomes, observations::Outcome::assimilated));
  }
}

void add(const std::string& name, Network network, double flops_per_pair,
         void (*adjust)(Problem&) = nullptr) {
  bench::timed(name, [=](benchmark::State& state) {
    Problem problem = ocean(network);
    if (adjust != nullptr) adjust(problem);
    assimilate(state, problem, flops_per_pair * ocean_pairs);
  });
}

[[maybe_unused]] const bool registered = [] {
  constexpr double regression = 4 * 40;
  add("enkf/assimilate", Network::scattered, regression);
  add("enkf/cluster", Network::cluster, 0);
  add("enkf/profiles", Network::profiles, 0);
  add("enkf/adaptive_inflation", Network::scattered, regression, [](Problem& problem) {
    problem.options.inflation = {.kind = InflationKind::adaptive, .initial = 1.1, .sd_floor = 0.1};
  });
  add("enkf/rank_histogram", Network::scattered, regression, [](Problem& problem) {
    for (int v = 0; v < problem.layout.variable_count(); ++v)
      problem.layout.options[v].distribution = {true, {.lower = -10}};
  });
  // Two variables share each matrix, whose triangle takes 40 x 41 operations an observation.
  add("enkf/letkf", Network::scattered, 40 * 41 / 2.0,
      [](Problem& problem) { problem.options.method = Method::letkf; });
  if (device_is_gpu())
    benchmark::RegisterBenchmark("enkf/paper_size", paper_size)
        ->UseManualTime()
        ->Iterations(1)
        ->Unit(benchmark::kSecond);
  return true;
}();

}  // namespace
}  // namespace seiche::ensemble
