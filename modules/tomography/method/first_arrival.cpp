// A path with horizontal slowness p takes the time p X + tau(p). Where its arcs fall short of the
// distance X, it covers the rest horizontally at its fastest depth, which describes head waves and
// diffraction into shadows alike. The search compares the direct path with every locally quickest
// detour below the deeper end and above the shallower one.

#include "modules/tomography/method/first_arrival.hpp"

#include <limits>
#include <map>
#include <span>
#include <utility>

namespace seiche::tomography::detail {
namespace {

using Legs = std::vector<Leg>;

double thickness(const Leg& leg) { return std::abs(leg.to.depth - leg.from.depth); }

double top_speed(const Leg& leg) { return std::max(leg.from.velocity, leg.to.velocity); }

void append_reversed(Legs& path, const Legs& legs) {
  for (auto leg = legs.rbegin(); leg != legs.rend(); ++leg) {
    path.push_back({leg->to, leg->from, leg->distance, leg->time});
  }
}

Legs reversed(const Legs& legs) {
  Legs path;
  append_reversed(path, legs);
  return path;
}

/// The least time in which a ray could cross a layer and come back.
double least_return_time(const Leg& layer) { return 2 * thickness(layer) / top_speed(layer); }

/// The layers from `top` down to `bottom`. Each discontinuity, at the two ends too, is a layer of
/// no thickness. They end with the first whose top no ray reaches and returns from in `most_time`.
Legs layers(const VelocityProfile& profile, double top, double bottom,
            double most_time = std::numeric_limits<double>::infinity()) {
  Legs legs;
  auto node = std::ranges::lower_bound(profile, top, {}, &VelocityNode::depth);
  VelocityNode last{top, velocity_at(profile, top)};
  if (node != profile.end() && node->depth == top) last = *node;
  for (double time = 0; node != profile.end() && node->depth <= bottom; last = *node++) {
    legs.push_back({last, *node});
    if (time >= most_time) return legs;
    time += least_return_time(legs.back());
  }
  if (last.depth < bottom) legs.push_back({last, {bottom, velocity_at(profile, bottom)}});
  return legs;
}

double reach(const Leg& leg, double slowness) {
  if (thickness(leg) == 0) return 0;
  return slowness * thickness(leg) * (leg.from.velocity + leg.to.velocity) /
         (steepness(slowness, leg.from.velocity) + steepness(slowness, leg.to.velocity));
}

double reach(std::span<const Leg> legs, double slowness) {
  double sum = 0;
  for (const Leg& leg : legs) sum += reach(leg, slowness);
  return sum;
}

/// ln(v2 (1 + c1) / (v1 (1 + c2))) / gradient, in a form that holds as the gradient vanishes.
double duration(const Leg& leg, double slowness) {
  if (thickness(leg) == 0) return 0;
  const double first = leg.from.velocity;
  const double change = leg.to.velocity - first;
  const double exit = steepness(slowness, leg.to.velocity);
  const double bend = slowness * slowness * (first + leg.to.velocity) /
                      ((steepness(slowness, first) + exit) * (1 + exit));
  if (change == 0) return thickness(leg) * (1 / first + bend);
  return thickness(leg) * (std::log1p(change / first) + std::log1p(bend * change)) / change;
}

/// tau(p), or a little less. Its integrand, the vertical slowness, is taken at each leg's faster
/// end where the ray grazes, and the closed form would divide zero by zero.
double intercept(std::span<const Leg> legs, double slowness) {
  double sum = 0;
  for (const Leg& leg : legs) {
    const double least = steepness(slowness, top_speed(leg));
    sum += least > 1e-4 ? duration(leg, slowness) - slowness * reach(leg, slowness)
                        : thickness(leg) * least / top_speed(leg);
  }
  return sum;
}

/// Whether the last layer is one of many, and goes on from the one before with a gradient that is
/// hardly steeper. No triplication of any size then begins in it.
bool continues_smoothly(std::span<const Leg> legs, double slowest) {
  constexpr std::size_t many = 32;
  if (legs.size() < many || legs.back().from.velocity != slowest) return false;
  const Leg& layer = legs.back();
  const Leg& before = legs[legs.size() - 2];
  const auto gain = [](const Leg& leg) { return leg.to.velocity - leg.from.velocity; };
  return gain(layer) * thickness(before) < 1.001 * gain(before) * thickness(layer) &&
         thickness(before) > 0;
}

/// The Illinois method. `excess` is not positive at `low`, and positive at `high`.
template <class Function>
double find_root(const Function& excess, double low, double high, double tolerance) {
  double at_low = excess(low);
  double at_high = excess(high);
  int last_side = 0;
  for (int attempt = 0; attempt < 100; ++attempt) {
    const double guess = (low * at_high - high * at_low) / (at_high - at_low);
    const double value = excess(guess);
    if (std::abs(value) <= tolerance) return guess;
    const int side = value > 0 ? 1 : -1;
    if (side == last_side) (side > 0 ? at_low : at_high) /= 2;
    (side > 0 ? high : low) = guess;
    (side > 0 ? at_high : at_low) = value;
    last_side = side;
  }
  return low;
}

enum class Side { below, above };

/// Keeps the quickest path found from the shallower end to the deeper.
class Search {
 public:
  Search(const VelocityProfile& profile, double top, double bottom, double distance)
      : between_(layers(profile, top, bottom)), distance_(distance) {
    std::erase_if(between_, [](const Leg& leg) { return thickness(leg) == 0; });
    if (between_.empty()) {
      const VelocityNode level{top, velocity_at(profile, top)};
      between_.push_back({level, level});
    }
    for (const Leg& leg : between_) fastest_ = std::max(fastest_, top_speed(leg));
    try_direct(bottom - top);
    try_detours(layers(profile, bottom, std::max(bottom, profile.back().depth), best_time_),
                Side::below);
    try_detours(reversed(layers(profile, std::min(top, profile.front().depth), top)), Side::above);
  }

  Arrival take_best() { return std::move(best_); }

 private:
  /// The time is stationary in the slowness, so its error is the square of this.
  double tolerance() const { return 1e-8 * distance_; }

  /// Searches over the tangent of the ray's angle from the vertical at its fastest point.
  void try_direct(double height) {
    constexpr double level = 1e5;
    const auto slowness = [&](double tangent) {
      return tangent / (std::sqrt(1 + tangent * tangent) * fastest_);
    };
    const auto excess = [&](double tangent) {
      return reach(between_, slowness(tangent)) - distance_;
    };
    if (distance_ == 0 || height == 0) {
      consider(between_, height == 0 ? 1 / fastest_ : 0);
      return;
    }
    double high = std::min(level, distance_ / height);
    while (high < level && excess(high) <= 0) high = std::min(level, 4 * high);
    consider(between_,
             slowness(excess(high) <= 0 ? high : find_root(excess, 0, high, tolerance())));
  }

  /// A layer in which rays may turn, at velocities from `slowest` up.
  struct Turning {
    std::size_t layer;
    double slowest;
    bool peak;
  };

  /// `outward` leads away from one end. Rays turn only where they meet a new highest velocity.
  void try_detours(const Legs& outward, Side side) {
    std::vector<Turning> turnings;
    double record = fastest_;
    double least_time = 0;
    for (std::size_t k = 0; k < outward.size() && least_time < best_time_; ++k) {
      const Leg& layer = outward[k];
      if (layer.to.velocity > record) {
        const bool peak =
            k + 1 == outward.size() || outward[k + 1].to.velocity <= layer.to.velocity;
        turnings.push_back({k, std::exchange(record, layer.to.velocity), peak});
      }
      least_time += least_return_time(layer);
    }
    try_turnings(outward, turnings, side);
  }

  /// Branch and bound, the most hopeful range first. Each try costs a pass over the layers, so only
  /// a few may be made.
  void try_turnings(const Legs& outward, std::span<const Turning> turnings, Side side) {
    constexpr std::size_t few = 8;
    std::multimap<double, std::span<const Turning>> ranges;  // by their least times
    for (;;) {
      if (turnings.size() > few) {
        const std::size_t half = turnings.size() / 2;
        for (const auto part : {turnings.first(half), turnings.subspan(half)}) {
          ranges.emplace(least_time_of(outward, part), part);
        }
      } else {
        for (const auto& [layer, slowest, peak] : turnings) {
          try_turning(std::span(outward).first(layer + 1), slowest, peak, side);
        }
      }
      if (ranges.empty() || !(ranges.begin()->first < best_time_)) return;
      turnings = ranges.begin()->second;
      ranges.erase(ranges.begin());
    }
  }

  /// No ray that turns in these layers is quicker. Over the layers that all of them cross, p X +
  /// tau(p) is concave in p, so it is least for the first or the last; the rest only adds to it.
  double least_time_of(const Legs& outward, std::span<const Turning> turnings) const {
    const auto crossed = std::span(outward).first(turnings.front().layer);
    const double steepest = 1 / outward[turnings.back().layer].to.velocity;
    if (reach(between_, steepest) + 2 * reach(crossed, steepest) > distance_) return INFINITY;
    const auto time = [&](double slowness) {
      return slowness * distance_ + intercept(between_, slowness) +
             2 * intercept(crossed, slowness);
    };
    return std::min(time(steepest), time(1 / turnings.front().slowest));
  }

  /// Tries rays that turn in the last of `outward`, at velocities from `slowest` up.
  void try_turning(std::span<const Leg> outward, double slowest, bool peak, Side side) {
    const Leg& layer = outward.back();
    const auto crossed = outward.first(outward.size() - 1);
    // The distance grows as the square root of the penetration, so it is nearly linear in `part`.
    const auto turning_leg = [&](double part) {
      const double velocity = std::lerp(slowest, layer.to.velocity, part * part);
      const double share =
          (velocity - layer.from.velocity) / (layer.to.velocity - layer.from.velocity);
      return Leg{layer.from, {std::lerp(layer.from.depth, layer.to.depth, share), velocity}};
    };
    const auto outside = [&](double slowness) {
      return reach(between_, slowness) + 2 * reach(crossed, slowness);
    };
    const auto excess = [&](double part) {
      const Leg leg = turning_leg(part);
      return outside(1 / leg.to.velocity) + 2 * reach(leg, 1 / leg.to.velocity) - distance_;
    };
    const auto turn_at = [&](double part) {
      Legs out(crossed.begin(), crossed.end());
      out.push_back(turning_leg(part));
      Legs path = side == Side::below ? between_ : Legs{};
      path.insert(path.end(), out.begin(), out.end());
      append_reversed(path, out);
      if (side == Side::above) path.insert(path.end(), between_.begin(), between_.end());
      consider(std::move(path), 1 / out.back().to.velocity);
    };

    const double least_reach = outside(1 / layer.to.velocity);
    if (least_reach > distance_) return;
    if (least_reach + 2 * reach(layer, 1 / layer.to.velocity) <= distance_) {
      if (peak) turn_at(1);
      return;
    }
    // In a triplication the distance first falls, so the top of the layer may bracket no root.
    for (const double low : {0.0, 0.7, 0.5, 0.35, 0.25, 0.18, 0.12, 0.06, 0.03, 0.01, 0.003}) {
      if (excess(low) <= 0) {
        turn_at(find_root(excess, low, 1, tolerance()));
        return;
      }
      if (continues_smoothly(outward, slowest)) return;
    }
  }

  void consider(Legs path, double slowness) {
    double rest = distance_;
    double time = 0;
    for (Leg& leg : path) {
      leg.distance = reach(leg, slowness);
      leg.time = duration(leg, slowness);
      rest -= leg.distance;
      time += leg.time;
    }
    time += slowness * rest;
    if (!(time < best_time_)) return;
    const auto fastest = std::max_element(path.begin(), path.end(), [](auto& one, auto& other) {
      return top_speed(one) < top_speed(other);
    });
    const bool at_start = fastest->from.velocity > fastest->to.velocity;
    const VelocityNode level = at_start ? fastest->from : fastest->to;
    path.insert(at_start ? fastest : fastest + 1, {level, level, rest, slowness * rest});
    best_ = {slowness, std::move(path)};
    best_time_ = time;
  }

  Legs between_;
  double distance_;
  double fastest_ = 0;
  Arrival best_{};
  double best_time_ = std::numeric_limits<double>::infinity();
};

}  // namespace

Arrival first_arrival(const VelocityProfile& profile, const RayEnds& ends) {
  const auto [top, bottom] = std::minmax(ends.source_depth, ends.receiver_depth);
  Arrival arrival = Search(profile, top, bottom, ends.distance).take_best();
  if (ends.source_depth > ends.receiver_depth) arrival.legs = reversed(arrival.legs);
  return arrival;
}

}  // namespace seiche::tomography::detail
