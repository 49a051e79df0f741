// Sorts GRIB fields by time and level, and their points by latitude and longitude.
#include <algorithm>
#include <cmath>
#include <map>
#include <set>

#include "core/base/error.hpp"
#include "core/base/host_threads.hpp"
#include "modules/transport/files/grib.hpp"
#include "modules/transport/method/gridded_field.hpp"

namespace seiche::transport {
namespace {

/// A GRIB grid on the longitudes of its longest row. The shorter rows of a reduced grid are
/// interpolated linearly.
class GribRows {
 public:
  explicit GribRows(const GribField& field) {
    const GribPoints points = read_points(field);
    count_ = points.lon.size();
    // GRIB 1 rounds the first longitude to a thousandth of a degree.
    const double west = points.west - (points.west >= 180 ? 360 : 0) - 1e-3;
    std::map<double, Row> rows;
    for (std::size_t i = 0; i < count_;) {
      const double lat = points.lat[i];
      for (Row& row = rows[lat]; i < count_ && points.lat[i] == lat; ++i)
        row.emplace_back(points.lon[i] - 360 * std::floor((points.lon[i] - west) / 360), i);
    }
    for (auto& [lat, row] : rows) {
      if (!std::ranges::is_sorted(row)) std::ranges::sort(row);
      const auto coincide = [](const Point& a, const Point& b) { return a.first == b.first; };
      row.erase(std::unique(row.begin(), row.end(), coincide), row.end());
      grid.lat.push_back(lat);
      if (row.size() <= grid.lon.size()) continue;
      grid.lon.resize(row.size());
      std::ranges::transform(row, grid.lon.begin(), &Point::first);
    }
    check_grid(grid, field.where());
    for (const auto& [lat, row] : rows) add_row(row);
  }

  /// Decodes the field, and puts some of its rows into `plane`.
  void read(const GribField& field, IndexRange rows, double* plane) const {
    const std::vector<double> values = read_values(field);
    if (values.size() != count_) {
      throw InputError("{}: it has {} values for {} points; fetch the file again", field.where(),
                       values.size(), count_);
    }
    for (const auto& [left, right, share] :
         std::span(sources_).subspan(rows.begin * grid.lon.size(), rows.size() * grid.lon.size())) {
      *plane++ = values[left] + share * (values[right] - values[left]);
    }
  }

  LonLatGrid grid;

 private:
  using Point = std::pair<double, int>;  // a longitude, and the index of its value
  using Row = std::vector<Point>;
  struct Source {
    int left;
    int right;
    double share;
  };

  void add_row(Row row) {
    const double span = row.back().first - row.front().first;
    if (span + 1.5 * span / static_cast<double>(row.size() - 1) > 360)
      row.emplace_back(row.front().first + 360, row.front().second);
    std::size_t next = 0;
    for (const double lon : grid.lon) {
      while (next + 1 < row.size() && row[next].first < lon) ++next;
      const Point& right = row[next];
      const Point& left = next > 0 && lon < right.first ? row[next - 1] : right;
      sources_.push_back({left.second, right.second,
                          &left == &right ? 0 : (lon - left.first) / (right.first - left.first)});
    }
  }

  std::size_t count_;
  std::vector<Source> sources_;  // (row, longitude)
};

using Fields = std::vector<const GribField*>;

std::set<double> levels_of(const Fields& fields) {
  std::set<double> levels;
  for (const GribField* field : fields) levels.insert(field->level);
  return levels;
}

bool has_pressures(const std::string& level_type) {
  return is_one_of(level_type, {"isobaric", "hybrid"});
}

Fields on_best_levels(std::span<const GribField> all, const std::string& name, bool aloft) {
  std::map<std::string, Fields> by_type;
  for (const GribField& field : all) {
    if (field.name == name) by_type[field.level_type].push_back(&field);
  }
  const auto merit = [&](const auto& entry) {
    const auto& [type, fields] = entry;
    const std::size_t levels = levels_of(fields).size();
    // ECMWF keeps some fields of the ground on model level 1.
    const bool fits =
        aloft ? has_pressures(type) : type == "surface" || (type == "hybrid" && levels == 1);
    return std::pair(fits, levels);
  };
  return std::ranges::max_element(by_type, {}, merit)->second;
}

/// Of two fields for one time and level, the one from the later forecast.
const GribField* preferred(const GribField* one, const GribField* other) {
  if (one->member != other->member) {
    throw InputError(
        "{}: it has several members of an ensemble; beside the files, add a line such as "
        "`select.number = {}`",
        one->where(), one->member);
  }
  // A mean or a sum beats an instant, and the shortest wins, unless it has no length.
  const auto merit = [](const GribField* field) {
    const double length = field->period ? field->period->length() : 0;
    return std::tuple(length > 0, field->start, -length);
  };
  if (merit(one) != merit(other)) return merit(one) > merit(other) ? one : other;
  if (one->message.whole == other->message.whole ||
      std::ranges::equal(read_values(*one), read_values(*other),
                         [](double a, double b) { return !(a < b || a > b); }))
    return one;
  throw InputError(
      "{}: it has other values for the same time and level in {} at byte {}; leave one out, or "
      "choose by a key of ecCodes, as with `select.dataType = \"an\"`",
      one->where(), other->path, other->message.offset);
}

std::vector<Hybrid> pressures_of(const std::set<double>& levels, const GribField& field,
                                 const Interfaces& interfaces) {
  std::vector<Hybrid> found;
  if (levels.size() == 1) return found;
  if (!has_pressures(field.level_type)) {
    throw InputError(
        "{}: its levels are '{}', and pressure or hybrid levels are needed; fetch those, or take "
        "one level, as with `select.level = {:g}`",
        field.where(), field.level_type, field.level);
  }
  if (field.level_type == "hybrid") {
    const Interfaces own = read_interfaces(field);
    return numbered_levels({levels.begin(), levels.end()}, own.empty() ? interfaces : own,
                           field.where());
  }
  for (const double pressure : levels) found.push_back({pressure, 0});
  return found;
}

}  // namespace

std::string GribField::where() const { return formatted("{}: variable '{}'", path, name); }

LonLatSeries grib_series(std::span<const GribField> all, const std::string& name, bool aloft,
                         const Interfaces& interfaces) {
  const Fields fields = on_best_levels(all, name, aloft);
  const GribField& first = *fields[0];
  const std::set<double> levels = levels_of(fields);
  std::map<std::string, std::shared_ptr<const GribRows>> grids;
  std::map<double, std::map<double, const GribField*>> by_time;  // and by level
  for (const GribField* field : fields) {
    auto& rows = grids[field->grid];
    if (!rows) {
      rows = std::make_shared<const GribRows>(*field);
      if (!same_grid(rows->grid, grids[first.grid]->grid)) {
        throw InputError("{}: its grid at byte {} differs from the first in {}; leave one out",
                         field->where(), field->message.offset, first.path);
      }
    }
    const GribField*& place = by_time[field->valid][field->level];
    place = place == nullptr ? field : preferred(place, field);
  }

  LonLatSeries series{
      .name = name,
      .units = first.units,
      .grid = grids[first.grid]->grid,
      .calendar = Calendar::standard,
      .aloft = levels.size() > 1 || !is_one_of(first.level_type, {"surface", "hybrid"}),
      .from_ecmwf = first.from_ecmwf};
  series.grid.levels = pressures_of(levels, first, interfaces);
  const std::vector<Hybrid>& pressures = series.grid.levels;
  const bool upside_down =
      !pressures.empty() && pressures[0].at(standard_pressure) > pressures[1].at(standard_pressure);
  if (upside_down) std::ranges::reverse(series.grid.levels);
  check_grid(series.grid, first.where());
  for (const auto& [time, by_level] : by_time) {
    const GribField& top = *by_level.begin()->second;
    std::vector<std::pair<GribField, std::shared_ptr<const GribRows>>> planes;
    std::string lack;  // which matters only if the run needs this time
    for (const double level : levels) {
      if (const auto found = by_level.find(level); found != by_level.end()) {
        planes.emplace_back(*found->second, grids[found->second->grid]);
      } else {
        lack = formatted("{}: at {} it lacks the {} level {:g}, which other times have; add it",
                         top.where(), Clock().date(time), top.level_type, level);
      }
    }
    if (upside_down) std::ranges::reverse(planes);
    const auto read = [planes = std::move(planes), lack](IndexRange wanted, IndexRange rows) {
      if (!lack.empty()) throw InputError(lack);
      const std::size_t size = rows.size() * planes[0].second->grid.lon.size();
      std::vector<double> values(wanted.size() * size);
      for_each_on_host(wanted.size(), [&](std::int64_t k) {
        const auto& [field, points] = planes[wanted.begin + k];
        points->read(field, rows, values.data() + k * size);
      });
      return values;
    };
    series.records.push_back({time, top.period, top.path, read});
  }
  return series;
}

}  // namespace seiche::transport
