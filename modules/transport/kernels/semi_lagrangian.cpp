// Interpolation semi-Lagrangian transport with the Islet basis (Bradley, Bosler and Guba 2022,
// Geosci. Model Dev. 15). A value q is interpolated at its departure point and clipped to the range
// [low, high] of that element. It then takes its part of the mass that has gone missing nearby; see
// mass_fixer.hpp.
#include <cmath>
#include <limits>

#include "modules/transport/kernels/limiter.hpp"
#include "modules/transport/kernels/mass_fixer.hpp"
#include "modules/transport/kernels/scheme.hpp"
#include "modules/transport/kernels/trajectories.hpp"

namespace seiche::transport {
namespace {

/// The air of a step, by the element that it starts in.
struct DepartingAir {
  /// At a point of an own element before the step, Pa m².
  SEICHE_INLINE double at(int e, int level, int p) const {
    return metric(e).area[p] * layer(level).at(surface_pressure(points(e)[p]));
  }

  Array<MetricTerms> metric;
  Array<Points<int>> points;
  Array<Hybrid> layer;
  Array<double> surface_pressure;
  Arrivals arrivals;
};

struct SemiLagrangianWork {
  DepartingAir air;
  int first_level;
  Matrix<double> tracers;
  Matrix<double> arrived;
  Ranges ranges;
};

SEICHE_INLINE Lanes inverse_width(const Range& range) {
  return 1 / (range.high - range.low + 0x1p-1000);
}

void tally_air(const LoopRange& own, const DepartingAir& air, const Planes& missing) {
  for_each_column(
      "seiche::transport::tally_air", own, KOKKOS_LAMBDA(int e, int level, int /*column*/) {
        std::array<double, air_tallies> lost{};
        const auto add = [&](double xi, double eta, double mass) SEICHE_INLINE_LAMBDA {
          const double upper = mass * (0.5 + 0.5 * eta);
          const double right = 0.5 + 0.5 * xi;
          lost[0] += (mass - upper) * (1 - right);
          lost[1] += (mass - upper) * right;
          lost[2] += upper * (1 - right);
          lost[3] += upper * right;
          lost[4] += mass * (1 - xi * xi);
          lost[5] += mass * (1 - eta * eta);
        };
        for_points([&](int p) SEICHE_INLINE_LAMBDA {
          add(abscissa(p % side_points), abscissa(p / side_points), air.at(e, level, p));
        });
        air.arrivals.for_each(e, level, [&](const Arrival& to) { add(to.xi, to.eta, -to.air); });
        for (int c = 0; c < air_tallies; ++c) *missing.at(e, c, level) = lost[c];
      });
}

void interpolate_and_tally(const LoopRange& in_reach, int own_elements,
                           const SemiLagrangianWork& work, bool limited, const Planes& missing_air,
                           const Planes& tallies) {
  for_each_column<lanes>(
      "seiche::transport::interpolate", in_reach, KOKKOS_LAMBDA(int e, int in_group, int column) {
        const int level = work.first_level + in_group;
        const auto old = gather<Lanes>(work.tracers, work.air.points(e), column);
        const auto value = [&](int p) SEICHE_INLINE_LAMBDA { return old[p]; };
        const Range range = range_of(old);
        Lanes lost{};
        if (e < own_elements) {
          lost = sum_points([&](int p)
                                SEICHE_INLINE_LAMBDA { return work.air.at(e, level, p) * old[p]; });
          SEICHE_UNROLL
          for (int c = 0; c < element_corners; ++c)
            lost -= *missing_air.at(e, c, level) * old[corner_point(c)];
        }
        const Lanes per_range = inverse_width(range);
        Room total{};
        work.air.arrivals.for_each(e, level, [&](const Arrival& to) SEICHE_INLINE_LAMBDA {
          const Lanes q = interpolate(stable_weights(to.xi), stable_weights(to.eta), value);
          const Lanes clipped = clamp(q, range.low, range.high);
          const Room room = room_of(clipped, range, per_range);
          total = {total.either + to.air * room.either, total.above + to.air * room.above,
                   total.below + to.air * room.below};
          lost -= to.air * (limited ? clipped : q);
          store(&work.arrived(to.node, column), limited ? clipped : q);
        });
        work.ranges.set(e, column, range);
        store(tallies.at(e, missing_detail, column), lost);
        store(tallies.at(e, room_either, column), total.either);
        store(tallies.at(e, room_above, column), total.above);
        store(tallies.at(e, room_below, column), total.below);
      });
}

void fill_room(const LoopRange& in_reach, const SemiLagrangianWork& work,
               const Fillings& fillings) {
  for_each_column<lanes>(
      "seiche::transport::restore_mass", in_reach, KOKKOS_LAMBDA(int e, int in_group, int column) {
        const Range range = work.ranges.at(e, column);
        const Lanes per_range = inverse_width(range);
        const Room factors = fillings.of(e, column);
        work.air.arrivals.for_each(
            e, work.first_level + in_group, [&](const Arrival& to) SEICHE_INLINE_LAMBDA {
              const Lanes q = load(&work.arrived(to.node, column));
              const Room room = room_of(clamp(q, range.low, range.high), range, per_range);
              store(&work.tracers(to.node, column),
                    q + (factors.either * room.either + factors.above * room.above +
                         factors.below * room.below));
            });
      });
}

/// Collective. The lowest value in each column of the elements' ranges, and then the highest.
std::vector<double> layer_ranges(const Mesh& mesh, const Ranges& ranges) {
  const std::vector<double> bounds = to_host(ranges.bounds.values);
  const std::size_t row = ranges.bounds.width;
  const auto sign = [&](std::size_t i) { return 2 * (i % row) < row ? -1.0 : 1.0; };
  std::vector<double> widest(row, -std::numeric_limits<double>::infinity());
  for (std::size_t i = 0; i < bounds.size(); ++i)
    widest[i % row] = std::max(widest[i % row], sign(i) * bounds[i]);
  mesh.comm.reduce(widest, Communicator::Reduction::max);
  for (std::size_t i = 0; i < row; ++i) widest[i] *= sign(i);
  return widest;
}

/// Collective. In rare cases, such as a peak that no trajectory started near, the elements' ranges
/// leave too little room. The layer's own range always leaves enough, as the layer has kept its
/// air.
void fill_layers(const Mesh& mesh, const Air& air, double dt, const LoopRange& nodes,
                 const SemiLagrangianWork& work, std::vector<double> missing) {
  const int width = work.ranges.width;
  const int columns = static_cast<int>(missing.size());
  const auto bounds = to_device("layers' ranges", layer_ranges(mesh, work.ranges));
  const auto area = mesh.area;
  const std::vector<double> rooms = mesh.sums(
      "seiche::transport::room", nodes.end, 2 * columns,
      KOKKOS_LAMBDA(std::int64_t node, int index) {
        const int column = index % columns;
        const int level = work.first_level + column / (nodes.packs * lanes);
        const double q = work.tracers(node, column);
        return area(node) * air.thickness(level, node, dt) *
               (index < columns ? bounds(width + column) - q : q - bounds(column));
      });
  std::vector<double> shares(columns);
  for (int c = 0; c < columns; ++c) shares[c] = take_room(missing[c], rooms[c], rooms[columns + c]);
  const auto filling = to_device("layers' shares", shares);
  for_each_column<lanes>(
      "seiche::transport::fill_layers", nodes, KOKKOS_LAMBDA(int node, int /*level*/, int column) {
        const Lanes q = load(&work.tracers(node, column));
        const Lanes share = load(&filling(column));
        const Lanes room =
            share > Lanes{} ? load(&bounds(width + column)) - q : q - load(&bounds(column));
        store(&work.tracers(node, column), q + share * room);
      });
}

class SemiLagrangian : public Scheme {
 public:
  SemiLagrangian(ArrayList& list, const SubdomainSizes& n, const FieldShape& shape,
                 const Method& method)
      : shape_(shape),
        limited_(method.limited),
        trajectories_(list, n, shape, method.speed_cap()),
        fixer_(list, n, shape, method),
        work_{.air = {},
              .first_level = 0,
              .tracers = {},
              .arrived = {list, "arrived tracers", n.nodes_in_reach, shape.width()},
              .ranges = {list, n.elements_in_reach, shape.width()}} {}

  void advance(const Mesh& mesh, const AirFlow& flow, const Air& air, double dt,
               const Field& tracers, Monitor& monitor) override {
    monitor.enter_phase("trajectories");
    work_.air = {mesh.metric, mesh.points, air.layer, air.surface_pressure,
                 trajectories_.trace(mesh, flow, air, dt)};
    monitor.enter_phase("mass fixer");
    tally_air({0, mesh.subdomain.own_elements, shape_.levels}, work_.air, fixer_.missing_air());
    fixer_.balance_air(mesh);
    for (int group = 0; group < shape_.level_groups(); ++group) {
      work_.first_level = shape_.first_level(group);
      const LoopRange in_reach = tracer_loop(shape_, group, mesh.subdomain.elements_in_reach);
      for (int tracer_group = 0; tracer_group < shape_.component_groups(); ++tracer_group) {
        monitor.enter_phase("interpolation");
        work_.tracers = tracers.chunk(group, tracer_group);
        mesh.node_ghosts.start(work_.tracers.rows()).finish();
        interpolate_and_tally(in_reach, mesh.subdomain.own_elements, work_, limited_,
                              fixer_.missing_air(), fixer_.tallies());
        monitor.enter_phase("mass fixer");
        const std::vector<double> missing = fixer_.share_out(mesh, air, work_.tracers, group);
        fill_room(in_reach, work_, fixer_.fillings());
        if (std::ranges::all_of(missing, [](double mass) { return mass == 0; })) continue;
        fill_layers(mesh, air, dt, tracer_loop(shape_, group, mesh.subdomain.owned_nodes), work_,
                    missing);
      }
    }
  }

  void adapt(const Method& method) override { trajectories_.cap_speed(method.speed_cap()); }

  /// The tracers, the three components of the wind, and the four of a departure.
  double values_sent(const PredictedSubdomain& n) const override {
    return (shape_.components + 7.0) * shape_.level_groups() * shape_.chunk_levels * n.sent_nodes +
           fixer_.values_sent(n);
  }

 private:
  FieldShape shape_;
  bool limited_;
  Trajectories trajectories_;
  MassFixer fixer_;
  SemiLagrangianWork work_;
};

}  // namespace

std::unique_ptr<Scheme> make_semi_lagrangian(ArrayList& list, const SubdomainSizes& n,
                                             const FieldShape& shape, const Method& method) {
  return std::make_unique<SemiLagrangian>(list, n, shape, method);
}

}  // namespace seiche::transport
