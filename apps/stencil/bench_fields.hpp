// Fields for benchmarks, made on the device.
#pragma once

#include <cmath>

#include "modules/stencil/domain.hpp"

namespace seiche::stencil {

/// `base` at level 0, plus `rise` a level, plus up to `noise`.
struct Pattern {
  double base = 0, rise = 0, noise = 0;
  double wave = 0;       ///< The amplitude of a long wave across the columns
  int rows = 1'000'000;  ///< Those after so many are zero
};

template <class T>
struct SetPattern {
  StructuredField<T> values;
  Pattern pattern;
  double seed;

  SEICHE_INLINE void operator()(Offset p) const {
    const double x = seed + p.i * (0.7548776 + 0.0131 * p.j) + 0.5698403 * p.j * p.j + 0.318 * p.k;
    const double wave =
        pattern.wave == 0 ? 0 : pattern.wave * std::sin(0.1 * p.i + 0.07 * p.j + 0.02 * p.k);
    const double value =
        pattern.base + pattern.rise * p.k + pattern.noise * (x - std::floor(x)) + wave;
    values(p) = static_cast<T>(p.j < pattern.rows ? value : 0);
  }
};

template <class T = double>
Field<T> patterned(const Domain& domain, const std::string& name, Pattern pattern,
                   std::optional<Reach> halo = {}) {
  Field<T> field = domain.field<T>(name, halo);
  const auto seed = static_cast<double>(std::hash<std::string>{}(name) % 1000);
  for_each_point("seiche::stencil::pattern", field.with_halo(),
                 SetPattern<T>{field.view(), pattern, seed});
  return field;
}

}  // namespace seiche::stencil
