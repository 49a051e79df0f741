// The grid whose nodes are the unknowns: that of a model's file, or one laid over any material.
#include "core/base/earth.hpp"
#include "modules/earth/files/grid_frame.hpp"
#include "modules/wave/adjoint/files/job.hpp"
#include "modules/wave/box/turn.hpp"

namespace seiche::wave::adjoint {
namespace {

constexpr double most_grid_nodes = 2e8;

/// One number for all axes, two for the horizontal ones and the vertical, or three.
Vec3 read_lengths(const Section& section, const std::string& key) {
  const std::vector<double> n = section.numbers(key);
  if (n.empty() || n.size() > 3 || !(std::ranges::min(n) > 0 && std::isfinite(std::ranges::max(n))))
    section.fail(key, "expected one, two or three lengths in metres, above zero");
  return {n[0], n[n.size() / 3], n.back()};
}

Vec3 node_at(const GriddedModel& grid, std::size_t node) {
  const auto& [x, y, z] = grid.axes;
  return {x[node % x.size()], y[node / x.size() % y.size()], z[node / x.size() / y.size()]};
}

/// `to_mesh` is the inverse of the grid's `to_axes`.
void sample_nodes(const MaterialRule& rule, const std::function<Vec3(Vec3)>& to_mesh,
                  GriddedModel& grid) {
  const std::size_t count = grid.axes[0].size() * grid.axes[1].size() * grid.axes[2].size();
  grid.nodes.assign(count, rule.material);
  if (!rule.sample) return;
  std::vector<Vec3> points(count);
  for (std::size_t n = 0; n < count; ++n) points[n] = to_mesh(node_at(grid, n));
  grid.nodes = (rule.extended ? rule.extended : rule.sample)(points);
}

/// What the box covers, in the heights that the rule takes.
Bounds extent_of_box(const Problem& problem, const Box& box, const MaterialRule& rule) {
  constexpr int across = 257;
  const Turn turn(problem);
  std::vector<Vec3> columns;
  for (int n = 0; n < across * across; ++n) {
    const int row = n / across;
    columns.push_back(turn.point({std::lerp(box.x[0], box.x[1], n % across / (across - 1.0)),
                                  std::lerp(box.y[0], box.y[1], row / (across - 1.0)), 0}));
  }
  const std::vector<double> tops = box.topography
                                       ? box.topography(columns)
                                       : std::vector(columns.size(), std::ranges::max(box.z));
  Bounds extent;
  for (std::size_t c = 0; c < columns.size(); ++c) {
    for (const double z : {std::ranges::min(box.z), tops[c]})
      extent.include(Vec3{columns[c].x, columns[c].y, z - (rule.below_surface ? tops[c] : 0)});
  }
  return extent;
}

void lay_grid(const Section& section, Study& study) {
  const std::vector<MaterialRule>& rules = study.problem.materials;
  const auto is_rock = [](const MaterialRule& r) { return r.sample || !r.material.is_fluid(); };
  if (std::ranges::count_if(rules, is_rock) != 1)
    section.fail("", "it takes the place of one [[material]], beside water; put layers in a table");
  study.gridded_material = std::ranges::find_if(rules, is_rock) - rules.begin();
  const MaterialRule& rule = rules[study.gridded_material];
  const Box* const box = std::get_if<Box>(&study.problem.mesh);
  const Bounds extent = box != nullptr ? extent_of_box(study.problem, *box, rule) : Bounds{};
  const Vec3 spacing = read_lengths(section, "spacing");
  GriddedModel& grid = study.grid.emplace();
  double count = 1;
  for (int a = 0; a < 3; ++a) {
    const std::string key(1, "xyz"[a]);
    const std::vector<double> ends = section.has(key) || box == nullptr
                                         ? section.numbers(key, 2)
                                         : std::vector{extent.low[a], extent.high[a]};
    if (!(ends[1] > ends[0])) section.fail(key, "expected [least, greatest], in metres");
    const double cells = std::max(std::ceil((ends[1] - ends[0]) / spacing[a] - 1e-6), 1.0);
    count *= cells + 1;
    if (!(count <= most_grid_nodes))
      section.fail("spacing", formatted("a grid has at most {:g} nodes", most_grid_nodes));
    for (int i = 0; i <= cells; ++i) grid.axes[a].push_back(std::lerp(ends[0], ends[1], i / cells));
  }
  sample_nodes(rule, std::identity(), grid);
}

void adopt_grid(const Section& material, Job& job) {
  const std::filesystem::path path = material.input_file("grid");
  const earth::detail::GridFrame frame = earth::detail::frame_of_model(
      NcFile::open(path, read_selection(material, {path})), job.geography);
  const auto refuse = [&](const char* reason) {
    material.fail("grid", formatted("{}, so its nodes cannot be the unknowns; add [grid] with a "
                                    "spacing, to sample it anew",
                                    reason));
  };
  if (!frame.nodes.empty() || frame.map.present()) refuse("it is curved, or on a map of its own");
  GriddedModel& grid = job.study.grid.emplace();
  double count = 1;
  for (int a = 0; a < 3; ++a) {
    grid.axes[a] = frame.axes[a].values;
    if (grid.axes[a].size() < 2) refuse("it lacks an axis");
    count *= static_cast<double>(grid.axes[a].size());
  }
  if (count > most_grid_nodes) refuse("it is too large");
  const GridAxes axes = job.axes = {frame.axes[0].period > 0, frame.axes[2].positive_down};
  const double middle = (grid.axes[0][0] + grid.axes[0].back()) / 2;
  if (axes.degrees) {
    if (grid.axes[0].back() - grid.axes[0][0] > 90) refuse("it is far wider than a map can be");
    const double degree = earth_radius * pi / 180;
    grid.metres = {degree * std::cos((grid.axes[1][0] + grid.axes[1].back()) * pi / 360), degree,
                   1};
  }
  grid.to_axes = [axes, middle, map = job.geography,
                  where = frame.where](std::vector<Vec3>& points) {
    if (axes.degrees) map.to_degrees(points, where);
    for (Vec3& point : points) {
      if (axes.degrees) point.x = middle + std::remainder(point.x - middle, 360);
      if (axes.depths) point.z = -point.z;
    }
  };
  const auto to_mesh = [&](Vec3 node) {
    if (axes.depths) node.z = -node.z;
    return axes.degrees ? job.geography.to_map({node.x, node.y}, node.z, frame.where) : node;
  };
  sample_nodes(job.study.problem.materials[job.study.gridded_material], to_mesh, grid);
}

}  // namespace

void read_grid(const Section& root, Job& job) {
  if (root.has("grid")) return lay_grid(root.section("grid"), job.study);
  const std::vector<Section> materials = root.sections("material");
  for (std::size_t m = 0; m < materials.size(); ++m) {
    if (!materials[m].has("grid")) continue;
    if (job.study.grid) materials[m].fail("grid", "only one material may be gridded; merge them");
    job.study.gridded_material = m;
    adopt_grid(materials[m], job);
  }
}

std::vector<double> read_checkerboard(const Section& data, const GriddedModel& grid) {
  const Vec3 size = read_lengths(data, "checkerboard");
  const double percent = data.positive("checkerboard_percent", 5);
  if (percent > 30) data.fail("checkerboard_percent", "expected at most 30");
  std::vector<double> changes(grid.nodes.size(), percent / 100);
  for (std::size_t n = 0; n < changes.size(); ++n) {
    const Vec3 from_corner = node_at(grid, n) - node_at(grid, 0);
    for (int a = 0; a < 3; ++a)
      changes[n] *= std::sin(pi * from_corner[a] * grid.metres[a] / size[a]);
  }
  return changes;
}

void apply_update(const std::filesystem::path& solution, GriddedModel& grid) {
  const NcFile file = NcFile::open(solution);
  const NcVariable x = file.variable("x");
  const std::size_t count = grid.nodes.size();
  const std::vector<NcDimension> shape = x.dimensions();
  if (shape.size() != 2 || shape[1].size != 2 * count || shape[0].size > 256 || x.size() == 0) {
    throw InputError("{}: expected {} unknowns, two for each node; it belongs to another grid",
                     x.where(), 2 * count);
  }
  const std::vector<double> corners = file.variable("corner").read<double>();
  const std::size_t corner = std::ranges::find(corners, 1.0) - corners.begin();
  const std::size_t chosen = corner < corners.size() ? corner : (shape[0].size - 1) / 2;
  const std::vector<double> step = x.read<double>({{chosen, 0}, {1, 2 * count}});
  for (std::size_t n = 0; n < count; ++n) {
    if (!(std::max(std::abs(step[n]), std::abs(step[count + n])) < 0.5))
      throw InputError("{}: it changes a speed by over a half; solve with a larger weight",
                       solution);
    grid.nodes[n].vp *= std::exp(step[n]);
    grid.nodes[n].vs *= std::exp(step[count + n]);
  }
}

}  // namespace seiche::wave::adjoint
