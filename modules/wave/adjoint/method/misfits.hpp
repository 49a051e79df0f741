// The misfits of one window, with their exact derivatives. With s predicted and d observed, both
// tapered by the window:
//   waveform  1/2 integral of (s - d)^2
//   delay     1/2 T^2, where T maximises the integral of s(t) d(t + T) (Luo and Schuster 1991)
//   phase     the mean of 1 - cos(arg S - arg D) over the Gabor transforms S and D, weighted by
//             |S| |D| (after Fichtner and others 2008, Geophys. J. Int. 175)
#pragma once

#include <span>
#include <vector>

namespace seiche::wave::adjoint {

/// A number, and its derivative for each predicted sample.
struct Differentiated {
  double value = 0;
  std::vector<double> slopes = {};
};

Differentiated waveform_misfit(std::span<const double> predicted, std::span<const double> observed,
                               double interval);

struct Delay {
  /// Observed less predicted, refined between the samples.
  Differentiated seconds;
  double correlation = 0;
};

/// Zero if either series is.
Delay find_delay(std::span<const double> predicted, std::span<const double> observed,
                 double interval);

Differentiated phase_misfit(std::span<const double> predicted, std::span<const double> observed);

}  // namespace seiche::wave::adjoint
