// Checks a Problem, and settles what it leaves to Seiche.
#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "modules/transport/method/cubed_sphere.hpp"
#include "modules/transport/method/gridded_field.hpp"
#include "modules/transport/method/processes.hpp"
#include "modules/transport/method/source_places.hpp"
#include "modules/transport/method/wind_records.hpp"
#include "modules/transport/transport.hpp"

namespace seiche::transport {
namespace {

constexpr double max_steps = 1e9;
constexpr double finest_output = 0.02;  // degrees

void require(bool holds, const std::string& key, const std::string& reason) {
  if (!holds) throw SettingError(key, reason);
}

bool is_positive(double value) { return value > 0 && std::isfinite(value); }

void check_settings(const Problem& problem) {
  const auto from_one_to = [](std::int64_t count, int most, const std::string& key) {
    require(count >= 1 && count <= most, key, formatted("give 1 to {}, not {}", most, count));
  };
  from_one_to(problem.ne, max_elements_per_edge, "grid.ne");
  from_one_to(std::ssize(problem.tracers), max_tracers, "tracer");
  if (const auto* const flow = std::get_if<TestFlow>(&problem.winds))
    from_one_to(flow->levels, max_levels, "winds.levels");
  require(is_positive(problem.duration), "end_time",
          formatted("it must be after the start, {}", problem.clock.date(0)));
  require(is_positive(problem.time_step.value_or(1)), "time_step", "it must be positive");
  require(problem.hyperviscosity.value_or(0) >= 0, "hyperviscosity", "it must not be negative");
  require(!problem.hyperviscosity || problem.scheme == SchemeKind::eulerian, "hyperviscosity",
          "the semi-Lagrangian scheme has none; remove it");
  require(is_positive(problem.output_interval), "output.interval",
          "it must be positive and finite");
  require(problem.duration <= max_records * problem.output_interval, "output.interval",
          formatted("more than {:g} records would be written; lengthen the interval", max_records));
  const double resolution = problem.output_resolution.value_or(1);
  require(resolution >= finest_output && resolution <= 90, "output.resolution_degrees",
          formatted("it must lie between {} and 90", finest_output));
  const auto [west, east, south, north] = problem.output_region.value_or(Region{});
  require(std::abs(west) <= 360 && west < east && east <= west + 360 && -90 <= south &&
              south < north && north <= 90,
          "output.region", "give [west, east, south, north] in degrees, as in [-30, 45, 35, 72]");
}

void check_tracer(Tracer& tracer, const std::string& key, const Clock& clock) {
  const auto* const value = std::get_if<double>(&tracer.initial);
  const auto* const shape = std::get_if<Shape>(&tracer.initial);
  if (!(tracer.decay_rate >= 0) || !std::isfinite(tracer.decay_rate) ||
      !is_positive(tracer.field_scale) || (value != nullptr && !std::isfinite(*value)) ||
      (shape != nullptr && !*shape)) {
    throw InputError(
        "{}: it needs a finite initial value, a decay rate of 0 or more, and a positive scale",
        key);
  }
  if (auto* const field = std::get_if<GriddedField>(&tracer.initial)) {
    check_field(*field, key + ".initial", clock);
    if (initial_record(*field) < field->records()) return;
    throw InputError(
        "{}: none of its records is for the start, {}; keep only the one that is meant, as with "
        "`select.time.index = 1` beside its file",
        field->where(0), clock.date(0));
  }
}

void check_emission(Emission& emission, const std::string& key, const Problem& problem) {
  const auto require_that = [&](bool holds, const char* reason) {
    if (!holds) throw InputError("{}: {}", key, reason);
  };
  require_that(emission.tracer >= 0 && emission.tracer < std::ssize(problem.tracers),
               "its tracer is none of the problem's; count them from 0");
  require_that(emission.start < emission.end, "it must start before it ends");
  require_that(
      emission.top >= 0 && emission.top <= emission.bottom && std::isfinite(emission.bottom),
      "the pressure at its top must lie between 0 and that at its bottom");
  const HeightRange heights = emission.above_ground.value_or(HeightRange{});
  require_that(heights.bottom >= 0 && heights.bottom <= heights.top && heights.top <= 85e3,
               "its heights above the ground must ascend, between 0 and 85 km");
  require_that(std::abs(emission.place.latitude) <= 90 && emission.rate >= 0 &&
                   std::isfinite(emission.place.longitude + emission.rate),
               "it needs a place on the globe, and a rate of 0 or more");
  if (!emission.flux) return;
  GriddedField& flux = *emission.flux;
  check_field(flux, key + ".flux", problem.clock);
  if (!flux.grid.levels.empty()) {
    throw InputError("{}: it has levels; give each as an emission with its own height",
                     flux.where(0));
  }
  const double first = std::max(emission.start, 0.0);
  const bool idle = first >= std::min(emission.end, problem.duration);
  require_that(idle || flux.times.empty() || flux.times[0] <= first,
               "it starts before the first record of its flux");
}

/// A record of an initial field or of an emission that the run needs.
struct NeededRecord {
  const GriddedField* field;
  int record;
  int tracer;
  std::string name;
  double used_after;
};

std::vector<NeededRecord> needed_records(const Problem& problem) {
  std::vector<NeededRecord> needed;
  for (int t = 0; t < std::ssize(problem.tracers); ++t) {
    const auto* const field = std::get_if<GriddedField>(&problem.tracers[t].initial);
    if (field != nullptr)
      needed.push_back({field, initial_record(*field), t, formatted("tracer[{}].initial", t), -1});
  }
  for (std::size_t e = 0; e < problem.emissions.size(); ++e) {
    const Emission& emission = problem.emissions[e];
    for (int record = 0; emission.flux && record < emission.flux->records(); ++record) {
      const std::vector<double>& times = emission.flux->times;
      const double time = times.empty() ? -1 : times[record];
      const bool over = record + 1 < std::ssize(times) && times[record + 1] <= 0;
      if (over || time >= problem.duration) continue;
      needed.push_back(
          {&*emission.flux, record, emission.tracer,
           formatted("emission[{}] from {}", e, problem.clock.date(std::max(time, 0.0))), time});
    }
  }
  return needed;
}

/// Collective. Reads those records and adds them to the plan's inputs. Returns each tracer's least
/// value in them, or zero if that is less.
std::vector<double> survey_fields(const Communicator& comm, Plan& plan) {
  const std::vector<NeededRecord> needed = needed_records(plan.problem);
  std::vector<InputRecord> inputs;
  inputs.reserve(needed.size());
  for (const NeededRecord& one : needed) {
    inputs.push_back({.name = one.name, .used_after = one.used_after, .read = [&one] {
                        return summarize(*one.field, one.record);
                      }});
  }
  summarize_records(comm, inputs);
  std::vector<double> least(plan.problem.tracers.size());
  for (std::size_t i = 0; i < needed.size(); ++i) {
    least[needed[i].tracer] = std::min(least[needed[i].tracer], inputs[i].summary.value().least);
    inputs[i].read = {};
    plan.inputs.push_back(inputs[i]);
  }
  return least;
}

Method choose_method(const Problem& problem, double top_speed) {
  if (problem.follows_winds()) top_speed = std::max(top_speed, gentle_wind);
  Method method = default_method(problem.scheme, problem.ne, top_speed);
  method.limited = problem.limited;
  method.adjoint =
      problem.is_backward() && problem.scheme == SchemeKind::eulerian && !problem.limited;
  method.region = region_of(problem.winds);
  const double least_ne = std::ceil(2 * 30 / method.region.least_width());
  require(method.region.is_global() || problem.ne >= least_ne, "grid.ne",
          formatted("the winds cover only {}, too few points at this spacing; take at least {:.0f}",
                    method.region.describe(), least_ne));
  // A point's emissions leave it in puffs, one for each step, and these should touch.
  if (problem.is_backward() || std::ranges::any_of(problem.emissions, [](const Emission& emission) {
        return !emission.flux;
      })) {
    method.time_step = std::min(method.time_step, method.plume_step());
  }
  method.time_step = problem.time_step.value_or(method.time_step);
  method.hyperviscosity = problem.hyperviscosity.value_or(method.hyperviscosity);
  require(method.time_step <= method.longest_step(), "time_step",
          formatted("{:g} s is too long for winds of {:.0f} m/s at ne = {}; take at most {:.0f} s, "
                    "or leave it out",
                    method.time_step, top_speed, method.ne, std::floor(method.longest_step())));
  require(method.hyperviscosity <= method.largest_hyperviscosity(), "hyperviscosity",
          formatted("above {:.3g} it is unstable with steps of {:.4g} s; lower one of them",
                    method.largest_hyperviscosity(), method.time_step));
  require(problem.duration <= max_steps * method.time_step, "end_time",
          formatted("the run would take more than {:g} steps; shorten it", max_steps));
  return method;
}

/// Whether the method adds no extrema. Warns if the limiter was meant to see to that.
bool keeps_bounds(const Method& method, const Monitor& monitor) {
  if (!method.limited || method.scheme != SchemeKind::eulerian) return method.limited;
  const double bounded_step = default_method(method.scheme, method.ne, method.top_speed).time_step;
  if (method.time_step <= bounded_step) return true;
  monitor.warn(
      formatted("with a time_step above {:.0f} s the limiter may let small new extrema through",
                bounded_step));
  return false;
}

/// Gives the winds, the inputs and the events the times of a run from the end to the start.
void turn_backward(Plan& plan, std::set<double>& events) {
  Problem& problem = plan.problem;
  reverse_winds(plan.winds, problem.duration);
  for (InputRecord& input : plan.inputs)
    input.used_after = std::max(problem.duration - input.used_before, -1.0);
  for (const Receptor& receptor : problem.receptors) events.insert({receptor.start, receptor.end});
  for (const double time : std::exchange(events, {})) events.insert(problem.forward_time(time));
  problem.averaged.resize(problem.tracers.size());
  std::iota(problem.averaged.begin(), problem.averaged.end(), 0);
}

}  // namespace

Plan make_plan(const Communicator& comm, Problem problem, Monitor& monitor) {
  check_settings(problem);
  for (std::size_t t = 0; t < problem.tracers.size(); ++t)
    check_tracer(problem.tracers[t], formatted("tracer[{}]", t), problem.clock);
  for (std::size_t e = 0; e < problem.emissions.size(); ++e)
    check_emission(problem.emissions[e], formatted("emission[{}]", e), problem);
  check_processes(problem);
  Plan plan;
  plan.problem = std::move(problem);
  const Problem& checked = plan.problem;
  plan.winds = survey_winds(comm, checked, plan.inputs);
  collectively(comm, [&] { check_source_places(checked); });
  for (const Tracer& tracer : checked.tracers) {
    if (const auto* const field = std::get_if<GriddedField>(&tracer.initial))
      require_cover(*field, region_of(checked.winds));
  }
  const std::vector<double> least = survey_fields(comm, plan);
  plan.method = choose_method(checked, plan.winds.top_speed);
  const bool bounded = keeps_bounds(plan.method, monitor);
  for (const double value : least) plan.non_negative.push_back(bounded && value >= 0);

  std::set<double> events(plan.winds.record_times.begin(), plan.winds.record_times.end());
  for (const Emission& emission : checked.emissions) {
    if (emission.flux) events.insert(emission.flux->times.begin(), emission.flux->times.end());
  }
  for (const double time : list_weather(checked, plan.inputs)) events.insert(time);
  if (!checked.follows_winds()) summarize_records(comm, plan.inputs);
  // A backward run takes the steps of the forward run that it stands for.
  const bool has_sites = !checked.stations.empty() || checked.is_backward();
  for (int i = 1; has_sites && (i - 1) * checked.station_interval < checked.duration; ++i)
    events.insert(i * checked.station_interval);
  if (checked.is_backward()) turn_backward(plan, events);
  plan.schedule = {checked.duration, checked.output_interval, std::move(events)};
  const double resolution = checked.output_resolution.value_or(30.0 / checked.ne);
  plan.grid = {static_cast<int>(std::lround(180 / resolution)),
               checked.output_region.value_or(plan.method.region.grown(1.5 * 90 / checked.ne))};
  return plan;
}

}  // namespace seiche::transport
