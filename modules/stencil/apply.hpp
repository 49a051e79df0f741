// Compiles a stencil for the types of its arguments and runs it.
#pragma once

#include <typeinfo>

#include "modules/stencil/column.hpp"
#include "modules/stencil/detail/call.hpp"
#include "modules/stencil/detail/compiled.hpp"
#include "modules/stencil/detail/kernel.hpp"

namespace seiche::stencil {

namespace detail {

template <class C, int index>
void launch_kernel(const char* label, const typename C::Bound& operands, Box region,
                   Offset global_size) {
  constexpr KernelPlan plan = C::plan.kernels[index];
  const Tiling tiling = make_tiling(plan, C::target, C::tuning, grown(region, plan.extent),
                                    std::int64_t{global_size.i} * global_size.j);
  Kernel<C, index>(operands, tiling).launch(label);
}

template <class C, int... index>
void launch_kernels(const char* label, const typename C::Bound& operands, Box region,
                    Offset global_size, std::integer_sequence<int, index...> /*all*/) {
  (launch_kernel<C, sizeof...(index) - 1 - index>(label, operands, region, global_size), ...);
}

/// Works out the scalars that the kernels use, in double precision, from those that were given.
template <class C>
void bind_scalars(typename C::Bound& operands, const std::vector<double>& given) {
  using Code = Evaluator<UniformSource<C>, double, double>;
  Operands<double, 1, C::graph.scalars> arguments{};
  std::copy(given.begin(), given.end(), arguments.scalars);
  Code code{};
  code.run(arguments, {}, {}, std::make_integer_sequence<int, Code::length>{});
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
void run_compiled(const char* label, const Domain& domain, Call<typename C::Real>& call,
                  const std::vector<double>& scalars) {
  [[maybe_unused]] static const bool checked = require_same_plans<C>(label);
  static constexpr auto plans = C::plan.inputs;
  static constexpr auto temporaries = C::plan.temporaries;
  call.plans = {plans.begin(), plans.end()};
  call.temporaries = {temporaries.begin(), temporaries.end()};
  call.min_levels = C::graph.min_levels;

  typename C::Bound operands{};
  operands.levels = domain.global_size().k;
  bind_scalars<C>(operands, scalars);
  call.run(domain.state(), [&](const auto& views, Box region, bool streaming) {
    std::copy(views.begin(), views.end(), operands.fields);
    operands.streaming = streaming;
    launch_kernels<C>(label, operands, region, domain.global_size(),
                      std::make_integer_sequence<int, C::plan.kernels.size>{});
  });
}

}  // namespace detail

/// Collective. Evaluates `Stencil{}(inputs...)` at every point of the domain and writes the stages
/// that it returns to `outputs`: a field, or a tuple, array or bundle of fields. Inputs are fields,
/// numbers, or such collections. Stale halos are updated first, as far as the stencil reads them.
template <class Outputs, class Stencil, class... Inputs>
void apply(const Domain& domain, Outputs&& outputs, Stencil /*stencil*/, const Inputs&... inputs) {
  using namespace detail;
  using Written = std::remove_cvref_t<Outputs>;
  using Real = typename Argument<Written>::Real;
  constexpr bool complete = std::is_invocable_v<Stencil, Traced<Inputs>...>;
  static_assert(complete,
                "The arguments after the stencil do not match its operator(): one is missing, "
                "extra, or of another kind.");
  static_assert(std::is_empty_v<Stencil>,
                "A stencil has no data members: pass numbers to it as arguments of apply.");
  constexpr bool writable = !std::is_const_v<std::remove_reference_t<Outputs>>;
  static_assert(writable,
                "The output of apply is const: the outputs come first, then the stencil, then its "
                "inputs.");
  constexpr bool one_precision = (Argument<Written>::template computes_in<Real> && ... &&
                                  Argument<Inputs>::template computes_in<Real>);
  static_assert(one_precision, "All fields of one call must be float, or all double.");
  if constexpr (complete && writable && one_precision) {  // or further errors would bury these
    Call<Real> call;
    std::vector<double> scalars{static_cast<double>(domain.global_size().k)};
    for_each_leaf(std::tie(inputs...), [&]<class Leaf>(const Leaf& leaf) {
      if constexpr (std::is_arithmetic_v<Leaf>) {
        scalars.push_back(static_cast<double>(leaf));
      } else {
        call.inputs.push_back(&leaf.state());
      }
    });
    for_each_leaf(outputs, [&](const auto& field) { call.outputs.push_back(&field.state()); });
    run_compiled<Compiled<Stencil, Written, Inputs...>>(typeid(Stencil).name(), domain, call,
                                                        scalars);
  }
}

/// How far a stencil reads each of its input fields, for arguments of these types.
template <class Stencil, class... Inputs>
constexpr Reach reach_of(int field) {
  return detail::Compiled<Stencil, Field<double>, Inputs...>::plan.inputs[field].reach;
}

}  // namespace seiche::stencil
