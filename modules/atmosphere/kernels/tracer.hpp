// The positive-definite flux scheme of Bott (1989, Mon. Wea. Rev. 117), one direction after
// another. With the mass C that the acoustic steps moved through a face, and Bott's mean q* of what
// crosses:
//   m' = m - (C_out - C_in),  q' = (m q - (C_out q*_out - C_in q*_in)) / m'.
// Each direction updates the mass too, so a uniform mixing ratio stays uniform.
#pragma once

#include "modules/atmosphere/kernels/terrain_following.hpp"
#include "modules/stencil/column.hpp"
#include "modules/stencil/operators/bott_advection.hpp"

namespace seiche::atmosphere {

/// Adds an acoustic step to the mass, per volume, that has crossed the faces in i and in j.
struct AddCrossings {
  static constexpr stencil::Tuning gpu_tuning{.tile_i = 128};

  constexpr auto operator()(std::array<Quantity, 2> so_far, Value keep, Conserved<Quantity> state,
                            Spacing<Value> spacing, Value dt) const {
    return stage([&](Point p) {
      return std::array{keep * so_far[0](p) + (dt / spacing.x) * state.u(p),
                        keep * so_far[1](p) + (dt / spacing.y) * state.v(p)};
    });
  }
};

constexpr Quantity mass_after(Quantity mass, Quantity crossing, Offset d) {
  return stage([&](Point p) { return mass(p) - (crossing(p + d) - crossing(p)); });
}

/// The mass after the horizontal crossings, and the vertical crossings that lead to the new mass.
struct VerticalCrossings {
  constexpr auto operator()(Quantity old_mass, Quantity new_mass,
                            std::array<Quantity, 2> crossings) const {
    const Quantity mass = mass_after(mass_after(old_mass, crossings[0], I), crossings[1], J);
    const Quantity surplus = stage([&](Point p) { return mass(p) - new_mass(p); });
    return std::array{mass, stencil::forward([&](Point p, Quantity below) {
                        return p.if_has(-K, below(p - K) + surplus(p - K));
                      })};
  }
};

/// Moves a mixing ratio along i and j; the order alternates from step to step. `content_after`
/// takes the arguments of `bott_step`.
template <bool i_first>
constexpr Quantity moved_horizontally(Quantity q, Quantity mass,
                                      const std::array<Quantity, 2>& crossings,
                                      const auto& content_after) {
  for (const bool along_i : {i_first, !i_first}) {
    const Offset d = along_i ? I : J;
    const Quantity crossing = along_i ? crossings[0] : crossings[1];
    const Quantity content = content_after(q, mass, crossing, d);
    mass = mass_after(mass, crossing, d);
    q = stage([&](Point p) { return content(p) / mass(p); });
  }
  return q;
}

template <bool i_first>
struct MoveHorizontally {
  constexpr Quantity operator()(Quantity q, Quantity mass,
                                std::array<Quantity, 2> crossings) const {
    return moved_horizontally<i_first>(q, mass, crossings, stencil::bott_step<Quantity, Quantity>);
  }
};

/// Air that comes in through a wall has the mixing ratio `outside`. Also gives what has entered
/// each cell that way, less what has left it.
template <bool i_first>
struct MoveBetweenWalls {
  constexpr auto operator()(Quantity start, Quantity outside, Quantity first_mass,
                            std::array<Quantity, 2> crossings) const {
    Quantity entered = stage([&](Point p) { return 0. * start(p); });
    const auto content_after = [&](Quantity q, Quantity mass, Quantity crossing, Offset d) {
      const Quantity extended = stage([&](Point p) {
        const Value up_to_last = (p - d).if_has(d, q(p), where(crossing(p) < 0., outside(p), q(p)));
        return (p + d).if_has(-d, up_to_last, where(crossing(p) > 0., outside(p), q(p)));
      });
      const stencil::BottParts parts = stencil::bott_parts(extended, mass, crossing, d);
      entered = stage([&](Point p) {
        return entered(p) + p.if_has(-d, 0., parts.onward(p - d) - parts.back(p)) +
               p.if_has(d, 0., parts.back(p + d) - parts.onward(p));
      });
      return parts.content(d);
    };
    const Quantity moved = moved_horizontally<i_first>(start, first_mass, crossings, content_after);
    return std::array{moved, entered};
  }
};

/// One forward step of diffusion in flux form, of the departure from `weight` times `reference`. No
/// cell gives more than a sixth of its water through one face, so none turns negative. `spread` is
/// the viscosity times the step.
struct MixWater {
  constexpr auto operator()(Quantity q, Quantity reference, Value weight, Quantity mass,
                            Terrain<Quantity> terrain, Spacing<Value> spacing, Value spread) const {
    const TerrainFollowingGrid grid{terrain, spacing};
    const Quantity departure = stage([&](Point p) { return q(p) - weight * reference(p); });
    const Quantity spare = stage([&](Point p) { return max(0.166 * mass(p) * q(p), 0.); });
    const auto crossing = [&](Offset d) {
      return stage([&](Point p) {
        const Value per_length =
            grid.per_length(d) * (d == K ? terrain.inverse_stretch(p) : Value(1.));
        const Value wanted =
            spread * square(per_length) * face_mean(mass, p, d) * (departure(p - d) - departure(p));
        return p.if_level(-d, clamp(wanted, -spare(p), spare(p - d)));
      });
    };
    const Quantity x = crossing(I), y = crossing(J), z = crossing(K);
    return stage([&](Point p) {
      const Value gain = x(p) - x(p + I) + (y(p) - y(p + J)) + (z(p) - p.if_has(K, z(p + K)));
      return q(p) + gain / mass(p);
    });
  }
};

struct MoveVertically {
  constexpr auto operator()(Quantity q, Quantity mass, Quantity crossing, Quantity new_mass) const {
    const Quantity content = stencil::bott_step(q, mass, crossing, K);
    return stage([&](Point p) { return content(p) / new_mass(p); });
  }
};

}  // namespace seiche::atmosphere
