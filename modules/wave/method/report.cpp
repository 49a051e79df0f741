#include <numeric>

#include "modules/wave/method/discrete_problem.hpp"

namespace seiche::wave {
namespace {

void report_steps(const Monitor& monitor, const DiscreteProblem& run) {
  const Domain& domain = run.domain;
  const Clock& clock = domain.clock;
  monitor.report("mesh", formatted("{} elements from {} to {}", domain.inner_total(),
                                   to_string(domain.bounds.low), to_string(domain.bounds.high)));
  if (domain.scheme.layer.thickness > 0) {
    monitor.report("matched layer", formatted("{} more elements, up to {:.4g} m beyond the walls",
                                              domain.total_cells - domain.inner_total(),
                                              domain.scheme.layer.thickness));
  }
  monitor.report("scheme", formatted("order {}, {} precision", domain.scheme.order,
                                     domain.scheme.single_precision ? "single" : "double"));
  monitor.report("time step", formatted("{:.4g} s, {} steps from {:g} s to {:g} s", clock.tick,
                                        run.timeline.rounds * clock.ticks_per_round(),
                                        run.timeline.begin, run.problem.end_time));
  monitor.report("set by", clock.shortest_step == domain.scheme.longest_step ? "an output interval"
                                                                             : clock.limiting_cell);
  if (clock.clusters() == 1) return;
  std::vector<std::string> sizes;
  for (const std::int64_t size : clock.cluster_sizes) sizes.push_back(std::to_string(size));
  monitor.report("local time stepping",
                 formatted("{:.2f} times fewer updates; elements by doubling step: {}",
                           domain.total_cells / clock.shortest_step / clock.updates_per_second(),
                           join(sizes)));
}

/// The frequency resolved everywhere, and that where the sources and receivers are.
void report_resolution(const Monitor& monitor, const DiscreteProblem& run) {
  const Domain& domain = run.domain;
  const auto frequency = [&](const Cell& cell) {
    return resolved_frequency(cell, domain.scheme.order);
  };
  double everywhere = Bounds::far;
  double in_use = Bounds::far;
  for (const Cell& cell : domain.inner_cells()) everywhere = std::min(everywhere, frequency(cell));
  for (const Locations* places : {&run.source_places, &run.receiver_places}) {
    for (const Hit& hit : places->hits)
      in_use = std::min(in_use, frequency(domain.cells[hit.cell]));
  }
  for (const Cell& cell : domain.inner_cells()) {
    if (std::ranges::max(cell.sides, {}, &Side::fault).fault != 0)
      in_use = std::min(in_use, frequency(cell));
  }
  monitor.report("resolved frequency",
                 formatted("{:.3g} Hz at the sources and receivers, {:.3g} Hz everywhere",
                           domain.comm.min(in_use), domain.comm.min(everywhere)));
}

/// Collective. For each receiver, a time before which nothing that an absorbing face of the user's
/// mesh reflects can arrive: that of straight paths at the highest speed. Large sets of sources
/// and faces are thinned.
std::vector<double> echo_times(const DiscreteProblem& run) {
  constexpr std::size_t most_sources = 64;
  constexpr std::size_t most_paths = 100'000'000;
  const Sources& sources = run.problem.sources;
  const std::vector<Receiver>& receivers = run.problem.receivers.list;
  double speed = 0;
  std::vector<Vec3> faces;
  for (const Cell& cell : run.domain.inner_cells()) {
    speed = std::max(speed, cell.material.vp);
    for (int f = 0; f < 4; ++f) {
      if (cell.sides[f].opposite == Side::absorbing) faces.push_back(centre_of(cell.shape.face(f)));
    }
  }
  speed = run.domain.comm.max(speed);
  std::vector<std::pair<Vec3, double>> onsets;
  for (std::size_t s = 0; s < sources.points.size();
       s += ceil_div(sources.points.size(), most_sources))
    onsets.emplace_back(sources.points[s].position, sources.pulses.onset(sources.points[s].pulse));

  if (run.faults) {
    std::vector<Vec3> some;
    const std::vector<fault::Face>& faces = run.faults->faces;
    for (std::size_t f = 0; f < faces.size(); f += ceil_div(faces.size(), most_sources))
      some.push_back(centre_of(faces[f].corners));
    for (const Vec3& position : run.domain.comm.concatenate(some))
      onsets.emplace_back(position, 0.0);
  }

  std::vector<double> times(receivers.size(), Bounds::far);
  for (std::size_t f = 0; f < faces.size(); f += 1 + faces.size() * receivers.size() / most_paths) {
    double at_face = Bounds::far;
    for (const auto& [position, onset] : onsets)
      at_face = std::min(at_face, onset + norm(faces[f] - position) / speed);
    for (std::size_t r = 0; r < receivers.size(); ++r)
      times[r] = std::min(times[r], at_face + norm(receivers[r].position - faces[f]) / speed);
  }
  run.domain.comm.reduce(times, Communicator::Reduction::min);
  return times;
}

void report_echoes(const Monitor& monitor, const DiscreteProblem& run) {
  constexpr std::size_t most_listed = 30;
  const std::vector<Receiver>& receivers = run.problem.receivers.list;
  const std::vector<double> times = echo_times(run);
  if (receivers.empty() || times[0] == Bounds::far) return;
  std::vector<std::size_t> order(times.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {}, [&](std::size_t r) { return times[r]; });
  std::vector<std::string> arrivals;
  for (const std::size_t r : std::span(order).first(std::min(order.size(), most_listed)))
    arrivals.push_back(formatted("{} at {:.3g} s", receivers[r].name(), times[r]));
  if (order.size() > most_listed)
    arrivals.push_back(formatted("the others by {:.3g} s", times[order.back()]));
  const bool in_time = times[order[0]] < run.problem.end_time;
  monitor.report("echoes", formatted("from the absorbing faces can reach {}{}", join(arrivals),
                                     in_time && !*run.problem.matched_layer.wanted &&
                                             !run.domain.scheme.anisotropic
                                         ? "; mesh.matched_layer = true removes them"
                                         : ""));
}

/// A source that stays a point is singular, so it needs finer elements than its waves do, and the
/// error that it leaves reaches some elements around it. One that is spread is wrong within its
/// reach.
void warn_of_coarse_sources(const Monitor& monitor, const DiscreteProblem& run) {
  const bool spread = spreads_sources(run.problem);
  const double frequency_margin = spread ? 0.75 : 1.5;
  const double least_edges_to_receiver = spread ? 1.5 : 4;
  const Domain& domain = run.domain;
  const Sources& sources = run.problem.sources;
  std::vector<double> resolved(sources.points.size(), Bounds::far);
  std::vector<double> edges(sources.points.size());
  for (const Hit& hit : run.source_places.hits) {
    const Cell& cell = domain.cells[hit.cell];
    resolved[hit.point] = std::min(
        resolved[hit.point], resolved_frequency(cell, domain.scheme.order) / frequency_margin);
    edges[hit.point] = std::max(edges[hit.point], cell.shape.mean_edge());
  }
  domain.comm.reduce(resolved, Communicator::Reduction::min);
  domain.comm.reduce(edges, Communicator::Reduction::max);

  const auto complaint = [&](std::size_t i) -> std::string {
    if (const double wanted = sources.pulses.top_frequency(sources.points[i].pulse);
        wanted > resolved[i]) {
      return formatted("it radiates up to {:.3g} Hz, and edges of {:.4g} m serve up to {:.3g} Hz",
                       wanted, edges[i], resolved[i]);
    }
    if (sources.points.size() > most_lone_sources) return "";
    for (const Receiver& receiver : run.problem.receivers.list) {
      if (norm(receiver.position - sources.points[i].position) >=
          least_edges_to_receiver * edges[i])
        continue;
      return formatted("the receiver '{}' is fewer than {:g} edges of {:.4g} m away",
                       receiver.name(), least_edges_to_receiver, edges[i]);
    }
    return "";
  };
  std::vector<std::size_t> coarse;
  for (std::size_t i = 0; i < resolved.size(); ++i) {
    if (!complaint(i).empty()) coarse.push_back(i);
  }
  if (coarse.empty()) return;
  const PointSource& first = sources.points[coarse[0]];
  monitor.warn(formatted(
      "{}: the source at {} lies in an element too coarse for it: {}{}; refine the mesh there",
      sources.name(first), to_string(first.position), complaint(coarse[0]),
      coarse.size() > 1 ? formatted(" ({} such sources in all)", coarse.size()) : ""));
}

}  // namespace

void report_plan(const Monitor& monitor, const DiscreteProblem& run) {
  report_steps(monitor, run);
  report_resolution(monitor, run);
  report_attenuation(monitor, run.domain.comm, run.domain.scheme.attenuation,
                     materials_of(run.domain.cells));
  report_sources(monitor, run.problem.sources);
  if (const auto shared =
          std::ranges::count_if(run.source_places.counts, [](auto count) { return count > 1; });
      shared > 0 && !spreads_sources(run.problem)) {
    monitor.report(
        "shared sources",
        formatted("{} on a face, edge or vertex, divided among the elements there", shared));
  }
  report_receivers(monitor, run.problem.receivers, run.timeline);
  report_echoes(monitor, run);
  warn_of_coarse_sources(monitor, run);
}

}  // namespace seiche::wave
