// The results that are series in time.
#pragma once

#include "core/parallel/context.hpp"
#include "modules/wave/files/settings.hpp"
#include "modules/wave/wave.hpp"

namespace seiche::wave {

/// Collective. Writes receivers.nc if there are receivers, and the SAC files if they are wanted.
void write_seismograms(Context& context, const Settings& settings, Solver& solver);

/// Collective. Writes energy.nc if an interval has ended.
void write_energy(Context& context, const Solver& solver);

/// Writes sac/RECEIVER.CHANNEL.sac for each receiver of a channel of `own`. With a projection, the
/// channels along x and y are left out in favour of east and north.
void write_sac(OutputDirectory& output, const Problem& problem, const Projection& geography,
               const Seismograms& own, const Channel& channel);

}  // namespace seiche::wave
