#include "modules/wave/adjoint/method/misfits.hpp"

#include <algorithm>
#include <complex>

#include "modules/wave/adjoint/method/signal.hpp"

namespace seiche::wave::adjoint {
namespace {

/// The sum of s(t) d(t + lag).
double correlation_at(std::span<const double> s, std::span<const double> d, std::int64_t lag) {
  const auto apart = static_cast<std::size_t>(std::abs(lag));
  if (apart >= s.size()) return 0;
  return lag >= 0 ? inner_product(d.subspan(apart), s) : inner_product(s.subspan(apart), d);
}

/// Coarsely at first, so that a finely sampled window costs little.
std::int64_t best_lag(std::span<const double> s, std::span<const double> d) {
  const double period = std::min(dominant_period(s), dominant_period(d));
  const std::int64_t stride = std::max<std::int64_t>(1, static_cast<std::int64_t>(period / 64));
  std::pair<double, std::int64_t> best = {correlation_at(s, d, 0), 0};
  const auto search = [&](std::int64_t middle, std::int64_t reach, std::int64_t step) {
    for (std::int64_t lag = middle - reach; lag <= middle + reach; lag += step)
      best = std::max(best, {correlation_at(s, d, lag), lag});
  };
  search(0, std::ssize(s) - 1, stride);
  search(best.second, stride - 1, 1);
  return best.second;
}

}  // namespace

Differentiated waveform_misfit(std::span<const double> predicted, std::span<const double> observed,
                               double interval) {
  Differentiated misfit{0, std::vector<double>(predicted.size())};
  for (std::size_t i = 0; i < predicted.size(); ++i) {
    misfit.slopes[i] = interval * (predicted[i] - observed[i]);
    misfit.value += misfit.slopes[i] * (predicted[i] - observed[i]) / 2;
  }
  return misfit;
}

Delay find_delay(std::span<const double> predicted, std::span<const double> observed,
                 double interval) {
  Delay delay{{0, std::vector<double>(predicted.size())}};
  const double norms =
      std::sqrt(inner_product(predicted, predicted)) * std::sqrt(inner_product(observed, observed));
  if (norms == 0) return delay;
  const std::int64_t first = best_lag(predicted, observed) - sinc_reach;
  std::array<double, 2 * sinc_reach + 1> near{};
  for (int k = 0; k < std::ssize(near); ++k)
    near[k] = correlation_at(predicted, observed, first + k);
  // Newton's method on the interpolated correlation's slope.
  double at = sinc_reach;
  std::array<double, 3> curve{};
  for (int iteration = 0; iteration < 8; ++iteration) {
    curve = {};
    for (int k = 0; k < std::ssize(near); ++k) {
      const std::array<double, 3> weights = tapered_sinc(at - k);
      for (int order = 0; order < 3; ++order) curve[order] += weights[order] * near[k];
    }
    if (!(curve[2] < 0)) return delay;
    at = std::clamp(at - curve[1] / curve[2], sinc_reach - 1.0, sinc_reach + 1.0);
  }
  delay.seconds.value = (static_cast<double>(first) + at) * interval;
  delay.correlation = curve[0] / norms;
  const std::int64_t count = std::ssize(predicted);
  for (int k = 0; k < std::ssize(near); ++k) {
    const double weight = -interval * tapered_sinc(at - k)[1] / curve[2];
    const std::int64_t lag = first + k;
    for (std::int64_t t = std::max<std::int64_t>(0, -lag); t < std::min(count, count - lag); ++t)
      delay.seconds.slopes[t] += weight * observed[t + lag];
  }
  return delay;
}

Differentiated phase_misfit(std::span<const double> predicted, std::span<const double> observed) {
  using Complex = std::complex<double>;
  const std::int64_t count = std::ssize(predicted);
  Differentiated misfit{0, std::vector<double>(count)};
  // The Gaussian's width is the data's dominant period, so that it does not move with the model.
  const double width = std::min(dominant_period(observed), 1.0 * count);
  if (width == 0) return misfit;
  const auto reach = static_cast<std::int64_t>(4 * width);
  const std::int64_t hop = std::max<std::int64_t>(1, std::llround(width / 2));
  double agreeing = 0;  // the sum of Re(S D*)
  double all = 0;       // of |S| |D|
  std::vector<double> agreeing_slopes(count);
  std::vector<double> all_slopes(count);
  std::vector<Complex> wave(2 * reach + 1);
  for (int f = 1; f <= 24 && f < 3 * width; ++f) {
    for (std::int64_t i = -reach; i <= reach; ++i) {
      const double t = static_cast<double>(i) / width;
      wave[i + reach] = std::polar(std::exp(-t * t / 2), -2 * pi * t * f / 6);
    }
    for (std::int64_t centre = -2 * hop; centre < count + 2 * hop; centre += hop) {
      const std::int64_t begin = std::max<std::int64_t>(0, centre - reach);
      const std::int64_t end = std::min(count, centre + reach + 1);
      Complex s;
      Complex d;
      for (std::int64_t t = begin; t < end; ++t) {
        s += predicted[t] * wave[t - centre + reach];
        d += observed[t] * wave[t - centre + reach];
      }
      if (std::abs(s) == 0) continue;
      agreeing += (s * std::conj(d)).real();
      all += std::abs(s) * std::abs(d);
      const Complex along = std::abs(d) / std::abs(s) * s;
      for (std::int64_t t = begin; t < end; ++t) {
        const Complex w = wave[t - centre + reach];
        agreeing_slopes[t] += w.real() * d.real() + w.imag() * d.imag();
        all_slopes[t] += w.real() * along.real() + w.imag() * along.imag();
      }
    }
  }
  if (all == 0) return misfit;
  misfit.value = 1 - agreeing / all;
  for (std::int64_t t = 0; t < count; ++t)
    misfit.slopes[t] = (agreeing / all * all_slopes[t] - agreeing_slopes[t]) / all;
  return misfit;
}

}  // namespace seiche::wave::adjoint
