// Components that interpolate on an even grid: ASAGI's NetCDF files, and SCEC's tables of a fault.
#include <algorithm>
#include <cmath>

#include "core/base/host_memory.hpp"
#include "core/base/netcdf.hpp"
#include "core/grid/trilinear.hpp"
#include "modules/wave/files/seissol/easi.hpp"
#include "modules/wave/files/seissol/number_lines.hpp"

namespace seiche::wave::seissol {
namespace {

/// It may descend.
struct EvenAxis {
  double first = 0;
  double last = 0;
  std::size_t size = 1;

  bool holds(double x) const { return x >= std::min(first, last) && x <= std::max(first, last); }
  /// At the nearer end, for what it does not hold.
  AxisPosition locate(double x, bool nearest) const {
    if (size == 1 || std::isnan(x)) return {};
    const double steps = std::clamp((x - first) / (last - first), 0.0, 1.0) * (size - 1.0);
    const auto below = static_cast<std::size_t>(nearest ? std::round(steps) : steps);
    return {below, std::min(below + 1, size - 1), nearest ? 0 : steps - below};
  }
};

/// read(c, window) gives the nodes of output c.
template <class Read>
std::vector<double> interpolate(const std::vector<EvenAxis>& axes, bool nearest, const Query& query,
                                std::size_t outputs, const Read& read) {
  std::array<std::size_t, 3> shape{1, 1, 1};
  std::vector<Trilinear::Place> places(query.size());
  for (std::size_t a = 0; a < axes.size(); ++a) {
    shape[a] = axes[a].size;
    for (std::size_t i = 0; i < places.size(); ++i)
      places[i][a] = axes[a].locate(query.values[i * axes.size() + a], nearest);
  }
  const Trilinear at(shape, std::move(places));
  std::vector<double> rows(query.size() * outputs);
  for (std::size_t c = 0; c < outputs; ++c) {
    const std::vector<double> values = read(c, at);
    for (std::size_t i = 0; i < values.size(); ++i) rows[i * outputs + c] = values[i];
  }
  return rows;
}

/// A variable whose members are the parameters in their order, and whose last dimension belongs to
/// the first input. The names in the file do not count.
struct AsagiGrid {
  std::filesystem::path path;
  std::string variable;
  std::string where;
  std::size_t inputs;
  std::size_t parameters;
  std::vector<EvenAxis> known_axes = {};
  std::vector<std::string> warnings = {};

  const std::vector<EvenAxis>& axes() {
    if (!known_axes.empty()) return known_axes;
    if (!std::filesystem::is_regular_file(path))
      throw InputError("{}: there is no file {}", where, path);
    const NcFile file = NcFile::open(path);
    const NcVariable data = file.variable(variable);
    const std::vector<NcDimension> dimensions = data.dimensions();
    const std::size_t members = std::max<std::size_t>(data.member_names().size(), 1);
    if (dimensions.size() != inputs || members != parameters) {
      throw InputError(
          "{}: it takes {} inputs to {} parameters, but {} has {} dimensions and {} members", where,
          inputs, parameters, data.where(), dimensions.size(), members);
    }
    std::vector<EvenAxis> found;
    for (const NcDimension& dimension : dimensions)
      found.insert(found.begin(), axis_of(file, dimension));
    return known_axes = found;
  }

  EvenAxis axis_of(const NcFile& file, const NcDimension& dimension) {
    constexpr std::size_t most_nodes = 10'000'000;
    const std::size_t size = dimension.size;
    if (size == 0 || size > most_nodes)
      throw InputError("{}: expected 1 to {} nodes along {}", file.path(), most_nodes,
                       dimension.name);
    const std::optional<NcVariable> coordinate = file.find_variable(dimension.name);
    if (!coordinate) return {0, size - 1.0, size};
    const std::vector<double> x = coordinate->read<double>();
    if (x.size() != size || !std::isfinite(x.back() - x[0]) || (size > 1 && x.back() == x[0]))
      throw InputError("{}: expected {} coordinates between two ends", coordinate->where(), size);
    const double step = (x.back() - x[0]) / std::max(size - 1.0, 1.0);
    double shift = 0;
    for (std::size_t i = 0; i < size; ++i)
      shift = std::max(shift, std::abs(x[i] - x[0] - i * step));
    if (shift > 0.1 * std::abs(step)) {
      warnings.push_back(formatted(
          "{} is uneven; as in SeisSol it is taken as even, which moves nodes by up to {:.4g}",
          coordinate->where(), shift));
    }
    return {x.front(), x.back(), size};
  }

  std::vector<double> read(const NcFile& file, std::size_t member, const Trilinear& at) const {
    const NcVariable data = file.variable(variable);
    const Names members = data.member_names();
    Slab slab;
    for (std::size_t a = inputs; a-- > 0;) {
      slab.start.push_back(at.window()[a].begin);
      slab.count.push_back(at.window()[a].size());
    }
    require_host_memory(path, 8.0 * (1.0 + parameters) * data.size(slab));
    return at(at.window(),
              (members.empty() ? data : data.member(members[member])).read<double>(slab));
  }
};

}  // namespace

void make_asagi(const std::filesystem::path& file, const std::string& variable,
                const Names& parameters, bool nearest, Component& component, ModelNotes& notes) {
  if (component.inputs.size() > 3)
    throw InputError("{}: a grid has at most 3 dimensions", component.where);
  const auto grid = std::make_shared<AsagiGrid>(
      AsagiGrid{file, variable, component.where, component.inputs.size(), parameters.size()});
  if (std::filesystem::exists(file)) grid->axes();
  notes.warnings.insert(notes.warnings.end(), grid->warnings.begin(), grid->warnings.end());
  component.outputs = sorted(parameters);
  component.accepts = [grid](int /*group*/, const double* value) {
    return std::ranges::all_of(grid->axes(),
                               [&](const EvenAxis& axis) { return axis.holds(*value++); });
  };
  component.map = [=, outputs = component.outputs](const Query& query) {
    const std::vector<EvenAxis>& axes = grid->axes();
    const NcFile opened = NcFile::open(file);
    return interpolate(axes, nearest, query, outputs.size(),
                       [&](std::size_t c, const Trilinear& at) {
                         return grid->read(opened, place_of(parameters, outputs[c]), at);
                       });
  };
}

void make_scec_file(const std::filesystem::path& file, bool nearest, Component& component) {
  if (component.inputs.size() != 2)
    throw InputError("{}: it takes two inputs, along strike and dip; put a map before it",
                     component.where);
  if (!std::filesystem::is_regular_file(file))
    throw InputError("{}: there is no file {}", component.where, file);
  // After a node's two indices. Those without a name are its place, and ratios of stresses.
  const Names columns = {"", "",     "s_normal", "s_strike", "s_dip",    "",
                         "", "mu_s", "mu_d",     "d_c",      "cohesion", "forced_rupture_time"};
  component.outputs = sorted(columns);
  std::erase(component.outputs, "");

  NumberLines lines(file);
  for (int i = 0; i < 2; ++i) lines.number("a seed");
  std::vector<EvenAxis> axes(2);
  for (EvenAxis& axis : axes) axis.size = lines.count("a count of cells", 100'000) + 1;
  for (EvenAxis& axis : axes) axis.last = lines.number("the fault's size");
  const std::size_t nodes = axes[0].size * axes[1].size;
  if (!(axes[0].last > 0 && axes[1].last > 0) || nodes * columns.size() > lines.room())
    lines.fail("the fault has no size, or the file is too short for its cells");
  for (int i = 0; i < 6; ++i) lines.number("the hypocentre");
  const auto table = std::make_shared<std::map<std::string, std::vector<double>>>();
  for (const std::string& name : columns) (*table)[name].resize(nodes);
  std::vector<bool> seen(nodes);
  for (std::size_t n = 0; n < nodes; ++n) {
    std::size_t node = lines.count("an index", axes[0].size - 1);
    node += axes[0].size * lines.count("an index", axes[1].size - 1);
    if (seen[node]) lines.fail("this node is listed twice");
    seen[node] = true;
    for (const std::string& name : columns)
      (*table)[name][node] = lines.number("a node's 14 numbers");
  }
  const Trilinear::Window all{IndexRange{0, static_cast<GlobalIndex>(axes[0].size)},
                              IndexRange{0, static_cast<GlobalIndex>(axes[1].size)},
                              IndexRange{0, 1}};
  component.map = [=, outputs = component.outputs](const Query& query) {
    return interpolate(
        axes, nearest, query, outputs.size(),
        [&](std::size_t c, const Trilinear& at) { return at(all, table->at(outputs[c])); });
  };
}

}  // namespace seiche::wave::seissol
