// The covariance of the background's errors, B = Σ C Σ, as the minimiser sees it from the space of
// the observations. Σ, the standard deviations, is in the Jacobian's weights and is applied to the
// results by the caller, so an implementation holds C: correlations, or EOFs in variables' units.
#pragma once

#include <cstdint>
#include <memory>

#include "core/layout/array_list.hpp"
#include "core/parallel/communicator.hpp"
#include "modules/variational/method/jacobian.hpp"

namespace seiche::variational {

using Vector = Array<double>;

/// to = own × to + other × from.
inline void blend(double own, const Vector& to, double other, const Vector& from) {
  for_each_index(
      "seiche::variational::blend", static_cast<std::int64_t>(to.size()),
      KOKKOS_LAMBDA(std::int64_t n) { to(n) = own * to(n) + other * from(n); });
}

/// All calls are collective, unless their list only counts. Vectors have an entry for each row of
/// the Jacobian, and `weights` are the same on all ranks that hold a row.
class BackgroundCovariance {
 public:
  BackgroundCovariance() = default;
  BackgroundCovariance(const BackgroundCovariance&) = delete;
  BackgroundCovariance& operator=(const BackgroundCovariance&) = delete;
  virtual ~BackgroundCovariance() = default;

  /// Takes H Σ for the calls that follow, in place of any earlier one.
  virtual void observe(ArrayList& list, const Jacobian& rows) = 0;
  /// The same, but it may free them early.
  virtual void observe_and_free(ArrayList& list, Jacobian&& rows) { observe(list, rows); }
  /// This rank's share of H B Hᵀ × weights. The caller sums the shares.
  virtual void multiply(const Vector& weights, const Vector& share) const = 0;
  /// C Σ Hᵀ × weights on this rank's regions. Balanced and auxiliary variables are left empty, and
  /// dry points may hold anything.
  virtual Increments spread(const Vector& weights) const = 0;
  /// Likewise, a draw from C. It needs no rows.
  virtual Increments draw(std::uint64_t seed) const = 0;
  /// About how many values this rank passes through a filter in `multiply`.
  virtual double work() const = 0;
};

}  // namespace seiche::variational
