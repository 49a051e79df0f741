#include "modules/atmosphere/twin_lake.hpp"

#include <cmath>
#include <map>
#include <memory>

#include "core/base/run_file.hpp"
#include "core/base/unit_keys.hpp"
#include "modules/atmosphere/shallow_water.hpp"

namespace seiche::atmosphere {
namespace {

std::size_t values_in_state(const TwinLake& lake) { return std::size_t{3} * lake.size * lake.size; }

}  // namespace

TwinLake read_twin_lake(const Section& section) {
  TwinLake lake;
  lake.size = static_cast<int>(section.integer("size", {8, 4096}, lake.size));
  lake.cycle_interval = positive_time(section, "cycle_interval", lake.cycle_interval);
  if (lake.cycle_interval > 1e6) {
    section.fail(time_key(section, "cycle_interval").key, "it may be 1e6 s at most");
  }
  return lake;
}

std::vector<double> hump_at_rest(const TwinLake& lake) {
  // In m. At this depth equal errors in h and in u carry equal energy, so waves do not change their
  // size.
  constexpr double mean_depth = 10;
  constexpr double hump_height = 2;
  std::vector<double> state(values_in_state(lake));
  for (int j = 0; j < lake.size; ++j) {
    for (int i = 0; i < lake.size; ++i) {
      const double radius = std::hypot((i + 0.5) / lake.size - 0.5, (j + 0.5) / lake.size - 0.5);
      state[j * lake.size + i] = mean_depth + hump_height * std::exp(-64 * radius * radius);
    }
  }
  return state;
}

std::function<void(std::span<double>)> cycle_forecast(const TwinLake& lake) {
  constexpr double longest_step = 150;  // s; a gravity wave crosses a cell in 1000
  const int steps = static_cast<int>(std::ceil(lake.cycle_interval / longest_step));
  const auto by_members = std::make_shared<std::map<int, ShallowWater>>();
  return [lake, steps, by_members](std::span<double> states) {
    const int members = static_cast<int>(states.size() / values_in_state(lake));
    const ShallowWaterOptions options{lake.size, lake.size, members, lake.spacing, lake.spacing};
    const auto model = by_members->try_emplace(members, Communicator::self(), options).first;
    model->second.forecast(states, lake.cycle_interval, steps);
  };
}

}  // namespace seiche::atmosphere
