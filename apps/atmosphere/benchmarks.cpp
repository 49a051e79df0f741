#include "apps/bench/machine.hpp"
#include "modules/atmosphere/files/initial_state.hpp"

namespace seiche::atmosphere {
namespace {

/// Whole steps, with the check of stability that follows each in a run. The bytes are those of the
/// fields that the step's stencils read and write.
void run_steps(benchmark::State& state, const std::string& run_file) {
  const Settings settings = read_settings(RunFile(run_file, "benchmark").root());
  const std::unique_ptr<Model> model = make_model(Communicator::world(), settings);
  const stencil::Domain& domain = model->domain();
  std::int64_t number = 0;
  const auto step = [&] {
    model->step(settings.schedule.dt, number++);
    benchmark::DoNotOptimize(model->stable_step());
  };
  const double before = domain.traffic().bytes;
  step();
  bench::measure(state,
                 {.items = static_cast<double>(domain.block().points()),
                  .bytes = domain.traffic().bytes - before},
                 step);
}

/// A wind over a hill at COSMO's spacing and step, with an absorber and a tracer.
std::string weather(Offset size) {
  return formatted(R"(
    grid = {{ points = [{}, {}, {}], spacing = [2200, 2200, 350] }}
    time_step = 20
    end_time = 20
    initial.case = "hill"
    air = {{ wind = [10, 4], coriolis = 1e-4 }}
    tracer = [{{ name = "smoke", background = 0.1, radius = [2e4, 2e4, 3e3] }}]
  )",
                   size.i, size.j, size.k);
}

/// The same with moisture, though no rain falls, between open sides.
std::string moist_weather(Offset size) {
  std::string text = weather(size) + R"(boundaries = { x = "open", y = "open" })";
  return text.insert(text.find("coriolis"), R"(moisture = "kessler", )");
}

std::string lake(int points) {
  return formatted(R"(
    model = "shallow_water"
    grid = {{ points = [{0}, {0}], spacing = [1e4, 1e4] }}
    time_step = 50
    end_time = 50
    initial.case = "eddy"
    water.depth = 100
  )",
                   points);
}

bool register_all() {
  for (const Offset size : {Offset{64, 64, 60}, Offset{582, 390, 60}}) {
    bench::timed(formatted("atmosphere/step/{}x{}x{}", size.i, size.j, size.k),
                 [size](benchmark::State& state) { run_steps(state, weather(size)); });
    bench::timed(formatted("atmosphere/moist_step/{}x{}x{}", size.i, size.j, size.k),
                 [size](benchmark::State& state) { run_steps(state, moist_weather(size)); });
  }
  for (const int points : {128, 4096}) {
    bench::timed(formatted("atmosphere/shallow_water_step/{0}x{0}", points),
                 [points](benchmark::State& state) { run_steps(state, lake(points)); });
  }
  return true;
}

const bool registered = register_all();

}  // namespace
}  // namespace seiche::atmosphere
