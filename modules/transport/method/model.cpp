#include <cmath>
#include <limits>

#include "modules/transport/kernels/initial.hpp"
#include "modules/transport/kernels/regridder.hpp"
#include "modules/transport/kernels/sampler.hpp"
#include "modules/transport/kernels/stepper.hpp"
#include "modules/transport/method/gridded_field.hpp"
#include "modules/transport/transport.hpp"

namespace seiche::transport {

namespace {

/// From the times in docs/performance/transport.md, for 5,400 elements on 72 levels.
StepCost step_cost(const Plan& plan, const PredictedSubdomain& n, int ranks) {
  const auto tracers = static_cast<int>(plan.problem.tracers.size());
  const FieldShape shape = Solver::predict_shape(ranks, plan.method, plan.winds, tracers);
  const double size = 1.0 * n.own_elements * shape.levels / (5400 * 72);
  const bool eulerian = plan.method.scheme == SchemeKind::eulerian;
  return {.core_seconds = size * (eulerian ? 0.04 * (2 + tracers) : 0.09 * (11 + tracers)),
          .gpu_seconds = size * (eulerian ? 0.26e-3 * (5 + tracers) : 0.22e-3 * (8 + tracers)),
          .kernels = eulerian ? 20.0 : 80.0,
          .exchanges = eulerian ? 7.0 : 45.0,
          .sums = eulerian ? 1.0 : 3.0,
          .cpu_chunks = eulerian ? 1.0 * shape.level_groups() * shape.component_groups() : 1};
}

}  // namespace

std::vector<RankLoad> predict_loads(const Plan& plan, int ranks, IndexRange which) {
  const Problem& problem = plan.problem;
  const int levels = plan.winds.layers.count();
  const CubedSphere sphere(problem.ne, plan.method.region, plan.method.reach());
  std::vector<RankLoad> loads;
  for (auto rank = static_cast<int>(which.begin); rank < which.end; ++rank) {
    const PredictedSubdomain n(sphere, ranks, rank, plan.method.reach());
    ArrayList device(ArrayList::Mode::count);
    const double sent = Solver::predict(device, n, ranks, plan.method, plan.winds,
                                        static_cast<int>(problem.tracers.size()));
    Sources::predict(device, n, problem);
    const ProcessArrays processes(device, n,
                                  Solver::predict_shape(ranks, plan.method, plan.winds,
                                                        static_cast<int>(problem.tracers.size())),
                                  plan);
    const auto [sampled, buffered] =
        Sampler::predict(device, sphere, ranks, rank, plan.grid, levels);

    // The host holds one of these at a time: a tracer on its way to a checkpoint, or else a sample
    // or a batch of gridded values beside its form in the file.
    double host_values =
        std::max(1.0 * n.touched_nodes * levels, 2.0 * static_cast<double>(sampled));
    const auto note_batch = [&](const LonLatGrid& grid) {
      const IndexRange rows = rows_between(grid, n.south, n.north);
      host_values = std::max(
          host_values, 2.0 * level_batches(grid, rows)[0].size() * rows.size() * grid.lon.size());
    };
    for (const Tracer& tracer : problem.tracers) {
      if (const auto* const field = std::get_if<GriddedField>(&tracer.initial)) {
        device.with_scratch([&] { const Regridder regridder(device, n, field->grid); });
        note_batch(field->grid);
      }
    }
    for (const Emission& emission : problem.emissions) {
      if (emission.flux) note_batch(emission.flux->grid);
    }
    if (const auto* const winds = std::get_if<GriddedWinds>(&problem.winds))
      note_batch(winds->eastward.grid);

    device.count<double>(buffered);  // when the initial fields' scratch is gone
    const double on_device = device.peak_bytes();
    const double on_host = Mesh::host_bytes(n) + sizeof(double) * host_values;
    loads.push_back(
        {.work = 1.0 * n.own_elements,
         .memory_bytes = on_device + (on_gpu ? 0 : on_host),
         .message_bytes = sent,
         .neighbours = n.neighbour_ranks,
         .device_bytes = on_device,
         .step = step_cost(plan, n, ranks),
         .checkpoint_bytes =
             n.owned_nodes *
             (saved_row_bytes(1.0 * levels * std::ssize(problem.tracers)) + saved_row_bytes(1))});
  }
  return loads;
}

struct Model::State {
  State(const Communicator& comm, Plan settled, Monitor& listener)
      : plan(std::move(settled)),
        monitor(listener),
        solver(comm, plan.method, plan.winds, static_cast<int>(plan.problem.tracers.size())),
        sources(plan.problem, solver),
        sampler(solver.mesh(), plan.grid, levels(),
                plan.problem.is_backward() ? Weighting::by_area : Weighting::linear) {}

  int levels() const { return plan.winds.layers.count(); }
  int checked(int tracer) const {
    if (tracer >= 0 && tracer < solver.tracer_count()) return tracer;
    throw InputError("there is no tracer {}; they are counted from 0 to {}", tracer,
                     solver.tracer_count() - 1);
  }
  IndexRange checked(IndexRange wanted) const {
    if (wanted.begin >= 0 && wanted.size() >= 0 && wanted.end <= levels()) return wanted;
    throw InputError("levels {} to {} are not among the model's {}", wanted.begin, wanted.end - 1,
                     levels());
  }
  /// A time that needs the same records as all the steps from `from` to the next event.
  double before_next_event(double from) const {
    return (from + plan.schedule.next_event(from)) / 2;
  }
  /// Collective. For those steps.
  Method method_from(double from) {
    const double top_speed = solver.read_winds(before_next_event(from));
    return plan.problem.follows_winds() ? plan.method.at_speed(top_speed) : plan.method;
  }
  /// What checkpoints call the first `count` nodes.
  std::vector<GlobalIndex> node_names(int count) const {
    const Mesh& mesh = solver.mesh();
    std::vector<GlobalIndex> names(count);
    for (int node = 0; node < count; ++node)
      names[node] = mesh.sphere.node_name(mesh.subdomain.nodes[node]);
    return names;
  }
  /// Calls visit(name, list) for the lists that a checkpoint holds.
  template <class Visit>
  void for_budget_lists(const Visit& visit) {
    visit("initial", budget.initial);
    visit("emitted", budget.emitted.rounded);
    visit("emitted_rounding", budget.emitted.lost);
    visit("decayed", budget.decayed.rounded);
    visit("decayed_rounding", budget.decayed.lost);
    if (plan.method.region.is_global()) return;
    visit("outflow", budget.outflow.rounded);
    visit("outflow_rounding", budget.outflow.lost);
  }

  Plan plan;
  Monitor& monitor;
  Solver solver;
  Sources sources;
  Sampler sampler;
  std::unique_ptr<Stepper> stepper;  ///< from when the initial fields are set
  /// The least that a sample may be. Rounding leaves specks below zero beside a plume, which would
  /// trouble a logarithm or a chemistry scheme downstream.
  std::vector<double> least_sample;
  double time = 0;
  double read_until = 0;    ///< the event up to which the records are at hand
  double longest_step = 0;  ///< until then
  Budget budget;
  /// Empty until they are asked for after a step. The burdens and all touched nodes are then up to
  /// date too.
  std::vector<double> masses;
};

Model::Model(const Communicator& comm, Plan plan, Monitor& monitor)
    : state_(std::make_unique<State>(comm, std::move(plan), monitor)) {
  State& s = *state_;
  const std::vector<double> least =
      set_initial_fields(s.plan.problem.tracers, s.plan.winds.layers, s.solver);
  for (std::size_t t = 0; t < least.size(); ++t) {
    s.least_sample.push_back(
        s.plan.non_negative[t] && least[t] >= 0 ? 0 : -std::numeric_limits<double>::infinity());
  }
  s.solver.clear_rim();
  s.budget = {masses(), RunningSums(least.size()), RunningSums(least.size())};
  s.budget.initial.pop_back();  // the air's
  s.stepper = std::make_unique<Stepper>(s.plan, s.solver, s.sources, monitor);
}

Model::~Model() = default;

const Plan& Model::plan() const { return state_->plan; }
double Model::time() const { return state_->time; }
const Budget& Model::budget() const { return state_->budget; }
const std::vector<IndexRange>& Model::sampled_points() const { return state_->sampler.points(); }
std::vector<double> Model::emission_rates() { return state_->sources.rates(time()); }

void Model::read_records() {
  State& s = *state_;
  if (s.time < s.read_until || s.time >= s.plan.problem.duration) return;
  const std::string phase = s.monitor.enter_phase("reading");
  const Method method = s.method_from(s.time);
  s.solver.adapt(method);
  s.longest_step = method.time_step;
  s.sources.rates(s.before_next_event(s.time));
  s.stepper->read_weather(s.before_next_event(s.time));
  s.read_until = s.plan.schedule.next_event(s.time);
  s.monitor.enter_phase(phase);
}

std::optional<double> Model::short_step_from() {
  State& s = *state_;
  const double last = s.plan.schedule.last_event();
  if (last == s.plan.problem.duration) return std::nullopt;
  return s.plan.schedule.short_step_from(s.method_from(last).time_step);
}

void Model::step() {
  State& s = *state_;
  const double start = s.time;
  if (start >= s.plan.problem.duration)
    throw InputError("the run has reached its end after {:g} s; give the problem a longer duration",
                     start);
  read_records();
  const double end = s.plan.schedule.step_end(start, s.longest_step);
  s.masses.clear();
  s.stepper->step(start, end, s.budget);
  s.time = end;
}

void Model::save(const StateWriter& state) {
  State& s = *state_;
  state.scalar("time", s.time);
  s.for_budget_lists(
      [&](const char* name, const std::vector<double>& list) { state.list(name, list); });
  const auto names = s.node_names(s.solver.mesh().subdomain.owned_nodes);
  for (int t = 0; t < s.solver.tracer_count(); ++t)
    state.array(formatted("tracer_{}", t), names, s.levels(), s.solver.values(t));
  state.array("surface_pressure", names, 1, to_host(s.solver.air().surface_pressure));
  s.stepper->save(state, names);
}

void Model::restore(const StateReader& state) {
  State& s = *state_;
  s.masses.clear();
  s.read_until = s.time = state.scalar("time");
  s.for_budget_lists([&](const char* name, std::vector<double>& list) { list = state.list(name); });
  const auto names = s.node_names(s.solver.mesh().subdomain.touched_nodes);
  for (int t = 0; t < s.solver.tracer_count(); ++t)
    s.solver.set_values(t, state.array(formatted("tracer_{}", t), names, s.levels()));
  copy_to_device(s.solver.air().surface_pressure, state.array("surface_pressure", names, 1));
  s.stepper->restore(state, std::span(names).first(s.solver.mesh().subdomain.owned_nodes), s.time,
                     s.budget);
}

const std::vector<double>& Model::masses() {
  State& s = *state_;
  if (!s.masses.empty()) return s.masses;
  s.solver.share_nodes();
  std::vector<double> found = s.solver.masses();
  for (int t = 0; t < s.solver.tracer_count(); ++t) {
    if (std::isfinite(found[t])) continue;
    throw RunFailure(
        "the tracer '{}' blew up before {}; shorten the time step, or turn the limiter on",
        s.plan.problem.tracers[t].name,
        s.plan.problem.clock.date(s.plan.problem.forward_time(s.time)));
  }
  return s.masses = std::move(found);
}

Errors Model::errors(int tracer) {
  const Tracer& chosen = plan().problem.tracers[state_->checked(tracer)];
  const auto* const shape = std::get_if<Shape>(&chosen.initial);
  if (shape == nullptr) throw InputError("the tracer '{}' did not begin as a shape", chosen.name);
  return errors_against(*shape, plan().winds.layers, state_->solver, tracer);
}

std::vector<Vec3> Model::nodes() const {
  const Subdomain& subdomain = state_->solver.mesh().subdomain;
  return {subdomain.positions.begin(), subdomain.positions.begin() + subdomain.owned_nodes};
}

std::vector<double> Model::mixing_ratios(int tracer) const {
  return state_->solver.values(state_->checked(tracer));
}

std::vector<double> Model::sample_surface_pressure() {
  std::vector<double> map =
      state_->sampler.sample({state_->solver.air().surface_pressure, 1}, {0, 1}, 0);
  std::ranges::replace(map, 0.0, standard_pressure);  // beyond a regional mesh
  return map;
}

std::vector<double> Model::sample_burden(int tracer) {
  const double least = state_->least_sample[state_->checked(tracer)];
  masses();
  return state_->sampler.sample(state_->solver.burdens(), {tracer, tracer + 1}, least);
}

std::vector<double> Model::sample_mixing_ratios(int tracer, IndexRange levels) {
  const double least = state_->least_sample[state_->checked(tracer)];
  state_->checked(levels);
  masses();
  return state_->sampler.sample(state_->solver.tracers(), tracer, state_->solver.air(), levels,
                                least);
}

std::vector<double> Model::sample_deposit(int tracer, Deposit kind) {
  const double least = state_->least_sample[state_->checked(tracer)];
  const int column = deposit_column(tracer, kind);
  return state_->sampler.sample(state_->stepper->deposits(), {column, column + 1}, least);
}

std::vector<double> Model::sample_density(IndexRange levels) {
  return state_->sampler.sample(state_->stepper->density(), state_->checked(levels), 0);
}

std::vector<double> Model::sample_means(int tracer, IndexRange levels) {
  const double least = state_->least_sample[state_->checked(tracer)];
  return state_->sampler.sample(state_->stepper->time_means(tracer), state_->checked(levels),
                                least);
}

std::vector<double> Model::sample_mean_burden(int tracer) {
  const double least = state_->least_sample[state_->checked(tracer)];
  const int column = state_->levels();
  return state_->sampler.sample(state_->stepper->time_means(tracer), {column, column + 1}, least);
}

StationSeries Model::station_series() {
  StationSeries series = state_->stepper->station_series();
  const std::vector<double>& least = state_->least_sample;
  for (std::vector<double>* const values : {&series.concentrations, &series.means}) {
    for (std::size_t i = 0; i < values->size(); ++i)
      (*values)[i] = std::max((*values)[i], least[i % least.size()]);
  }
  return series;
}

}  // namespace seiche::transport
