// OpenMP's threads spin between kernels, which is fastest while each has a core. If other work
// wants the cores too, every kernel waits for a thread that has spun its time slice away.
#pragma once

#include <span>
#include <thread>

namespace seiche::detail {

/// What the scheduler has counted for a thread, in seconds.
struct ThreadTimes {
  double running = 0;
  double queued = 0;  ///< ready to run, without a core
};

/// Judges from successive counts of the same threads whether they have their cores to themselves.
class CrowdingGauge {
 public:
  void observe(std::span<const ThreadTimes> before, std::span<const ThreadTimes> after,
               double seconds);
  bool crowded() const { return crowded_; }
  /// The seconds until the next count is due: few after a change, and then ever more.
  double pause() const { return pause_; }

 private:
  static constexpr double least_pause = 0.005;

  bool crowded_ = false;
  double calm_seconds_ = 0;
  double pause_ = least_pause;
};

/// Until the returned thread is stopped, OpenMP's threads sleep between kernels whenever the cores
/// are crowded. Kokkos must be running. With one thread, or another back end, it does nothing.
std::jthread watch_for_crowding();

bool cores_are_crowded();

}  // namespace seiche::detail
