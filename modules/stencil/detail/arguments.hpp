// The kinds of argument that `apply` takes: what a stencil sees of each, and how each enters a
// call.
#pragma once

#include <tuple>
#include <vector>

#include "modules/stencil/detail/call.hpp"
#include "modules/stencil/stage.hpp"

namespace seiche::stencil::detail {

template <class T>
concept Bundle = requires(const T& bundle) {
  bundle.members();
};

template <class T>
inline constexpr bool is_series = false;
template <class T>
inline constexpr bool is_series<std::vector<T>> = true;

/// Calls `visit` on each field, quantity, number or vector inside tuples, arrays and bundles.
template <class T>
constexpr void for_each_leaf(T&& item, auto&& visit) {
  if constexpr (Bundle<std::remove_cvref_t<T>>) {
    for_each_leaf(item.members(), visit);
  } else if constexpr (TupleLike<std::remove_cvref_t<T>>) {
    std::apply([&](auto&... parts) { (for_each_leaf(parts, visit), ...); }, item);
  } else {
    visit(item);
  }
}

/// How many leaves of each kind an argument has.
struct Census {
  int fields = 0, numbers = 0, reductions = 0, stages = 0, values = 0, unknown = 0;
  int in_series = 0;

  constexpr int all() const { return fields + numbers + reductions + stages + values + unknown; }
  friend constexpr Census operator+(Census a, Census b) {
    return {a.fields + b.fields,      a.numbers + b.numbers, a.reductions + b.reductions,
            a.stages + b.stages,      a.values + b.values,   a.unknown + b.unknown,
            a.in_series + b.in_series};
  }
  constexpr Census times(std::size_t count) const {
    return count == 0 ? Census{} : *this + times(count - 1);
  }
};

/// `trace` gives what a stencil sees of an argument of this type. `precisions` has the size of each
/// field's values as a bit.
template <class T>
struct Argument {
  static constexpr Census census = std::is_arithmetic_v<T>     ? Census{.numbers = 1}
                                   : std::same_as<T, Quantity> ? Census{.stages = 1}
                                   : std::same_as<T, Value>    ? Census{.values = 1}
                                                               : Census{.unknown = 1};
  static constexpr unsigned precisions = 0;

  static constexpr Value trace(Graph& graph) {
    return {&graph, graph.add({.op = Op::scalar, .source = graph.scalars++, .uniform = true})};
  }
};

template <class T, Axes axes, On on>
struct Argument<Field<T, axes, on>> {
  static constexpr Census census{.fields = 1};
  static constexpr unsigned precisions = sizeof(T);

  static constexpr Quantity trace(Graph& graph) {
    ++graph.inputs;
    const int quantity = graph.quantities.add({.axes = axes, .extra = extra_levels(on)});
    return {&graph, graph.close_group(Role::input, {}, quantity)};
  }
};

/// As an input it is a number; as an output, the record that it leaves says what to keep.
template <Keep keep>
struct Argument<Reduction<keep>> : Argument<double> {
  static constexpr Census census{.reductions = 1};

  static constexpr Value trace(Graph& graph) {
    if (graph.lists_outputs) graph.quantities.add({.keep = keep});
    return Argument<double>::trace(graph);
  }
};

template <class... Parts>
struct Argument<std::tuple<Parts...>> {
  static constexpr Census census = (Argument<std::decay_t<Parts>>::census + ... + Census{});
  static constexpr unsigned precisions = (Argument<std::decay_t<Parts>>::precisions | ... | 0U);

  static constexpr auto trace(Graph& graph) {
    return std::tuple{Argument<std::decay_t<Parts>>::trace(graph)...};
  }
};

template <class Part>
using Traced = decltype(Argument<Part>::trace(std::declval<Graph&>()));

template <class Whole, class Part, std::size_t... n>
constexpr Whole trace_parts(Graph& graph, std::index_sequence<n...> /*all*/) {
  return {(static_cast<void>(n), Argument<Part>::trace(graph))...};
}

template <class Part, std::size_t count>
struct Argument<std::array<Part, count>> : Argument<Part> {
  static constexpr Census census = Argument<Part>::census.times(count);

  static constexpr auto trace(Graph& graph) {
    return trace_parts<std::array<Traced<Part>, count>, Part>(graph,
                                                              std::make_index_sequence<count>{});
  }
};

template <template <class> class Whole, class Part>
requires Bundle<Whole<Part>>
struct Argument<Whole<Part>> : Argument<Part> {
  static constexpr std::size_t count =
      std::tuple_size_v<decltype(std::declval<Whole<Part>>().members())>;
  static constexpr Census census = Argument<Part>::census.times(count);

  static constexpr auto trace(Graph& graph) {
    return trace_parts<Whole<Traced<Part>>, Part>(graph, std::make_index_sequence<count>{});
  }
};

template <class Part>
struct Argument<std::vector<Part>> : Argument<Part> {
  static constexpr Census census =
      Argument<Part>::census + Census{.in_series = Argument<Part>::census.all()};
};

template <class... Arguments>
using RealOf = std::conditional_t<Argument<std::tuple<Arguments...>>::precisions == sizeof(float),
                                  float, double>;

void note_lengths(const auto& arguments, std::vector<std::size_t>& lengths) {
  for_each_leaf(arguments, [&]<class Leaf>(const Leaf& leaf) {
    if constexpr (is_series<Leaf>) lengths.push_back(leaf.size());
  });
}

/// Like `for_each_leaf`, but takes one item of each vector.
void for_each_leaf_of(std::size_t item, auto& arguments, const auto& visit) {
  for_each_leaf(arguments, [&]<class Leaf>(Leaf& leaf) {
    if constexpr (is_series<std::remove_const_t<Leaf>>) {
      for_each_leaf(leaf[item], visit);
    } else {
      visit(leaf);
    }
  });
}

template <class T>
Call<T> bind_arguments(std::size_t item, auto& outputs, const auto& inputs) {
  Call<T> call;
  for_each_leaf_of(item, inputs, [&]<class Leaf>(const Leaf& leaf) {
    if constexpr (Argument<Leaf>::census.fields > 0) {
      call.inputs.push_back(&leaf.state());
    } else {
      call.scalars.push_back(static_cast<double>(leaf));
    }
  });
  for_each_leaf_of(item, outputs, [&]<class Leaf>(Leaf& leaf) {
    if constexpr (Argument<std::remove_const_t<Leaf>>::census.fields > 0) {
      call.outputs.push_back(&leaf.state());
    } else {
      call.outputs.push_back(nullptr);
      call.reductions.push_back(&leaf.value);
    }
  });
  return call;
}

}  // namespace seiche::stencil::detail
