#include "modules/variational/method/outer_loop.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "core/base/error.hpp"
#include "core/base/freed_memory.hpp"
#include "modules/variational/kernels/general_covariance.hpp"
#include "modules/variational/kernels/hybrid_covariance.hpp"
#include "modules/variational/kernels/inner_loop.hpp"
#include "modules/variational/method/balance.hpp"
#include "modules/variational/method/increments.hpp"

namespace seiche::variational {
namespace {

constexpr int most_reweightings = 200;
constexpr double settled_errors = 1e-3;
/// As a share of an observation's error, and of its largest derivative.
constexpr double settled_linearisation = 1e-3;

/// The preconditioner is built once plain iterations have cost as much as it does, so an easy
/// problem never pays for it and a hard one pays twice at most. A cheap one is built at once.
int iterations_before_preconditioner(const SolverOptions& options, const InnerLoop& loop) {
  constexpr int few = 10;
  if (options.method == Method::lbfgs || options.preconditioning == Preconditioning::never) {
    return std::numeric_limits<int>::max();
  }
  if (options.preconditioning == Preconditioning::always) return 0;
  const int worth = loop.iterations_worth_preconditioner();
  return worth < few ? 0 : worth;
}

/// The minimisations of one analysis. Each starts where the one before ended.
class Minimisations {
 public:
  Minimisations(const SolverOptions& options, Monitor& monitor, Solution& solution)
      : options_(options), monitor_(monitor), solution_(solution) {}

  /// δx = B Hᵀ × these, one for each row.
  const std::vector<double>& weights() const { return weights_; }

  /// The Huber norm is a quadratic one whose errors grow with the misfit; they are found by
  /// repetition.
  bool solve(const Communicator& comm, InnerLoop& loop, const std::vector<double>& departures,
             const std::vector<double>& errors, const std::function<void()>& precondition) {
    if (effective_errors_.empty()) effective_errors_ = errors;
    const int start = solution_.iterations;
    int patience = iterations_before_preconditioner(options_, loop);
    for (int repeat = 0; repeat < most_reweightings; ++repeat) {
      const int before = solution_.iterations;
      const int left = patience - (before - start);
      if (left <= 0 ||
          !solve_quadratic(loop, departures, std::min(left, options_.max_iterations))) {
        if (left >= options_.max_iterations) return false;
        precondition();
        patience = std::numeric_limits<int>::max();
        const int spent = solution_.iterations - before;
        if (!solve_quadratic(loop, departures, options_.max_iterations - spent)) return false;
      }
      double change = 0;
      for (std::size_t row = 0; row < errors.size(); ++row) {
        const double misfit = std::abs(departures[row] - fitted_[row]) / errors[row];
        const double error = errors[row] * std::sqrt(std::max(1.0, misfit / options_.huber));
        change = std::max(change, std::abs(error / effective_errors_[row] - 1));
        effective_errors_[row] = error;
      }
      if (comm.max(change) < settled_errors) return true;
    }
    return false;
  }

 private:
  bool solve_quadratic(InnerLoop& loop, const std::vector<double>& departures,
                       int most_iterations) {
    SolverOptions options = options_;
    options.max_iterations = most_iterations;
    const bool warm = std::exchange(has_started_, true);
    const std::size_t rows = departures.size();
    const Quadratic quadratic = loop.quadratic(departures, effective_errors_);
    weights_.resize(rows);
    for (std::size_t row = 0; row < rows; ++row) weights_[row] *= effective_errors_[row];
    const Control& control = loop.control();
    copy_to_device(control.weights, weights_);
    if (warm) quadratic.gram(control.weights, control.fitted);
    --solution_.iterations;  // the start is none
    const bool converged = minimise(quadratic, options, control, [&](const Iterate& iterate) {
      ++solution_.iterations;
      solution_.history.push_back(iterate);
      const double done = std::log(iterate.error_bound) / std::log(options.tolerance);
      monitor_.progress("minimising", done > 0 ? std::min(done, 1.0) : 0);
    });
    weights_ = to_host(control.weights);
    fitted_ = to_host(control.fitted);
    for (std::size_t row = 0; row < rows; ++row) {
      weights_[row] /= effective_errors_[row];
      fitted_[row] *= effective_errors_[row];
    }
    return converged;
  }

  const SolverOptions& options_;
  Monitor& monitor_;
  Solution& solution_;
  bool has_started_ = false;
  std::vector<double> effective_errors_;
  std::vector<double> weights_;
  std::vector<double> fitted_;
};

bool differ(std::span<const Derivative> before, std::span<const Derivative> after) {
  double largest = 0;
  double change = 0;
  for (std::size_t n = 0; n < after.size(); ++n) {
    largest = std::max(largest, std::abs(after[n].value));
    change = std::max(change, std::abs(after[n].value - before[n].value));
  }
  return change > settled_linearisation * largest;
}

/// The observations as linear functions of the increment, for Gauss-Newton's method.
struct LinearObservations {
  RaggedRows<Derivative> gradients;
  std::vector<double> departures;  ///< y - h(x) + H (x - background)

  /// One whose operator is singular at this state keeps its last linearisation. Returns whether
  /// any has changed by enough to matter.
  bool update(const Communicator& comm, const State& state, const Measurements& measurements) {
    Linearisation next = linearise(comm, state, measurements);
    std::vector<double> tangent(next.estimates.size());
    if (!state.increments.empty())
      tangent =
          apply_tangent(comm, state, measurements.samples, next.gradients, measurements.sharing);
    bool changed = state.increments.empty();
    departures.resize(tangent.size());
    for (std::size_t m = 0; m < tangent.size(); ++m) {
      const double departure = measurements.list[m].value - next.estimates[m] + tangent[m];
      if (std::isfinite(departure) || state.increments.empty()) {
        changed = changed || differ(gradients.row(m), next.gradients.row(m)) ||
                  std::abs(departure - departures[m]) >
                      settled_linearisation * measurements.list[m].error;
        departures[m] = departure;
      } else {
        std::ranges::copy(gradients.row(m), &next.gradients.terms[next.gradients.offsets[m]]);
      }
    }
    gradients = std::move(next.gradients);
    return comm.any(changed);
  }
};

bool is_linear(const Problem& problem, const Measurements& measurements) {
  return measurements.linear &&
         std::ranges::none_of(measurements.list, [&](const Measurement& one) {
           return problem.variables[measurements.samples[one.sample].variable].balanced;
         });
}

/// Ranks whose independent analyses ended early keep their last costs.
void sum_histories(const Communicator& comm, Solution& solution) {
  std::vector<Iterate>& history = solution.history;
  history.resize(comm.max(history.size()), Iterate(history.back()));
  for (Iterate& iterate : history) {
    iterate = {comm.sum(iterate.background_cost), comm.sum(iterate.observation_cost),
               comm.max(iterate.error_bound)};
  }
  solution.iterations = comm.max(solution.iterations);
}

[[noreturn]] void fail_to_converge(const Communicator& comm, const SolverOptions& options,
                                   const Solution& solution) {
  const double bound = comm.max(solution.history.back().error_bound);
  if (bound <= options.tolerance) {
    throw RunFailure("the Huber norm's weights did not converge; raise observations.huber");
  }
  throw RunFailure(
      "the minimisation did not converge: after {} iterations its error bound is {:.2g}, above "
      "solver.tolerance = {:g}; raise solver.max_iterations, thin the observations, or check their "
      "errors",
      comm.max(solution.iterations), bound, options.tolerance);
}

}  // namespace

Solution run_outer_loops(const Communicator& comm, const Problem& problem,
                         const Partition& partition, const Measurements& measurements,
                         Monitor& monitor) {
  monitor.enter_phase("set-up");
  Solution solution;
  const State state{problem, partition, solution.increments};
  const VerticalModes modes(problem);
  const std::vector<Row> rows = list_rows(state, measurements);
  const bool follows_jacobian = problem.decomposition.independent && !partition.tiles;
  auto covariance =
      follows_jacobian ? nullptr : make_covariance(comm, problem, partition, modes, rows);
  HybridCovariance* hybrid = nullptr;
  if (problem.ensemble.has_weight()) {
    auto sum = std::make_unique<HybridCovariance>(comm, problem, partition, std::move(covariance));
    hybrid = sum.get();
    covariance = std::move(sum);
  }
  const Communicator sharing = problem.decomposition.independent ? Communicator::self() : comm;
  Minimisations minimisations(problem.solver, monitor, solution);
  LinearObservations linear;
  const int loops = comm.any(!is_linear(problem, measurements)) ? problem.solver.outer_loops : 1;
  for (int outer = 0; outer < loops; ++outer) {
    monitor.enter_phase("set-up");
    if (!linear.update(comm, state, measurements)) break;
    return_freed_memory(rows.size());
    const auto held_jacobian = [&] {
      return make_jacobian(state, measurements.samples, linear.gradients, rows, Columns::held);
    };
    Jacobian jacobian = held_jacobian();
    std::vector<double> departures;
    std::vector<double> errors;
    for (const Row& row : rows) {
      departures.push_back(linear.departures[row.measurement]);
      errors.push_back(measurements.list[row.measurement].error);
    }
    return_freed_memory(rows.size());
    ArrayList list;
    if (follows_jacobian)
      covariance = make_independent_covariance(list, comm, state, rows, jacobian);
    // Where rows are many, the preconditioner is seldom built, and can make the Jacobian again.
    if (measurements.sharing.spread) {
      covariance->observe_and_free(list, std::exchange(jacobian, {}));
    } else {
      covariance->observe(list, jacobian);
    }
    if (hybrid != nullptr) {
      hybrid->observe_members(list, make_jacobian(state, measurements.samples, linear.gradients,
                                                  rows, Columns::owned, Sigma::omitted));
    }
    return_freed_memory(rows.size());
    InnerLoop loop(sharing, *covariance, rows.size(), measurements.sharing);
    std::int64_t local_problems = 0;
    const auto precondition = [&] {
      monitor.enter_phase("preconditioning");
      if (measurements.sharing.spread) jacobian = held_jacobian();
      local_problems = loop.precondition(
          modes, find_local_problems(sharing, state, modes, measurements, rows, jacobian));
      monitor.enter_phase("minimising");
    };

    monitor.enter_phase("minimising");
    if (comm.any(!minimisations.solve(sharing, loop, departures, errors, precondition))) {
      fail_to_converge(comm, problem.solver, solution);
    }
    solution.local_problems = comm.sum(local_problems);

    monitor.enter_phase("computing increments");
    const Vector& weights = loop.control().weights;
    copy_to_device(weights, minimisations.weights());
    solution.increments.clear();
    const Increments added = hybrid != nullptr ? hybrid->spread_members(weights) : Increments();
    solution.increments =
        complete_increments(problem, partition, covariance->spread(weights), added);
  }
  balance_velocities(comm, state, solution.increments);
  if (problem.decomposition.independent) sum_histories(comm, solution);
  return solution;
}

std::function<Increments(std::uint64_t)> make_error_source(const Communicator& comm,
                                                           const Problem& problem,
                                                           const Partition& partition) {
  const std::shared_ptr covariance =
      make_covariance(comm, problem, partition, VerticalModes(problem), {});
  return [comm, &problem, &partition, covariance](std::uint64_t seed) {
    Increments errors = complete_increments(problem, partition, covariance->draw(seed));
    balance_velocities(comm, {problem, partition, errors}, errors);
    return errors;
  };
}

}  // namespace seiche::variational
