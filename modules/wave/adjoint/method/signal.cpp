#include "modules/wave/adjoint/method/signal.hpp"

#include <algorithm>

namespace seiche::wave::adjoint {
namespace {

void remove_trend(std::span<double> values) {
  const auto n = static_cast<double>(values.size());
  const auto offset = [&](std::size_t i) { return static_cast<double>(i) - (n - 1) / 2; };
  double mean = 0;
  double slope = 0;
  for (std::size_t i = 0; i < values.size(); ++i) {
    mean += values[i] / n;
    slope += values[i] * offset(i) * 12 / (n * (n * n - 1));
  }
  for (std::size_t i = 0; i < values.size(); ++i) values[i] -= mean + slope * offset(i);
}

void taper_ends(std::span<double> values) {
  const auto last = static_cast<double>(values.size()) - 1;
  for (std::size_t i = 0; i < values.size(); ++i)
    values[i] *= taper_at(static_cast<double>(i), 0, last, 0.05);
}

/// With zeros after the series, in which the forward pass rings out.
void filter_padded(std::span<double> values, const std::array<double, 2>& corners) {
  constexpr int poles = 4;
  const double lowest = corners[0] > 0 ? corners[0] : corners[1];
  const auto padding = static_cast<std::size_t>(std::min(4 / lowest, 4.0 * values.size()));
  std::vector<double> padded(values.size() + 2 * padding);
  std::ranges::copy(values, &padded[padding]);
  for (const int direction : {0, 1}) {
    for (const int end : {0, 1}) {
      if (corners[end] > 0 && corners[end] < 0.5)
        filter_forwards(padded, corners[end], poles,
                        end == 0 ? earth::Pass::high : earth::Pass::low);
    }
    if (direction == 0) std::ranges::reverse(padded);
  }
  std::copy_n(padded.rbegin() + static_cast<std::ptrdiff_t>(padding), values.size(),
              values.begin());
}

}  // namespace

void filter_both_ways(std::span<double> values, double corner, int corners, earth::Pass pass) {
  for (int direction = 0; direction < 2; ++direction) {
    filter_forwards(values, corner, corners, pass);
    std::ranges::reverse(values);
  }
}

void cut_for_snapshots(std::vector<double>& force, double samples) {
  if (samples < 1.1) return;
  const std::size_t count = force.size();
  force.resize(count + static_cast<std::size_t>(20 * samples));
  filter_both_ways(force, 0.55 / std::max(samples, 1.2), 8, earth::Pass::low);
  force.resize(count);
}

double taper_at(double time, double begin, double end, double share) {
  const double inside = std::min(time - begin, end - time);
  const double ramp = share * (end - begin);
  if (inside < 0) return 0;
  return inside >= ramp ? 1 : (1 - std::cos(pi * inside / ramp)) / 2;
}

void BandPass::apply(std::span<double> values) const {
  if (corners[0] + corners[1] == 0) return;
  if (corners[0] > 0) remove_trend(values);
  taper_ends(values);
  filter_padded(values, corners);
}

void BandPass::apply_transposed(std::span<double> values) const {
  if (corners[0] + corners[1] == 0) return;
  filter_padded(values, corners);
  taper_ends(values);
  if (corners[0] > 0) remove_trend(values);
}

// Under a Gaussian, which keeps all derivatives smooth. The band is flat to 0.3 cycles a sample.
std::array<double, 3> tapered_sinc(double x) {
  constexpr double sharpness = 1.0 / 16;  // over the Gaussian's variance
  const double y = pi * x;
  std::array<double, 3> sinc = {1 - y * y / 6, -pi * y / 3, pi * pi * (y * y / 10 - 1.0 / 3)};
  if (std::abs(y) > 1e-3) {
    sinc[0] = std::sin(y) / y;
    sinc[1] = (std::cos(y) - sinc[0]) / x;
    sinc[2] = -pi * pi * sinc[0] - 2 * sinc[1] / x;
  }
  const double bell = std::exp(-sharpness * x * x / 2);
  const double slope = -sharpness * x;
  return {bell * sinc[0], bell * (sinc[1] + slope * sinc[0]),
          bell * (sinc[2] + 2 * slope * sinc[1] + (slope * slope - sharpness) * sinc[0])};
}

double interpolate(std::span<const double> values, double at, double stretch) {
  const std::int64_t last = std::ssize(values) - 1;
  const auto value = [&](std::int64_t i) { return values[std::clamp<std::int64_t>(i, 0, last)]; };
  if (stretch == 1 && std::abs(at - std::round(at)) < 1e-7) return value(std::llround(at));
  double sum = 0;
  const auto end = static_cast<std::int64_t>(at + sinc_reach * stretch);
  for (auto i = static_cast<std::int64_t>(std::ceil(at - sinc_reach * stretch)); i <= end; ++i)
    sum += tapered_sinc((at - static_cast<double>(i)) / stretch)[0] * value(i);
  return sum / stretch;
}

double dominant_period(std::span<const double> values) {
  double changes = 0;
  for (std::size_t i = 1; i < values.size(); ++i) changes += std::pow(values[i] - values[i - 1], 2);
  if (changes == 0) return 0;
  return pi / std::asin(std::min(std::sqrt(changes / inner_product(values, values)) / 2, 1.0));
}

}  // namespace seiche::wave::adjoint
