// What the halo holds beyond the edges of a grid that is not periodic.
#pragma once

#include <cstdint>
#include <functional>

#include "core/layout/structured_field.hpp"

namespace seiche::stencil {

/// West and east are the low and the high end of i; south and north those of j.
enum class Side : std::uint8_t { west, east, south, north };

/// A point of the halo beyond an edge.
struct EdgePoint {
  Offset at;       ///< In the field's own indices, like the next two
  Offset nearest;  ///< The last point inside the grid
  Offset mirror;   ///< As far inside the edge as `at` is outside
  Offset global;   ///< `at` in the indices of the whole grid
};

/// The halo points of one block beyond one side of the grid.
struct Edge {
  Box points;
  Offset outward;
  Offset last;    ///< Its component along `outward` is that of the last point inside
  Offset origin;  ///< The block's first point in the whole grid

  SEICHE_INLINE EdgePoint describe(Offset at) const {
    const Offset nearest{outward.i != 0 ? last.i : at.i, outward.j != 0 ? last.j : at.j, at.k};
    return {at, nearest, nearest - (at - nearest) + outward, at + origin};
  }
};

/// Fills the halo points of an edge. An empty one leaves them as the user has set them.
template <class T>
using Boundary = std::function<void(StructuredField<T>, const Edge&)>;

namespace detail {
template <class T, class Rule>
struct FillEdge {
  StructuredField<T> field;
  Edge edge;
  Rule rule;
  SEICHE_INLINE void operator()(Offset at) const { field(at) = rule(field, edge.describe(at)); }
};
}  // namespace detail

/// `rule(field, edge_point)` is device code that gives the value of one halo point.
template <class T, class Rule>
Boundary<T> boundary_rule(const Rule& rule) {
  return [rule](StructuredField<T> field, const Edge& edge) {
    for_each_point("seiche::stencil::boundary", edge.points,
                   detail::FillEdge<T, Rule>{field, edge, rule});
  };
}

template <class T>
Boundary<T> fixed_value(T value);

/// Repeats the last value inside.
template <class T>
Boundary<T> zero_gradient();

/// The value as far inside the wall as the point is outside, times `sign`. With -1, a value at the
/// cells' centres is zero on the wall.
template <class T>
Boundary<T> mirrored(T sign);

}  // namespace seiche::stencil
