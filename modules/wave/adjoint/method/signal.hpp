// Filters, tapers and interpolation for evenly sampled series.
#pragma once

#include <array>
#include <span>
#include <vector>

#include "modules/earth/low_pass.hpp"

namespace seiche::wave::adjoint {

/// Butterworth's filter, forwards and backwards: a symmetric operator. `corner` is in cycles a
/// sample.
void filter_both_ways(std::span<double> values, double corner, int corners, earth::Pass pass);

/// For an adjoint force whose field is seen once in so many samples. The forward field has nothing
/// near half that rate, so what the force has there, from a window's edges, could only alias.
void cut_for_snapshots(std::vector<double>& force, double samples);

/// One between `begin` and `end`, and zero outside, with half a cosine over this share at each end.
double taper_at(double time, double begin, double end, double share);

/// What is done to data and synthetics alike, if there is a band: the trend is removed for a high
/// pass, the ends are tapered, and the series is filtered.
struct BandPass {
  /// In cycles a sample; zero for none.
  std::array<double, 2> corners = {};

  void apply(std::span<double> values) const;
  void apply_transposed(std::span<double> values) const;
};

/// The band-limited series at a place, in samples. `stretch` above 1 lowers the band so many times.
/// The series continues with its end values.
double interpolate(std::span<const double> values, double at, double stretch = 1);

/// The kernel of that interpolation, and its first two derivatives. It ends at `sinc_reach`.
std::array<double, 3> tapered_sinc(double x);
inline constexpr int sinc_reach = 24;

/// In samples, from the root mean square frequency; zero for a series of zeros.
double dominant_period(std::span<const double> values);

inline double inner_product(std::span<const double> a, std::span<const double> b) {
  double sum = 0;
  for (std::size_t i = 0; i < a.size(); ++i) sum += a[i] * b[i];
  return sum;
}

}  // namespace seiche::wave::adjoint
