// The commands of waveform tomography. All are collective.
#pragma once

#include "core/parallel/context.hpp"

namespace seiche::wave::adjoint {

void gradient_command(Context& context);
void invert_command(Context& context);
void kernels_command(Context& context);
/// For a run file with [data]: reads all input, and reports the plan of the first event.
void check_command(Context& context);

/// Lets `run` take a run file that also serves these commands.
void pass_over_tomography(const Section& root);

}  // namespace seiche::wave::adjoint
