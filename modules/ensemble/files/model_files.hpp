// A model's own NetCDF files, seen as an ensemble: what they hold, and when.
#pragma once

#include <string>
#include <vector>

#include "core/grid/member_states.hpp"
#include "core/grid/restart.hpp"
#include "core/grid/state_files.hpp"
#include "modules/ensemble/method/layout.hpp"

namespace seiche::ensemble {

struct EnsembleSettings : MemberStates {
  std::vector<StatePaths> static_members;  ///< with these, `members` is the background alone
  StateRequest state;
  std::map<int, VariableOptions> options;  ///< as Layout has them
  std::vector<int> own_lower_bounds;  ///< the variables for which the run file sets one, or none
  bool dependent_variables = true;

  bool is_static() const { return !static_members.empty(); }
  std::vector<std::string> variable_names() const;
};

struct Model {
  Layout layout;
  std::vector<FieldSource> sources;     ///< for each variable of the layout
  double time = observations::missing;  ///< the first member's, as Observation::time
  bool dated = false;
  std::string odd_time = {};  ///< in a static ensemble, a member whose time is not that
  RestartRules restart;
};

/// Collective. Reads the grids from the first member, and checks every member against them.
Model describe_model(const Communicator& comm, const EnsembleSettings& settings);

/// Collective. Sets the layout's `wet_shares`, by the first member's deepest variable on each grid.
void survey_land(const Communicator& comm, const EnsembleSettings& settings, Model& model);

}  // namespace seiche::ensemble
