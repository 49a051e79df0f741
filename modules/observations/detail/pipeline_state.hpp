// What a Pipeline holds, and its steps.
#pragma once

#include <array>
#include <deque>
#include <string>
#include <vector>

#include "modules/observations/detail/catalogue.hpp"
#include "modules/observations/pipeline.hpp"

namespace seiche::observations::detail {

/// How the observations of one type, from one file and in one situation, are estimated.
struct Route {
  const Derivation* derivation = nullptr;  ///< null if the state has no counterpart
  UnitConversion conversion = {};          ///< to the terms of the estimates
  double usual_error = missing;            ///< for a file that gives none
  bool near_surface_only = false;          ///< a flat field, for a quantity that has levels
  /// A temperature of no stated units is taken for Celsius, unless its prior is that of Kelvin.
  bool may_be_kelvin = false;
};

/// The observations of one type from one file.
struct Channel {
  const TypeRules* rules = nullptr;  ///< null if they are not used
  bool at_surface = false;
  int parameter_variable = no_variable;  ///< on whose points the rules' parameters lie
  int axis = no_variable;  ///< whose levels give precomputed observations their coordinate
  std::array<Route, situations> routes = {};
};

struct Entry {
  const Route* route = nullptr;  ///< null for the identity, and if it is not placed
  int channel = 0;
  int variable = no_variable;
  std::int64_t first_sample = -1;  ///< negative if it has no estimate
  /// These count from `first_sample`, and follow the derivation's; negative for none.
  int coordinate_sample = -1;
  int level_sample = -1;
  double value = missing;
  double error_variance = missing;
  double coordinate = missing;
  double level = 0;
  UnitConversion restated = {};  ///< from the derivation's result to the estimate
};

/// Whether an observation's time and a state's count from the same start. Times within a century
/// of the origin count from a model's own start, and a state before then has a model's own years.
constexpr bool are_comparable(double time, double state) {
  constexpr double century = 36525 * 86400.0;
  return state > century ? time > century : state < 0 ? time < 0 : time >= 0 && time <= century;
}

struct PipelineState {
  /// Arguments as Pipeline's.
  PipelineState(const StateLayout& state, const ObservationSet& observations,
                PipelineOptions given);

  const StateLayout& layout;
  const ObservationSet& set;
  Communicator comm;  ///< the set's
  PipelineOptions options;
  Catalogue catalogue;
  std::vector<TypeRules> implied_rules;  ///< by the set's types
  std::deque<Derivation> derivations;
  std::vector<Channel> channels;
  std::vector<std::string> explanations;  ///< by the set's types: what each was taken for
  std::vector<TypeDescription> reported;  ///< likewise: what its values have become
  std::vector<Entry> entries;
  std::vector<Outcome> outcomes;
  std::vector<Sample> samples;

  // All but place_observations and the last three are collective.

  /// Fills `channels`, and each entry's channel.
  void open_channels();
  /// Fills the rest of the entries, `outcomes` and `samples`.
  void place_observations();
  /// For the levels that rejected observations: where they lie.
  std::vector<std::string> describe_levels() const;
  /// By the set's types: what each was taken for, and what it lacks.
  std::vector<std::string> explain_types() const;
  void require_timely() const;

  Situation situation_of(std::size_t observation) const;
  /// Where it is sought among levels.
  Place place_of(std::size_t observation) const;
  Site site_of(std::size_t observation) const;
};

}  // namespace seiche::observations::detail
