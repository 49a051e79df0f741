#include "modules/transport/kernels/stations.hpp"

#include <cmath>

#include "modules/transport/kernels/sources.hpp"

namespace seiche::transport {
namespace {

constexpr int corners_of_a_station = 4;

Array<StationCorner> corners_around(const Mesh& mesh, const std::vector<Station>& stations) {
  std::vector<StationCorner> corners;
  for (const Station& station : stations) {
    const Surrounding around =
        mesh.sphere.surrounding(to_vector(in_radians(station.place)), Weighting::linear);
    for (int i = 0; i < corners_of_a_station; ++i) {
      corners.push_back({mesh.subdomain.find_node(mesh.sphere, {around.element, around.points[i]}),
                         around.weights[i], station.height});
    }
  }
  return to_device("corners of stations", corners);
}

/// result = values + weight × each corner's part of the concentration, at the owned nodes.
void read_corners(const Array<StationCorner>& corners, const Solver& solver, const ColumnAir& air,
                  const Matrix<double>& values, double weight, const Matrix<double>& result) {
  const Field& tracers = solver.tracers();
  const Interfaces& interfaces = air.interfaces();
  const Density& density = air.density();
  const int owned = solver.mesh().subdomain.owned_nodes;
  for_each_column(
      "seiche::transport::read_stations", {0, corners.extent_int(0), values.width},
      KOKKOS_LAMBDA(int i, int tracer, int /*column*/) {
        const StationCorner corner = corners(i);
        if (corner.node < 0 || corner.node >= owned) return;
        const int level = interfaces.level_at(corner.height, corner.node);
        result(i, tracer) = values(i, tracer) + weight * corner.weight *
                                                    density(level, corner.node) *
                                                    tracers(level, corner.node, tracer);
      });
}

/// The adjoint. One thread takes all receptors of a tracer, so their order is fixed.
void release_at_corners(const Array<StationCorner>& corners, const Solver& solver,
                        const ColumnAir& column_air, const Array<int>& receptors_tracer,
                        const Array<double>& shares, const Array<double>& released,
                        const Field& fresh) {
  const Field& tracers = solver.tracers();
  const Air& air = solver.air();
  const Interfaces& interfaces = column_air.interfaces();
  const Density& density = column_air.density();
  const auto area = solver.mesh().area;
  const int owned = solver.mesh().subdomain.owned_nodes;
  for_each_item(
      "seiche::transport::release_at_receptors", solver.tracer_count(), KOKKOS_LAMBDA(int tracer) {
        for (int i = 0; i < corners.extent_int(0); ++i) {
          const StationCorner corner = corners(i);
          const int receptor = i / corners_of_a_station;
          if (receptors_tracer(receptor) != tracer || corner.node < 0) continue;
          const int level = interfaces.level_at(corner.height, corner.node);
          const double mass = corner.weight * density(level, corner.node);
          add_emitted(tracers, fresh, level, corner.node, tracer,
                      shares(receptor) * mass * gravity /
                          (area(corner.node) * air.thickness(level, corner.node)));
          if (corner.node < owned) released(i) = mass;
        }
      });
}

/// Collective. Each value is zero on all ranks but one, so the sums are exact.
std::vector<double> from_owners(const Communicator& comm, const Array<double>& values) {
  std::vector<double> all = to_host(values);
  comm.reduce(all, Communicator::Reduction::sum);
  return all;
}

}  // namespace

Stations::Stations(const Problem& problem, const Solver& solver, const ColumnAir& air)
    : problem_(problem),
      solver_(solver),
      air_(air),
      corners_(corners_around(solver.mesh(), problem.stations)) {
  ArrayList list;
  for (Matrix<double>* const matrix : {&integrals_, &zeros_, &result_})
    *matrix = {list, "values of stations", corners_.extent_int(0), solver.tracer_count()};
  append(series_, 0);
}

void Stations::add(double step) {
  read_corners(corners_, solver_, air_, integrals_, rule_.weight_before(step), integrals_);
}

std::vector<double> Stations::collect(const Matrix<double>& values, double weight) const {
  read_corners(corners_, solver_, air_, values, weight, result_);
  const std::vector<double> parts = from_owners(solver_.mesh().comm, result_.values);
  const std::size_t tracers = values.width;
  std::vector<double> sums(parts.size() / corners_of_a_station);
  for (std::size_t i = 0; i < parts.size(); ++i)
    sums[i / tracers / corners_of_a_station * tracers + i % tracers] += parts[i];
  return sums;
}

void Stations::append(StationSeries& series, double time) const {
  const std::vector<double> present = collect(zeros_, 1);
  const std::vector<double> integrals = collect(integrals_, rule_.last_weight);
  series.times.push_back(time);
  series.concentrations.insert(series.concentrations.end(), present.begin(), present.end());
  for (std::size_t i = 0; i < present.size(); ++i)
    series.means.push_back(time > rule_.since ? integrals[i] / (time - rule_.since) : present[i]);
}

void Stations::after_step(double time) {
  if (time != std::round(time / problem_.station_interval) * problem_.station_interval) return;
  append(series_, time);
  rule_ = {.since = time};
  clear(integrals_.values);
}

StationSeries Stations::series(double time) const {
  StationSeries all = series_;
  if (time > all.times.back()) append(all, time);
  return all;
}

void Stations::save(const StateWriter& state) const {
  state.list("station_times", series_.times);
  state.list("station_concentrations", series_.concentrations);
  state.list("station_means", series_.means);
  state.list("station_integrals", from_owners(solver_.mesh().comm, integrals_.values));
  state.scalar("station_last_weight", rule_.last_weight);
}

void Stations::restore(const StateReader& state) {
  series_ = {state.list("station_times"), state.list("station_concentrations"),
             state.list("station_means")};
  rule_ = {series_.times.back(), state.scalar("station_last_weight")};
  // Only the owned nodes' values are taken over.
  copy_to_device(result_.values, state.list("station_integrals"));
  read_corners(corners_, solver_, air_, result_, 0, integrals_);
  clear(result_.values);
}

Receptors::Receptors(const Problem& problem, const Solver& solver, const ColumnAir& air)
    : problem_(problem), solver_(solver), air_(air) {
  std::vector<Station> sites;
  std::vector<int> tracers;
  for (const Receptor& receptor : problem.receptors) {
    sites.push_back(receptor.site);
    tracers.push_back(receptor.tracer);
  }
  corners_ = corners_around(solver.mesh(), sites);
  tracers_ = to_device("tracers of receptors", tracers);
  shares_ = make_array<double>("shares of receptors", sites.size());
  released_ = make_array<double>("released at receptors", corners_.size());
}

void Receptors::emit(double from, double to, double until, Budget& budget,
                     const Field& fresh) const {
  std::vector<double> emitted;
  std::vector<double> left;
  for (const Receptor& receptor : problem_.receptors) {
    const double last = std::min(to, problem_.duration - receptor.start);
    const double length = std::max(last - std::max(from, problem_.duration - receptor.end), 0.0);
    const double period = receptor.end - receptor.start;
    emitted.push_back(length / period);
    left.push_back(
        surviving_seconds(length, until - last, problem_.tracers[receptor.tracer].decay_rate) /
        period);
  }
  if (std::ranges::max(emitted) == 0) return;
  copy_to_device(shares_, left);
  release_at_corners(corners_, solver_, air_, tracers_, shares_, released_, fresh);
  const std::vector<double> released = from_owners(solver_.mesh().comm, released_);
  for (std::size_t i = 0; i < released.size(); ++i) {
    const std::size_t receptor = i / corners_of_a_station;
    const int tracer = problem_.receptors[receptor].tracer;
    budget.emitted.add(tracer, released[i] * emitted[receptor]);
    budget.decayed.add(tracer, released[i] * (emitted[receptor] - left[receptor]));
  }
}

}  // namespace seiche::transport
