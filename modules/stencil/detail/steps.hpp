// Runs `Repeated` so that its state's boundaries hold between the steps.
#pragma once

#include "modules/stencil/detail/call.hpp"

namespace seiche::stencil::detail {

template <class T>
using CallRunner = std::function<void(const Call<T>&)>;

/// Collective. Takes all steps at once where no wall can be felt, and one by one elsewhere. The two
/// calls have the same arguments.
template <class T>
void run_steps(int steps, Call<T> all, const CallRunner<T>& run_all, Call<T> one,
               const CallRunner<T>& run_one);

}  // namespace seiche::stencil::detail
