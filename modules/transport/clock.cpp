#include "modules/transport/time_settings.hpp"

#include "core/base/format.hpp"
#include "modules/transport/geometry.hpp"

namespace seiche::transport {
namespace {

template <class Read>
std::optional<double> read_in_any_unit(const Section& section, const std::string& key, Read read) {
  std::optional<double> seconds;
  for (const auto& [suffix, unit] :
       {std::pair{"", 1.0}, {"_hours", 3600.0}, {"_days", seconds_per_day}}) {
    const std::string name = key + suffix;
    if (!section.has(name)) continue;
    if (seconds) section.fail(name, formatted("{} is given twice, in different units", key));
    seconds = unit * read(name);
  }
  return seconds;
}

}  // namespace

std::optional<double> read_seconds(const Section& section, const std::string& key) {
  return read_in_any_unit(section, key,
                          [&](const std::string& name) { return section.number(name); });
}

std::optional<double> read_span(const Section& section, const std::string& key) {
  return read_in_any_unit(section, key,
                          [&](const std::string& name) { return section.positive(name); });
}

double read_date(const Section& section, const std::string& key, Calendar calendar) {
  const std::string text = section.text(key);
  const auto date = parse_date(text, calendar);
  if (!date) {
    section.fail(
        key,
        formatted("'{}' is no date of the winds' calendar; write it as 2010-04-14T06:00:00", text));
  }
  return to_seconds(*date, calendar);
}

}  // namespace seiche::transport
