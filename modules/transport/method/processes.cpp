#include "modules/transport/method/processes.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "core/base/host_threads.hpp"
#include "modules/transport/method/gridded_field.hpp"
#include "modules/transport/method/standard_atmosphere.hpp"

namespace seiche::transport {
namespace {

constexpr double most_series_values = 5e7;

/// One quantity of the weather, and the values that it can have.
struct WeatherRule {
  const char* name;
  const char* units;
  double least;
  double most;
};

/// Packing and differences of accumulations leave specks below zero, which count as zero.
template <class SomeProblem, class Visit>
void for_weather(SomeProblem& problem, const Visit& visit) {
  // Only the thermosphere is hotter than kelvins that were taken for degrees Celsius.
  constexpr double thermosphere = 0.01;  // Pa
  const GriddedField* const field = gridded(problem.temperature);
  const bool reaches_it = field != nullptr && !field->grid.levels.empty() &&
                          field->grid.levels[0].at(standard_pressure) < thermosphere;
  visit(problem.temperature, WeatherRule{"temperature", "K", 50, reaches_it ? 2000.0 : 400.0});
  visit(problem.mixing.boundary_layer_height, WeatherRule{"boundary-layer height", "m", -10, 2e4});
  visit(problem.precipitation, WeatherRule{"precipitation", "kg/m2/s", -1e-3, 0.5});
}

ValueRule value_rule(const WeatherRule& rule) {
  return {rule.least, rule.most, [rule](double value) {
            return formatted("no {} is {:g} {}", rule.name, value, rule.units);
          }};
}

void demand(bool holds, const std::string& key, const std::string& reason) {
  if (!holds) throw SettingError(key, reason);
}

bool within(double value, double least, double most) { return value >= least && value <= most; }

void check_mixing(const Mixing& mixing) {
  const auto& heights = mixing.heights;
  demand(std::ranges::all_of(mixing.diffusivities, [](double k) { return within(k, 0, 1e6); }),
         "mixing.diffusivity", "give values from 0 to 1e6 m2/s");
  demand(heights.empty() ? mixing.diffusivities.size() <= 1
                         : heights.size() == mixing.diffusivities.size(),
         "mixing.diffusivity", "give one value, or one for each of the `heights`");
  demand(heights.size() <= max_levels &&
             std::ranges::all_of(heights, [](double z) { return within(z, 0, 1e6); }) &&
             std::ranges::adjacent_find(heights, std::greater_equal()) == heights.end(),
         "mixing.heights",
         formatted("give up to {} heights in m above the ground, ascending", max_levels));
  demand(within(mixing.turnover_time, 1, 1e6), "mixing.turnover_time", "give 1 to 1e6 s");
}

void check_site(const Station& site, const Problem& problem) {
  if (!within(site.place.latitude, -90, 90) || !within(site.place.longitude, -720, 720) ||
      !within(site.height, 0, 1e5)) {
    throw InputError(
        "'{}' needs a place on the globe, and a height of 0 to 100 km above the ground", site.name);
  }
  const Region region = region_of(problem.winds);
  if (region.holds(site.place)) return;
  throw InputError("'{}' lies outside the winds, which cover {}; move it or leave it out",
                   site.name, region.describe());
}

void check_receptors(const Problem& problem) {
  const auto starts_empty = [](const Tracer& tracer) {
    const auto* const value = std::get_if<double>(&tracer.initial);
    return value != nullptr && *value == 0;
  };
  demand(problem.emissions.empty() && problem.stations.empty() &&
             std::ranges::all_of(problem.tracers, starts_empty),
         "receptor",
         "a run with receptors goes backward, and has no emissions, stations or initial fields; "
         "remove one or the other");
  for (const Receptor& receptor : problem.receptors) {
    check_site(receptor.site, problem);
    if (receptor.tracer < 0 || receptor.tracer >= std::ssize(problem.tracers))
      throw InputError("'{}': its tracer is none of the problem's", receptor.site.name);
    if (receptor.start >= 0 && receptor.start < receptor.end && receptor.end <= problem.duration)
      continue;
    throw InputError(
        "'{}' must start before it ends, within the run from {} to {}; change its start or end",
        receptor.site.name, problem.clock.date(0), problem.clock.date(problem.duration));
  }
}

}  // namespace

const char* removal_fault(const Tracer& tracer) {
  if (tracer.diameter != 0) {
    if (!within(tracer.diameter, 1e-9, 0.02))
      return "particles are 1e-9 to 0.02 m across; for micrometres, write diameter_microns";
    if (!within(tracer.density, 30, 3e4))
      return "give its particles a density of 30 to 30000 kg/m3";
    if (tracer.settling_velocity != 0) return "give either a diameter or a settling_velocity";
  }
  if (!within(tracer.settling_velocity, 0, 100))
    return "its settling_velocity must be 0 to 100 m/s";
  if (!within(tracer.deposition_velocity, 0, 1))
    return "its deposition_velocity must be 0 to 1 m/s";
  if (!within(tracer.scavenging, 0, 1) || !within(tracer.scavenging_exponent, 0, 2))
    return "its scavenging must be 0 to 1 a second, with an exponent of 0 to 2";
  return nullptr;
}

double terminal_velocity(double diameter, double density, double pressure, double temperature) {
  const double air = pressure / (gas_constant * temperature);
  const double viscosity = 1.458e-6 * std::pow(temperature, 1.5) / (temperature + 110.4);
  const double free_path = 2 * viscosity / (air * std::sqrt(8 * gas_constant * temperature / pi));
  const double knudsen = 2 * free_path / diameter;
  const double slip = 1 + knudsen * (1.257 + 0.4 * std::exp(-1.1 / knudsen));
  const double stokes = (density - air) * gravity * diameter * diameter * slip / (18 * viscosity);
  double speed = stokes;
  for (double before = 0; std::abs(speed - before) > 1e-12 * speed;) {
    const double reynolds = air * speed * diameter / viscosity;
    const double drag = 1 + 0.15 * std::pow(reynolds, 0.687) +
                        0.0175 * reynolds / (1 + 42500 * std::pow(reynolds, -1.16));
    before = std::exchange(speed, std::sqrt(speed * stokes / drag));
  }
  return speed;
}

FallSpeed fall_speed_near(const Tracer& tracer, double pressure) {
  if (tracer.diameter == 0) return {.constant = tracer.settling_velocity};
  constexpr double nudge = 0.01;
  const double temperature = temperature_at_pressure(pressure);
  const auto speed = [&](double per_pressure, double per_temperature) {
    return terminal_velocity(tracer.diameter, tracer.density, pressure / per_pressure,
                             temperature / per_temperature);
  };
  const double plain = speed(1, 1);
  const double with_cold = (speed(1, 1 + nudge) - plain) / nudge;
  const double with_height = (speed(1 + nudge, 1) - plain) / nudge;
  return {plain - with_cold - with_height, with_cold * temperature, with_height * pressure};
}

RecordSpan records_around(const GriddedField& field, double time) {
  const std::vector<double>& times = field.times;
  const auto later = static_cast<int>(std::ranges::upper_bound(times, time) - times.begin());
  if (later == 0) return {0, 0, 0};
  if (later == field.records()) return {later - 1, later - 1, 0};
  return {later - 1, later, (time - times[later - 1]) / (times[later] - times[later - 1])};
}

std::vector<int> records_during(const GriddedField& field, double duration) {
  const int first = records_around(field, 0).earlier;
  const RecordSpan end = records_around(field, duration);
  std::vector<int> records((end.share > 0 ? end.later : end.earlier) + 1 - first);
  std::iota(records.begin(), records.end(), first);
  return records;
}

void check_processes(Problem& problem) {
  for_weather(problem, [&](std::optional<WeatherField>& weather, const WeatherRule& rule) {
    if (!weather) return;
    auto* const field = std::get_if<GriddedField>(&*weather);
    const ValueRule values = value_rule(rule);
    if (field == nullptr) {
      const double constant = std::get<double>(*weather);
      if (values.allows(constant)) return;
      throw InputError("a constant of the weather: {}; check its units", values.fault(constant));
    }
    check_field(*field, formatted("the {}", rule.name), problem.clock, values);
    require_cover(*field, region_of(problem.winds));
    if (&weather != &problem.temperature && !field->grid.levels.empty())
      throw InputError("{}: it has levels, so it is no {}", field->where(0), rule.name);
  });
  check_mixing(problem.mixing);
  demand(problem.cloud_top > 0, "precipitation.cloud_top", "it must be positive");
  for (const Tracer& tracer : problem.tracers) {
    if (const char* const fault = removal_fault(tracer))
      throw InputError("the tracer '{}': {}", tracer.name, fault);
    demand(tracer.scavenging == 0 || problem.precipitation, "precipitation", "scavenging needs it");
  }
  for (const int tracer : problem.averaged)
    demand(tracer >= 0 && tracer < std::ssize(problem.tracers), "output.means", "no such tracer");
  for (const Station& station : problem.stations) check_site(station, problem);
  const double records = problem.duration / problem.station_interval;
  demand((problem.stations.empty() && !problem.is_backward()) ||
             (records > 0 && records <= max_records &&
              records * problem.stations.size() * problem.tracers.size() <= most_series_values),
         "stations.interval",
         formatted("the series may have {:g} records and {:g} values; lengthen the interval",
                   max_records, most_series_values));
  if (problem.is_backward()) check_receptors(problem);
}

std::vector<double> list_weather(const Problem& problem, std::vector<InputRecord>& inputs) {
  std::vector<double> times;
  for_weather(problem, [&](const std::optional<WeatherField>& weather, const WeatherRule& rule) {
    if (!weather) return;
    if (const auto* const constant = std::get_if<double>(&*weather))
      return inputs.push_back({.name = rule.name, .used_after = -1, .summary = {{*constant}}});
    const auto field = std::make_shared<const GriddedField>(std::get<GriddedField>(*weather));
    const std::vector<int> records = records_during(*field, problem.duration);
    const bool side_by_side = records_to_read_at_once(*field) == host_threads();
    // Precipitation is used from its time on, and the others from the record before.
    const int lead = &weather == &problem.precipitation ? 0 : 1;
    for (const int record : records) {
      times.push_back(field->times.empty() ? 0 : field->times[record]);
      inputs.push_back({.name = formatted("{} of {}", rule.name, problem.clock.date(times.back())),
                        .used_after = record == records[0] ? -1 : field->times[record - lead],
                        .read = [field, record] { return summarize(*field, record); },
                        .side_by_side = side_by_side});
      if (record < records.back()) inputs.back().used_before = field->times[record + 1];
    }
  });
  return times;
}

}  // namespace seiche::transport
