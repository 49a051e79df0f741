#include "modules/wave/method/basis.hpp"

#include <numbers>
#include <utility>

#include "modules/wave/kernels/bernstein.hpp"

namespace seiche::wave {
namespace {

double factorial(int n) { return n <= 1 ? 1 : n * factorial(n - 1); }

double multinomial(const MultiIndex& a) {
  return factorial(a[0] + a[1] + a[2] + a[3]) /
         (factorial(a[0]) * factorial(a[1]) * factorial(a[2]) * factorial(a[3]));
}

/// Multiplies a polynomial of degree - 1 by the linear one with these coefficients.
std::vector<double> times_linear(const std::vector<double>& lower, int degree,
                                 const Barycentric& linear) {
  std::vector<double> product(cell_size(degree));
  for (int i = 0; i < cell_size(degree - 1); ++i) {
    const MultiIndex a = cell_index(degree - 1, i);
    for (int v = 0; v < 4; ++v) product[cell_number(a.shifted(v, 1))] += linear[v] * lower[i];
  }
  return product;
}

// A product of two is a multiple of one of twice the degree, and all those have the same mean.
double mean_product(int degree, int i, int j) {
  const MultiIndex a = cell_index(degree, i);
  const MultiIndex b = cell_index(degree, j);
  const MultiIndex sum{{a[0] + b[0], a[1] + b[1], a[2] + b[2], a[3] + b[3]}};
  return multinomial(a) * multinomial(b) / multinomial(sum) / cell_size(2 * degree);
}

}  // namespace

// By Newton's method on Legendre's polynomial.
std::vector<std::pair<double, double>> gauss_rule(int points) {
  std::vector<std::pair<double, double>> rule;
  for (int i = 0; i < points; ++i) {
    double x = std::cos(std::numbers::pi * (i + 0.75) / (points + 0.5));
    double slope = 0;
    for (int iteration = 0; iteration < 6; ++iteration) {
      double value = 1;
      double last = 0;
      for (int n = 1; n <= points; ++n)
        last = std::exchange(value, ((2 * n - 1) * x * value - (n - 1) * last) / n);
      slope = points * (x * value - last) / (x * x - 1);
      x -= value / slope;
    }
    rule.emplace_back((1 - x) / 2, 1 / ((1 - x * x) * slope * slope));
  }
  return rule;
}

// The polynomials are the terms of (l0 + l1 + l2 + l3)^degree.
std::vector<double> basis_values(int degree, const Barycentric& at) {
  if (degree == 0) return {1};
  return times_linear(basis_values(degree - 1, at), degree, at);
}

std::vector<double> basis_slopes(int degree, const Barycentric& at, const Barycentric& rates) {
  if (degree == 0) return {0};
  std::vector<double> slopes = times_linear(basis_values(degree - 1, at), degree, rates);
  for (double& slope : slopes) slope *= degree;
  return slopes;
}

std::vector<QuadraturePoint> tetrahedron_rule(int points) {
  const auto rule = gauss_rule(points);
  std::vector<QuadraturePoint> all;
  for (const auto& [a, first] : rule) {
    for (const auto& [y, second] : rule) {
      for (const auto& [z, third] : rule) {
        const double b = (1 - a) * y;
        const double rest = 1 - a - b;
        all.push_back(
            {{a, b, rest * z, rest * (1 - z)}, 6 * first * second * third * (1 - a) * rest});
      }
    }
  }
  return all;
}

Cholesky::Cholesky(int size, const std::function<double(int, int)>& entry)
    : size_(size), factor_(size_ * size_) {
  for (int i = 0; i < size_; ++i) {
    for (int j = 0; j <= i; ++j) {
      double rest = entry(i, j);
      for (int k = 0; k < j; ++k) rest -= factor_[i * size_ + k] * factor_[j * size_ + k];
      factor_[i * size_ + j] = i == j ? std::sqrt(rest) : rest / factor_[j * size_ + j];
    }
  }
}

std::vector<double> Cholesky::solve(std::vector<double> right) const {
  for (int i = 0; i < size_; ++i) {
    for (int k = 0; k < i; ++k) right[i] -= factor_[i * size_ + k] * right[k];
    right[i] /= factor_[i * size_ + i];
  }
  for (int i = size_ - 1; i >= 0; --i) {
    for (int k = i + 1; k < size_; ++k) right[i] -= factor_[k * size_ + i] * right[k];
    right[i] /= factor_[i * size_ + i];
  }
  return right;
}

MassMatrix::MassMatrix(int degree)
    : Cholesky(cell_size(degree), [degree](int i, int j) { return mean_product(degree, i, j); }) {}

}  // namespace seiche::wave
