#include "core/parallel/run.hpp"
#include "modules/wave/files/commands.hpp"
#include "modules/wave/files/seissol/setup.hpp"

int main(int argc, char** argv) {
  return seiche::run(
      argc, argv,
      {"seiche-wave",
       "Seismic waves on tetrahedral meshes, by ADER-DG",
       {{"run", "Simulate, and write the results", seiche::wave::run_command},
        {"check", "Check all input, and show what the run would do", seiche::wave::check_command}},
       seiche::wave::seissol::run_file_for});
}
