#include "modules/earth/pulse.hpp"

#include <array>
#include <numbers>

#include "core/base/host_memory.hpp"

namespace seiche::earth {
namespace {

/// Of the closed-form kinds, for a width and a scale of 1.
struct ShapeFacts {
  double onset;
  double end;
  double absolute_area;
  double top_frequency;
};

ShapeFacts facts_of(const Pulse& pulse) {
  constexpr std::array<ShapeFacts, 3> facts = {
      {{-4, 8, 2.5066, 0.39}, {-3.4, 6, 1.7155, 0.76}, {0, 37, 2.7183, 0.69}}};
  return facts.at(static_cast<int>(pulse.kind));
}

}  // namespace

Pulse unit_gaussian(double sigma, double t0) {
  return {Pulse::Kind::gaussian, t0, sigma, 1 / (sigma * std::sqrt(2 * std::numbers::pi))};
}

Pulse Pulses::begin_samples(double t0) const {
  return {Pulse::Kind::sampled, t0, 1, 1, knot_count(), knot_count()};
}

void Pulses::add_knot(Pulse& pulse, double time, double value) {
  double integral = 0;
  if (pulse.end_knot++ > pulse.first_knot) {
    const Knot& last = knots_.back();
    integral = last.integral + (time - last.time) * (value + last.value) / 2;
  }
  if (knots_.size() == knots_.capacity() && knots_.size() > 1'000'000) {
    require_host_memory("the sources' samples", 2.0 * sizeof(Knot) * knots_.size());
  }
  knots_.push_back({time, value, integral});
}

Pulse Pulses::evenly_sampled(double t0, double interval, std::span<const double> values) {
  Pulse pulse = begin_samples(t0);
  if (values.front() != 0) add_knot(pulse, -interval, 0);
  for (std::size_t i = 0; i < values.size(); ++i) add_knot(pulse, i * interval, values[i]);
  if (values.back() != 0) add_knot(pulse, values.size() * interval, 0);
  return pulse;
}

Pulse Pulses::from_shape(double begin, double end, int count,
                         const std::function<double(double)>& shape) {
  Pulse pulse = begin_samples(0);
  for (int i = 0; i <= count; ++i) {
    const double time = std::lerp(begin, end, 1.0 * i / count);
    add_knot(pulse, time, shape(time));
  }
  return pulse;
}

void Pulses::replace_knots(std::size_t first, const Pulses& other) {
  knots_.resize(first - dealt_);
  knots_.shrink_to_fit();
  knots_.insert(knots_.end(), other.knots_.begin(), other.knots_.end());
}

double Pulses::integral(Pulse pulse, double time) const {
  pulse.first_knot -= dealt_;
  pulse.end_knot -= dealt_;
  return pulse.integral(time, knots_.data());
}

double Pulses::area(const Pulse& pulse) const {
  if (const Outline* const known = outline_of(pulse)) return pulse.scale * known->area;
  return integral(pulse, end(pulse));
}

double Pulses::absolute_area(const Pulse& pulse) const {
  if (pulse.kind != Pulse::Kind::sampled) {
    return std::abs(pulse.scale) * pulse.width * facts_of(pulse).absolute_area;
  }
  if (const Outline* const known = outline_of(pulse))
    return std::abs(pulse.scale) * known->absolute_area;
  double sum = 0;
  const std::span<const Knot> knots = knots_of(pulse);
  for (std::size_t i = 1; i < knots.size(); ++i) {
    sum += (knots[i].time - knots[i - 1].time) *
           (std::abs(knots[i].value) + std::abs(knots[i - 1].value));
  }
  return std::abs(pulse.scale) * sum / 2;
}

double Pulses::onset(const Pulse& pulse) const {
  if (const Outline* const known = outline_of(pulse)) return pulse.t0 + known->onset;
  if (pulse.kind == Pulse::Kind::sampled) return pulse.t0 + knots_of(pulse).front().time;
  return pulse.t0 + pulse.width * facts_of(pulse).onset;
}

double Pulses::end(const Pulse& pulse) const {
  if (const Outline* const known = outline_of(pulse)) return pulse.t0 + known->end;
  if (pulse.kind == Pulse::Kind::sampled) return pulse.t0 + knots_of(pulse).back().time;
  return pulse.t0 + pulse.width * facts_of(pulse).end;
}

double Pulses::centre(const Pulse& pulse) const {
  if (const Outline* const known = outline_of(pulse)) return pulse.t0 + known->centre;
  if (pulse.kind != Pulse::Kind::sampled)
    return pulse.t0 + (pulse.kind == Pulse::Kind::brune ? 2 * pulse.width : 0);
  double weight = 0;
  double moment = 0;
  const std::span<const Knot> knots = knots_of(pulse);
  for (std::size_t i = 1; i < knots.size(); ++i) {
    const auto [t0, t1] = std::pair(knots[i - 1].time, knots[i].time);
    const auto [v0, v1] = std::pair(std::abs(knots[i - 1].value), std::abs(knots[i].value));
    weight += (t1 - t0) * (v0 + v1) / 2;
    moment += (t1 - t0) * (v0 * (2 * t0 + t1) + v1 * (t0 + 2 * t1)) / 6;
  }
  return pulse.t0 + (weight > 0 ? moment / weight : 0);
}

double Pulses::top_frequency(const Pulse& pulse) const {
  if (pulse.top_frequency > 0) return pulse.top_frequency;
  if (pulse.kind != Pulse::Kind::sampled) return facts_of(pulse).top_frequency / pulse.width;
  if (const Outline* const known = outline_of(pulse)) return known->top_frequency;
  // That of the Gaussian whose slope is as large against its values, in the mean square.
  double values = 0;
  double slopes = 0;
  const std::span<const Knot> knots = knots_of(pulse);
  for (std::size_t i = 1; i < knots.size(); ++i) {
    const double interval = knots[i].time - knots[i - 1].time;
    values += interval * (std::pow(knots[i].value, 2) + std::pow(knots[i - 1].value, 2)) / 2;
    slopes += std::pow(knots[i].value - knots[i - 1].value, 2) / interval;
  }
  return values > 0 ? facts_of(Pulse{}).top_frequency * std::sqrt(2 * slopes / values) : 0;
}

}  // namespace seiche::earth
