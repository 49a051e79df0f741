// QuakeML 1.2: an event's focal mechanism, at its centroid. Values are SI.
#include "modules/earth/files/quakeml.hpp"
#include "core/base/error.hpp"
#include "core/base/text.hpp"
#include "modules/earth/files/source_files.hpp"

namespace seiche::earth::detail {
namespace {

/// From the nodal plane, and the scalar moment or a moment magnitude.
std::array<double, 6> double_couple(const XmlElement& event, const XmlElement& mechanism) {
  std::optional<double> moment = mechanism.find_number("momentTensor/scalarMoment/value");
  if (!moment) {
    const XmlElement magnitude = preferred(
        event, "magnitude", "preferredMagnitudeID",
        [](const XmlElement& one) { return to_lower(one["type"].text()).starts_with("mw"); });
    if (!magnitude) {
      throw InputError(
          "{}: the event has neither a moment nor a magnitude Mw; give the source's "
          "strike, dip, rake and magnitude in the run file",
          event.where());
    }
    moment = std::pow(10, 1.5 * magnitude.number("mag/value") + 9.1);
  }
  const XmlElement planes = mechanism["nodalPlanes"];
  const XmlElement plane = planes[planes["nodalPlane1"] ? "nodalPlane1" : "nodalPlane2"];
  const FaultAxes axes(plane.number("strike/value"), plane.number("dip/value"),
                       plane.number("rake/value"), {});
  const auto [xx, yy, zz, xy, yz, xz] = symmetric_product(axes.slip, axes.normal, *moment);
  return {zz, yy, xx, -yz, xz, -xy};
}

}  // namespace

XmlElement referred(const XmlElement& event, const char* kind, const XmlElement& reference) {
  for (const XmlElement& child : event.children(kind)) {
    if (reference && child.attribute("publicID") == reference.text()) return child;
  }
  return event["?"];
}

std::string name_of(const XmlElement& event) {
  const std::string id = event.attribute("publicID");
  for (const XmlElement& description : event.children("description")) {
    std::string name = description["text"].text();
    if (description["type"].text() == "earthquake name" && id.find(name) != std::string::npos)
      return name;
  }
  const std::size_t key = to_lower(id).find("eventid=");
  if (key != std::string::npos) return id.substr(key + 8, id.find('&', key) - key - 8);
  return id.substr(id.find_last_of("/=") + 1);
}

DateTime time_of(const XmlElement& element) {
  if (const auto time = parse_date(element["time/value"].text())) return *time;
  throw InputError("{}: this {} needs a time, such as 2006-04-09T20:50:46Z", element.where(),
                   element.name());
}

SourceFacts read_quakeml(const SourceFile& source, Sources& sources) {
  const std::vector<XmlElement> events =
      XmlElement::read(source.path)["eventParameters"].children("event");
  std::vector<std::string> names(events.size());
  for (std::size_t i = 0; i < events.size(); ++i) {
    names[i] = name_of(events[i]);
    if (names[i] == "event") names[i] = events[i].attribute("publicID");
  }
  const std::size_t chosen = choose_event(source, names);
  const XmlElement& event = events[chosen];

  const auto mechanism_with = [&](const char* part) {
    return preferred(event, "focalMechanism", "preferredFocalMechanismID",
                     [&](const XmlElement& one) { return static_cast<bool>(one[part]); });
  };
  XmlElement mechanism = referred(event, "focalMechanism", event["preferredFocalMechanismID"]);
  for (const char* part :
       {"momentTensor/tensor", "nodalPlanes/nodalPlane1", "nodalPlanes/nodalPlane2"}) {
    if (!mechanism["momentTensor/tensor"] && !mechanism["nodalPlanes/nodalPlane1"])
      mechanism = mechanism_with(part);
  }
  if (!mechanism) {
    throw InputError(
        "{}: the event has no moment tensor and no nodal plane; fetch it with its focal "
        "mechanism, or give the source in the run file",
        event.where());
  }

  // The clock starts at the hypocentre, and the source lies at the centroid.
  XmlElement at = referred(event, "origin", mechanism["momentTensor/derivedOriginID"]);
  XmlElement start = preferred(event, "origin", "preferredOriginID", [&](const XmlElement& one) {
    return one["type"].text() != "centroid" &&
           one.attribute("publicID") != at.attribute("publicID");
  });
  if (at && at["type"].text() == "hypocenter") start = at;
  if (const XmlElement trigger = referred(event, "origin", mechanism["triggeringOriginID"]);
      trigger && !start)
    start = trigger;
  if (!at)
    at = preferred(event, "origin", "preferredOriginID", [](const XmlElement&) { return true; });
  if (!at) throw InputError("{}: the event has no origin; add one", event.where());
  if (!start) start = at;

  const Projection& projection = source.region.projection;
  Centroid centroid{
      .position = projection.to_map({at.number("longitude/value"), at.number("latitude/value")},
                                    -at.number("depth/value"), at.where()),
      .delay = to_seconds(time_of(at)) - to_seconds(time_of(start)),
      .half_duration =
          mechanism.find_number("momentTensor/sourceTimeFunction/duration").value_or(0) / 2};
  if (const XmlElement tensor = mechanism["momentTensor/tensor"]) {
    constexpr std::array components = {"Mrr", "Mtt", "Mpp", "Mrt", "Mrp", "Mtp"};
    for (int c = 0; c < 6; ++c)
      centroid.components[c] = tensor.number(formatted("{}/value", components[c]));
  } else {
    centroid.components = double_couple(event, mechanism);
  }
  sources.add(centroid.on_map(projection, at.where()));
  return {Event{names[chosen], time_of(start)}, PulseUse::moment_rate};
}

}  // namespace seiche::earth::detail
