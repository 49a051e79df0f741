#include "modules/observations/pipeline_settings.hpp"

#include <algorithm>
#include <set>
#include <utility>

#include "core/base/error.hpp"
#include "modules/observations/detail/catalogue.hpp"
#include "modules/observations/pipeline.hpp"
#include "modules/observations/quality_settings.hpp"
#include "modules/observations/spread.hpp"

namespace seiche::observations {
namespace {

bool is_required(const Section& root) {
  return root.section("observations").flag("required", true);
}

/// Calls visit(rules, the table that lists it, its own section) for each type that `assimilate` or
/// `evaluate` lists. If there are none, it does so for those that have a section, and returns
/// false.
template <class Visit>
bool for_each_type(const Section& root, const Visit& visit) {
  const Section observations = root.section("observations");
  const Section types = root.section("types");
  TypeIndex sections;
  const std::vector<std::string> section_names = types.keys();
  for (const std::string& name : section_names) sections.push_back(name);
  const auto take = [&](const std::string& name, Use use, const std::optional<Section>& table) {
    const int index = sections.find(name);
    visit(TypeRules{.name = name, .use = use}, table,
          index < 0 ? std::nullopt : std::optional(types.section(section_names[index])));
  };
  TypeIndex listed;
  for (const auto& [key, use] :
       {std::pair("assimilate", Use::assimilate), std::pair("evaluate", Use::evaluate)}) {
    const bool is_table = observations.kind(key) == Section::Kind::section;
    if (!observations.has(key)) continue;
    const auto table = is_table ? std::optional(observations.section(key)) : std::nullopt;
    for (const std::string& name : table ? table->keys() : observations.texts(key)) {
      if (listed.find(name) >= 0) observations.fail(key, formatted("{} is listed twice", name));
      listed.push_back(name);
      take(name, use, table);
    }
  }
  const bool only_listed = listed.size() > 0;
  if (listed.find(identity_type) < 0) take(std::string(identity_type), Use::assimilate, {});
  for (const std::string& name : section_names) {
    if (!only_listed && !same_type(name, identity_type)) take(name, Use::assimilate, {});
  }
  return only_listed;
}

std::string read_quantity(const Section& section) {
  if (section.has("quantity")) return section.text("quantity");
  if (!section.has("temperature")) return {};
  return section.choice("temperature", {"in_situ", "potential"}) == "potential"
             ? "sea_water_potential_temperature"
             : "sea_water_temperature";
}

}  // namespace

ObservationFiles::ObservationFiles(const Communicator& comm, const Section& root,
                                   std::vector<ObservationOperator> operators)
    : comm_(comm), root_(root), operators_(std::move(operators)) {
  collectively(
      comm, [&] { paths_ = root.section("observations").input_files("files", is_required(root)); });
  for (const Geometry geometry : {Geometry::sphere, Geometry::plane, Geometry::ring}) {
    try {
      if (!set_) set_ = read_spread(comm, paths_, geometry);
    } catch (const InputError&) {
      continue;  // take() reports it, once the geometry is known
    }
  }
  if (!set_) return;
  verticals_.resize(2 * set_->types.size());
  for (const Observation& observation : set_->list) {
    const Vertical vertical = observation.place.vertical;
    if (vertical == Vertical::pressure) verticals_[observation.type] = 1;
    if (vertical == Vertical::height || vertical == Vertical::as_stored)
      verticals_[set_->types.size() + observation.type] = 1;
  }
  comm.reduce(verticals_, Communicator::Reduction::max);
}

ObservationSet ObservationFiles::take(Geometry geometry) {
  if (set_ && set_->geometry == geometry) return std::exchange(set_, std::nullopt).value();
  set_.reset();
  return read_spread(comm_, paths_, geometry);
}

std::vector<std::string> ObservationFiles::helpful() const {
  if (!set_) return {};
  std::vector<TypeRules> types;
  TypeIndex listed;
  const bool only_listed =
      for_each_type(root_, [&](TypeRules rules, const auto&, const std::optional<Section>& own) {
        if (own) rules.quantity = read_quantity(*own);
        listed.push_back(rules.name);
        types.push_back(std::move(rules));
      });
  std::vector<bool> used(set_->types.size());
  std::set<std::string> names;
  for (const Source& source : set_->all_sources()) {
    for (const auto& [type, description] : source.types) {
      const int index = listed.find(set_->types[type]);
      if (index < 0 && only_listed) continue;
      used[type] = true;
      const detail::TypeMeaning meaning = detail::meaning_of(
          index < 0 ? TypeRules{set_->types[type]} : types[index], description.standard_name);
      const bool has_operator = std::ranges::any_of(
          operators_, [&](const auto& own) { return same_type(own.quantity, meaning.quantity); });
      if (meaning.known || has_operator)
        detail::add_sources_of(meaning.quantity, operators_, names);
    }
  }
  if (names.contains("air_pressure")) names.insert("surface_air_pressure");
  for (std::size_t type = 0; type < used.size(); ++type) {
    if (used[type] && verticals_[type] > 0) names.insert("air_pressure");
    if (used[type] && verticals_[used.size() + type] > 0) names.insert("altitude");
  }
  names.erase("depth");
  return {names.begin(), names.end()};
}

PipelineOptions ObservationFiles::read_options(const StateLayout& layout, double undated_time,
                                               const ParameterReader& read_parameter,
                                               std::string_view why_no_time) const {
  const Section section = root_.section("observations");
  PipelineOptions options{
      .quality = read_quality_options(
          section, layout.times.empty() ? undated_time : layout.times[layout.record], why_no_time),
      .thinning_cells = static_cast<int>(section.integer("thinning_cells", {0, 100'000}, 0)),
      .withheld_share = read_share(section, "withhold", 0),
      .seed = read_seed(root_),
      .may_be_empty = !is_required(root_),
      .operators = operators_};
  const VariableFinder finder(layout, options);
  const auto variable_at = [&](const Section& table, const std::string& key) {
    const std::string name = table.text(key);
    const int variable = finder.variable_named(name);
    if (variable == no_variable && !name.empty())
      table.fail(key, formatted("'{}' is not among the run file's variables; add it there", name));
    return variable;
  };
  const auto read_own = [&](const Section& own, TypeRules& rules) {
    if (own.has("variable")) rules.variable = variable_at(own, "variable");
    if (own.has("units")) rules.units = own.text("units");
    rules.quantity = read_quantity(own);
    rules.precomputed = own.flag("precomputed", false);
    for (const std::string key : {"error", "mean_topography"}) {
      if (!own.has(key)) continue;
      const bool is_error = key == "error";
      std::optional<Parameter>& parameter = is_error ? rules.error : rules.mean_topography;
      if (own.kind(key) != Section::Kind::section) {
        parameter = {{is_error ? own.positive(key) : own.number(key)}};
        continue;
      }
      const int variable = finder.variable_observed(rules);
      if (variable == no_variable) own.fail("variable", "name the one that the type observes");
      parameter = read_parameter(own, key, variable, is_error);
    }
  };
  options.only_listed = for_each_type(
      root_,
      [&](TypeRules rules, const std::optional<Section>& table, const std::optional<Section>& own) {
        if (table) rules.variable = variable_at(*table, rules.name);
        if (own) read_own(*own, rules);
        if (table && rules.variable == no_variable && !rules.precomputed &&
            !same_type(rules.name, identity_type)) {
          rules.use = Use::ignore;
        }
        options.types.push_back(std::move(rules));
      });
  return options;
}

}  // namespace seiche::observations
