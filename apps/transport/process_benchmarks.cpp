// What a study adds to the transport, at ne = 30 with 72 levels: one pass of the column processes
// with the state of the air, and one tracer's map on all levels. An item is a tracer at one of an
// element's 16 points on one level, as in the benchmarks of whole steps.
#include "apps/bench/machine.hpp"
#include "modules/transport/kernels/initial.hpp"
#include "modules/transport/kernels/sampler.hpp"
#include "modules/transport/kernels/stepper.hpp"

namespace seiche::transport {
namespace {

constexpr int study_levels = 72;

/// DCMIP's flow, with tracers that begin as cosine bells.
struct Study {
  Study(const Tracer& tracer, int count)
      : plan(make_plan(Communicator::world(),
                       {.duration = seconds_per_day,
                        .ne = 30,
                        .winds = TestFlow{.kind = FlowKind::dcmip_1_1, .levels = study_levels},
                        .tracers = std::vector(count, tracer),
                        .mixing = {.boundary_layer_height = 1500.0},
                        .precipitation = 1.0 / 3600})),
        solver(Communicator::world(), plan.method, plan.winds, count) {
    const std::vector<double> bells =
        tabulate(shape_named("cosine_bells"), plan.winds.layers, solver);
    for (int t = 0; t < count; ++t) solver.set_values(t, bells);
  }

  /// Each value is read, and may be written.
  bench::Work work(int tracers, int passes) const {
    const double points =
        1.0 * solver.mesh().subdomain.own_elements * element_points * study_levels * tracers;
    return {.items = points, .bytes = points * passes * sizeof(double) * 9 / element_points};
  }

  Plan plan;
  Solver solver;
};

void time_columns(benchmark::State& state, const Tracer& tracer, int count) {
  const Study study(tracer, count);
  const Solver& solver = study.solver;
  auto arrays =
      allocate<ProcessArrays>(solver.mesh().subdomain, solver.tracers().shape(), study.plan);
  Budget budget{std::vector<double>(count), RunningSums(count), RunningSums(count)};
  bench::measure(state, study.work(count, 2), [&] {
    arrays.air->update(solver.mesh(), solver.air(), 0);
    arrays.columns->step(solver, *arrays.air, 0, 1);
    arrays.columns->add_up(solver.mesh(), budget);
  });
}

void time_maps(benchmark::State& state) {
  const Study study({}, 1);
  const Solver& solver = study.solver;
  Sampler sampler(solver.mesh(), study.plan.grid, study_levels, Weighting::linear);
  bench::measure(state, study.work(1, 2), [&] {
    benchmark::DoNotOptimize(
        sampler.sample(solver.tracers(), 0, solver.air(), {0, study_levels}, 0));
  });
}

const bool registered_processes = [] {
  const Tracer gas{.deposition_velocity = 0.005};
  const Tracer ash{
      .diameter = 1e-5, .density = 2300, .deposition_velocity = 0.005, .scavenging = 5e-5};
  for (const auto& [name, tracer] : {std::pair{"gas", gas}, std::pair{"ash", ash}}) {
    for (const int count : {1, 40}) {
      bench::timed(formatted("transport/columns/{}/{}", name, count),
                   [tracer = tracer, count](benchmark::State& state) {
                     time_columns(state, tracer, count);
                   });
    }
  }
  bench::timed("transport/map", time_maps);
  return true;
}();

}  // namespace
}  // namespace seiche::transport
