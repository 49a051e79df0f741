#include "modules/ensemble/files/statistics_files.hpp"

#include <algorithm>
#include <cmath>
#include <functional>
#include <numeric>

#include "core/base/error.hpp"
#include "core/grid/cf_axes.hpp"

namespace seiche::ensemble {
namespace {

/// Files of a later version are refused.
constexpr int statistics_format_version = 1;

void copy_dimension(const NcFile& file, const DimensionRole& known) {
  const std::string& name = known.dimension.path;
  if (file.find_dimension(name)) return;
  file.add_dimension(name, known.dimension.size);
  if (!known.coordinate && known.role == AxisRole::none) return;
  const NcVariable copy = file.add_variable(name, NcType::float64, {name});
  if (known.role != AxisRole::none)
    copy.set_attribute("axis", std::string(1, "TZYX"[static_cast<int>(known.role)]));
  if (!known.coordinate) {
    std::vector<double> indices(known.dimension.size);
    std::iota(indices.begin(), indices.end(), 0);
    return copy.describe("index", "").write(indices);
  }
  for (const char* attribute : {"units", "calendar", "positive", "standard_name", "long_name"}) {
    if (const auto text = known.coordinate->text_attribute(attribute))
      copy.set_attribute(attribute, *text);
  }
  copy.write(read_decoded(*known.coordinate));
}

}  // namespace

std::vector<StatisticsFile> statistics_files(const InflationFiles& inflation) {
  std::vector<StatisticsFile> files{
      {"mean.nc",
       "Ensemble mean",
       true,
       {{"", "posterior mean", Statistic::mean},
        {"_increment", "increment of the mean", Statistic::mean, true}}},
      {"sd.nc",
       "Ensemble spread",
       true,
       {{"", "posterior standard deviation", Statistic::sd},
        {"_prior", "prior standard deviation", Statistic::prior_sd}}}};
  for (const Stage stage : {Stage::prior, Stage::posterior}) {
    if (!inflation.contains(inflation_of(stage))) continue;
    const bool prior = stage == Stage::prior;
    const std::string stem = prior ? "inflation" : "posterior_inflation";
    const std::string name = prior ? "inflation" : "posterior inflation";
    files.push_back({stem + "_mean.nc",
                     "Adaptive " + name,
                     false,
                     {{"", formatted("factor on the {} variance", prior ? "prior" : "posterior"),
                       inflation_of(stage)}}});
    files.push_back({stem + "_sd.nc",
                     "Uncertainty of the adaptive " + name,
                     false,
                     {{"", "standard deviation of the inflation factor", inflation_sd_of(stage)}}});
  }
  return files;
}

void define_statistics(const NcFile& file, const StatisticsFile& contents, const Model& model,
                       const StateFile& member) {
  file.global().set_attribute("format_version", std::vector<double>{statistics_format_version},
                              NcType::int32);
  for (int index = 0; index < model.layout.variable_count(); ++index) {
    const StateVariable& variable = model.layout.variables[index];
    if (!model.layout.updates(index)) continue;
    const GriddedVariable original = member.find(variable.name);
    std::vector<std::string> dimensions;
    for (const DimensionRole& known : original.dimensions()) {
      copy_dimension(file, known);
      dimensions.push_back(known.dimension.path);
    }
    copy_other_times(file, original);
    const std::string coordinates =
        define_coordinates(file, model.layout.grids[variable.grid], original, variable.grid);
    for (const StatisticField& field : contents.fields) {
      const NcVariable added =
          file.add_variable(original.variable().path() + field.suffix, NcType::float64, dimensions);
      added.set_attribute("_FillValue", std::vector{observations::missing})
          .describe(formatted("{} of {}", field.meaning, variable.name),
                    contents.has_units ? model.sources[index].units : "1");
      if (!coordinates.empty()) added.set_attribute("coordinates", coordinates);
    }
  }
}

void take_statistics(const StatisticsFile& contents, const LocalEnsemble& local, int variable,
                     std::span<double> fields) {
  const EnsembleView& view = local.view();
  for (const StatisticField& field : contents.fields) {
    const std::span<double> values = fields.first(local.size(variable));
    fields = fields.subspan(values.size());
    local.get(view.copy_of(field.statistic), variable, values);
    if (!field.less_prior_mean) continue;
    std::vector<double> prior(values.size());
    local.get(view.copy_of(Statistic::prior_mean), variable, prior);
    std::ranges::transform(values, prior, values.begin(), std::minus());
  }
}

void write_statistics(const NcFile& file, const StatisticsFile& contents,
                      const std::string& variable, const Subdomain& subdomain,
                      std::span<double> fields) {
  const std::size_t size = fields.size() / contents.fields.size();
  for (std::size_t f = 0; f < contents.fields.size(); ++f) {
    GriddedVariable(file, variable + contents.fields[f].suffix, {.keep_directions = true})
        .write(fields.subspan(f * size, size), window_of(subdomain));
  }
}

void check_inflation_file(const std::filesystem::path& path, const Layout& layout,
                          const StateFile& member) {
  const NcFile file = NcFile::open(path);
  const std::vector<double> version = file.global().numeric_attribute("format_version");
  if (!version.empty() && version[0] > statistics_format_version)
    throw InputError("{}: a later release of Seiche wrote it; use that one", path);
  for (int index = 0; index < layout.variable_count(); ++index) {
    const StateVariable& variable = layout.variables[index];
    if (!layout.updates(index)) continue;
    const GriddedVariable field(file, variable.name, {.keep_directions = true});
    const Grid& grid = layout.grids[variable.grid];
    if (field.x().size != grid.width() || field.y().size != grid.rows() ||
        field.z().size != static_cast<std::size_t>(variable.levels.count) ||
        field.time().size != 1) {
      throw InputError("{}: its shape is not that of the members; is this the right file?",
                       field.variable().where());
    }
    require_same_directions(field, member.find(variable.name));
  }
}

void read_inflation(const std::filesystem::path& path, Statistic statistic, LocalEnsemble& local) {
  const std::optional<NcFile> file =
      path.empty() ? std::nullopt : std::optional(NcFile::open(path));
  const bool is_factor =
      statistic == Statistic::inflation || statistic == Statistic::posterior_inflation;
  for (const int index : local.updated_variables()) {
    std::vector<double> values(local.size(index), observations::missing);
    if (file) {
      const GriddedVariable field(*file, local.layout().variables[index].name,
                                  {.keep_directions = true});
      field.read(values, window_of(local.subdomain()));
      const auto wrong = std::ranges::find_if(values, [&](double value) {
        return value < 0 || std::isinf(value) || (value == 0 && is_factor);
      });
      if (wrong != values.end())
        throw InputError("{}: it holds {}; is this the right inflation file?",
                         field.variable().where(), *wrong);
    }
    local.set(local.view().copy_of(statistic), index, values);
  }
}

}  // namespace seiche::ensemble
