// The resolution matrix R takes a true model to the one that its data would give, with the events
// and the station terms free. A checkerboard is one such model. For models v of random signs, the
// mean of v_i (R v)_i tends to R's diagonal (Hutchinson's estimator). Eight models iterate
// together.

#include "modules/tomography/method/earthquakes/resolution.hpp"

#include <algorithm>

#include "core/parallel/random.hpp"

namespace seiche::tomography {
namespace {

/// Passes of the filter [1 2 1] / 4 along each axis.
std::vector<double> blurred(const NodeGrid& grid, std::vector<double> values, int passes) {
  std::vector<double> next(values.size());
  for (int pass = 0; pass < passes; ++pass) {
    std::int64_t stride = 1;
    for (const std::int64_t count : grid.nodes) {
      for (std::int64_t n = 0; n < grid.size(); ++n) {
        const std::int64_t index = n / stride % count;
        next[n] = (values[index > 0 ? n - stride : n] + 2 * values[n] +
                   values[index + 1 < count ? n + stride : n]) /
                  4;
      }
      values.swap(next);
      stride *= count;
    }
  }
  return values;
}

std::vector<double> semblance(const NodeGrid& grid, const std::vector<double>& put_in,
                              const std::vector<double>& found) {
  constexpr int passes = 3;
  std::vector<double> together(found.size());
  std::vector<double> apart(found.size());
  for (std::size_t n = 0; n < found.size(); ++n) {
    together[n] = (put_in[n] + found[n]) * (put_in[n] + found[n]);
    apart[n] = 2 * (put_in[n] * put_in[n] + found[n] * found[n]);
  }
  together = blurred(grid, together, passes);
  std::ranges::transform(together, blurred(grid, apart, passes), together.begin(), std::divides());
  return together;
}

/// The second field's blocks are shifted along x, so that leakage between the two shows.
std::vector<double> checkerboard_model(const NodeGrid& nodes, const InversionOptions& options,
                                       const Columns& columns) {
  NumberedGrid grid;
  for (int a = 0; a < 3; ++a) grid.axes[a].cells = nodes.nodes[a];
  std::vector<double> model(columns.count());
  for (int field = 0; field < columns.fields; ++field) {
    std::ranges::copy(checkerboard(grid, options.checkerboard, options.checkerboard_amplitude,
                                   field * options.checkerboard[0] / 2),
                      model.begin() + columns.node(field, 0));
  }
  return model;
}

std::vector<double> random_signs(const Columns& columns, int probe) {
  std::vector<double> model(columns.count());
  for (std::int64_t j = 0; j < columns.fields * columns.nodes; ++j) {
    const RandomKey key{static_cast<std::uint64_t>(probe), static_cast<std::uint64_t>(j)};
    model[j] = random_uniform(2, key) < 0.5 ? -1 : 1;
  }
  return model;
}

}  // namespace

std::array<Resolution, 2> find_resolution(const Communicator& comm, const Survey& survey,
                                          const InversionOptions& options, const Estimate& estimate,
                                          const Misfit& misfit, std::array<Rays, 2> rays,
                                          double smoothing) {
  const Columns& columns = estimate.columns;
  const NodeGrid& grid = survey.unknowns;
  const auto on_fine_grid = [&](const std::vector<double>& values) {
    return refined(grid, values, survey.grid);
  };
  std::array<Resolution, 2> result;
  for (int field = 0; field < columns.fields; ++field) {
    std::vector<double> time(columns.nodes);
    const Rays& own = rays[field];
    for (std::size_t k = 0; k < own.nodes.size(); ++k) time[own.nodes[k]] += own.values[k];
    comm.reduce(time, Communicator::Reduction::sum);
    result[field].ray_time = on_fine_grid(time);
  }

  const int tests = 1 + options.resolution_probes;
  JointSystem system(comm, survey, options, estimate, misfit, std::move(rays),
                     std::vector(std::min(tests, max_sweep_width), smoothing));
  std::vector<double> diagonal(columns.fields * columns.nodes);
  for (int first = 0; first < tests; first += max_sweep_width) {
    const int count = std::min(max_sweep_width, tests - first);
    std::vector<std::vector<double>> models(count);
    std::vector<std::vector<double>> data(count);
    std::vector<RightSide> sides(count);
    for (int k = 0; k < count; ++k) {
      models[k] = first + k == 0 ? checkerboard_model(grid, options, columns)
                                 : random_signs(columns, first + k);
      data[k] = system.predict(models[k]);
      sides[k] = {k, &data[k]};
    }
    if (first == 0) std::ranges::transform(data[0], system.noise(), data[0].begin(), std::plus());
    const std::vector<Solution> found = system.solve(sides);
    for (int k = 0; k < count; ++k) {
      for (int field = 0; field < columns.fields; ++field) {
        std::vector<double> put_in = columns.anomaly(field, models[k]);
        std::vector<double> back = columns.anomaly(field, found[k].x);
        if (first + k > 0) {
          // Without the layers, which a probe disturbs as much where no ray passes.
          for (std::int64_t j = columns.node(field, 0); j < columns.node(field + 1, 0); ++j) {
            diagonal[j] += models[k][j] * found[k].x[j] / options.resolution_probes;
          }
          continue;
        }
        // The unknown is vs/vp, and users know its inverse.
        for (std::int64_t n = 0; field == 1 && options.solve_for_ratio && n < columns.nodes; ++n) {
          put_in[n] *= -1;
          back[n] *= -1;
        }
        result[field].checkerboard = on_fine_grid(put_in);
        result[field].recovered = on_fine_grid(back);
        result[field].semblance = on_fine_grid(semblance(grid, put_in, back));
      }
    }
  }
  for (int field = 0; field < columns.fields && options.resolution_probes > 0; ++field) {
    const auto own = diagonal.begin() + columns.node(field, 0);
    // The mean over neighbours removes much of the probes' scatter.
    std::vector<double> mean = blurred(grid, {own, own + columns.nodes}, 1);
    for (double& value : mean) value = std::clamp(value, 0.0, 1.0);
    result[field].diagonal = on_fine_grid(mean);
  }
  return result;
}

}  // namespace seiche::tomography
