// The numbers that the step kernel holds for each cell, in the rows of kernels/storage.hpp.
#pragma once

#include "modules/wave/method/domain.hpp"

namespace seiche::wave {

std::array<double, constant_rows> constants_of(const Cell& cell, const Layer& layer);

/// For one of the stretches of a cell in the matched layer.
std::array<double, stretch_rows> stretch_constants_of(const Cell& cell, const Domain& domain,
                                                      int stretch);

}  // namespace seiche::wave
