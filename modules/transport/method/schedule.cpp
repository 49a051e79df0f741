#include "modules/transport/method/schedule.hpp"

#include <algorithm>
#include <cmath>

namespace seiche::transport {
namespace {

/// Times closer than this share of a step are taken to be the same.
constexpr double rounding = 1e-9;

double steps_between(double from, double to, double longest) {
  return std::max(std::ceil((to - from) / longest * (1 - rounding)), 1.0);
}

}  // namespace

Schedule::Schedule(double end, double output_interval, std::set<double> events) : end_(end) {
  for (int record = 1; outputs_.empty() || outputs_.back() < end_; ++record) {
    outputs_.push_back(record * output_interval);
  }
  events.insert(outputs_.begin(), outputs_.end());
  events.insert(0);
  events_.assign(events.lower_bound(0), events.end());
}

double Schedule::full_step_end(double time, double longest) const {
  const double event = *std::ranges::upper_bound(events_, time);
  const double steps = steps_between(time, event, longest);
  return steps == 1 ? event : time + (event - time) / steps;
}

double Schedule::step_end(double time, double longest) const {
  const double end = full_step_end(time, longest);
  return end > end_ - rounding * longest ? end_ : end;
}

std::optional<double> Schedule::short_step_from(double longest) const {
  for (double time = last_event(); time < end_; time = step_end(time, longest)) {
    if (step_end(time, longest) != full_step_end(time, longest)) return time;
  }
  return std::nullopt;
}

double Schedule::steps(double longest) const {
  const double last = last_event();
  double count = 0;
  for (std::size_t i = 0; events_[i] < last; ++i)
    count += steps_between(events_[i], events_[i + 1], longest);
  for (double time = last; time < end_; time = step_end(time, longest)) ++count;
  return count;
}

double Schedule::next_event(double time) const {
  return std::min(*std::ranges::upper_bound(events_, time), end_);
}

double Schedule::last_event() const {
  // One that only rounding parts from the end is never stepped on.
  if (std::ranges::binary_search(events_, end_)) return end_;
  return std::ranges::lower_bound(events_, end_ * (1 - 1e-14))[-1];
}

bool Schedule::is_output(double time) const { return std::ranges::binary_search(outputs_, time); }

}  // namespace seiche::transport
