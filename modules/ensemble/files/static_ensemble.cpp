#include "modules/ensemble/files/static_ensemble.hpp"

#include <algorithm>
#include <cmath>
#include <optional>
#include <vector>

#include "core/base/error.hpp"
#include "modules/ensemble/files/patch_exchange.hpp"

namespace seiche::ensemble {
namespace {

/// As it is stored, without masks.
void read_stored(const StateFile& file, const FieldSource& source, const Subdomain& subdomain,
                 std::span<double> field) {
  file.find(source.terms[0], source.units).read(field, window_of(subdomain));
}

[[noreturn]] void reject(const StateFile& lacking, const StateFile& other,
                         const LocalEnsemble& local, int variable, std::size_t index) {
  const Subdomain& part = local.subdomain();
  const Grid& grid = local.layout().grids[part.grid];
  const std::size_t column = part.grid_column(index % part.columns(), grid.width());
  const std::string& name = local.layout().variables[variable].name;
  throw InputError(
      "{}: '{}' is missing or infinite at x = {:g}, y = {:g} (level {}, counted from 0), unlike in "
      "{}; repair it, or give both the same land",
      lacking.holder(name).path(), name, grid.x(column), grid.y(column), index / part.columns(),
      other.holder(name).path());
}

}  // namespace

void load_background(const EnsembleSettings& settings, const Model& model, std::size_t record,
                     std::span<LocalEnsemble> locals) {
  const StateFile file(settings.first.at_record(record));
  const FieldReader shared(model.layout, model.sources, {});
  for (LocalEnsemble& local : locals) {
    FieldReader reader = shared.beside(local.subdomain());
    for (const int variable : local.variables()) {
      std::vector<double> field(local.size(variable));
      reader.read(file, variable, field);
      if (model.layout.options_of(variable).zeros == Zeros::land)
        std::ranges::replace(field, 0.0, observations::missing);
      for (int member = 0; member < model.layout.members; ++member)
        local.set(member, variable, field);
      local.set(local.view().copy_of(Statistic::prior_mean), variable, field);
    }
  }
}

void load_static_members(const Communicator& comm, const EnsembleSettings& settings,
                         const Model& model, std::span<LocalEnsemble> locals) {
  const Layout& layout = model.layout;
  std::optional<StateFile> background;
  collectively(comm, [&] { background.emplace(settings.first); });
  const auto take = [&](int member, int index, int v, std::span<const double> field) {
    LocalEnsemble& local = locals[index];
    local.set(member, v, field);
    if (layout.variables[v].land_moves) return;
    std::vector<double> centre(field.size());
    local.get(local.view().copy_of(Statistic::prior_mean), v, centre);
    std::vector<double> stored(member == 0 ? field.size() : 0);
    if (member == 0) read_stored(background.value(), model.sources[v], local.subdomain(), stored);
    const StatePaths& paths = settings.static_members[member];
    for (std::size_t i = 0; i < field.size(); ++i) {
      const bool present = std::isfinite(field[i]);
      if (!present && std::isfinite(centre[i]))
        reject(StateFile(paths), background.value(), local, v, i);
      if (member == 0 && present && field[i] != 0 && !std::isfinite(stored[i]))
        reject(background.value(), StateFile(paths), local, v, i);
    }
  };
  std::optional<StateFile> file;
  const PatchExchange::Owner owner{
      [&](int member) { file.emplace(settings.static_members[member]); },
      [&](const Subdomain& part, int v, std::span<double> field) {
        read_stored(file.value(), model.sources[v], part, field);
      },
      [&] { file.reset(); }};
  PatchExchange(comm, layout, locals, [&](int v) {
    return !layout.variables[v].auxiliary;
  }).scatter({layout.members, comm.size()}, layout.members, owner, take);
}

}  // namespace seiche::ensemble
