// Where the values of each quantity matter to the outputs: how far beyond the walls, in spite of
// the guards, and for which levels of the outputs.
#pragma once

#include "modules/stencil/detail/graph.hpp"

namespace seiche::stencil::detail {

/// A bit for each kind of level at which an output is stored.
constexpr unsigned level_bit(const QuantityRecord& output) {
  return output.keep == Keep::first_level  ? 1U
         : output.keep == Keep::last_level ? 2U << output.extra
                                           : 8U;
}

struct Demand {
  unsigned levels = 0;  ///< The `level_bit` of each output that depends on it; zero if none does
  int beyond[4]{};      ///< For each side, in points past the last one inside

  /// A bit for each side beyond which it matters.
  constexpr unsigned walls() const {
    unsigned sides = 0;
    for (unsigned side = 0; side < 4; ++side) sides |= beyond[side] > 0 ? 1U << side : 0U;
    return sides;
  }

  constexpr void include(const Demand& other) {
    for (int side = 0; side < 4; ++side) {
      if (levels == 0 || other.beyond[side] > beyond[side]) beyond[side] = other.beyond[side];
    }
    levels |= other.levels;
  }
};

constexpr int outward(Offset offset, int side) {
  return (side < 2 ? offset.i : offset.j) * (side % 2 == 1 ? 1 : -1);
}

/// For a canonical graph, in which a node comes after all that it depends on.
constexpr List<Demand, max_quantities> find_demands(const Graph& graph) {
  List<Demand, max_quantities> quantities;
  List<Demand, max_nodes> nodes;
  // The parts of a recurrence depend on each other.
  List<Group, max_quantities> together;
  for (const Group& group : graph.groups) {
    const bool recurs = group.role == Role::forward || group.role == Role::backward ||
                        (group.role >= Role::loop_state && group.role <= Role::loop_end);
    for (int q = group.first; q < group.first + group.count; ++q) {
      together[q] = recurs ? group : Group{.first = q, .count = 1};
      if (group.role == Role::outputs)
        nodes[graph.quantities[q].root].include({level_bit(graph.quantities[q])});
    }
  }
  for (int n = graph.nodes.size - 1; n >= 0; --n) {
    const Node& node = graph.nodes.items[n];
    Demand demand = nodes.items[n];
    if (demand.levels == 0 || node.uniform) continue;
    for (const int operand : {node.a, node.b, node.d}) {
      if (operand != none) nodes.items[operand].include(demand);
    }
    if (node.op >= Op::if_less && node.source != none && node.source != column_ends) {
      demand.beyond[node.source] =
          std::min(demand.beyond[node.source], -outward(node.offset, node.source));
    }
    if (node.c != none) nodes.items[node.c].include(demand);
    if (!reads_quantity(node.op)) continue;
    for (int side = 0; side < 4; ++side) demand.beyond[side] += outward(node.offset, side);
    quantities[node.source].include(demand);
    const Group& group = together[node.source];
    for (int q = group.first; q < group.first + group.count; ++q) {
      if (graph.quantities[q].root != none) nodes[graph.quantities[q].root].include(demand);
    }
  }
  return quantities;
}

}  // namespace seiche::stencil::detail
