#include <cmath>

#include "apps/bench/machine.hpp"
#include "apps/stencil/bench_fields.hpp"
#include "modules/stencil/apply.hpp"
#include "modules/stencil/operators/horizontal_diffusion.hpp"
#include "modules/stencil/operators/library.hpp"

namespace seiche::stencil {
namespace {

/// Rough values between `low` and `high`.
Field<> noisy_field(const Domain& domain, const std::string& name, Reach halo, double low,
                    double high) {
  return patterned(domain, name, {.base = low, .noise = high - low}, hull(halo, {}));
}

/// Enough sets of fields that a GPU finds none of them in its cache when its turn comes again.
int rotation(double bytes) { return on_gpu ? static_cast<int>(std::ceil(250e6 / bytes)) : 1; }

void run_operator(benchmark::State& state, const LibraryOperator& op, Offset size) {
  const Domain domain(Communicator::world(), {.grid = {size}});
  const auto points = static_cast<double>(domain.block().points());
  const double bytes = points * sizeof(double) * static_cast<double>(op.inputs.size() + 1);
  std::vector<double> numbers;
  for (const auto& parameter : op.parameters) numbers.push_back(parameter.fallback.value_or(0.15));

  std::vector<std::pair<Field<>, std::vector<Field<>>>> sets(rotation(bytes));
  for (auto& [output, inputs] : sets) {
    for (const auto& input : op.inputs) {
      const bool positive = input.name == "q" || input.name == "thickness" || input.name == "coeff";
      inputs.push_back(noisy_field(domain, input.name, input.reach, positive ? 0.005 : -0.1,
                                   positive ? 0.03 : 0.1));
    }
    // A model updates the tendency in place.
    output = op.name == "vertical_advection" ? inputs.back() : domain.field("result", Reach{});
    op(domain, output, inputs, numbers);
  }
  std::size_t turn = 0;
  bench::measure(
      state, {.items = points, .bytes = bytes},
      [&] {
        auto& [output, inputs] = sets[turn++ % sets.size()];
        op(domain, output, inputs, numbers);
      },
      bytes < 500e6 ? 100 : 30);
}

/// An item is one point in one step.
void repeated_diffusion(benchmark::State& state, Offset size, bool periodic) {
  constexpr int steps = 3;
  const Domain domain(Communicator::world(), {.grid = {size, periodic, periodic}});
  const Field<> phi = noisy_field(domain, "phi", halo_of(2 * steps), -1, 1);
  const Field<> coeff = noisy_field(domain, "coeff", halo_of(2 * steps - 2), 0.005, 0.03);
  Field<> result = domain.field("result", Reach{});
  const auto points = static_cast<double>(domain.block().points());
  bench::measure(
      state, {.items = steps * points, .bytes = 3 * sizeof(double) * points},
      [&] { apply(domain, result, Repeated<HorizontalDiffusion, steps>{}, phi, coeff); }, 30);
}

bool register_all() {
  const auto name = [](const std::string& op, Offset size) {
    return formatted("stencil/{}/{}x{}x{}", op, size.i, size.j, size.k);
  };
  const Offset medium{256, 256, 80};
  const Offset large{1158, 774, 80};
  for (const LibraryOperator& op : library_operators()) {
    std::vector<Offset> sizes{{64, 64, 60}, {582, 390, 60}};
    if (op.name == "horizontal_diffusion") sizes = {medium, large};
    if (op.name == "vertical_advection") sizes = {{32, 32, 80}, {64, 64, 80}, medium, large};
    for (const Offset size : sizes) {
      bench::timed(name(op.name, size),
                   [&op, size](benchmark::State& state) { run_operator(state, op, size); });
    }
  }
  for (const Offset size : {medium, large}) {
    bench::timed(name("repeated_diffusion", size),
                 [size](benchmark::State& state) { repeated_diffusion(state, size, true); });
  }
  bench::timed(name("repeated_diffusion_in_walls", large),
               [large](benchmark::State& state) { repeated_diffusion(state, large, false); });
  return true;
}

const bool registered = register_all();

}  // namespace
}  // namespace seiche::stencil
