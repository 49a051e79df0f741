// hypoDD's phases, catalogues and differential times. Depths are in kilometres.

#include <cmath>

#include "core/base/error.hpp"
#include "core/base/text.hpp"
#include "modules/earth/files/bulletins/builder.hpp"

namespace seiche::earth::detail {
namespace {

constexpr Interval weight_range{-1e6, 1e6};

Position hypocentre_at(const WordLine& line, std::size_t latitude) {
  return {line.number(latitude + 1, "longitude", {-360, 360}),
          line.number(latitude, "latitude", {-90, 90}),
          1e3 * line.number(latitude + 2, "depth in km", {-10, 1000})};
}

/// hypoDD reads ids as integers, so 007 is 7.
std::string event_id(std::string_view word) {
  const auto number = parse_integer(word);
  return number ? std::to_string(*number) : std::string(word);
}

bool is_hypodd_comment(const WordLine& line) {
  return line.size() == 0 || line[0].starts_with('*') ||
         (line[0] == "#" && !line.has_numbers(1, 1));
}

}  // namespace

bool begins_hypodd_event(const WordLine& line) { return line[0] == "#" && line.has_numbers(1, 9); }

bool is_hypodd_catalogue_row(const WordLine& line) {
  return line.size() <= 11 && line.has_numbers(0, 10) && parse_integer(line[0]) > 100 &&
         parse_integer(line[1]);
}

void read_hypodd_phases(const std::filesystem::path& path, BulletinBuilder& builder) {
  builder.note_coordinates(true, path);
  std::int32_t event = -1;
  WordLine::for_each(path, [&](const WordLine& line) {
    if (is_hypodd_comment(line)) return;
    if (line[0] == "#") {
      if (!begins_hypodd_event(line) || line.size() > 16) {
        line.fail("# year month day hour minute second latitude longitude depth mag eh ez rms id");
      }
      const double seconds = 3600 * line.number(4, "hour", {0, 24}) +
                             60 * line.number(5, "minute", {0, 60}) +
                             line.number(6, "second", {-60, 120});
      const double time = line.date(line.number(1, "year"), line.number(2, "month"),
                                    line.number(3, "day"), seconds);
      event = builder.add_event({event_id(line[14]), hypocentre_at(line, 7), time}, line.where());
      return;
    }
    const bool is_pick = line.size() >= 4 && line.has_numbers(1, 2) && !line.has_numbers(3, 1);
    if (event < 0 && !is_pick) return;  // a title
    if (event < 0) line.fail("an event's line, which begins with #, above the first pick");
    if (!is_pick) line.fail("a station, a travel time, a weight and a phase");
    const std::int32_t station = builder.station(line[0]);
    if (!line.is_own(builder)) return;
    builder.add_time({.event = event,
                      .station = station,
                      .time = line.number(1, "travel time"),
                      .uncertainty = uncertainty_of_weight(line.number(2, "weight", weight_range))},
                     line[3]);
  });
}

std::vector<BulletinEvent> read_hypodd_events(const std::filesystem::path& path,
                                              BulletinBuilder& builder) {
  builder.note_coordinates(true, path);
  std::vector<BulletinEvent> events;
  WordLine::for_each(path, [&](const WordLine& line) {
    if (is_hypodd_comment(line)) return;
    if (!is_hypodd_catalogue_row(line))
      line.fail("date time latitude longitude depth mag eh ez rms id");
    // As YYYYMMDD and HHMMSSSS.
    const auto day = static_cast<int>(line.number(0, "date", {0, 1e8}));
    const auto clock = static_cast<int>(line.number(1, "time", {0, 25e6}));
    const auto [year, month] = std::div(day / 100, 100);
    const auto [hour, minute] = std::div(clock / 10'000, 100);
    const double seconds = 3600.0 * hour + 60.0 * minute + clock % 10'000 / 100.0;
    events.push_back(
        {event_id(line[9]), hypocentre_at(line, 2), line.date(year, month, day % 100, seconds)});
  });
  return events;
}

void read_hypodd_differences(const std::filesystem::path& path, BulletinBuilder& builder) {
  constexpr double no_correction = -999;
  std::optional<PhaseTime> pair;
  double correction = 0;  // for origin times that differ from the catalogue's
  WordLine::for_each(path, [&](const WordLine& line) {
    if (is_hypodd_comment(line)) return;
    if (line[0] == "#") {
      if (line.size() < 3 || line.size() > 4)
        line.fail("# and the ids of two events, as in dt.ct or dt.cc");
      pair = {.event = builder.find_event(event_id(line[1])),
              .second_event = builder.find_event(event_id(line[2]))};
      correction = line.size() == 4 ? line.number(3, "origin time correction") : 0;
      return;
    }
    const bool correlated = !line.has_numbers(3, 1);
    const std::size_t phase = correlated ? 3 : 4;
    if (!pair) {
      if (line.has_numbers(1, 2)) line.fail("# and the ids of two events, as in dt.ct or dt.cc");
      return;  // a title
    }
    if (line.size() != phase + 1 || line.has_numbers(phase, 1)) {
      line.fail("a station, two travel times or their difference, a weight and a phase");
    }
    PhaseTime time = *pair;
    time.station = builder.station(line[0]);
    if (!line.is_own(builder)) return;
    time.correlated = correlated;
    time.time = line.number(1, "time") - (correlated ? correction : line.number(2, "time"));
    time.uncertainty = uncertainty_of_weight(
        correction == no_correction ? 0 : line.number(phase - 1, "weight", weight_range));
    builder.add_time(time, line[phase]);
  });
  if (!pair)
    throw InputError("{}: found no pair of events; expected hypoDD's dt.ct or dt.cc", path);
}

}  // namespace seiche::earth::detail
