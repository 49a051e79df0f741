// The vertical grid.
#pragma once

#include <vector>

#include "core/grid/levels.hpp"

namespace seiche::transport {

/// Of an isothermal atmosphere at 300 K, as in the DCMIP tests, m.
inline constexpr double dcmip_scale_height = 300 * 287 / 9.80616;
inline constexpr int max_levels = 1000;

/// Layers of air, from the top down. The last interface is the ground.
struct Layers {
  std::vector<Hybrid> interfaces;

  int count() const { return static_cast<int>(interfaces.size()) - 1; }
  Hybrid thickness(int level) const {
    const Hybrid& top = interfaces[level];
    const Hybrid& bottom = interfaces[level + 1];
    return {bottom.a - top.a, bottom.b - top.b};
  }
  std::vector<Hybrid> thicknesses() const {
    std::vector<Hybrid> all(count());
    for (int level = 0; level < count(); ++level) all[level] = thickness(level);
    return all;
  }
  std::vector<Hybrid> middles() const {
    std::vector<Hybrid> all(count());
    for (int level = 0; level < count(); ++level) all[level] = middle(level);
    return all;
  }
  Hybrid middle(int level) const {
    const Hybrid& top = interfaces[level];
    const Hybrid& bottom = interfaces[level + 1];
    return {(top.a + bottom.a) / 2, (top.b + bottom.b) / 2};
  }
};

/// One layer around each level; together they reach from 0 Pa to the ground. Pressure levels, which
/// mountains pierce, are bent to follow the ground below 100 hPa.
Layers layers_around(std::vector<Hybrid> levels);

/// Adds levels where pressure levels lie far apart, and beyond levels that end short of the ground
/// or the top. In thick layers a plume that rises through shear soon spreads, and falls behind.
std::vector<Hybrid> refined_levels(const std::vector<Hybrid>& given);

}  // namespace seiche::transport
