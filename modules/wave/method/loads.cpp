#include "modules/wave/fault/fault_stepper.hpp"
#include "modules/wave/kernels/bernstein.hpp"
#include "modules/wave/method/discrete_problem.hpp"
#include "modules/wave/method/numbering.hpp"

namespace seiche::wave {
namespace {

/// What is added up for each part.
struct Count {
  enum {
    cells,
    stretches,
    work,
    updates,
    slots,
    exchanged,
    sent,
    forcings,
    receivers,
    ground,
    fault_faces,
    kinds
  };
};

/// Collective. (part, kind of count).
std::vector<double> count_by_part(const DiscreteProblem& run, const std::vector<int>& part_of,
                                  int parts) {
  const Domain& domain = run.domain;
  std::vector<double> table(std::size_t{Count::kinds} * parts);
  const auto counts_of = [&](std::size_t cell) {
    return &table[std::size_t{Count::kinds} * part_of[cell]];
  };
  for (std::size_t i = 0; i < domain.cells.size(); ++i) {
    const Cell& cell = domain.cells[i];
    double* const count = counts_of(i);
    const bool has_finer = std::ranges::min(cell.sides, {}, &Side::cluster).cluster < cell.cluster;
    count[Count::cells] += 1;
    count[Count::stretches] += cell.stretches();
    count[Count::work] += std::ldexp(1.0, -cell.cluster);
    count[Count::updates] += std::ldexp(1 + 0.5 * cell.stretches(), -cell.cluster);
    // Each face publishes its even and its odd steps, and beside a finer cell its half steps too.
    count[Count::slots] += 4 * (has_finer ? 3 : 2);
    for (const Side& side : cell.sides) {
      if (side.fault != 0) {
        count[Count::fault_faces] += side.rank == part_of[i] ? 0.5 : 1;
        count[Count::updates] += std::ldexp(1.0 / 3, -cell.cluster);
      }
      if (side.on_boundary() || side.rank == part_of[i]) continue;
      const GhostCost in = ghost_cost(cell.cluster, side.cluster, domain.clock.clusters());
      const GhostCost out = ghost_cost(side.cluster, cell.cluster, domain.clock.clusters());
      count[Count::slots] += in.slots;
      count[Count::exchanged] += in.exchanged_slots + out.exchanged_slots;
      count[Count::sent] += out.slots_per_tick;
    }
  }
  for (const SourceShare& share : run.source_shares) counts_of(share.cell)[Count::forcings] += 1;
  for (const Hit& hit : run.source_places.hits)
    counts_of(hit.cell)[Count::forcings] += spreads_sources(run.problem) ? 0 : 1;
  for (const Hit& hit : run.receiver_places.hits) counts_of(hit.cell)[Count::receivers] += 1;
  for (const CellFace& face : run.ground) counts_of(face.cell)[Count::ground] += 1;
  domain.comm.reduce(table, Communicator::Reduction::sum);
  return table;
}

/// Collective. Each pair of parts that share a face, both ways round.
std::set<std::array<int, 2>> links_between(const Domain& domain, const std::vector<int>& part_of) {
  std::set<std::array<int, 2>> mine;
  for (std::size_t i = 0; i < domain.cells.size(); ++i) {
    for (const Side& side : domain.cells[i].sides) {
      if (!side.on_boundary() && side.rank != part_of[i]) mine.insert({part_of[i], side.rank});
    }
  }
  return union_over_ranks(domain.comm, mine);
}

/// The host's large arrays: the cells with their numbering and energies, and the sources.
double host_bytes(const Sources& sources, const ArraySizes& n) {
  return 1.0 * n.cells * (sizeof(Cell) + 2 * sizeof(LocalIndex) + 2 * sizeof(Energy)) +
         1.0 * n.forcings * (sizeof(Hit) + sizeof(Forcing)) + 1.0 * n.knots * sizeof(Knot) +
         1.0 * sources.points.size() * sizeof(PointSource);
}

/// Of `updates` elements, from the rates in docs/performance/wave.md. Other orders are scaled by
/// the number of coefficients, and a stretch of the matched layer counts as half an element.
StepCost ader_step_cost(const Domain& domain, double updates) {
  const Scheme& scheme = domain.scheme;
  const double size = cell_size(scheme.order - 1) / 20.0;  // beside order 4
  updates *= (scheme.single_precision ? 0.55 : 1) * (1 + 0.26 * scheme.attenuation.mechanisms());
  const double clusters_stepping = 2 - std::ldexp(2.0, -domain.clock.clusters());
  return {.core_seconds = updates * std::pow(size, 1.16) / 4.31e6,
          .gpu_seconds = updates * std::pow(size, 0.94) / 318e6,
          .kernels = 2 * clusters_stepping,
          .exchanges = clusters_stepping};
}

double ader_checkpoint_bytes(const Scheme& scheme, const ArraySizes& n) {
  const int coefficients = cell_size(scheme.order - 1);
  const int fields = field_count + stress_count * scheme.attenuation.mechanisms();
  return n.cells * saved_row_bytes(fields * coefficients) +
         n.stretches * saved_row_bytes(stretch_fields * coefficients) +
         n.probes * saved_row_bytes(n.samples + 1);
}

}  // namespace

std::vector<RankLoad> predict_loads(DiscreteProblem& run, int parts, std::int64_t series) {
  const Scheme& scheme = run.domain.scheme;
  const std::vector<int> part_of = assign_parts(run.domain, parts, run.problem.partition);
  const std::vector<double> table = count_by_part(run, part_of, parts);
  const double trace_bytes = 3.0 * face_size(scheme.order - 1) *
                             (scheme.single_precision ? sizeof(float) : sizeof(double));

  const Sources& sources = run.problem.sources;
  std::vector<RankLoad> loads;
  for (std::size_t first = 0; first < table.size(); first += Count::kinds) {
    const double* const count = &table[first];
    const auto whole = [&](int kind) { return static_cast<std::int64_t>(count[kind]); };
    const ArraySizes sizes{.cells = whole(Count::cells),
                           .elements = whole(Count::cells),
                           .stretches = whole(Count::stretches),
                           .trace_slots = whole(Count::slots),
                           .exchanged_slots = whole(Count::exchanged),
                           .forcings = whole(Count::forcings),
                           .knots = std::llround(sources.pulses.knots_for_share(
                               count[Count::forcings] / std::ssize(sources.points))),
                           .probes = whole(Count::receivers) * series,
                           .samples = run.timeline.samples_within(run.timeline.rounds),
                           .ground_faces = whole(Count::ground),
                           .track_peaks = run.problem.output.peak_velocity};
    double device_bytes = Stepper::device_bytes(scheme, sizes);
    double more_on_host =
        sizeof(double) * count[Count::cells] *
        ((scheme.anisotropic ? anisotropic_rows : 0) + (scheme.relaxation_time ? yield_rows : 0));
    double more_saved = scheme.relaxation_time ? sizes.cells * saved_row_bytes(plastic_sums) : 0;
    if (const auto& faults = run.faults) {
      const std::int64_t faces = whole(Count::fault_faces);
      device_bytes += fault::FaultStepper::device_bytes(
          scheme, *faults, faces,
          ceil_div(std::ssize(run.problem.fault_receivers.list), std::int64_t{parts}));
      more_on_host +=
          1.0 * faces *
          (sizeof(fault::Face) + sizeof(double) * faults->rule.size() * faults->parameter_rows);
      more_saved += faces * saved_row_bytes(fault::state_rows * faults->rule.size());
    }
    loads.push_back(
        {.work = count[Count::work],
         .memory_bytes = device_bytes + more_on_host + host_bytes(run.problem.sources, sizes),
         .message_bytes = count[Count::sent] * trace_bytes,
         .device_bytes = device_bytes,
         .step = ader_step_cost(run.domain, count[Count::updates]),
         .checkpoint_bytes = ader_checkpoint_bytes(scheme, sizes) + more_saved});
  }
  for (const auto& link : links_between(run.domain, part_of)) ++loads[link[0]].neighbours;
  return loads;
}

}  // namespace seiche::wave
