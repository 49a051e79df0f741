#pragma once

#include "modules/wave/parameter.hpp"

namespace seiche::wave::fixtures {

inline double value_at(const Parameter& parameter, Vec3 position, int group = 0) {
  return parameter.callback ? parameter.callback({{position, group}}).at(0) : parameter.constant;
}

}  // namespace seiche::wave::fixtures
