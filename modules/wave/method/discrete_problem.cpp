#include "modules/wave/method/discrete_problem.hpp"

#include "modules/wave/method/stiffness.hpp"
#include "modules/wave/method/yielding.hpp"

namespace seiche::wave {
namespace {

RawMesh make_mesh(const Communicator& comm, const Problem& problem,
                  const std::optional<MeshedBox>& box) {
  if (const auto* const read = std::get_if<MeshReader>(&problem.mesh)) return (*read)(comm);
  if (const auto* const arrays = std::get_if<Tetrahedra>(&problem.mesh))
    return mesh_from_arrays(comm, *arrays);
  return mesh_of_box(comm, *box, !problem.as_release_0_1);
}

/// Collective. A rupture radiates all that its elements resolve.
double highest_resolved_frequency(const Communicator& comm, const std::vector<Cell>& cells,
                                  int order) {
  double highest = 0;
  for (const Cell& cell : cells) highest = std::max(highest, resolved_frequency(cell, order));
  return comm.max(highest);
}

Domain domain_of(const Communicator& comm, Problem& problem, const std::optional<MeshedBox>& box,
                 std::vector<fault::Surface>& faults, Monitor& monitor) {
  RawMesh mesh = make_mesh(comm, problem, box);
  monitor.enter_phase("set-up");
  order_corners(comm, mesh);
  const Sampling averaged = box ? Sampling::averaged_in_box : Sampling::averaged;
  assign_materials(comm, mesh, problem.materials,
                   problem.as_release_0_1 ? Sampling::centres : averaged);
  if (Outputs& output = problem.output; output.wants_shaking() && output.shaking_interval == 0)
    output.shaking_interval = 1 / (8 * highest_resolved_frequency(comm, mesh.cells, problem.order));
  Scheme scheme{.order = problem.order,
                .single_precision = problem.single_precision,
                .local_time_stepping = problem.local_time_stepping,
                .step_factor = problem.step_factor,
                .longest_step = longest_step(problem.output),
                .attenuation = choose_attenuation(comm, problem, materials_of(mesh.cells), monitor),
                .cautious_step = problem.as_release_0_1,
                .anisotropic = problem.is_anisotropic()};
  if (problem.plasticity) scheme.relaxation_time = problem.plasticity->relaxation_time;
  if (*problem.matched_layer.wanted) scheme.layer = add_matched_layer(comm, mesh, problem);
  faults = fault::find_surfaces(comm, mesh, problem);
  std::vector<int> groups(faults.size());
  std::ranges::transform(faults, groups.begin(), &fault::Surface::number);
  connect(comm, mesh, problem.boundaries, groups);
  return make_domain(comm, std::move(mesh.cells), scheme);
}

std::vector<CellFace> find_ground(const Problem& problem, const Domain& domain) {
  std::vector<CellFace> ground;
  if (!problem.output.wants_ground()) return ground;
  for (std::size_t c = 0; c < domain.inner_cells().size(); ++c) {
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

ElementMaterials materials_of(const std::vector<Cell>& cells) {
  return {cells.size(), [&cells](std::size_t i) { return cells[i].material; },
          [&cells](std::size_t i) { return cells[i].name(); }};
}

void acquire(DiscreteProblem& run) {
  const Clock& clock = run.domain.clock;
  run.timeline =
      make_timeline(run.problem, {clock.tick, clock.limiting_cell, clock.ticks_per_round()});
  run.source_places = place_sources(run.domain, run.problem.sources);
  if (spreads_sources(run.problem))
    run.source_shares = spread_sources(run.domain, homes_of_sources(run));
  run.receiver_places = place_receivers(run.domain, run.problem.receivers);
}

DiscreteProblem discretize(const Communicator& comm, Problem problem,
                           const std::optional<MeshedBox>& box, Distribution distribution,
                           Monitor& monitor) {
  std::vector<fault::Surface> surfaces;
  Domain domain = domain_of(comm, problem, box, surfaces, monitor);
  if (distribution == Distribution::partitioned) distribute(domain, problem.partition);
  DiscreteProblem run{std::move(problem), std::move(domain)};
  acquire(run);
  run.ground = find_ground(run.problem, run.domain);
  if (!surfaces.empty()) {
    fault::FaultMesh& faults =
        run.faults.emplace(fault::make_fault_mesh(run.domain, surfaces, run.problem));
    faults.first_time = run.timeline.begin;
    if (!run.problem.fault_receivers.list.empty())
      faults.sample_interval = run.problem.fault_receivers.interval;
    faults.sample_count = faults.samples_until(run.timeline.time_after(run.timeline.rounds));
  }
  if (run.domain.scheme.anisotropic)
    run.domain.anisotropic_constants = anisotropic_constants_of(run.domain, run.problem.materials);
  report_plan(monitor, run);
  if (run.faults) report_faults(monitor, comm, run.problem, *run.faults);
  if (const auto& plasticity = run.problem.plasticity)
    run.domain.yield_constants = yield_constants_of(run.domain, *plasticity, monitor);
  return run;
}

}  // namespace seiche::wave
