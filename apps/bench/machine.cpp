#include "apps/bench/machine.hpp"

#include <algorithm>
#include <cstdlib>
#include <ctime>

#include "core/base/timers.hpp"
#include "core/layout/array.hpp"
#include "core/layout/pack.hpp"
#include "core/parallel/communicator.hpp"

namespace seiche::bench {
namespace {

/// Wall time, or with SEICHE_BENCH_CPU_TIME set, CPU time, which serves one thread on a busy
/// machine.
double seconds_of(const std::function<void()>& step, int calls) {
  static const bool cpu_time = std::getenv("SEICHE_BENCH_CPU_TIME") != nullptr;
  const std::clock_t start = std::clock();
  const Stopwatch watch;
  for (int call = 0; call < calls; ++call) step();
  Kokkos::fence();
  const double used = static_cast<double>(std::clock() - start) / CLOCKS_PER_SEC;
  return Communicator::world().max(cpu_time ? used : watch.seconds());
}

double best_seconds(const std::function<void()>& step) {
  return std::min({seconds_of(step, 1), seconds_of(step, 1), seconds_of(step, 1)});
}

/// a = b + 3 c on arrays far larger than any cache.
struct Triad {
  static constexpr std::int64_t size = std::int64_t{1} << (on_gpu ? 27 : 24);
  static constexpr double bytes = 3.0 * sizeof(double) * size;
  Array<double> a = make_array<double>("seiche::triad::a", size);
  Array<double> b = make_array<double>("seiche::triad::b", size);
  Array<double> c = make_array<double>("seiche::triad::c", size);

  void operator()() const {
    // A GPU thread needs two loads of each array in flight to fill the bus.
    constexpr std::int64_t parts = on_gpu ? 2 : 1;
    constexpr int width = pack_width<double>;
    double* const sum = a.data();
    const double* const first = b.data();
    const double* const second = c.data();
    for_each_index(
        "seiche::triad", size / parts / width, KOKKOS_LAMBDA(std::int64_t i) {
          Pack<double> values[parts];
          for (int part = 0; part < parts; ++part) {
            const std::int64_t at = i * width + part * (size / parts);
            values[part] = load(first + at) + 3.0 * load(second + at);
          }
          for (int part = 0; part < parts; ++part) {
            store(sum + i * width + part * (size / parts), values[part]);
          }
        });
  }
};

double bytes_per_second() {
  static const double rate = Triad::bytes / best_seconds(Triad());
  return rate;
}

/// Independent chains of double-precision multiply-adds, in registers.
double measure_peak_flops() {
  constexpr int chains = 12;
  constexpr int rounds = 20000;
  constexpr int width = pack_width<double>;
  const std::int64_t tasks = std::int64_t{Device().concurrency()} * (on_gpu ? 1 : 64);
  const auto results = make_array<double>("seiche::peak", tasks * width);
  const auto kernel = KOKKOS_LAMBDA(std::int64_t task) {
    const Pack<double> factor = load(&results(task * width)) * 1e-9;
    Pack<double> x[chains];
    for (int c = 0; c < chains; ++c) x[c] = splat(1.0 + c);
    for (int round = 0; round < rounds; ++round) {
      SEICHE_UNROLL
      for (Pack<double>& value : x) value = value * factor + 0.5;
    }
    for (int c = 1; c < chains; ++c) x[0] += x[c];
    store(&results(task * width), x[0]);
  };
  return 2.0 * chains * rounds * width * static_cast<double>(tasks) /
         best_seconds([&] { for_each_index("seiche::peak", tasks, kernel); });
}

double floor_seconds(const Work& work) {
  static const double peak_flops = measure_peak_flops();
  return std::max(work.bytes / bytes_per_second(),
                  work.flops / (work.single_precision ? 2 * peak_flops : peak_flops));
}

void triad(benchmark::State& state) {
  measure(state, {.items = Triad::size, .bytes = Triad::bytes}, Triad());
  state.SetBytesProcessed(state.iterations() * static_cast<std::int64_t>(Triad::bytes));
}

const auto* const registered_triad = timed("machine/triad", triad);

}  // namespace

void measure(benchmark::State& state, const Work& work, const std::function<void()>& step,
             int calls) {
  if (!on_gpu) calls = 1;
  seconds_of(step, 1);
  double total = 0;
  while (state.KeepRunningBatch(calls)) {
    const double seconds = seconds_of(step, calls);
    state.SetIterationTime(seconds);
    total += seconds;
  }
  const auto iterations = static_cast<double>(state.iterations());
  state.counters["items_per_second"] = Communicator::world().sum(work.items) * iterations / total;
  if (work.bytes > 0 || work.flops > 0) {
    state.counters["floor"] = floor_seconds(work) * iterations / total;
  }
}

benchmark::internal::Benchmark* timed(const std::string& name,
                                      const std::function<void(benchmark::State&)>& benchmark) {
  return benchmark::RegisterBenchmark(name.c_str(), benchmark)
      ->UseManualTime()
      ->Unit(benchmark::kMillisecond);
}

}  // namespace seiche::bench
