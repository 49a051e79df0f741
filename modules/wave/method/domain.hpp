#pragma once

#include <string>
#include <vector>

#include "core/parallel/routing.hpp"
#include "modules/wave/method/attenuation.hpp"
#include "modules/wave/method/matched_layer.hpp"

namespace seiche::wave {

struct Scheme {
  int order = 4;
  bool single_precision = false;
  bool local_time_stepping = true;
  /// Multiplies the stable step.
  double step_factor = 1;
  /// No cluster's step is longer, in seconds.
  double longest_step = std::numeric_limits<double>::infinity();
  Attenuation attenuation = {};
  Layer layer = {};
  /// Whether each cell takes the step that its thickness allows on the hardest mesh.
  bool cautious_step = false;
  bool anisotropic = false;
  /// Plasticity's, if the run has it.
  std::optional<double> relaxation_time = {};
};

/// The step that this cell allows beside its neighbours, in seconds.
double stable_step(const Cell& cell, const Scheme& scheme);

/// The highest frequency that travels ten wavelengths through such cells with an error of about 2%.
double resolved_frequency(const Cell& cell, int order);
/// Mean edges in the shortest wavelength that is resolved.
double edges_per_wavelength(int order);

/// Clustered local time stepping: cluster c takes steps of 2^c ticks. A round is one step of the
/// coarsest cluster.
struct Clock {
  double tick = 0;  // seconds
  /// The number of cells in each cluster, over all ranks.
  std::vector<std::int64_t> cluster_sizes;
  /// The shortest stable step, and the cell that has it.
  double shortest_step = 0;
  std::string limiting_cell;

  int clusters() const { return static_cast<int>(cluster_sizes.size()); }
  /// All cells are at the same time after each multiple of this.
  std::int64_t ticks_per_round() const { return std::int64_t{1} << (clusters() - 1); }
  double updates_per_second() const;
};

/// A connected mesh with its materials, ready to be stepped.
struct Domain {
  Communicator comm;
  Scheme scheme;
  /// This rank's, by rising id.
  std::vector<Cell> cells;
  GlobalIndex total_cells = 0;
  /// Without the matched layer, and with it.
  Bounds bounds = {};
  Bounds outer_bounds = {};
  Clock clock = {};
  /// Until then, the cells are block-cyclic.
  bool partitioned = false;
  /// If the scheme needs them: (cell, AnisotropicRow) and (cell, YieldRow).
  std::vector<double> anisotropic_constants = {};
  std::vector<double> yield_constants = {};

  /// Of one of this rank's cells.
  std::size_t place_of(GlobalIndex id) const {
    return comm.size() == 1 ? id
                            : std::ranges::lower_bound(cells, id, {}, &Cell::id) - cells.begin();
  }
  /// The place of the first cell with so many stretches; all after it have as many.
  std::size_t first_with(int stretches) const {
    return std::ranges::lower_bound(cells, stretches, {}, &Cell::stretches) - cells.begin();
  }
  /// Those of the user's mesh, and their number over all ranks.
  std::span<const Cell> inner_cells() const { return std::span(cells).first(first_with(1)); }
  GlobalIndex inner_total() const { return std::min(total_cells, scheme.layer.first_id); }
};

/// Collective. For each of these inner sides, what tell(cell's place, face) says of the opposite
/// one, on its rank.
template <class Tell>
auto ask_across(const Domain& domain, const std::vector<CellFace>& sides, const Tell& tell) {
  std::vector<std::array<GlobalIndex, 2>> questions;  // side and rank
  questions.reserve(sides.size());
  for (const auto& [cell, face] : sides) {
    const Side& side = domain.cells[cell].sides[face];
    questions.push_back(
        {side.opposite, domain.partitioned
                            ? side.rank
                            : BlockCyclic{domain.comm.size()}.rank_of(side.neighbour())});
  }
  return ask(
      domain.comm, questions, [](const auto& question) { return static_cast<int>(question[1]); },
      [&](const auto& question) {
        return tell(domain.place_of(question[0] / 4), static_cast<int>(question[0] % 4));
      });
}

/// Collective. Finds the moduli and the time steps of cells that are still block-cyclic.
Domain make_domain(const Communicator& comm, std::vector<Cell> cells, const Scheme& scheme);

/// Collective, while the cells are block-cyclic. The part of each, such that each cluster is spread
/// evenly over the parts.
std::vector<int> partition(const Domain& domain, int parts, Partitioner partitioner);

/// Collective. Partitions the cells, and tells each side the part of its neighbour. The cells stay.
std::vector<int> assign_parts(Domain& domain, int parts, Partitioner partitioner);

/// Collective. Moves each cell to the rank of its part.
void distribute(Domain& domain, Partitioner partitioner = Partitioner::automatic);

}  // namespace seiche::wave
