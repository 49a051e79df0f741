// The inner loop of incremental 3D-Var: the linearised problem on the device, as the operator
//   G = R^(-1/2) H B Hᵀ R^(-1/2)
// and a preconditioner for I + G.
#pragma once

#include <optional>

#include "modules/variational/kernels/minimise.hpp"
#include "modules/variational/kernels/schwarz.hpp"

namespace seiche::variational {

/// Collective. The one that the partition was made for. Its arguments must outlive it, but the
/// modes. Independent subdomains without tiles take make_independent_covariance instead.
std::unique_ptr<BackgroundCovariance> make_covariance(const Communicator& comm,
                                                      const Problem& problem,
                                                      const Partition& partition,
                                                      const Modes& modes,
                                                      std::span<const Row> rows);

/// Each has an entry for every row of the Jacobian.
struct RowVectors {
  RowVectors(ArrayList& list, std::size_t rows);
  Vector errors, inverse_errors, departures, scaled;
  Control control;
};

class InnerLoop {
 public:
  /// `comm` holds the ranks that share the rows: all, or this one if analyses are independent.
  /// The covariance has observed them.
  InnerLoop(const Communicator& comm, const BackgroundCovariance& covariance, std::size_t rows,
            RowSharing sharing = {});

  /// Collective. The iterations that take about as long as building the preconditioner.
  int iterations_worth_preconditioner() const;
  /// Builds it, and returns the number of this rank's local problems.
  std::int64_t precondition(const Modes& modes, const LocalProblems& problems);

  /// One number a row in each vector. The result must not outlive this object or the next call.
  Quadratic quadratic(const std::vector<double>& departures, const std::vector<double>& errors);

  /// Room for the minimiser's result; zeros at first.
  const Control& control() const { return rows_.control; }

 private:
  void sum_over_ranks(const Vector& values) const;

  Communicator comm_;
  RowSharing sharing_;
  const BackgroundCovariance& covariance_;
  std::optional<Schwarz> schwarz_;
  RowVectors rows_;
};

}  // namespace seiche::variational
