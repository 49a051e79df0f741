#include "modules/wave/files/parameters/reader.hpp"

#include <algorithm>
#include <cctype>
#include <cmath>

#include "core/base/host_loops.hpp"
#include "core/base/table.hpp"
#include "core/base/unit_keys.hpp"
#include "modules/earth/files/settings.hpp"
#include "modules/wave/files/parameters/lua_function.hpp"

namespace seiche::wave {
namespace {

/// Linear between its depths, and constant beyond them. A repeated depth is a jump.
struct DepthProfile {
  std::vector<double> depths;
  std::vector<double> values;

  double at(double depth) const {
    const std::size_t below = std::ranges::upper_bound(depths, depth) - depths.begin();
    if (below == 0 || below == depths.size()) return below == 0 ? values.front() : values.back();
    const double upper = values[below - 1];
    const double lower = values[below];
    if (std::isinf(upper) || std::isinf(lower)) return upper;
    return std::lerp(upper, lower,
                     (depth - depths[below - 1]) / (depths[below] - depths[below - 1]));
  }
};

DepthProfile read_listed_profile(const Section& section) {
  const UnitKey depth = length_key(section, "depth");
  DepthProfile profile{section.numbers(depth.key), {}};
  if (profile.depths.empty()) section.fail(depth.key, "expected one depth or more");
  profile.values = section.numbers("value", profile.depths.size());
  for (double& value : profile.depths) value *= depth.scale;
  if (!std::ranges::is_sorted(profile.depths) ||
      !std::isfinite(profile.depths.back() - profile.depths.front()))
    section.fail(depth.key, "expected finite depths below z = 0, from the top down");
  return profile;
}

DepthProfile read_tabled_profile(const Section& section, const std::string& key,
                                 const std::string& unit) {
  const std::filesystem::path file = section.input_file("table");
  const Table table(file, {{.name = "depth", .unit = "m"},
                           {.name = to_lower(section.text("column", key)),
                            .unit = unit.empty() ? any_unit : unit}});
  if (table.rows() == 0) throw InputError("{}: the table has no rows", file);
  DepthProfile profile;
  for (std::size_t row = 0; row < table.rows(); ++row) {
    profile.depths.push_back(table.number(row, 0));
    profile.values.push_back(table.number(row, 1));
    if (row > 0 && profile.depths[row] < profile.depths[row - 1])
      throw InputError("{}: the depths must rise; list them from the top down", table.where(row));
  }
  return profile;
}

Parameter::Callback of_profile(const DepthProfile& profile) {
  return [=](const std::vector<Place>& places) {
    std::vector<double> values(places.size());
    for_each_item_on_host(places.size(),
                          [&](std::size_t i) { values[i] = profile.at(-places[i].position.z); });
    return values;
  };
}

Parameter::Callback of_formula(const Communicator& comm, const LuaFunction& formula) {
  return [=](const std::vector<Place>& places) {
    std::vector<double> values;
    collectively(comm, [&] {
      std::vector<double> arguments;
      arguments.reserve(3 * places.size());
      for (const auto& [at, group] : places) arguments.insert(arguments.end(), {at.x, at.y, at.z});
      values = formula(places.size(), arguments);
    });
    return values;
  };
}

Parameter::Callback of_grid(const ParameterReader& reader, const earth::GridFile& grid) {
  return [=](const std::vector<Place>& places) {
    std::vector<Vec3> points(places.size());
    std::ranges::transform(places, points.begin(), &Place::position);
    return earth::sample_grid(reader.comm, grid, points, reader.geography);
  };
}

}  // namespace

Parameter ParameterReader::operator()(const Section& section, const std::string& key,
                                      const std::string& unit, const Parameter& fallback) const {
  const Section::Kind kind = section.kind(key);
  if (kind == Section::Kind::absent && fallback.given()) return fallback;
  Parameter parameter;
  parameter.where = section.where(key);
  if (kind == Section::Kind::absent || kind == Section::Kind::number) {
    parameter.constant = section.numbers(key, 1)[0];
    return parameter;
  }
  if (kind == Section::Kind::text) {
    parameter.callback =
        of_formula(comm, LuaFunction::formula(section.text(key), {"x", "y", "z"}, parameter.where));
    return parameter;
  }
  const Section given = kind == Section::Kind::section ? section.section(key) : section;
  if (kind != Section::Kind::section ||
      given.has("grid") + given.has("table") + given.has(length_key(given, "depth").key) != 1) {
    section.fail(key,
                 "expected a number, a Lua expression in quotes, { depth = [...], value = [...] }, "
                 "{ table = \"FILE\" } or { grid = \"FILE\" }");
  }
  if (given.has("grid")) {
    earth::GridFile grid{given.input_file("grid"), given.text("variable", key), unit,
                         earth::extends_outside(given)};
    grid.selection = read_selection(given, {grid.file});
    parameter.callback = of_grid(*this, grid);
  } else {
    parameter.callback = of_profile(given.has("table") ? read_tabled_profile(given, key, unit)
                                                       : read_listed_profile(given));
  }
  return parameter;
}

bool varies_with_height_alone(const Section& section, const std::string& key) {
  if (section.kind(key) == Section::Kind::section) return !section.section(key).has("grid");
  if (section.kind(key) != Section::Kind::text) return true;
  std::string names = section.text(key);
  std::ranges::replace_if(
      names, [](unsigned char c) { return std::isalnum(c) == 0 && c != '_'; }, ' ');
  for (std::string_view rest = names; !trim(rest).empty();) {
    if (is_one_of(take_word(rest), {"x", "y"})) return false;
  }
  return true;
}

}  // namespace seiche::wave
