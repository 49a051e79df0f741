// What `check` predicts for the spectral elements, from the rates in docs/performance/wave.md.
#include "modules/wave/spectral/run.hpp"
#include "modules/wave/spectral/storage.hpp"

namespace seiche::wave::spectral {
namespace {

/// Each element of the matched layer counts once for each axis along which it lies outside.
double stretches_in(const Run& run, const Block& owned) {
  double count = 0;
  for (int axis = 0; axis < 3; ++axis) {
    Block between = owned;
    between.first[axis] = run.mesh.inner().first[axis];
    between.size[axis] = run.mesh.inner().size[axis];
    count += static_cast<double>(owned.count() - owned.overlap(between).count());
  }
  return count;
}

}  // namespace

StepCost step_cost(const Run& run, const Block& owned) {
  const double updates = (static_cast<double>(owned.count()) + 1.4 * stretches_in(run, owned)) *
                         (run.problem.single_precision ? 0.5 : 1);
  const int mechanisms = run.mesh.attenuation().mechanisms();
  return {.core_seconds = updates * (1 + 0.4 * mechanisms) / 0.42e6,
          .gpu_seconds = updates * (1 + 0.6 * mechanisms) / 100e6,
          .kernels = 2,
          .exchanges = 1};
}

double checkpoint_bytes(const Run& run, const Block& owned) {
  const int memory_rows = stress_rows * run.mesh.attenuation().mechanisms();
  const OwnedNodes nodes{std::ranges::min(run.mesh.inner().first) > 0 ? 1 : 0};
  const double element = 2 * saved_row_bytes(vector_rows) + saved_row_bytes(3 * nodes.count()) +
                         (memory_rows > 0 ? saved_row_bytes(memory_rows) : 0);
  return static_cast<double>(owned.count()) * element +
         stretches_in(run, owned) * saved_row_bytes(layer_rows - layer_rate_rows);
}

}  // namespace seiche::wave::spectral
