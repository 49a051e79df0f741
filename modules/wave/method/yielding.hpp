// The set-up of plasticity (kernels/plasticity.hpp).
#pragma once

#include "core/base/monitor.hpp"
#include "modules/wave/method/domain.hpp"

namespace seiche::wave {

/// Collective. (cell, YieldRow), from the parameters at each cell's centre. The monitor hears how
/// many cells yield under the prestress alone.
std::vector<double> yield_constants_of(const Domain& domain, const Plasticity& plasticity,
                                       const Monitor& monitor);

/// As StepData describes them.
std::vector<double> node_tables_of(const Domain& domain);

}  // namespace seiche::wave
