#include "modules/transport/kernels/solver.hpp"

#include "modules/transport/kernels/flux_balance.hpp"

namespace seiche::transport {
namespace {

/// No layer loses more than this share of its air in one step.
constexpr double most_thinning = 0.5;
constexpr double most_parts = 1000;

/// It must be the same on all ranks.
FieldShape tracer_shape(const Method& method, const WindSource& winds, int tracers, int ranks,
                        int threads) {
  return field_shape(method.scheme, winds.layers.count(), tracers,
                     6 * method.ne * method.ne / ranks, threads);
}

/// Of the widest direct stiffness summation: the tracers', the air's or the pressure fixer's.
int sum_columns(const Method& method, const FieldShape& shape) {
  const bool eulerian = method.scheme == SchemeKind::eulerian;
  return std::max(eulerian ? shape.width() : shape.chunk_levels, FluxBalance::sum_columns);
}

enum class Copy { from_field, to_field };

void copy_tracer(Copy direction, const Field& tracers, int tracer, const Array<double>& flat,
                 std::size_t count) {
  const int levels = tracers.shape().levels;
  for_each_item(
      "seiche::transport::copy_tracer", static_cast<std::int64_t>(count), KOKKOS_LAMBDA(int item) {
        double& value = tracers(item % levels, item / levels, tracer);
        if (direction == Copy::to_field) value = flat(item);
        flat(item) = value;
      });
}

}  // namespace

SolverArrays::SolverArrays(ArrayList& list, const SubdomainSizes& n, const FieldShape& shape,
                           const Method& method, const WindSource& source, int tracer_count)
    : winds(source.on_mesh(list, n, shape)),
      air(list, n, source.layers, shape),
      tracers(list, "tracers", shape, n.nodes_in_reach),
      scheme(method.scheme == SchemeKind::eulerian ? make_eulerian(list, n, shape, method)
                                                   : make_semi_lagrangian(list, n, shape, method)),
      remap(list, n, shape),
      outflow(list, n, tracer_count),
      one_tracer(list, "one tracer", n.touched_nodes, shape.levels),
      burdens(list, "burdens", n.touched_nodes, tracer_count + 1) {
  count_exchange(list, n.ghost_nodes(), shape.width());
}

Solver::Solver(const Communicator& comm, const Method& method, const WindSource& winds, int tracers,
               Monitor& monitor)
    : monitor_(monitor),
      tracer_count_(tracers),
      shape_(tracer_shape(method, winds, tracers, comm.size(), comm.min(Device().concurrency()))),
      mesh_(comm, method.ne, method.reach(), sum_columns(method, shape_), method.region),
      arrays_(allocate<SolverArrays>(mesh_.subdomain, shape_, method, winds, tracers)) {
  Kokkos::deep_copy(air().surface_pressure, arrays_.winds->at(mesh_, 0).surface_pressure);
}

FieldShape Solver::predict_shape(int ranks, const Method& method, const WindSource& winds,
                                 int tracers) {
  return tracer_shape(method, winds, tracers, ranks, Device().concurrency());
}

double Solver::predict(ArrayList& list, const PredictedSubdomain& n, int ranks,
                       const Method& method, const WindSource& winds, int tracers) {
  const FieldShape shape = predict_shape(ranks, method, winds, tracers);
  const MeshArrays mesh(list, n, sum_columns(method, shape));
  const SolverArrays arrays(list, n, shape, method, winds, tracers);
  const double of_air = 1.0 * shape.levels * n.sent_points;
  return sizeof(double) * (of_air + arrays.scheme->values_sent(n));
}

std::vector<double> Solver::step(double time, double dt) {
  std::vector<double> outflow(tracer_count_);
  // The parts still to take, the earliest last.
  std::vector<std::pair<double, double>> parts{{time, dt}};
  while (!parts.empty()) {
    const auto [start, length] = parts.back();
    parts.pop_back();
    monitor_.enter_phase("winds");
    const AirFlow& flow = arrays_.winds->at(mesh_, start + length / 2);
    diverge(mesh_, flow, air());
    const double rate = fastest_thinning(mesh_, air());
    if (rate * dt > most_thinning * most_parts) {
      throw RunFailure("after {:g} hours the winds empty a layer of air; check them for noise",
                       start / 3600);
    }
    if (rate * length > most_thinning) {
      parts.emplace_back(start + length / 2, length / 2);
      parts.emplace_back(start, length / 2);
      continue;
    }
    arrays_.scheme->advance(mesh_, flow, air(), length, tracers(), monitor_);
    monitor_.enter_phase("remap");
    arrays_.remap.apply(air(), length, arrays_.tracers);
    if (!mesh_.subdomain.regional) continue;
    std::ranges::transform(outflow, arrays_.outflow.empty_rim(mesh_, flow, air(), tracers()),
                           outflow.begin(), std::plus());
  }
  return outflow;
}

void Solver::clear_rim() {
  if (mesh_.subdomain.regional)
    arrays_.outflow.empty_rim(mesh_, arrays_.winds->at(mesh_, 0), air(), tracers());
}

std::vector<double> Solver::values(int tracer) const {
  const std::size_t count = std::size_t{1} * mesh_.subdomain.owned_nodes * shape_.levels;
  copy_tracer(Copy::from_field, tracers(), tracer, arrays_.one_tracer.values, count);
  return to_host(arrays_.one_tracer.values, 0, count);
}

void Solver::set_values(int tracer, const std::vector<double>& values) {
  copy_to_device(arrays_.one_tracer.values, values);
  copy_tracer(Copy::to_field, tracers(), tracer, arrays_.one_tracer.values, values.size());
}

void Solver::share_nodes() {
  for (int group = 0; group < shape_.level_groups(); ++group) {
    for (int tracer_group = 0; tracer_group < shape_.component_groups(); ++tracer_group) {
      mesh_.node_ghosts.start(tracers().chunk(group, tracer_group).rows()).finish();
    }
  }
}

std::vector<double> Solver::masses() const {
  const int count = tracer_count_;
  const int levels = shape_.levels;
  const Air air = arrays_.air;
  const Field tracers = arrays_.tracers;
  const Matrix<double> burdens = arrays_.burdens;
  for_each_column(
      "seiche::transport::burdens", {0, mesh_.subdomain.touched_nodes, count + 1},
      KOKKOS_LAMBDA(int node, int tracer, int /*column*/) {
        const Column q = tracers.column(node, min(tracer, count - 1));
        double sum = 0;
        for (int level = 0; level < levels; ++level) {
          sum += air.thickness(level, node) * (tracer < count ? *q[level] : 1.0);
        }
        burdens(node, tracer) = sum / gravity;
      });
  const auto area = mesh_.area;
  return mesh_.sums(
      "seiche::transport::masses", mesh_.subdomain.owned_nodes, burdens.width,
      KOKKOS_LAMBDA(std::int64_t node, int tracer) { return area(node) * burdens(node, tracer); });
}

}  // namespace seiche::transport
