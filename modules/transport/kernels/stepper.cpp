#include "modules/transport/kernels/stepper.hpp"

#include <cmath>

namespace seiche::transport {
namespace {

template <class Part>
Part& asked_for(std::optional<Part>& part, const char* what) {
  if (!part) throw InputError("the problem has no {}", what);
  return *part;
}

}  // namespace

ProcessArrays::ProcessArrays(ArrayList& list, const SubdomainSizes& n, const FieldShape& shape,
                             const Plan& plan) {
  const Problem& problem = plan.problem;
  const Layers& layers = plan.winds.layers;
  if (problem.needs_temperature()) air.emplace(list, n, problem, layers);
  if (problem.has_column_processes()) columns.emplace(list, n, shape, problem, layers);
  if (problem.concentrations || !problem.averaged.empty())
    means.emplace(list, n, problem, layers.count());
}

Stepper::Stepper(const Plan& plan, Solver& solver, Sources& sources, Monitor& monitor)
    : plan_(plan),
      solver_(solver),
      sources_(sources),
      monitor_(monitor),
      arrays_(allocate<ProcessArrays>(solver.mesh().subdomain, solver.tracers().shape(), plan)) {
  const Problem& problem = plan.problem;
  if (arrays_.air) air();
  if (!problem.stations.empty()) stations_.emplace(problem, solver, air());
  if (problem.is_backward()) receptors_.emplace(problem, solver, air());
}

ColumnAir& Stepper::air() {
  ColumnAir& air = asked_for(arrays_.air, "concentrations");
  if (!std::exchange(air_is_current_, true))
    air.update(solver_.mesh(), solver_.air(), plan_.problem.forward_time(time_));
  return air;
}

void Stepper::read_weather(double time) {
  if (!arrays_.air) return;
  air_is_current_ = false;
  arrays_.air->read(solver_.mesh(), plan_.problem.forward_time(time));
  arrays_.air->precipitation(solver_.mesh(), plan_.problem.forward_time(time));
}

void Stepper::emit(double from, double to, double until, Budget& budget) {
  const Field fresh = arrays_.columns ? arrays_.columns->fresh() : Field();
  if (!receptors_) return sources_.emit(from, to, until, budget, fresh);
  air();
  receptors_->emit(from, to, until, budget, fresh);
}

void Stepper::take_part(double from, double length, const std::function<void()>& transport,
                        Budget& budget) {
  const Problem& problem = plan_.problem;
  const double middle = from + length / 2;
  const double to = from + length;
  if (arrays_.means && !problem.averaged.empty())
    arrays_.means->add(solver_, air().density(), length);
  if (stations_) {
    air();
    stations_->add(length);
  }
  sources_.decay(length, budget);
  if (!arrays_.columns) emit(from, middle, to, budget);
  if (transport) transport();
  emit(arrays_.columns ? from : middle, to, to, budget);
  if (!arrays_.columns) return;
  const std::string phase = monitor_.enter_phase("mixing and deposition");
  arrays_.columns->step(solver_, air(), problem.forward_time(middle), length);
  arrays_.columns->add_up(solver_.mesh(), budget);
  monitor_.enter_phase(phase);
}

void Stepper::step(double start, double end, Budget& budget) {
  if (arrays_.means && plan_.schedule.is_output(start)) arrays_.means->begin_interval(start);
  const double dt = end - start;
  const auto transport = [&] {
    const std::vector<double> outflow = solver_.step(start, dt);
    for (std::size_t t = 0; t < outflow.size(); ++t) budget.outflow.add(t, outflow[t]);
    time_ = end;
    air_is_current_ = false;
  };
  const double longest = arrays_.columns ? arrays_.columns->longest_step() : dt;
  const auto side_parts = static_cast<int>(std::ceil((dt / longest - 1) / 2 - 1e-9));
  const double length = dt / (2 * side_parts + 1);
  for (int part = 0; part <= 2 * side_parts; ++part) {
    take_part(start + part * length, length,
              part == side_parts ? std::function<void()>(transport) : nullptr, budget);
  }
  if (stations_) {
    air();
    stations_->after_step(end);
  }
}

const Matrix<double>& Stepper::deposits() {
  const Matrix<double>& deposits = asked_for(arrays_.columns, "deposition").deposits();
  solver_.mesh().node_ghosts.start(deposits.rows()).finish();
  return deposits;
}

const Matrix<double>& Stepper::density() {
  return asked_for(arrays_.means, "concentrations").map(air().density());
}

const Matrix<double>& Stepper::time_means(int tracer) {
  return asked_for(arrays_.means, "time means").map(solver_, air().density(), tracer, time_);
}

StationSeries Stepper::station_series() {
  const Stations& stations = asked_for(stations_, "stations");
  air();
  return stations.series(time_);
}

void Stepper::save(const StateWriter& state, std::span<const GlobalIndex> names) {
  const auto put = [&](const std::string& name, const Matrix<double>& values) {
    state.array(name, names, values.width, to_host(values.values, 0, names.size() * values.width));
  };
  if (arrays_.columns) put("deposits", arrays_.columns->deposits());
  if (stations_) stations_->save(state);
  if (!arrays_.means) return;
  const TimeMeans& means = *arrays_.means;
  state.list("interval_of_means", {means.rule.since, means.rule.last_weight});
  for (std::size_t i = 0; i < means.integrals.size(); ++i)
    put(formatted("time_integral_{}", i), means.integrals[i]);
}

void Stepper::restore(const StateReader& state, std::span<const GlobalIndex> names, double time,
                      Budget& budget) {
  const auto take = [&](const std::string& name, const Matrix<double>& values) {
    copy_to_device(values.values, state.array(name, names, values.width));
  };
  time_ = time;
  air_is_current_ = false;
  if (arrays_.columns) {
    take("deposits", arrays_.columns->deposits());
    arrays_.columns->add_up(solver_.mesh(), budget);
  }
  if (stations_) stations_->restore(state);
  if (!arrays_.means) return;
  TimeMeans& means = *arrays_.means;
  const std::vector<double> interval = state.list("interval_of_means");
  means.rule = {interval.at(0), interval.at(1)};
  for (std::size_t i = 0; i < means.integrals.size(); ++i)
    take(formatted("time_integral_{}", i), means.integrals[i]);
}

}  // namespace seiche::transport
