// What the readers of QuakeML's sources and picks share.
#pragma once

#include "core/base/calendar.hpp"
#include "modules/earth/files/xml.hpp"

namespace seiche::earth::detail {

/// The child of this kind that `reference` names; false if there is none.
XmlElement referred(const XmlElement& event, const char* kind, const XmlElement& reference);

/// The preferred child that passes the test, or else the first that does; false if none does.
template <class Test>
XmlElement preferred(const XmlElement& event, const char* kind, const char* key, const Test& test) {
  if (XmlElement named = referred(event, kind, event[key]); named && test(named)) return named;
  for (const XmlElement& child : event.children(kind)) {
    if (test(child)) return child;
  }
  return event["?"];
}

/// The short name within an event's publicID.
std::string name_of(const XmlElement& event);

/// Of an origin or a pick.
DateTime time_of(const XmlElement& element);

}  // namespace seiche::earth::detail
