// What the twin experiments of all assimilation methods share: the keys of [twin], and twin.nc.
#pragma once

#include <cstdint>
#include <span>

#include "core/parallel/context.hpp"
#include "modules/observations/observation.hpp"

namespace seiche::observations {

/// The defaults are those of the experiment on shallow water.
struct TwinSettings {
  int cycles = 10;              ///< those scored
  int spin_up = 0;              ///< cycles before them
  double observed_share = 0.1;  ///< observations for each value of the state
  double observation_variance = 0.5;
  double background_variance = 0.5;  ///< of the first background's errors
  std::uint64_t seed = 0;
};

/// Reads these keys of [twin], and the top-level `seed`. `usual` holds the defaults.
TwinSettings read_twin_settings(const Section& root, const TwinSettings& usual = {});

/// The top-level `seed`, which keys every random draw of a run.
std::uint64_t read_seed(const Section& root);

/// A number from 0 to 1.
double read_share(const Section& section, std::string_view key, double fallback);

/// One cycle's root mean squares over the state. A method without a spread leaves it missing.
struct TwinScore {
  double prior_error = 0;
  double posterior_error = 0;
  double prior_spread = missing;  ///< after inflation
  double posterior_spread = missing;
  double free_run_error = 0;  ///< of a forecast from the first background, without observations
};

TwinScore time_mean(std::span<const TwinScore> scores);

inline constexpr const char* twin_file = "twin.nc";

/// For the root. Reports the time means, and writes twin_file.
void write_twin_scores(Context& context, std::span<const TwinScore> scores);

}  // namespace seiche::observations
