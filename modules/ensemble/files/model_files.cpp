#include "modules/ensemble/files/model_files.hpp"

#include <optional>

#include "core/base/error.hpp"
#include "core/base/stored_size.hpp"
#include "core/grid/field_reader.hpp"

namespace seiche::ensemble {
namespace {

static_assert(most_members <= max_members);

/// By the dimensions alone, before any axis is read.
void require_whole_state(const StateFile& member, const EnsembleSettings& settings) {
  for (int v = 0; v < std::ssize(settings.state.variables); ++v) {
    const std::string& name = settings.state.variables[v].name;
    const StateFile around = member.around(name);
    const NcFile& file = around.file();
    const NcVariable stored = file.variable(name);
    const AxisRoles roles = find_axis_roles(file, stored);
    const auto options = settings.options.find(v);
    if (options == settings.options.end() || options->second.update) {
      require_no_sum(stored, roles);
      member.require_one_holder(name);
    }
    require_stored(file, stored);
  }
}

Model describe_first(const StateFile& first, const EnsembleSettings& settings) {
  require_whole_state(first, settings);
  StoredState state = describe_state(first, settings.state);
  const std::size_t members = std::max(settings.members.size(), settings.static_members.size());
  Layout layout{std::move(state.layout), static_cast<int>(members), settings.options};
  for (const int v : settings.own_lower_bounds) layout.variables[v].non_negative = false;
  std::vector<StateVariable> updated;
  for (int v = 0; v < layout.variable_count(); ++v) {
    if (layout.updates(v)) updated.push_back(layout.variables[v]);
  }
  const StateTimes& times = settings.times;
  return {.layout = std::move(layout),
          .sources = std::move(state.sources),
          .time = times.kind == StateTimes::Kind::counted ? observations::missing
                                                          : times.values[settings.first.record],
          .dated = times.kind >= StateTimes::Kind::climatology,
          .restart = {first, updated, settings.dependent_variables}};
}

/// This rank's run of a grid's columns: whole rows, or a part of the only one.
Subdomain band_of(const Layout& layout, int grid, const Communicator& comm) {
  Subdomain band{grid, 0, layout.grids[grid].rows(), 0, layout.grids[grid].width()};
  const bool by_rows = band.rows > 1;
  std::size_t& length = by_rows ? band.rows : band.width;
  const IndexRange own = even_share(static_cast<GlobalIndex>(length), comm.size(), comm.rank());
  (by_rows ? band.first_row : band.first_x) = own.begin;
  length = own.size();
  return band;
}

std::vector<float> wet_shares_in(const StateFile& member, const Model& model, int variable,
                                 const Subdomain& band) {
  const int levels = model.layout.variables[variable].levels.count;
  const bool zeros_are_land = model.layout.options_of(variable).zeros == Zeros::land;
  std::vector<float> shares(band.columns());
  if (shares.empty()) return shares;
  std::vector<double> field(levels * shares.size());
  FieldReader(model.layout, model.sources, band).read(member, variable, field);
  for (auto value = field.begin(); value != field.end();) {
    for (float& share : shares) {
      if (!std::isnan(*value) && !(zeros_are_land && *value == 0)) share += 1.0F / levels;
      ++value;
    }
  }
  return shares;
}

}  // namespace

std::vector<std::string> EnsembleSettings::variable_names() const {
  std::vector<std::string> names;
  for (const VariableRequest& variable : state.variables) names.push_back(variable.name);
  return names;
}

Model describe_model(const Communicator& comm, const EnsembleSettings& settings) {
  Model model;
  std::optional<StateFile> first;
  collectively(comm,
               [&] { model = describe_first(first.emplace(settings.open_member(0)), settings); });
  const auto check = [&](const StateFile& member) {
    require_whole_state(member, settings);
    require_same_layout(member, settings.state, model.layout, first.value());
  };
  model.odd_time = check_members(comm, settings, settings.variable_names(), check);
  collectively(comm, [&] {
    for (std::size_t m = comm.rank(); m < settings.static_members.size(); m += comm.size())
      check(StateFile(settings.static_members[m]));
  });
  if (model.odd_time.empty()) settings.times.date(model.layout, settings.first.record);
  return model;
}

void survey_land(const Communicator& comm, const EnsembleSettings& settings, Model& model) {
  constexpr std::size_t most_values_of_a_rank = 1 << 25;
  Layout& layout = model.layout;
  std::vector<int> deepest(layout.grids.size(), -1);
  for (int v = 0; v < layout.variable_count(); ++v) {
    const StateVariable& variable = layout.variables[v];
    int& best = deepest[variable.grid];
    if (layout.updates(v) &&
        (best < 0 || variable.levels.count > layout.variables[best].levels.count))
      best = v;
  }
  std::vector<std::vector<float>> shares(deepest.size());
  collectively(comm, [&] {
    const StateFile first = settings.open_member(0);
    for (const int v : deepest) {
      if (v < 0 || layout.values(layout.variables[v]) > most_values_of_a_rank * comm.size())
        continue;
      const int grid = layout.variables[v].grid;
      shares[grid] = wet_shares_in(first, model, v, band_of(layout, grid, comm));
    }
  });
  for (std::vector<float>& own : shares) own = comm.concatenate(own);
  layout.wet_shares = std::move(shares);
}

}  // namespace seiche::ensemble
