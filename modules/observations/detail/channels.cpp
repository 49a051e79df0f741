// Works out, for each type in each file, its derivation, its units and its default error.
#include <algorithm>
#include <cmath>
#include <map>
#include <tuple>
#include <utility>

#include "core/base/error.hpp"
#include "core/base/text.hpp"
#include "modules/observations/detail/pipeline_state.hpp"

namespace seiche::observations::detail {
namespace {

/// Metres above its station, up to which an observation is one at the surface.
constexpr double screen_height = 10.5;

/// What one channel's observations are like.
struct Survey {
  static constexpr std::size_t most_sizes = 101;

  bool has_errors = false;  ///< any of its source's
  std::array<bool, situations> situated = {};
  std::vector<double> sizes = {};  ///< of the first values

  double typical_value() {
    if (sizes.empty()) return 0;
    const auto middle = sizes.begin() + std::ssize(sizes) / 2;
    std::ranges::nth_element(sizes, middle);
    return *middle;
  }
};

/// Collective. Makes each rank's surveys those of all observations.
void join_surveys(const Communicator& comm, std::vector<Survey>& surveys) {
  if (comm.size() == 1) return;
  struct Size {
    std::size_t channel;
    double value;
  };
  std::vector<Size> sizes;
  std::vector<std::int64_t> flags;
  for (std::size_t channel = 0; channel < surveys.size(); ++channel) {
    Survey& survey = surveys[channel];
    flags.push_back(survey.has_errors ? 1 : 0);
    flags.insert(flags.end(), survey.situated.begin(), survey.situated.end());
    for (const double value : std::exchange(survey.sizes, {})) sizes.push_back({channel, value});
  }
  comm.reduce(flags, Communicator::Reduction::max);
  for (auto flag = flags.begin(); Survey & survey : surveys) {
    survey.has_errors = *flag++ > 0;
    for (bool& situated : survey.situated) situated = *flag++ > 0;
  }
  for (const auto& [channel, value] : comm.concatenate(sizes)) {
    if (surveys[channel].sizes.size() < Survey::most_sizes) surveys[channel].sizes.push_back(value);
  }
}

/// For files that give no errors: the instrument's, and what a grid cannot represent.
double usual_error(const Quantity& quantity) {
  const auto in_units = [&](double error, const char* units) {
    return error * quantity.conversion_from(units).value_or(UnitConversion{}).scale;
  };
  if (!quantity.standard_name.empty() && quantity.standard_name.find("sea_") == std::string::npos)
    return missing;
  if (quantity.kind == Quantity::Kind::temperature) return in_units(0.5, "K");
  if (quantity.kind == Quantity::Kind::salinity) return in_units(0.1, "psu");
  return quantity.kind == Quantity::Kind::sea_level ? in_units(0.04, "m") : missing;
}

class ChannelMaker {
 public:
  explicit ChannelMaker(PipelineState& state) : state_(state), variables_(state.layout.variables) {
    const auto layered = std::ranges::find_if(
        variables_, [](const StateVariable& variable) { return !variable.levels.flat; });
    if (layered != variables_.end())
      first_layered_ = static_cast<int>(layered - variables_.begin());
  }

  void open(Channel& channel, int type, const TypeDescription& description, Survey& survey,
            const std::string& origin) {
    const TypeRules& rules = *channel.rules;
    if (rules.precomputed) {
      channel.axis = rules.variable != no_variable ? rules.variable : first_layered_;
      return;
    }
    const TypeMeaning meaning = meaning_of(rules, description.standard_name);
    if (rules.error || rules.mean_topography)
      channel.parameter_variable = state_.catalogue.variable_observed(rules);
    for (int situation = 0; situation < situations; ++situation) {
      if (!survey.situated.at(situation)) continue;
      const Known& known = match(type, rules, meaning, static_cast<Situation>(situation));
      if (known.derivation == nullptr) continue;
      Route& route = channel.routes.at(situation);
      route.derivation = known.derivation;
      const int observed = known.derivation->variable();
      const StateVariable& variable = variables_[observed];
      if (static_cast<Situation>(situation) <= Situation::length &&
          !variable.levels.unknown.empty())
        throw InputError("{}: {} is given at heights, depths or pressures, but {}", origin,
                         rules.name, variable.levels.unknown);
      route.near_surface_only = variable.levels.flat && !known.named &&
                                known.derivation->nodes.front().level == at_observation &&
                                static_cast<Situation>(situation) < Situation::surface;
      const bool own_name = observed == state_.catalogue.namesake(rules.name);
      if (meaning.anomaly && !rules.mean_topography && !own_name &&
          !same_type(rules.name, variable.quantity.standard_name)) {
        throw InputError(
            "{}: sea-level anomalies need types.{}.mean_topography; give 0 if '{}' is an anomaly "
            "too",
            origin, to_lower(rules.name), variable.name);
      }
      std::string units = rules.units.empty() ? description.units : rules.units;
      const Quantity& stored = variable.quantity;
      if (units.empty() && !own_name && description.error_units.empty() &&
          !(stored.units.empty() && stored.standard_name.empty())) {
        units = bare_units(meaning, survey.typical_value());
      }
      Quantity quantity = known.derivation->quantity.observed_as(rules.name);
      if (quantity.kind == Quantity::Kind::other) quantity.kind = meaning.kind;
      set_units(route, quantity, units, rules.name, origin);
      state_.reported[type] = {route.may_be_kelvin ? "" : quantity.units,
                               known.derivation->restates   ? usual_standard_name(stored)
                               : known.derivation->direct() ? ""
                                                            : meaning.quantity};
      if (!units.empty()) quantity.units = units;
      description.require_errors_in(quantity, origin);
      if (survey.has_errors || (meaning.known && !meaning.quantity.starts_with("sea_")))
        route.usual_error = missing;
    }
  }

 private:
  struct Known {
    const Derivation* derivation;
    bool named;
  };

  const Known& match(int type, const TypeRules& rules, const TypeMeaning& meaning,
                     Situation situation) {
    const auto [place, is_new] =
        known_.try_emplace({type, meaning.quantity, meaning.stated, situation});
    if (!is_new) return place->second;
    Catalogue::Match found = state_.catalogue.match(rules, meaning, situation);
    std::string& explanation = state_.explanations[type];
    if (!found.derivation) {
      if (!found.lacking.empty()) {
        explanation = formatted("the state lacks {}", found.lacking);
      } else if (meaning.known) {
        explanation = formatted("no variable of the run file gives {}", meaning.quantity);
      }
      return place->second;
    }
    const Derivation& derivation = state_.derivations.emplace_back(std::move(*found.derivation));
    if (!derivation.direct()) {
      explanation = formatted("{} from {}", meaning.quantity, derivation.how);
    } else if (!found.named && explanation.empty()) {
      explanation = derivation.how;
    }
    return place->second = {&derivation, found.named};
  }

  void set_units(Route& route, Quantity quantity, const std::string& units, const std::string& type,
                 const std::string& origin) const {
    const bool is_temperature = quantity.kind == Quantity::Kind::temperature;
    if (quantity.units.empty() && quantity.kind == Quantity::Kind::sea_level) quantity.units = "m";
    if (quantity.units.empty() && is_temperature && find_conversion(units, "degC")) {
      quantity.units = "degC";
      route.may_be_kelvin = true;
    }
    const auto conversion = quantity.conversion_from(units);
    if (!conversion) {
      throw InputError(
          "{0}: {1} is in '{2}', which does not convert to the '{3}' of '{4}'; correct the units, "
          "or "
          "set types.{1}.units",
          origin, type, units, quantity.units, variables_[route.derivation->variable()].name);
    }
    route.conversion = *conversion;
    route.usual_error = usual_error(quantity);
  }

  PipelineState& state_;
  const std::vector<StateVariable>& variables_;
  int first_layered_ = no_variable;
  std::map<std::tuple<int, std::string, bool, Situation>, Known> known_;
};

/// By the set's types; null for those that are not used.
std::vector<const TypeRules*> find_rules(PipelineState& state) {
  TypeIndex listed;
  for (const TypeRules& rules : state.options.types) {
    if (rules.variable < no_variable || rules.variable >= state.layout.variable_count()) {
      throw InputError("the type {} observes variable {}, and the state has variables 0 to {}",
                       rules.name, rules.variable, state.layout.variable_count() - 1);
    }
    listed.push_back(rules.name);
  }
  std::vector<const TypeRules*> found;
  state.implied_rules.reserve(state.set.types.size());
  for (const std::string& name : state.set.types) {
    const int index = listed.find(name);
    const TypeRules& rules =
        index >= 0 ? state.options.types[index]
                   : state.implied_rules.emplace_back(TypeRules{
                         .name = name, .needs_coordinate = state.options.needs_coordinates});
    const bool used = index >= 0 ? rules.use != Use::ignore : !state.options.only_listed;
    found.push_back(used ? &rules : nullptr);
  }
  return found;
}

}  // namespace

Place PipelineState::place_of(std::size_t observation) const {
  const Observation& given = set.list[observation];
  Place place = given.place;
  const bool at_screen =
      place.vertical == Vertical::height && std::abs(place.z - given.elevation) <= screen_height;
  // Water that is observed at a depth is sought there.
  if (at_screen || (channels[entries[observation].channel].at_surface &&
                    place.vertical != Vertical::level && place.vertical != Vertical::depth)) {
    place.vertical = Vertical::surface;
  }
  return place;
}

Site PipelineState::site_of(std::size_t observation) const {
  const Observation& given = set.list[observation];
  const Place& place = given.place;
  const bool is_height =
      place.vertical == Vertical::height || place.vertical == Vertical::as_stored;
  return {place, layout.geometry() == Geometry::sphere ? place.y : Site{}.latitude,
          is_height ? place.z : given.elevation};
}

Situation PipelineState::situation_of(std::size_t observation) const {
  switch (place_of(observation).vertical) {
    case Vertical::pressure:
      return Situation::pressure;
    case Vertical::level:
      return Situation::level;
    case Vertical::none:
    case Vertical::surface:
      return std::isnan(site_of(observation).height) ? Situation::surface : Situation::station;
    default:
      return Situation::length;
  }
}

void PipelineState::open_channels() {
  const std::vector<const TypeRules*> rules = find_rules(*this);
  const std::vector<Source> sources = set.all_sources();
  std::vector<Survey> surveys;  // by channel
  std::vector<std::size_t> place_in_source(set.types.size());
  std::size_t begin = 0;
  for (const Source& source : sources) {
    const std::size_t first = channels.size();
    for (const auto& [type, description] : source.types) {
      place_in_source[type] = channels.size() - first;
      const TypeRules* const own = rules[type];
      channels.push_back(
          {own, own != nullptr && meaning_of(*own, description.standard_name).at_surface});
    }
    surveys.resize(channels.size());
    bool has_errors = false;
    for (const std::size_t end = std::min(source.end, set.list.size()); begin < end; ++begin) {
      const Observation& observation = set.list[begin];
      const std::size_t own = place_in_source.at(observation.type);
      entries[begin].channel = static_cast<int>(first + own);
      has_errors = has_errors || !std::isnan(observation.error_variance);
      if (observation.identity > 0) continue;
      Survey& survey = surveys.at(first + own);
      survey.situated.at(static_cast<std::size_t>(situation_of(begin))) = true;
      if (survey.sizes.size() < Survey::most_sizes && std::isfinite(observation.value))
        survey.sizes.push_back(std::abs(observation.value));
    }
    for (Survey& survey : std::span(surveys).subspan(first)) survey.has_errors = has_errors;
  }
  join_surveys(comm, surveys);
  ChannelMaker maker(*this);
  for (std::size_t channel = 0; const Source& source : sources) {
    for (const auto& [type, description] : source.types) {
      reported[type] = description;
      if (rules[type] != nullptr)
        maker.open(channels[channel], type, description, surveys[channel], source.origin);
      ++channel;
    }
  }
}

}  // namespace seiche::observations::detail
