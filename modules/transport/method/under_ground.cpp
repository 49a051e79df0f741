#include "modules/transport/method/under_ground.hpp"

#include <algorithm>
#include <cmath>

namespace seiche::transport {
namespace {

/// An archive that averages or regrids leaves out a value if any of its terms was under the ground,
/// so levels go missing well above the mean ground. In Pa.
constexpr double rough_ground = 1.5e4;
/// No ground is higher.
constexpr double highest_ground = 3e4;

struct GapFiller {
  GriddedField field;
  std::variant<double, GriddedField> surface_pressure;
  bool logarithmic;

  void operator()(int record, IndexRange levels, IndexRange rows,
                  std::vector<double>& values) const {
    const auto missing = [](double value) { return std::isnan(value); };
    const GlobalIndex plane = rows.size() * std::ssize(field.grid.lon);
    std::vector<double> above(plane, std::nan(""));
    if (levels.begin > 0 && std::any_of(values.begin(), values.begin() + plane, missing)) {
      above = field.read(record, {levels.begin - 1, levels.begin}, rows);
      above.resize(plane, std::nan(""));
      (*this)(record, {levels.begin - 1, levels.begin}, rows, above);
    }
    const SurfacePressure ground = ground_at(record);
    for (GlobalIndex point = 0; point < plane; ++point) {
      // Only a column's end can be under the ground.
      GlobalIndex first = levels.size();
      while (first > 0 && missing(values[(first - 1) * plane + point])) --first;
      if (first == levels.size() || !is_buried(field.grid.levels[levels.begin + first], ground,
                                               point % std::ssize(field.grid.lon),
                                               rows.begin + point / std::ssize(field.grid.lon)))
        continue;
      const double last = first > 0 ? values[(first - 1) * plane + point] : above[point];
      for (GlobalIndex k = first; k < levels.size(); ++k) values[k * plane + point] = last;
    }
  }

  /// Empty if the winds do not tell.
  SurfacePressure ground_at(int record) const {
    const auto* const pressure = std::get_if<GriddedField>(&surface_pressure);
    if (pressure == nullptr) return {};
    return surface_pressure_at(*pressure, logarithmic,
                               field.times.empty() ? 0 : field.times[record]);
  }

  /// Whether the level may be under the ground at a grid point, or at one beside it.
  bool is_buried(const Hybrid& level, const SurfacePressure& ground, GlobalIndex column,
                 GlobalIndex row) const {
    if (level.b != 0 || level.a <= highest_ground) return false;
    if (!ground) return true;
    const auto beside = [](const std::vector<double>& axis, GlobalIndex index) {
      return axis[std::clamp<GlobalIndex>(index, 0, std::ssize(axis) - 1)];
    };
    for (const int i : {0, -1, 1}) {
      for (const int j : {0, -1, 1}) {
        const LonLat place{beside(field.grid.lon, column + i), beside(field.grid.lat, row + j)};
        if (level.a > ground(place) - rough_ground) return true;
      }
    }
    return false;
  }
};

}  // namespace

SurfacePressure surface_pressure_at(const GriddedField& field, bool logarithmic, double time) {
  const auto begun = std::ranges::upper_bound(field.times, time) - field.times.begin();
  return [logarithmic, locator = GridLocator(field.grid),
          values = field.read(std::max(static_cast<int>(begun) - 1, 0), {0, 1},
                              field.grid.all_rows())](const LonLat& place) {
    double value = 0;
    for (const auto& [column, weight] : locator.around(place)) value += weight * values[column];
    return logarithmic ? std::exp(value) : value;
  };
}

void fill_under_ground(const GriddedField& field, const GriddedWinds& winds, ValueRule& rule) {
  if (!field.grid.levels.empty())
    rule.fill = GapFiller{field, winds.surface_pressure, winds.logarithmic_pressure};
}

}  // namespace seiche::transport
