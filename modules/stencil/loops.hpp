// Loops whose number of turns depends on the data. Where one has not ended after 10,000 turns, its
// variables become NaN.
#pragma once

#include "modules/stencil/column.hpp"

namespace seiche::stencil {

namespace detail {

template <class Item, class Given>
constexpr auto as_array(const Given& given) {
  if constexpr (TupleLike<Given>) {
    return std::apply([](const auto&... parts) { return std::array{Item(parts)...}; }, given);
  } else {
    return std::array{Item(given)};
  }
}

/// An array, unless the loop's start was a single value.
template <class Start, class Item, std::size_t count>
constexpr auto shaped_like(const std::array<Item, count>& items) {
  if constexpr (TupleLike<Start>) {
    return items;
  } else {
    return items[0];
  }
}

}  // namespace detail

/// Within a formula: `x = start; while (goes_on(x)) x = step(x); return x;`, for a Value or a
/// std::array of them.
template <class Start>
constexpr auto iterate(const Start& start, const auto& goes_on, const auto& step) {
  using namespace detail;
  const auto initial = as_array<Value>(start);
  using Values = std::remove_const_t<decltype(initial)>;
  Values variables;
  const auto turn = [&](Values& next) {
    const Condition condition = goes_on(shaped_like<Start>(variables));
    const Values stepped = components(step(shaped_like<Start>(variables)));
    for (std::size_t n = 0; n < next.size(); ++n)
      next[n] = where(condition, stepped[n], variables[n]);
    return Value(condition);
  };

  // A first turn, on placeholders, finds the graph.
  Values next;
  variables.fill(Value::pending());
  turn(next);
  Graph* graph = nullptr;
  bool pending = false;
  for (std::size_t n = 0; n < next.size(); ++n) {
    for (const Value& value : {initial[n], next[n]})
      graph = graph != nullptr ? graph : value.graph();
    pending = pending || initial[n].is_pending();
  }
  Values results;
  results.fill(Value::pending(graph));
  if (graph == nullptr || pending) return shaped_like<Start>(results);

  for (std::size_t n = 0; n < next.size(); ++n) {
    variables[n] = {
        graph,
        graph->add({.op = Op::carried, .a = initial[n].node_in(*graph), .source = graph->loops++})};
  }
  const Value unfinished = turn(next);
  Value updates = Value::record(Op::update, variables[0], next[0]);
  for (std::size_t n = 1; n < next.size(); ++n) {
    updates = Value::record(Op::update, variables[n], next[n], updates);
  }
  const Value loop = Value::record(Op::loop, updates, unfinished);
  for (std::size_t n = 0; n < next.size(); ++n)
    results[n] = Value::record(Op::result, loop, variables[n]);
  return shaped_like<Start>(results);
}

/// A loop over whole columns, whose variables are a Quantity or a std::array of them. `step(x)`
/// makes the next values from stages, sweeps and solves that read `x` in its own column. A point
/// takes them while `goes_on(p, x)` holds there, and the loop ends when that holds nowhere.
template <class Start>
constexpr auto repeat_while(const Start& start, const auto& goes_on, const auto& step) {
  using namespace detail;
  const auto initial = as_array<Quantity>(start);
  constexpr std::size_t count = std::tuple_size_v<decltype(initial)>;
  Graph& graph = *initial[0].graph();
  const On on = initial[0].on();
  const auto values_at = [&](const std::array<Quantity, count>& quantities, Point p) {
    std::array<Value, count> values;
    for (std::size_t n = 0; n < count; ++n) {
      if (quantities[n].on() != on) {
        mistake("The variables of repeat_while lie all on layers, or all on interfaces.");
      }
      values[n] = quantities[n](p);
    }
    return values;
  };
  Traits traits = varies_in_k;
  const auto record = [&](Role role, const auto& formula) {
    const auto quantities = define(role, Cache::tile, on, formula);
    for (const Quantity& q : quantities) {
      graph.require_whole_column(q.record().root, extra_levels(on));
      if (role == Role::loop_next) traits |= graph.nodes[q.record().root].traits;
    }
    return quantities;
  };

  const auto variables = record(Role::loop_state, [&](Point p) { return values_at(initial, p); });
  const int state = graph.groups.size - 1;
  const std::array<Quantity, count> stepped =
      as_array<Quantity>(step(shaped_like<Start>(variables)));
  const auto next = record(Role::loop_next, [&](Point p) {
    const Condition condition = goes_on(p, shaped_like<Start>(variables));
    auto values = values_at(stepped, p);
    for (std::size_t n = 0; n < count; ++n)
      values[n] = where(condition, values[n], variables[n](p));
    return values;
  });
  record(Role::loop_end, [&](Point p) {
    std::array<Value, count + 1> values;
    std::copy_n(values_at(next, p).begin(), count, values.begin());
    values[count] = goes_on(p, shaped_like<Start>(next));
    return values;
  });
  for (int g = state; g < graph.groups.size; ++g) graph.groups[g].in_loop = true;
  Group& end = graph.groups[graph.groups.size - 1];
  end.state = graph.groups[state].first;
  return shaped_like<Start>(column_result<count>(graph, end.first, traits));
}

}  // namespace seiche::stencil
