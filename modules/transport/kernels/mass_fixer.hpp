// Finds where a semi-Lagrangian step has gained or lost tracer, and has it restored there.
//
// With m the air at the nodes x, and primes for the values after the step, the air that starts in
// an element misses the amount
//   R(f) = Σ m f(x) - Σ m' f(departure point of x)
// of a field f. The missing tracer, R(q) summed over the elements, is rearranged into terms that
// vanish wherever q is uniform, so that their sum over a plume is that plume's own loss. With q̃ the
// bilinear interpolant between the elements' vertices and φ its hat functions, it is
//   Σ R(q - q̃) + Σ d q(vertex),   where d = Σ R(φ) over the elements at the vertex.
// If d = ∂²b/∂ξ² + ∂²b/∂η² - ∇²χ, in second differences, summation by parts makes the second sum
//   Σ (b_ξ - χ) ∂²q/∂ξ² + (b_η - χ) ∂²q/∂η².
// Taking b_ξ = R(1 - ξ²) / 8 cancels the first sum to third order, so smooth fields are all but
// left alone; χ solves a Poisson equation, once for all tracers.
//
// Neighbouring vertices share out those terms in proportion to the room that their bounds leave, as
// in clip-and-assured-sum (Bradley et al. 2019, SIAM J. Sci. Comput. 41). The whole layer shares
// only the trace that is left. Without the limiter it also shares the terms that are a trace of
// their room, as all of a smooth field's are: they would cost the interpolation its order.
#pragma once

#include <optional>

#include "modules/transport/kernels/air.hpp"
#include "modules/transport/kernels/limiter.hpp"
#include "modules/transport/method/vertex_graph.hpp"

namespace seiche::transport {

/// Several quantities for each row and column. A row holds all columns of one, then of the next.
struct Planes {
  Planes() = default;
  Planes(ArrayList& list, const std::string& label, int rows, int planes, int columns)
      : values(list, label, rows, planes * columns), width(columns) {}

  SEICHE_INLINE double* at(int row, int plane, int column) const {
    return &values(row, plane * width + column);
  }
  /// For an Exchange.
  Entries<double> entries(int first_plane, int planes) const {
    return {values.values.data() + std::ptrdiff_t{first_plane} * width, planes * width,
            values.width, 1};
  }

  Matrix<double> values;
  int width = 0;
};

/// An element's R(φ) at each corner is followed by R(1 - ξ²) and R(1 - η²).
inline constexpr int air_tallies = element_corners + 2;

/// How far a value may move within its bounds, or the sum of that times the air.
///
/// Mass is first added or taken in proportion to `either`, which vanishes at both bounds and so
/// moves a front without blurring it. Only when that is used up does it go to the rest of the room.
struct Room {
  Lanes either;
  Lanes above;
  Lanes below;
};

/// `per_range` is the inverse of high - low, if they differ.
SEICHE_INLINE Room room_of(const Lanes& q, const Range& range, const Lanes& per_range) {
  const Lanes above = range.high - q;
  const Lanes below = q - range.low;
  return {above * (below * per_range), above, below};
}

/// What an element reports of the air that left it: R(q - q̃), and its Room.
enum ElementTally : int { missing_detail, room_either, room_above, room_below, element_tallies };

/// How far the air that left an element must move towards its bounds.
struct Fillings {
  enum Plane : int { lost, due, either, above, below, offer, planes };

  /// The factors of each part of a value's Room in its change.
  SEICHE_INLINE Room of(int element, int column) const {
    const Lanes zero{};
    const Lanes least = splat(0x1p-1000);
    const Lanes of_layer = load(&layer_share(column));
    Room factors{};
    for (const int v : vertices_of(element)) {
      const Room room = room_at(v, column);
      Lanes mass = clamp(load(vertices.at(v, due, column)), -room.below, room.above);
      mass += of_layer * (of_layer > zero ? room.above - mass : room.below + mass);
      const Lanes first = clamp(mass, -room.either, room.either);
      const Lanes rest = (mass > zero ? room.above : room.below) - room.either;
      const Lanes of_rest = 0.25 * clamp(mass - first, -rest, rest) / max(rest, least);
      factors.either += 0.25 * first / max(room.either, least) - of_rest;
      factors.above += max(of_rest, zero);
      factors.below += min(of_rest, zero);
    }
    return factors;
  }

  SEICHE_INLINE Room room_at(int v, int column) const {
    return {load(vertices.at(v, either, column)), load(vertices.at(v, above, column)),
            load(vertices.at(v, below, column))};
  }

  Array<AtCorners<int>> vertices_of;  ///< (element in reach)
  Planes vertices;
  Array<double> layer_share;  ///< (column), of the room left above, or minus that below
};

/// Takes from a missing mass what there is room for. Returns the share of the room above that this
/// fills, or minus that below.
double take_room(double& missing, double above, double below);

class MassFixer {
 public:
  MassFixer(ArrayList& list, const SubdomainSizes& n, const FieldShape& shape,
            const Method& method);

  /// To be filled for the own elements: the air_tallies of each level, and an ElementTally for
  /// each column of a chunk.
  const Planes& missing_air() const { return missing_air_; }
  const Planes& tallies() const { return tallies_; }

  /// Collective. Once a step, when missing_air() is filled.
  void balance_air(const Mesh& mesh);

  /// Collective. Sets fillings() from the tallies() of a chunk, whose `tracers` are still as before
  /// the step. Returns each column's mass that finds no room in the whole layer, which is rare.
  std::vector<double> share_out(const Mesh& mesh, const Air& air, const Matrix<double>& tracers,
                                int group);
  const Fillings& fillings() const { return fillings_; }

  /// The values that a rank sends in a step.
  double values_sent(const PredictedSubdomain& n) const;

 private:
  void connect(const Mesh& mesh);

  FieldShape shape_;
  int reach_;
  bool limited_;
  int owned_ = 0;
  std::optional<Exchange<double>> ghosts_;
  Array<Vertex> vertices_;
  Planes missing_air_;
  Planes air_;  // (vertex, AirPlane, level)
  Planes tallies_;
  Fillings fillings_;
};

}  // namespace seiche::transport
