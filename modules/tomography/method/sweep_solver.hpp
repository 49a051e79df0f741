// LSQR for several weights and right sides of one matrix, which share each read of it.
#pragma once

#include <memory>
#include <span>

#include "modules/tomography/method/set_up.hpp"

namespace seiche::tomography {

class DampedSystem;

struct RightSide {
  int member = 0;  ///< which of the problem's weights
  /// In place of the problem's, on all ranks or none: this rank's even_share of d, and the start
  /// over its columns.
  const std::vector<double>* data = nullptr;
  const std::vector<double>* start = nullptr;
};

/// Keeps a problem on the device. All calls are collective.
class SweepSolver {
 public:
  /// As many systems iterate together as the problem has weights, up to max_sweep_width.
  SweepSolver(const Communicator& comm, DampedProblem problem);
  ~SweepSolver();

  std::string layout() const;
  /// A solution's `misfit` is always that to the problem's own data.
  std::vector<Solution> solve(std::span<const RightSide> sides, const LsqrOptions& options,
                              Monitor& monitor = Monitor::silent());
  /// This rank's even_share of K x, from its columns of x.
  std::vector<double> multiply(const std::vector<double>& x);

 private:
  std::int64_t own_rows_;
  std::size_t width_;
  std::unique_ptr<DampedSystem> system_;
};

}  // namespace seiche::tomography
