#include "modules/wave/box/meshed_box.hpp"
#include "modules/wave/method/mesh.hpp"

namespace seiche::wave {

std::vector<Material> materials_along(const Communicator& comm, const Problem& problem,
                                      const MeshedBox& box, const std::vector<Segment>& segments) {
  RawMesh points{.name = "the box", .cells = make_cells(comm, segments.size())};
  for (std::size_t i = 0; i < segments.size(); ++i) {
    const Segment& s = segments[i];
    points.cells[i].volume = s.volume;
    points.cells[i].shape.corners.fill({std::clamp(s.x, box.inner.low.x, box.inner.high.x),
                                        std::clamp(s.y, box.inner.low.y, box.inner.high.y),
                                        std::max((s.low + s.high) / 2, box.inner.low.z)});
  }
  assign_materials(comm, points, problem.materials);
  std::vector<Material> materials(segments.size());
  std::ranges::transform(points.cells, materials.begin(), &Cell::material);
  return materials;
}

}  // namespace seiche::wave
