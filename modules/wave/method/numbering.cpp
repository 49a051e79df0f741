#include "modules/wave/method/numbering.hpp"

#include "core/geometry/curves.hpp"

#include <bit>
#include <tuple>
#include <utility>

namespace seiche::wave {
namespace {

/// What a side publishes: its trace of an even step, of an odd step, and of a first half step.
enum TraceKind { even_trace, odd_trace, half_trace, trace_kinds };

NeighbourStep neighbour_step(int own_cluster, int other_cluster) {
  if (other_cluster == own_cluster) return NeighbourStep::same;
  return other_cluster < own_cluster ? NeighbourStep::finer : NeighbourStep::coarser;
}

/// What a cell reads of its neighbour as it begins the step of this phase, to finish the one
/// before.
TraceKind trace_to_read(NeighbourStep step, int phase) {
  if (step == NeighbourStep::finer) return odd_trace;  // which holds the sum of both steps
  if (step == NeighbourStep::same) return phase % 2 == 0 ? odd_trace : even_trace;
  if (phase % 2 == 1) return half_trace;
  return phase == 0 ? odd_trace : even_trace;
}

/// Whether a cell of this cluster publishes such a trace at a tick of this level.
bool is_published(int kind, int cluster, int level) {
  return level >= cluster &&
         (kind == half_trace || kind == (level == cluster ? odd_trace : even_trace));
}

bool is_remote(const Domain& domain, const Side& side) {
  return !side.on_boundary() && side.rank != domain.comm.rank();
}

/// A bit for each face that is on a fault.
int fault_faces_of(const Cell& cell) {
  int faces = 0;
  for (int f = 0; f < 4; ++f) faces |= cell.sides[f].fault != 0 ? 1 << f : 0;
  return faces;
}

void order_cells(const Domain& domain, Numbering& numbering) {
  const int clusters = domain.clock.clusters();
  // (group, stretches and kinds of neighbour, place on the curve, cell). Cells that publish for
  // other clusters or for faults lie together, because their whole block pays for it.
  constexpr int per_stretch = 32;
  auto order = large_vector<std::tuple<int, int, std::uint64_t, LocalIndex>>("the mesh",
                                                                             domain.cells.size());
  for_each_item_on_host(order.size(), [&](std::size_t c) {
    const Cell& cell = domain.cells[c];
    bool remote = false;
    int kinds = per_stretch * cell.stretches() + 2 * fault_faces_of(cell);
    for (const Side& side : cell.sides) {
      remote = remote || is_remote(domain, side);
      kinds |= neighbour_step(cell.cluster, side.cluster) == NeighbourStep::finer ? 1 : 0;
    }
    order[c] = {remote ? clusters - 1 - cell.cluster : clusters + cell.cluster, kinds,
                hilbert_key(cell.shape.centre(), domain.outer_bounds), static_cast<LocalIndex>(c)};
  });
  sort_on_host(order);

  std::vector<LocalIndex> group_begin;
  numbering.element_of.resize(order.size());
  auto next = order.begin();
  const auto pad = [&] {
    while (numbering.cell_of.size() % numbering.lanes != 0) numbering.cell_of.push_back(-1);
  };
  for (int group = 0; group < 2 * clusters; ++group) {
    group_begin.push_back(numbering.blocks());
    for (int stretches = 0; next != order.end() && std::get<0>(*next) == group; ++next) {
      const int count = std::get<1>(*next) / per_stretch;
      if (std::exchange(stretches, count) != count) pad();
      numbering.element_of[std::get<3>(*next)] = static_cast<LocalIndex>(numbering.cell_of.size());
      numbering.cell_of.push_back(std::get<3>(*next));
    }
    pad();
  }
  group_begin.push_back(numbering.blocks());
  numbering.first_interior = group_begin[clusters];
  for (int c = 0; c < clusters; ++c) {
    numbering.active.push_back({group_begin[clusters - 1 - c], group_begin[clusters + c + 1]});
  }
}

/// Notes each neighbour's step, and gives slots for half steps to the blocks that need them.
void mark_neighbour_steps(const Domain& domain, Numbering& numbering) {
  numbering.neighbour_steps.assign(4 * numbering.cell_of.size(), NeighbourStep::same);
  numbering.extras.resize(numbering.blocks());
  for_each_item_on_host(domain.cells.size(), [&](std::size_t c) {
    const Cell& cell = domain.cells[c];
    for (int f = 0; f < 4; ++f)
      numbering.neighbour_steps[4 * numbering.element_of[c] + f] =
          neighbour_step(cell.cluster, cell.sides[f].cluster);
  });
  const int sides = 4 * numbering.lanes;
  for (std::size_t block = 0; block < numbering.extras.size(); ++block) {
    const std::span neighbour_steps(&numbering.neighbour_steps[block * sides], sides);
    numbering.extras[block].has_coarser =
        std::ranges::count(neighbour_steps, NeighbourStep::coarser) > 0;
    if (std::ranges::count(neighbour_steps, NeighbourStep::finer) == 0) continue;
    numbering.extras[block].half_slots =
        std::exchange(numbering.slot_count, numbering.slot_count + sides);
  }
}

void mark_stretches(const Domain& domain, Numbering& numbering) {
  for (std::size_t block = 0; block < numbering.extras.size(); ++block) {
    BlockExtras& extras = numbering.extras[block];
    const int count = domain.cells[numbering.cell_of[block * numbering.lanes]].stretches();
    extras.stretches = static_cast<std::int8_t>(count);
    extras.first_stretch = std::exchange(numbering.stretch_count, numbering.stretch_count + count);
  }
}

void mark_faults(const Domain& domain, Numbering& numbering) {
  for (std::size_t c = 0; c < domain.cells.size(); ++c)
    numbering.extras[numbering.element_of[c] / numbering.lanes].fault_faces |=
        fault_faces_of(domain.cells[c]);
  for (BlockExtras& extras : numbering.extras) {
    extras.fault_slots = numbering.fault_slot_count;
    numbering.fault_slot_count += std::popcount(extras.fault_faces) * numbering.lanes;
  }
}

/// Turns one of this rank's sides from 4 * id + face into 4 * element + face. `ids` lists the
/// rank's cells, unless it has all.
LocalIndex local_side(const std::vector<GlobalIndex>& ids, const Numbering& numbering,
                      GlobalIndex side) {
  const GlobalIndex id = side / 4;
  const auto cell = ids.empty() ? id : std::ranges::lower_bound(ids, id) - ids.begin();
  return 4 * numbering.element_of[cell] + static_cast<LocalIndex>(side % 4);
}

/// The slot in which such a side publishes.
LocalIndex slot_of(const Numbering& numbering, LocalIndex side, int kind) {
  const int sides = 4 * numbering.lanes;
  if (kind == half_trace) return numbering.extras[side / sides].half_slots + side % sides;
  return 4 * kind * static_cast<LocalIndex>(numbering.cell_of.size()) + side;
}

}  // namespace

Numbering::Numbering(const Domain& domain, int lanes) : lanes(lanes) {
  collectively(domain.comm, [&] { to_local(25 * std::ssize(domain.cells), "face traces"); });
  order_cells(domain, *this);
  const std::size_t sides = 4 * cell_of.size();
  const auto zero_slot =
      static_cast<LocalIndex>(2 * sides);  // the slot beyond boundaries stays zero
  slot_count = zero_slot + 1;
  mark_neighbour_steps(domain, *this);
  mark_stretches(domain, *this);
  mark_faults(domain, *this);

  const int clusters = domain.clock.clusters();
  std::vector<std::vector<Ghost>> ghosts_by_level(clusters + 1);
  const auto add_ghost = [&](const Side& side, int kind) {
    for (int level = 0; level <= clusters; ++level) {
      if (!is_published(kind, side.cluster, level)) continue;
      ghosts_by_level[level].push_back({side.opposite * trace_kinds + kind, slot_count, side.rank});
    }
    return slot_count++;
  };

  incoming = large_vector<LocalIndex>("the mesh", step_phases * sides);
  std::ranges::fill(incoming, zero_slot);
  // Notes the slots that a side reads, which slot_for(kind) gives.
  const auto listen = [&](LocalIndex element, int f, const auto& slot_for) {
    std::array<LocalIndex, trace_kinds> slots = {-1, -1, -1};
    for (int phase = 0; phase < step_phases; ++phase) {
      const TraceKind kind = trace_to_read(neighbour_steps[4 * element + f], phase);
      if (slots[kind] < 0) slots[kind] = slot_for(kind);
      incoming[phase * sides + (element / lanes * 4 + f) * lanes + element % lanes] = slots[kind];
    }
  };
  const auto ids = domain.comm.size() > 1 ? ids_of(domain.cells) : std::vector<GlobalIndex>();
  for_each_item_on_host(domain.cells.size(), [&](std::size_t c) {
    for (int f = 0; f < 4; ++f) {
      const Side& side = domain.cells[c].sides[f];
      if (side.on_boundary() || is_remote(domain, side)) continue;
      const LocalIndex opposite = local_side(ids, *this, side.opposite);
      listen(element_of[c], f, [&](int kind) { return slot_of(*this, opposite, kind); });
    }
  });
  for (LocalIndex element = 0; element < first_interior * lanes; ++element) {
    for (int f = 0; f < 4 && cell_of[element] >= 0; ++f) {
      const Side& side = domain.cells[cell_of[element]].sides[f];
      if (is_remote(domain, side))
        listen(element, f, [&](int kind) { return add_ghost(side, kind); });
    }
  }
  for (const std::vector<Ghost>& wanted : ghosts_by_level) {
    ghosts.emplace_back(domain.comm, wanted, [&](GlobalIndex global) {
      return slot_of(*this, local_side(ids, *this, global / trace_kinds), global % trace_kinds);
    });
  }
}

LocalIndex Numbering::fault_slot(LocalIndex side) const {
  const BlockExtras& block = extras[side / 4 / lanes];
  const int earlier_faces = std::popcount(block.fault_faces & ((1U << side % 4) - 1));
  return block.fault_slots + earlier_faces * lanes + side / 4 % lanes;
}

std::int64_t Numbering::exchanged_slots() const {
  std::int64_t count = 0;
  for (const IndexMap& map : ghosts) {
    for (const IndexMap::Link& link : map.links())
      count += std::ssize(link.owned) + std::ssize(link.ghosts);
  }
  return count;
}

GhostCost ghost_cost(int reader_cluster, int owner_cluster, int clusters) {
  std::array<bool, trace_kinds> wanted{};
  for (int phase = 0; phase < step_phases; ++phase)
    wanted[trace_to_read(neighbour_step(reader_cluster, owner_cluster), phase)] = true;
  GhostCost cost;
  for (int kind = 0; kind < trace_kinds; ++kind) {
    if (!wanted[kind]) continue;
    ++cost.slots;
    for (int level = 0; level <= clusters; ++level) {
      if (!is_published(kind, owner_cluster, level)) continue;
      ++cost.exchanged_slots;
      // One tick in 2^(level + 1) has this level, and the last level stands for all higher ones.
      cost.slots_per_tick += std::ldexp(1.0, -std::min(level + 1, clusters));
    }
  }
  return cost;
}

}  // namespace seiche::wave
