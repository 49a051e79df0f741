#include "modules/transport/method/wind_records.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "core/base/host_threads.hpp"
#include "modules/transport/method/gridded_field.hpp"
#include "modules/transport/method/subdomain.hpp"
#include "modules/transport/method/under_ground.hpp"

namespace seiche::transport {
namespace {

int record_at(const GriddedField& field, double time, const Clock& clock) {
  if (field.times.empty()) return 0;
  const auto record =
      static_cast<int>(std::ranges::lower_bound(field.times, time) - field.times.begin());
  if (record < field.records() && field.times[record] == time) return record;
  throw InputError("{}: it has no record for {}, which the eastward wind has; add that file",
                   field.where(std::min(record, field.records() - 1)), clock.date(time));
}

/// Throws InputError unless the records cover the run without a gap.
std::vector<WindRecord> records_covering(const GriddedWinds& winds, double duration,
                                         const Clock& clock) {
  const std::vector<double>& times = winds.eastward.times;
  const bool steady = winds.eastward.records() == 1;
  const auto matched = [&](int record, double as_time) {
    const auto in = [&](const GriddedField* other) {
      if (other == nullptr || (steady && other->records() == 1)) return 0;
      return record_at(*other, times.empty() ? 0 : times[record], clock);
    };
    return WindRecord{as_time, record, in(&winds.northward),
                      in(std::get_if<GriddedField>(&winds.surface_pressure))};
  };
  if (steady) return {matched(0, 0), matched(0, duration)};

  if (times.front() > 0 || times.back() < duration) {
    throw InputError(
        "{}: the winds last from {} to {}, but the run from {} to {}; add files, or change the "
        "start or the end_time",
        winds.eastward.where(0), clock.date(times.front()), clock.date(times.back()), clock.date(0),
        clock.date(duration));
  }
  // A forecast's steps may lengthen, so a gap is known by the shorter ones after it. The last is
  // compared with the one before.
  std::vector<double> spacings(times.size());
  std::adjacent_difference(times.begin(), times.end(), spacings.begin());
  const double before_last = spacings[std::max<std::size_t>(times.size() - 2, 1)];
  for (std::size_t i = times.size() - 2; i > 0; --i)
    spacings[i] = std::min(spacings[i], spacings[i + 1]);
  spacings.back() = before_last;
  int record = static_cast<int>(std::ranges::upper_bound(times, 0.0) - times.begin()) - 1;
  std::vector<WindRecord> records{matched(record, times[record])};
  while (times[record++] < duration) {
    const double spacing = spacings[record];
    if (times[record] - times[record - 1] > 1.5 * spacing) {
      throw InputError(
          "{}: there is a gap in the winds from {} to {}, though records come every {}; add the "
          "missing file",
          winds.eastward.where(record), clock.date(times[record - 1]), clock.date(times[record]),
          format_duration(spacing));
    }
    records.push_back(matched(record, times[record]));
  }
  return records;
}

ValueRule wind_rule() {
  constexpr double fastest = 1000;  // m/s
  return {-fastest, fastest,
          [](double speed) { return formatted("the wind reaches {:g} m/s", std::abs(speed)); }};
}

/// Every layer must hold air.
ValueRule pressure_rule(const Layers& layers, bool logarithmic = false) {
  double least = 2e4;  // Pa
  double most = 1.5e5;
  for (const Hybrid& layer : layers.thicknesses()) {
    if (layer.b > 0) least = std::max(least, std::nextafter(-layer.a / layer.b, most));
    if (layer.b < 0) most = std::min(most, std::nextafter(-layer.a / layer.b, 0));
  }
  const auto stored = [&](double pressure) { return logarithmic ? std::log(pressure) : pressure; };
  return {stored(least), stored(std::max(most, 1.0)), [logarithmic](double value) {
            return formatted("the levels do not fit a surface pressure of {:g} Pa",
                             logarithmic ? std::exp(value) : value);
          }};
}

void check_value(double value, const ValueRule& rule, const std::string& where,
                 const std::string& date) {
  if (!rule.allows(value))
    throw InputError("{}: {} at {}; check its units", where, rule.fault(value), date);
}

RecordSummary summarize(const GriddedWinds& winds, const WindRecord& record) {
  const LonLatGrid& grid = winds.eastward.grid;
  Checksum checksum = checksum_of(grid);
  double top_square = 0;
  double sum = 0;
  for (const IndexRange levels : level_batches(grid, grid.all_rows())) {
    const auto u = winds.eastward.read(record.eastward, levels, grid.all_rows());
    const auto v = winds.northward.read(record.northward, levels, grid.all_rows());
    checksum.add(u).add(v);
    for (std::size_t i = 0; i < u.size(); ++i) {
      const double square = u[i] * u[i] + v[i] * v[i];
      top_square = std::max(top_square, square);
      sum += square;
    }
  }
  if (const auto* const field = std::get_if<GriddedField>(&winds.surface_pressure)) {
    checksum.add(field->read(record.pressure, {0, 1}, field->grid.all_rows()))
        .add(checksum_of(field->grid).value());
  } else {
    checksum.add(std::get<double>(winds.surface_pressure));
  }
  return {.checksum = 1.0 * checksum.value(),
          .top_speed = std::sqrt(top_square),
          .mean_square_speed = sum / static_cast<double>(grid.points())};
}

/// From then on the fields check what they read. Returns the model's layers.
Layers check_winds(GriddedWinds& winds, const Clock& clock) {
  const LonLatGrid& grid = winds.eastward.grid;
  check_grid(grid, winds.eastward.where ? winds.eastward.where(0) : "the eastward wind");
  Layers layers = layers_around(winds.refine_levels ? refined_levels(grid.levels) : grid.levels);
  auto* const pressure = std::get_if<GriddedField>(&winds.surface_pressure);
  if (pressure != nullptr) {
    check_field(*pressure, "the surface pressure", clock,
                pressure_rule(layers, winds.logarithmic_pressure));
  } else {
    check_value(std::get<double>(winds.surface_pressure), pressure_rule(layers),
                "winds.surface_pressure", clock.date(0));
  }
  for (GriddedField* field : {&winds.eastward, &winds.northward}) {
    ValueRule rule = wind_rule();
    fill_under_ground(*field, winds, rule);
    check_field(*field, field == &winds.eastward ? "the eastward wind" : "the northward wind",
                clock, rule);
  }
  if (!same_grid(winds.northward.grid, grid)) {
    throw InputError(
        "{}: its grid or levels differ from the eastward wind's; interpolate staggered winds to "
        "one grid first",
        winds.northward.where(0));
  }
  if (pressure != nullptr) {
    require_cover(*pressure, region_of(grid));
    if (!pressure->grid.levels.empty()) {
      throw InputError(
          "{}: it has levels, so it is no surface pressure; name another in winds.surface_pressure",
          pressure->where(0));
    }
  }
  return layers;
}

void survey(const Communicator& comm, const Problem& problem,
            const std::shared_ptr<WindRecords>& all, WindSource& source,
            std::vector<InputRecord>& inputs) {
  auto& winds = std::get<GriddedWinds>(all->winds);
  all->layers = check_winds(winds, problem.clock);
  all->records = records_covering(winds, problem.duration, problem.clock);
  const std::vector<WindRecord>& records = all->records;

  const auto* const pressure = std::get_if<GriddedField>(&winds.surface_pressure);
  const bool side_by_side = records_to_read_at_once(winds.eastward) == host_threads() &&
                            winds.northward.records_at_once > 0 &&
                            (pressure == nullptr || pressure->records_at_once > 0);
  const bool steady = winds.eastward.records() == 1;
  const std::size_t count = steady ? 1 : records.size();
  for (std::size_t i = 0; i < count; ++i) {
    source.record_times.push_back(records[i].time);
    inputs.push_back(
        {.name = "winds of " + problem.clock.date(records[i].time),
         .used_after = i == 0 ? -1 : records[i - 1].time,
         .read = [all,
                  i] { return summarize(std::get<GriddedWinds>(all->winds), all->records[i]); },
         .side_by_side = side_by_side});
    if (i + 1 < count) inputs.back().used_before = records[i + 1].time;
  }
  const auto read = std::span(inputs).last(count).first(problem.follows_winds() ? 1 : count);
  summarize_records(comm, read);
  for (const InputRecord& record : read)
    source.top_speed = std::max(source.top_speed, record.summary.value().top_speed);
  const LonLatGrid& grid = winds.eastward.grid;
  source.identity =
      formatted("{} on {} x {} points from {}, at first {:.7g} m/s rms",
                steady ? "steady" : "files", grid.lon.size(), grid.lat.size(),
                problem.clock.date(0), std::sqrt(read[0].summary.value().mean_square_speed));
}

void survey(const Communicator& comm, const Problem& problem, const WindFunction& winds,
            WindRecords& all, WindSource& source) {
  const std::string name = "the wind function";
  if (!winds.velocity || !std::isfinite(winds.interval) ||
      !(winds.interval > 0 && problem.duration <= max_records * winds.interval)) {
    throw InputError(
        "{}: give it a velocity, and a finite interval that cuts the run into at most {:g} "
        "parts",
        name, max_records);
  }
  check_levels(winds.levels, name);
  all.layers = layers_around(winds.levels);
  for (int i = 0; i == 0 || all.records.back().time < problem.duration; ++i) {
    all.records.push_back({i * winds.interval});
    source.record_times.push_back(i * winds.interval);
  }
  const ValueRule of_pressure = pressure_rule(all.layers);
  const Subdomain subdomain(CubedSphere(problem.ne), comm.size(), comm.rank(), 0);
  collectively(comm, [&] {
    for (const double time : source.record_times) {
      const WindSample sample = sample_winds(winds, all.layers, subdomain.positions, time);
      const std::string date = problem.clock.date(time);
      for (const double pressure : sample.surface_pressure)
        check_value(pressure, of_pressure, name, date);
      for (const Vec3& velocity : sample.velocity)
        source.top_speed = std::max(source.top_speed, norm(velocity));
      check_value(source.top_speed, wind_rule(), name, date);
    }
  });
  source.identity = formatted("a function, every {}", format_duration(winds.interval));
}

}  // namespace

WindSource survey_winds(const Communicator& comm, const Problem& problem,
                        std::vector<InputRecord>& inputs) {
  if (const auto* const flow = std::get_if<TestFlow>(&problem.winds)) return test_winds(*flow);
  const auto all = std::make_shared<WindRecords>(WindRecords{problem.winds, {}, {}});
  WindSource source;
  if (std::holds_alternative<GriddedWinds>(all->winds)) {
    survey(comm, problem, all, source, inputs);
  } else {
    survey(comm, problem, std::get<WindFunction>(all->winds), *all, source);
  }
  source.layers = all->layers;
  source.top_speed = comm.max(source.top_speed);
  source.on_mesh = std::bind_front(make_recorded_winds, all);
  return source;
}

WindSample sample_winds(const WindFunction& winds, const Layers& layers,
                        const std::vector<Vec3>& points, double time) {
  WindSample sample{{}, std::vector<Vec3>(layers.count() * points.size())};
  for (std::size_t i = 0; i < points.size(); ++i) {
    const Angles angles = to_angles(points[i]);
    const LonLat place{angles.lon / degree, angles.lat / degree};
    const Vec3 east = eastward(angles);
    const Vec3 north = northward(angles);
    const double ground =
        winds.surface_pressure ? winds.surface_pressure(place, time) : standard_pressure;
    sample.surface_pressure.push_back(ground);
    for (int level = 0; level < layers.count(); ++level) {
      const Wind wind = winds.velocity(place, layers.middle(level).at(ground), time);
      if (!std::isfinite(ground + wind.eastward + wind.northward)) {
        throw InputError(
            "the wind function: a value is not finite at longitude {:g}, latitude {:g}, after {:g} "
            "s",
            place.longitude, place.latitude, time);
      }
      sample.velocity[level * points.size() + i] = wind.eastward * east + wind.northward * north;
    }
  }
  return sample;
}

}  // namespace seiche::transport
