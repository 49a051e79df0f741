#include "modules/observations/quality.hpp"

#include <cmath>

#include "core/base/format.hpp"

namespace seiche::observations {

Outcome screen(const Observation& observation, const QualityOptions& options,
               std::optional<double> error_variance) {
  const Place& place = observation.place;
  if (observation.time <= options.window_start || observation.time > options.window_end) {
    return Outcome::outside_window;
  }
  if (std::round(observation.quality) > options.quality_threshold) return Outcome::bad_quality;
  const bool needs_z = place.vertical != Vertical::none && place.vertical != Vertical::surface;
  if (!std::isfinite(observation.value + place.x + place.y + (needs_z ? place.z : 0))) {
    return Outcome::invalid_value;
  }
  const double variance = error_variance.value_or(observation.error_variance);
  return std::isnormal(variance) && variance > 0 ? Outcome::assimilated : Outcome::invalid_error;
}

OutcomeCounts count_outcomes(const Communicator& comm, std::span<const Outcome> outcomes) {
  OutcomeCounts counts{};
  for (const Outcome outcome : outcomes) ++counts.at(static_cast<std::size_t>(outcome));
  comm.reduce(counts, Communicator::Reduction::sum);
  return counts;
}

std::string describe_counts(const OutcomeCounts& counts) {
  std::vector<std::string> parts;
  for (std::size_t i = 0; i < counts.size(); ++i) {
    if (counts[i] > 0) parts.push_back(formatted("{} {}", counts[i], outcome_names[i].phrase));
  }
  return join(parts);
}

}  // namespace seiche::observations
