#include "modules/variational/files/output.hpp"

#include <cmath>
#include <optional>

#include "core/base/host_loops.hpp"
#include "core/grid/grid_writer.hpp"
#include "core/parallel/shared_copy.hpp"
#include "core/parallel/whole_variables.hpp"

namespace seiche::variational {
namespace {

constexpr double fill_value = 9.9692099683868690e36;  // NetCDF's own
/// Of a compressed variable that the root holds whole, in order to write it.
constexpr std::size_t most_values_at_once = std::size_t{1} << 28;

void define_variable(const BackgroundFiles& background, const StateVariable& variable, NcType type,
                     const NcFile& file) {
  const GriddedVariable stored = background.file().find(variable.name);
  std::vector<std::string> dimensions;
  for (const DimensionRole& known : stored.dimensions()) {
    const bool summed = !known.dimension.summed.empty();
    const std::string& path = dimensions.emplace_back(known.dimension.path);
    const std::size_t size = summed ? 1 : known.dimension.size;
    const auto defined = file.find_dimension(path);
    if (!defined) file.add_dimension(path, size);
    if (defined && defined->size != size) {
      throw InputError(
          "{}: another of the background's files gives '{}' another length; rename one",
          stored.variable().where(), path);
    }
    if (known.coordinate && !summed) copy_coordinate(file, *known.coordinate, stored);
  }
  copy_other_times(file, stored);
  for (const std::string& name : {stored.longitudes(), stored.latitudes()}) {
    if (const auto own = stored.variable().find_related(name)) copy_coordinate(file, *own, stored);
  }
  const std::string coordinates =
      define_coordinates(file, background.layout().grids[variable.grid], stored, variable.grid);
  const auto add = [&](const std::string& name) {
    NcVariable added = file.add_variable(name, type, dimensions);
    added.skip_fill().set_attribute("_FillValue", std::vector{fill_value}, type);
    if (!variable.quantity.units.empty()) added.set_attribute("units", variable.quantity.units);
    if (!coordinates.empty()) added.set_attribute("coordinates", coordinates);
    return added;
  };
  const NcVariable analysed = add(stored.variable().path());
  for (const std::string name : {"long_name", "standard_name"}) {
    if (const auto text = stored.variable().text_attribute(name))
      analysed.set_attribute(name, *text);
  }
  add(stored.variable().path() + "_increment")
      .set_attribute("long_name", "analysis less background of " + variable.name)
      .set_attribute("x_dimension", stored.x().name)
      .set_attribute("y_dimension", stored.y().name)
      .set_attribute("z_dimension", stored.z().name);
}

void write_history(const NcFile& file, const std::vector<Iterate>& history) {
  file.add_dimension("iterate", history.size());
  const auto add = [&](const char* name, const char* meaning, double Iterate::*member) {
    std::vector<double> values(history.size());
    std::ranges::transform(history, values.begin(), member);
    file.add_variable(name, NcType::float64, {"iterate"}).describe(meaning, "1").write(values);
  };
  add("background_cost", "background term of the cost function", &Iterate::background_cost);
  add("observation_cost", "observation term of the cost function", &Iterate::observation_cost);
  add("error_bound", "bound on the relative distance from the minimum", &Iterate::error_bound);
}

/// Sends a rank's values to their points in a file, which may repeat the columns at a seam.
class FieldWriter {
 public:
  /// Collective.
  FieldWriter(const Communicator& comm, const BackgroundFiles& background, const State& state)
      : comm_(comm), state_(state), columns_(state.problem.grid_count()) {
    for (int grid = 0; grid < state.problem.grid_count(); ++grid) {
      const auto stored_width = static_cast<GlobalIndex>(background.layout().grids[grid].width());
      const Region& region = state.partition.regions[grid];
      const Box& owned = state.partition.owned[grid];
      const int shift = region.grid_width - background.first_column(grid);
      std::vector<IndexRange> places;
      for (int j = owned.low.j; j < owned.high.j; ++j) {
        for (GlobalIndex stored = 0; stored < stored_width; ++stored) {
          const auto i = static_cast<int>((stored + shift) % region.grid_width);
          if (i < owned.low.i || i >= owned.high.i) continue;
          places.push_back({j * stored_width + stored, j * stored_width + stored + 1});
          columns_[grid].push_back(region.index({i, j, 0}));
        }
      }
      writers_.emplace_back(comm, places);
    }
  }

  enum class Field { analysis, increment };

  /// Collective. `open` gives the target, on the root.
  void write(int v, Field field, double on_land,
             const std::function<GriddedVariable()>& open) const {
    const Variable& variable = state_.problem.variables[v];
    std::optional<GriddedVariable> target;
    on_root(comm_, [&] { target = open(); });
    writers_[variable.grid].write<double>(target, variable.levels.count, source(v, field, on_land));
  }

  /// Collective. Gives the root the whole analysis, with NaN on land.
  void collect(int v, std::span<double> whole) const {
    const Variable& variable = state_.problem.variables[v];
    writers_[variable.grid].collect(variable.levels.count,
                                    source(v, Field::analysis, observations::missing), whole);
  }

 private:
  GridWriter::Source<double> source(int v, Field field, double on_land) const {
    return [this, v, field, on_land](IndexRange levels) {
      const Variable& variable = state_.problem.variables[v];
      const std::vector<std::size_t>& columns = columns_[variable.grid];
      const std::size_t held = state_.partition.region_of(variable).columns();
      std::vector<double> values;
      values.reserve(levels.size() * columns.size());
      for (GlobalIndex k = levels.begin; k < levels.end; ++k) {
        for (const std::size_t column : columns) {
          const std::size_t at = k * held + column;
          const double value =
              state_.increments[v][at] + (field == Field::analysis ? variable.background[at] : 0);
          values.push_back(std::isnan(value) ? on_land : value);
        }
      }
      return values;
    };
  }

  Communicator comm_;
  State state_;
  std::vector<std::vector<std::size_t>> columns_;  // by grid, of its region
  std::vector<GridWriter> writers_;
};

using Field = FieldWriter::Field;

void write_whole_variable(const StatePaths& paths, const std::string& name,
                          std::span<double> values) {
  WholeVariable whole{.name = name, .values = values};
  {
    const StateFile state(paths);
    whole.path = state.holder(name).path();
    whole.selection = state.selection_of(state.holder(name));
  }
  write_whole({&whole, 1});
}

/// A sum over a dimension has no place in the file to go back to.
bool can_be_written(const BackgroundFiles& background) {
  return std::ranges::all_of(background.analysed(), [&](const StateVariable& variable) {
    const GriddedVariable stored = background.file().find(variable.name);
    return stored.variable().is_numeric() &&
           std::ranges::all_of(stored.dimensions(), [](const DimensionRole& known) {
             return known.dimension.summed.empty();
           });
  });
}

}  // namespace

OutputOptions read_output_options(Context& context, const BackgroundFiles& background) {
  const Section section = context.settings().section("output");
  OutputOptions options;
  if (section.choice("precision", {"double", "single"}, "double") == "single")
    options.type = NcType::float32;
  const bool dependents = section.flag("dependent_variables", true);
  if (!section.flag("model_files", can_be_written(background))) return options;
  options.restart.emplace(background.file(), background.analysed(), dependents);
  const std::vector<std::filesystem::path>& files = background.paths().files;
  options.model_files = distinct_names(files);
  for (std::size_t n = 0; n < files.size(); ++n) {
    std::string& name = options.model_files[n];
    std::error_code absent;
    if (name == analysis_file || name == observations_file ||
        std::filesystem::equivalent(context.output().folder() / name, files[n], absent)) {
      name.insert(0, "analysed_");
    }
  }
  return options;
}

void write_analysis(Context& context, const BackgroundFiles& background, const State& state,
                    const std::vector<Iterate>& history, NcType type) {
  ResultFile result(context, analysis_file, "3D-Var analysis", [&](const NcFile& file) {
    for (const StateVariable& variable : background.analysed())
      define_variable(background, variable, type, file);
    write_history(file, history);
  });
  const FieldWriter writer(context.comm(), background, state);
  for (int v = 0; v < std::ssize(background.analysed()); ++v) {
    for (const Field field : {Field::analysis, Field::increment}) {
      writer.write(v, field, fill_value, [&] {
        const std::string& name = state.problem.variables[v].name;
        return GriddedVariable(result.file().value(),
                               field == Field::analysis ? name : name + "_increment",
                               {.keep_directions = true});
      });
    }
  }
  result.publish();
}

void write_model_files(Context& context, const BackgroundFiles& background, const StatePaths& prior,
                       const State& state, const RestartRules& rules,
                       const std::vector<std::string>& names) {
  const Communicator& comm = context.comm();
  std::vector<std::filesystem::path> copies;
  std::optional<StateFile> copy;
  on_root(comm, [&] {
    for (const std::string& name : names) copies.push_back(context.output().stage(name));
  });
  copies.resize(names.size());
  for (std::size_t n = 0; n < names.size(); ++n) copy_together(comm, prior.files[n], copies[n]);
  on_root(comm, [&] { copy = StateFile::open_to_update(prior.with_files(copies)); });
  const FieldWriter writer(comm, background, state);
  std::vector<int> compressed;
  for (int v = 0; v < std::ssize(background.analysed()); ++v) {
    const StateVariable& variable = background.analysed()[v];
    if (background.file().find(variable.name).variable().is_compressed() &&
        background.layout().values(variable) <= most_values_at_once) {
      compressed.push_back(v);
      continue;
    }
    writer.write(v, Field::analysis, observations::missing, [&] {
      GriddedVariable target = copy.value().find(variable.name);
      target.variable().cache_record_chunks();
      return target;
    });
  }
  on_root(comm, [&] { copy.value().close(); });
  for (const int v : compressed) {  // each chunk is then packed once, on any of the root's threads
    const StateVariable& variable = background.analysed()[v];
    std::vector<double> whole;
    on_root(comm, [&] {
      whole = large_vector<double>("an analysed variable", background.layout().values(variable));
    });
    writer.collect(v, whole);
    on_root(comm, [&] { write_whole_variable(prior.with_files(copies), variable.name, whole); });
  }
  on_root(comm, [&] {
    rules.apply(prior, copies);
    for (const std::string& name : names) context.output().publish(name);
  });
}

void write_observations(Context& context, const Analysis& analysis) {
  const auto& [set, diagnostics] = analysis.observed();
  ResultFile result(context, observations_file, "Observations of a 3D-Var analysis",
                    [](const NcFile&) {});
  const observations::ObservationColumns columns(result.file(), set);
  columns.add_diagnostics(diagnostics, /*dated=*/true);
  std::vector<std::int64_t> numbers(set.list.size());
  for (std::size_t i = 0; i < numbers.size(); ++i) {
    const int variable = analysis.pipeline().variable(i);
    if (variable != no_variable && !analysis.state().problem.variables[variable].auxiliary)
      numbers[i] = variable + 1;
  }
  columns.add("variable_number", NcType::int32, numbers, [](const NcVariable& variable) {
    variable.describe("the variable observed, counted from 1 in the run file's order; 0 if none",
                      "");
  });
  result.publish();
}

}  // namespace seiche::variational
