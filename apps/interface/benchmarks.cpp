// Whole calls of the C interface, on arrays in the host's memory. An item is a value of the state.
#include <cmath>
#include <stdexcept>
#include <vector>

#include "apps/bench/machine.hpp"
#include "core/base/format.hpp"
#include "core/base/index.hpp"
#include "core/layout/box.hpp"
#include "core/parallel/communicator.hpp"
#include "core/parallel/random.hpp"
#include "modules/interface/seiche.h"

namespace seiche::interface {
namespace {

constexpr double cell = 10e3;  // m

void require_success(int status) {
  if (status != seiche_success) throw std::runtime_error(seiche_message());
}

void start_once() {
  static const int status = seiche_start(Communicator::world().handle());
  require_success(status);
}

std::vector<double> noise(std::size_t count) {
  std::vector<double> values(count);
  for (std::uint64_t n = 0; n < count; ++n) values[n] = random_uniform(1, {n}) - 0.5;
  return values;
}

/// One variable, in strips of rows, with an observation for each hundred columns.
struct HostModel {
  HostModel(Offset size, int members) {
    for (int n = 0; n < std::max({size.i, size.j, size.k}); ++n) axis.push_back(n * cell);
    grid = {0, size.i, size.j, size.k, axis.data(), axis.data(), axis.data()};
    const Communicator comm = Communicator::world();
    const IndexRange own = even_share(size.j, comm.size(), comm.rank());
    const auto rows = static_cast<int>(own.size());
    values = noise(Box{{}, {size.i, rows, size.k * members}}.points());
    state = {values.data(), 1, static_cast<int>(own.begin) + 1, size.i, rows, size.k, 1, members};
    for (std::uint64_t n = 0; n < static_cast<std::uint64_t>(size.i * size.j / 100); ++n) {
      const auto place = [&](std::uint64_t direction, int count) {
        return random_uniform(2, {n, direction}) * (count - 1) * cell;
      };
      observations.push_back({place(0, size.i), place(1, size.j), place(2, size.k), 0, 0.5, 1, 0});
    }
  }

  /// New values, lest repeated analyses leave nothing to do.
  SeicheObservation* observe() {
    ++cycle;
    for (std::uint64_t n = 0; n < observations.size(); ++n) {
      observations[n].value = random_normal(3, {cycle, n});
    }
    return observations.data();
  }
  int count() const { return static_cast<int>(observations.size()); }

  std::vector<double> axis;
  std::vector<double> values;
  std::vector<SeicheObservation> observations;
  SeicheGrid grid{};
  SeicheState state{};
  std::uint64_t cycle = 0;
};

void time_filter_call(benchmark::State& state, Offset size) {
  HostModel model(size, 40);
  const SeicheFilter filter{"eakf", 5 * cell, 5 * cell, 1};
  bench::measure(state, {.items = static_cast<double>(model.values.size())}, [&] {
    require_success(
        seiche_ensemble_filter(&model.grid, &model.state, model.observe(), model.count(), &filter));
  });
}

void time_3dvar_call(benchmark::State& state, Offset size) {
  HostModel model(size, 1);
  const std::vector<double> sigma(size.k, 1);
  const SeicheCovariance covariance{sigma.data(), size.k, 1, 3 * cell, 3 * cell};
  bench::measure(state, {.items = static_cast<double>(model.values.size())}, [&] {
    require_success(
        seiche_3dvar(&model.grid, &model.state, model.observe(), model.count(), &covariance));
  });
}

void time_stencil_call(benchmark::State& state, Offset size) {
  constexpr int halo = 2;
  const Offset stored = size + Offset{2 * halo, 2 * halo, 0};
  std::vector<std::vector<double>> arrays(3, noise(Box{{}, stored}.points()));
  const auto field = [&](int n) {
    return SeicheField{arrays[n].data(), stored.i, stored.j, stored.k};
  };
  const SeicheField output = field(0);
  const std::vector inputs{field(1), field(2)};
  const auto points = static_cast<double>(Box{{}, size}.points());
  bench::measure(state, {.items = points, .bytes = 24 * points}, [&] {
    require_success(
        seiche_stencil("horizontal_diffusion", halo, &output, inputs.data(), 2, nullptr, 0));
  });
}

const bool registered_calls = [] {
  const auto add = [](const char* name, void (*time)(benchmark::State&, Offset), Offset large) {
    for (const Offset size : {Offset{32, 32, 8}, large}) {
      bench::timed(formatted("interface/{}/{}x{}x{}", name, size.i, size.j, size.k),
                   [=](benchmark::State& state) {
                     start_once();
                     time(state, size);
                   });
    }
  };
  add("filter", time_filter_call, {256, 256, 20});
  add("3dvar", time_3dvar_call, {512, 512, 40});
  add("stencil", time_stencil_call, {256, 256, 80});
  return true;
}();

}  // namespace
}  // namespace seiche::interface
