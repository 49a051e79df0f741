#include "modules/wave/kernels/bernstein.hpp"
#include "modules/wave/method/discrete_problem.hpp"

namespace seiche::wave {
namespace {

/// The degree^2 small triangles between the lattice points of a face, all turning the same way.
std::vector<int> lattice_triangles(int degree) {
  std::vector<int> corners;
  for (int k = 0; k < face_size(degree - 1); ++k) {
    for (int v = 0; v < 3; ++v)
      corners.push_back(face_number(face_index(degree - 1, k).shifted(v, 1)));
  }
  for (int k = 0; k < face_size(degree - 2); ++k) {
    for (int v = 0; v < 3; ++v) {
      corners.push_back(
          face_number(face_index(degree - 2, k).shifted((v + 1) % 3, 1).shifted((v + 2) % 3, 1)));
    }
  }
  return corners;
}

}  // namespace

SnapshotMesh ground_mesh(const DiscreteProblem& run) {
  std::vector<GlobalIndex> sides;
  sides.reserve(run.ground.size());
  for (const auto& [cell, face] : run.ground) sides.push_back(4 * run.domain.cells[cell].id + face);
  return face_mesh(run.domain.comm, sides, run.domain.scheme.order - 1, [&run](std::size_t piece) {
    return run.domain.cells[run.ground[piece].cell].shape.face(run.ground[piece].face);
  });
}

SnapshotMesh face_mesh(const Communicator& comm, std::vector<GlobalIndex> sides, int degree,
                       const std::function<Triangle(std::size_t piece)>& corners_of) {
  std::vector<GlobalIndex> all = comm.concatenate(sides);
  std::ranges::sort(all);
  for (GlobalIndex& side : sides) side = std::ranges::lower_bound(all, side) - all.begin();
  return {sides,
          std::ssize(all),
          face_size(degree),
          3,
          lattice_triangles(degree),
          [corners_of, degree](std::size_t piece, int point) {
            const Triangle corners = corners_of(piece);
            const MultiIndex a = face_index(degree, point);
            return (1.0 / degree) * (a[0] * corners[0] + a[1] * corners[1] + a[2] * corners[2]);
          }};
}

SnapshotMesh element_mesh(const Domain& domain) {
  const std::span<const Cell> cells = domain.inner_cells();
  return {ids_of(cells),
          domain.inner_total(),
          4,
          4,
          {0, 1, 2, 3},
          [cells](std::size_t piece, int point) {
            const Tetrahedron& shape = cells[piece].shape;
            return shape.corners[point < 2 && shape.signed_volume() < 0 ? 1 - point : point];
          }};
}

}  // namespace seiche::wave
