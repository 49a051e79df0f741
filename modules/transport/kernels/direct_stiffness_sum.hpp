// Direct stiffness summation of the spectral element method (Deville, Fischer and Mund 2002,
// High-Order Methods for Incompressible Fluid Flow): what elements compute at their points is added
// up at the nodes,
//   sum(node) = Σ value(element, point) over the element points that coincide in the node.
// Every rank that touches a node adds the same terms in the same order, so one exchange serves and
// the result does not depend on the number of ranks.
#pragma once

#include "modules/transport/kernels/patch_sum.hpp"

namespace seiche::transport {

namespace detail {

/// Inlined, a kernel's many addresses would be hoisted out of loops that seldom repeat, and
/// spilled.
template <class Sum, class... Shared>
[[gnu::noinline]] void run_out_of_line(const Sum& sum, int e, int slot, int level_pack, int column,
                                       const Shared&... shared) {
  const auto values = sum.element(e, level_pack, column, shared...);
  for_points([&](int p) SEICHE_INLINE_LAMBDA {
    if (on_edge(p)) {
      store(&sum.edge_values(edge_row(slot, p), column), values[p]);
    } else {
      const int n = sum.points(e)[p];
      sum.write(n, column, sum.read(n, level_pack, column), values[p]);
    }
  });
}

/// One CPU thread's turns, each followed by the nodes that it completes.
template <class Sum>
void take_turns(const SumOrder& order, const LoopRange& turns, const Sum& sum) {
  using Element = decltype(sum.element);
  const auto for_packs = [&](int level_pack, const auto& visit) {
    const int first = level_pack * turns.packs;
    for (int pack = first; pack < first + turns.packs; ++pack) visit(pack * Sum::step);
  };
  for (int turn = turns.begin; turn < turns.end; ++turn) {
    const int e = order.turns[turn].element;
    for (int level_pack = 0; level_pack < turns.level_packs; ++level_pack) {
      const auto run = [&](const auto&... shared) {
        for_packs(level_pack, [&](int column) {
          run_out_of_line(sum, e, order.slots[e], level_pack, column, shared...);
        });
      };
      if constexpr (SharesWork<Element>) {
        typename Element::Shared shared;
        sum.element.share(e, level_pack, shared);
        run(sum.element.tables(e), shared);
      } else if constexpr (HasTables<Element>) {
        run(sum.element.tables(e));
      } else {
        run();
      }
      for_packs(level_pack, [&](int column) {
        for (int i = order.turns[turn].first_node; i < order.turns[turn + 1].first_node; ++i)
          sum(i, level_pack, column);
      });
    }
  }
}

template <class Sum>
void run_elements(const char* label, const SumOrder& order, const LoopRange& turns,
                  const Sum& sum) {
  if constexpr (on_gpu) {
    run_patches(label, turns, sum);
  } else {
    for_each_item(label, turns.begin < turns.end ? order.threads : 0, [&](int thread) {
      const IndexRange share = even_share(turns.end - turns.begin, order.threads, thread);
      LoopRange own = turns;
      own.begin += static_cast<int>(share.begin);
      own.end = own.begin + static_cast<int>(share.size());
      take_turns(order, own, sum);
    });
  }
}

}  // namespace detail

/// Collective. element(e, level_pack, column) returns the Points<Value> of an own element, and
/// node(n, level_pack, column, sum) receives the total of each touched node, once. It may overwrite
/// what `element` reads at that node and column. There are `packs` values of type Value in each
/// level pack.
///
/// If `element` HasTables it also gets the element's, and if it then SharesWork also what
/// element.share(e, level_pack, shared) has set. If `node` ReadsFirst, the call is node(n, column,
/// node.read(n, level_pack, column), sum).
template <class Value, class Element, class Node>
void direct_stiffness_sum(const Mesh& mesh, const char* label, int level_packs, int packs,
                          const Element& element, const Node& node) {
  using Sum = detail::Summation<Value, Element, Node>;
  const auto range = [&](int begin, int end) { return LoopRange{begin, end, level_packs, packs}; };
  const SumOrder& order = mesh.sum_order;
  const int border = mesh.subdomain.border_elements;
  const int turns = mesh.subdomain.own_elements;
  const Matrix<double> edge_values(mesh.edge_values, level_packs * packs * Sum::step);
  const Sum sum{mesh.turns, mesh.points, mesh.shared_nodes, edge_values, element, node};
  const auto sum_waiting_nodes = [&](int run) {
    for_each_column<Sum::step>("seiche::transport::direct_stiffness_sum",
                               range(order.turns[run].first_node, order.turns[run + 1].first_node),
                               sum);
  };

  detail::run_elements(label, order, range(0, border), sum);
  auto pending = mesh.edge_ghosts.start(edge_values.rows());
  detail::run_elements(label, order, range(border, turns), sum);
  sum_waiting_nodes(turns);
  pending.finish();
  sum_waiting_nodes(turns + 1);
}

/// For direct_stiffness_sum: stores each node's sum divided by its area.
struct PerArea {
  Array<double> area;
  Matrix<double> result;

  using Read = double;

  SEICHE_INLINE Read read(int node, int /*level_pack*/, int /*column*/) const { return area(node); }
  template <class Value>
  SEICHE_INLINE void operator()(int node, int column, Read own_area, const Value& sum) const {
    store(&result(node, column), sum * (1 / own_area));
  }
};

}  // namespace seiche::transport
