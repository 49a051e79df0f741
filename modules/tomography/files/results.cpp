#include "modules/tomography/files/results.hpp"

#include <algorithm>
#include <limits>

namespace seiche::tomography {
namespace {

constexpr int result_version = 1;
constexpr double percent = 100;

template <class Function>
auto each(std::span<const Solution> solutions, const Function& function) {
  std::vector<std::decay_t<std::invoke_result_t<Function, const Solution&>>> values;
  for (const Solution& solution : solutions) values.push_back(std::invoke(function, solution));
  return values;
}

std::vector<double> scaled(std::vector<double> values, double factor) {
  for (double& value : values) value *= factor;
  return values;
}

NcFile create_with_weights(Context& context, const std::string& name, const std::string& title,
                           std::span<const Solution> solutions) {
  NcFile file = context.create_netcdf(name, title);
  file.global().set_attribute("lsqr_result_version", {result_version}, NcType::int32);
  file.add_dimension("weight", solutions.size());
  file.add_variable("weight", NcType::float64, {"weight"})
      .describe("weight of the damping matrix", "1")
      .write(each(solutions, &Solution::weight));
  std::vector<std::int8_t> marks(solutions.size());
  if (const auto corner = find_corner(solutions)) marks[*corner] = 1;
  file.add_variable("corner", NcType::int8, {"weight"})
      .describe("1 at the corner of the L-curve", "1")
      .write(marks);
  return file;
}

/// Collective. Gathers one solution at a time, and publishes the file, which only the root has.
/// `grid` is null without rays.
void finish_with_solutions(Context& context, const std::string& name, std::optional<NcFile>& file,
                           const std::string& variable, std::span<const Solution> solutions,
                           const ModelGrid* grid, double factor) {
  for (std::size_t k = 0; k < solutions.size(); ++k) {
    std::vector<double> x = scaled(context.comm().gather(solutions[k].x), factor);
    on_root(context.comm(), [&] {
      const NcVariable target = file.value().variable(variable);
      Slab slab;
      for (const NcDimension& dimension : target.dimensions()) {
        slab.start.push_back(slab.start.empty() ? k : 0);
        slab.count.push_back(slab.count.empty() ? 1 : dimension.size);
      }
      if (grid != nullptr) x = grid->to_file_order(x);
      target.write(x, slab);
    });
  }
  on_root(context.comm(), [&] { context.publish(name, file.value()); });
}

void write_norms(const NcFile& file, std::span<const Solution> solutions) {
  const auto write = [&](const char* name, const char* meaning, const auto& function) {
    const auto values = each(solutions, function);
    const NcVariable variable =
        file.add_variable(name, nc_type_of<typename decltype(values)::value_type>(), {"weight"});
    variable.describe(meaning, "1").write(values);
    return variable;
  };
  write("misfit", "norm of K x - d, with the data weights", &Solution::misfit);
  write("roughness", "norm of D x", &Solution::roughness);
  write("solution_norm", "norm of x", &Solution::norm);
  write("iterations", "LSQR iterations", [](const Solution& s) { return s.report.iterations; });
  write("matrix_norm", "estimated Frobenius norm of the damped system",
        [](const Solution& s) { return s.report.matrix_norm; });
  write("condition", "estimated condition number of the damped system",
        [](const Solution& s) { return s.report.condition; });
  write("converged", "1 if the tolerance was met",
        [](const Solution& s) { return static_cast<std::int8_t>(converged(s.report.stop)); });
  write("stop", "why the iteration ended",
        [](const Solution& s) { return static_cast<std::int8_t>(s.report.stop); })
      .set_attribute("flag_values", {1, 2, 3, 4}, NcType::int8)
      .set_attribute("flag_meanings",
                     "residual_small gradient_small condition_limit iteration_limit");
}

void write_histories(const NcFile& file, std::span<const Solution> solutions) {
  const std::size_t length = std::ranges::max(
      each(solutions, [](const Solution& s) { return s.report.residual_history.size(); }));
  file.add_dimension("iteration", length);
  const auto write = [&](const char* name, const char* meaning, auto history) {
    constexpr double missing = std::numeric_limits<double>::quiet_NaN();
    const NcVariable variable = file.add_variable(name, NcType::float64, {"weight", "iteration"})
                                    .describe(meaning, "1")
                                    .set_attribute("_FillValue", std::vector{missing});
    for (std::size_t k = 0; k < solutions.size(); ++k) {
      std::vector<double> values = solutions[k].report.*history;
      values.resize(length, missing);
      variable.write(values, {{k, 0}, {1, length}});
    }
  };
  write("residual_history", "square root of the objective", &LsqrReport::residual_history);
  write("gradient_history", "norm of A'r over the norms of A and r", &LsqrReport::gradient_history);
}

/// Returns the names of the dimensions, the slowest first.
std::vector<std::string> write_axes(const NcFile& file, const ModelGrid& grid) {
  struct Labels {
    const char* name;
    const char* units;
    const char* standard_name;
    const char* axis;
  };
  std::array<Labels, 3> labels{{{"x", "m", "projection_x_coordinate", "X"},
                                {"y", "m", "projection_y_coordinate", "Y"},
                                {"depth", "m", "depth", "Z"}}};
  if (grid.geometry == Geometry::spherical) {
    labels[0] = {"longitude", "degrees_east", "longitude", "X"};
    labels[1] = {"latitude", "degrees_north", "latitude", "Y"};
  }
  file.add_dimension("side", 2);
  for (int a = 0; a < 3; ++a) {
    const CellAxis& axis = grid.axes[a];
    const std::string name = labels[a].name;
    std::vector<double> centres;
    std::vector<double> bounds;
    for (GlobalIndex cell = 0; cell < axis.cells; ++cell) {
      centres.push_back(axis.centre(cell));
      for (const GlobalIndex face : {cell, cell + 1}) {
        bounds.push_back(axis.begin + static_cast<double>(face) * axis.spacing());
      }
    }
    file.add_dimension(name, axis.cells);
    file.add_variable(name, NcType::float64, {name})
        .describe(name, labels[a].units, labels[a].standard_name)
        .set_attribute("axis", labels[a].axis)
        .set_attribute("bounds", name + "_bounds")
        .write(centres);
    file.add_variable(name + "_bounds", NcType::float64, {name, "side"}).write(bounds);
  }
  file.variable("depth").set_attribute("positive", "down");
  return {labels[2].name, labels[1].name, labels[0].name};
}

void write_ray_facts(const NcFile& file, const ModelGrid& grid, const RayFacts& rays,
                     const std::vector<std::string>& cell) {
  std::vector<double> velocities(grid.axes[2].cells);
  for (GlobalIndex k = 0; k < grid.axes[2].cells; ++k) {
    velocities[k] = velocity_at(rays.profile, grid.axes[2].centre(k));
  }
  file.add_variable("reference_velocity", NcType::float64, {"depth"})
      .describe("velocity of the 1-D model", "m s-1")
      .write(velocities);
  file.add_variable("hits", NcType::int32, cell)
      .describe("rays that enter the cell", "1")
      .write(rays.hits);
  file.add_variable("ray_time", NcType::float64, cell)
      .describe("time that all rays spend in the cell", "s")
      .write(rays.ray_time);
  if (!rays.checkerboard.empty()) {
    file.add_variable("checkerboard", NcType::float64, cell)
        .describe("velocity anomaly behind the synthetic delays", "percent")
        .write(scaled(rays.checkerboard, percent));
  }
  file.add_dimension("pick", rays.delays.size());
  file.add_variable("reference_time", NcType::float64, {"pick"})
      .describe("first arrival in the 1-D model", "s")
      .write(rays.reference_times);
  file.add_variable("delay", NcType::float64, {"pick"})
      .describe("travel time less the reference time", "s")
      .write(rays.delays);
}

void write_solutions(Context& context, GlobalIndex unknowns, const ModelGrid* grid,
                     std::span<const Solution> solutions) {
  std::optional<NcFile> file;
  on_root(context.comm(), [&] {
    file = create_with_weights(context, solution_file, "Damped least-squares solutions", solutions);
    write_norms(*file, solutions);
    write_histories(*file, solutions);
    file->add_dimension("unknown", unknowns);
    file->add_variable("x", NcType::float64, {"weight", "unknown"})
        .skip_fill()
        .describe("solution", "1");
  });
  finish_with_solutions(context, solution_file, file, "x", solutions, grid, 1);
}

void write_model(Context& context, const ModelGrid& grid, const RayFacts& rays,
                 std::span<const Solution> solutions) {
  std::optional<NcFile> file;
  on_root(context.comm(), [&] {
    file = create_with_weights(context, model_file, "Travel-time tomography", solutions);
    std::vector<std::string> dimensions = write_axes(*file, grid);
    write_ray_facts(*file, grid, rays, dimensions);
    dimensions.insert(dimensions.begin(), "weight");
    file->add_variable("velocity_anomaly", NcType::float64, dimensions)
        .skip_fill()
        .describe("velocity relative to the 1-D model", "percent");
  });
  finish_with_solutions(context, model_file, file, "velocity_anomaly", solutions, &grid, percent);
}

}  // namespace

void write_results(Context& context, const Settings& settings, const Problem& problem,
                   std::span<const Solution> solutions) {
  write_solutions(context, problem.kernel.size.columns,
                  settings.rays ? &settings.rays->grid : nullptr, solutions);
  if (settings.rays && problem.rays) {
    write_model(context, settings.rays->grid, *problem.rays, solutions);
  }
}

}  // namespace seiche::tomography
