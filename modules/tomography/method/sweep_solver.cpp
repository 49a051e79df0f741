#include "modules/tomography/method/sweep_solver.hpp"

#include <map>

#include "modules/tomography/kernels/damped_system.hpp"

namespace seiche::tomography {
namespace {

Vector unknowns_on_device(const OperatorShape& shape, const std::vector<double>& x) {
  Vector vector = make_array<double>("seiche::tomography::x", shape.columns + shape.ghosts);
  copy_to_device(vector, x);
  return vector;
}

}  // namespace

SweepSolver::SweepSolver(const Communicator& comm, DampedProblem problem)
    : own_rows_(std::ssize(problem.data)),
      width_(std::min<std::size_t>(problem.weights.size(), max_sweep_width)),
      system_(std::make_unique<DampedSystem>(comm, std::move(problem))) {}

SweepSolver::~SweepSolver() = default;

std::string SweepSolver::layout() const { return system_->layout(); }

std::vector<Solution> SweepSolver::solve(std::span<const RightSide> sides,
                                         const LsqrOptions& options, Monitor& monitor) {
  std::vector<Solution> solutions(sides.size());
  // A system that has converged makes room for the next, or lets the others sweep more narrowly.
  std::map<std::size_t, Lsqr> active;
  for (std::size_t next = 0; next < sides.size() || !active.empty();) {
    for (; next < sides.size() && active.size() < width_; ++next) {
      const RightSide& side = sides[next];
      LeastSquares problem = system_->least_squares(side.member);
      if (side.data != nullptr) copy_to_device(problem.b, *side.data);
      if (side.start != nullptr) problem.start = unknowns_on_device(system_->shape(), *side.start);
      active.try_emplace(next, *system_, std::move(problem), options);
    }
    std::vector<Lsqr*> solvers;
    solvers.reserve(active.size());
    for (auto& [index, solver] : active) solvers.push_back(&solver);
    Lsqr::step(*system_, solvers);

    auto done = static_cast<double>(next - active.size());
    for (auto entry = active.begin(); entry != active.end();) {
      const auto& [index, solver] = *entry;
      done += solver.progress();
      if (!solver.running()) solutions[index] = system_->evaluate(sides[index].member, solver);
      entry = solver.running() ? std::next(entry) : active.erase(entry);
    }
    monitor.progress("LSQR", done / static_cast<double>(sides.size()));
  }
  return solutions;
}

std::vector<double> SweepSolver::multiply(const std::vector<double>& x) {
  const Vector y = make_array<double>("seiche::tomography::y", system_->shape().rows);
  system_->add_product(0, 1, unknowns_on_device(system_->shape(), x), y);
  return to_host(y, 0, own_rows_);
}

}  // namespace seiche::tomography
