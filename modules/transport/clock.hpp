// Times in the run file.
#pragma once

#include <optional>
#include <string>

#include "core/base/calendar.hpp"
#include "core/base/run_file.hpp"

namespace seiche::transport {

/// In seconds, from whichever of `key`, `key_hours` and `key_days` is given.
std::optional<double> read_seconds(const Section& section, const std::string& key);

/// The same for a span of time, which must be above zero.
std::optional<double> read_span(const Section& section, const std::string& key);

/// As to_seconds counts.
double read_date(const Section& section, const std::string& key, Calendar calendar);

}  // namespace seiche::transport
