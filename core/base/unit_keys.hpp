// Settings whose key may name a unit, as `end_time_days` and `half_width_km` do.
#pragma once

#include <optional>
#include <string>

#include "core/base/run_file.hpp"

namespace seiche {

/// The spelling of a setting that a run file uses.
struct UnitKey {
  std::string key;
  double scale = 1;  ///< takes its values to seconds or metres
};

/// Whichever of `key`, `key_hours` and `key_days` is given; plain `key` if none is. Throws if two
/// are.
UnitKey time_key(const Section& section, const std::string& key);
/// The same for `key` and `key_km`.
UnitKey length_key(const Section& section, const std::string& key);

/// A time in seconds, from any spelling of `key`, that is required unless there is a fallback.
double finite_time(const Section& section, const std::string& key,
                   std::optional<double> fallback = {});
double positive_time(const Section& section, const std::string& key,
                     std::optional<double> fallback = {});
double non_negative_time(const Section& section, const std::string& key,
                         std::optional<double> fallback = {});
/// Whether any spelling of it is given.
bool has_time(const Section& section, const std::string& key);

}  // namespace seiche
