// Removes the error of leapfrog steps from sources and seismograms.
//
// With steps of dt, a medium answers at the frequency w as it truly does at (2 / dt) sin(w dt / 2).
// So a source is fed in with its frequencies warped one way, and a record is warped back. In time,
// with z = 2 t / dt and Bessel's functions J,
//   fed source at step n = integral of source(t) J_2n(z) dz,
//   true motion at t     = sum over n of record(n) (4 n / z) J_2n(z).
// Both kernels die out just beyond n = t / dt. On the other side they swing ever faster, and are
// faded out once they have passed the band that matters.
#pragma once

#include <cstdint>
#include <deque>
#include <vector>

namespace seiche::wave::spectral {

/// Weights for consecutive steps.
struct StepWeights {
  std::int64_t first = 0;
  std::vector<double> weights;

  std::int64_t end() const { return first + static_cast<std::int64_t>(weights.size()); }
  double at(std::int64_t step) const {
    return step >= first && step < end() ? weights[step - first] : 0;
  }
};

/// Times are in steps.
class TimeWarp {
 public:
  /// Passes frequencies up to at least twice `frequency`, which is in cycles a step.
  explicit TimeWarp(double frequency);

  /// How far beyond a time its motion needs the record.
  static double overrun(double time);

  /// The true motion at a time from its values at whole steps, or from those half a step later.
  StepWeights unwarp(double time, bool half_steps) const;

  /// What to feed in at a step, from a source's values at whole steps. Quick for ascending steps.
  StepWeights warp(std::int64_t step);

 private:
  /// By order.
  StepWeights faded_bessel(double z) const;

  /// Half the highest frequency passed, in radians a step.
  double band_;
  /// The kernels of consecutive times.
  std::deque<StepWeights> kernels_;
  std::int64_t first_kernel_ = 0;
};

}  // namespace seiche::wave::spectral
