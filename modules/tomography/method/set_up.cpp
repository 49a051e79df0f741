#include "modules/tomography/method/set_up.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

namespace seiche::tomography {
namespace {

std::vector<double> part_of(const std::vector<double>& whole, IndexRange range) {
  return {whole.begin() + range.begin, whole.begin() + range.end};
}

/// Collective.
DampingRows make_damping(const Communicator& comm, Problem& problem, const DampedProblem& damped) {
  const IndexRange columns = damped.kernel.partition.share(comm.rank());
  if (problem.damping_matrix) {
    DampingRows rows = split_into_rows(comm, std::move(*problem.damping_matrix));
    if (const auto& rays = damped.rays) {
      rows.transpose.permute_rows(std::bind_front(&NumberedGrid::number_from_file, &rays->grid));
    }
    return rows;
  }
  if (!damped.rays) return identity_rows(damped.kernel.size.columns, columns);
  return smoothing_rows(damped.rays->grid,
                        std::get<TravelTimes>(problem.equations).vertical_smoothing, columns);
}

/// Collective. Squares that underflow would make zero pass for the solution.
void require_usable_scales(const Communicator& comm, const InputNames& names,
                           const DampedProblem& problem) {
  const auto require = [&](const std::string& name, double own_largest, double most) {
    const double largest = comm.max(own_largest);
    if (largest == 0 || (largest >= 1 / most && largest <= most)) return;
    throw InputError(
        "{}: with the data weights, the largest value is {:g}; rescale it to between {:g} and {:g}",
        name, largest, 1 / most, most);
  };
  constexpr double most_in_single = 1e30;
  require(names.matrix, problem.kernel.local.largest_magnitude(),
          problem.options.storage.single_precision ? most_in_single : max_magnitude);
  require(names.data, largest_magnitude(problem.data), max_magnitude);
}

double frobenius_norm(const Communicator& comm, const ColumnMatrix& matrix) {
  const std::vector<double> squares = matrix.column_squares();
  return std::sqrt(comm.sum(std::accumulate(squares.begin(), squares.end(), 0.0)));
}

/// One sweep of weights, from 0.1 to 100 times the one that makes D as large as K. They have two
/// digits, so that they can be typed and do not depend on the number of ranks.
std::vector<double> choose_weights(double kernel_norm, double damping_norm) {
  const double balance = kernel_norm > 0 && damping_norm > 0 ? kernel_norm / damping_norm : 1;
  std::vector<double> weights;
  for (int k = 0; k < max_sweep_width; ++k) {
    const double factor = 0.1 * std::pow(1000.0, k / (max_sweep_width - 1.0));
    weights.push_back(std::stod(formatted("{:.1e}", factor * balance)));
  }
  return weights;
}

/// Collective.
void report_matrices(const Communicator& comm, const DampedProblem& problem, Monitor& monitor) {
  const auto report = [&](const char* label, GlobalIndex rows, const ColumnMatrix& own) {
    monitor.report(label, formatted("{} by {}, {} non-zeros", rows, problem.kernel.size.columns,
                                    comm.sum(own.entries())));
  };
  report("kernel", problem.kernel.size.rows, problem.kernel.local);
  if (!problem.damping) return;
  report("damping", problem.damping->transpose.columns(), problem.damping->transpose);
  std::vector<std::string> weights;
  weights.reserve(problem.weights.size());
  for (const double weight : problem.weights) weights.push_back(formatted("{:g}", weight));
  monitor.report("weights", join(weights));
}

}  // namespace

Options with_defaults(Options options, bool travel_times, bool damping_matrix) {
  if (!is_regularised(options) && travel_times) options.automatic_weights = true;
  if (!is_regularised(options) && damping_matrix) options.weights = {1};
  // Smoothing makes the minimiser unique, so there scaling changes nothing but the speed.
  options.column_scaling = options.column_scaling.value_or(travel_times);
  return options;
}

DampedProblem set_up(const Communicator& comm, Problem problem, const Options& options,
                     Monitor& monitor) {
  require_valid(comm, problem, options);
  auto* const system = std::get_if<LinearSystem>(&problem.equations);
  DampedProblem damped;
  damped.options = with_defaults(options, system == nullptr, problem.damping_matrix.has_value());
  if (system != nullptr) damped.kernel = std::move(system->matrix);
  const auto own_rows = [&] {
    return even_share(damped.kernel.size.rows, comm.size(), comm.rank());
  };
  damped.data = system != nullptr ? part_of(std::exchange(system->data, {}), own_rows())
                                  : linearise(comm, problem, damped, monitor);

  monitor.enter_phase("set-up");
  DistributedMatrix& kernel = damped.kernel;
  if (!problem.data_weights.empty()) {
    kernel.local.scale_rows(problem.data_weights);
    std::ranges::transform(damped.data, part_of(problem.data_weights, own_rows()),
                           damped.data.begin(), std::multiplies());
  }
  require_usable_scales(comm, problem.names, damped);
  if (!problem.starting_model.empty()) {
    damped.start = part_of(problem.starting_model, kernel.partition.share(comm.rank()));
  }
  damped.weights = {0};
  if (is_regularised(damped.options)) {
    const DampingRows& damping = damped.damping.emplace(make_damping(comm, problem, damped));
    damped.weights = damped.options.weights;
    if (damped.options.automatic_weights) {
      const double kernel_norm = frobenius_norm(comm, kernel.local);
      damped.weights = choose_weights(kernel_norm, frobenius_norm(comm, damping.transpose));
    }
  }
  report_matrices(comm, damped, monitor);
  return damped;
}

GlobalIndex Result::unknown_at(std::int64_t k) const {
  return rays ? rays->grid.number_in_file(columns.begin + k) : columns.begin + k;
}

std::vector<double> Result::gather(const Communicator& comm, const std::vector<double>& x) const {
  std::vector<double> whole = comm.gather(x);
  if (rays && comm.is_root()) return rays->grid.to_file_order(whole);
  return whole;
}

}  // namespace seiche::tomography
