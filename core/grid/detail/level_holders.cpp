#include "core/grid/detail/level_holders.hpp"

#include <algorithm>
#include <cmath>
#include <functional>

#include "core/base/earth.hpp"
#include "core/base/error.hpp"
#include "core/base/text.hpp"

namespace seiche::detail {
namespace {

/// Calls visit(column) from the middle row on, a few thousand at a time, until it returns false.
void visit_columns(const StateFile& file, const Field& field,
                   const std::function<bool(const std::vector<double>&)>& visit) {
  constexpr std::size_t at_once = 1 << 14;
  const auto [levels, rows, width, stagger] = field->shape;
  const std::size_t band = std::max<std::size_t>(at_once / width, 1);
  std::vector<double> values;
  std::vector<double> column(levels);
  for (std::size_t done = 0; done < rows;) {
    const std::size_t row = (done + rows / 2) % rows;
    const std::size_t count = std::min({band, rows - row, rows - done});
    for (std::size_t x = 0; x < width; x += at_once) {
      const Subdomain part{0, row, count, x, std::min(at_once, width - x)};
      values.resize(levels * part.columns());
      FieldEvaluator().fill(file, field, part, values);
      for (std::size_t n = 0; n < part.columns(); ++n) {
        for (std::size_t k = 0; k < levels; ++k) column[k] = values[k * part.columns() + n];
        if (!visit(column)) return;
      }
    }
    done += count;
  }
}

/// The widest of some thousand columns, without its missing levels; those on land may all be zero.
std::vector<double> example_column(const StateFile& file, const Field& field) {
  std::vector<double> best;
  const auto span = [](const std::vector<double>& column) {
    return column.empty() ? -1 : std::abs(column.back() - column.front());
  };
  std::size_t seen = 0;
  visit_columns(file, field, [&](std::vector<double> column) {
    std::erase_if(column, [](double value) { return std::isnan(value); });
    if (span(column) > span(best)) best = std::move(column);
    return ++seen < 4096 || span(best) < 0 || (span(best) == 0 && field->shape.levels > 1);
  });
  return best;
}

/// The one column of a field that is the same everywhere and for every member; else empty.
std::vector<double> common_column(const StateFile& file, const Field& field) {
  if (field->shape.rows * field->shape.width > 1 && field->depends_on(file)) return {};
  std::vector<double> first;
  bool same = true;
  visit_columns(file, field, [&](const std::vector<double>& column) {
    if (first.empty()) first = column;
    return same = column == first;
  });
  return same ? first : std::vector<double>{};
}

LevelMeasure named_levels(const Site& site, const VariableRequest& wanted) {
  const NcVariable first = site.file.holder(wanted.levels[0]).variable(wanted.levels[0]);
  std::string units = attribute_of(first, "units");
  const bool geopotential = measures(units, "m2 s-2");
  std::vector<Field> terms;
  for (const std::string& name : wanted.levels) {
    const GriddedVariable stored = site.file.find(name, units);  // it throws unless they convert
    const std::size_t levels = stored.z().size;
    Field term = site.term(name, geopotential ? "m2 s-2" : units);
    if (levels == site.shape.levels + 1) {
      term = to_layers(term, site.shape.levels);
    } else if (levels > 1 && levels + 1 == site.shape.levels && !wanted.thickness) {
      term = to_interfaces(term, site.shape.levels);
    } else if (levels > 1 && levels != site.shape.levels && levels + 1 != site.shape.levels) {
      throw InputError("{}: '{}' has length {}, which does not fit a variable with {}",
                       stored.variable().where(), stored.z().name, levels, site.shape.levels);
    }
    terms.push_back(term);
  }
  const ModelFamily& family = site.catalogue.family();
  Field field = sum_of(terms, geopotential ? 1 / standard_gravity : 1);
  if (field->shape.levels == 1 && site.shape.levels > 1) {
    field = combine(field->name, site.shape.levels, {field}, [](Inputs in, Output out) {
      for (std::size_t k = 0; k < out.levels; ++k) out[k] = in[0][0];
    });
  }
  if (geopotential) units = "m";
  if (wanted.thickness) {
    return {depths_from_thickness(field, site.shape.levels,
                                  family.layers_vanish ? vanished_thickness : -1),
            "depth", units};
  }
  if (measures(units, "Pa"))
    return {field, site.meaning.medium == Medium::sea ? "sea_water_pressure" : "air_pressure",
            units};
  if (is_positive_down(first)) return {field, "depth", units};
  return {field, attribute_of(first, "standard_name") == "height" ? "height" : "altitude", units};
}

/// The sea lies below its surface, whatever an axis says of its direction.
void correct_axis(const Site& site, Levels& levels) {
  const auto metres = levels.units.empty() ? UnitConversion{} : find_conversion(levels.units, "m");
  if (!metres) return;
  if (matches(levels.units, "cm centimet*")) {
    for (double& value : levels.values) value *= metres->scale;
    levels.units = "m";
  }
  const auto axis = site.file.find_variable(site.variable.z().path);
  const bool depths = axis && matches(to_lower(attribute_of(*axis, "long_name")), "*depth*");
  if (!depths && site.meaning.medium != Medium::sea) return;
  if (axis && attribute_of(*axis, "standard_name").starts_with("height")) return;
  const auto [low, high] = std::ranges::minmax(levels.values);
  if (low >= 0 && high > 0) levels.positive_down = true;
  if (low < 0 && high <= 0) levels.positive_down = false;
}

}  // namespace

int LevelHolders::add_holder(const Field& field, const std::string& standard_name,
                             const std::string& units, int grid, const Levels& levels) {
  StateLayout& layout = state_->layout;
  const auto [place, is_new] = holders_.try_emplace(
      formatted("{} {} {}", grid, levels.variable, field->key()), layout.variable_count());
  if (is_new) {
    const Quantity quantity{.standard_name = standard_name, .units = units};
    layout.variables.push_back({.name = field->name,
                                .quantity = quantity,
                                .grid = grid,
                                .levels = levels,
                                .auxiliary = true});
    state_->sources.push_back({.terms = {field->name}, .units = units, .derived = field});
  }
  return place->second;
}

int LevelHolders::hold(const Site& site, const LevelMeasure& measure, int grid,
                       const Levels& levels) {
  const int index =
      add_holder(site.placed(measure.field), measure.standard_name, measure.units, grid, levels);
  StateVariable& holder = state_->layout.variables[index];
  holder.land_moves = site.meaning.medium == Medium::sea;
  if (levels.values.empty() && !levels.varies()) holder.levels.variable = index;
  return index;
}

Levels LevelHolders::levels_of(const Site& site, const VariableRequest& wanted, int grid) {
  Levels levels = Levels::along(site.variable.z());
  if (levels.flat && wanted.levels.empty()) return levels;
  const FoundLevels found = levels.flat ? FoundLevels{} : find_levels(site);
  LevelMeasure measure = found.on_axis ? LevelMeasure{} : found.length;
  if (!wanted.levels.empty()) measure = named_levels(site, wanted);

  if (measure) {
    levels.units = measure.units;
    levels.positive_down = measure.positive_down();
    levels.values = common_column(site.file, measure.field);
    if (levels.values.empty()) levels.example = example_column(site.file, measure.field);
    const std::vector<double>& column = levels.values.empty() ? levels.example : levels.values;
    levels.surface = find_surface_level(column, levels.units);
    if (levels.surface > 0) levels.surface = levels.count - 1;
    if (levels.values.empty()) levels.variable = hold(site, measure, grid, levels);
  } else if (found.on_axis) {
    correct_axis(site, levels);
  } else {
    // Even so, the surface of terrain-following levels is at the end where they reach zero.
    if (!matches(site.variable.z().name, "s_* sig*")) levels.surface = -1;
    if (!site.catalogue.family().layers.empty()) levels.surface = 0;
    levels.values.clear();
    levels.units.clear();
    levels.unknown = found.unknown;
    return levels;
  }

  const LevelMeasure& other = measures(levels.units, "Pa") ? found.length : found.pressure;
  if (other && std::ranges::count(helpful_, other.standard_name) > 0) {
    levels.second_variable = hold(site, other, grid, levels);
    for (const int holder : {levels.variable, levels.second_variable}) {
      if (holder != no_variable)
        state_->layout.variables[holder].levels.second_variable = levels.second_variable;
    }
  }
  if (!first_levels_ && !levels.flat && levels.surface >= 0) {
    first_levels_ = levels;
    first_measure_ = measure;
  }
  return levels;
}

void LevelHolders::place_at_surface(const Site& site, int variable) {
  Levels levels = state_->layout.variables[variable].levels;
  if (!first_levels_ || levels.varies()) return;
  const Levels& layered = *first_levels_;
  if (layered.varies() && !site.reaches(first_measure_.field->shape)) return;
  levels.units = layered.units;
  levels.positive_down = layered.positive_down;
  levels.values.clear();
  if (layered.varies()) {
    LevelMeasure surface = first_measure_;
    surface.field = combine("the surface level of " + surface.field->name, 1, {surface.field},
                            [last = layered.surface > 0](Inputs in, Output out) {
                              out[0] = std::nan("");
                              for (std::size_t n = 0; n < in[0].levels && std::isnan(out[0]); ++n)
                                out[0] = in[0][last ? in[0].levels - 1 - n : n];
                            });
    levels.variable = hold(site, surface, state_->layout.variables[variable].grid, levels);
  } else {
    levels.values = {layered.values[layered.surface]};
  }
  state_->layout.variables[variable].levels = levels;
}

}  // namespace seiche::detail
