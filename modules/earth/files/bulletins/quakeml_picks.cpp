// QuakeML 1.2: each event's preferred origin, and the picks that its arrivals name.

#include <cmath>

#include "core/base/error.hpp"
#include "modules/earth/files/bulletins/builder.hpp"
#include "modules/earth/files/quakeml.hpp"

namespace seiche::earth::detail {
namespace {

double pick_uncertainty(const XmlElement& pick) {
  double given = pick.find_number("time/uncertainty").value_or(0);
  if (given <= 0) {
    const auto lower = pick.find_number("time/lowerUncertainty");
    const auto upper = pick.find_number("time/upperUncertainty");
    given = (lower.value_or(upper.value_or(0)) + upper.value_or(lower.value_or(0))) / 2;
  }
  return given > 1e-9 ? given : usual_uncertainty;
}

std::string station_label(const XmlElement& pick) {
  const XmlElement stream = pick["waveformID"];
  std::string label = stream.attribute("stationCode");
  if (const auto network = stream.attribute("networkCode"); !network.empty()) {
    label = network + "." + label;
    if (const auto place = stream.attribute("locationCode"); !place.empty()) label += "." + place;
  }
  return label;
}

}  // namespace

void read_quakeml_picks(const std::filesystem::path& path, BulletinBuilder& builder) {
  const std::vector<XmlElement> events =
      XmlElement::read(path)["eventParameters"].children("event");
  bool any_picks = false;
  for (std::size_t k = 0; k < events.size(); ++k) {
    const XmlElement& element = events[k];
    const std::vector<XmlElement> picks = element.children("pick");
    if (picks.empty() || element["type"].text() == "not existing") continue;
    any_picks = true;
    const XmlElement origin =
        preferred(element, "origin", "preferredOriginID", [](const XmlElement& one) {
          return one.find_number("latitude/value") && one.find_number("longitude/value") &&
                 one.find_number("depth/value");
        });
    BulletinEvent event{name_of(element), {}, to_seconds(time_of(origin ? origin : picks[0]))};
    if (builder.find_event(event.id) >= 0) event.id = element.attribute("publicID");
    if (origin) {
      builder.note_coordinates(true, path);
      event.place = {origin.number("longitude/value"), origin.number("latitude/value"),
                     origin.number("depth/value")};
    }
    const double reference = event.reference_time.value();
    const std::int32_t index = builder.add_event(std::move(event), element.where());

    std::unordered_map<std::string, XmlElement> arrivals;
    for (const XmlElement& arrival : origin.children("arrival"))
      arrivals.emplace(arrival["pickID"].text(), arrival);
    for (const XmlElement& pick : picks) {
      const std::int32_t station = builder.station(station_label(pick));
      if (!builder.owns(k, events.size())) continue;
      std::string phase = pick["phaseHint"].text();
      bool weighted = arrivals.empty();
      if (const auto found = arrivals.find(pick.attribute("publicID")); found != arrivals.end()) {
        if (const auto named = found->second["phase"].text(); !named.empty()) phase = named;
        weighted = found->second.find_number("timeWeight") != 0;
      }
      weighted = weighted && pick["evaluationStatus"].text() != "rejected";
      builder.add_time({index,
                        station,
                        {},
                        to_seconds(time_of(pick)) - reference,
                        weighted ? pick_uncertainty(pick) : INFINITY},
                       phase);
    }
  }
  if (any_picks) return;
  throw InputError(
      "{}: found no QuakeML event with picks; fetch the catalogue with includearrivals=true", path);
}

}  // namespace seiche::earth::detail
