#include "modules/tomography/method/earthquakes/survey.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <tuple>

#include "core/base/host_loops.hpp"
#include "core/parallel/routing.hpp"
#include "modules/tomography/method/set_up.hpp"

namespace seiche::tomography {
namespace {

/// A time on its way to the rank of its station. They sort by path, and the earliest pick first.
struct Parcel {
  Path path;
  TimeKind kind;
  std::int32_t second_event;
  double time;
  std::int32_t giver;
  std::int32_t given_as;
  double uncertainty;

  bool operator<(const Parcel& other) const {
    const auto key = [](const Parcel& p) {
      return std::tie(p.path, p.kind, p.second_event, p.time, p.giver, p.given_as);
    };
    return key(*this) < key(other);
  }
};

Use first_use(const PhaseTime& time) {
  if (time.station < 0) return Use::unknown_station;
  if (time.event < 0 || time.second_event.value_or(0) < 0) return Use::unknown_event;
  if (time.second_event == time.event) return Use::repeated;
  return std::isinf(time.uncertainty) ? Use::zero_weight : Use::used;
}

/// Collective. Keeps the earliest pick of each path, and tells the givers of the others.
void drop_repeated_picks(const Communicator& comm, std::vector<Parcel>& parcels, Survey& survey) {
  std::vector<Parcel> repeated;
  std::size_t kept = 0;
  for (const Parcel& parcel : parcels) {
    if (kept > 0 && parcel.kind == TimeKind::pick && parcel.path == parcels[kept - 1].path) {
      repeated.push_back(parcel);
    } else {
      parcels[kept++] = parcel;
    }
  }
  parcels.resize(kept);
  for (const Parcel& parcel : route(comm, std::move(repeated), std::mem_fn(&Parcel::giver))) {
    survey.uses[parcel.given_as] = Use::repeated;
  }
}

void list_paths_and_data(const std::vector<Parcel>& parcels, Survey& survey) {
  std::vector<Path>& paths = survey.paths;
  const auto second_path = [](const Parcel& parcel) {
    return Path{parcel.path.wave, parcel.path.station, parcel.second_event};
  };
  for (const Parcel& parcel : parcels) {
    paths.push_back(parcel.path);
    if (parcel.kind != TimeKind::pick) paths.push_back(second_path(parcel));
  }
  sort_on_host(paths);
  paths.erase(std::unique(paths.begin(), paths.end()), paths.end());
  const auto find = [&](const Path& path) {
    return static_cast<std::int32_t>(std::lower_bound(paths.begin(), paths.end(), path) -
                                     paths.begin());
  };
  survey.data.resize(parcels.size());
  for_each_item_on_host(parcels.size(), [&](std::size_t k) {
    const Parcel& p = parcels[k];
    survey.data[k] = {find(p.path),  p.kind == TimeKind::pick ? -1 : find(second_path(p)),
                      p.kind,        p.time,
                      p.uncertainty, 1,
                      p.giver,       p.given_as};
  });

  for (const TimeKind kind : {TimeKind::catalogue_difference, TimeKind::correlation}) {
    std::vector<std::int32_t> partners(paths.size());
    for (const Datum& datum : survey.data) {
      if (datum.kind == kind) ++partners[datum.path], ++partners[datum.second_path];
    }
    for (Datum& datum : survey.data) {
      if (datum.kind == kind)
        datum.share = 2.0 / (partners[datum.path] + partners[datum.second_path]);
    }
  }
}

void list_data_by_event(Survey& survey) {
  const auto for_each_end = [&](const auto& visit) {
    for (std::int32_t k = 0; k < std::ssize(survey.data); ++k) {
      for (const std::int32_t path : {survey.data[k].path, survey.data[k].second_path}) {
        if (path >= 0) visit(survey.paths[path].event, k);
      }
    }
  };
  std::vector<std::int64_t>& starts = survey.event_starts;
  starts.assign(survey.events.size() + 1, 0);
  for_each_end([&](std::int32_t event, std::int32_t /*datum*/) { ++starts[event + 1]; });
  std::partial_sum(starts.begin(), starts.end(), starts.begin());
  survey.event_data.resize(starts.back());
  std::vector<std::int64_t> next = starts;
  for_each_end([&](std::int32_t event, std::int32_t k) { survey.event_data[next[event]++] = k; });
}

void require_valid_options(const InversionOptions& options) {
  const GridOptions& grid = options.grid;
  require_between("rounds", options.rounds, 0, 1000);
  require_between("the grid's refinement", grid.refinement.value_or(2), 1, 16);
  for (int a = 0; a < 3; ++a) {
    if (const auto& extent = grid.extent[a]) {
      require_between("an edge of the grid", extent->low, -max_coordinate, max_coordinate);
      require_between("the grid's width", extent->high - extent->low, 1e-3, max_coordinate);
    }
    if (grid.spacing) require_between("the grid's spacing", (*grid.spacing)[a], 1e-3, 1e7);
    if (grid.cells) require_between("the grid's cells", (*grid.cells)[a], 1, max_cells_along);
    require_between("a checkerboard's edge", options.checkerboard[a], 1, max_dimension);
  }
  require_between("max_distance", options.max_distance.value_or(1), 1e-3, max_coordinate);
  require_between("vp_vs", options.vp_vs, 1.25, 20);
  require_between("smoothing", options.smoothing.value_or(1), 1e-6, 1e9);
  require_between("vertical_smoothing", options.vertical_smoothing, 0, max_vertical_smoothing);
  require_between("damping", options.damping, 0, 1e6);
  require_between("location_error", options.location_error.value_or(1), 1e-3, max_coordinate);
  require_between("outlier_threshold", options.outlier_threshold, 1, INFINITY);
  require_between("a checkerboard's amplitude", options.checkerboard_amplitude, 1e-6, 1);
  require_between("resolution_probes", options.resolution_probes, 0, 10'000);
  require_between("tolerance", options.lsqr.tolerance, 0, 1);
  require_between("max_iterations", options.lsqr.max_iterations, 1, INFINITY);
}

}  // namespace

const char* describe(Use use) {
  constexpr std::array<const char*, use_count> words{"used",
                                                     "mispick",
                                                     "weight of zero",
                                                     "station not listed",
                                                     "event not listed",
                                                     "station outside the grid",
                                                     "event outside the grid",
                                                     "beyond max_distance",
                                                     "too few picks to locate",
                                                     "repeated"};
  return words[static_cast<int>(use)];
}

void require_valid(const Communicator& comm, const Network& network,
                   const InversionOptions& options) {
  require_valid_options(options);
  const auto require_place = [](const char* name, const Vec3& place) {
    for (int a = 0; a < 3; ++a) require_between(name, place[a], -max_coordinate, max_coordinate);
  };
  for (const Vec3& station : network.stations) require_place("a station's coordinate", station);
  for (const Hypocentre& event : network.events) {
    require_place("an event's coordinate", event.place);
    require_between("an event's time", event.time, -1e10, 1e10);
  }
  collectively(comm, [&] {
    const auto last_event = static_cast<double>(network.events.size()) - 1;
    require_between("a rank's count of times", network.times.size(), 0, 1e9);
    for (const PhaseTime& time : network.times) {
      require_between("a pick's event", time.event, -1, last_event);
      require_between("a second event", time.second_event.value_or(-1), -1, last_event);
      require_between("a pick's station", time.station, -1, std::ssize(network.stations) - 1);
      require_between("a pick's time", time.time, -1e10, 1e10);
      require_between("a pick's uncertainty", time.uncertainty, 1e-12, INFINITY);
    }
  });
}

Partition deal_stations(const Survey& survey, int ranks) {
  constexpr double nodes_per_ray = 500;  // that take as long
  ColumnHistogram work(std::ssize(survey.stations));
  for (const std::vector<double>& counts : survey.station_times) {
    for (std::int64_t s = 0; s < std::ssize(counts); ++s) {
      if (counts[s] > 0) work.add(s, survey.grid.size() + std::llround(nodes_per_ray * counts[s]));
    }
  }
  return work.balance(ranks, 0);
}

Survey make_survey(const Communicator& comm, Network& network, const InversionOptions& options) {
  require_valid(comm, network, options);
  Survey survey;
  survey.stations = std::move(network.stations);
  survey.events = std::move(network.events);
  std::vector<PhaseTime> times = std::move(network.times);
  std::ranges::transform(times, std::back_inserter(survey.uses), first_use);
  std::ranges::transform(times, std::back_inserter(survey.kinds), kind_of);
  lay_out_grids(comm, times, options, survey);

  std::vector<Parcel> parcels;
  parcels.reserve(std::ranges::count(survey.uses, Use::used));
  for (auto& counts : survey.station_times) counts.resize(survey.stations.size());
  for (std::int32_t k = 0; k < std::ssize(times); ++k) {
    const PhaseTime& t = times[k];
    if (survey.uses[k] != Use::used) continue;
    parcels.push_back({{t.wave, t.station, t.event},
                       kind_of(t),
                       t.second_event.value_or(-1),
                       t.time,
                       comm.rank(),
                       k,
                       t.uncertainty});
    ++survey.station_times[index_of(t.wave)][t.station];
  }
  times = std::vector<PhaseTime>();
  for (const int wave : {0, 1}) {
    comm.reduce(survey.station_times[wave], Communicator::Reduction::sum);
    survey.has_wave[wave] = std::ranges::max(survey.station_times[wave]) > 0;
  }
  const Partition owners = deal_stations(survey, comm.size());
  parcels = route(comm, std::move(parcels),
                  [&](const Parcel& parcel) { return owners.owner(parcel.path.station); });
  sort_on_host(parcels);
  drop_repeated_picks(comm, parcels, survey);
  list_paths_and_data(parcels, survey);
  list_data_by_event(survey);
  return survey;
}

void report_grids(const Survey& survey, Monitor& monitor) {
  const auto shape = [](const NodeGrid& grid) {
    return formatted("{} by {} by {} nodes, {:.3g} by {:.3g} by {:.3g} km apart", grid.nodes[0],
                     grid.nodes[1], grid.nodes[2], grid.spacing.x / 1e3, grid.spacing.y / 1e3,
                     grid.spacing.z / 1e3);
  };
  const Vec3 low = (1 / 1e3) * survey.grid.origin;
  const Vec3 high = (1 / 1e3) * clamped(survey.grid, {INFINITY, INFINITY, INFINITY});
  monitor.report(
      "grid", formatted("x {:.4g} to {:.4g}, y {:.4g} to {:.4g}, depth {:.4g} to {:.4g} km", low.x,
                        high.x, low.y, high.y, low.z, high.z));
  monitor.report("unknowns", shape(survey.unknowns));
  monitor.report("travel times", shape(survey.grid));
}

void report_uses(const Communicator& comm, const Survey& survey, Monitor& monitor) {
  std::vector<std::int64_t> counts(time_kinds * use_count);
  for (std::size_t k = 0; k < survey.uses.size(); ++k) {
    ++counts[static_cast<int>(survey.kinds[k]) * use_count + static_cast<int>(survey.uses[k])];
  }
  comm.reduce(counts, Communicator::Reduction::sum);
  constexpr std::array labels{"picks", "catalogue pairs", "correlated pairs"};
  for (int kind = 0; kind < time_kinds; ++kind) {
    const auto of_kind = std::span(counts).subspan(kind * use_count, use_count);
    const std::int64_t all = std::accumulate(of_kind.begin(), of_kind.end(), std::int64_t{0});
    if (all == 0) continue;
    monitor.report(labels[kind], formatted("{} of {} are used", of_kind[0], all));
    for (int use = 1; use < use_count; ++use) {
      if (of_kind[use] == 0) continue;
      monitor.report("  left out",
                     formatted("{}: {}", of_kind[use], describe(static_cast<Use>(use))));
    }
  }
  const auto stations = [&](Wave wave) {
    return std::ranges::count_if(survey.station_times[index_of(wave)],
                                 [](double n) { return n > 0; });
  };
  monitor.report("stations",
                 formatted("{} with P and {} with S", stations(Wave::p), stations(Wave::s)));
}

}  // namespace seiche::tomography
