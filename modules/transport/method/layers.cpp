#include "modules/transport/method/layers.hpp"

#include <algorithm>
#include <cmath>

namespace seiche::transport {
namespace {

bool are_pressures(const std::vector<Hybrid>& levels) {
  return levels.size() > 1 &&
         std::ranges::all_of(levels, [](const Hybrid& level) { return level.b == 0; });
}

/// Winds are often fetched for some levels only. One more above and below them keeps the rest of
/// the column out of their layers.
std::vector<Hybrid> with_outer_levels(std::vector<Hybrid> levels) {
  const auto beyond = [](const Hybrid& last, const Hybrid& before) {
    const double pressure = 2 * last.at(standard_pressure) - before.at(standard_pressure);
    const double b = std::max(2 * last.b - before.b, 0.0);
    return Hybrid{pressure - b * standard_pressure, b};
  };
  const Hybrid above = beyond(levels[0], levels[1]);
  const Hybrid below = beyond(levels.back(), levels.end()[-2]);
  if (above.at(standard_pressure) > 0.05 * standard_pressure) levels.insert(levels.begin(), above);
  if (below.at(standard_pressure) < 0.9 * standard_pressure) levels.push_back(below);
  return levels;
}

}  // namespace

std::vector<Hybrid> refined_levels(const std::vector<Hybrid>& given) {
  if (given.size() < 2) return given;
  std::vector<Hybrid> levels = with_outer_levels(given);
  if (!are_pressures(levels)) return levels;
  // Levels that come near the ground may carry sources there.
  const double lowest = levels.back().a / standard_pressure;
  if (lowest > 0.75 && lowest < 0.96) levels.push_back({standard_pressure, 0});
  std::vector<Hybrid> refined{levels[0]};
  for (std::size_t k = 1; k < levels.size(); ++k) {
    const double top = levels[k - 1].a;
    const double bottom = levels[k].a;
    // About a kilometre in the upper troposphere. ERA5's 37 levels are left as they are.
    const double spacing = std::clamp((top + bottom) / 14, 2.5e3, 4e3);
    const double parts = std::clamp(std::round((bottom - top) / spacing), 1.0, 40.0);
    for (int part = 1; part <= parts; ++part)
      refined.push_back({std::lerp(top, bottom, part / parts), 0});
  }
  return refined;
}

Layers layers_around(std::vector<Hybrid> levels) {
  constexpr double flat_above = 1e4;  // Pa
  if (are_pressures(levels)) {
    const double ground = std::max(standard_pressure, levels.back().a);
    for (Hybrid& level : levels) {
      level.b = std::max(level.a - flat_above, 0.0) / (ground - flat_above);
      level.a -= level.b * ground;
    }
  }
  Layers layers{{{0, 0}}};
  for (std::size_t k = 1; k < levels.size(); ++k) {
    layers.interfaces.push_back(
        {(levels[k - 1].a + levels[k].a) / 2, (levels[k - 1].b + levels[k].b) / 2});
  }
  layers.interfaces.push_back({0, 1});
  return layers;
}

}  // namespace seiche::transport
