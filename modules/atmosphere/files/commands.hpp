// The commands of seiche-atmos.
#pragma once

#include "core/parallel/context.hpp"

namespace seiche::atmosphere {

void run_simulation(Context& context);
void check_simulation(Context& context);

}  // namespace seiche::atmosphere
