// Calculus on one spectral element of 4 × 4 Gauss-Lobatto points. Point p = 4 j + i lies at
// (ξ_i, η_j). `Value` is a number or a pack of tracers.
#pragma once

#include <array>

#include "modules/transport/method/gnomonic.hpp"

namespace seiche::transport {

inline constexpr int side_points = 4;
inline constexpr int element_points = side_points * side_points;
inline constexpr int edge_points = 12;  // those that neighbouring elements share

template <class Value>
using Points = std::array<Value, element_points>;

inline constexpr double inner_abscissa = 0.44721359549995793928;  // 1/√5

SEICHE_INLINE constexpr double abscissa(int i) {
  return i == 0 ? -1.0 : i == 1 ? -inner_abscissa : i == 2 ? inner_abscissa : 1.0;
}

SEICHE_INLINE constexpr double quadrature_weight(int i) {
  return i == 0 || i == 3 ? 1.0 / 6 : 5.0 / 6;
}

/// -1 at the first point of a line, +1 at the last, 0 between.
SEICHE_INLINE constexpr double outward(int i) { return i == 0 ? -1 : (i == 3 ? 1 : 0); }

SEICHE_INLINE constexpr bool on_edge(int point) {
  return point != 5 && point != 6 && point != 9 && point != 10;
}

/// The i-th of those that are not.
SEICHE_INLINE constexpr int inner_point(int i) { return i < 2 ? 5 + i : 7 + i; }

/// Numbers the edge points of all elements.
SEICHE_INLINE constexpr int edge_row(int element, int point) {
  return element * edge_points + (point < 5 ? point : (point < 9 ? point - 2 : point - 4));
}

/// An element's geometry, for a sphere of the Earth's radius.
struct alignas(16) MetricTerms {
  Points<double> area;  ///< quadrature weight, m²
  /// A mass flux in kg/m/s, dotted with these, gives kg/s across lines of constant ξ or η.
  Points<Vec3> xi_normal;
  Points<Vec3> eta_normal;
};

/// The symmetric tensor that turns a field's weighted derivatives into the flux of its gradient.
struct alignas(16) Stiffness {
  Points<double> xi_xi;
  Points<double> xi_eta;
  Points<double> eta_eta;
};

template <class Value>
using Line = std::array<Value, side_points>;

enum class Form {
  strong,  ///< w_i f'(ξ_i): the matrix Q, with Q + Qᵀ = diag(-1, 0, 0, 1)
  weak     ///< the same integrated by parts without its boundary term: -Qᵀ
};

template <Form Kind, class Value>
SEICHE_INLINE Line<Value> differentiate(const Line<Value>& f) {
  constexpr double end = Kind == Form::strong ? 0.5 : -0.5;
  constexpr double near = 0.67418082864578952008;    // 5 (√5 + 1) / 24
  constexpr double far = 0.25751416197912285342;     // 5 (√5 - 1) / 24
  constexpr double centre = 0.93169499062491237350;  // 5 √5 / 12
  constexpr double opposite = 1.0 / 12;
  return {near * f[1] - far * f[2] + opposite * f[3] - end * f[0],
          centre * f[2] - near * f[0] - far * f[3], far * f[0] - centre * f[1] + near * f[3],
          far * f[1] - near * f[2] - opposite * f[0] + end * f[3]};
}

/// Calls take(p, derivative) for every point, differentiating value(p) along ξ (stride 1) or
/// along η (stride 4).
template <Form Kind, int Stride, class Source, class Sink>
SEICHE_INLINE void sweep(const Source& value, const Sink& take) {
  SEICHE_UNROLL
  for (int line = 0; line < side_points; ++line) {
    const int first = line * (side_points / Stride);
    const auto slope = differentiate<Kind>(std::array{
        value(first), value(first + Stride), value(first + 2 * Stride), value(first + 3 * Stride)});
    SEICHE_UNROLL
    for (int i = 0; i < side_points; ++i) take(first + i * Stride, slope[i]);
  }
}

/// Calls visit(p) for every point, unrolled so that arrays indexed by p stay in registers.
template <class Visit>
SEICHE_INLINE void for_points(const Visit& visit) {
  SEICHE_UNROLL
  for (int point = 0; point < element_points; ++point) visit(point);
}

/// The sum of term(p), in four chains that a processor can overlap.
template <class Term>
SEICHE_INLINE auto sum_points(const Term& term) {
  const auto line = [&](int p) SEICHE_INLINE_LAMBDA {
    return term(p) + term(p + 1) + term(p + 2) + term(p + 3);
  };
  return (line(0) + line(4)) + (line(8) + line(12));
}

/// What crosses the lines of constant ξ and η at each point.
template <class Value>
struct alignas(16) alignas(Value) Flux {
  Points<Value> xi;
  Points<Value> eta;
};

/// The divergence times each point's area.
template <Form Kind, class Value>
SEICHE_INLINE Points<Value> divergence(const Flux<Value>& flux) {
  Points<Value> sum;
  sweep<Kind, 1>([&](int p) SEICHE_INLINE_LAMBDA { return flux.xi[p]; },
                 [&](int p, const Value& d) SEICHE_INLINE_LAMBDA { sum[p] = d; });
  sweep<Kind, side_points>([&](int p) SEICHE_INLINE_LAMBDA { return flux.eta[p]; },
                           [&](int p, const Value& d) SEICHE_INLINE_LAMBDA { sum[p] += d; });
  return sum;
}

template <class Value>
SEICHE_INLINE Flux<Value> gradient(const Stiffness& tensor, const Points<Value>& f) {
  Flux<Value> flux;
  const auto value = [&](int p) SEICHE_INLINE_LAMBDA { return f[p]; };
  sweep<Form::strong, 1>(value,
                         [&](int p, const Value& d) SEICHE_INLINE_LAMBDA { flux.xi[p] = d; });
  sweep<Form::strong, side_points>(value, [&](int p, const Value& d) SEICHE_INLINE_LAMBDA {
    flux.eta[p] = tensor.xi_eta[p] * flux.xi[p] + tensor.eta_eta[p] * d;
    flux.xi[p] = tensor.xi_xi[p] * flux.xi[p] + tensor.xi_eta[p] * d;
  });
  return flux;
}

/// The Laplacian times each point's area. It sums to zero over the element.
template <class Value>
SEICHE_INLINE Points<Value> weak_laplacian(const Stiffness& tensor, const Points<Value>& f) {
  return divergence<Form::weak>(gradient(tensor, f));
}

/// Weights of the four points of a line in the cubic through them, at x in [-1, 1].
SEICHE_INLINE Line<double> cubic_weights(double x) {
  constexpr double r = inner_abscissa;
  const double ends = (x * x - r * r) * (5.0 / 8);
  const double middle = (1 - x * x) * (5.0 / 8 / r);
  return {ends * (1 - x), middle * (r - x), middle * (r + x), ends * (1 + x)};
}

/// Weights that keep repeated interpolation stable, which the cubic's do not: the Islet basis of
/// Bradley, Bosler and Guba. In the two outer intervals it blends the cubic with the parabola
/// through the three nearest points.
SEICHE_INLINE Line<double> stable_weights(double x) {
  constexpr double r = inner_abscissa;
  constexpr double cubic_share_halfway = 0.306;
  const double distance = std::fabs(x);
  const double inward = distance > r ? (1 - distance) * (1 / (1 - r)) : 1.0;
  const double cubic_share = (1 - inward) * (1 - (2 - 4 * cubic_share_halfway) * inward);
  // The parabola differs from the cubic by a multiple of the third divided difference, namely the
  // multiple that takes all weight from the farthest point.
  const Line<double> cubic = cubic_weights(x);
  const double farthest = x > 0 ? cubic[0] : -cubic[3];
  const double shift = distance > r ? (1 - cubic_share) * farthest : 0.0;
  return {cubic[0] - shift, cubic[1] + shift * (1 / r), cubic[2] - shift * (1 / r),
          cubic[3] + shift};
}

/// Interpolates value(p) with the given weights along ξ and η.
template <class Source>
SEICHE_INLINE auto interpolate(const Line<double>& xi, const Line<double>& eta,
                               const Source& value) {
  const auto row = [&](int first) SEICHE_INLINE_LAMBDA {
    return xi[0] * value(first) + xi[1] * value(first + 1) + xi[2] * value(first + 2) +
           xi[3] * value(first + 3);
  };
  return eta[0] * row(0) + eta[1] * row(4) + eta[2] * row(8) + eta[3] * row(12);
}

}  // namespace seiche::transport
