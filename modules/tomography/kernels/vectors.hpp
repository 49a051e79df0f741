// The vector operations of LSQR (Paige and Saunders 1982, ACM Trans. Math. Softw. 8), each fused
// with the norm that follows it:
//   v = A^T u / beta - (beta / alpha) v,    u = A v / alpha - (alpha / beta) u,
//   x += (phi / rho) w,                     w = v / alpha - (theta / rho) w
// Pointers lead to device memory, sums are this rank's, and nothing waits.
#pragma once

#include <cstdint>

#include "core/layout/array_list.hpp"
#include "modules/tomography/solver/lsqr_options.hpp"

namespace seiche::tomography {

using Vector = Array<double>;

/// The result y of an operation is to become scale * result + keep * y.
struct Update {
  double scale = 1;
  double keep = 0;
  /// Receives the sum of the squares of the new y, unless it is null.
  double* square_sum = nullptr;
};

/// The next right vector of a bidiagonalisation, v = gain * metric * A^T u - keep * v.
struct Direction {
  double* v = nullptr;
  double gain = 0;
  double keep = 0;
  /// A part of A^T u that is known already, or null.
  const double* partial = nullptr;
  /// The squares of the columns' scales, or null for ones.
  const double* metric = nullptr;

  /// The new entry j, given the rest of A^T u.
  SEICHE_INLINE double next(std::int64_t j, double rest) const {
    if (partial != nullptr) rest += partial[j];
    if (metric != nullptr) rest *= metric[j];
    return gain * rest - keep * v[j];
  }
  /// What this value of entry j adds to the square of the norm.
  SEICHE_INLINE double square(std::int64_t j, double value) const {
    return metric != nullptr ? value * value / metric[j] : value * value;
  }
};

/// A T for each of the systems that iterate together. Vectors that they share are interleaved, as
/// (entry, system), with the systems padded to `width`.
template <class T>
struct PerSystem {
  T of[max_sweep_width] = {};
  int count = 0;

  SEICHE_INLINE int width() const { return sweep_width(count); }
};

using Directions = PerSystem<Direction>;

/// Calls body(Constant<width>{}) for a width of 1, 2, 4 or 8.
template <class Body>
void with_width(int width, const Body& body) {
  if (width == 1) body(Constant<1>{});
  if (width == 2) body(Constant<2>{});
  if (width == 4) body(Constant<4>{});
  if (width == 8) body(Constant<8>{});
}

/// Zeros. Vectors that are read side by side should have different `places`, which keep them out
/// of each other's sets in a CPU's cache.
Vector staggered_zeros(ArrayList& list, const std::string& label, std::int64_t count, int place);

/// Copies any contiguous values from the host to the part of `array` that begins at `offset`.
template <class T, class Values>
void copy_part(const Array<T>& array, const Values& values, std::int64_t offset) {
  const T* const first = values.data();
  seiche::detail::copy_to_device(array.data() + offset, first, values.size() * sizeof(T));
}

void set_to_zero(double* x, std::int64_t count);

/// Updates y with every `stride`-th value of x.
void update_vector(const double* x, int stride, double* y, std::int64_t count, Update update);

/// The sum of x^2.
void sum_squares(const double* x, std::int64_t count, double* total);

/// x += step * w, and then w = scale * v + keep * w.
void step_along(double* x, double step, double* w, const double* v, Update update,
                std::int64_t count);

/// Copies each system's vector into the interleaved y.
void interleave(const PerSystem<const double*>& x, double* y, std::int64_t count);

/// Updates each system of the interleaved y with that of x, and clears the padding. In place of the
/// updates' own addresses, `square_sums` receives a sum for each place of the width.
void update_interleaved(const double* x, double* y, std::int64_t count, PerSystem<Update> updates,
                        double* square_sums);

/// Finishes the directions with the interleaved `products`, and leaves the new v there too.
/// `square_sums` receives the sum of v^2 / metric for each place of the width.
void finish_directions(const Directions& directions, double* products, std::int64_t count,
                       double* square_sums);

}  // namespace seiche::tomography
