#include "modules/wave/method/domain.hpp"

#include <atomic>

#include "core/parallel/routing.hpp"
#include "modules/wave/method/averaging.hpp"

namespace seiche::wave {
namespace {

/// By order: the step times the P speed over the thickness. docs/wave-method.md has the
/// measured limits that these keep a margin from.
constexpr std::array courant_numbers = {0.18, 0.106, 0.072, 0.050, 0.037};
/// By order: mean edges in the shortest wavelength that is resolved.
constexpr std::array edges_by_order = {15.0, 4.1, 2.1, 1.3, 0.9};

/// A field cannot be a P wave across all of a cell's faces at once. If the share g of the sum of
/// 1 / height^2 lies along one direction at most, the stiffest field feels the modulus
/// g (lambda + 2 mu) + (1 - g) max(lambda, mu).
double gain_by_direction(const Cell& cell) {
  const auto gradients = cell.shape.gradients();
  double trace = 0;
  double squares = 0;
  for (const Vec3& a : gradients) {
    trace += dot(a, a);
    for (const Vec3& b : gradients) squares += dot(a, b) * dot(a, b);
  }
  // A bound on the largest of three eigenvalues, from their sum and that of their squares.
  const double share = (1 + std::sqrt(std::max(0.0, 6 * squares / (trace * trace) - 2))) / 3;
  const Moduli& m = cell.moduli;
  return 1 / std::sqrt(share + (1 - share) * std::max(m.lambda, m.mu) / (m.lambda + 2 * m.mu));
}

/// The Courant numbers are set by slivers, water and great contrasts, of which most cells have
/// none.
double gain_if_tame(const Cell& cell) {
  const auto ramp = [](double x, double from, double to) {
    return std::clamp((x - from) / (to - from), 0.0, 1.0);
  };
  const double zp = cell.moduli.p_impedance();
  const double zs = cell.moduli.s_impedance();
  if (zs == 0) return 1;
  double likeness = 1;
  for (const Side& side : cell.sides) {
    if (side.on_boundary()) continue;
    likeness =
        std::min({likeness, zp / side.zp, side.zp / zp, side.zs / zs, zs / std::max(zs, side.zs)});
  }
  return 1 + 0.19 * ramp(zs / zp, 0.25, 0.5) * ramp(likeness, 0.2, 0.55) *
                 ramp(cell.shape.thickness() / cell.shape.mean_edge(), 0.22, 0.32);
}

/// Collective, while cells are still block-cyclic. Calls learn(side, fact) for each inner side,
/// where the fact is what tell(place) says of the neighbour, at that place among its rank's cells.
/// Several threads call both.
template <class Tell, class Learn>
void ask_neighbours(const Communicator& comm, std::vector<Cell>& cells, const Tell& tell,
                    const Learn& learn) {
  const BlockCyclic initial{comm.size()};
  const auto is_local = [&](const Side& side) {
    return initial.rank_of(side.neighbour()) == comm.rank();
  };
  for_each_item_on_host(cells.size(), [&](std::size_t i) {
    for (Side& side : cells[i].sides) {
      if (!side.on_boundary() && is_local(side))
        learn(side, tell(initial.place_of(side.neighbour())));
    }
  });
  if (comm.size() == 1) return;

  std::vector<GlobalIndex> remote;
  std::vector<Side*> waiting;
  for (Cell& cell : cells) {
    for (Side& side : cell.sides) {
      if (side.on_boundary() || is_local(side)) continue;
      remote.push_back(side.neighbour());
      waiting.push_back(&side);
    }
  }
  const auto facts = ask(
      comm, remote, [&](GlobalIndex id) { return initial.rank_of(id); },
      [&](GlobalIndex id) { return tell(initial.place_of(id)); });
  for (std::size_t i = 0; i < facts.size(); ++i) learn(*waiting[i], facts[i]);
}

void set_impedances(const Communicator& comm, std::vector<Cell>& cells) {
  using Impedances = std::array<double, 2>;
  const auto store = [](Side& side, Impedances z) {
    side.zp = z[0];
    side.zs = z[1];
  };
  auto impedances = large_vector<Impedances>("the mesh", cells.size());
  for_each_item_on_host(cells.size(), [&](std::size_t i) {
    impedances[i] = {cells[i].moduli.p_impedance(), cells[i].moduli.s_impedance()};
    for (Side& side : cells[i].sides) {
      if (side.opposite == Side::absorbing) store(side, impedances[i]);
    }
  });
  ask_neighbours(
      comm, cells, [&](std::size_t i) { return impedances[i]; }, store);
}

/// Lowers each cell's level until it is at most `gap` above those of its neighbours, which it
/// leaves in the `cluster` of its sides. The two walls of a fault step together.
void limit_jumps(const Communicator& comm, std::vector<Cell>& cells, std::vector<int>& levels,
                 int gap) {
  for (std::atomic changed = true; comm.any(changed.exchange(false));) {
    ask_neighbours(
        comm, cells, [&](std::size_t i) { return levels[i]; },
        [](Side& side, int level) { side.cluster = static_cast<std::int16_t>(level); });
    for_each_item_on_host(cells.size(), [&](std::size_t i) {
      for (const Side& side : cells[i].sides) {
        const int most = side.cluster + (side.fault != 0 ? 0 : gap);
        if (side.on_boundary() || levels[i] <= most) continue;
        levels[i] = most;
        if (!changed) changed = true;
      }
    });
  }
}

/// Puts each cell in the coarsest cluster that it and its neighbours allow. A tick somewhat below
/// the shortest step can lift many cells into the next cluster, so all ticks down to half of it are
/// tried, on levels that divide each doubling into `divisions` parts.
void form_clusters(Domain& domain, const std::vector<double>& steps) {
  constexpr int divisions = 16;
  const Communicator& comm = domain.comm;
  const double shortest = domain.clock.shortest_step;
  const int top = domain.scheme.local_time_stepping ? divisions * (max_clusters - 1) : 0;
  std::vector<int> levels(steps.size());
  for_each_item_on_host(steps.size(), [&](std::size_t i) {
    const double step = std::min(steps[i], domain.scheme.longest_step);
    levels[i] = static_cast<int>(std::min<double>(top, divisions * std::log2(step / shortest)));
  });
  limit_jumps(comm, domain.cells, levels, divisions);
  std::vector<std::int64_t> counts(top + 1);
  for (const int level : levels) ++counts[level];
  comm.reduce(counts, Communicator::Reduction::sum);

  const auto work = [&](int shift) {
    double sum = 0;
    for (int level = 0; level <= top; ++level)
      sum += std::ldexp(counts[level], -((level + shift) / divisions));
    return sum * std::exp2(static_cast<double>(shift) / divisions);
  };
  int best = 0;
  for (int shift = 1; shift < divisions; ++shift) best = work(shift) < work(best) ? shift : best;
  // Faces between clusters cost about a tenth more, so a smaller saving is not taken.
  const bool worthwhile = work(best) < 0.9 * static_cast<double>(domain.total_cells);
  const auto cluster_of = [&](int level) { return worthwhile ? (level + best) / divisions : 0; };

  domain.clock.tick =
      worthwhile ? shortest * std::exp2(-static_cast<double>(best) / divisions) : shortest;
  for (int level = 0; level <= top; ++level) {
    if (counts[level] == 0) continue;
    domain.clock.cluster_sizes.resize(cluster_of(level) + 1);
    domain.clock.cluster_sizes.back() += counts[level];
  }
  for_each_item_on_host(levels.size(), [&](std::size_t i) {
    Cell& cell = domain.cells[i];
    cell.cluster = cluster_of(levels[i]);
    for (Side& side : cell.sides)
      side.cluster =
          static_cast<std::int16_t>(side.on_boundary() ? cell.cluster : cluster_of(side.cluster));
  });
}

void set_clock(Domain& domain) {
  const Communicator& comm = domain.comm;
  const Scheme& scheme = domain.scheme;
  auto steps = large_vector<double>("the mesh", domain.cells.size());
  for_each_item_on_host(steps.size(), [&](std::size_t i) {
    steps[i] = scheme.step_factor * stable_step(domain.cells[i], scheme);
  });
  std::pair<double, GlobalIndex> mine = {Bounds::far, max_cells};
  if (const auto least = std::ranges::min_element(steps); least != steps.end())
    mine = {*least, domain.cells[least - steps.begin()].id};
  const double shortest = comm.min(mine.first);
  if (!(shortest > 0 && shortest < Bounds::far)) {
    throw InputError("the mesh and the materials give a time step of {:g} s; give them in SI units",
                     shortest);
  }
  const GlobalIndex id = comm.min(mine.first == shortest ? mine.second : max_cells);
  const BlockCyclic initial{comm.size()};
  if (initial.rank_of(id) == comm.rank()) {
    const Cell& cell = domain.cells[initial.place_of(id)];
    domain.clock.limiting_cell =
        formatted("{}, with edges of {:.3g} m and a thickness of {:.3g} m", cell.name(),
                  cell.shape.mean_edge(), cell.shape.thickness());
  }
  comm.broadcast(domain.clock.limiting_cell, initial.rank_of(id));
  domain.clock.shortest_step = std::min(shortest, scheme.longest_step);
  form_clusters(domain, steps);
}

}  // namespace

double stable_step(const Cell& cell, const Scheme& scheme) {
  const double anywhere =
      courant_numbers.at(scheme.order - min_order) * cell.shape.thickness() / cell.moduli.p_speed();
  if (scheme.cautious_step) return anywhere;
  constexpr double most_decay = 0.3;  // in a step, for the splitting in the matched layer
  const double step = anywhere * gain_by_direction(cell) * gain_if_tame(cell);
  const double damping = cell.stretches() * scheme.layer.damping;
  return step * damping > most_decay ? most_decay / damping : step;
}

double edges_per_wavelength(int order) { return edges_by_order.at(order - min_order); }

double resolved_frequency(const Cell& cell, int order) {
  const double speed = cell.material.slowest_speed();
  const double edge = cell.shape.mean_edge();
  return std::min(speed / (edges_per_wavelength(order) * edge),
                  frequency_of_averaging(cell.material_variance, speed, edge));
}

double Clock::updates_per_second() const {
  double updates = 0;
  for (int c = 0; c < clusters(); ++c) updates += std::ldexp(cluster_sizes[c], -c);
  return updates / tick;
}

Domain make_domain(const Communicator& comm, std::vector<Cell> cells, const Scheme& scheme) {
  Domain domain{comm, scheme, std::move(cells)};
  domain.total_cells = static_cast<GlobalIndex>(comm.sum(domain.cells.size()));
  domain.bounds = bounds_of(comm, domain.inner_cells());
  domain.outer_bounds = bounds_of(comm, domain.cells);
  for_each_item_on_host(domain.cells.size(), [&](std::size_t i) {
    domain.cells[i].moduli = scheme.attenuation.medium(domain.cells[i].material).moduli;
  });
  set_impedances(comm, domain.cells);
  set_clock(domain);
  return domain;
}

std::vector<int> assign_parts(Domain& domain, int parts, Partitioner partitioner) {
  std::vector<int> part_of = partition(domain, parts, partitioner);
  ask_neighbours(
      domain.comm, domain.cells, [&](std::size_t i) { return part_of[i]; },
      [](Side& side, int part) { side.rank = part; });
  return part_of;
}

void distribute(Domain& domain, Partitioner partitioner) {
  const Communicator& comm = domain.comm;
  domain.partitioned = true;
  if (comm.size() == 1) return;
  const std::vector<int> part_of = assign_parts(domain, comm.size(), partitioner);
  const std::vector<Cell> arrived = route(comm, std::move(domain.cells), [&](const Cell& cell) {
    return part_of[BlockCyclic{comm.size()}.place_of(cell.id)];
  });
  std::vector<std::pair<GlobalIndex, std::size_t>> order(arrived.size());
  for (std::size_t i = 0; i < order.size(); ++i) order[i] = {arrived[i].id, i};
  sort_on_host(order);
  domain.cells = make_cells(comm, arrived.size());
  for_each_item_on_host(order.size(),
                        [&](std::size_t i) { domain.cells[i] = arrived[order[i].second]; });
}

}  // namespace seiche::wave
