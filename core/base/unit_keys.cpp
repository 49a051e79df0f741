#include "core/base/unit_keys.hpp"

#include <cmath>
#include <initializer_list>

#include "core/base/calendar.hpp"
#include "core/base/format.hpp"

namespace seiche {
namespace {

UnitKey given_spelling(const Section& section, const std::string& key,
                       std::initializer_list<UnitKey> suffixes) {
  UnitKey given{key};
  for (const auto& [suffix, scale] : suffixes) {
    if (!section.has(key + suffix)) continue;
    if (section.has(given.key)) {
      section.fail(key + suffix, formatted("{} is given too; keep one of the two", given.key));
    }
    given = {key + suffix, scale};
  }
  return given;
}

using NumberGetter = double (Section::*)(std::string_view, std::optional<double>) const;

double read_time(const Section& section, const std::string& key, std::optional<double> fallback,
                 NumberGetter get) {
  const UnitKey given = time_key(section, key);
  const double seconds = given.scale * (section.*get)(given.key, fallback);
  if (!std::isfinite(seconds) && section.has(given.key)) section.fail(given.key, "it is too large");
  return seconds;
}

}  // namespace

UnitKey time_key(const Section& section, const std::string& key) {
  return given_spelling(section, key, {{"_hours", 3600}, {"_days", seconds_per_day}});
}

UnitKey length_key(const Section& section, const std::string& key) {
  return given_spelling(section, key, {{"_km", 1000}});
}

double finite_time(const Section& section, const std::string& key, std::optional<double> fallback) {
  return read_time(section, key, fallback, &Section::number);
}

double positive_time(const Section& section, const std::string& key,
                     std::optional<double> fallback) {
  return read_time(section, key, fallback, &Section::positive);
}

double non_negative_time(const Section& section, const std::string& key,
                         std::optional<double> fallback) {
  return read_time(section, key, fallback, &Section::non_negative);
}

bool has_time(const Section& section, const std::string& key) {
  return section.has(time_key(section, key).key);
}

}  // namespace seiche
