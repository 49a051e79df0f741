// Compiles a stencil for the types of its arguments and runs it.
#pragma once

#include <typeinfo>

#include "modules/stencil/detail/call.hpp"
#include "modules/stencil/detail/compiled.hpp"
#include "modules/stencil/detail/kernel.hpp"
#include "modules/stencil/detail/misuse.hpp"
#include "modules/stencil/detail/steps.hpp"
#include "modules/stencil/loops.hpp"
#include "modules/stencil/repeated.hpp"

namespace seiche::stencil {

namespace detail {

template <class C, int index>
void launch_kernel(const char* label, const typename C::Bound& operands, Box region,
                   Offset global_size) {
  constexpr KernelPlan plan = C::plan.kernels[index];
  const Tiling tiling = make_tiling(plan, C::target, C::tuning, grown(region, plan.extent),
                                    global_size, plan.reduces && operands.running);
  Kernel<C, index>(operands, tiling).launch(label);
}

template <class C, int... index>
void launch_kernels(const char* label, const typename C::Bound& operands, Box region,
                    Offset global_size, std::integer_sequence<int, index...> /*all*/) {
  (launch_kernel<C, sizeof...(index) - 1 - index>(label, operands, region, global_size), ...);
}

/// Works out the scalars that the kernels use, in double precision, from those that were given.
template <class C>
void bind_scalars(typename C::Bound& operands, const StructuredGrid& grid,
                  const std::vector<double>& given) {
  using Code = Evaluator<UniformSource<C>, double, double>;
  Operands<double, 1, C::graph.scalars> arguments{};
  std::ranges::copy(scalars_of(grid), arguments.scalars);
  std::ranges::copy(given, arguments.scalars + grid_scalars);
  Code code{};
  code.run(arguments, {}, {});
  static constexpr auto stores = UniformSource<C>::program.stores;
  for (const Store& store : stores) {
    operands.scalars[store.target] = static_cast<typename C::Real>(code.registers[store.value]);
  }
}

template <class C>
struct ReportSignature {
  std::uint32_t* report;
  SEICHE_INLINE void operator()(std::int64_t /*only*/) const { *report = C::signature; }
};

/// The host's compiler plans the launches and the GPU's plans the kernels, from one source.
template <class C>
bool require_same_plans(const char* label) {
  if constexpr (on_gpu) {
    const auto report = make_array<std::uint32_t>("seiche::stencil::signature", 1);
    for_each_index("seiche::stencil::signature", 1, ReportSignature<C>{report.data()});
    if (to_host(report).front() != C::signature) {
      throw SystemError("the compilers for the host and the GPU read the stencil {} differently",
                        label);
    }
  }
  return true;
}

template <class C>
constexpr List<QuantityRecord, max_quantities> results_of() {
  List<QuantityRecord, max_quantities> results;
  for (int n = 0; n < C::plan.outputs; ++n) {
    results.add(C::graph.quantities[C::graph.groups[C::groups - 1].first + n]);
  }
  return results;
}

/// Adds what the stencil asks of its arguments.
template <class C>
Call<typename C::Real> planned(Call<typename C::Real> call) {
  static constexpr auto plans = C::plan.inputs;
  static constexpr auto results = results_of<C>();
  static constexpr auto temporaries = C::plan.temporaries;
  call.plans = {plans.begin(), plans.end()};
  call.results = {results.begin(), results.end()};
  call.temporaries = {temporaries.begin(), temporaries.end()};
  call.min_levels = C::graph.min_levels;
  call.extra = C::plan.extra;
  call.can_run_up_columns = C::plan.kernels.items[0].reduces;
  call.walls_between_steps = C::plan.walls_between_steps;
  return call;
}

template <class C>
void run_compiled(const char* label, const Domain& domain, const Call<typename C::Real>& call) {
  [[maybe_unused]] static const bool checked = require_same_plans<C>(label);
  typename C::Bound operands{};
  operands.levels = domain.global_size().k;
  operands.origin = domain.block().low;
  bind_scalars<C>(operands, domain.blocks().grid(), call.scalars);
  call.run(domain.state(), [&](const Launch<typename C::Real>& launch) {
    std::copy(launch.views.begin(), launch.views.end(), operands.fields);
    operands.streaming = launch.streaming;
    operands.running = launch.running;
    launch_kernels<C>(label, operands, launch.region, domain.global_size(),
                      std::make_integer_sequence<int, C::plan.kernels.size>{});
  });
}

template <class Stencil, class Outputs, class... Inputs>
struct Runner {
  using C = Compiled<Stencil, Outputs, Inputs...>;
  static void run(const Domain& domain, const Call<typename C::Real>& call) {
    run_compiled<C>(typeid(Stencil).name(), domain, call);
  }
};

template <class Step, int steps, class Outputs, class... Inputs>
struct Runner<Repeated<Step, steps>, Outputs, Inputs...> {
  using C = Compiled<Repeated<Step, steps>, Outputs, Inputs...>;
  using Once = Runner<Step, Outputs, Inputs...>;
  using Bound = Call<typename C::Real>;

  static void run(const Domain& domain, const Bound& call) {
    const auto fused = [&](const Bound& all) {
      run_compiled<C>(typeid(Repeated<Step, steps>).name(), domain, all);
    };
    if constexpr (C::plan.walls_between_steps == 0) {
      fused(call);
    } else {
      run_steps<typename C::Real>(steps, call, fused, planned<typename Once::C>(call),
                                  [&](const Bound& one) { Once::run(domain, one); });
    }
  }
};

}  // namespace detail

/// Collective. Evaluates `Stencil{}(inputs...)` at every point of the domain and writes the stages
/// that it returns to `outputs`: a field or a reduction, or a tuple, array or bundle of them.
/// Inputs are fields, numbers, or such collections. Stale halos are updated first, as far as the
/// stencil reads them. Arguments that are vectors give one item to each of a series of calls.
template <class Outputs, class Stencil, class... Inputs>
void apply(const Domain& domain, Outputs&& outputs, Stencil /*stencil*/, const Inputs&... inputs) {
  using namespace detail;
  if constexpr (is_sound_call<Outputs, Stencil,
                              Inputs...>()) {  // or further errors would bury its own
    using Real = typename Compiled<Stencil, std::remove_cvref_t<Outputs>, Inputs...>::Real;
    using Run = Runner<Stencil, std::remove_cvref_t<Outputs>, Inputs...>;
    std::vector<std::size_t> lengths;
    note_lengths(std::tie(outputs, inputs...), lengths);
    std::vector<Call<Real>> calls(lengths.empty() ? 1 : common_length(lengths));
    for (std::size_t n = 0; n < calls.size(); ++n) {
      calls[n] = planned<typename Run::C>(bind_arguments<Real>(n, outputs, std::tie(inputs...)));
    }
    if (calls.size() > 1 && Run::C::plan.walls_between_steps == 0)
      Call<Real>::prepare_series(domain.state(), calls);
    for (const Call<Real>& call : calls) Run::run(domain, call);
  }
}

template <class First, class... Others>
requires(!std::convertible_to<First, Domain> &&
         detail::Argument<std::remove_cvref_t<First>>::precisions !=
             0) void apply(First&& /*outputs*/, const Others&... /*others*/) {
  static_assert(detail::never<First>,
                "The domain comes first: write apply(domain, outputs, MyStencil{}, inputs...).");
}

/// How far a stencil reads each of its input fields, for arguments of these types.
template <class Stencil, class... Inputs>
constexpr Reach reach_of(int field) {
  return detail::Compiled<Stencil, Field<double>, Inputs...>::plan.inputs[field].reach;
}

}  // namespace seiche::stencil
