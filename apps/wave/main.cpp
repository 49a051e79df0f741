#include "core/parallel/run.hpp"
#include "modules/wave/adjoint/files/commands.hpp"
#include "modules/wave/files/commands.hpp"
#include "modules/wave/files/seissol/setup.hpp"

int main(int argc, char** argv) {
  namespace wave = seiche::wave;
  namespace adjoint = wave::adjoint;
  const auto simulate = [](seiche::Context& context) {
    adjoint::pass_over_tomography(context.settings());
    wave::run_command(context);
  };
  const auto check = [](seiche::Context& context) {
    (context.settings().has("data") ? adjoint::check_command : wave::check_command)(context);
  };
  return seiche::run(
      argc, argv,
      {"seiche-wave",
       "Seismic waves, and tomography with their waveforms",
       {{"run", "Simulate, and write the results", simulate},
        {"check", "Check all input, and show what the run would do", check},
        {"gradient", "Compare with data, and differentiate the misfit", adjoint::gradient_command},
        {"invert", "Fit a model, or moment tensors, to data", adjoint::invert_command},
        {"kernels", "Write each delay's kernel, for seiche-lsqr", adjoint::kernels_command}},
       wave::seissol::run_file_for});
}
