#include "modules/variational/kernels/minimise.hpp"

#include <KokkosBlas1_dot.hpp>
#include <cmath>
#include <deque>
#include <utility>

#include "core/base/lbfgs.hpp"

namespace seiche::variational {
namespace {

constexpr std::size_t lbfgs_memory = 8;

/// Collective. The inner product, over the rows of all ranks.
struct InnerProduct {
  const Quadratic& quadratic;

  double operator()(const Vector& a, const Vector& b) const {
    if (!quadratic.owned) return KokkosBlas::dot(a, b);
    const std::pair own{std::size_t{0}, *quadratic.owned};
    return quadratic.comm.sum(
        KokkosBlas::dot(Vector(Kokkos::subview(a, own)), Vector(Kokkos::subview(b, own))));
  }
  double operator()(const Control& a, const Control& b) const {
    return (*this)(a.weights, b.fitted);
  }
};

/// result = a x + b y. The result may be x or y.
void combine(const Vector& result, double a, const Vector& x, double b, const Vector& y) {
  for_each_index(
      "seiche::variational::combine", static_cast<std::int64_t>(result.size()),
      KOKKOS_LAMBDA(std::int64_t n) { result(n) = a * x(n) + b * y(n); });
}

void combine(const Control& result, double a, const Control& x, double b, const Control& y) {
  combine(result.weights, a, x.weights, b, y.weights);
  combine(result.fitted, a, x.fitted, b, y.fitted);
}

Vector make_vector(ArrayList& list, std::size_t rows) {
  return list.zeros<double>("search vector", rows);
}

struct ConjugateVectors {
  ConjugateVectors(ArrayList& list, std::size_t rows)
      : iterate(make_control(list, rows)),
        direction(make_control(list, rows)),
        towards(make_control(list, rows)),
        residual(make_vector(list, rows)),
        product(make_vector(list, rows)),
        preconditioned(make_vector(list, rows)) {}

  Control iterate, direction, towards;
  Vector residual, product, preconditioned;
};

/// A step, and the change that it made to the gradient.
struct Secant {
  Secant(ArrayList& list, std::size_t rows)
      : step(make_control(list, rows)), change(make_control(list, rows)) {}

  Control step, change;
  double curvature = 0;
};

/// What both methods share: the best control vector so far, and the test of convergence.
class Descent {
 public:
  Descent(ArrayList& list, const Quadratic& quadratic, const SolverOptions& options,
          const Control& control, const std::function<void(const Iterate&)>& observe)
      : quadratic_(quadratic),
        options_(options),
        control_(control),
        observe_(observe),
        residual_(make_vector(list, control.weights.size())),
        misfit_(make_vector(list, control.weights.size())),
        scale_(std::sqrt(inner(quadratic.departures, quadratic.departures))) {
    update_residual();
  }

  /// d - (I + G) w, which Kᵀ takes to the steepest descent.
  const Vector& residual() const { return residual_; }
  bool converged() const { return converged_; }

  /// Moves to the least cost along a direction, and returns the step.
  double search_along(const Control& direction) {
    const double curvature =
        inner(direction, direction) + inner(direction.fitted, direction.fitted);
    const double step = curvature > 0 ? inner(residual_, direction.fitted) / curvature : 0;
    combine(control_, 1, control_, step, direction);
    update_residual();
    return step;
  }

  /// Takes the square of a bound on the distance from the minimum. Collective.
  bool should_go_on(double squared_bound) {
    // One very precise observation fills the norm of d, which then says nothing of the others.
    const double size = inner(control_, control_);
    const double scale = std::min(scale_, 100 * std::sqrt(std::max(size, 1.0)));
    double bound = scale > 0 ? std::sqrt(std::abs(squared_bound)) / scale : 0;
    bound = quadratic_.comm.max(std::isnan(bound) ? unlimited : bound);
    observe_({size / 2, inner(misfit_, misfit_) / 2, bound});
    converged_ = bound <= options_.tolerance;
    return !converged_ && bound < unlimited && iterations_++ < options_.max_iterations;
  }

 private:
  void update_residual() {
    combine(misfit_, 1, quadratic_.departures, -1, control_.fitted);
    combine(residual_, 1, misfit_, -1, control_.weights);
  }

  template <class Vectors>
  double inner(const Vectors& a, const Vectors& b) const {
    return InnerProduct{quadratic_}(a, b);
  }

  const Quadratic& quadratic_;
  const SolverOptions& options_;
  const Control& control_;
  const std::function<void(const Iterate&)>& observe_;
  Vector residual_;
  Vector misfit_;
  double scale_;
  int iterations_ = 0;
  bool converged_ = false;
};

/// Solves (I + G) w = d. J need not fall along those iterates, so the control vector follows each
/// only as far as lowers it, and is never the worse of the two.
void conjugate_gradients(const Quadratic& quadratic, const Control& best, Descent& descent) {
  const InnerProduct inner{quadratic};
  const auto [iterate, direction, towards, residual, product, spare] =
      allocate<ConjugateVectors>(best.weights.size());
  const Vector preconditioned = quadratic.preconditioner ? spare : residual;
  combine(iterate, 1, best, 0, best);
  combine(residual, 1, descent.residual(), 0, residual);
  double last_energy = unlimited;
  double square = inner(residual, residual);
  while (descent.should_go_on(square)) {
    if (quadratic.preconditioner) quadratic.preconditioner(residual, preconditioned);
    const double energy = quadratic.preconditioner ? inner(residual, preconditioned) : square;
    combine(direction.weights, 1, preconditioned, energy / last_energy, direction.weights);
    last_energy = energy;
    quadratic.gram(direction.weights, direction.fitted);
    combine(product, 1, direction.weights, 1, direction.fitted);
    const double step = energy / inner(direction.weights, product);
    combine(iterate, 1, iterate, step, direction);
    combine(residual, 1, residual, -step, product);
    square = inner(residual, residual);
    combine(towards, 1, iterate, -1, best);
    descent.search_along(towards);
  }
}

void lbfgs(const Quadratic& quadratic, Descent& descent) {
  const InnerProduct inner{quadratic};
  ArrayList list;
  const std::size_t rows = descent.residual().size();
  const Control downhill{descent.residual(), make_vector(list, rows)};
  quadratic.gram(downhill.weights, downhill.fitted);
  std::deque<Secant> secants;
  while (descent.should_go_on(inner(downhill, downhill))) {
    const bool full = secants.size() > lbfgs_memory;
    Secant next = full ? secants.front() : Secant(list, rows);
    if (full) secants.pop_front();
    combine(next.change, 1, downhill, 0, downhill);
    combine(next.step, 1, downhill, 0, downhill);
    // From the identity, which is the Hessian wherever nothing is observed.
    apply_inverse_hessian(
        secants, inner,
        [](const Control& y, double a, const Control& x) { combine(y, 1, y, a, x); },
        [](const Control& /*vector*/) {}, next.step);
    combine(next.step, descent.search_along(next.step), next.step, 0, next.step);
    quadratic.gram(downhill.weights, downhill.fitted);
    combine(next.change, 1, next.change, -1, downhill);
    next.curvature = inner(next.step, next.change);
    if (next.curvature > 0) secants.push_back(next);
  }
}

}  // namespace

Control make_control(ArrayList& list, std::size_t rows) {
  return {make_vector(list, rows), make_vector(list, rows)};
}

void list_search_vectors(ArrayList& list, Method method, std::size_t rows) {
  make_control(list, rows);  // as many as a Descent has
  if (method == Method::conjugate_gradients) {
    const ConjugateVectors vectors(list, rows);
    return;
  }
  make_vector(list, rows);
  for (std::size_t n = 0; n <= lbfgs_memory; ++n) const Secant secant(list, rows);
}

bool minimise(const Quadratic& quadratic, const SolverOptions& options, const Control& control,
              const std::function<void(const Iterate&)>& observe) {
  ArrayList list;
  Descent descent(list, quadratic, options, control, observe);
  if (options.method == Method::lbfgs) {
    lbfgs(quadratic, descent);
  } else {
    conjugate_gradients(quadratic, control, descent);
  }
  return descent.converged();
}

}  // namespace seiche::variational
