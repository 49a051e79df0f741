// The mass-conserving limiter of the spectral element method, after Guba, Taylor and St-Cyr (2014,
// J. Comput. Phys. 267). Within one element, with m the air at its points, it finds mixing ratios q
// near the unlimited ones, q*, such that
//   low ≤ q ≤ high   and   Σ m q = Σ m q*.
#pragma once

#include "modules/transport/kernels/mesh.hpp"

namespace seiche::transport {

/// Bounds on the mixing ratios of a pack of tracers.
struct Range {
  Lanes low;
  Lanes high;

  SEICHE_INLINE void include(const Range& other) {
    low = min(low, other.low);
    high = max(high, other.high);
  }
};

SEICHE_INLINE Range range_of(const Points<Lanes>& values) {
  Range range{values[0], values[0]};
  for_points([&](int p) SEICHE_INLINE_LAMBDA { range.include({values[p], values[p]}); });
  return range;
}

/// A Range for each element and column. A row holds the lower bounds, then the upper.
struct Ranges {
  Ranges() = default;
  Ranges(ArrayList& list, int elements, int columns)
      : bounds(list, "element ranges", elements, 2 * columns), width(columns) {}

  Matrix<double> bounds;
  int width = 0;

  SEICHE_INLINE Range at(int element, int column) const {
    return {load(&bounds(element, column)), load(&bounds(element, width + column))};
  }
  SEICHE_INLINE void set(int element, int column, const Range& range) const {
    store(&bounds(element, column), range.low);
    store(&bounds(element, width + column), range.high);
  }
};

/// Records the range of `tracers` in each element of the span.
void find_ranges(const Mesh& mesh, const LoopRange& span, const Matrix<double>& tracers,
                 const Ranges& ranges);

/// The air at an element's points, in Pa m².
template <class LevelPack>
struct PointAir {
  Points<LevelPack> mass;
  LevelPack total;
  LevelPack per_total;
};

/// Has a GPU read the air again from its scratch memory, and not hold it in registers that it
/// lacks.
SEICHE_INLINE void forget_reads() {
  if constexpr (on_gpu) asm volatile("" ::: "memory");
}

/// Brings an element's tracer masses within the range of mixing ratios: clips them, and hands what
/// was cut off to the other points.
///
/// HOMME's limiter 8 shifts the mixing ratios of all points that have room by the same amount, and
/// iterates as they fill up. This one gives the same errors to within 1% without iterating: it
/// fills the room that lies within twice the mean shift, and turns to the room beyond only if that
/// is not enough. It is continuous, and commutes with linear maps of a tracer. A range that
/// excludes the element's mean cannot be kept, and is widened to reach it.
template <class LevelPack>
SEICHE_INLINE void limit(Points<Lanes>& mass, const PointAir<LevelPack>& air, Range range) {
  const Lanes zero{};
  const Lanes one = splat(1.0);
  const Lanes total = sum_points([&](int p) SEICHE_INLINE_LAMBDA { return mass[p]; });
  // Rounding would otherwise widen the range a little in every stage.
  const Lanes margin = 0x1p-50 * (range.high - range.low);
  const Lanes low = min(range.low + margin, total * air.per_total);
  const Lanes high = max(range.high - margin, total * air.per_total);

  for_points([&](int p) SEICHE_INLINE_LAMBDA {
    mass[p] = clamp(mass[p], air.mass[p] * low, air.mass[p] * high);
  });
  const Lanes kept = sum_points([&](int p) SEICHE_INLINE_LAMBDA { return mass[p]; });

  forget_reads();

  // A deficit is handled as an excess of the negated tracer.
  const Lanes sign = total > kept ? one : -one;
  const Lanes bound = total > kept ? high : -low;
  const Lanes need = sign * (total - kept);
  const Lanes reach = 2 * air.per_total * need;
  const auto room = [&](int p)
                        SEICHE_INLINE_LAMBDA { return air.mass[p] * bound - sign * mass[p]; };
  const auto near_room = [&](int p)
                             SEICHE_INLINE_LAMBDA { return min(room(p), air.mass[p] * reach); };
  const Lanes near = sum_points(near_room);
  const Lanes far = bound * air.total - sign * kept - near;

  forget_reads();
  const auto enough = near > need;
  const Lanes wanted = enough ? need : need - near;
  const Lanes offered = enough ? near : max(far, wanted);
  const Lanes share = wanted / (offered > zero ? offered : one);
  const Lanes of_near = sign * (enough ? share : one - share);
  const Lanes of_all = enough ? zero : sign * share;
  for_points([&](int p) SEICHE_INLINE_LAMBDA {
    mass[p] = mass[p] + of_near * near_room(p) + of_all * room(p);
  });
}

}  // namespace seiche::transport
