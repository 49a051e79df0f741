#include "modules/wave/method/discrete_problem.hpp"

#include "modules/wave/box/meshed_box.hpp"

namespace seiche::wave {
namespace {

constexpr double max_ticks = 1e9;
constexpr double max_samples = 1e9;  // of all receivers together

RawMesh make_mesh(const Communicator& comm, const Problem& problem,
                  const std::optional<MeshedBox>& box) {
  if (const auto* const read = std::get_if<MeshReader>(&problem.mesh)) return (*read)(comm);
  if (const auto* const arrays = std::get_if<Tetrahedra>(&problem.mesh))
    return mesh_from_arrays(comm, *arrays);
  return make_box_mesh(
      comm, {box->planes, std::get<Box>(problem.mesh).interfaces, box->horizons.back().height});
}

void require_both_quality_factors(const Communicator& comm, const std::vector<Cell>& cells) {
  const auto check = [&](std::size_t i, ErrorTally& half_given) {
    const Material& material = cells[i].material;
    if (material.is_fluid() || std::isfinite(material.qp) == std::isfinite(material.qs)) return;
    half_given.add(
        [&] { return formatted("the material of {} has only one of qp and qs", cells[i].name()); });
  };
  ErrorTally::among(cells.size(), check).refuse(comm, "give both");
}

/// Collective. None, unless the problem asks for it and some cell has a Q.
Attenuation choose_attenuation(const Communicator& comm, const Problem& problem,
                               const std::vector<Cell>& cells, const Monitor& monitor) {
  if (!comm.any(std::ranges::any_of(cells, &Material::attenuates, &Cell::material))) {
    if (problem.attenuation)
      monitor.warn("[attenuation] has no effect, because no material has qp or qs");
    return {};
  }
  if (const auto& wanted = problem.attenuation) {
    require_both_quality_factors(comm, cells);
    return {wanted->reference_frequency, wanted->band, wanted->mechanisms};
  }
  // Models often hold Q that an elastic run should pass over, so only a rule's own Q insists.
  const auto has_q = [](const MaterialRule& rule) {
    return std::isfinite(std::min(rule.material.qp, rule.material.qs));
  };
  if (std::ranges::any_of(problem.materials, has_q)) {
    problem.refuse("attenuation", "qp and qs need this section, with reference_frequency and band");
  }
  monitor.report("attenuation", "none: add [attenuation] to use the Q of the material files");
  return {};
}

Domain domain_of(const Communicator& comm, const Problem& problem,
                 const std::optional<MeshedBox>& box, Monitor& monitor) {
  RawMesh mesh = make_mesh(comm, problem, box);
  monitor.enter_phase("set-up");
  connect(comm, mesh, problem.boundaries);
  assign_materials(comm, mesh, problem.materials);
  Scheme scheme{.order = problem.order,
                .single_precision = problem.single_precision,
                .local_time_stepping = problem.local_time_stepping,
                .step_factor = problem.step_factor,
                .attenuation = choose_attenuation(comm, problem, mesh.cells, monitor)};
  const Outputs& output = problem.output;
  for (const double seconds :
       {output.surface_interval, output.volume_interval, output.energy_interval}) {
    if (seconds > 0) scheme.longest_step = std::min(scheme.longest_step, seconds);
  }
  return make_domain(comm, std::move(mesh.cells), scheme);
}

Timeline make_timeline(const Problem& problem, const Clock& clock) {
  const double interval = problem.receivers.list.empty() ? clock.tick : problem.receivers.interval;
  const double onset =
      std::min(0.0, problem.sources.pulses.onset(problem.sources.earliest().pulse));
  const double seconds = problem.end_time - onset;
  if (seconds / clock.tick > max_ticks) {
    problem.refuse(
        "end_time",
        formatted("the run would take {:.3g} steps of {:.3g} s, above the limit of {:g}; the "
                  "step is set by {}",
                  seconds / clock.tick, clock.tick, max_ticks, clock.limiting_cell));
  }
  if (seconds / interval * problem.receivers.list.size() > max_samples) {
    problem.refuse(
        "receivers.interval",
        formatted("all receivers together take at most {:g} samples; lengthen it", max_samples));
  }
  Timeline timeline;
  timeline.sample_interval = interval;
  timeline.zero_sample = static_cast<std::int64_t>(std::ceil(-onset / interval - 1e-9));
  timeline.begin = static_cast<double>(-timeline.zero_sample) * interval;
  timeline.samples = {
      problem.sources.event ? 0 : timeline.zero_sample,
      timeline.zero_sample + static_cast<std::int64_t>(problem.end_time / interval + 1e-6) + 1};
  timeline.round_seconds = clock.tick * static_cast<double>(clock.ticks_per_round());
  // The last round must pass the end, because a sample belongs to the step that begins before it.
  timeline.rounds =
      1 + static_cast<std::int64_t>((problem.end_time - timeline.begin + 2e-6 * interval) /
                                    timeline.round_seconds);
  return timeline;
}

std::vector<CellFace> find_ground(const Problem& problem, const Domain& domain) {
  std::vector<CellFace> ground;
  if (problem.output.surface_interval == 0 && !problem.output.peak_velocity) return ground;
  for (std::size_t c = 0; c < domain.cells.size(); ++c) {
    const Cell& cell = domain.cells[c];
    for (int f = 0; f < 4; ++f) {
      if (!cell.material.is_fluid() && cell.sides[f].zs == 0) ground.push_back({c, f});
    }
  }
  if (!domain.comm.any(!ground.empty())) {
    problem.refuse("output",
                   "surface output needs ground: rock under a free surface or under water");
  }
  return ground;
}

}  // namespace

DiscreteProblem discretize(const Communicator& comm, Problem problem, Distribution distribution,
                           Monitor& monitor) {
  const std::optional<MeshedBox> box = settle(comm, problem, monitor);
  Domain domain = domain_of(comm, problem, box, monitor);
  if (distribution == Distribution::partitioned) distribute(domain, problem.partition);
  DiscreteProblem run{std::move(problem), std::move(domain)};
  run.timeline = make_timeline(run.problem, run.domain.clock);
  run.source_places = place_sources(run.domain, run.problem.sources);
  run.receiver_places = place_receivers(run.domain, run.problem.receivers.list);
  run.ground = find_ground(run.problem, run.domain);
  report_plan(monitor, run);
  return run;
}

}  // namespace seiche::wave
