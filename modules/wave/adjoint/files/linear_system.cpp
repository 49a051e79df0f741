// One Gauss-Newton step, in the files that seiche-lsqr reads (docs/tomography.md).
#include <numeric>

#include "modules/wave/adjoint/files/job.hpp"

namespace seiche::wave::adjoint {
namespace {

/// Turns rows into the compressed columns of the file.
void write_matrix(Context& context, const std::string& name, const std::string& title,
                  const DelayKernels& rows, std::size_t columns) {
  std::vector<std::int64_t> starts(columns + 1);
  for (const std::int32_t column : rows.columns) ++starts[column + 1];
  std::partial_sum(starts.begin(), starts.end(), starts.begin());
  std::vector<std::int64_t> next = starts;
  std::vector<std::int32_t> numbers(rows.values.size());
  std::vector<float> values(rows.values.size());
  const std::int64_t count = std::ssize(rows.row_starts) - 1;
  for (std::int32_t row = 0; row < count; ++row) {
    for (std::int64_t i = rows.row_starts[row]; i < rows.row_starts[row + 1]; ++i) {
      const std::int64_t place = next[rows.columns[i]]++;
      numbers[place] = row;
      values[place] = rows.values[i];
    }
  }
  NcFile file = create_result(context, name, title);
  file.global()
      .set_attribute("sparse_layout_version", {1}, NcType::int32)
      .set_attribute("rows", {static_cast<double>(count)}, NcType::int32);
  file.add_dimension("column_edge", starts.size());
  file.add_dimension("entry", values.size());
  file.add_variable("column_start", NcType::int64, {"column_edge"})
      .describe("first entry of each column, from 0", "1")
      .write(starts);
  file.add_variable("row", NcType::int32, {"entry"}).describe("row, from 0", "1").write(numbers);
  file.add_variable("value", NcType::float32, {"entry"}).describe("value", "").write(values);
  context.publish(name, file);
}

/// For each speed: minus the Laplacian over neighbouring nodes, and a little of the node's own
/// value, which takes the step to zero far from all paths.
DelayKernels roughness_rows(const GriddedModel& grid) {
  constexpr double own_share = 0.05;
  double finest = Bounds::far;
  for (int a = 0; a < 3; ++a) {
    for (std::size_t i = 1; i < grid.axes[a].size(); ++i)
      finest = std::min(finest, (grid.axes[a][i] - grid.axes[a][i - 1]) * grid.metres[a]);
  }
  DelayKernels rows;
  for (std::int64_t n = 0; n < 2 * std::ssize(grid.nodes); ++n) {
    double sum = own_share;
    std::int64_t stride = 1;
    for (int a = 0; a < 3; stride *= std::ssize(grid.axes[a++])) {
      const std::vector<double>& axis = grid.axes[a];
      const std::int64_t i = n / stride % std::ssize(axis);
      for (const std::int64_t other : {i - 1, i + 1}) {
        if (other < 0 || other == std::ssize(axis)) continue;
        const double weight = finest / (std::abs(axis[other] - axis[i]) * grid.metres[a]);
        rows.columns.push_back(static_cast<std::int32_t>(n + (other - i) * stride));
        rows.values.push_back(static_cast<float>(-weight));
        sum += weight;
      }
    }
    rows.columns.push_back(static_cast<std::int32_t>(n));
    rows.values.push_back(static_cast<float>(sum));
    rows.row_starts.push_back(std::ssize(rows.values));
  }
  return rows;
}

}  // namespace

void write_linear_system(Context& context, const Job& job, const DelayKernels& kernels) {
  const GriddedModel& grid = *job.study.grid;
  write_matrix(context, "kernels.nc", "Kernels of delays", kernels, 2 * grid.nodes.size());
  write_matrix(context, "damping.nc", "Roughness", roughness_rows(grid), 2 * grid.nodes.size());
  std::string delays = "value\n";
  std::string weights = "value\n";
  for (const Measurement& m : kernels.assessment.measurements) {
    delays += formatted("{:.9g}\n", m.delay);
    weights += formatted("{:.9g}\n", job.study.events[m.event].withheld ? 0 : std::sqrt(m.weight));
  }
  context.output().write("delays.txt", delays);
  context.output().write("delay_weights.txt", weights);
  context.output().write(
      "lsqr.toml",
      "# One step of waveform tomography, for `seiche-lsqr run`. The unknowns are\n"
      "# the changes of ln vp at the nodes of model.nc, and then those of ln vs.\n"
      "matrix = \"kernels.nc\"\n"
      "data = \"delays.txt\"\n"
      "data_weights = \"delay_weights.txt\"\n"
      "damping_matrix = \"damping.nc\"\n"
      "weights = \"auto\"\n"
      "tolerance = 1e-5\n");
}

}  // namespace seiche::wave::adjoint
