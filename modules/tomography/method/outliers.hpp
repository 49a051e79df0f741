// Robust statistics of residuals that are spread over ranks.
#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <vector>

#include "core/parallel/communicator.hpp"

namespace seiche::tomography {

/// In standard deviations of the noise.
inline constexpr double default_outlier_threshold = 5;

/// The standard deviation of Gaussian noise over its median magnitude.
inline constexpr double deviation_per_median = 1.4826;

/// What multiplies the square of a residual of z standard deviations: nearly 1 up to a third of the
/// threshold, a ninth at it, and so little beyond that a gross error has no influence.
inline double outlier_weight(double z, double threshold) {
  const double square = z * z / (0.36 * threshold * threshold);
  return 1 / (1 + square * square);
}

/// Counts magnitudes in bins 2% wide, for medians that need no sort and are the same on any ranks.
class MagnitudeHistograms {
 public:
  explicit MagnitudeHistograms(int groups = 1);

  void add(double value, int group = 0);
  /// Collective. Adds the counts of all ranks.
  void combine(const Communicator& comm) { comm.reduce(counts_, Communicator::Reduction::sum); }
  std::int64_t count(int group = 0) const;
  /// Zero for an empty group.
  double median(int group = 0) const;

 private:
  std::vector<std::int64_t> counts_;
};

/// The root mean squares of residuals before and after an inversion, without the mispicks.
class ResidualSums {
 public:
  void add(double before, double after, bool mispick);
  /// Collective.
  void combine(const Communicator& comm) { comm.reduce(sums_, Communicator::Reduction::sum); }

  bool empty() const { return sums_[0] == 0; }
  std::int64_t mispicks() const { return static_cast<std::int64_t>(sums_[3] - sums_[0]); }
  double before() const { return rms(1); }
  double after() const { return rms(2); }
  /// Those two, and the same with the mispicks.
  std::string describe() const;

 private:
  double rms(std::size_t place) const;

  std::array<double, 6> sums_{};  // the count and two sums of squares; again with the mispicks
};

}  // namespace seiche::tomography
