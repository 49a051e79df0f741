#include "core/base/hdf5_table.hpp"
#include "core/parallel/routing.hpp"
#include "modules/wave/files/mesh/readers.hpp"

namespace seiche::wave {
namespace {

/// The corner opposite each of PUML's faces.
constexpr int puml_face_apex[4] = {3, 2, 0, 1};

/// Refuses all but a table with this many columns, or a list if `columns` is zero.
GlobalIndex rows_of(const Hdf5Table& table, std::size_t columns) {
  const auto& shape = table.shape();
  if (shape.size() != (columns == 0 ? 1U : 2U) || (columns > 0 && shape[1] != columns) ||
      shape[0] > max_cells)
    throw InputError("{}: its shape is not that of a PUML mesh of tetrahedra", table.where());
  return static_cast<GlobalIndex>(shape[0]);
}

/// Collective. Four codes for each cell, from the four parts of one integer. Some programs store
/// four bytes in eight, which shows in an upper half that no cell uses.
std::vector<std::int64_t> unpack_boundary_codes(const Communicator& comm,
                                                const std::vector<std::int64_t>& stored) {
  const auto uses_upper_half = [](std::int64_t packed) {
    return packed >> 32 > 0 || packed >> 32 < -1;
  };
  const int bits = comm.any(std::ranges::any_of(stored, uses_upper_half)) ? 16 : 8;
  std::vector<std::int64_t> codes;
  for (const std::int64_t packed : stored) {
    for (int face = 0; face < 4; ++face)
      codes.push_back(packed >> (bits * face) & ((1 << bits) - 1));
  }
  return codes;
}

}  // namespace

RawMesh read_puml(const Communicator& comm, const std::filesystem::path& path) {
  GlobalIndex node_count = 0;
  IndexRange my_nodes;
  IndexRange my_cells;
  std::vector<double> coordinates;
  std::vector<std::int64_t> corners;
  std::vector<std::int64_t> codes;
  std::vector<std::int64_t> volumes;
  bool packed = false;
  collectively(comm, [&] {
    const Hdf5Table connect(path, "connect");
    const Hdf5Table geometry(path, "geometry");
    const Hdf5Table group(path, "group");
    const Hdf5Table boundary(path, "boundary");
    const GlobalIndex cell_count = rows_of(connect, 4);
    node_count = rows_of(geometry, 3);
    if (cell_count == 0 || rows_of(group, 0) != cell_count ||
        rows_of(boundary, boundary.shape().size() == 2 ? 4 : 0) != cell_count) {
      throw InputError("{}: connect, group and boundary must have one row for each element", path);
    }
    my_nodes = even_share(node_count, comm.size(), comm.rank());
    my_cells = even_share(cell_count, comm.size(), comm.rank());
    require_host_memory(
        "the mesh", 1.0 * sizeof(Cell) * my_cells.size() + 1.0 * sizeof(Vec3) * my_nodes.size());
    coordinates = geometry.numbers(my_nodes);
    corners = connect.integers(my_cells);
    volumes = group.integers(my_cells);
    codes = boundary.integers(my_cells);
    packed = boundary.shape().size() == 1;
    for (std::size_t i = 0; i < corners.size(); ++i) {
      if (corners[i] >= 0 && corners[i] < node_count) continue;
      throw InputError("{}: element {} has node {}, but nodes count from 0 to {}", path,
                       my_cells.begin + i / 4, corners[i], node_count - 1);
    }
  });
  if (packed) codes = unpack_boundary_codes(comm, codes);

  const std::vector<Vec3> positions = ask(
      comm, corners,
      [&](GlobalIndex node) { return even_share_owner(node_count, comm.size(), node); },
      [&](GlobalIndex node) {
        const double* const xyz = &coordinates[3 * (node - my_nodes.begin)];
        return Vec3{xyz[0], xyz[1], xyz[2]};
      });
  RawMesh mesh{.name = path, .surfaces = {{1, "free surface"}, {5, "absorbing"}, {6, "periodic"}}};
  mesh.is_puml = true;
  std::vector<Cell> cells = make_cells(comm, my_cells.size());
  for (GlobalIndex i = 0; i < my_cells.size(); ++i) {
    cells[i] = {.id = my_cells.begin + i,
                .label = my_cells.begin + i,
                .volume = static_cast<int>(volumes[i])};
    std::copy_n(&positions[4 * i], 4, cells[i].shape.corners.begin());
    for (int face = 0; face < 4; ++face) {
      const auto code = static_cast<int>(codes[4 * i + face]);
      if (code != 0) mesh.faces.push_back({cells[i].shape.face(puml_face_apex[face]), code});
    }
  }
  mesh.cells = route(comm, std::move(cells),
                     [&](const Cell& cell) { return BlockCyclic{comm.size()}.rank_of(cell.id); });
  return mesh;
}

}  // namespace seiche::wave
