// Finds the first thing that is wrong with a call of `apply`, and says it in one sentence.
#pragma once

#include "modules/stencil/detail/compiled.hpp"

namespace seiche::stencil::detail {

template <class Outputs, class Stencil, class... Inputs>
constexpr bool has_sound_arguments() {
  using Written = std::remove_cvref_t<Outputs>;
  constexpr Census out = Argument<Written>::census;
  constexpr Census in = Argument<std::tuple<Inputs...>>::census;
  if constexpr (Argument<Stencil>::census.unknown == 0 || out.unknown > 0) {
    static_assert(
        never<Stencil>,
        "The order is apply(domain, outputs, MyStencil{}, inputs...), with several outputs "
        "in std::tie.");
  } else if constexpr (!std::is_empty_v<Stencil>) {
    static_assert(never<Stencil>,
                  "A stencil has no data members and captures nothing: pass numbers to it as "
                  "arguments of apply.");
  } else if constexpr (std::is_const_v<std::remove_reference_t<Outputs>>) {
    static_assert(
        never<Stencil>,
        "The output of apply is const: the outputs come first, then the stencil, then its "
        "inputs.");
  } else if constexpr (out.all() != out.fields + out.reductions) {
    static_assert(never<Stencil>,
                  "A number cannot be an output: use GlobalSum, GlobalMax or GlobalMin.");
  } else if constexpr (in.all() != in.fields + in.numbers + in.reductions) {
    static_assert(never<Stencil>,
                  "The arguments of a stencil are fields, numbers, and tuples, arrays, vectors or "
                  "bundles of them.");
  } else if constexpr ((Argument<Written>::precisions | ... | Argument<Inputs>::precisions) >
                       sizeof(double)) {
    static_assert(never<Stencil>, "All fields of one call must be float, or all double.");
  } else if constexpr (in.in_series + out.in_series > 0 && out.in_series != out.all()) {
    static_assert(
        never<Stencil>,
        "A call on tracers writes each output once a tracer: make every output a vector.");
  } else if constexpr (!accepts<Stencil, Traced<Inputs>...>()) {
    static_assert(never<Stencil>,
                  "The arguments after the stencil do not match its operator(): one is missing, "
                  "extra, or of another kind.");
  } else {
    return true;
  }
  return false;
}

template <class Outputs, class Stencil, class... Inputs>
constexpr bool is_sound_call() {
  using Written = std::remove_cvref_t<Outputs>;
  if constexpr (!has_sound_arguments<Outputs, Stencil, Inputs...>()) {
  } else if constexpr (!requires { Stencil{}(std::declval<Traced<Inputs>>()...); }) {
    // The stencil's own body has failed, with errors of its own.
    static_assert(never<Stencil>, "This stencil does not compile: the first error says why.");
  } else if constexpr (!std::same_as<std::invoke_result_t<Stencil, Traced<Inputs>...>, Refused>) {
    constexpr Census results = Argument<std::invoke_result_t<Stencil, Traced<Inputs>...>>::census;
    if constexpr (results.stages != results.all()) {
      static_assert(never<Stencil>,
                    "A stencil returns stages: write return stage(...), or a std::array of them.");
    } else if constexpr (results.stages != Argument<Written>::census.all()) {
      static_assert(never<Stencil>,
                    "The stencil returns another number of stages than apply has output fields.");
    } else {
      return true;
    }
  }
  return false;
}

}  // namespace seiche::stencil::detail
