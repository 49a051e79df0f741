// The laws of friction, each at one point of a pack of faces. Given the shear S and the compression
// that a locked fault would feel, `rate` finds the slip rate V from
//   S - eta V = cohesion + friction * compression,
// and advances the state. No lane's bits depend on its companions.
#pragma once

#include "core/layout/pack_functions.hpp"
#include "core/layout/pack_math.hpp"
#include "modules/wave/fault/storage.hpp"

namespace seiche::wave::fault {

using V = Pack<double>;

/// One point's rows. The state is a copy, since a GPU would wait for each of its rows in turn.
struct Point {
  Rows<const double> parameters;
  V* state;
  V eta;
  V inverse_eta;
};

/// A part of a step, and the time at which it is solved.
struct Interval {
  double time;
  double seconds;
};

/// (1 - exp(-x)) / x, to third order. The decay that it stands for is monotone for all x.
SEICHE_INLINE V mean_decay(V x) {
  const V series = 1.0 + x * (0.5 + x * (1.0 / 6));
  return series / (1.0 + x * series);
}

/// From 0 to 1 as `time` goes from 0 to `duration`, with all derivatives zero at first.
SEICHE_INLINE double smooth_step(double time, double duration) {
  if (time <= 0 || time >= duration) return time <= 0 ? 0 : 1;
  return std::exp((time - duration) * (time - duration) / (time * (time - 2 * duration)));
}

/// Ida 1972, J. Geophys. Res. 77; the delay is Prakash and Clifton's, as in Cochard and Rice 2000,
/// J. Geophys. Res. 105.
template <bool Delayed>
struct SlipWeakening {
  SEICHE_INLINE static V rate(const Law& law, const Point& point, V shear, V compression,
                              Interval now) {
    const auto given = point.parameters;
    V* const state = point.state;
    const V last = state[last_rate_row];
    const V slipped = (state[state_row] + 0.5 * now.seconds * last) * given[inverse_distance_row];
    const V forced = (now.time - given[forced_time_row]) * law.inverse_forced_duration;
    const V weakened = clamp(max(slipped, forced), V{}, splat(1.0));
    V strength = (given[static_row] - given[drop_row] * weakened) * compression;
    if constexpr (Delayed) {
      const V x = (last + law.delay_rate) * (now.seconds * law.inverse_delay_distance);
      const V change = (strength - state[target_row]) * x * mean_decay(x);
      strength = state[target_row] += change;
    }
    const V rate = max((shear - given[cohesion_row] - strength) * point.inverse_eta, V{});
    state[state_row] += now.seconds * rate;
    state[weakened_time_row] =
        slipped < 1 ? splat(not_yet) : min(state[weakened_time_row], splat(now.time));
    return rate;
  }
};

/// Friction is a asinh(V / (2 V0) exp(psi / a)) (Rice and Ben-Zion 1996, PNAS 93). The state ages
/// (Dieterich 1979), or tends to a steady value over the slip distance (Ruina 1983), which may fall
/// steeply with the rate (Dunham and others 2011, Bull. Seismol. Soc. Am. 101).
template <Friction Kind>
struct RateAndState {
  /// 1 - exp(-2 u), which is 1 for all but the weakest friction.
  SEICHE_INLINE static V sinh_over_exp(V u) {
    constexpr double negligible = 19;
    V factor = splat(1.0);
    if (any_lane(u < negligible)) {
      const V twice = u + u;
      factor = u < 1e-4 ? twice * (1.0 - u) : 1.0 - exp_of(-min(twice, splat(99.0)));
    }
    return strict::opaque(factor);
  }

  /// With u = friction / a and the unknown l = u - shift, the rate is exp(l) (1 - exp(-2 u)), and
  /// eta rate + stiffness u is convex and rising. So Newton's method falls to the root from above,
  /// and only its steps upwards need a limit.
  SEICHE_INLINE static V solve(const Point& point, V shear, V stiffness, V shift) {
    V l = max(point.state[log_rate_row], -shift);
    V rate{};
    V open = splat(1.0);
    for (int iteration = 0; iteration < 200 && any_lane(open > 0); ++iteration) {
      const V u = l + shift;
      const V growth = exp_of(clamp(l, splat(-600.0), splat(300.0)));
      const V factor = sinh_over_exp(u);
      const V slope = growth * (2.0 - factor);
      const V newton =
          (shear - stiffness * u - point.eta * growth * factor) / (stiffness + point.eta * slope);
      const V step = min(newton, max(-2.0 - l, splat(1.0)));
      rate = open > 0 ? growth * factor + slope * step * (1.0 + 0.5 * step) : rate;
      l = open > 0 ? max(l + step, -shift) : l;
      open = magnitude(step) > 1e-3 ? open : V{};
    }
    point.state[log_rate_row] = l;
    return max(rate, splat(1e-250));
  }

  SEICHE_INLINE static V steady_state(Rows<const double> given, V rate) {
    const V a = given[a_row];
    const V log_ratio = log_of(rate) - given[log_reference_rate_row];
    const V slow = given[reference_friction_row] - (given[b_row] - a) * log_ratio;
    if constexpr (Kind == Friction::slip_law) return slow - a * log_ratio;
    V power = rate * given[inverse_weakening_rate_row];
    power = min(max(power, splat(1e-10)), splat(1e30));
    for (int k = 0; k < 3; ++k) power *= power;
    const V weak = given[weakened_friction_row];
    const V friction = weak + (slow - weak) / square_root(square_root(square_root(1.0 + power)));
    const V u = max(friction / a, splat(1e-3));
    const V factor = sinh_over_exp(u);
    return a * (u - log_ratio + strict::opaque(any_lane(factor < 1) ? log_of(factor) : V{}));
  }

  /// After so many seconds at a constant rate.
  SEICHE_INLINE static V evolved(const Point& point, V rate, double seconds) {
    const V x = rate * point.parameters[inverse_distance_row] * seconds;
    const V state = point.state[state_row];
    if constexpr (Kind == Friction::ageing) {
      const V series = 1.0 + x * (0.5 + x * (1.0 / 6));
      return (state + seconds * series) / (1.0 + x * series);
    } else {
      return state + (point.state[target_row] - state) * x * mean_decay(x);
    }
  }

  /// By the midpoint rule, whose first half takes the last rate.
  SEICHE_INLINE static V rate(const Law& /*law*/, const Point& point, V shear, V compression,
                              Interval now) {
    const auto given = point.parameters;
    V psi = evolved(point, point.state[last_rate_row], now.seconds / 2);
    if constexpr (Kind == Friction::ageing) {
      psi = given[reference_friction_row] +
            given[b_row] *
                (log_of(psi * given[inverse_distance_row]) + given[log_reference_rate_row]);
    }
    const V rate =
        solve(point, max(shear - given[cohesion_row], splat(1e-9)), given[a_row] * compression,
              psi / given[a_row] - given[log_reference_rate_row]);
    if constexpr (Kind != Friction::ageing) point.state[target_row] = steady_state(given, rate);
    point.state[state_row] = evolved(point, rate, now.seconds);
    return rate;
  }
};

/// The third integral of Yoffe's slip rate (2 / pi) sqrt((1 - x) / x), from its first three
/// moments.
SEICHE_INLINE double thrice_integrated_yoffe(double x) {
  if (x <= 0) return 0;
  if (x >= 1) return 0.5 * x * x - 0.25 * x + 1.0 / 16;
  const double angle = std::asin(std::sqrt(x));
  const double sine = 2 * std::sqrt(x * (1 - x));  // of twice the angle
  const double rest = angle - 0.5 * sine * (1 - 2 * x);
  return 0.3183098861837907 *
         (x * x * (angle + 0.5 * sine) - 0.5 * x * rest + rest / 8 - sine * sine * sine / 24);
}

/// The part of an imposed slip that is done. Yoffe's function is smoothed by a triangle (Tinti and
/// others 2005, Bull. Seismol. Soc. Am. 95), which is a second difference of its second integral.
SEICHE_INLINE double imposed_part(double time, double rise, double smoothing) {
  if (smoothing == 0) return smooth_step(time, rise);
  if (time <= 0 || time >= rise + 2 * smoothing) return time <= 0 ? 0 : 1;
  const double x = time / rise;
  const double h = smoothing / rise;
  return (thrice_integrated_yoffe(x) - 2 * thrice_integrated_yoffe(x - h) +
          thrice_integrated_yoffe(x - 2 * h)) /
         (h * h);
}

}  // namespace seiche::wave::fault
