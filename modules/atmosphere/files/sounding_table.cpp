// A sounding as a table, in the quantities of a model or in those of a radiosonde.

#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>

#include "core/base/error.hpp"
#include "core/base/saturation.hpp"
#include "core/base/table.hpp"
#include "modules/atmosphere/files/sounding_file.hpp"

namespace seiche::atmosphere::detail {
namespace {

constexpr double freezing = 273.15;
/// How far a balloon may sink for a moment, in m.
constexpr double dip = 20;

// clang-format off
enum Heading : std::uint8_t { height, theta, temperature, pressure, mixing_ratio, specific_humidity,
                              dew_point, relative_humidity, u, v, speed, direction };
// clang-format on

std::vector<Column> sounding_columns() {
  const auto column = [](const char* name, const char* group, const char* unit,
                         std::vector<std::string> aliases, Interval largest = {}) {
    return Column{.name = name,
                  .aliases = std::move(aliases),
                  .unit = unit,
                  .required = std::string_view(name) == group,
                  .largest = largest,
                  .group = group};
  };
  std::vector columns{
      column("height", "height", "m", {"z", "altitude", "alt", "hght", "geopotential_height"},
             {100, 1e6}),
      column("theta", "theta", "K", {"potential_temperature", "thta", "th", "θ"}, {150, 1e5}),
      column("temperature", "theta", "K", {"t", "temp", "air_temperature", "tmpc"}, {150, 400}),
      column("pressure", "", "Pa", {"p", "pres", "air_pressure"}, {2e3, 1.2e5}),
      column("mixing_ratio", "water", "1", {"qv", "r", "rv", "mixr", "vapour", "vapor", "qvapor"}),
      column("specific_humidity", "water", "1", {"q"}),
      column("dew_point", "water", "K", {"td", "dwpt", "dwpc", "dew_point_temperature"},
             {150, 400}),
      column("relative_humidity", "water", "1", {"rh", "relh"}),
      column("u", "wind", "m s-1", {"u_wind", "x_wind", "eastward_wind"}),
      column("v", "wind", "m s-1", {"v_wind", "y_wind", "northward_wind"}),
      column("wind_speed", "wind", "m s-1", {"speed", "wspd", "sknt"}),
      column("wind_direction", "wind", "degrees", {"direction", "wdir", "drct"})};
  columns[mixing_ratio].lookalikes = {"humidity", "moisture"};
  return columns;
}

/// The columns in SI units, with NaN for what is missing, and the rows from the lowest up.
class Ascent {
 public:
  explicit Ascent(const std::filesystem::path& path) : table_(path, sounding_columns()) {
    for (int c = height; c <= direction; ++c) {
      std::vector<double>& values = columns_.emplace_back(table_.rows());
      for (std::size_t row = 0; row < values.size(); ++row) {
        const double written = parse_number(table_.text(row, c)).value_or(0);
        const bool marked = written == -999 || written <= -9999;
        values[row] = marked ? std::nan("") : table_.number_or_nan(row, c);
        if (std::isinf(values[row])) table_.number(row, c);  // which refuses it
      }
      if (!table_.heading_unit(c).empty() || !table_.conversion(c).agrees_with({})) continue;
      const UnitConversion guess = bare_unit(c);
      for (double& value : values) value = guess(value);
    }
    for (std::size_t row = 0; row < table_.rows(); ++row) {
      if (!std::isnan(columns_[height][row])) rows_.push_back(row);
    }
    if (!rows_.empty() && at(rows_.front(), height) > at(rows_.back(), height))
      std::ranges::reverse(rows_);
  }

  const Table& table() const { return table_; }
  const std::vector<std::size_t>& rows() const { return rows_; }
  double at(std::size_t row, int column) const { return columns_[column][row]; }
  bool has(std::size_t row, int column) const { return !std::isnan(at(row, column)); }

 private:
  /// Each of these quantities has two customary units, and values that only one of them allows.
  UnitConversion bare_unit(int column) const {
    double most = 0;
    for (const double value : columns_[column]) most = std::fmax(most, value);
    if (table_.heading(column) == "sknt") return {1852. / 3600};
    if (column == pressure && most < 2000) return {100};
    if ((column == temperature || column == dew_point) && most < 100) return {1, freezing};
    if ((column == mixing_ratio || column == specific_humidity) && most > 0.06) return {1e-3};
    if (column == relative_humidity && most > 1.5) return {1e-2};
    return {};
  }

  Table table_;
  std::vector<std::vector<double>> columns_;
  std::vector<std::size_t> rows_;
};

/// The mixing ratio, by the most direct column that the row has; NaN if it has none.
double vapour_in(const Ascent& ascent, std::size_t row, double kelvins, double pascals) {
  const auto at = [&](int column) { return ascent.at(row, column); };
  if (ascent.has(row, mixing_ratio)) return at(mixing_ratio);
  if (ascent.has(row, specific_humidity))
    return at(specific_humidity) / (1 - at(specific_humidity));
  const double partial = ascent.has(row, dew_point)
                             ? saturation_pressure(at(dew_point))
                             : saturation_pressure(kelvins) * at(relative_humidity);
  return partial / (pascals - partial) / vapour_gas_ratio;
}

std::array<double, 2> wind_in(const Ascent& ascent, std::size_t row) {
  if (ascent.has(row, u) || ascent.has(row, v)) {
    const Table& table = ascent.table();
    return {table.has(u) ? ascent.at(row, u) : 0, table.has(v) ? ascent.at(row, v) : 0};
  }
  const double from = ascent.at(row, direction) * std::numbers::pi / 180;
  return {-ascent.at(row, speed) * std::sin(from), -ascent.at(row, speed) * std::cos(from)};
}

/// The air of one row.
struct Level {
  double height, exner, theta = 0, vapour = 0;
};

/// Where the row has no pressure, it is in hydrostatic balance with the level below.
Level level_in(const Ascent& ascent, std::size_t row, const Level& below) {
  Level level{ascent.at(row, height), below.exner};
  const auto density_theta = [](const Level& air) {
    const double water = std::isnan(air.vapour) ? 0 : air.vapour;
    return air.theta * density_theta_factor(water, water);
  };
  if (ascent.has(row, pressure)) level.exner = exner_of(ascent.at(row, pressure));
  for (int iteration = 0; iteration < 20; ++iteration) {
    level.theta =
        ascent.has(row, theta) ? ascent.at(row, theta) : ascent.at(row, temperature) / level.exner;
    level.vapour = vapour_in(ascent, row, level.theta * level.exner, pressure_at(level.exner));
    if (ascent.has(row, pressure)) break;
    const double mean = (density_theta(level) + density_theta(below.theta > 0 ? below : level)) / 2;
    level.exner = below.exner - gravity * (level.height - below.height) / (heat_capacity * mean);
  }
  return level;
}

/// A row counts only if it is above all before it.
void add_node(HeightProfile& profile, double z, double value) {
  if (!std::isnan(value) && (profile.heights.empty() || z > profile.heights.back()))
    profile.add(z, value);
}

}  // namespace

bool is_sounding_header(std::string_view line) {
  const std::vector<Column> columns = sounding_columns();
  seiche::detail::Cells cells;
  return std::ranges::any_of(separators, [&](char separator) {
    seiche::detail::TableLayout{.separator = separator}.split(line, cells);
    const auto found = seiche::detail::match_headings(cells, columns);
    return found[height].place >= 0 && std::max(found[theta].place, found[temperature].place) >= 0;
  });
}

MeasuredSounding read_sounding_table(const std::filesystem::path& path, double surface_pressure) {
  const Ascent ascent(path);
  const Table& table = ascent.table();
  if (table.has(speed) != table.has(direction) && !table.has(u) && !table.has(v)) {
    throw InputError("{}: give the wind as u and v, or as wind_speed and wind_direction", path);
  }
  MeasuredSounding sounding;
  Level below{0, exner_of(surface_pressure)};
  double last_height = -1e6;
  for (const std::size_t row : ascent.rows()) {
    const double z = table.number(row, height, {-1e4, 1e6});
    if (z < last_height - dip) {
      throw InputError("{}: the height {:g} m is out of order; give one ascent, sorted by height",
                       table.where(row), z);
    }
    last_height = std::max(last_height, z);
    const auto [east, north] = wind_in(ascent, row);
    require_possible(table.where(row), 300, 0, east, north);
    add_node(sounding.wind.u, z, std::isnan(north) ? north : east);
    add_node(sounding.wind.v, z, std::isnan(east) ? east : north);
    if (!ascent.has(row, theta) && !ascent.has(row, temperature)) continue;

    if (sounding.theta.heights.empty() && table.has(pressure)) {
      sounding.pressure = ascent.at(row, pressure);
      if (!(*sounding.pressure > 1e4 && *sounding.pressure < 1.2e5)) {
        throw InputError("{}: the lowest row needs a pressure of 100 to 1200 hPa",
                         table.where(row));
      }
    }
    below = level_in(ascent, row, below);
    if (!(below.exner > 0)) {
      throw InputError("{}: no air is left at {:g} m; check the units of the heights",
                       table.where(row), z);
    }
    require_possible(table.where(row), below.theta, below.vapour, 0, 0);
    add_node(sounding.theta, z, below.theta);
    add_node(sounding.vapour, z, below.vapour);
  }
  return sounding;
}

}  // namespace seiche::atmosphere::detail
