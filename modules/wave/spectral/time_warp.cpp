#include "modules/wave/spectral/time_warp.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>
#include <utility>

namespace seiche::wave::spectral {

TimeWarp::TimeWarp(double frequency) : band_(std::min(2 * std::numbers::pi * frequency, 0.4)) {}

// There the kernel has fallen to about 1e-5.
double TimeWarp::overrun(double time) { return 2 + 2.4 * std::cbrt(2 * time); }

// Miller's recurrence downwards, scaled so that J_0 + 2 J_2 + 2 J_4 + ... = 1.
StepWeights TimeWarp::faded_bessel(double z) const {
  if (z < 1e-6) return {0, {1, 0}};
  const double width = 2 * (std::cbrt(z / 2) + std::sqrt(z * band_));
  const double middle = z * std::cos(band_) - 3 * width;
  const auto first = std::max<std::int64_t>(0, std::llround(middle - 3.5 * width));
  const auto last = static_cast<std::int64_t>(z + 2 * overrun(z / 2));
  StepWeights bessel{first, std::vector<double>(last + 1 - first)};
  double above = 0;
  double value = 1;
  double sum = 0;
  for (auto order = last + 4 + static_cast<std::int64_t>(3 * std::cbrt(z)); order >= first;
       --order) {
    const auto nu = static_cast<double>(order);
    const double fade = nu > middle + 4.5 * width ? 1 : std::erfc((middle - nu) / width) / 2;
    if (order <= last) bessel.weights[order - first] = fade * value;
    if (order % 2 == 0) sum += (order == 0 ? 1 : 2) * (first == 0 ? 1 : fade) * value;
    above = std::exchange(value, 2 * nu / z * value - above);
  }
  for (double& weight : bessel.weights) weight /= sum;
  return bessel;
}

StepWeights TimeWarp::unwarp(double time, bool half_steps) const {
  const StepWeights bessel = faded_bessel(2 * time);
  const int odd = half_steps ? 1 : 0;
  StepWeights steps{(bessel.first + 1 - odd) / 2, {}};
  for (std::int64_t order = 2 * steps.first + odd; order < bessel.end(); order += 2)
    steps.weights.push_back(static_cast<double>(order) / time * bessel.at(order));
  return steps;
}

StepWeights TimeWarp::warp(std::int64_t step) {
  const std::int64_t order = 2 * step;
  const auto time = static_cast<double>(step);
  const auto first = std::max<std::int64_t>(0, std::llround(time - overrun(time) - 1));
  if (first < first_kernel_ || first > first_kernel_ + std::ssize(kernels_)) kernels_.clear();
  for (; !kernels_.empty() && first_kernel_ < first; ++first_kernel_) kernels_.pop_front();
  first_kernel_ = first;
  StepWeights row{first, {}};
  for (std::int64_t i = 0;; ++i) {
    if (i == std::ssize(kernels_))
      kernels_.push_back(faded_bessel(2 * static_cast<double>(first + i)));
    if (kernels_[i].first > order) break;
    row.weights.push_back(kernels_[i].at(order));
  }
  // A constant stays exactly what it is.
  const double sum = std::accumulate(row.weights.begin(), row.weights.end(), 0.0);
  for (double& weight : row.weights) weight /= sum;
  return row;
}

}  // namespace seiche::wave::spectral
