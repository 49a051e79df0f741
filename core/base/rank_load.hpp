#pragma once

namespace seiche {

/// What a step or an iteration costs one rank, besides the bytes of its messages.
struct StepCost {
  /// Of its kernels at their measured rates, on one core and on one H100; 0 if unknown.
  double core_seconds = 0;
  double gpu_seconds = 0;
  double kernels = 0;     ///< launches, each of which takes a GPU some time however small it is
  double exchanges = 0;   ///< rounds of messages with the neighbours, one after the other
  double sums = 0;        ///< over all ranks
  double cpu_chunks = 1;  ///< of a CPU's work, each of which has exchanges of its own
};

/// What a checkpoint takes for a row of so many values, with its id.
constexpr double saved_row_bytes(double values) { return 8 * (values + 1); }

/// What one rank of a planned run would carry.
struct RankLoad {
  double work = 0;  ///< in any unit
  double memory_bytes = 0;
  double message_bytes = 0;  ///< sent in one step or iteration
  int neighbours = 0;
  double device_bytes = 0;  ///< the peak of the device arrays alone, if the solver gives it
  StepCost step = {};
  double checkpoint_bytes = 0;  ///< its part of a checkpoint
};

}  // namespace seiche
