#include "modules/wave/method/discrete_problem.hpp"

namespace seiche::wave {
namespace {

void report_steps(const Monitor& monitor, const DiscreteProblem& run) {
  const Domain& domain = run.domain;
  const Clock& clock = domain.clock;
  monitor.report("mesh", formatted("{} elements from {} to {}", domain.total_cells,
                                   to_string(domain.bounds.low), to_string(domain.bounds.high)));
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
  for (const Cell& cell : domain.cells) everywhere = std::min(everywhere, frequency(cell));
  for (const Locations* places : {&run.source_places, &run.receiver_places}) {
    for (const Hit& hit : places->hits)
      in_use = std::min(in_use, frequency(domain.cells[hit.cell]));
  }
  monitor.report("resolved frequency",
                 formatted("{:.3g} Hz at the sources and receivers, {:.3g} Hz everywhere",
                           domain.comm.min(in_use), domain.comm.min(everywhere)));
}

/// A point source is singular, so it needs finer elements than its waves do, and the error that it
/// leaves reaches some elements around it.
void warn_of_coarse_sources(const Monitor& monitor, const DiscreteProblem& run) {
  constexpr double frequency_margin = 1.5;
  constexpr double least_edges_to_receiver = 4;
  constexpr std::size_t most_lone_sources = 100;  // the points of a fault smooth each other out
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
      shared > 0) {
    monitor.report(
        "shared sources",
        formatted("{} on a face, edge or vertex, divided among the elements there", shared));
  }
  report_receivers(monitor, run.problem.receivers, run.timeline);
  warn_of_coarse_sources(monitor, run);
}

}  // namespace seiche::wave
