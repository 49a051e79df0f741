// The time of a step on a machine that is not at hand, by the latency-bandwidth model (Hockney
// 1994, Parallel Computing 20). No overlap of kernels and messages is assumed.
#pragma once

#include <span>

#include "core/base/rank_load.hpp"
#include "core/parallel/context.hpp"

namespace seiche {

/// Seconds of the rank that takes longest.
struct StepTime {
  double kernels = 0;
  double messages = 0;

  double total() const { return kernels + messages; }
};

/// `machine` must name a GPU or its cores.
StepTime predict_step(std::span<const RankLoad> loads, const PlannedMachine& machine);

}  // namespace seiche
