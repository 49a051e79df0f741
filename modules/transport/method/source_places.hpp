// Whether sources lie where the winds are known.
#pragma once

#include "modules/transport/problem.hpp"

namespace seiche::transport {

/// Throws InputError for an emission outside the region of the winds, far above or below their
/// levels, or under the ground. The winds must have been surveyed.
void check_source_places(const Problem& problem);

}  // namespace seiche::transport
