// The account of each tracer's mass.
#pragma once

#include <cmath>
#include <vector>

namespace seiche::transport {

/// Running sums that keep their rounding errors, which over a long run would exceed the
/// transport's own.
struct RunningSums {
  explicit RunningSums(std::size_t count = 0) : rounded(count), lost(count) {}

  void add(std::size_t index, double term) {
    const double sum = rounded[index] + term;
    const double taken = sum - rounded[index];
    lost[index] += (rounded[index] - (sum - taken)) + (term - taken);
    rounded[index] = sum;
  }
  double operator[](std::size_t index) const { return rounded[index] + lost[index]; }

  std::vector<double> rounded;
  std::vector<double> lost;
};

/// How many seconds' worth of a steady emission is left `wait` after it has run for `length`.
inline double surviving_seconds(double length, double wait, double decay_rate) {
  if (decay_rate == 0) return length;
  return -std::expm1(-decay_rate * length) / decay_rate * std::exp(-decay_rate * wait);
}

/// In kg, for each tracer. It is kept from the rates and fluxes alone, so comparing it with the
/// tracers' masses checks the transport.
struct Budget {
  std::vector<double> initial;
  RunningSums emitted;
  RunningSums decayed;
  std::vector<double> dry_deposited = std::vector<double>(initial.size());
  std::vector<double> wet_deposited = dry_deposited;
  RunningSums outflow = RunningSums(initial.size());  ///< from regional winds

  double expected(std::size_t tracer) const {
    return initial[tracer] + emitted[tracer] - decayed[tracer] - dry_deposited[tracer] -
           wet_deposited[tracer] - outflow[tracer];
  }
};

}  // namespace seiche::transport
