// Quantities and stages: the language in which stencils are written.
#pragma once

#include <array>
#include <cstddef>
#include <tuple>

#include "modules/stencil/point.hpp"

namespace seiche::stencil {

/// A field argument or a stage: anything that has a value at each point.
class Quantity {
 public:
  constexpr Quantity() = default;
  constexpr Quantity(detail::Graph* graph, int index) : graph_(graph), index_(index) {}

  constexpr Value operator()(Point p) const {
    return graph_ == nullptr ? Value::pending()
                             : Value(graph_, graph_->add_read(index_, p.offset()));
  }

  /// The value in the column of `p` at a computed level, which is rounded down and kept within the
  /// column.
  constexpr Value at(Point p, const Value& level) const {
    return in_column(detail::Op::gather, p, level);
  }

  /// For a quantity that rises or falls all along the column of `p`: the level m, from 0 to the
  /// last but one, for which `value` lies between levels m and m + 1, or else nearest to them.
  constexpr Value level_of(Point p, const Value& value) const {
    return in_column(detail::Op::search, p, value);
  }

  template <class... T>
  requires(!(std::same_as<T, Point> && ...) || sizeof...(T) != 1) constexpr Value operator()(
      const T&... /*indices*/) const {
    static_assert(detail::never<T...>,
                  "A field takes one point, not indices or a bare step: write phi(p + I - K).");
    return (*this)(Point(nullptr));
  }

  template <class T>
  constexpr Value operator[](const T& /*index*/) const {
    static_assert(detail::never<T>, "A field is read with round brackets: write phi(p).");
    return (*this)(Point(nullptr));
  }

  constexpr detail::Graph* graph() const { return graph_; }
  constexpr detail::QuantityRecord& record() const { return graph_->quantities[index_]; }
  /// Whether it lies on the layers or on their interfaces.
  constexpr On on() const {
    return graph_ != nullptr && record().extra > 0 ? On::interfaces : On::layers;
  }

  template <std::same_as<Value> T>
  constexpr operator T() const {
    static_assert(detail::never<T>, "A field or stage has values only at points: write phi(p).");
    return {};
  }

 private:
  constexpr Value in_column(detail::Op op, Point p, const Value& operand) const {
    if (graph_ == nullptr || operand.is_pending()) return Value::pending(graph_);
    graph_->gathers = true;
    const Offset column{p.offset().i, p.offset().j, 0};
    return {
        graph_,
        graph_->add({.op = op, .a = operand.node_in(*graph_), .source = index_, .offset = column})};
  }

  detail::Graph* graph_ = nullptr;
  int index_ = detail::none;
};

namespace detail {

template <class T>
concept TupleLike = requires {
  std::tuple_size<T>::value;
};

/// What a formula has returned, as an array.
template <class Result>
constexpr auto components(const Result& result) {
  if constexpr (TupleLike<Result>) {
    return std::apply([](const auto&... parts) { return std::array{Value(parts)...}; }, result);
  } else {
    static_assert(Operand<Result>, "A formula returns a Value, or a std::array of them.");
    const Value value = result;
    return std::array{value};
  }
}

template <std::size_t count>
constexpr Graph& graph_of(const std::array<Value, count>& values) {
  for (const Value& value : values) {
    if (value.graph() != nullptr) {
      return *value.graph();
    }
  }
  mistake("If this is the first error: a stage must read a field, a stage or an argument.");
  return *values[0].graph();
}

template <std::size_t count>
constexpr std::array<Quantity, count> quantities_from(Graph& graph, int first) {
  std::array<Quantity, count> quantities;
  for (Quantity& quantity : quantities) {
    quantity = Quantity(&graph, first++);
  }
  return quantities;
}

template <std::size_t count>
constexpr std::array<int, count> nodes_of(Graph& graph, const std::array<Value, count>& values) {
  std::array<int, count> nodes{};
  for (std::size_t n = 0; n < count; ++n) nodes[n] = values[n].node_in(graph);
  return nodes;
}

/// Records a formula as a group. A formula that uses the point's indices runs twice, since only its
/// result reveals the graph.
constexpr auto define(Role role, Cache cache, On on, const auto& formula) {
  auto values = components(formula(Point(nullptr, on)));
  Graph& graph = graph_of(values);
  if (std::any_of(values.begin(), values.end(), [](const Value& v) { return v.is_pending(); })) {
    values = components(formula(Point(&graph, on)));
  }
  const auto roots = nodes_of(graph, values);
  graph.close_tables(roots);
  const int first = graph.quantities.size;
  for (const int root : roots) graph.quantities.add({.root = root, .extra = extra_levels(on)});
  graph.close_group(role, cache, first);
  return quantities_from<std::tuple_size_v<decltype(values)>>(graph, first);
}

/// Stands for a stage whose mistake has been reported.
struct Refused : Quantity {};

struct AnyArgument {
  template <class T>
  constexpr AnyArgument(const T& /*argument*/) {}
};
struct NoMatch {};

/// Overloads a callable with one that is better for the object and worse for each argument. A call
/// is then ambiguous just if the callable accepts the arguments, whatever its body holds.
template <class Callable, class... Arguments>
struct Rivalled : Callable {
  using Callable::operator();
  NoMatch operator()(std::conditional_t<true, AnyArgument, Arguments>...);
};

template <class Callable, class... Arguments>
constexpr bool accepts() {
  if constexpr (std::is_class_v<Callable> && !std::is_final_v<Callable>) {
    return !requires(Rivalled<Callable, Arguments...> rivalled, Arguments... arguments) {
      { rivalled(arguments...) } -> std::same_as<NoMatch>;
    };
  } else {
    return std::is_invocable_v<Callable, Arguments...>;
  }
}

/// Says what is wrong with a formula, if anything is.
template <class Formula>
constexpr bool is_formula() {
  if constexpr (std::same_as<Formula, Quantity>) {
    return true;
  } else if constexpr (Operand<Formula>) {
    static_assert(never<Formula>,
                  "stage takes a formula, not a value: write [&](Point p) { ... }.");
    return false;
  } else if constexpr (requires(const Formula& formula) { formula(Point(nullptr)); }) {
    constexpr bool returns = !std::is_void_v<std::invoke_result_t<Formula, Point>>;
    static_assert(returns, "This formula returns nothing: it lacks a return statement.");
    return returns;
  } else {
    static_assert(accepts<Formula, Point>(),
                  "A formula takes one point, not indices: write [&](Point p) { ... }.");
    static_assert(!accepts<Formula, Point>(),
                  "The error above is in this formula. There, numbers are Value or auto; min and "
                  "max go without "
                  "std::; and a point has level(), index_i() and index_j().");
    return false;
  }
}

template <std::size_t count>
constexpr auto single_or_array(const std::array<Quantity, count>& quantities) {
  if constexpr (count == 1) {
    return quantities[0];
  } else {
    return quantities;
  }
}

}  // namespace detail

/// Names a formula, a function of a Point that returns a Value, and says where to keep it. A
/// formula that returns a std::array of values gives an array of quantities.
template <class Formula>
constexpr auto stage(On on, Cache cache, const Formula& formula) {
  if constexpr (detail::is_formula<Formula>()) {
    return detail::single_or_array(detail::define(detail::Role::stage, cache, on, formula));
  } else {
    return detail::Refused();
  }
}

/// A stage lies on the layers, and the library chooses where to keep it, unless these say
/// otherwise.
constexpr auto stage(On on, const auto& formula) { return stage(on, Cache::automatic, formula); }
constexpr auto stage(Cache cache, const auto& formula) { return stage(On::layers, cache, formula); }
constexpr auto stage(const auto& formula) { return stage(On::layers, Cache::automatic, formula); }

/// A field that each tile reads from memory once, into its cache.
constexpr Quantity filled(Quantity field) { return stage(field.on(), Cache::tile, field); }

}  // namespace seiche::stencil
