#include "modules/transport/files/weather.hpp"

#include <algorithm>
#include <cmath>

#include "core/base/earth.hpp"
#include "core/base/error.hpp"
#include "core/base/unit_keys.hpp"
#include "modules/transport/method/gridded_field.hpp"

namespace seiche::transport {
namespace {

Meaning meaning_of(Weather what) {
  switch (what) {
    case Weather::boundary_layer_height:
      return {"atmosphere_boundary_layer_thickness", "m"};
    case Weather::precipitation:
      return {"precipitation_flux"};
    case Weather::temperature:
      return {"air_temperature", "K", true};
    default:
      return {"surface_altitude"};
  }
}

/// `times` are those of the records. Means over an hour are dated at its middle, so one spacing may
/// be lacking at either end.
void require_run_covered(const std::string& where, const std::vector<double>& times,
                         const Problem& problem) {
  const double first = times[0];
  const double last = times.back();
  if (first - (times[1] - first) / 2 <= 0 && last + (last - times.end()[-2]) >= problem.duration)
    return;
  const Clock& clock = problem.clock;
  throw InputError("{}: it lasts from {} to {}, but the run from {} to {}; add files", where,
                   clock.date(first), clock.date(last), clock.date(0),
                   clock.date(problem.duration));
}

/// How one record of sums follows another.
enum class Growth { fell, stayed, rose };

Growth growth_of(const std::vector<double>& before, const std::vector<double>& after) {
  double largest = 0;
  double loss = 0;
  double gain = 0;
  for (std::size_t i = 0; i < before.size(); ++i) {
    largest = std::fmax(largest, std::fmax(before[i], after[i]));
    loss = std::fmax(loss, before[i] - after[i]);
    gain = std::fmax(gain, after[i] - before[i]);
  }
  const double noise = 1e-3 * largest;  // of packing
  return loss > noise ? Growth::fell : (gain > noise ? Growth::rose : Growth::stayed);
}

std::vector<double> whole_record(const LonLatSeries& series, int record) {
  return series.records[record].read({0, 1}, series.grid.all_rows());
}

/// Whether sums that name no periods go on from record to record, as a forecast's do. Rain that
/// moves gives less somewhere in nearly every record; these do only when they start again.
bool are_running_sums(const LonLatSeries& sums) {
  constexpr int enough = 8;
  std::array<int, 3> seen{};
  int pairs = 0;
  for (int record = 1; record < sums.size() && pairs < enough; ++record) {
    const std::vector<double> before = whole_record(sums, record - 1);
    if (std::ranges::none_of(before, [](double value) { return value > 1e-6; })) continue;
    ++seen.at(static_cast<int>(growth_of(before, whole_record(sums, record))));
    ++pairs;
  }
  return seen[static_cast<int>(Growth::rose)] > 0 &&
         2 * seen[static_cast<int>(Growth::fell)] < pairs;
}

/// Gives each sum the period since the record before. ERA5's is an hour, however seldom it is
/// fetched, and a day in its monthly means.
void assume_periods(LonLatSeries& sums, const Section& section, bool running) {
  std::vector<SeriesRecord>& records = sums.records;
  for (int record = 0; record < sums.size(); ++record) {
    const int later = std::max(record, 1);
    const double spacing =
        later < sums.size() ? records[later].seconds - records[later - 1].seconds : 0;
    double length = spacing;
    if (has_time(section, "accumulation")) {
      length = positive_time(section, "accumulation");
    } else if (running && record == 0) {
      length = 0;
    } else if (sums.from_ecmwf && !running) {
      length = spacing >= 28 * seconds_per_day ? seconds_per_day : 3600;
    } else if (spacing == 0) {
      section.fail("", formatted("{} is a sum over an unknown time; give its accumulation_hours",
                                 sums.where()));
    }
    records[record].period = {records[record].seconds - length, records[record].seconds};
  }
}

/// Brings it to kg/m²/s or kg/m², and tells whether it is the former.
bool to_water_mass(LonLatSeries& series) {
  constexpr double water_density = 1000;  // kg/m³
  const std::string units = series.units.substr(0, series.units.find(" of water"));
  for (const std::string per_time : {" s-1", ""}) {
    for (const auto& [measure, scale] : {std::pair("kg m-2", 1.0), std::pair("m", water_density)}) {
      if (const auto conversion = find_conversion(units, measure + per_time)) {
        series.convert({conversion->scale * scale}, "kg m-2" + per_time);
        return !per_time.empty();
      }
    }
  }
  throw InputError("{}: its units '{}' are none of precipitation, such as kg m-2 s-1, mm/h or m",
                   series.where(), series.units);
}

/// Rates, each with the period that it is the mean over. Sums and means that begin together are
/// taken apart.
LonLatSeries precipitation_rates(LonLatSeries stored, const Section& section) {
  const bool rates = to_water_mass(stored);
  bool running = false;
  if (!rates && !stored.records.back().period) {
    running = !has_time(section, "accumulation") && are_running_sums(stored);
    assume_periods(stored, section, running);
  }
  const auto all = std::make_shared<const LonLatSeries>(stored);
  stored.records.clear();
  for (int record = 0; record < all->size(); ++record) {
    SeriesRecord next = all->records[record];
    const Period own = next.period.value_or(Period{next.seconds, next.seconds});
    if (own.length() <= 0) {
      if (rates) stored.records.push_back({next.seconds, own, next.file, next.read});
      continue;
    }
    const std::optional<Period> before =
        record > 0 ? all->records[record - 1].period : std::nullopt;
    const bool continues = before && before->begin == own.begin && before->length() > 0;
    next.period = {continues ? before->end : own.begin, own.end};
    const double weight = (rates ? own.length() : 1) / next.period->length();
    const double weight_before =
        running ? weight : (continues ? (rates ? before->length() : 1) / next.period->length() : 0);
    next.read = [=](IndexRange /*levels*/, IndexRange rows) {
      std::vector<double> values = whole_record(*all, record);
      std::vector<double> earlier(values.size());
      if (weight_before > 0) earlier = whole_record(*all, record - 1);
      if (running && growth_of(earlier, values) == Growth::fell) std::ranges::fill(earlier, 0);
      for (std::size_t i = 0; i < values.size(); ++i)
        values[i] = std::max(weight * values[i] - weight_before * earlier[i], 0.0);
      const GlobalIndex columns = std::ssize(all->grid.lon);
      return std::vector(values.begin() + rows.begin * columns,
                         values.begin() + rows.end * columns);
    };
    stored.records.push_back(std::move(next));
  }
  if (stored.records.empty())
    throw InputError("{}: it is a sum over no time; add the forecast's later steps", all->where());
  return stored;
}

GriddedField precipitation_field(const LonLatSeries& stored, const FieldFiles& files,
                                 const Problem& problem) {
  const LonLatSeries rates = precipitation_rates(stored, files.section());
  GriddedField field = files.cached(rates, problem.clock);
  field.times.clear();
  if (stored.size() == 1) return field;
  // What lies between two periods is shared by them.
  std::vector<double> edges;
  double end = 0;
  for (int record = 0; record < rates.size(); ++record) {
    const Period period = rates.period(record, problem.clock).value_or(Period{});
    edges.push_back(record == 0 ? period.begin : (end + period.begin) / 2);
    end = period.end;
  }
  field.times = edges;
  field.times[0] = std::min(field.times[0], 0.0);
  edges.push_back(end);
  if (edges.size() > 2 && end == rates.time(rates.size() - 1, problem.clock) &&
      rates.records[0].period.value_or(Period{}).length() == 0) {
    edges[0] -= edges[1] - edges[0];  // an instant stands for the time around it
    edges.back() += end - edges.end()[-2];
  }
  require_run_covered(rates.where(), edges, problem);
  return field;
}

/// Some archives have only its two parts.
std::optional<GriddedField> summed_precipitation(const FieldFiles& files, const Problem& problem) {
  const auto convective = files.find({"convective_precipitation_flux"});
  const auto stratiform = files.find({"stratiform_precipitation_flux"});
  if (!convective || !stratiform) return std::nullopt;
  GriddedField sum = precipitation_field(*convective, files, problem);
  const GriddedField other = precipitation_field(*stratiform, files, problem);
  if (sum.times != other.times || !same_grid(sum.grid, other.grid))
    throw InputError("{}: its times or grid differ from those of '{}'", other.where(0),
                     convective->name);
  sum.read = [one = sum.read, other = other.read](int record, IndexRange levels, IndexRange rows) {
    std::vector<double> values = one(record, levels, rows);
    std::ranges::transform(values, other(record, levels, rows), values.begin(), std::plus());
    return values;
  };
  return sum;
}

}  // namespace

std::optional<GriddedField> find_weather(const FieldFiles& files, Weather what,
                                         const Problem& problem, const std::string& name) {
  const Meaning meaning = meaning_of(what);
  std::optional<LonLatSeries> series =
      name.empty() ? files.find(meaning) : files.read(name, meaning);
  if (!series && what == Weather::precipitation) return summed_precipitation(files, problem);
  if (!series || (name.empty() && meaning.aloft && series->grid.levels.empty()))
    return std::nullopt;
  if (!meaning.aloft && !series->grid.levels.empty())
    throw InputError("{}: it has levels, so it is no {}", series->where(), meaning.standard_name);
  if (what == Weather::precipitation) return precipitation_field(*series, files, problem);
  if (what == Weather::ground_height) {
    series->records.resize(1);
    if (const auto geopotential = find_conversion(series->units, "m2 s-2"))
      series->convert({geopotential->scale / standard_gravity}, "m");
    series->convert_to("m");
  }
  GriddedField field = files.cached(*std::move(series), problem.clock);
  std::vector<double>& times = field.times;
  if (times.size() == 1) times.clear();
  if (times.empty()) return field;
  require_run_covered(field.where(0), times, problem);
  times.front() = std::min(times.front(), 0.0);
  times.back() = std::max(times.back(), problem.duration);
  return field;
}

}  // namespace seiche::transport
