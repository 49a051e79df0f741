// Time steps fused into one pass over memory.
#pragma once

#include "modules/stencil/stage.hpp"

namespace seiche::stencil {

/// Several steps of a stencil. Each step's result is the next one's first argument, and the reach
/// grows with every step. Near walls `apply` takes the steps one by one, so that the first
/// argument's boundaries hold for each.
template <class Step, int steps>
struct Repeated {
  constexpr Quantity operator()(Quantity state, auto... others) const {
    for (int step = 0; step < steps; ++step) {
      if (step > 0) state.record().between_steps = true;
      state = Step{}(state, others...);
    }
    return state;
  }
};

}  // namespace seiche::stencil
