#include "modules/wave/box/meshed_box.hpp"
#include "modules/wave/box/plane_fault.hpp"
#include "modules/wave/method/mesh.hpp"

namespace seiche::wave {
namespace {

Cell box_cell(const Bricks& box, GlobalIndex id) {
  const GlobalIndex brick = id / 6;
  const GlobalIndex along_x = std::ssize(box.planes[0]) - 1;
  const GlobalIndex along_y = std::ssize(box.planes[1]) - 1;
  std::array at = {brick % along_x, brick / along_x % along_y, brick / along_x / along_y};
  const auto above = [&](double height) { return height > box.planes[2][at[2]]; };
  Cell cell{.id = id, .label = id};
  cell.volume = 1 + static_cast<int>(std::ranges::count_if(box.interfaces, above));
  for (int corner = 0; corner < 4; ++corner) {
    if (corner > 0) ++at[brick_paths[id % 6][corner - 1]];
    for (int axis = 0; axis < 3; ++axis)
      cell.shape.corners[corner][axis] = box.planes[axis][at[axis]];
  }
  return cell;
}

/// Collective. Lifts the nodes of a mesh of these bricks to their true heights.
void drape(const Communicator& comm, const MeshedBox& meshed, const Bricks& box, RawMesh& mesh) {
  std::vector<Vec3> columns;
  for (const double y : box.planes[1]) {
    for (const double x : box.planes[0]) columns.push_back({x, y, 0});
  }
  const Relief relief(comm, meshed, std::move(columns));
  const auto lift = [&](Vec3& node) {
    const auto i = std::ranges::lower_bound(box.planes[0], node.x) - box.planes[0].begin();
    const auto j = std::ranges::lower_bound(box.planes[1], node.y) - box.planes[1].begin();
    node.z = relief.height(j * box.planes[0].size() + i, node.z);
  };
  for_each_item_on_host(mesh.cells.size(), [&](std::size_t i) {
    std::ranges::for_each(mesh.cells[i].shape.corners, lift);
  });
  for (TaggedFace& face : mesh.faces) std::ranges::for_each(face.corners, lift);
}

}  // namespace

RawMesh make_box_mesh(const Communicator& comm, const Bricks& box) {
  RawMesh mesh{.name = "the box", .surfaces = box_sides()};
  GlobalIndex total = 6;
  for (const std::vector<double>& planes : box.planes) total *= std::ssize(planes) - 1;
  const BlockCyclic initial{comm.size()};
  mesh.cells = make_cells(comm, initial.share_of(comm.rank(), total));
  for_each_item_on_host(mesh.cells.size(), [&](std::size_t i) {
    mesh.cells[i] = box_cell(box, initial.id_at(comm.rank(), static_cast<GlobalIndex>(i)));
  });
  for (const Cell& cell : mesh.cells) {
    // The first three corners share a plane, and so do the last three.
    const int* const path = brick_paths[cell.id % 6];
    const Tetrahedron& shape = cell.shape;
    if (shape.corners[0][path[2]] == box.planes[path[2]].front())
      mesh.faces.push_back({shape.face(3), 1 + 2 * path[2]});
    if (shape.corners[3][path[0]] == box.planes[path[0]].back())
      mesh.faces.push_back({shape.face(0), 2 + 2 * path[0]});
  }
  return mesh;
}

RawMesh mesh_of_box(const Communicator& comm, const MeshedBox& box, bool graded) {
  if (box.fault) return make_faulted_mesh(comm, box);
  // The twin of a periodic wall must be cut alike.
  for (const auto& walls : box.walls) graded = graded && walls[0] != Wall::periodic;
  if (std::optional<RawMesh> mesh = graded ? make_graded_mesh(comm, box) : std::nullopt)
    return std::move(*mesh);

  Bricks bricks;
  for (int axis = 0; axis < 3; ++axis) {
    const std::vector<double>& planes = box.planes[axis];
    bricks.planes[axis] = {planes.begin() + box.layer[axis][0], planes.end() - box.layer[axis][1]};
  }
  RawMesh mesh = make_box_mesh(comm, bricks);
  for (Cell& cell : mesh.cells) cell.volume = box.volume_at(cell.shape.centre().z);
  if (box.has_relief()) drape(comm, box, bricks, mesh);
  return mesh;
}

}  // namespace seiche::wave
