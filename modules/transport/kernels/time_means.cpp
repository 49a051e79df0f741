#include "modules/transport/kernels/time_means.hpp"

namespace seiche::transport {
namespace {

/// result = scale (integral + weight × the present values), at the owned nodes.
struct AddState {
  Matrix<double> integral;
  double weight;
  double scale;
  Matrix<double> result;
};

void add_state(const Solver& solver, const Density& density, int tracer, bool as_concentration,
               const AddState& add) {
  const Field& tracers = solver.tracers();
  const Air& air = solver.air();
  const int levels = tracers.shape().levels;
  for_each_item(
      "seiche::transport::time_means", solver.mesh().subdomain.owned_nodes,
      KOKKOS_LAMBDA(int node) {
        const Column q = tracers.column(node, tracer);
        const auto put = [&](int column, double value) SEICHE_INLINE_LAMBDA {
          add.result(node, column) = add.scale * (add.integral(node, column) + add.weight * value);
        };
        double burden = 0;
        for (int level = 0; level < levels; ++level) {
          const double ratio = *q[level];
          burden += ratio * air.thickness(level, node);
          put(level, as_concentration && ratio != 0 ? ratio * density(level, node) : ratio);
        }
        put(levels, burden / gravity);
      });
}

void tabulate_density(const Density& density, const Matrix<double>& map) {
  for_each_column(
      "seiche::transport::density", {0, density.surface_pressure.extent_int(0), map.width - 1},
      KOKKOS_LAMBDA(int node, int level, int /*column*/) {
        map(node, level) = density(level, node);
      });
}

}  // namespace

TimeMeans::TimeMeans(ArrayList& list, const SubdomainSizes& n, const Problem& problem, int levels)
    : problem_(problem), map_(list, "map of means", n.nodes_in_reach, levels + 1) {
  for (std::size_t i = 0; i < problem.averaged.size(); ++i)
    integrals.emplace_back(list, "time integrals", n.owned_nodes, levels + 1);
}

void TimeMeans::add(const Solver& solver, const Density& density, double step) {
  const double weight = rule.weight_before(step);
  for (std::size_t i = 0; i < integrals.size(); ++i) {
    add_state(solver, density, problem_.averaged[i], !problem_.is_backward(),
              {integrals[i], weight, 1, integrals[i]});
  }
}

void TimeMeans::begin_interval(double time) {
  rule = {.since = time};
  for (const Matrix<double>& integral : integrals) clear(integral.values);
}

const Matrix<double>& TimeMeans::map(const Solver& solver, const Density& density, int tracer,
                                     double time) const {
  const auto place = std::ranges::find(problem_.averaged, tracer);
  if (place == problem_.averaged.end())
    throw InputError("tracer {} has no means; add it to the problem's `averaged`", tracer);
  const bool forward = !problem_.is_backward();
  AddState add{integrals[place - problem_.averaged.begin()], rule.last_weight, 1, map_};
  if (forward && time > rule.since) add.scale = 1 / (time - rule.since);
  if (forward && time == rule.since) add.weight = 1;
  add_state(solver, density, tracer, forward, add);
  solver.mesh().node_ghosts.start(map_.rows()).finish();
  return map_;
}

const Matrix<double>& TimeMeans::map(const Density& density) const {
  tabulate_density(density, map_);
  return map_;
}

}  // namespace seiche::transport
