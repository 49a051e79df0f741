#pragma once

#include <array>
#include <vector>

namespace seiche::wave::fault {

/// Barycentric coordinates on a face.
using OnFace = std::array<double, 3>;

/// The points at which friction is solved: a symmetric rule that is exact up to twice the order.
struct FaceRule {
  explicit FaceRule(int order);

  int degree;  // of the fields
  std::vector<OnFace> points;
  /// They add up to 1.
  std::vector<double> weights;

  int size() const { return static_cast<int>(points.size()); }
  int nearest(const OnFace& at) const;
  /// (coefficient, point): the polynomial of degree n that is nearest to values at the points.
  std::vector<double> projection(int n) const;
  /// What each point's value adds to that polynomial at a place.
  std::vector<double> weights_at(const OnFace& at, int n) const;
  /// (point, degree, coefficient): each polynomial of each degree, and after the last point, its
  /// mean.
  std::vector<double> evaluation() const;
};

}  // namespace seiche::wave::fault
