#include "modules/tomography/files/results.hpp"

#include <algorithm>
#include <limits>

#include "core/grid/grid_writer.hpp"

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

void write_weights(const NcFile& file, std::span<const Solution> solutions) {
  file.global().set_attribute("lsqr_result_version", {result_version}, NcType::int32);
  define_axis(file, "weight", {"weight of the damping matrix", "1"},
              each(solutions, &Solution::weight));
  std::vector<std::int8_t> marks(solutions.size());
  if (const auto corner = find_corner(solutions)) marks[*corner] = 1;
  file.add_variable("corner", NcType::int8, {"weight"})
      .describe("1 at the corner of the L-curve", "1")
      .write(marks);
}

/// The places in files of this rank's unknowns.
std::vector<IndexRange> own_places(const Result& result) {
  std::vector<IndexRange> places;
  for (GlobalIndex k = 0; k < result.columns.size(); ++k) {
    const GlobalIndex place = result.unknown_at(k);
    if (places.empty() || places.back().end != place) places.push_back({place, place});
    ++places.back().end;
  }
  return places;
}

void write_norms(const NcFile& file, std::span<const Solution> solutions) {
  const auto write = [&](const char* name, const char* meaning, const auto& function) {
    const auto values = each(solutions, function);
    NcVariable variable =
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
  const bool sphere = grid.geometry == Geometry::sphere;
  const std::array labels{sphere ? cf::longitude : cf::x, sphere ? cf::latitude : cf::y, cf::depth};
  for (int a = 0; a < 3; ++a) {
    const CellAxis& axis = grid.axes[a];
    std::vector<double> centres;
    std::vector<double> edges{axis.begin};
    for (GlobalIndex cell = 0; cell < axis.cells; ++cell) {
      centres.push_back(axis.centre(cell));
      edges.push_back(axis.begin + static_cast<double>(cell + 1) * axis.spacing());
    }
    define_bounds(file, define_axis(file, labels[a].long_name, labels[a], centres), "side", edges);
  }
  return {labels[2].long_name, labels[1].long_name, labels[0].long_name};
}

void write_rays(const NcFile& file, const RayResults& rays, const std::vector<std::string>& cell) {
  const ModelGrid& grid = rays.grid;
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
  file.add_variable("residual", NcType::float64, {"pick"})
      .describe(
          "delay inside the grid that the solution at the corner, or of the middle weight, leaves",
          "s")
      .write(rays.residuals);
  file.add_variable("pick_weight", NcType::float64, {"pick"})
      .describe("1, or less for a mispick", "1")
      .write(rays.pick_weights);
}

}  // namespace

void write_results(Context& context, const Result& result) {
  const std::vector<Solution>& solutions = result.solutions;
  const GridWriter writer(context.comm(), own_places(result));
  const auto finish = [&](ResultFile& file, const std::string& name, const auto& convert) {
    for (std::size_t k = 0; k < solutions.size(); ++k) {
      std::vector<double> values = solutions[k].x;
      std::ranges::transform(values, values.begin(), convert);
      writer.write(file.variable(name), std::move(values), k);
    }
    file.publish();
  };

  ResultFile all(context, solution_file, "Damped least-squares solutions", [&](const NcFile& file) {
    write_weights(file, solutions);
    write_norms(file, solutions);
    write_histories(file, solutions);
    file.add_dimension("unknown", result.unknowns);
    file.add_variable("x", NcType::float64, {"weight", "unknown"})
        .skip_fill()
        .describe("solution", "1");
  });
  finish(all, "x", std::identity());
  if (!result.rays) return;

  ResultFile model(context, model_file, "Travel-time tomography", [&](const NcFile& file) {
    write_weights(file, solutions);
    std::vector<std::string> dimensions = write_axes(file, result.rays.value().grid);
    write_rays(file, result.rays.value(), dimensions);
    dimensions.insert(dimensions.begin(), "weight");
    file.add_variable("velocity_anomaly", NcType::float64, dimensions)
        .skip_fill()
        .describe("velocity relative to the 1-D model", "percent");
  });
  finish(model, "velocity_anomaly", [](double x) { return percent * velocity_anomaly(x); });
}

}  // namespace seiche::tomography
