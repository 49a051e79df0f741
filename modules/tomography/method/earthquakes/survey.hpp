// From a caller's Network to the grids, and to the times that each rank works on.
#pragma once

#include <span>
#include <tuple>

#include "modules/tomography/earthquakes.hpp"
#include "modules/tomography/method/partition.hpp"

namespace seiche::tomography {

inline constexpr std::int64_t max_time_nodes = 2'000'000'000;

constexpr int index_of(Wave wave) { return static_cast<int>(wave); }

enum class TimeKind : std::int8_t { pick, catalogue_difference, correlation };
inline constexpr int time_kinds = 3;

inline TimeKind kind_of(const PhaseTime& time) {
  if (!time.second_event) return TimeKind::pick;
  return time.correlated ? TimeKind::correlation : TimeKind::catalogue_difference;
}

struct Path {
  Wave wave;
  std::int32_t station;
  std::int32_t event;

  bool operator==(const Path&) const = default;
  bool operator<(const Path& other) const {
    return std::tie(wave, station, event) < std::tie(other.wave, other.station, other.event);
  }
};

/// A time that is used.
struct Datum {
  std::int32_t path;
  std::int32_t second_path;  ///< of a difference, else -1
  TimeKind kind;
  double time;
  double uncertainty;
  /// One over the count of the differences of this kind that share a path with it, whose errors
  /// are not independent; 1 for a pick.
  double share;
  std::int32_t giver;  ///< the rank, and the place among its times
  std::int32_t given_as;
};

struct Survey {
  NodeGrid grid;      ///< of the travel times
  NodeGrid unknowns;  ///< of the anomalies
  std::vector<Vec3> stations;
  std::vector<Hypocentre> events;
  /// Over all ranks.
  double median_distance = 0;
  /// The least depth that an event may move to: that of the highest station, or sea level.
  double highest_station = 0;
  std::array<std::vector<double>, 2> station_times;  ///< (wave)(station): the count that is used
  std::array<bool, 2> has_wave = {};

  /// Of this rank's stations, both sorted by path.
  std::vector<Path> paths;
  std::vector<Datum> data;
  /// The data that involve each event, in compressed rows.
  std::vector<std::int64_t> event_starts;
  std::vector<std::int32_t> event_data;

  /// For each of the times that this rank gave.
  std::vector<Use> uses;
  std::vector<TimeKind> kinds;

  std::span<const std::int32_t> data_of(std::size_t event) const {
    return {event_data.data() + event_starts[event], event_data.data() + event_starts[event + 1]};
  }
};

/// Collective. Refuses values out of range.
void require_valid(const Communicator& comm, const Network& network,
                   const InversionOptions& options);

/// Collective. Gives the events without a place a first one, chooses the grids, and marks the times
/// that they leave out.
void lay_out_grids(const Communicator& comm, const std::vector<PhaseTime>& times,
                   const InversionOptions& options, Survey& survey);

/// Consecutive stations for each rank, with about equal work.
Partition deal_stations(const Survey& survey, int ranks);

/// Collective. Takes all but the model from the network.
Survey make_survey(const Communicator& comm, Network& network, const InversionOptions& options);

void report_grids(const Survey& survey, Monitor& monitor);

/// Collective. The counts of what is used and left out.
void report_uses(const Communicator& comm, const Survey& survey, Monitor& monitor);

/// The nearest place in the grid.
Vec3 clamped(const NodeGrid& grid, Vec3 place);

}  // namespace seiche::tomography
