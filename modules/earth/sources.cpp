#include "modules/earth/sources.hpp"

#include <algorithm>

#include "core/base/error.hpp"

namespace seiche::earth {

std::string Event::time_text() const {
  const std::int64_t milliseconds = std::llround(1000 * time->second);
  const std::int64_t minutes = milliseconds / 60'000;
  return formatted("{:04}-{:02}-{:02}T{:02}:{:02}:{:06.3f}Z", time->year, time->month, time->day,
                   minutes / 60, minutes % 60, 1e-3 * static_cast<double>(milliseconds % 60'000));
}

void Sources::add(PointSource source) {
  if (origins.empty()) origins = {"source"};
  if (std::ssize(points) >= max_points) {
    throw InputError("{}: a run has at most {} point sources", origins.back(), max_points);
  }
  source.origin = static_cast<int>(origins.size()) - 1;
  // A CMTSOLUTION's pulse may still be without width, and be replaced.
  const double duration = pulses.end(source.pulse) - pulses.onset(source.pulse);
  const double area = source.pulse.width == 0 ? 0 : pulses.absolute_area(source.pulse);
  if (!std::isfinite(norm(source.position) + scalar_moment(source.tensor) + norm(source.force) +
                     source.rigidity + duration + area)) {
    throw InputError("{}: the source's place, strength or duration overflows; check its units",
                     name(source));
  }
  points.push_back(source);
}

std::string Sources::name(const PointSource& source) const {
  return origins[source.origin] + (source.point > 0 ? formatted(", point {}", source.point) : "");
}

const PointSource& Sources::earliest() const {
  return *std::ranges::min_element(points, {},
                                   [&](auto& source) { return pulses.onset(source.pulse); });
}

}  // namespace seiche::earth
