// Lagrange polynomials of degree 4 on the Gauss-Lobatto-Legendre nodes of [-1, 1], and the
// numbering of an element's nodes.
#pragma once

#include <array>

#include "core/base/inline.hpp"

namespace seiche::wave::spectral {

inline constexpr int degree = 4;
/// The nodes along an edge, on a face and in an element. A face has one for each line across it.
inline constexpr int edge_nodes = degree + 1;
inline constexpr int face_nodes = edge_nodes * edge_nodes;
inline constexpr int element_nodes = face_nodes * edge_nodes;

/// One value for each node of an edge.
using EdgeValues = std::array<double, edge_nodes>;

/// From one node of an element to the next along x, y or z. Vertical lines are contiguous.
SEICHE_INLINE constexpr int node_stride(int axis) {
  return axis == 0 ? edge_nodes : axis == 1 ? face_nodes : 1;
}
SEICHE_INLINE constexpr int node_index(int node, int axis) {
  return node / node_stride(axis) % edge_nodes;
}

SEICHE_INLINE constexpr double lobatto_point(int i) {
  constexpr double inner = 0.65465367070797714;  // sqrt(3 / 7)
  return i == 2 ? 0 : (i < 2 ? -1 : 1) * (i % degree == 0 ? 1 : inner);
}

/// Legendre's polynomial of this degree, at a node.
SEICHE_INLINE constexpr double legendre_at(int i) {
  return i == 2 ? 3.0 / 8 : i % degree == 0 ? 1 : -3.0 / 7;
}

SEICHE_INLINE constexpr double lobatto_weight(int i) {
  return 2 / (degree * edge_nodes * legendre_at(i) * legendre_at(i));
}

SEICHE_INLINE constexpr double node_weight(int node) {
  return lobatto_weight(node_index(node, 0)) * lobatto_weight(node_index(node, 1)) *
         lobatto_weight(node_index(node, 2));
}

/// The derivative at node i of the polynomial of node j.
SEICHE_INLINE constexpr double lobatto_slope(int i, int j) {
  if (i == j) return i % degree == 0 ? lobatto_point(i) * degree * edge_nodes / 4 : 0;
  return legendre_at(i) / (legendre_at(j) * (lobatto_point(i) - lobatto_point(j)));
}

/// The derivative at the nodes of a line, or with `Transposed` its transpose. V is T or its pack.
template <class T, bool Transposed, class V>
SEICHE_INLINE void differentiate(const V* values, V* slopes) {
  SEICHE_UNROLL
  for (int i = 0; i < edge_nodes; ++i) {
    V sum = static_cast<T>(Transposed ? lobatto_slope(0, i) : lobatto_slope(i, 0)) * values[0];
    SEICHE_UNROLL
    for (int j = 1; j < edge_nodes; ++j) {
      if (i != j || j == degree)
        sum += static_cast<T>(Transposed ? lobatto_slope(j, i) : lobatto_slope(i, j)) * values[j];
    }
    slopes[i] = sum;
  }
}

/// The polynomials at a point.
inline EdgeValues lagrange_values(double at) {
  EdgeValues values;
  values.fill(1);
  for (int i = 0; i < edge_nodes; ++i) {
    for (int j = 0; j < edge_nodes; ++j) {
      if (j != i) values[i] *= (at - lobatto_point(j)) / (lobatto_point(i) - lobatto_point(j));
    }
  }
  return values;
}

inline EdgeValues lagrange_slopes(double at) {
  EdgeValues slopes;
  differentiate<double, true>(lagrange_values(at).data(), slopes.data());
  return slopes;
}

}  // namespace seiche::wave::spectral
