#include "modules/earth/low_pass.hpp"

#include <algorithm>
#include <tuple>

#include "core/base/error.hpp"

namespace seiche::earth {
namespace {

/// In a period of the corner frequency: the filter's steps, and of those the samples that are kept.
constexpr int steps_per_period = 256;
constexpr int steps_per_knot = 8;
constexpr double max_periods = 20'000;

/// Of a pulse whose t0 is zero.
Pulse filtered(const LowPass& filter, const Pulse& pulse, const Pulses& from, Pulses& to,
               const std::string& where) {
  // Until the slowest pole has decayed to a thousandth.
  const double ringing = 6.9 / (2 * pi * std::sin(pi / (2 * filter.corners))) / filter.frequency;
  const double step = 1 / (steps_per_period * filter.frequency);
  const double lead = filter.zero_phase ? ringing : steps_per_knot * step;
  // An impulse must fall on a step, or it would be shifted to one.
  const double centre = from.centre(pulse);
  const double begin = centre - step * std::ceil((centre - from.onset(pulse) + lead) / step);
  const double seconds = from.end(pulse) + ringing - begin;
  if (!(seconds * filter.frequency <= max_periods)) {
    throw InputError(
        "{}: the source lasts {:.3g} periods of it, and the limit is {:g}; shorten the "
        "source, or do without the filter",
        where, seconds * filter.frequency, max_periods);
  }
  // Means over the steps, which keep the area of a pulse however short.
  std::vector<double> values(static_cast<std::size_t>(seconds / step) + 1);
  double before = 0;
  for (std::size_t i = 0; i < values.size(); ++i) {
    const double time = begin + (static_cast<double>(i) + 0.5) * step;
    if (time < from.onset(pulse)) continue;
    const double after = from.integral(pulse, time);
    values[i] = (after - before) / step;
    before = after;
    if (time >= from.end(pulse)) break;
  }
  filter_forwards(values, 1.0 / steps_per_period, filter.corners);
  if (filter.zero_phase) {
    std::ranges::reverse(values);
    filter_forwards(values, 1.0 / steps_per_period, filter.corners);
    std::ranges::reverse(values);
  }

  // Each knot stands for the mean around it, less the curvature that this and the straight lines
  // between the knots would smooth away.
  std::vector<double> means(values.size() / steps_per_knot + 4);
  for (std::size_t i = 0; i < values.size(); ++i) {
    const double share = static_cast<double>(i % steps_per_knot) / steps_per_knot;
    means[1 + i / steps_per_knot] += (1 - share) * values[i] / steps_per_knot;
    means[2 + i / steps_per_knot] += share * values[i] / steps_per_knot;
  }
  std::vector<double> knots(means.size() - 2);
  for (std::size_t i = 0; i < knots.size(); ++i)
    knots[i] = means[i + 1] - (means[i] - 2 * means[i + 1] + means[i + 2]) / 6;
  Pulse result = to.evenly_sampled(begin, steps_per_knot * step, knots);
  const double area = from.area(pulse);
  if (std::abs(area) > 0.5 * from.absolute_area(pulse)) result.scale = area / to.area(result);
  const double gain_of_a_twentieth =
      std::pow(filter.zero_phase ? 19 : 399, 0.5 / filter.corners) * filter.frequency;
  result.top_frequency = std::min(from.top_frequency(pulse), gain_of_a_twentieth);
  return result;
}

auto shape_of(const Pulse& pulse) {
  return std::tuple(pulse.kind, pulse.width, pulse.scale, pulse.first_knot, pulse.end_knot);
}

}  // namespace

// One pass, as a cascade of the bilinear transforms of 1 / (s^2 + 2 s sin(angle) + 1), and for an
// odd number of corners of 1 / (s + 1).
void filter_forwards(std::span<double> values, double corner, int corners, Pass pass) {
  const double k = std::tan(pi * corner);
  const bool low = pass == Pass::low;
  for (int pole = 1; pole <= corners; pole += 2) {
    const double damping = 2 * k * std::sin(pi * pole / (2 * corners));
    const auto [b, a] =
        pole == corners
            ? std::pair(low ? Vec3{k, k, 0} : Vec3{1, -1, 0}, Vec3{k + 1, k - 1, 0})
            : std::pair(low ? k * k * Vec3{1, 2, 1} : Vec3{1, -2, 1},
                        Vec3{k * k + damping + 1, 2 * (k * k - 1), k * k - damping + 1});
    const Vec3 in = (1 / a.x) * b;
    const Vec3 out = (1 / a.x) * a;
    double next = 0;
    double after_next = 0;
    for (double& value : values) {
      const double result = in.x * value + next;
      next = in.y * value - out.y * result + after_next;
      after_next = in.z * value - out.z * result;
      value = result;
    }
  }
}

void apply_low_pass(const LowPass& filter, std::span<PointSource> points, std::size_t first_knot,
                    Pulses& pulses, const std::string& where) {
  Pulses smooth;
  std::optional<Pulse> last;  // neighbours often share their shape
  Pulse result;
  for (PointSource& source : points) {
    const double delay = source.pulse.t0;
    if (!last || shape_of(*last) != shape_of(source.pulse)) {
      last = source.pulse;
      last->t0 = 0;
      result = filtered(filter, *last, pulses, smooth, where);
    }
    source.pulse = result;
    source.pulse.t0 += delay;
    source.pulse.first_knot += static_cast<std::int64_t>(first_knot);
    source.pulse.end_knot += static_cast<std::int64_t>(first_knot);
  }
  pulses.replace_knots(first_knot, smooth);
}

}  // namespace seiche::earth
