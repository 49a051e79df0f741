#pragma once

#include "modules/tomography/method/earthquakes/estimate.hpp"

namespace seiche::tomography {

/// Collective. Fills in the result's events, fits and RMS residuals, marks the mispicks among the
/// survey's uses, and reports all that.
void summarise(const Communicator& comm, Survey& survey, const InversionOptions& options,
               const Estimate& estimate, const Misfit& misfit,
               const std::vector<double>& residuals_before, Tomogram& result, Monitor& monitor);

}  // namespace seiche::tomography
