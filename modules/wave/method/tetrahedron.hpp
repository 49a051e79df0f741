// Places are in metres: x east, y north, z up.
#pragma once

#include <array>
#include <cmath>

#include "core/geometry/bounds.hpp"

namespace seiche::wave {

/// Orders vertices along a direction that no mesh is aligned with. Two elements then list the
/// corners of a face alike, whatever the file's numbering, and so do faces that differ by a
/// translation.
inline bool comes_before(Vec3 a, Vec3 b) {
  return dot(a - b, {1, 0.7548776662466927, 0.5698402909980532}) < 0;
}

using Triangle = std::array<Vec3, 3>;
using Barycentric = std::array<double, 4>;

inline Vec3 centre_of(const Triangle& corners) {
  return (1.0 / 3) * (corners[0] + corners[1] + corners[2]);
}

struct Tetrahedron {
  std::array<Vec3, 4> corners;

  Vec3 centre() const { return 0.25 * (corners[0] + corners[1] + corners[2] + corners[3]); }
  Vec3 edge(int to) const { return corners[to] - corners[0]; }
  double signed_volume() const { return dot(edge(1), cross(edge(2), edge(3))) / 6; }
  double volume() const { return std::abs(signed_volume()); }

  Bounds bounds() const {
    Bounds box;
    for (const Vec3& corner : corners) box.include(corner);
    return box;
  }

  /// Face f lies opposite corner f.
  Triangle face(int f) const {
    return {corners[f < 1 ? 1 : 0], corners[f < 2 ? 2 : 1], corners[f < 3 ? 3 : 2]};
  }

  /// Of the barycentric coordinates: each points from a face inwards, and is 1 / height long.
  std::array<Vec3, 4> gradients() const {
    const double scale = 1 / (6 * signed_volume());
    const Vec3 a = scale * cross(edge(2), edge(3));
    const Vec3 b = scale * cross(edge(3), edge(1));
    const Vec3 c = scale * cross(edge(1), edge(2));
    return {-1 * (a + b + c), a, b, c};
  }

  Vec3 point(const Barycentric& at) const {
    return at[0] * corners[0] + at[1] * corners[1] + at[2] * corners[2] + at[3] * corners[3];
  }
  Barycentric barycentric(Vec3 point) const {
    const auto slopes = gradients();
    Barycentric weights{1, 0, 0, 0};
    for (int v = 0; v < 4; ++v) weights[v] += dot(slopes[v], point - corners[0]);
    return weights;
  }

  /// The heights, added as inverse squares: half the height of a regular tetrahedron.
  double thickness() const {
    double sum = 0;
    for (const Vec3& slope : gradients()) sum += dot(slope, slope);
    return 1 / std::sqrt(sum);
  }

  double mean_edge() const {
    double sum = 0;
    for (int a = 0; a < 4; ++a) {
      for (int b = 0; b < a; ++b) sum += norm(corners[a] - corners[b]);
    }
    return sum / 6;
  }
};

}  // namespace seiche::wave
