#include "core/parallel/run.hpp"
#include "modules/atmosphere/files/commands.hpp"

int main(int argc, char** argv) {
  return seiche::run(
      argc, argv,
      {"seiche-atmos",
       "Runs a compressible atmosphere, dry or moist, or rotating shallow water",
       {{"run", "Run the model and write history.nc", seiche::atmosphere::run_simulation},
        {"check", "Check the run file and print the plan", seiche::atmosphere::check_simulation}}});
}
