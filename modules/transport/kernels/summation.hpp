// What the ways of running a direct stiffness summation have in common.
#pragma once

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

/// An element kernel with an array of `tables`, one for each element, that all its columns use.
template <class Element>
concept HasTables = requires {
  typename Element::Tables;
};

namespace detail {

/// Of term(row) over the edge points of a shared node.
template <class Rows, class Term>
SEICHE_INLINE auto sum_terms(const Rows& rows, const Term& term) {
  auto sum = term(rows[0]);
  SEICHE_UNROLL
  for (int i = 1; i < 4; ++i) {
    if (rows[i] >= 0) sum += term(rows[i]);
  }
  return sum;
}

/// The parts of one summation.
template <class Value, class Element, class Node>
struct Summation {
  static constexpr int step = lanes_in<Value, double>;

  SEICHE_INLINE auto read(int n, int level_pack, int column) const {
    if constexpr (ReadsFirst<Node>) {
      return node.read(n, level_pack, column);
    } else {
      return level_pack;
    }
  }
  template <class Read>
  SEICHE_INLINE void write(int n, int column, const Read& read, const Value& sum) const {
    if constexpr (ReadsFirst<Node>) {
      node(n, column, read, sum);
    } else {
      node(n, read, column, sum);
    }
  }

  /// Adds up a shared node's edge_values, and hands the sum to `node`.
  SEICHE_INLINE void operator()(int index, int level_pack, int column) const {
    const SharedNode shared = shared_nodes(index);
    write(shared.node, column, read(shared.node, level_pack, column),
          sum_terms(shared.edge_rows, [&](int row) SEICHE_INLINE_LAMBDA {
            return load_as<Value>(&edge_values(row, column));
          }));
  }

  Array<Turn> turns;
  Array<Points<int>> points;
  Array<SharedNode> shared_nodes;
  Matrix<double> edge_values;
  Element element;
  Node node;
};

}  // namespace detail
}  // namespace seiche::transport
