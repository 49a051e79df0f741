// The linearised equations for the model, the station terms and the events together:
//
//   minimise |W (K dx - r)|^2 + smoothing^2 |(damping - Laplacian) m|^2 + priors,
//
// where m is the whole anomaly and not the step, so that the rounds converge to one minimum. The
// priors of the layers, the terms and the events are rows below those of the data. An event's four
// unknowns are L^T times its step, with its own Cholesky factor L, which makes its columns
// orthonormal.
#pragma once

#include "modules/tomography/method/earthquakes/relocation.hpp"
#include "modules/tomography/method/sweep_solver.hpp"

namespace seiche::tomography {

/// All calls are collective. Vectors of unknowns are whole; those of rows are this rank's
/// even_share.
class JointSystem {
 public:
  /// `smoothings` has one for each system that is to iterate together.
  JointSystem(const Communicator& comm, const Survey& survey, const InversionOptions& options,
              const Estimate& estimate, const Misfit& misfit, std::array<Rays, 2> rays,
              std::vector<double> smoothings);

  /// The right side for which the estimate's values, plus the step, are the solution.
  const std::vector<double>& data() const { return data_; }
  /// Unit noise in the rows of the data; differences that share a path share its error.
  const std::vector<double>& noise() const { return noise_; }
  /// Over the rows of the data, without those of the priors.
  double dot(const std::vector<double>& a, const std::vector<double>& b) const;

  /// K x in the rows of the data, and zero below.
  std::vector<double> predict(std::span<const double> x);
  /// For each side, x and the iterations. A start is whole here.
  std::vector<Solution> solve(std::vector<RightSide> sides);

  /// Takes the estimate to a solution, as far as one linear step can be trusted.
  void advance(const std::vector<double>& x, Estimate& estimate) const;

 private:
  std::vector<double> own_part(std::span<const double> x) const;

  Communicator comm_;
  const Survey& survey_;
  LsqrOptions lsqr_;
  std::vector<EventEquations> events_;
  IndexRange own_columns_;
  std::int64_t own_data_rows_ = 0;
  std::vector<double> data_;
  std::vector<double> noise_;
  std::optional<SweepSolver> solver_;
};

}  // namespace seiche::tomography
