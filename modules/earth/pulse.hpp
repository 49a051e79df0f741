// The time functions of sources, for the host and the device.
#pragma once

#include <cmath>
#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <vector>

#include "core/base/inline.hpp"
#include "core/parallel/communicator.hpp"

namespace seiche::earth {

/// A sample of a function that is linear in between, with its integral so far.
struct Knot {
  double time;
  double value;
  double integral;
};

/// With s = (t - t0) / width, `scale` times one of
///   gaussian: exp(-s^2 / 2)    ricker: (1 - 2 s^2) exp(-s^2)    brune: s exp(1 - s) for s > 0,
/// all with a peak of 1; or `scale` times the knots, shifted by t0 and zero outside them.
struct Pulse {
  enum class Kind { gaussian, ricker, brune, sampled };

  Kind kind = Kind::gaussian;
  double t0 = 0;
  double width = 1;
  double scale = 1;
  /// In a list that all pulses share.
  std::int64_t first_knot = 0;
  std::int64_t end_knot = 0;
  /// In Hz, if it is known better than the shape tells: after a filter, say.
  double top_frequency = 0;

  /// The integral up to `time`.
  SEICHE_INLINE double integral(double time, const Knot* knots) const {
    const double s = (time - t0) / width;
    switch (kind) {
      case Kind::gaussian:
        return scale * width * 1.2533141373155003 * erfc(-s * 0.7071067811865476);
      case Kind::ricker:
        return scale * width * s * exp(-s * s);
      case Kind::brune:
        return s <= 0 ? 0 : scale * width * (2.718281828459045 - (1 + s) * exp(1 - s));
      default:
        return scale * sampled_integral(time - t0, knots + first_knot, knots + end_knot - 1);
    }
  }

 private:
  SEICHE_INLINE static double sampled_integral(double time, const Knot* low, const Knot* high) {
    if (time <= low->time) return 0;
    if (time >= high->time) return high->integral;
    while (high - low > 1) {
      const Knot* const middle = low + (high - low) / 2;
      (middle->time <= time ? low : high) = middle;
    }
    const double elapsed = time - low->time;
    const double slope = (high->value - low->value) / (high->time - low->time);
    return low->integral + elapsed * (low->value + slope * elapsed / 2);
  }
};

/// Makes pulses, and keeps the knots of the sampled ones.
class Pulses {
 public:
  /// A sampled pulse without knots. Add them, in the order of time, before the next is begun.
  Pulse begin_samples(double t0) const;
  void add_knot(Pulse& pulse, double time, double value);
  /// Samples at even intervals from t0 on. Each counts for a whole interval, the first and last
  /// too.
  Pulse evenly_sampled(double t0, double interval, std::span<const double> values);

  /// The function shape(t), at `count` even intervals from t = `begin` to `end`.
  Pulse from_shape(double begin, double end, int count, const std::function<double(double)>& shape);
  /// Puts the knots of `other` in place of those from `first` on.
  void replace_knots(std::size_t first, const Pulses& other);

  /// All, or else those since the last `deal_out`.
  const std::vector<Knot>& knots() const { return knots_; }
  std::int64_t knot_count() const { return dealt_ + std::ssize(knots_); }
  /// As Pulse::integral.
  double integral(Pulse pulse, double time) const;

  /// More knots than this are worth dealing out.
  static constexpr std::int64_t many_knots = 1 << 18;
  /// Keeps only this rank's share of the knots so far. `pulses` are those that have been made since
  /// the last call, in order, and may no longer be integrated. All ranks must make the same calls.
  void deal_out(const Communicator& comm, std::span<const Pulse> pulses);
  /// Collective once knots have been dealt out. Returns a list with these pulses' knots, which may
  /// lie in `room`, and makes the pulses count in it.
  std::span<const Knot> knots_for(std::span<Pulse* const> pulses, std::vector<Knot>& room) const;
  /// For a plan: about the length of that list for a share of the pulses.
  double knots_for_share(double share) const {
    return static_cast<double>(knot_count()) *
           (knot_count() > many_knots ? std::fmin(share, 1) : 1);
  }
  /// Collective likewise. Visits all knots in order.
  void for_each_knot(const std::function<void(const Knot&)>& visit) const;

  double area(const Pulse& pulse) const;
  /// The integral of its magnitude.
  double absolute_area(const Pulse& pulse) const;
  /// Less than 1e-4 of it comes before the onset, and less than 1e-14 after the end.
  double onset(const Pulse& pulse) const;
  double end(const Pulse& pulse) const;
  /// The time of its centroid, weighted by its magnitude.
  double centre(const Pulse& pulse) const;
  /// In Hz: about where its spectrum has fallen to 5% of its peak.
  double top_frequency(const Pulse& pulse) const;

 private:
  /// What is known of a pulse whose knots are dealt out, for a t0 of 0 and a scale of 1.
  struct Outline {
    std::int64_t first_knot;
    double onset;
    double end;
    double centre;
    double area;
    double absolute_area;
    double top_frequency;
  };

  std::span<const Knot> knots_of(const Pulse& pulse) const {
    return {knots_.begin() + (pulse.first_knot - dealt_),
            knots_.begin() + (pulse.end_knot - dealt_)};
  }
  /// Null if its knots are at hand.
  const Outline* outline_of(const Pulse& pulse) const;
  /// Collective. Appends the wanted knots.
  void fetch(std::span<const std::int64_t> wanted, std::vector<Knot>& knots) const;

  std::vector<Knot> knots_;
  std::int64_t dealt_ = 0;  // the knots before those
  std::optional<Communicator> keepers_;
  std::vector<double> kept_;  // this rank's share of them
  std::vector<Outline> outlines_;
};

/// With an area of 1.
Pulse unit_gaussian(double sigma, double t0);

}  // namespace seiche::earth
