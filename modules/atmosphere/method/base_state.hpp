// The sounding and the wind that a given state is built on.
#pragma once

#include <vector>

#include "modules/atmosphere/sounding.hpp"

namespace seiche::atmosphere {

/// One quantity in some columns of a state, at each column's own heights. All have the same number
/// of levels, and the lowest ground and the highest are among them.
using Columns = std::vector<HeightProfile>;

/// All at the same points. If they depend on the height alone, the result passes through them,
/// with whatever detail the terrain has sampled between the levels. Otherwise it is their median at
/// each height.
Sounding fit_sounding(const Columns& theta, const Columns& vapour, const Columns& pressure);

/// Likewise, but with the mean.
HeightProfile fit_wind(const Columns& wind);

}  // namespace seiche::atmosphere
