// Stages that couple the levels of a column: sweeps and tridiagonal solves.
#pragma once

#include "modules/stencil/stage.hpp"

namespace seiche::stencil {

namespace detail {

template <std::size_t count>
constexpr std::array<Quantity, count> column_result(Graph& graph, int first, Traits traits) {
  const int result = graph.quantities.size;
  for (int n = first; n < first + static_cast<int>(count); ++n) {
    const int read = graph.add_read(n, {});
    graph.nodes[read].traits = traits;
    graph.quantities.add({.root = read, .extra = graph.quantities[n].extra});
  }
  return quantities_from<count>(graph, graph.close_group(Role::column_result, {}, result));
}

/// Routes what a sweep reads, other than itself, through a group of its own, which
/// follows the sweep's quantities. A GPU computes that group for all levels at once, so that the
/// sweep does not wait for memory at each level.
class FeedSeparator {
 public:
  constexpr FeedSeparator(Graph& graph, const Group& sweep)
      : graph_(graph), sweep_(sweep), first_(graph.quantities.size) {
    if (first_ != sweep.first + sweep.count) {
      mistake("Define stages before the sweep that reads them, not inside it.");
    }
    for (int q = sweep.first; q < first_; ++q) visit(graph.quantities[q].root);
    graph.close_group(Role::column_feed, {}, first_);
  }

 private:
  constexpr void visit(int n) {
    if (n == none || visited_[n]) return;
    visited_[n] = true;
    Node& node = graph_.nodes[n];
    for (const int operand : {node.a, node.b, node.c, node.d}) visit(operand);
    if ((node.op == Op::gather || node.op == Op::search) && node.source >= sweep_.first) {
      mistake("A sweep cannot read itself at a computed level: do that in a later stage.");
    }
    if (node.op != Op::read) return;
    if (node.source < sweep_.first) {
      node.source = feed_for(node);
      node.offset = {};
    } else if ((sweep_.role == Role::forward ? -node.offset.k : node.offset.k) <= 0 ||
               node.offset.i != 0 || node.offset.j != 0) {
      mistake("A sweep can read itself only in its own column, on levels that it has passed.");
    }
  }

  constexpr int feed_for(const Node& read) {
    for (int feed = first_; feed < graph_.quantities.size; ++feed) {
      if (graph_.nodes[graph_.quantities[feed].root] == read) return feed;
    }
    return graph_.quantities.add(
        {.root = graph_.nodes.add(read), .extra = graph_.quantities[sweep_.first].extra});
  }

  Graph& graph_;
  Group sweep_;
  int first_;
  List<bool, max_nodes> visited_;
};

template <std::size_t count>
constexpr auto record_sweep(Role direction, On on, const auto& formula) {
  const std::array<Quantity, count> unknown{};
  Graph& graph = graph_of(components(formula(Point(nullptr, on), single_or_array(unknown))));

  const Group group{direction, Cache::tile, graph.quantities.size, static_cast<int>(count)};
  for (std::size_t n = 0; n < count; ++n) graph.quantities.add({.extra = extra_levels(on)});
  const auto self = single_or_array(quantities_from<count>(graph, group.first));
  const auto roots = nodes_of(graph, components(formula(Point(&graph, on), self)));
  static_assert(std::tuple_size_v<decltype(roots)> == count,
                "A sweep of n values is forward<n> or backward<n>, and returns an array of n.");
  int quantity = group.first;
  for (const int root : roots) {
    graph.require_whole_column(root, extra_levels(on));
    graph.quantities[quantity++].root = root;
  }
  const FeedSeparator separator(graph, group);
  graph.close_tables(roots);
  graph.groups.add(group);
  const Traits end = direction == Role::forward ? ends_at_last_level : ends_at_first_level;
  return single_or_array(column_result<count>(graph, group.first, varies_in_k | end));
}

template <std::size_t count, class Formula>
constexpr auto sweep(Role direction, On on, const Formula& formula) {
  using Self = decltype(single_or_array(std::array<Quantity, count>{}));
  if constexpr (std::is_invocable_v<Formula, Point, Self>) {
    return record_sweep<count>(direction, on, formula);
  } else {
    static_assert(accepts<Formula, Point, Self>(),
                  "The formula of a sweep takes the point and the sweep itself: write "
                  "[&](Point p, auto self) { ... }.");
    return std::conditional_t<count == 1, Refused, Self>{};
  }
}

}  // namespace detail

/// A recurrence from level 0 upward. The formula takes the point and the sweep itself, which it may
/// read on lower levels; with `count` above 1, an array of quantities, and it returns an array.
template <std::size_t count = 1>
constexpr auto forward(On on, const auto& formula) {
  return detail::sweep<count>(detail::Role::forward, on, formula);
}
template <std::size_t count = 1>
constexpr auto forward(const auto& formula) {
  return detail::sweep<count>(detail::Role::forward, On::layers, formula);
}

/// A recurrence from the last level downward; see `forward`.
template <std::size_t count = 1>
constexpr auto backward(On on, const auto& formula) {
  return detail::sweep<count>(detail::Role::backward, on, formula);
}
template <std::size_t count = 1>
constexpr auto backward(const auto& formula) {
  return detail::sweep<count>(detail::Role::backward, On::layers, formula);
}

namespace detail {
constexpr Quantity over_column(Quantity q, const auto& combine) {
  const Quantity so_far = forward(q.on(), [&](Point p, Quantity self) {
    return p.if_has(-K, combine(self(p - K), q(p)), q(p));
  });
  const Quantity all =
      backward(q.on(), [&](Point p, Quantity self) { return p.if_has(K, self(p + K), so_far(p)); });
  all.graph()->nodes[all.record().root].traits = 0;
  return all;
}
}  // namespace detail

/// The sum, the largest or the least value of each column, on all its levels.
constexpr Quantity column_sum(Quantity q) {
  return detail::over_column(q, [](const Value& a, const Value& b) { return a + b; });
}
constexpr Quantity column_max(Quantity q) {
  return detail::over_column(q, [](const Value& a, const Value& b) { return max(a, b); });
}
constexpr Quantity column_min(Quantity q) {
  return detail::over_column(q, [](const Value& a, const Value& b) { return min(a, b); });
}

/// lower x(k-1) + diagonal x(k) + upper x(k+1) = right
struct Row {
  Value lower, diagonal, upper, right;
};

/// The solution, without pivoting, of the system whose rows a formula gives. The first row's
/// `lower` and the last row's `upper` are ignored.
template <std::invocable<Point> Formula>
requires std::convertible_to<std::invoke_result_t<Formula, Point>, Row>
constexpr Quantity tridiagonal(On on, const Formula& formula) {
  const auto entries = [&](Point p) {
    const Row row = formula(p);
    return std::array{p.if_has(-K, row.lower), row.diagonal, p.if_has(K, row.upper), row.right};
  };
  const auto rows = detail::define(detail::Role::column_feed, {}, on, entries);
  const Point origin(nullptr);
  detail::Graph& graph = *rows[0](origin).graph();

  if (graph.cyclic_reduction) {
    const Value all = rows[0](origin) + rows[1](origin) + rows[2](origin) + rows[3](origin);
    const int extra = detail::extra_levels(on);
    graph.require_whole_column(all.node_in(graph), extra);
    const int solution = graph.quantities.add({.root = all.node_in(graph), .extra = extra});
    graph.close_group(detail::Role::solve, Cache::tile, solution);
    return detail::column_result<1>(graph, solution,
                                    detail::varies_in_k | detail::ends_at_first_level)[0];
  }

  // Thomas's algorithm leaves x(k) + reduced[0](k) x(k+1) = reduced[1](k).
  const auto reduced = forward<2>(on, [&](Point p, const std::array<Quantity, 2>& self) {
    const Value lower = rows[0](p);
    const Value scale = 1. / (rows[1](p) - lower * p.if_has(-K, self[0](p - K)));
    return std::array{rows[2](p) * scale,
                      (rows[3](p) - lower * p.if_has(-K, self[1](p - K))) * scale};
  });
  return backward(on, [&](Point p, Quantity x) {
    return reduced[1](p) - reduced[0](p) * p.if_has(K, x(p + K));
  });
}

template <class Formula>
constexpr detail::Refused tridiagonal(On /*on*/, const Formula& /*formula*/) {
  static_assert(
      detail::never<Formula>,
      "The formula of a solve takes a point, and returns Row{lower, diagonal, upper, right}.");
  return {};
}

constexpr auto tridiagonal(const auto& formula) { return tridiagonal(On::layers, formula); }

}  // namespace seiche::stencil
