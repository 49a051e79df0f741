// Mesh files. All functions are collective, and no rank keeps more than its share.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "modules/wave/method/mesh.hpp"

namespace seiche::wave {

/// Gmsh's MSH 2.2, 4.1 or 4.2, text or binary. Of curved elements it takes the corners. A
/// tetrahedron in several physical groups gets the one that `wanted_volumes` names.
RawMesh read_gmsh(const Communicator& comm, const std::filesystem::path& path,
                  const std::vector<std::string>& wanted_volumes = {});

/// SeisSol's PUML layout of HDF5. Boundary codes become surface groups.
RawMesh read_puml(const Communicator& comm, const std::filesystem::path& path);

}  // namespace seiche::wave
