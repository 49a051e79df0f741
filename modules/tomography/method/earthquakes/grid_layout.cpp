// Chooses the box and the spacings of the grids from where the events and the stations are.

#include <algorithm>
#include <cmath>

#include "core/base/error.hpp"
#include "modules/tomography/method/earthquakes/survey.hpp"

namespace seiche::tomography {
namespace {

using Reduction = Communicator::Reduction;
using Box = std::array<Interval, 3>;

/// Stations count as near within so many median distances of the events' box.
constexpr double reach_in_medians = 1.5;
/// First arrivals dive at most about this share of their distance below their ends.
constexpr double diving_share = 0.3;
constexpr double unknowns_per_pick = 6;
constexpr double least_unknowns = 8e3;
constexpr double most_unknowns = 3e5;
constexpr double least_time_nodes = 4e5;

double epicentral(const Vec3& a, const Vec3& b) { return std::hypot(a.x - b.x, a.y - b.y); }

/// Calls leave_out(time) for each time that is still used, and records any other answer.
template <class Judge>
void screen(const std::vector<PhaseTime>& times, Survey& survey, const Judge& leave_out) {
  for (std::size_t k = 0; k < times.size(); ++k) {
    if (survey.uses[k] == Use::used) survey.uses[k] = leave_out(times[k]);
  }
}

template <class Visit>
void for_each_used(const std::vector<PhaseTime>& times, const Survey& survey, const Visit& visit) {
  for (std::size_t k = 0; k < times.size(); ++k) {
    if (survey.uses[k] == Use::used) visit(times[k]);
  }
}

/// Collective. Puts each event without a place at the station that it reached first, and leaves out
/// those whose picks cannot place them.
void place_at_first_station(const Communicator& comm, const std::vector<PhaseTime>& times,
                            Survey& survey) {
  constexpr int least_picks = 4;
  std::vector<Hypocentre>& events = survey.events;
  if (std::ranges::all_of(events, &Hypocentre::located)) return;
  std::vector<double> first(events.size(), INFINITY);
  std::vector<std::int64_t> picks(events.size());
  for_each_used(times, survey, [&](const PhaseTime& time) {
    if (time.second_event) return;
    first[time.event] = std::min(first[time.event], time.time);
    ++picks[time.event];
  });
  comm.reduce(first, Reduction::min);
  comm.reduce(picks, Reduction::sum);
  std::vector<std::int64_t> station(events.size(), -1);
  for_each_used(times, survey, [&](const PhaseTime& time) {
    if (time.second_event || time.time != first[time.event]) return;
    station[time.event] = std::max<std::int64_t>(station[time.event], time.station);
  });
  comm.reduce(station, Reduction::max);
  const auto lost = [&](std::int32_t e) { return !events[e].located && picks[e] < least_picks; };
  for (std::int32_t e = 0; e < std::ssize(events); ++e) {
    if (events[e].located || lost(e)) continue;
    events[e].place = survey.stations[station[e]];
    events[e].time = first[e];
  }
  screen(times, survey, [&](const PhaseTime& time) {
    return lost(time.event) || lost(time.second_event.value_or(time.event)) ? Use::too_few_picks
                                                                            : Use::used;
  });
}

/// The places that the times still use, over all ranks.
struct PlacesInUse {
  PlacesInUse(const Communicator& comm, const std::vector<PhaseTime>& times, const Survey& survey) {
    std::vector<std::int64_t> of_event(survey.events.size());
    std::vector<std::int64_t> of_station(survey.stations.size());
    MagnitudeHistograms distances;
    for_each_used(times, survey, [&](const PhaseTime& time) {
      of_event[time.event] = of_event[time.second_event.value_or(time.event)] = 1;
      of_station[time.station] = 1;
      const Vec3& event = survey.events[time.event].place;
      distances.add(norm(event - survey.stations[time.station]));
      longest = std::max(longest, epicentral(event, survey.stations[time.station]));
      picks += time.second_event ? 0.1 : 1;
    });
    comm.reduce(of_event, Reduction::max);
    comm.reduce(of_station, Reduction::max);
    distances.combine(comm);
    median_distance = distances.median();
    longest = comm.max(longest);
    picks = std::round(comm.sum(picks) * 10) / 10;
    for (std::size_t e = 0; e < of_event.size(); ++e) {
      if (of_event[e] > 0) events.push_back(survey.events[e].place);
    }
    for (std::size_t s = 0; s < of_station.size(); ++s) {
      if (of_station[s] > 0) stations.push_back(survey.stations[s]);
    }
  }

  std::vector<Vec3> events;
  std::vector<Vec3> stations;
  double median_distance = 0;
  double longest = 0;
  double picks = 0;  ///< of which a differential time counts as a tenth
};

/// Without the share `trimmed` of the places at either end of each axis.
Box box_around(std::vector<Vec3> places, double trimmed = 0) {
  Box box;
  const auto skipped = static_cast<std::size_t>(trimmed * static_cast<double>(places.size()));
  for (int a = 0; a < 3; ++a) {
    std::ranges::sort(places, {}, [a](const Vec3& place) { return place[a]; });
    box[a] = {places[skipped][a], places[places.size() - 1 - skipped][a]};
  }
  return box;
}

/// Whether a place is within the extents that are given, and along the other axes, within `reach`
/// of the box.
bool is_near(const Vec3& place, const Box& box, double reach, const GridOptions& given) {
  Vec3 beyond;
  for (int a = 0; a < 3; ++a) {
    const auto& extent = given.extent[a];
    // The grid is raised to hold what lies above it.
    if (extent && (a == 2 ? place.z > extent->high : !extent->holds(place[a]))) return false;
    if (!extent) beyond[a] = place[a] - std::clamp(place[a], box[a].low, box[a].high);
  }
  return std::hypot(beyond.x, beyond.y) <= reach && beyond.z <= reach;
}

/// The nearest of 1, 1.5, 2, 3, 4, 5 and 7.5 times a power of ten.
double round_length(double length) {
  const double power = std::pow(10, std::floor(std::log10(length)));
  constexpr std::array multiples{1.0, 1.5, 2.0, 3.0, 4.0, 5.0, 7.5, 10.0};
  return power * std::ranges::min(multiples, {},
                                  [&](double m) { return std::abs(std::log(m * power / length)); });
}

Box choose_box(const PlacesInUse& used, const GridOptions& given) {
  const Box events = box_around(used.events);
  const Box stations = box_around(used.stations);
  const double room = std::max(0.1 * used.median_distance, 1.0);  // for events to move
  Box box;
  for (int a = 0; a < 2; ++a) {
    box[a] = {std::min(events[a].low - 2 * room, stations[a].low - room / 2),
              std::max(events[a].high + 2 * room, stations[a].high + room / 2)};
  }
  box[2] = {stations[2].low, std::max({events[2].high, stations[2].high}) + 2 * room};
  box[2].high = std::max(box[2].high, box[2].low + diving_share * used.longest);
  for (int a = 0; a < 3; ++a) box[a] = given.extent[a].value_or(box[a]);
  box[2].low = std::min(box[2].low, stations[2].low);
  return box;
}

void choose_grids(const PlacesInUse& used, const GridOptions& given, Survey& survey) {
  const Box box = choose_box(used, given);
  Vec3 size;
  for (int a = 0; a < 3; ++a) size[a] = box[a].high - box[a].low;
  const double count = std::clamp(unknowns_per_pick * used.picks, least_unknowns, most_unknowns);
  const double across = round_length(std::cbrt(2 * size.x * size.y * size.z / count));
  const Vec3 spacing = given.spacing.value_or(Vec3{across, across, across / 2});
  // Few picks make few unknowns, but their times must still be accurate.
  const double enough = std::round(std::cbrt(least_time_nodes / count));
  const int refinement = given.refinement.value_or(
      given.spacing || given.cells ? 2 : std::max(2, static_cast<int>(enough)));
  double nodes = 1;
  for (int a = 0; a < 3; ++a) {
    double step = spacing[a];
    double low = box[a].low;
    if (given.cells) {
      step = size[a] / static_cast<double>((*given.cells)[a]);
    } else {  // nodes fall on the edge that is given, or else on multiples of the spacing
      const double anchor = given.extent[a] ? given.extent[a]->low : 0;
      low = anchor + step * std::floor((low - anchor) / step + 1e-9);
    }
    const double cells = std::max(1.0, std::ceil((box[a].high - low) / step - 1e-9));
    if ((nodes *= cells * refinement + 1) > max_time_nodes) {
      throw InputError(
          "the grid of {:.4g} by {:.4g} by {:.4g} km would have over {} nodes; widen its spacing, "
          "which is in metres unless the key is spacing_km",
          size.x / 1e3, size.y / 1e3, size.z / 1e3, max_time_nodes);
    }
    survey.unknowns.origin[a] = survey.grid.origin[a] = low;
    survey.unknowns.spacing[a] = step;
    survey.grid.spacing[a] = step / refinement;
    survey.unknowns.nodes[a] = static_cast<std::int32_t>(cells) + 1;
    survey.grid.nodes[a] = static_cast<std::int32_t>(cells) * refinement + 1;
  }
}

}  // namespace

Vec3 clamped(const NodeGrid& grid, Vec3 place) {
  for (int a = 0; a < 3; ++a) {
    place[a] = std::clamp(place[a], grid.origin[a],
                          grid.origin[a] + grid.spacing[a] * (grid.nodes[a] - 1));
  }
  return place;
}

void lay_out_grids(const Communicator& comm, const std::vector<PhaseTime>& times,
                   const InversionOptions& options, Survey& survey) {
  const auto in_use = [&] {
    PlacesInUse used(comm, times, survey);
    if (!used.events.empty()) return used;
    const Use cause = static_cast<Use>(comm.max(
        static_cast<int>(survey.uses.empty() ? Use::used : std::ranges::max(survey.uses))));
    throw InputError(
        "no pick is left to invert ({}); compare the names, coordinates and units of the picks, "
        "the stations and the grid",
        cause == Use::used ? "none is given" : describe(cause));
  };
  const auto for_both_events = [&](const PhaseTime& time, const auto& test) {
    return test(survey.events[time.event].place) &&
           test(survey.events[time.second_event.value_or(time.event)].place);
  };
  place_at_first_station(comm, times, survey);
  const PlacesInUse all = in_use();
  for (Hypocentre& event : survey.events) {
    if (!event.located) event.place.z += 0.3 * all.median_distance;
  }
  const double reach = options.max_distance.value_or(reach_in_medians * all.median_distance);
  // A few stray events must not stretch the grid.
  const Box core = box_around(all.events, 0.02);
  screen(times, survey, [&](const PhaseTime& time) {
    const auto near = [&](const Vec3& event) { return is_near(event, core, reach, options.grid); };
    const auto in_range = [&](const Vec3& event) {
      return epicentral(event, survey.stations[time.station]) <=
             options.max_distance.value_or(INFINITY);
    };
    if (!for_both_events(time, near)) return Use::event_outside;
    return for_both_events(time, in_range) ? Use::used : Use::too_far;
  });
  const Box events = box_around(in_use().events);
  screen(times, survey, [&](const PhaseTime& time) {
    return is_near(survey.stations[time.station], events, reach, options.grid)
               ? Use::used
               : Use::station_outside;
  });
  const PlacesInUse near = in_use();
  survey.median_distance = near.median_distance;
  survey.highest_station = std::min(0.0, box_around(near.stations)[2].low);
  choose_grids(near, options.grid, survey);
  // The corners of the box may hold more stations.
  for (std::size_t k = 0; k < times.size(); ++k) {
    const PhaseTime& time = times[k];
    const auto inside = [&](const Vec3& place) {
      return survey.grid.contains({place.x, place.y, std::max(place.z, survey.grid.origin.z)});
    };
    if (survey.uses[k] == Use::station_outside && for_both_events(time, inside) &&
        survey.grid.contains(survey.stations[time.station])) {
      survey.uses[k] = Use::used;
    }
  }
}

}  // namespace seiche::tomography
