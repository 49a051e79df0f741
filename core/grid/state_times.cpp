#include "core/grid/state_times.hpp"

#include <algorithm>
#include <cmath>
#include <functional>
#include <tuple>
#include <utility>

#include "core/base/error.hpp"
#include "core/base/run_file.hpp"
#include "core/base/stored_size.hpp"

namespace seiche {
namespace {

constexpr Calendar gregorian = Calendar::proleptic_gregorian;
constexpr DateTime epoch{.year = 1601};

/// Dates of other calendars keep their year, month and day.
double since_epoch(const DateTime& date) {
  return to_seconds(date, gregorian) - to_seconds(epoch, gregorian);
}

/// As in POP's restarts.
std::vector<DateTime> date_in_attributes(const NcFile& file) {
  std::vector<double> parts;
  for (const char* name : {"iyear", "imonth", "iday", "ihour", "iminute", "isecond"}) {
    const std::vector<double> part = file.global().numeric_attribute(name);
    if (part.size() != 1 || !(std::abs(part[0]) < 1e6)) return {};
    parts.push_back(part[0]);
  }
  const auto date = parse_date(
      formatted("{:04}-{}-{} {}:{}:{}", parts[0], parts[1], parts[2], parts[3], parts[4], parts[5]),
      gregorian);
  return date ? std::vector{*date} : std::vector<DateTime>();
}

bool is_marked_climatology(const GriddedVariable& variable) {
  return std::ranges::any_of(variable.time_coordinates().terms(), [](const NcVariable& term) {
    const std::vector<std::string> names = term.attribute_names();
    return std::ranges::count(names, "climatology") + std::ranges::count(names, "modulo") > 0;
  });
}

StateTimes times_of(const NcFile& file, const GriddedVariable& variable) {
  const GridAxis& axis = variable.time();
  const std::optional<TimeUnits>& units = variable.time_units();
  StateTimes times{units ? StateTimes::Kind::elapsed : StateTimes::Kind::counted, axis.values};
  times.values.resize(axis.size, std::nan(""));
  if (axis.reversed) std::ranges::reverse(times.values);
  std::vector<DateTime> dates;
  if (units && units->dated) {
    for (const double seconds : times.values) dates.push_back(to_date(seconds, units->calendar));
  }
  if (dates.empty() && axis.size == 1) dates = date_in_attributes(file);
  if (dates.empty()) return times;
  std::ranges::transform(dates, times.values.begin(), since_epoch);
  // Models also begin their runs in the year 1, but then write more often than once a month.
  const bool marked = is_marked_climatology(variable);
  const bool any_year = marked || dates.front().year <= 1;
  times.kind = any_year ? StateTimes::Kind::climatology : StateTimes::Kind::dates;
  times.seasons = any_year && dates.size() > 1 &&
                  (marked || std::abs(times.values[1] - times.values[0]) > 25 * seconds_per_day);
  return times;
}

}  // namespace

std::string StateTimes::describe(double value) const {
  if (std::isnan(value)) return "no time";
  if (kind == Kind::counted) return formatted("time {}", value);
  if (kind == Kind::elapsed) return formatted("{} s", value);
  return to_string(to_date(std::round(value) + to_seconds(epoch, gregorian), gregorian));
}

void StateTimes::date(StateLayout& layout, std::size_t record) const {
  if (kind != Kind::dates) return;
  const bool rising = std::ranges::adjacent_find(values, std::greater_equal()) == values.end();
  layout.times = rising ? values : std::vector{values[record]};
  layout.record = rising ? static_cast<int>(record) : 0;
}

StateTimes read_state_times(const StateFile& file, const std::vector<std::string>& names) {
  StateTimes best;
  std::vector<std::string> dimensions;
  std::vector<std::pair<const NcFile*, std::vector<int>>> seen;
  for (const std::string& name : names) {
    const StateFile around = file.around(name);
    const NcFile& holder = around.file();
    std::pair shape{&holder, std::vector<int>()};
    for (const NcDimension& dimension : holder.variable(name).dimensions())
      shape.second.push_back(dimension.id);
    if (std::ranges::count(seen, shape) > 0) continue;
    seen.push_back(shape);

    require_stored(holder, holder.variable(name));
    const GriddedVariable variable = file.find(name);
    const StateTimes own = times_of(holder, variable);
    if (own.values.size() > 1) {
      const auto near = [](double a, double b) { return !(std::abs(a - b) > 1); };
      if (!dimensions.empty() && !std::ranges::equal(own.values, best.values, near)) {
        throw InputError(
            "{}: its times are not those of the variables before it; take one of them with "
            "`select.{}`",
            variable.variable().where(), variable.time().name);
      }
      dimensions.push_back(variable.time().name);
    }
    const auto worth = [](const StateTimes& times) {
      return std::tuple(times.values.size(), times.kind, !std::isnan(times.values[0]));
    };
    if (worth(own) > worth(best)) best = own;
  }
  best.dimensions = dimensions;
  return best;
}

void choose_record(const Section& state, const Section& observations, const StateTimes& times,
                   StatePaths& paths) {
  const std::vector<double>& values = times.values;
  auto usual = std::ranges::max_element(values);
  if (std::isnan(*usual)) usual = values.end() - 1;
  if (times.kind == StateTimes::Kind::dates && observations.has("window_centre")) {
    if (const auto centre = parse_date(observations.text("window_centre"), gregorian)) {
      usual = std::ranges::min_element(
          values, {}, [&](double time) { return std::abs(time - since_epoch(*centre)); });
    }
  }
  if (times.seasons && !state.has("record")) {
    state.fail("record", formatted("the state may be a climatology of {} times; choose one, from 1",
                                   values.size()));
  }
  paths.record = state.integer("record", {1, std::ssize(values)}, usual - values.begin() + 1) - 1;
  paths.record_dimensions = times.dimensions;
}

}  // namespace seiche
