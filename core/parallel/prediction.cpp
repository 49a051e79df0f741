#include "core/parallel/prediction.hpp"

#include <algorithm>
#include <cmath>

namespace seiche {

StepTime predict_step(std::span<const RankLoad> loads, const PlannedMachine& machine) {
  // From the H100's times for small and large grids in docs/performance/atmosphere.md.
  constexpr double launch_seconds = 3e-6;
  // MPI sends a longer message only after a request and its answer; this is Open MPI's limit on
  // TCP.
  constexpr double longest_eager_bytes = 65536;
  const double latency = 1e-6 * machine.latency_us;
  const double tree_depth = std::ceil(std::log2(static_cast<double>(loads.size())));
  StepTime slowest;
  for (const RankLoad& load : loads) {
    const StepCost& cost = load.step;
    StepTime time{machine.gpu ? cost.gpu_seconds + cost.kernels * launch_seconds
                              : cost.core_seconds / machine.cores};
    if (loads.size() > 1) {
      const double exchanges = cost.exchanges * (machine.gpu ? 1 : cost.cpu_chunks);
      const bool handshakes =
          load.message_bytes > longest_eager_bytes * exchanges * std::max(load.neighbours, 1);
      time.messages = (exchanges * (handshakes ? 3 : 1) + cost.sums * tree_depth) * latency +
                      load.message_bytes / (1e9 * machine.bandwidth_gb_s);
      if (machine.gpu) time.messages += 2 * exchanges * launch_seconds;  // to pack and unpack
    }
    if (time.total() > slowest.total()) slowest = time;
  }
  return slowest;
}

}  // namespace seiche
