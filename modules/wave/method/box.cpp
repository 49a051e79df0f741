#include "modules/wave/method/mesh.hpp"

namespace seiche::wave {
namespace {

/// Each tetrahedron is a path along three edges of its brick, from the lowest corner to the
/// highest.
constexpr int paths[6][3] = {{0, 1, 2}, {0, 2, 1}, {1, 0, 2}, {1, 2, 0}, {2, 0, 1}, {2, 1, 0}};

Cell box_cell(const Bricks& box, GlobalIndex id) {
  const GlobalIndex brick = id / 6;
  const GlobalIndex along_x = std::ssize(box.planes[0]) - 1;
  const GlobalIndex along_y = std::ssize(box.planes[1]) - 1;
  std::array at = {brick % along_x, brick / along_x % along_y, brick / along_x / along_y};
  const auto above = [&](double height) { return height > box.planes[2][at[2]]; };
  Cell cell{.id = id, .label = id};
  cell.volume = 1 + static_cast<int>(std::ranges::count_if(box.interfaces, above));
  for (int corner = 0; corner < 4; ++corner) {
    if (corner > 0) ++at[paths[id % 6][corner - 1]];
    for (int axis = 0; axis < 3; ++axis)
      cell.shape.corners[corner][axis] = box.planes[axis][at[axis]];
  }
  return cell;
}

/// Lifts the nodes of the top volume, in proportion to their height in it.
void drape(const Communicator& comm, const Bricks& box, RawMesh& mesh) {
  const double top = box.planes[2].back();
  const double base = box.interfaces.empty() ? box.planes[2][0] : std::ranges::max(box.interfaces);
  std::vector<Vec3> columns;
  for (const double y : box.planes[1]) {
    for (const double x : box.planes[0]) columns.push_back({x, y, top});
  }
  const std::vector<double> heights = sample_at(comm, box.topography, columns, "the topography");
  ErrorTally too_low;
  for (std::size_t i = 0; i < columns.size() && comm.is_root(); ++i) {
    if (heights[i] > base) continue;
    too_low.add([&] {
      return formatted("the topography falls to {:g} m at {}, below the top layer's base at {:g} m",
                       heights[i], to_string(columns[i]), base);
    });
  }
  too_low.refuse(comm, "lower that interface or the bottom of the box");

  const auto lift = [&](Vec3& node) {
    if (node.z <= base) return;
    const auto i = std::ranges::lower_bound(box.planes[0], node.x) - box.planes[0].begin();
    const auto j = std::ranges::lower_bound(box.planes[1], node.y) - box.planes[1].begin();
    node.z = base + (node.z - base) / (top - base) * (heights[j * box.planes[0].size() + i] - base);
  };
  for_each_item_on_host(mesh.cells.size(), [&](std::size_t i) {
    std::ranges::for_each(mesh.cells[i].shape.corners, lift);
  });
  for (TaggedFace& face : mesh.faces) std::ranges::for_each(face.corners, lift);
}

}  // namespace

RawMesh make_box_mesh(const Communicator& comm, const Bricks& box) {
  RawMesh mesh{
      .name = "the box",
      .surfaces = {{1, "xmin"}, {2, "xmax"}, {3, "ymin"}, {4, "ymax"}, {5, "bottom"}, {6, "top"}}};
  GlobalIndex total = 6;
  for (const std::vector<double>& planes : box.planes) total *= std::ssize(planes) - 1;
  const BlockCyclic initial{comm.size()};
  mesh.cells = make_cells(comm, initial.share_of(comm.rank(), total));
  for_each_item_on_host(mesh.cells.size(), [&](std::size_t i) {
    mesh.cells[i] = box_cell(box, initial.id_at(comm.rank(), static_cast<GlobalIndex>(i)));
  });
  for (const Cell& cell : mesh.cells) {
    // The first three corners share a plane, and so do the last three.
    const int* const path = paths[cell.id % 6];
    const Tetrahedron& shape = cell.shape;
    if (shape.corners[0][path[2]] == box.planes[path[2]].front())
      mesh.faces.push_back({shape.face(3), 1 + 2 * path[2]});
    if (shape.corners[3][path[0]] == box.planes[path[0]].back())
      mesh.faces.push_back({shape.face(0), 2 + 2 * path[0]});
  }
  if (box.topography) drape(comm, box, mesh);
  return mesh;
}

}  // namespace seiche::wave
