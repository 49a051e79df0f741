#include "modules/atmosphere/shallow_water.hpp"

#include <stdexcept>

#include "modules/stencil/apply.hpp"
#include "modules/stencil/operators/flux_advection.hpp"
#include "modules/stencil/reduce.hpp"

namespace seiche::atmosphere {

using stencil::face_mean;
using stencil::Field;
using stencil::I;
using stencil::J;
using stencil::Point;
using stencil::Quantity;
using stencil::stage;
using stencil::Value;

namespace water {

template <class T>
struct Constants {
  T dx, dy, gravity, coriolis, viscosity;
  constexpr auto members() const { return std::tie(dx, dy, gravity, coriolis, viscosity); }
};

/// `start` plus `dt` times the tendency of `now`.
struct Stage {
  constexpr auto operator()(Water<Quantity> start, Water<Quantity> now, Constants<Value> c,
                            Value dt) const {
    const auto per_length = [&](Offset d) { return 1. / (d == I ? c.dx : c.dy); };
    const auto derivative = [&](Quantity q, Point p, Offset d) {
      return (q(p) - q(p - d)) * per_length(d);
    };
    const Quantity flux_x = stage([&](Point p) { return now.u(p) * face_mean(now.h, p, I); });
    const Quantity flux_y = stage([&](Point p) { return now.v(p) * face_mean(now.h, p, J); });
    const Quantity bernoulli = stage([&](Point p) {
      return c.gravity * now.h(p) + .25 * (square(now.u(p)) + square(now.u(p + I)) +
                                           square(now.v(p)) + square(now.v(p + J)));
    });
    const Quantity potential_vorticity = stage([&](Point p) {  // at the south-west corner
      return (c.coriolis + derivative(now.v, p, I) - derivative(now.u, p, J)) /
             (.5 * (face_mean(now.h, p, I) + face_mean(now.h, p - J, I)));
    });

    const auto velocity = [&](Quantity from, Quantity q, Offset d, Quantity crossing, double sign) {
      const Offset across = I + J - d;
      return stage([&](Point p) {
        const auto turning = [&](Point corner) {
          return potential_vorticity(corner) * face_mean(crossing, corner, d);
        };
        const auto curvature = [&](Offset e) {
          return (q(p + e) + q(p - e) - 2. * q(p)) * square(per_length(e));
        };
        return from(p) +
               dt * (.5 * sign * (turning(p) + turning(p + across)) - derivative(bernoulli, p, d) +
                     c.viscosity * (curvature(I) + curvature(J)));
      });
    };
    return Water<Quantity>{
        stage([&](Point p) {
          return start.h(p) - dt * (derivative(flux_x, p + I, I) + derivative(flux_y, p + J, J));
        }),
        velocity(start.u, now.u, I, flux_y, 1), velocity(start.v, now.v, J, flux_x, -1)};
  }
};

/// The inverse of the longest stable step. Three stages bear oscillations of up to sqrt(3) radians
/// a step, and decay by up to 2.5.
struct Urgency {
  constexpr auto operator()(Water<Quantity> now, Constants<Value> c) const {
    return stage([&](Point p) {
      const Value wavenumber_squared = 4. / square(c.dx) + 4. / square(c.dy);
      const Value wave = sqrt(max(c.gravity * now.h(p) * wavenumber_squared, square(c.coriolis)));
      const Value rate = (wave + abs(now.u(p)) / c.dx + abs(now.v(p)) / c.dy) * (1 / 1.73) +
                         c.viscosity * wavenumber_squared / 2.5;
      return where(now.h(p) > 0., rate, std::numeric_limits<double>::infinity());
    });
  }
};

Constants<double> constants(const ShallowWaterOptions& options) {
  return {options.dx, options.dy, options.gravity, options.coriolis, options.viscosity};
}

Water<Field<>> make(const stencil::Domain& domain) {
  return {domain.field("h"), domain.field("u"), domain.field("v")};
}

}  // namespace water

ShallowWater::ShallowWater(const Communicator& comm, const ShallowWaterOptions& options)
    : options_(options),
      domain_(comm, {.grid = {{options.nx, options.ny, options.members}, true, true}, .halo = 2}),
      state_(water::make(domain_)),
      first_stage_(water::make(domain_)),
      second_stage_(water::make(domain_)) {}

void ShallowWater::set_depth(const std::function<double(double, double, int)>& depth,
                             bool balanced) {
  const auto h = [&](Offset point) {
    const Offset p = domain_.blocks().wrapped(point);
    return depth((p.i + .5) * options_.dx, (p.j + .5) * options_.dy, p.k);
  };
  if (balanced && options_.coriolis == 0) {
    throw InputError("a flow cannot be in geostrophic balance without rotation");
  }
  // The stream function lies at the corners, so that the flow has no divergence.
  const double scale = balanced ? options_.gravity / options_.coriolis / 4 : 0;
  const auto stream = [&](Offset p) { return scale * (h(p) + h(p - I) + h(p - J) + h(p - I - J)); };
  state_.h.fill(h);
  state_.u.fill([&](Offset p) { return (stream(p) - stream(p + J)) / options_.dy; });
  state_.v.fill([&](Offset p) { return (stream(p + I) - stream(p)) / options_.dx; });
}

void ShallowWater::step(double dt, std::int64_t /*number*/) {
  const auto constants = water::constants(options_);
  apply(domain_, first_stage_, water::Stage{}, state_, state_, constants, dt / 3);
  apply(domain_, second_stage_, water::Stage{}, state_, first_stage_, constants, dt / 2);
  apply(domain_, state_, water::Stage{}, state_, second_stage_, constants, dt);
}

double ShallowWater::stable_step() {
  apply(domain_, first_stage_.h, water::Urgency{}, state_, water::constants(options_));
  return 1 / stencil::maximum(first_stage_.h);
}

double ShallowWater::total_mass() { return stencil::sum(state_.h) * options_.dx * options_.dy; }

void ShallowWater::forecast(std::span<double> states, double duration, int steps) {
  const std::size_t plane = domain_.block().points() / options_.members;
  if (states.size() != 3 * plane * options_.members || steps < 1) {
    throw std::invalid_argument("a forecast takes h, u and v of all members, and a step or more");
  }
  std::vector<stencil::AnyField<double>> fields = prognostic_fields();
  const auto part = [&](std::size_t member, std::size_t variable) {
    return states.begin() + (3 * member + variable) * plane;
  };
  std::vector<double> values(plane * options_.members);
  for (std::size_t variable = 0; variable < fields.size(); ++variable) {
    for (int member = 0; member < options_.members; ++member) {
      std::copy_n(part(member, variable), plane, values.begin() + member * plane);
    }
    fields[variable].assign(values);
  }

  const auto require_stable = [&] {
    const double longest = stable_step();
    if (longest == 0) throw RunFailure("the shallow water has run dry, or is not finite");
    if (duration / steps > longest) {
      throw RunFailure(
          "a step of {:.4g} s is unstable in this shallow water; the longest stable "
          "one is {:.4g} s",
          duration / steps, longest);
    }
  };
  require_stable();
  for (int number = 0; number < steps; ++number) step(duration / steps, number);
  require_stable();

  for (std::size_t variable = 0; variable < fields.size(); ++variable) {
    values = fields[variable].values();
    for (int member = 0; member < options_.members; ++member) {
      std::copy_n(values.begin() + member * plane, plane, part(member, variable));
    }
  }
}

std::vector<stencil::AnyField<double>> ShallowWater::prognostic_fields() const {
  return {state_.h, state_.u, state_.v};
}

std::vector<Variable> ShallowWater::variables() {
  return {{"h", "depth of the water", "m", "sea_floor_depth_below_sea_surface", Place::centre,
           state_.h},
          {"u", "velocity along x", "m s-1", "sea_water_x_velocity", Place::west_face, state_.u},
          {"v", "velocity along y", "m s-1", "sea_water_y_velocity", Place::south_face, state_.v}};
}

}  // namespace seiche::atmosphere
