#pragma once

#include <vector>

#include "core/parallel/index_map.hpp"
#include "modules/wave/kernels/storage.hpp"
#include "modules/wave/method/domain.hpp"

namespace seiche::wave {

/// Where a rank's cells lie in the stepper's arrays, and how their traces reach each other. An
/// element is one lane of one block, and holds a cell or padding.
///
/// Blocks that touch other ranks come first, by falling cluster; the interior follows, by rising
/// cluster. The blocks that step at any tick are then one range.
struct Numbering {
  /// Collective.
  Numbering(const Domain& domain, int lanes);

  int lanes;
  std::vector<LocalIndex> cell_of;     // for each element; -1 for padding
  std::vector<LocalIndex> element_of;  // for each cell
  LocalIndex first_interior = 0;
  /// For each cluster: the blocks of it and of all finer ones.
  std::vector<IndexRange> active;

  /// As StepData describes them.
  std::vector<LocalIndex> incoming;
  std::vector<NeighbourStep> neighbour_steps;
  std::vector<BlockExtras> extras;
  LocalIndex slot_count = 0;
  /// Of all blocks together. Elements with different numbers of stretches share no block.
  LocalIndex stretch_count = 0;
  LocalIndex fault_slot_count = 0;

  /// The slots that travel after a tick of each level. At a tick of level m, clusters below m begin
  /// a step of even number and cluster m, if there is one, a step of odd number.
  std::vector<IndexMap> ghosts;

  LocalIndex blocks() const { return static_cast<LocalIndex>(cell_of.size() / lanes); }
  /// Where 4 * element + face publishes for its fault.
  LocalIndex fault_slot(LocalIndex side) const;
  /// As ArraySizes describes them.
  std::int64_t exchanged_slots() const;
};

/// What it takes a cell to read the traces of a neighbour on another rank.
struct GhostCost {
  int slots = 0;
  /// In the buffers of all exchanges, on either rank.
  int exchanged_slots = 0;
  double slots_per_tick = 0;
};
GhostCost ghost_cost(int reader_cluster, int owner_cluster, int clusters);

}  // namespace seiche::wave
