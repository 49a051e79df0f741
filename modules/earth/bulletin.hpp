// Earthquakes and the times at which their waves reached stations.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "modules/earth/pick.hpp"

namespace seiche::earth {

/// Of a pick whose file gives none, and of one with a weight of 1, in seconds.
inline constexpr double usual_uncertainty = 0.05;

/// The first arrival of a wave at a station, or the difference of two events' arrivals there.
struct PhaseTime {
  std::int32_t event = 0;  ///< both are indices; -1 for one that is not known
  std::int32_t station = 0;
  Wave wave = Wave::p;
  /// Seconds after the event's reference time, less the same for a second event.
  double time = 0;
  double uncertainty = usual_uncertainty;  ///< s; infinite for a weight of zero
  std::optional<std::int32_t> second_event = {};
  /// Whether a difference comes from cross-correlation, and not from two picks.
  bool correlated = false;
};

struct BulletinEvent {
  std::string id;
  /// Nothing if it has not been located.
  std::optional<Position> place = {};
  /// In seconds since 1970, if known: the origin time, or without a place, that of some pick.
  std::optional<double> reference_time = {};
  /// Of the origin after the reference time, where another catalogue has revised it.
  double delay = 0;
  /// Its place and time are known exactly, as a shot's are.
  bool fixed = false;
};

/// A station as picks name it.
struct StationLabel {
  std::string name;
  std::optional<Position> place = {};  ///< if the picks give it
};

struct Bulletin {
  /// Otherwise places are in metres.
  bool in_degrees = true;
  /// Otherwise the events are only the different places of the sources in a table.
  bool names_events = true;
  std::vector<BulletinEvent> events = {};
  std::vector<StationLabel> stations = {};
  /// Of this rank's part of the files.
  std::vector<PhaseTime> times = {};
  /// In that part, the picks of other phases than a first P or S, which are not kept.
  std::int64_t other_phases = 0;
};

}  // namespace seiche::earth
