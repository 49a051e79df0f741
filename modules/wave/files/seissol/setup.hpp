// A set-up of SeisSol's, as Seiche's settings: docs/seissol.md.
#pragma once

#include "modules/wave/files/seissol/easi.hpp"
#include "modules/wave/files/seissol/namelists.hpp"
#include "modules/wave/files/settings.hpp"

namespace seiche::wave::seissol {

/// The run file that a parameter file stands for on the command line; none for other files.
std::optional<std::string> run_file_for(const std::filesystem::path& file);

/// What the user says of the mesh beside the set-up.
struct MeshChoice {
  /// If not empty, it takes the place of the set-up's own.
  std::filesystem::path file = {};
  Boundaries boundaries = {};
};

/// Every rank reads all but the mesh and the grids, which the problem's callbacks read.
Settings read_setup(const Communicator& comm, const std::filesystem::path& file,
                    const MeshChoice& mesh = {});

/// The model that a setting names, whose files join the inputs.
Model read_model(Namelists& lists, const std::string& name, Settings& settings);

/// With attenuation and plasticity. Returns the model.
Model read_materials(const Communicator& comm, Namelists& lists, Settings& settings);
void read_rupture(const Communicator& comm, Namelists& lists, Settings& settings);
/// After the materials.
void read_point_sources(Namelists& lists, const Model& materials, Settings& settings);

/// c11 to c66, in the order of Anisotropy::stiffness.
Names stiffness_names();
/// The six components' names, with a prefix such as "s_".
Names tensor_names(const std::string& prefix);

}  // namespace seiche::wave::seissol
