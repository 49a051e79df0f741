// An item is a grid point, which holds a temperature and a salinity, or for whole analyses one
// analysis.
#include <cmath>
#include <complex>

#include "apps/bench/machine.hpp"
#include "apps/bench/phase_timer.hpp"
#include "core/base/format.hpp"
#include "core/geometry/sphere.hpp"
#include "core/parallel/random.hpp"
#include "modules/variational/kernels/general_covariance.hpp"
#include "modules/variational/kernels/inner_loop.hpp"
#include "modules/variational/method/ensemble.hpp"
#include "modules/variational/method/twin.hpp"

namespace seiche::variational {
namespace {

struct SeaOptions {
  Offset size;
  int modes;
  int observations;
  double length = 25e3;
  bool tripolar = false;
  int members = 0;  ///< of a hybrid

  double points() const { return 1.0 * size.i * size.j * size.k; }

  /// A tripolar grid is elliptic coordinates on the stereographic plane, and folds between the
  /// foci.
  LonLat place(double i, double j) const {
    if (!tripolar) return {-18 + i / 16, 30 + j / 16};
    const auto w = 0.2 * std::cosh(std::complex(size.j - 0.5 - j, i + 0.5) * (2 * pi / size.i));
    return {std::arg(w) * 180 / pi, 90 - std::atan(std::abs(w)) * 360 / pi};
  }

  /// Of a cell, beside the largest.
  double relative_area(double i, double j) const {
    if (!tripolar) return 1;
    const auto point = [&](double column) { return to_vector(in_radians(place(column, j))); };
    return std::pow(norm(point(i + 1) - point(i)) * size.i / (2 * pi), 2);
  }

  Grid grid() const {
    std::vector<double> x;
    std::vector<double> y;
    if (!tripolar) {
      for (int i = 0; i < size.i; ++i) x.push_back(place(i, 0).longitude);
      for (int j = 0; j < size.j; ++j) y.push_back(place(0, j).latitude);
      return Grid::from_axes(Geometry::sphere, x, y);
    }
    for_each_column({{}, size}, [&](Offset point) {
      const auto [lon, lat] = place(point.i, point.j);
      x.push_back(lon);
      y.push_back(lat);
    });
    return Grid::from_points(Geometry::sphere, size.i, x, y);
  }
};

constexpr SeaOptions small_sea{{240, 160, 30}, 10, 10'000};
constexpr SeaOptions hybrid_sea{{240, 160, 30}, 10, 10'000, 25e3, false, 20};
constexpr SeaOptions large_sea{{640, 320, 50}, 10, 100'000};
constexpr SeaOptions mediterranean{{871, 253, 72}, 25, 100'000};
constexpr SeaOptions globe{{1440, 1021, 75}, 25, 1'000'000, 100e3, true};

/// A sea with islands and ridges, and EOFs whose sizes fall as 1/n.
Problem make_sea(const SeaOptions& options) {
  const int levels = options.size.k;
  std::vector<double> depths(levels);
  for (int k = 0; k < levels; ++k) depths[k] = 20 * k;
  Problem problem;
  problem.grid = options.grid();
  problem.correlation = Correlation::paths;
  for (const double phase : {0.0, 1.0}) {
    Variable& variable = problem.add(
        {.name = phase == 0 ? "temperature" : "salinity", .levels = {levels, false, depths}});
    variable.length = {{options.length}};
    for (int n = 0; n < levels * options.modes; ++n) {
      const int level = n / options.modes;
      const int mode = n % options.modes;
      variable.eofs.push_back(std::cos(mode * (3.0 * level / levels + phase) + phase) / (mode + 1));
    }
  }
  return problem;
}

/// The share of the levels that is wet; land where it is not positive.
double floor_at(Offset point) {
  return 1 + 1.3 * std::sin(point.i / 23.0) * std::cos(point.j / 17.0 + point.i / 61.0);
}

void flood(int /*record*/, const std::vector<Region>& regions, Problem& problem) {
  const Region& region = regions[0];
  std::vector<double> floors;
  for_each_column(region.box, [&](Offset point) { floors.push_back(floor_at(point)); });
  for (Variable& variable : problem.variables) {
    for (int k = 0; k < variable.levels.count; ++k) {
      for (const double floor : floors) {
        variable.background.push_back(k < floor * variable.levels.count ? 0
                                                                        : observations::missing);
      }
    }
  }
}

/// A smooth wave, of another direction and phase for each member.
Increments wavy_member(int member, const Problem& problem, const std::vector<Region>& regions) {
  Increments fields;
  for (const Variable& variable : problem.variables) {
    std::vector<double>& field = fields.emplace_back(variable.background);
    auto value = field.begin();
    for (int k = 0; k < variable.levels.count; ++k) {
      for_each_column(regions[0].box, [&](Offset at) {
        *value++ += std::sin((at.i * std::cos(member) + at.j * std::sin(member)) / 5 +
                             k * std::sin(3.0 * member) / 8 + member);
      });
    }
  }
  return fields;
}

/// Profiles of both variables at 50 depths, spread evenly over deep water. Their errors are a
/// fifth of the background's, and their values a smooth field plus noise.
Measurements make_profiles(const Problem& problem, const SeaOptions& options,
                           std::vector<Sample>& samples) {
  constexpr int depths = 50;
  constexpr double error = 0.2;
  std::vector<Measurement> list;
  for (std::uint64_t draw = 0; std::ssize(samples) < options.observations; ++draw) {
    const double i = random_uniform(1, {draw, 0}) * (options.size.i - 1);
    const double j = random_uniform(1, {draw, 1}) * (options.size.j - 1);
    if (floor_at({static_cast<int>(i), static_cast<int>(j), 0}) < 1.2) continue;
    if (random_uniform(1, {draw, 2}) > options.relative_area(i, j)) continue;
    const auto [x, y] = options.place(i, j);
    for (int n = 0; n < 2 * depths; ++n) {
      const double level = (n % depths + 0.5) / depths * (options.size.k - 1);
      const double noise = error * random_normal(2, {draw, static_cast<std::uint64_t>(n)});
      list.push_back({position_of(problem, x, y),
                      std::sin(i / 5 + level / 30) * std::cos(j / 4) + noise, error,
                      std::ssize(samples)});
      samples.push_back({n / depths, problem.grid.locate(x, y), {level}});
    }
  }
  return {samples, list};
}

/// Iterations of the solver as a run makes them, a few at a time.
void time_iterations(benchmark::State& state, const SeaOptions& options) {
  constexpr int iterations = 8;
  const Communicator comm = Communicator::world();
  Problem problem = make_sea(options);
  problem.solver.max_iterations = iterations;
  problem.solver.tolerance = 0;
  Partition partition = share_out(comm, problem, flood);
  take_background(comm, flood, problem, partition);
  std::vector<Sample> samples;
  const Measurements profiles = make_profiles(problem, options, samples);
  const Increments none;
  const State background{problem, partition, none};
  const VerticalModes modes(problem);
  const std::vector<Row> rows = list_rows(background, profiles);
  const Jacobian jacobian = make_jacobian(
      background, samples, linearise(comm, background, profiles).gradients, rows, Columns::held);
  ArrayList arrays;
  const auto covariance = make_general_covariance(arrays, comm, problem, partition.regions);
  covariance->observe(arrays, jacobian);
  InnerLoop loop(comm, *covariance, rows.size());
  loop.precondition(modes, find_local_problems(comm, background, modes, profiles, rows, jacobian));
  std::vector<double> values(rows.size());
  std::ranges::transform(profiles.list, values.begin(), &Measurement::value);
  const Quadratic quadratic =
      loop.quadratic(values, std::vector(values.size(), profiles.list[0].error));
  const double items = iterations * options.points() / comm.size();
  bench::measure(state, {.items = items}, [&] {
    ArrayList list;
    const Control start = make_control(list, values.size());
    minimise(quadratic, problem.solver, start, [](const Iterate& /*unused*/) {});
  });
}

/// From a background and observations in the host's memory to increments there.
void time_analysis(benchmark::State& state, Problem problem, const Measurements& measurements) {
  const Communicator comm = Communicator::world();
  bench::measure(state, {.items = 1}, [&] {
    bench::PhaseTimer phases;
    const Partition partition = share_out(comm, problem, flood);
    state.counters["iterations"] =
        run_outer_loops(comm, problem, partition, measurements, phases).iterations;
    for (const auto& [phase, seconds] : phases.timers.totals())
      state.counters[phase + " ms"] = 1e3 * seconds;
  });
}

void time_sea(benchmark::State& state, const SeaOptions& options, Preconditioning preconditioning) {
  Problem problem = make_sea(options);
  problem.solver.preconditioning = preconditioning;
  problem.ensemble = {.members = options.members,
                      .read = wavy_member,
                      .length = 3 * options.length,
                      .vertical_length = 200};
  const Partition partition = share_out(Communicator::world(), problem, flood);
  flood(0, partition.regions, problem);
  take_ensemble(Communicator::world(), partition, problem);
  std::vector<Sample> samples;
  const Measurements profiles = make_profiles(problem, options, samples);
  time_analysis(state, std::move(problem), profiles);
}

/// Noisy values at random places. `truth` is (variable, j, i).
Observations observe_truth(const Problem& problem, const TwinOptions& options,
                           std::span<const double> truth, std::uint64_t cycle) {
  const std::size_t cells = problem.grid.columns();
  const auto places =
      static_cast<std::uint64_t>(options.shared.observed_share * static_cast<double>(cells));
  const double error = std::sqrt(options.shared.observation_variance);
  observations::ObservationSet set;
  for (const Variable& variable : problem.variables) set.add_type(variable.name);
  set.list.reserve(places * set.types.size());
  for (std::uint64_t n = 0; n < places * set.types.size(); ++n) {
    const auto key = [&](std::uint64_t purpose) { return RandomKey{n, cycle, purpose}; };
    const auto coordinate = [&](std::uint64_t purpose) {
      return (0.5 + (options.size - 1) * random_uniform(options.shared.seed, key(purpose))) *
             options.spacing;
    };
    observations::Observation& observation = set.list.emplace_back();
    observation.place = {coordinate(1), coordinate(2)};
    observation.type = static_cast<int>(n / places);
    observation.error_variance = options.shared.observation_variance;
    double value = error * random_normal(options.shared.seed, key(3));
    for (const auto& [column, weight] :
         problem.grid.locate(observation.place.x, observation.place.y))
      value += weight * truth[observation.type * cells + column];
    observation.value = value;
  }
  Observations given{.options = {.quality = {.outlier_threshold = unlimited}}};
  given.sets.push_back(std::move(set));
  return given;
}

/// The global analysis, or else the paper's: so many independent ones, by L-BFGS.
void time_paper_case(benchmark::State& state, int subdomains) {
  const TwinOptions options{.shared = {.seed = 1}};
  Problem problem = twin_problem(options);
  std::vector<double> truth;
  for (Variable& variable : problem.variables) variable.background.resize(problem.grid.columns());
  const Communicator alone = Communicator::self();
  const Partition whole = share_out(alone, problem, {});
  for (const std::vector<double>& errors :
       make_error_source(alone, problem, whole)(options.shared.seed)) {
    truth.insert(truth.end(), errors.begin(), errors.end());
  }
  if (subdomains > 0) {
    problem.decomposition = {true, {subdomains / 2, 2}};
    problem.solver.method = Method::lbfgs;
  }
  const Analysis placed(Communicator::world(), problem, observe_truth(problem, options, truth, 0));
  time_analysis(state, placed.state().problem,
                {placed.measurements().samples, placed.measurements().list});

  // The paper's scale-up factor is the time on two subdomains over the time on these.
  static double on_two = 0;
  const double solving = state.counters["minimising ms"];
  if (subdomains == 2) on_two = solving;
  if (subdomains >= 2 && on_two > 0) state.counters["scale-up"] = on_two / solving;
}

const bool registered_analyses = [] {
  using benchmark::State;
  bench::timed("var/iteration", [](State& state) { time_iterations(state, small_sea); });
  bench::timed("var/iteration/1e7_points", [](State& state) { time_iterations(state, large_sea); });
  for (const auto& [name, sea] :
       {std::pair{"small_sea", small_sea}, std::pair{"mediterranean", mediterranean}}) {
    bench::timed(formatted("var/{}", name),
                 [sea = sea](State& state) { time_sea(state, sea, Preconditioning::automatic); });
    bench::timed(formatted("var/{}/unpreconditioned", name),
                 [sea = sea](State& state) { time_sea(state, sea, Preconditioning::never); });
  }
  bench::timed("var/small_sea/hybrid",
               [](State& state) { time_sea(state, hybrid_sea, Preconditioning::automatic); });
  bench::timed("var/globe",
               [](State& state) { time_sea(state, globe, Preconditioning::automatic); });
  bench::timed("var/paper_case", [](State& state) { time_paper_case(state, 0); });
  for (const int count : {2, 4, 8, 16}) {
    bench::timed(formatted("var/paper_case/{}_subdomains", count),
                 [count](State& state) { time_paper_case(state, count); });
  }
  return true;
}();

}  // namespace
}  // namespace seiche::variational
