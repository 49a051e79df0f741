// Numbering of Bernstein polynomials, the elements' basis (Chan and Warburton 2017, SIAM J. Sci.
// Comput. 39). One of degree n on a simplex has a multi-index a that sums to n, and is n! / a!
// times the product of the barycentric coordinates to the powers a.
//
// A polynomial's number ignores a[0], so raising a[0] keeps the number, and the multi-indices of
// each degree begin with those of the degree below.
#pragma once

#include <cstdint>

namespace seiche::wave {

/// Polynomials of degree n on a triangle and on a tetrahedron.
constexpr int face_size(int n) { return (n + 1) * (n + 2) / 2; }
constexpr int cell_size(int n) { return (n + 1) * (n + 2) * (n + 3) / 6; }
/// The sum of cell_size over the degrees below n.
constexpr int size_below(int n) { return n * cell_size(n) / 4; }

/// On a triangle, the last entry is zero.
struct MultiIndex {
  int power[4];

  constexpr int operator[](int vertex) const { return power[vertex]; }
  constexpr MultiIndex shifted(int vertex, int by) const {
    MultiIndex result = *this;
    result.power[vertex] += by;
    return result;
  }
};

constexpr int face_number(MultiIndex a) { return face_size(a[1] + a[2] - 1) + a[2]; }

constexpr int cell_number(MultiIndex a) {
  return cell_size(a[1] + a[2] + a[3] - 1) + face_number({{a[1], a[2], a[3], 0}});
}

constexpr MultiIndex face_index(int degree, int number) {
  int rest = 0;
  while (face_size(rest) <= number) ++rest;
  const int last = number - face_size(rest - 1);
  return {{degree - rest, rest - last, last, 0}};
}

constexpr MultiIndex cell_index(int degree, int number) {
  int rest = 0;
  while (cell_size(rest) <= number) ++rest;
  const MultiIndex tail = face_index(rest, number - cell_size(rest - 1));
  return {{degree - rest, tail[0], tail[1], tail[2]}};
}

/// Face f lies opposite vertex f, and keeps the order of the other three. Layer j over it holds the
/// polynomials whose power of vertex f is j; layer 0 is the trace.
constexpr MultiIndex in_layer(MultiIndex on_face, int face, int layer) {
  MultiIndex a{};
  for (int vertex = 0, next = 0; vertex < 4; ++vertex) {
    a.power[vertex] = vertex == face ? layer : on_face[next++];
  }
  return a;
}

/// The numbering as tables, for loops that are not unrolled.
template <int Degree>
struct IndexTables {
  struct alignas(4) Four {
    std::uint8_t of[4];
  };

  /// For a polynomial of any lower degree: its number once the power of a vertex is raised.
  Four raised[cell_size(Degree - 1)]{};
  /// For one of this degree: its powers, and its number once a power that is not zero is lowered.
  Four powers[cell_size(Degree)]{};
  Four lowered[cell_size(Degree)]{};
  /// Its place among the layers over each face, which are stored from the apex to the face.
  Four layered[cell_size(Degree)]{};
  /// The number in the cell of each polynomial of each face.
  std::uint8_t trace[4 * face_size(Degree)]{};
  /// The same for the polynomials of all degrees on each face, by rising degree.
  struct alignas(2) Term {
    std::uint8_t degree;
    std::uint8_t number;
  } term_trace[4][cell_size(Degree)]{};

  constexpr IndexTables() {
    for (int face = 0; face < 4; ++face) {
      for (int i = 0; i < cell_size(Degree - 1); ++i) {
        const MultiIndex a = cell_index(Degree - 1, i).shifted(face, 1);
        raised[i].of[face] = cell_number(a);
        powers[cell_number(a)].of[face] = a[face];
        lowered[cell_number(a)].of[face] = i;
      }
      for (int degree = 0; degree <= Degree; ++degree) {
        for (int k = 0; k < face_size(degree); ++k) {
          const int i = cell_number(in_layer(face_index(degree, k), face, Degree - degree));
          layered[i].of[face] = cell_size(degree - 1) + k;
          term_trace[face][cell_size(degree - 1) + k] = {
              static_cast<std::uint8_t>(degree),
              static_cast<std::uint8_t>(cell_number(in_layer(face_index(degree, k), face, 0)))};
          if (degree == Degree) trace[face * face_size(Degree) + k] = i;
        }
      }
    }
  }
};

}  // namespace seiche::wave
