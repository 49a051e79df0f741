// First arrivals, rays and a whole round of local-earthquake tomography, on grids of 500 m.

#include <cmath>
#include <optional>

#include "apps/bench/machine.hpp"
#include "apps/bench/phase_timer.hpp"
#include "core/base/host_loops.hpp"
#include "core/layout/device.hpp"
#include "core/parallel/random.hpp"
#include "modules/tomography/earthquakes.hpp"

namespace seiche::tomography {
namespace {

constexpr double surface_velocity = 3000;   // m/s
constexpr double velocity_gradient = 0.15;  // 1/s

constexpr NodeGrid crust{{}, {500, 500, 500}, {161, 161, 61}};
constexpr NodeGrid region{{}, {500, 500, 500}, {201, 201, 61}};

/// The gradient, times blobs of 10 km that are faster and slower by `amplitude`.
std::vector<double> crustal_slowness(const NodeGrid& grid, double amplitude) {
  std::vector<double> slowness(grid.size());
  for_each_item_on_host(slowness.size(), [&](std::int64_t node) {
    const auto along = [&](int a, std::int64_t stride) {
      const std::int64_t index = node / stride % grid.nodes[a];
      return static_cast<double>(index) * grid.spacing[a];
    };
    const Vec3 p{along(0, 1), along(1, grid.nodes[0]), along(2, grid.number(0, 0, 1))};
    const double blobs = std::sin(p.x / 3000) * std::sin(p.y / 3000) * std::cos(p.z / 3000);
    slowness[node] = 1 / ((surface_velocity + velocity_gradient * p.z) * (1 + amplitude * blobs));
  });
  return slowness;
}

/// Anywhere in the grid down to `depth`.
std::vector<Vec3> random_places(const NodeGrid& grid, int count, double depth, int stream) {
  const auto uniform = [&](std::uint64_t k, std::uint64_t axis) {
    return random_uniform(stream, {k, axis});
  };
  std::vector<Vec3> places(count);
  for (int k = 0; k < count; ++k) {
    places[k] = {(grid.nodes[0] - 1) * grid.spacing.x * uniform(k, 0),
                 (grid.nodes[1] - 1) * grid.spacing.y * uniform(k, 1), depth * uniform(k, 2)};
  }
  return places;
}

std::vector<StationToEvent> paths_to_events(const NodeGrid& grid, int stations, int events) {
  std::vector<StationToEvent> paths;
  for (const Vec3& event : random_places(grid, events, 20'000, 1)) {
    for (int station = 0; station < stations; ++station) paths.push_back({station, event});
  }
  return paths;
}

/// Against the closed form, s. Rays that would pass below the grid are left out.
double gradient_error(const std::vector<Vec3>& stations, const FirstArrivals& arrivals) {
  const auto paths = paths_to_events(crust, static_cast<int>(stations.size()), 500);
  const std::vector<ArrivalTime> times = arrivals.sample(paths);
  constexpr double height = surface_velocity / velocity_gradient;  // of the rays' centres
  double square = 0;
  int count = 0;
  for (std::size_t p = 0; p < paths.size(); ++p) {
    const Vec3 way = paths[p].event - stations[paths[p].station];
    const double range = std::hypot(way.x, way.y);
    const double centre = (dot(way, way) + 2 * height * way.z) / (2 * range);
    if (centre < range && std::hypot(centre, height) > height + 29'000) continue;
    const double exact =
        std::acosh(1 + dot(way, way) / (2 * height * (height + way.z))) / velocity_gradient;
    square += std::pow(times[p].time - exact, 2);
    ++count;
  }
  return std::sqrt(square / count);
}

/// An item is a node for one station.
void solve_fields(benchmark::State& state, int count, double amplitude) {
  const std::vector<double> slowness = crustal_slowness(crust, amplitude);
  const std::vector<Vec3> stations = random_places(crust, count, 0, 0);
  std::optional<FirstArrivals> arrivals;
  const double items = static_cast<double>(crust.size()) * count;
  bench::measure(state, {.items = items, .bytes = items * sizeof(float)},
                 [&] { arrivals.emplace(crust, slowness, stations); });
  if (amplitude != 0) return;
  state.SetLabel(formatted("{:.2f} ms rms", 1000 * gradient_error(stations, *arrivals)));
}

/// An item is a ray, whose row is for every `coarseness`-th node.
void trace_picks(benchmark::State& state, int coarseness) {
  const int stations = device_is_gpu() ? 500 : 16;
  const FirstArrivals arrivals(region, crustal_slowness(region, 0.1),
                               random_places(region, stations, 0, 0));
  const auto paths = paths_to_events(region, stations, 2000);
  NodeGrid inversion{{}, coarseness * region.spacing};
  for (int a = 0; a < 3; ++a) inversion.nodes[a] = ceil_div(region.nodes[a] - 1, coarseness) + 1;
  std::size_t entries = 0;
  bench::measure(state, {.items = static_cast<double>(paths.size())},
                 [&] { entries = arrivals.trace(paths, inversion).values.size(); });
  state.SetLabel(formatted("{} entries a ray", entries / paths.size()));
}

constexpr double vp_vs = 1.75;

/// Every station picks every event's waves, with 30 ms of noise, in blobs of 5%. The events are
/// given up to 500 m too shallow, and the starting model is the plain gradient.
Network synthetic_network(int stations, int events, const std::vector<Wave>& waves) {
  Network network{.stations = random_places(region, stations, 0, 0)};
  const auto paths = paths_to_events(region, stations, events);
  const auto arrivals =
      FirstArrivals(region, crustal_slowness(region, 0.05), network.stations).sample(paths);
  for (std::size_t p = 0; p < paths.size(); ++p) {
    const auto& [station, place] = paths[p];
    if (station == 0) network.events.push_back({{place.x, place.y, 0.975 * place.z}});
    for (const Wave wave : waves) {
      if (!Communicator::world().is_root()) break;
      const double noise = 0.03 * random_normal(2, {network.times.size()});
      network.times.push_back({.event = static_cast<std::int32_t>(network.events.size() - 1),
                               .station = station,
                               .wave = wave,
                               .time = arrivals[p].time * (wave == Wave::s ? vp_vs : 1) + noise});
    }
  }
  constexpr double bottom = 30'000;
  constexpr double deep = surface_velocity + velocity_gradient * bottom;
  network.velocity_model = earth::DepthModel{
      {0, bottom}, {{surface_velocity, surface_velocity / vp_vs}, {deep, deep / vp_vs}}};
  return network;
}

/// Times the first round, from its tracing to the end of its relocation in the new model.
class RoundTimer final : public bench::PhaseTimer {
 public:
  std::string enter_phase(const std::string& phase) override {
    if (phase == "tracing" && !clock_) clock_.emplace();
    return clock_ ? PhaseTimer::enter_phase(phase) : "";
  }
  void report(std::string_view label, std::string_view value) const override {
    if (label != "round 1") return;
    seconds = clock_.value_or(Stopwatch()).seconds();
    for (const auto& [phase, time] : timers.totals()) {
      if (phase != "start-up") summary += formatted("{} {:.2f} s; ", phase, time);
    }
    summary += value;
  }

  mutable double seconds = 0;
  mutable std::string summary;

 private:
  std::optional<Stopwatch> clock_;
};

/// An item is a pick. The options are a run's defaults, but for the grid.
void invert_once(benchmark::State& state, const std::vector<Wave>& waves) {
  const int stations = device_is_gpu() ? 500 : 16;
  const int picks = 2000 * stations;
  const InversionOptions options{
      .rounds = 1,
      .grid = {.extent = {Interval{0, 100e3}, Interval{0, 100e3}, Interval{0, 30e3}},
               .spacing = 2 * region.spacing},
      .resolution_probes = 0};
  for ([[maybe_unused]] const auto iteration : state) {
    RoundTimer timer;
    invert(Communicator::world(),
           synthetic_network(stations, picks / stations / static_cast<int>(waves.size()), waves),
           options, timer);
    state.SetIterationTime(timer.seconds);
    state.SetLabel(timer.summary);
  }
  state.SetItemsProcessed(picks * state.iterations());
}

template <class Run, class... Arguments>
auto* timed_once(const std::string& name, Run run, Arguments... arguments) {
  return bench::timed("eikonal/" + name, [=](auto& state) { run(state, arguments...); })
      ->Iterations(1);
}

const std::array eikonal_benchmarks{
    timed_once("gradient", solve_fields, device_is_gpu() ? 500 : 64, 0.0),
    timed_once("gradient_16_stations", solve_fields, 16, 0.0),
    timed_once("blobs", solve_fields, device_is_gpu() ? 500 : 64, 0.2),
    timed_once("rays", trace_picks, 1),
    timed_once("rays_coarse_grid", trace_picks, 2),
    timed_once("round_p", invert_once, std::vector{Wave::p}),
    timed_once("round_p_and_s", invert_once, std::vector{Wave::p, Wave::s})};

}  // namespace
}  // namespace seiche::tomography
