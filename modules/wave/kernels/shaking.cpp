// Response spectra by the exact solution for an acceleration a that is linear between its samples.
// An oscillator's displacement x against the ground obeys
//   x'' + 2 damping w x' + w^2 x = -a,
// and its pseudo-acceleration is w^2 x. Peaks are those of the horizontal vector's length.
#include "modules/wave/kernels/shaking.hpp"

#include <complex>
#include <numbers>

#include "core/layout/array_list.hpp"

namespace seiche::wave {

/// With the pole p = w (-damping + i sqrt(1 - damping^2)), z' = p z + a has the pseudo-acceleration
/// as a multiple of its imaginary part. One interval turns z into decay z + before a0 + after a1.
struct Oscillator {
  Kokkos::complex<double> decay;
  Kokkos::complex<double> before;
  Kokkos::complex<double> after;
};

namespace {

Oscillator oscillator_of(double period, double damping, double interval) {
  const double rate = 2 * std::numbers::pi / period;
  const std::complex pole = rate * std::complex(-damping, std::sqrt(1 - damping * damping));
  const std::complex decay = std::exp(pole * interval);
  const std::complex after = ((decay - 1.0) / (pole * interval) - 1.0) / pole;
  const std::complex before = (decay - 1.0) / pole - after;
  const double scale = rate * rate / pole.imag();
  return {decay, scale * before, scale * after};
}

// The rows of a state: the last velocity and acceleration along x and y, and the peak; then for
// each oscillator z along x and y, and the peak.
constexpr int rows_each = 5;

void advance_oscillators(Array<double> state, Array<Oscillator> oscillators, const float* velocity,
                         std::int64_t points, double interval) {
  const auto count = static_cast<int>(oscillators.size());
  for_each_index(
      "seiche::wave::shaking", points, KOKKOS_LAMBDA(std::int64_t point) {
        double* row = state.data() + point;
        double before[2];
        double after[2];
        for (int axis = 0; axis < 2; ++axis) {
          before[axis] = row[(2 + axis) * points];
          after[axis] = (velocity[3 * point + axis] - row[axis * points]) / interval;
          row[axis * points] = velocity[3 * point + axis];
          row[(2 + axis) * points] = after[axis];
        }
        row[4 * points] = fmax(row[4 * points], after[0] * after[0] + after[1] * after[1]);
        for (int k = 0; k < count; ++k) {
          row += rows_each * points;
          const Oscillator o = oscillators(k);
          double squared = 0;
          for (int axis = 0; axis < 2; ++axis) {
            const Kokkos::complex<double> z =
                o.decay * Kokkos::complex<double>(row[axis * points], row[(2 + axis) * points]) +
                o.before * before[axis] + o.after * after[axis];
            row[axis * points] = z.real();
            row[(2 + axis) * points] = z.imag();
            squared += z.imag() * z.imag();
          }
          row[4 * points] = fmax(row[4 * points], squared);
        }
      });
}

/// Of a matrix with so many rows.
std::vector<double> transposed(const std::vector<double>& values, std::size_t rows) {
  std::vector<double> result(values.size());
  for (std::size_t i = 0; i < values.size(); ++i) {
    const std::size_t columns = values.size() / rows;
    result[i % columns * rows + i / columns] = values[i];
  }
  return result;
}

}  // namespace

struct Shaking::Arrays {
  std::size_t points;
  std::size_t rows;
  double interval;
  Array<double> state;  // (row, point); peaks are squared
  Array<Oscillator> oscillators;
};

Shaking::Shaking(std::size_t points, const Outputs& wanted, double interval) {
  std::vector<Oscillator> oscillators;
  for (const double period : wanted.response_periods)
    oscillators.push_back(oscillator_of(period, wanted.response_damping, interval));
  const std::size_t rows = record_size(wanted);
  arrays_ = std::make_unique<Arrays>(
      Arrays{points, rows, interval,
             to_device("seiche::wave::shaking", std::vector<double>(rows * points)),
             to_device("seiche::wave::oscillators", oscillators)});
}

Shaking::~Shaking() = default;

std::size_t Shaking::record_size(const Outputs& wanted) {
  return rows_each * (1 + wanted.response_periods.size());
}

void Shaking::observe(const float* velocity) {
  advance_oscillators(arrays_->state, arrays_->oscillators, velocity,
                      static_cast<std::int64_t>(arrays_->points), arrays_->interval);
}

std::vector<float> Shaking::peaks() const {
  const std::vector<double> all = records();
  std::vector<float> peaks(all.size() / rows_each);
  for (std::size_t i = 0; i < peaks.size(); ++i)
    peaks[i] = static_cast<float>(std::sqrt(all[rows_each * i + 4]));
  return peaks;
}

std::vector<double> Shaking::records() const {
  return transposed(to_host(arrays_->state), arrays_->rows);
}

void Shaking::write_records(const std::vector<double>& records) {
  copy_to_device(arrays_->state, transposed(records, arrays_->points));
}

}  // namespace seiche::wave
