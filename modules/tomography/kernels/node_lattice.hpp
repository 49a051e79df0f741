// A NodeGrid as kernels see it: in single precision, with places counted in spacings from the first
// node.
#pragma once

#include <algorithm>

#include "core/layout/pack.hpp"
#include "modules/tomography/first_arrivals.hpp"

namespace seiche::tomography::detail {

/// One value for each axis.
template <class T>
struct Triple {
  T along[3];

  SEICHE_INLINE T& operator[](int axis) { return along[axis]; }
  SEICHE_INLINE const T& operator[](int axis) const { return along[axis]; }
};

using Place = Triple<float>;

/// The Triple of value(axis).
template <class Value>
SEICHE_INLINE auto by_axis(const Value& value) {
  return Triple<decltype(value(0))>{{value(0), value(1), value(2)}};
}

/// The cell around a place, by its first node, and how far into it the place lies, from 0 to 1.
struct Cell {
  Triple<int> first;
  Place fraction;

  /// Bit a of `corner` says whether the corner is the farther one along axis a.
  SEICHE_INLINE Triple<int> node(int corner) const {
    return by_axis([&](int a) { return first[a] + (corner >> a & 1); });
  }
  SEICHE_INLINE float weight(int corner) const {
    const Place w = by_axis([&](int a) { return corner >> a & 1 ? fraction[a] : 1 - fraction[a]; });
    return w[0] * w[1] * w[2];
  }
};

struct NodeLattice {
  explicit NodeLattice(const NodeGrid& grid)
      : nodes{{grid.nodes[0], grid.nodes[1], grid.nodes[2]}},
        unit(std::min({grid.spacing.x, grid.spacing.y, grid.spacing.z})) {
    for (int a = 0; a < 3; ++a) spacing[a] = static_cast<float>(grid.spacing[a] / unit);
  }

  Triple<int> nodes;
  double unit;      ///< of length: the least spacing, m
  Place spacing{};  ///< in that unit

  SEICHE_INLINE int number(const Triple<int>& node) const {
    return node[0] + nodes[0] * (node[1] + nodes[1] * node[2]);
  }
  SEICHE_INLINE Place nearest_inside(const Place& place) const {
    return by_axis([&](int a) { return clamp(place[a], 0.0F, static_cast<float>(nodes[a] - 1)); });
  }
  /// For a place inside.
  SEICHE_INLINE Cell cell_at(const Place& place) const {
    const auto first =
        by_axis([&](int a) { return min(static_cast<int>(place[a]), nodes[a] - 2); });
    return {first, by_axis([&](int a) { return place[a] - static_cast<float>(first[a]); })};
  }
  SEICHE_INLINE float interpolate(const float* values, const Place& place) const {
    const Cell cell = cell_at(place);
    float sum = 0;
    SEICHE_UNROLL
    for (int c = 0; c < 8; ++c) sum += cell.weight(c) * values[number(cell.node(c))];
    return sum;
  }
  SEICHE_INLINE float distance(const Place& from, const Place& to) const {
    const Place d = by_axis([&](int a) { return (to[a] - from[a]) * spacing[a]; });
    return std::sqrt(d[0] * d[0] + d[1] * d[1] + d[2] * d[2]);
  }
};

SEICHE_INLINE Place place_of(const Triple<int>& node) {
  return by_axis([&](int a) { return static_cast<float>(node[a]); });
}

/// For a position that the grid contains.
inline Place place_in(const NodeGrid& grid, const Vec3& position) {
  Place place{};
  for (int a = 0; a < 3; ++a) {
    const double spacings = (position[a] - grid.origin[a]) / grid.spacing[a];
    place[a] = static_cast<float>(std::clamp(spacings, 0.0, grid.nodes[a] - 1.0));
  }
  return place;
}

}  // namespace seiche::tomography::detail
