// NonLinLoc's observations (NLLOC_OBS), in which an empty line ends an event, and its locations
// (.hyp), which hold the same lines below a hypocentre.

#include <cmath>
#include <utility>

#include "core/base/text.hpp"
#include "modules/earth/files/bulletins/builder.hpp"

namespace seiche::earth::detail {
namespace {

enum ObservationWord {
  nll_phase = 4,
  nll_date = 6,
  nll_clock,
  nll_seconds,
  nll_kind,
  nll_error,
  nll_prior = 14
};

bool is_observation(const WordLine& line) {
  return line[0] != "#" && line.has_numbers(nll_date, 3) && line.has_numbers(nll_error, 1) &&
         is_one_of(to_lower(line[nll_kind]), {"gau", "box", "fix", "non"});
}

double arrival_time(const WordLine& line) {
  const auto day = static_cast<int>(line.number(nll_date, "date", {0, 1e8}));
  const auto [hour, minute] =
      std::div(static_cast<int>(line.number(nll_clock, "hour and minute", {0, 2460})), 100);
  const auto [year, month] = std::div(day / 100, 100);
  return line.date(
      year, month, day % 100,
      3600.0 * hour + 60.0 * minute + line.number(nll_seconds, "seconds", {-1e5, 1e5}));
}

double observation_uncertainty(const WordLine& line) {
  constexpr double unusable = 999;  // as NonLinLoc's users mark the worst quality
  const double error = line.number(nll_error, "error");
  if (error >= unusable || parse_number(line[nll_prior]) == 0) return INFINITY;
  return error > 1e-9 ? error : usual_uncertainty;
}

/// GEOGRAPHIC OT year month day hour minute second Lat _ Long _ Depth _
void take_hypocentre(const WordLine& line, BulletinEvent& event) {
  event.reference_time = line.date(
      line.number(2, "year"), line.number(3, "month"), line.number(4, "day"),
      3600 * line.number(5, "hour") + 60 * line.number(6, "minute") + line.number(7, "second"));
  event.place = {line.number(11, "longitude, which needs a TRANS other than NONE,", {-360, 360}),
                 line.number(9, "latitude, which needs a TRANS other than NONE,", {-90, 90}),
                 1e3 * line.number(13, "depth in km", {-10, 1000})};
}

}  // namespace

bool is_nonlinloc_line(const WordLine& line) { return line[0] == "NLLOC" || is_observation(line); }

void read_nonlinloc(const std::filesystem::path& path, BulletinBuilder& builder) {
  BulletinEvent next;  // which is added with its first pick
  std::int32_t event = -1;
  bool in_location = false;
  bool in_phases = false;
  bool accepted = false;
  bool any_picks = false;
  WordLine::for_each(path, [&](const WordLine& line) {
    const std::string_view key = line[0];
    if (key == "NLLOC" || key == "END_NLLOC" ||
        (!in_location && (key.empty() || key.starts_with('!')))) {
      if (event >= 0 || !key.empty()) next = {};
      event = -1;
      in_location = key == "NLLOC";
      in_phases = accepted = false;
      for (std::size_t k = 0; k < line.size(); ++k) accepted = accepted || line[k] == "\"LOCATED\"";
    } else if (key == "PUBLIC_ID") {
      if (!in_location && std::exchange(event, -1) >= 0) next = {};
      if (line[1] != "None") next.id = line[1];
    } else if (key == "GEOGRAPHIC" && accepted) {
      builder.note_coordinates(true, path);
      take_hypocentre(line, next);
    } else if (in_location && (key == "PHASE" || key == "END_PHASE")) {
      in_phases = key == "PHASE";
    } else if (is_observation(line)) {
      const double time = arrival_time(line);
      const double reference = *(next.reference_time = next.reference_time.value_or(time));
      if (event < 0) event = builder.add_event(next, line.where());
      const std::int32_t station = builder.station(key);
      any_picks = true;
      if (!line.is_own(builder)) return;
      builder.add_time({event, station, {}, time - reference, observation_uncertainty(line)},
                       line[nll_phase]);
    } else if (!key.empty() && key != "#" &&
               (in_location ? in_phases : any_picks || line.size() > nll_error)) {
      line.fail("station instrument component onset phase motion date hhmm seconds GAU error");
    }
  });
}

}  // namespace seiche::earth::detail
