#include "modules/transport/method/gridded_field.hpp"

#include <algorithm>
#include <cmath>
#include <span>

#include "core/base/error.hpp"
#include "core/base/host_memory.hpp"
#include "core/base/host_threads.hpp"

namespace seiche::transport {
namespace {

bool close(double a, double b) { return std::abs(a - b) <= 1e-6 * (100 + std::abs(a)); }

double standard(const Hybrid& level) { return level.at(standard_pressure); }

template <class Values, class Key = std::identity>
bool ascends(const Values& values, Key key = {}) {
  return std::ranges::adjacent_find(values, std::not_fn(std::less()), key) == values.end();
}

/// Where the first value lies that breaks the rule, or else their number.
GlobalIndex first_fault(std::span<const double> values, const ValueRule& rule) {
  constexpr std::size_t run = 1024;  // is counted through with SIMD
  const auto is_amiss = [least = rule.least, most = rule.most](double value) {
    return !(std::min(value, most) >= std::max(value, least));
  };
  for (std::size_t first = 0; first < values.size(); first += run) {
    const auto part = values.subspan(first, std::min(run, values.size() - first));
    if (std::ranges::count_if(part, is_amiss) > 0)
      return std::ranges::find_if(values.subspan(first), is_amiss) - values.begin();
  }
  return std::ssize(values);
}

std::vector<double> read_checked(const GriddedField& field, const Clock& clock,
                                 const ValueRule& rule, int record, IndexRange levels,
                                 IndexRange rows) {
  const LonLatGrid& grid = field.grid;
  const GlobalIndex columns = std::ssize(grid.lon);
  const GlobalIndex plane = rows.size() * columns;
  std::vector<double> values = field.read(record, levels, rows);
  if (std::ssize(values) != levels.size() * plane) {
    throw InputError("{}: {} values came for {} levels, {} rows and {} longitudes",
                     field.where(record), values.size(), levels.size(), rows.size(), columns);
  }
  GlobalIndex at = first_fault(values, rule);
  if (at < std::ssize(values) && rule.fill) {
    rule.fill(record, levels, rows, values);
    at = first_fault(values, rule);
  }
  if (at == std::ssize(values)) return values;
  std::string place = formatted("longitude {:g}, latitude {:g}", grid.lon[at % columns],
                                grid.lat[rows.begin + at % plane / columns]);
  if (!grid.levels.empty())
    place += formatted(", {:g} hPa", standard(grid.levels[levels.begin + at / plane]) / 100);
  if (!field.times.empty()) place += ", " + clock.date(field.times[record]);
  if (std::isfinite(values[at])) {
    throw InputError("{}: {} at {}; check its units and fill value", field.where(record),
                     rule.fault(values[at]), place);
  }
  throw InputError("{}: a value is missing at {}; fill the gaps first", field.where(record), place);
}

}  // namespace

void check_grid(const LonLatGrid& grid, const std::string& where) {
  constexpr double most_points = 0x1p27;
  const auto& [lon, lat, levels] = grid;
  if (lon.size() < 2 || lat.size() < 2 || !ascends(lon) || !ascends(lat)) {
    throw InputError("{}: it needs two or more longitudes and latitudes, in ascending order",
                     where);
  }
  if (lat.front() < -90.001 || lat.back() > 90.001 || lon.front() < -720 || lon.back() > 720) {
    throw InputError(
        "{}: its longitudes {:g} to {:g} and latitudes {:g} to {:g} are not on the globe; give "
        "them in degrees",
        where, lon.front(), lon.back(), lat.front(), lat.back());
  }
  if (1.0 * lon.size() * lat.size() > most_points) {
    throw InputError("{}: it has {} x {} points, and at most {:.0f} are allowed; coarsen it", where,
                     lon.size(), lat.size(), most_points);
  }
  check_levels(levels, where);
}

void check_levels(const std::vector<Hybrid>& levels, const std::string& where) {
  if (levels.size() > max_levels)
    throw InputError("{}: at most {} levels are allowed", where, max_levels);
  if (!ascends(levels, standard)) {
    throw InputError(
        "{}: the pressures of its levels do not rise from the top to the ground; put them in order",
        where);
  }
}

void check_field(GriddedField& field, const std::string& name, const Clock& clock,
                 const ValueRule& rule) {
  if (!field.where) field.where = [name](int /*record*/) { return name; };
  check_grid(field.grid, field.where(0));
  if (!field.read) throw InputError("{}: give it a function that reads its values", name);
  if (!std::ranges::is_sorted(field.times))
    throw InputError("{}: its times do not ascend", field.where(0));
  field.read = std::bind_front(read_checked, field, clock, rule);
}

RecordSummary summarize(const GriddedField& field, int record) {
  Checksum checksum = checksum_of(field.grid);
  double least = 0;
  for (const IndexRange levels : level_batches(field.grid, field.grid.all_rows())) {
    const std::vector<double> values = field.read(record, levels, field.grid.all_rows());
    checksum.add(values);
    least = std::min(least, std::ranges::min(values));
  }
  return {.checksum = 1.0 * checksum.value(), .least = least};
}

Region region_of(const LonLatGrid& grid) {
  const auto& [lon, lat, levels] = grid;
  Region region{lon.front(), lon.back(), lat.front(), lat.back()};
  if (!Grid::from_axes(Geometry::sphere, lon, lat).periodic() && lon.back() - lon.front() < 360)
    return region;
  region.east = region.west + 360;
  if (lat[0] + 90 < 1.5 * (lat[1] - lat[0])) region.south = -90;
  if (90 - lat.back() < 1.5 * (lat.back() - lat[lat.size() - 2])) region.north = 90;
  return region;
}

Region region_of(const Winds& winds) {
  const auto* const gridded = std::get_if<GriddedWinds>(&winds);
  return gridded != nullptr ? region_of(gridded->eastward.grid) : Region{};
}

void require_cover(const GriddedField& field, const Region& region) {
  const auto& [lon, lat, levels] = field.grid;
  const Region own = region_of(field.grid);
  const double column = 1.01 * (lon[1] - lon[0]);
  const double row = 1.01 * (lat[1] - lat[0]);
  const double west = region.west - 360 * std::floor((region.west - own.west + column) / 360);
  if ((own.east - own.west >= 360 || west + region.east - region.west <= own.east + column) &&
      own.south <= region.south + row && own.north >= region.north - row)
    return;
  throw InputError(
      "{}: it covers {}; {} needed", field.where(0), own.describe(),
      region.is_global() ? "the whole globe is" : "the winds' " + region.describe() + " are");
}

GridLocator::GridLocator(const LonLatGrid& axes)
    : grid_(Grid::from_axes(Geometry::sphere, axes.lon, axes.lat)), points_(region_of(axes)) {
  points_.south = axes.lat.front();
  points_.north = axes.lat.back();
}

WeightedColumns GridLocator::around(const LonLat& place) const {
  const LonLat inside = points_.clamped(place);
  return grid_.locate(grid_.periodic() ? place.longitude : inside.longitude, inside.latitude);
}

bool same_grid(const LonLatGrid& a, const LonLatGrid& b) {
  const auto same_level = [](const Hybrid& one, const Hybrid& other) {
    return close(one.a, other.a) && close(standard(one), standard(other));
  };
  return std::ranges::equal(a.lon, b.lon, close) && std::ranges::equal(a.lat, b.lat, close) &&
         std::ranges::equal(a.levels, b.levels, same_level);
}

Checksum checksum_of(const LonLatGrid& grid) {
  Checksum checksum = Checksum().add(grid.lon).add(grid.lat);
  for (const Hybrid& level : grid.levels) checksum.add(level.a).add(level.b);
  return checksum;
}

IndexRange rows_between(const LonLatGrid& grid, double south, double north) {
  const auto first = std::ranges::lower_bound(grid.lat, south / degree) - grid.lat.begin();
  const auto end = std::ranges::upper_bound(grid.lat, north / degree) - grid.lat.begin();
  return {std::max<GlobalIndex>(first - 1, 0),
          std::min<GlobalIndex>(end + 1, std::ssize(grid.lat))};
}

int records_to_read_at_once(const GriddedField& field) {
  // A reader holds a batch of each of two components, and one more on its way.
  const auto batch = level_batches(field.grid, field.grid.all_rows())[0].size() *
                     field.grid.lat.size() * field.grid.lon.size();
  const double fitting = free_host_memory() / 4 / (3 * sizeof(double) * static_cast<double>(batch));
  return std::max(
      static_cast<int>(std::min<double>(fitting, std::min(field.records_at_once, host_threads()))),
      1);
}

std::vector<IndexRange> level_batches(const LonLatGrid& grid, IndexRange rows) {
  constexpr GlobalIndex most_values = GlobalIndex{1} << 26;
  const GlobalIndex levels = grid.all_levels().size();
  const GlobalIndex plane = std::max<GlobalIndex>(rows.size() * std::ssize(grid.lon), 1);
  const GlobalIndex each = std::max<GlobalIndex>(most_values / plane, 1);
  std::vector<IndexRange> all;
  for (GlobalIndex first = 0; first < levels; first += each) {
    all.push_back({first, std::min(first + each, levels)});
  }
  return all;
}

}  // namespace seiche::transport
