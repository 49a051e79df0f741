// Runs a stencil on tracing values at compile time, given only the types of its arguments.
#pragma once

#include "modules/stencil/detail/arguments.hpp"
#include "modules/stencil/detail/canonical.hpp"
#include "modules/stencil/detail/evaluate.hpp"
#include "modules/stencil/detail/planner.hpp"
#include "modules/stencil/detail/tile_shape.hpp"

namespace seiche::stencil::detail {

template <class Stencil>
constexpr Tuning tuning_of() {
  if constexpr (on_gpu && requires { Stencil::gpu_tuning; }) {
    return Stencil::gpu_tuning;
  } else if constexpr (requires { Stencil::tuning; }) {
    return Stencil::tuning;
  } else {
    return {};
  }
}

/// What an output takes from the stage that is returned for it.
constexpr QuantityRecord output_record(Graph& graph, QuantityRecord output, Quantity stage) {
  output.root = stage(Point(&graph)).node_in(graph);
  const int extra = extra_levels(stage.on());
  const Traits traits = graph.nodes[output.root].traits;
  graph.require_whole_column(output.root, extra);
  if (is_reduction(output.keep)) {
    if ((traits & varies_in_k) == 0) {
      mistake("This stage is the same on all levels: write it to a Surface, and reduce that.");
    }
  } else if (output.axes == Axes::ij) {
    if ((traits & ends_at_last_level) != 0 && (traits & ends_at_first_level) != 0) {
      mistake("Sweeps in both directions feed this Surface: pick a level with q.at(p, level).");
    }
    output.keep = (traits & ends_at_last_level) != 0 ? Keep::last_level : Keep::first_level;
  } else if (output.axes != Axes::ijk) {
    mistake("An output must vary along both i and j.");
  } else if (output.extra > extra) {
    mistake("An output on interfaces needs a stage on them: write stage(On::interfaces, ...).");
  } else if (output.extra < extra) {
    mistake("A stage on interfaces needs an output on them: make it with domain.interfaces(...).");
  }
  output.extra = extra;
  return output;
}

template <class Stencil, class Outputs, class... Inputs, std::size_t... n>
constexpr Graph trace(std::index_sequence<n...> /*inputs*/) {
  constexpr Solver solver = tuning_of<Stencil>().solver;
  Graph graph;
  graph.cyclic_reduction = solver == Solver::cyclic_reduction || on_gpu;
  // Not through std::apply, whose frames would fill the compiler's messages.
  const std::tuple<Traced<Inputs>...> inputs{Argument<Inputs>::trace(graph)...};
  const auto results = Stencil{}(Traced<Inputs>(std::get<n>(inputs))...);

  Graph outputs{.lists_outputs = true};
  Argument<Outputs>::trace(outputs);
  const int first = graph.quantities.size;
  for_each_leaf(results, [&](const Quantity& stage) {
    if (stage.graph() == nullptr) {
      mistake("If this is the first error: a Quantity is returned that was never given a stage.");
    }
    graph.quantities.add(
        output_record(graph, outputs.quantities[graph.quantities.size - first], stage));
  });
  graph.close_group(Role::outputs, Cache::memory, first);
  return Canonical(graph).graph();
}

template <class Stencil, class Outputs, class... Inputs>
struct Compiled {
  using Real = RealOf<Outputs, Inputs...>;
  static constexpr Tuning tuning = tuning_of<Stencil>();
  static constexpr Target target{on_gpu, sizeof(Real), pack_width<Real>,
                                 on_gpu ? largest_group_scratch_bytes : 180 * 1024};
  static constexpr Graph graph =
      trace<Stencil, Outputs, Inputs...>(std::index_sequence_for<Inputs...>{});
  static_assert(!graph.reads_beyond_column,
                "This stencil reads above the last level or below the first: guard each vertical "
                "read with p.if_has(K, ...) or p.on(Levels{...}, ...).");

  static constexpr Plan plan =
      with_tiles(Planner(graph, target, tuning).plan(), graph, target, tuning);
  static constexpr std::uint32_t signature = signature_of(graph);
  static constexpr int groups = graph.groups.size;
  static constexpr int fields = graph.inputs + plan.outputs + plan.temporaries.size;

  using Bound = Operands<Real, fields, plan.uniforms.size>;
};

constexpr int count_uniforms(const Graph& graph) {
  int count = 0;
  for (const Node& node : graph.nodes) count += node.uniform ? 1 : 0;
  return count;
}

template <class Compiled>
struct UniformSource {
  using Maker =
      Assembler<capacity_for(count_uniforms(Compiled::graph)), Compiled::graph.nodes.size>;
  static constexpr auto program = Maker(Compiled::graph, Compiled::plan).uniforms();
};

}  // namespace seiche::stencil::detail
