// What became of each observation, and the checks that decide it.
#pragma once

#include <array>
#include <cstdint>
#include <limits>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "modules/observations/observation.hpp"

namespace seiche::observations {

/// Files store these numbers: add to the end only.
enum class Outcome : std::uint8_t {
  assimilated,
  evaluated,
  invalid_value,
  invalid_error,
  bad_quality,
  outside_window,
  type_not_used,
  outside_grid,
  outside_levels,
  masked,
  vertical_mismatch,
  no_priors,
  outlier,
  thinned
};

struct OutcomeName {
  std::string_view word;    ///< for CF's flag_meanings
  std::string_view phrase;  ///< follows a count
  int dart_code;
};

/// In the order of Outcome.
inline constexpr std::array<OutcomeName, 14> outcome_names{{
    {"assimilated", "assimilated", 0},
    {"evaluated", "evaluated only", 1},
    {"invalid_value", "with a missing value or place", 6},
    {"invalid_error", "without a positive error", 6},
    {"bad_quality", "flagged by their provider", 6},
    {"outside_window", "outside the time window", 5},
    {"type_not_used", "of a type that is not used", 5},
    {"outside_grid", "outside the grid", 4},
    {"outside_levels", "above or below the levels", 4},
    {"masked", "next to a masked point", 4},
    {"vertical_mismatch", "in another vertical coordinate than the grid's", 8},
    {"no_priors", "without a precomputed prior for each member", 4},
    {"outlier", "too far from the prior", 7},
    {"thinned", "thinned out", 5},
}};

inline const OutcomeName& name_of(Outcome outcome) {
  return outcome_names.at(static_cast<std::size_t>(outcome));
}

inline bool is_used(Outcome outcome) {
  return outcome == Outcome::assimilated || outcome == Outcome::evaluated;
}

struct QualityOptions {
  static constexpr double off = std::numeric_limits<double>::infinity();

  double quality_threshold = 3;  ///< the worst flag that passes
  double outlier_threshold = 3;  ///< standard deviations of the expected departure
  double window_start = -off;    ///< as Observation::time; the start is outside, the end inside
  double window_end = off;
  /// Seconds from a dated state, beyond which an observation stops the run if there is no window.
  double most_time_apart = 30 * 86400.0;
};

/// The checks that need no model. Gives `assimilated` if all pass. `error_variance` stands in for
/// the observation's own.
Outcome screen(const Observation& observation, const QualityOptions& options,
               std::optional<double> error_variance = {});

/// The model's estimate of each observation, NaN where there is none. A method that has no spread
/// leaves it empty.
struct Estimates {
  std::vector<double> mean;
  std::vector<double> spread;
};

struct Diagnostics {
  std::vector<Outcome> outcomes;
  Estimates prior;
  Estimates posterior;
};

/// By outcome.
using OutcomeCounts = std::array<std::int64_t, outcome_names.size()>;

/// Collective.
OutcomeCounts count_outcomes(const Communicator& comm, std::span<const Outcome> outcomes);
inline std::int64_t count_of(const OutcomeCounts& counts, Outcome outcome) {
  return counts.at(static_cast<std::size_t>(outcome));
}

/// "81 assimilated, 2 outside the grid".
std::string describe_counts(const OutcomeCounts& counts);

}  // namespace seiche::observations
