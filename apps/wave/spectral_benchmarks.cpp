#include "apps/bench/machine.hpp"
#include "core/layout/device.hpp"
#include "modules/wave/wave.hpp"

namespace seiche::wave {
namespace {

/// A box with free walls, far larger than any cache, shaken by 64 forces.
Problem shaken_box(int side, bool single, bool basin) {
  const double length = 100.0 * side;
  Box box{.x = {0, length}, .y = {0, length}, .z = {-length / 2, 0}, .spacing = 100};
  Problem problem{.end_time = 1e3,
                  .single_precision = single,
                  .boundaries = {.free_surface = {"1", "2", "3", "4", "5", "6"}},
                  .materials = {{.material = {6000, 3464, 2700}}},
                  .method = Method::spectral};
  for (int i = 0; i < 64; ++i) {
    const Vec3 place{(i % 8 + 0.5) / 8, (i - i % 8 + 4.0) / 64, -0.25};
    problem.sources.points.push_back({.position = length * place,
                                      .pulse = earth::unit_gaussian(0.002, 0.01),
                                      .force = {1e9, 2e9, 3e9}});
  }
  if (basin) {
    box.topography = [](const std::vector<Vec3>& points) {
      std::vector<double> heights(points.size());
      std::ranges::transform(points, heights.begin(),
                             [](Vec3 p) { return 30 * std::sin(p.x / 300) * std::sin(p.y / 300); });
      return heights;
    };
    problem.materials[0].material.qp = problem.materials[0].material.qs = 100;
    problem.attenuation = {10, {1, 100}};
  }
  problem.mesh = box;
  return problem;
}

/// Items are element updates, and the bytes are those that the kernel reads and writes for one.
void time_spectral_steps(benchmark::State& state, bool single, bool basin) {
  Solver solver(Communicator::world(), shaken_box(device_is_gpu() ? 64 : 32, single, basin));
  advance(solver, 0.1);  // until the sources have ended
  const double elements = solver.updates_per_second() * solver.signature().time_step;
  const double values = 2 * 375 + 2 * 192 + 384 + (basin ? 125 + 3 * (250 + 2 * 750) : 0);
  const double flops = 125.0 * (basin ? 330 : 220);
  bench::measure(
      state, {elements, elements * values * (single ? 4 : 8), elements * flops, single},
      [&] { solver.step(); }, 10);
}

bool register_spectral_benchmarks() {
  for (const bool basin : {false, true}) {
    for (const bool single : {false, true}) {
      bench::timed(formatted("wave/spectral/{}/{}", basin ? "curved_viscoelastic" : "elastic",
                             single ? "single" : "double"),
                   [=](benchmark::State& state) { time_spectral_steps(state, single, basin); })
          ->Iterations(device_is_gpu() ? 20 : 5);
    }
  }
  return true;
}

const bool spectral_benchmarks_registered = register_spectral_benchmarks();

}  // namespace
}  // namespace seiche::wave
