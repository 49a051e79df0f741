// Direct stiffness summation of the spectral element method (Deville, Fischer and Mund 2002,
// High-Order Methods for Incompressible Fluid Flow): what elements compute at their points is added
// up at the nodes,
//   sum(node) = Σ value(element, point) over the element points that coincide in the node.
// Every rank that touches a node adds the same terms in the same order, so one exchange serves and
// the result does not depend on the number of ranks.
#pragma once

#include "core/layout/warp.hpp"
#include "modules/transport/kernels/mesh.hpp"

namespace seiche::transport {

/// An element kernel whose tracers on one level pack share costly work.
template <class Element>
concept SharesWork = requires {
  typename Element::Shared;
};

/// A node kernel that reads apart from writing, so that a GPU can have several reads under way.
template <class Node>
concept ReadsFirst = requires {
  typename Node::Read;
};

namespace detail {

/// Of term(row) over the edge points of a shared node.
template <class Term>
SEICHE_INLINE auto sum_terms(const SharedNode& shared, const Term& term) {
  auto sum = term(shared.edge_rows[0]);
  SEICHE_UNROLL
  for (int i = 1; i < 4; ++i) {
    if (shared.edge_rows[i] >= 0) sum += term(shared.edge_rows[i]);
  }
  return sum;
}

/// Hands sum(i) to the node index(i), for the first `count` of `Most` values of i.
template <int Most, class Node, class Index, class Sum>
SEICHE_INLINE void update_nodes(const Node& node, int count, int level_pack, int column,
                                const Index& index, const Sum& sum) {
  if constexpr (ReadsFirst<Node>) {
    std::array<typename Node::Read, Most> read;
    SEICHE_UNROLL
    for (int i = 0; i < Most; ++i) {
      if (i < count) read[i] = node.read(index(i), level_pack, column);
    }
    SEICHE_UNROLL
    for (int i = 0; i < Most; ++i) {
      if (i < count) node(index(i), column, read[i], sum(i));
    }
  } else {
    SEICHE_UNROLL
    for (int i = 0; i < Most; ++i) {
      if (i < count) node(index(i), level_pack, column, sum(i));
    }
  }
}

/// The parts of one summation.
template <class Value, class Element, class Node>
struct Summation {
  static constexpr int step = lanes_in<Value, double>;

  /// Hands an element's inner points to `node`, and calls keep(edge point, value) for the others.
  template <class Keep, class... Shared>
  SEICHE_INLINE void run_element(int e, int level_pack, int column, const Keep& keep,
                                 const Shared&... shared) const {
    const Points<Value> values = element(e, level_pack, column, shared...);
    for_points([&](int p) SEICHE_INLINE_LAMBDA {
      if (on_edge(p)) keep(edge_row(0, p), values[p]);
    });
    update_nodes<element_points - edge_points>(
        node, element_points - edge_points, level_pack, column,
        [&](int i) SEICHE_INLINE_LAMBDA { return points(e)[inner_point(i)]; },
        [&](int i) SEICHE_INLINE_LAMBDA { return values[inner_point(i)]; });
  }

  /// Adds up a shared node's edge_values, and hands the sum to `node`.
  SEICHE_INLINE void operator()(int index, int level_pack, int column) const {
    const SharedNode shared = shared_nodes(index);
    const Value sum = sum_terms(shared, [&](int row) SEICHE_INLINE_LAMBDA {
      return load_as<Value>(&edge_values(row, column));
    });
    update_nodes<1>(
        node, 1, level_pack, column, [&](int /*i*/) SEICHE_INLINE_LAMBDA { return shared.node; },
        [&](int /*i*/) SEICHE_INLINE_LAMBDA { return sum; });
  }

  Array<Turn> turns;
  Array<Points<int>> points;
  Array<SharedNode> shared_nodes;
  Matrix<double> edge_values;
  Element element;
  Node node;
};

/// Inlined, a kernel's many addresses would be hoisted out of loops that seldom repeat, and
/// spilled.
template <class Sum, class... Shared>
[[gnu::noinline]] void run_out_of_line(const Sum& sum, int e, int slot, int level_pack, int column,
                                       const Shared&... shared) {
  const auto keep = [&](int point, const auto& value) SEICHE_INLINE_LAMBDA {
    store(&sum.edge_values(slot * edge_points + point, column), value);
  };
  sum.run_element(e, level_pack, column, keep, shared...);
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
        run(shared);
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

/// A GPU's group of threads takes a patch of elements on a few levels, one slice of columns after
/// another. Its scratch holds the slice's edge points, and then what the tracers share.
template <class Sum>
struct PatchKernel {
  using Element = decltype(Sum::element);
  static constexpr int widest_slice = 8;
  static constexpr int levels = SharesWork<Element> ? 4 : widest_slice;
  static constexpr int most_warps = widest_slice * patch_elements / 32;
  static constexpr int least_resident_groups = 3;
  static constexpr int edge_size = edge_points * patch_elements * widest_slice;

  /// Where the shared work of an element and level begins. The padding spreads it over the banks.
  SEICHE_INLINE static constexpr int shared_offset(int place, int level) {
    if constexpr (SharesWork<Element>) {
      return edge_size + (place * levels + level) * lanes_in<typename Element::Shared, double> +
             4 * place;
    }
    return edge_size;
  }
  static constexpr int scratch_size(int /*warps*/) { return shared_offset(patch_elements, 0); }

  SEICHE_INLINE void operator()(const WarpGroup& group) const {
    const int parts = (range.level_packs + levels - 1) / levels;
    const int first_turn = range.begin + static_cast<int>(group.index) / parts * patch_elements;
    const int first_level = static_cast<int>(group.index) % parts * levels;
    const int elements = min(patch_elements + 0, range.end - first_turn);
    const int own_levels = min(levels + 0, range.level_packs - first_level);
    if constexpr (SharesWork<Element>) {
      for (int i = group.thread; i < elements * own_levels; i += group.threads) {
        const int place = i / own_levels;
        const int level = i % own_levels;
        sum.element.share(sum.turns(first_turn + place).element, first_level + level,
                          *reinterpret_cast<typename Element::Shared*>(
                              group.scratch + shared_offset(place, level)));
      }
      WarpGroup::barrier();
    }

    const int slice = group.threads / patch_elements;
    const int place = group.thread / slice;
    const int lane = group.thread % slice;
    const Turn turn = sum.turns(first_turn + min(place, elements - 1));
    const int first_node = sum.turns(first_turn).first_node;
    const int end_node = sum.turns(first_turn + 1).first_node;
    double* const terms = group.scratch + lane;
    const int end = (first_level + own_levels) * range.packs;
    for (int column = first_level * range.packs + lane; column - lane < end; column += slice) {
      const int level = column / range.packs;
      const auto keep = [&](int point, double value) {
        terms[SumOrder::scratch_row(place, point) * widest_slice] = value;
        if ((turn.exported >> point & 1U) != 0)
          sum.edge_values(turn.element * edge_points + point, column) = value;
      };
      if (column < end && place < elements) {
        if constexpr (SharesWork<Element>) {
          sum.run_element(turn.element, level, column, keep,
                          *reinterpret_cast<const typename Element::Shared*>(
                              group.scratch + shared_offset(place, level - first_level)));
        } else {
          sum.run_element(turn.element, level, column, keep);
        }
      }
      WarpGroup::barrier();
      constexpr int batch = 4;
      for (int i = first_node + place; i < end_node && column < end; i += batch * patch_elements) {
        const SharedNode* const nodes = &sum.shared_nodes(i);
        update_nodes<batch>(
            sum.node, (end_node - i + patch_elements - 1) / patch_elements, level, column,
            [&](int k) { return nodes[k * patch_elements].node; },
            [&](int k) {
              return sum_terms(nodes[k * patch_elements],
                               [&](int row) { return terms[row * widest_slice]; });
            });
      }
      WarpGroup::barrier();
    }
  }

  Sum sum;
  LoopRange range;
};

template <class Sum>
void run_elements(const char* label, const SumOrder& order, const LoopRange& turns,
                  const Sum& sum) {
  if constexpr (on_gpu) {
    using Kernel = PatchKernel<Sum>;
    const int columns = std::min(turns.level_packs, +Kernel::levels) * turns.packs;
    const int slice = columns > 4 ? Kernel::widest_slice : (columns > 2 ? 4 : 2);
    const std::int64_t patches = ceil_div(turns.end - turns.begin, patch_elements);
    for_each_warp_group(label, patches * ceil_div(turns.level_packs, +Kernel::levels),
                        slice * patch_elements / warp_size, Kernel{sum, turns});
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
/// If `element` SharesWork, it also gets what element.share(e, level_pack, shared) has set. If
/// `node` ReadsFirst, the call is node(n, column, node.read(n, level_pack, column), sum).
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
