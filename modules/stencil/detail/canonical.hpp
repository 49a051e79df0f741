// Puts a graph in a form that depends on its mathematics alone. C++ leaves the order of operands to
// the compiler, and a CUDA build traces each stencil with two compilers, whose plans must agree.
#pragma once

#include "modules/stencil/detail/graph.hpp"

namespace seiche::stencil::detail {

/// Orders the groups and nodes as a walk from the outputs finds them, merges equal nodes, and drops
/// what the outputs do not need. Quantities keep their numbers.
class Canonical {
 public:
  constexpr explicit Canonical(const Graph& traced) : traced_(traced), graph_(traced) {
    graph_.nodes.size = 0;
    graph_.groups.size = traced.inputs;
    for (int g = traced.inputs; g < traced.groups.size; ++g) {
      for (int n = 0; n < traced.groups[g].count; ++n)
        unvisited_[traced.groups[g].first + n] = g + 1;
    }
    visit_group(traced.groups[traced.groups.size - 1]);
  }

  constexpr const Graph& graph() const { return graph_; }

 private:
  static constexpr int buckets = 251;

  constexpr void visit_group(const Group& group) {
    const int end = group.first + group.count;
    for (int q = group.first; q < end; ++q) unvisited_[q] = 0;
    if (group.role == Role::loop_end) {
      // What the loop only reads comes first, then its variables, and then its body.
      List<bool, max_nodes> seen;
      for (int q = group.first; q < end; ++q)
        visit_before(traced_.quantities[q].root, group.state, seen);
      visit_quantity(group.state);
    }
    for (int q = group.first; q < end; ++q) {
      const int root = visit_node(traced_.quantities[q].root);
      graph_.quantities[q].root = root;
    }
    graph_.groups.add(group);
  }

  constexpr void visit_quantity(int q) {
    if (unvisited_[q] != 0) visit_group(traced_.groups[unvisited_[q] - 1]);
  }

  /// Visits the quantities below number `first` on which a node depends.
  constexpr void visit_before(int n, int first, List<bool, max_nodes>& seen) {
    if (n == none || seen[n]) return;
    seen[n] = true;
    const Node& node = traced_.nodes[n];
    for (const int operand : {node.a, node.b, node.c, node.d}) visit_before(operand, first, seen);
    if (!reads_quantity(node.op)) return;
    node.source < first ? visit_quantity(node.source)
                        : visit_before(traced_.quantities[node.source].root, first, seen);
  }

  constexpr int visit_node(int n) {
    if (n == none) return none;
    if (renamed_.items[n] != 0) return renamed_.items[n] - 1;
    const Node& old = traced_.nodes.items[n];
    if (reads_quantity(old.op)) visit_quantity(old.source);
    const int a = visit_node(old.a);
    const int b = visit_node(old.b);
    const int c = visit_node(old.c);
    const int d = visit_node(old.d);
    const Node node{old.op, a, b, c, d, old.source, old.offset, old.constant, old.uniform};

    int& last = last_in_bucket_.items[(64 + 31 * a + 17 * b + 7 * old.source) % buckets];
    int link = last;
    while (link != 0 && !(graph_.nodes.items[link - 1] == node)) link = previous_.items[link - 1];
    if (link == 0) {
      link = 1 + graph_.nodes.add(node);
      previous_.items[link - 1] = last;
      last = link;
    }
    renamed_.items[n] = link;
    return link - 1;
  }

  const Graph& traced_;
  Graph graph_;
  // These hold an index plus one, so that zero means none.
  List<int, max_quantities> unvisited_;  // a quantity's group, until the walk enters it
  List<int, max_nodes> renamed_;
  List<int, buckets> last_in_bucket_;
  List<int, max_nodes> previous_;
};

/// Equal for the graphs that two compilers make of one stencil.
constexpr std::uint32_t signature_of(const Graph& graph) {
  std::uint32_t hash = 0;
  const auto add = [&](int number) { hash = hash * 1000003U + static_cast<std::uint32_t>(number); };
  for (const Node& node : graph.nodes) {
    add(static_cast<int>(node.op) + 32 * node.a + 4099 * node.b + 65537 * node.c + 7 * node.d);
  }
  for (const Group& group : graph.groups)
    add(graph.quantities[group.first].root + 4099 * group.count);
  return hash;
}

}  // namespace seiche::stencil::detail
