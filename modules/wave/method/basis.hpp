// Dense operations on Bernstein polynomials, for set-up and output.
#pragma once

#include <functional>
#include <vector>

#include "modules/wave/method/tetrahedron.hpp"

namespace seiche::wave {

/// Each polynomial of this degree at a point.
std::vector<double> basis_values(int degree, const Barycentric& at);

/// Their derivatives along a direction in which the barycentric coordinates change at these rates.
std::vector<double> basis_slopes(int degree, const Barycentric& at, const Barycentric& rates);

/// Gauss' nodes, rising from 0 to 1, and their weights.
std::vector<std::pair<double, double>> gauss_rule(int points);

struct QuadraturePoint {
  Barycentric at;
  double weight;
};

/// For means over a tetrahedron: Gauss' rule with so many points along each axis of a cube that is
/// collapsed onto it. It is exact up to the degree 2 * points - 3.
std::vector<QuadraturePoint> tetrahedron_rule(int points);

/// A positive definite matrix, as L times its transpose.
class Cholesky {
 public:
  /// Asks for entry(i, j) with j <= i.
  Cholesky(int size, const std::function<double(int, int)>& entry);

  /// Row by row, with its zeros.
  const std::vector<double>& lower_factor() const { return factor_; }
  std::vector<double> solve(std::vector<double> right) const;

 private:
  int size_;
  std::vector<double> factor_;
};

/// The means over a tetrahedron of the products of the polynomials. Solving gives the coefficients
/// of the polynomial whose products with the basis have the given means.
struct MassMatrix : Cholesky {
  explicit MassMatrix(int degree);
};

}  // namespace seiche::wave
