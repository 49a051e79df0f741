#include "apps/bench/machine.hpp"
#include "apps/stencil/bench_fields.hpp"
#include "apps/stencil/model_kernels.hpp"
#include "modules/stencil/apply.hpp"
#include "modules/stencil/operators/vertical_interpolation.hpp"

namespace seiche::stencil {
namespace {

/// `bytes` are those of a point.
void time_points(benchmark::State& state, const Domain& domain, int bytes,
                 const std::function<void()>& step) {
  const auto points = static_cast<double>(domain.block().points());
  bench::measure(state, {.items = points, .bytes = bytes * points}, step, 20);
}

void acoustic(benchmark::State& state, const Domain& domain) {
  Field<float> before = patterned<float>(domain, "before", {.noise = 1}, halo_of(4));
  Field<float> now = patterned<float>(domain, "now", {.noise = 1}, halo_of(4));
  const Field<float> courant = patterned<float>(domain, "courant", {.base = .05, .noise = .01});
  time_points(state, domain, 16, [&] {
    apply(domain, before, AcousticStep{}, before, now, courant);
    std::swap(before, now);
  });
}

void transport(benchmark::State& state, const Domain& domain) {
  const Field<> q = patterned(domain, "q", {.base = 1, .noise = 2}, halo_of(3));
  const Field<> cx = patterned(domain, "cx", {.wave = .4}, halo_of(3));
  const Field<> cy = patterned(domain, "cy", {.noise = .1, .wave = -.3}, halo_of(3));
  Field<> moved = domain.field("moved");
  time_points(state, domain, 32, [&] { apply(domain, moved, ParabolicTransport{}, q, cx, cy); });
}

void warm_rain(benchmark::State& state, const Domain& domain, int percent) {
  const int rows = domain.block().size().j * percent / 100;
  const MoistAir<Field<>> air{
      patterned(domain, "theta", {.base = 300, .rise = 1}),
      patterned(domain, "vapour", {.base = .015, .rise = -2.4e-4, .noise = .002}),
      patterned(domain, "cloud", {.base = 1.1e-3, .wave = 1e-3, .rows = rows}),
      patterned(domain, "rain", {.base = 2.2e-3, .wave = 2e-3, .rows = rows})};
  const Field<> density = patterned(domain, "density", {.base = 1.2, .rise = -.016});
  const Field<> exner = patterned(domain, "exner", {.base = 1, .rise = -.0075});
  MoistAir<Field<>> next{domain.field("theta"), domain.field("vapour"), domain.field("cloud"),
                         domain.field("rain")};
  time_points(state, domain, 80,
              [&] { apply(domain, next, KesslerStep{}, air, density, exner, 5., 250.); });
}

void vertical_sound(benchmark::State& state, const Domain& domain) {
  const Field<> w = patterned(domain, "w", {.wave = 1});
  const Field<> thickness = patterned(domain, "thickness", {.base = -400, .rise = 3.6, .noise = 1});
  const Field<> mass = patterned(domain, "mass", {.base = 129});
  const Field<> theta = patterned(domain, "theta", {.base = 11.2});
  const Field<> pressure = patterned(domain, "pressure", {.base = 1.6e4, .rise = 1e3});
  std::array next{domain.field("w"), domain.field("thickness")};
  time_points(state, domain, 56, [&] {
    apply(domain, next, VerticalSound{}, w, thickness, mass, theta, pressure, 10.);
  });
}

void conjugate_gradients(benchmark::State& state, const Domain& domain) {
  Field<> x = domain.field("x"), product = domain.field("product");
  Field<> r = patterned(domain, "r", {.noise = 1}),
          d = patterned(domain, "r", {.noise = 1}, halo_of(1));
  d.set_boundaries(fixed_value(0.));
  GlobalSum squares, curvature;
  apply(domain, std::tie(r, squares), ReduceResidual{}, r, product, 0.);
  time_points(state, domain, 80, [&] {
    const double before = squares;
    apply(domain, std::tie(product, curvature), LaplacianProduct{}, d);
    const double alpha = before / curvature;
    apply(domain, std::tie(r, squares), ReduceResidual{}, r, product, alpha);
    apply(domain, std::tie(x, d), AdvanceAndTurn{}, x, d, r, alpha, squares / before);
  });
}

void interpolation(benchmark::State& state, const Domain& domain) {
  const Field<> q = patterned(domain, "q", {.noise = 1});
  const Field<> from = patterned(domain, "from", {.rise = 1, .wave = 24});
  const Field<> to = patterned(domain, "to", {.rise = 1});
  Field<> moved = domain.field("moved");
  time_points(state, domain, 32,
              [&] { apply(domain, moved, VerticalInterpolation{}, q, from, to); });
}

bool register_model_kernels() {
  using Run = std::function<void(benchmark::State&, const Domain&)>;
  const auto add = [](const char* name, Offset for_core, Offset for_gpu, const Run& run) {
    const Offset size = on_gpu ? for_gpu : for_core;
    bench::timed(formatted("stencil/model/{}/{}x{}x{}", name, size.i, size.j, size.k),
                 [=](benchmark::State& state) {
                   run(state, Domain(Communicator::world(), {.grid = {size}, .halo = 0}));
                 });
  };
  const Offset large{768, 768, 79};
  add("acoustic", {256, 256, 256}, {512, 512, 512}, acoustic);
  add("ppm_transport", {192, 192, 79}, large, transport);
  for (const int percent : {100, 5}) {
    add(percent == 100 ? "kessler" : "kessler_mostly_dry", {128, 128, 60}, {768, 768, 60},
        [=](benchmark::State& state, const Domain& domain) { warm_rain(state, domain, percent); });
  }
  add("riemann_solver", {96, 96, 79}, large, vertical_sound);
  add("conjugate_gradients", {192, 192, 64}, large, conjugate_gradients);
  add("vertical_remap", {96, 96, 79}, large, interpolation);
  return true;
}

const bool model_kernels_registered = register_model_kernels();

}  // namespace
}  // namespace seiche::stencil
