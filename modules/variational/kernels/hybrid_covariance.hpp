// The covariance of hybrid 3D-EnVar (Hamill and Snyder 2000; Lorenc 2003):
//   B = Σ C Σ + weight / (N - 1) × the sum over the members of diag(x) L diag(x)
// where x is a member's deviation and L the localization. An iteration applies L once for each
// member, and only to the points that H looks at.
#pragma once

#include <memory>

#include "modules/variational/kernels/background_covariance.hpp"
#include "modules/variational/kernels/compressed_rows.hpp"
#include "modules/variational/method/ensemble.hpp"

namespace seiche::variational {

/// Σ does not scale the ensemble's part, and may be 0. So that part observes and spreads through
/// calls of its own, and `multiply` gives the sum.
class HybridCovariance final : public BackgroundCovariance {
 public:
  /// Collective. The problem, which has taken its ensemble, and the partition must outlive it.
  HybridCovariance(const Communicator& comm, const Problem& problem, const Partition& partition,
                   std::unique_ptr<BackgroundCovariance> fixed);

  void observe(ArrayList& list, const Jacobian& rows) override { fixed_->observe(list, rows); }
  void observe_and_free(ArrayList& list, Jacobian&& rows) override {
    fixed_->observe_and_free(list, std::move(rows));
  }
  /// Takes H itself, on the columns that the rank owns.
  void observe_members(ArrayList& list, const Jacobian& rows);
  void multiply(const Vector& weights, const Vector& share) const override;
  Increments spread(const Vector& weights) const override { return fixed_->spread(weights); }
  /// Collective. The ensemble's part of B Hᵀ × weights.
  Increments spread_members(const Vector& weights) const;
  Increments draw(std::uint64_t seed) const override { return fixed_->draw(seed); }
  double work() const override {
    return fixed_->work() + problem_.ensemble.members * localization_->work();
  }

  /// With a value for each observed point.
  struct Arrays {
    Arrays() = default;
    Arrays(ArrayList& list, std::size_t points, std::size_t rows, int members);
    Vector deviations;  ///< (member, point)
    Vector forcing, scaled, localized, sums;
    Vector of_rows;
  };

 private:
  const Problem& problem_;
  const Partition& partition_;
  const LocalizedEnsemble& ensemble_;
  std::unique_ptr<BackgroundCovariance> fixed_;
  std::unique_ptr<BackgroundCovariance> localization_;  // its rows are the observed points
  CompressedRows forward_;
  CompressedRows adjoint_;
  Arrays arrays_;
};

}  // namespace seiche::variational
