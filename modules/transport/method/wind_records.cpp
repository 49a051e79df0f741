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

void check_speed(double speed, const std::string& where, const std::string& date) {
  constexpr double fastest = 1000;  // m/s
  if (speed <= fastest) return;
  throw InputError("{}: the wind reaches {:g} m/s at {}; check its units and fill value", where,
                   speed, date);
}

void check_pressures(const std::vector<double>& values, const Layers& layers,
                     const std::string& where, const std::string& date) {
  constexpr double lowest = 2e4;     // Pa
  constexpr double highest = 1.5e5;  // Pa
  const auto check = [&](double pressure) {
    const auto has_air = [&](const Hybrid& layer) { return layer.at(pressure) > 0; };
    if (pressure >= lowest && pressure <= highest &&
        std::ranges::all_of(layers.thicknesses(), has_air))
      return;
    throw InputError(
        "{}: the levels do not fit a surface pressure of {:g} Pa at {}; check its units", where,
        pressure, date);
  };
  if (values.empty()) return;
  check(std::ranges::min(values));
  check(std::ranges::max(values));
}

struct RecordSummary {
  double top_speed = 0;
  double mean_square_speed = 0;
  Checksum checksum;
};

RecordSummary check_record(const GriddedWinds& winds, const Layers& layers,
                           const WindRecord& record, const Clock& clock, int joined) {
  const LonLatGrid& grid = winds.eastward.grid;
  Checksum checksum = checksum_of(grid);
  const std::size_t batch =
      level_batches(grid, grid.all_rows())[0].size() * grid.lat.size() * grid.lon.size();
  double top_square = 0;
  double sum = 0;
  for (const IndexRange levels : level_batches(grid, grid.all_rows(), joined)) {
    const auto u = winds.eastward.read(record.eastward, levels, grid.all_rows());
    const auto v = winds.northward.read(record.northward, levels, grid.all_rows());
    for (std::size_t first = 0; first < u.size(); first += batch) {
      const std::size_t count = std::min(batch, u.size() - first);
      checksum.add(std::span(u).subspan(first, count)).add(std::span(v).subspan(first, count));
    }
    for (std::size_t i = 0; i < u.size(); ++i) {
      const double square = u[i] * u[i] + v[i] * v[i];
      top_square = std::max(top_square, square);
      sum += square;
    }
  }
  const std::string date = clock.date(record.time);
  check_speed(std::sqrt(top_square), winds.eastward.where(record.eastward), date);

  const auto* const field = std::get_if<GriddedField>(&winds.surface_pressure);
  std::vector<double> pressures = field != nullptr
                                      ? field->read(record.pressure, {0, 1}, field->grid.all_rows())
                                      : std::vector{std::get<double>(winds.surface_pressure)};
  checksum.add(pressures);
  if (field != nullptr && winds.logarithmic_pressure)
    pressures = {std::exp(std::ranges::min(pressures)), std::exp(std::ranges::max(pressures))};
  check_pressures(pressures, layers,
                  field != nullptr ? field->where(record.pressure) : "winds.surface_pressure",
                  date);
  if (field != nullptr) checksum.add(checksum_of(field->grid).value());
  return {std::sqrt(top_square), sum / static_cast<double>(grid.points()), checksum};
}

void survey(const Communicator& comm, const Problem& problem, GriddedWinds& winds, WindRecords& all,
            WindSource& source, std::vector<InputRecord>& inputs) {
  auto* const pressure = std::get_if<GriddedField>(&winds.surface_pressure);
  if (pressure != nullptr) check_field(*pressure, "the surface pressure", problem.clock);
  for (GriddedField* field : {&winds.eastward, &winds.northward}) {
    fill_under_ground(*field, winds);
    check_field(*field, field == &winds.eastward ? "the eastward wind" : "the northward wind",
                problem.clock);
  }
  const LonLatGrid& grid = winds.eastward.grid;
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
  all.layers = layers_around(winds.refine_levels ? refined_levels(grid.levels) : grid.levels);
  all.records = records_covering(winds, problem.duration, problem.clock);

  const bool steady = winds.eastward.records() == 1;
  std::vector<double> checksums(steady ? 1 : all.records.size());
  const IndexRange share = even_share(std::ssize(checksums), comm.size(), comm.rank());
  double first_mean_square = 0;
  collectively(comm, [&] {
    // Each thread takes whole records if there are enough; otherwise all share the work on each.
    const bool side_by_side = host_threads() > 1 && share.size() >= host_threads() &&
                              records_to_read_at_once(winds.eastward) == host_threads() &&
                              winds.northward.records_at_once > 0 &&
                              (pressure == nullptr || pressure->records_at_once > 0);
    std::vector<RecordSummary> summaries(checksums.size());
    const GlobalIndex each = side_by_side ? 1 : std::max<GlobalIndex>(share.size(), 1);
    for_each_on_host(share.size() / each, [&](std::int64_t task) {
      const GlobalIndex first = share.begin + task * each;
      for (GlobalIndex i = first; i < first + each; ++i)
        summaries[i] = check_record(winds, all.layers, all.records[i], problem.clock,
                                    side_by_side ? batches_of_a_thread : 1);
    });
    for (GlobalIndex i = share.begin; i < share.end; ++i) {
      const RecordSummary& summary = summaries[i];
      checksums[i] = summary.checksum.value();
      source.top_speed = std::max(source.top_speed, summary.top_speed);
      if (i == 0) first_mean_square = summary.mean_square_speed;
    }
  });
  source.identity = formatted("{} on {} x {} points from {}, at first {:.7g} m/s rms",
                              steady ? "steady" : "files", grid.lon.size(), grid.lat.size(),
                              problem.clock.date(0), std::sqrt(comm.max(first_mean_square)));
  comm.reduce(checksums, Communicator::Reduction::sum);
  for (std::size_t i = 0; i < checksums.size(); ++i) {
    source.record_times.push_back(all.records[i].time);
    inputs.push_back({"winds of " + problem.clock.date(all.records[i].time),
                      i == 0 ? -1 : all.records[i - 1].time, checksums[i]});
  }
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
  const Subdomain subdomain(CubedSphere(problem.ne), comm.size(), comm.rank(), 0);
  collectively(comm, [&] {
    for (const double time : source.record_times) {
      const WindSample sample = sample_winds(winds, all.layers, subdomain.positions, time);
      check_pressures(sample.surface_pressure, all.layers, name, problem.clock.date(time));
      for (const Vec3& velocity : sample.velocity)
        source.top_speed = std::max(source.top_speed, norm(velocity));
      check_speed(source.top_speed, name, problem.clock.date(time));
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
  if (auto* const gridded = std::get_if<GriddedWinds>(&all->winds)) {
    survey(comm, problem, *gridded, *all, source, inputs);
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
