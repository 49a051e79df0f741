#include "core/base/earth.hpp"
#include "modules/earth/files/settings.hpp"
#include "modules/wave/files/settings.hpp"
#include "modules/wave/method/mesh.hpp"

namespace seiche::wave {
namespace {

/// Collective.
Bounds extent_of(const Communicator& comm, const RawMesh& mesh) {
  Bounds mine;
  for (const Cell& cell : mesh.cells) mine.include(cell.shape.bounds());
  Bounds all;
  for (const Bounds& part : comm.all_gather(mine)) all.include(part);
  return all;
}

}  // namespace

void read_sources_and_receivers(const Communicator& readers, const Section& root,
                                const Projection& geography, Problem& problem) {
  earth::Region region{
      .projection = geography, .as_release_0_1 = problem.as_release_0_1, .ranks = readers};
  const Box* const box = std::get_if<Box>(&problem.mesh);
  Bounds extent;
  double reach = 2 * pi * earth_radius;  // a file's is not known before it has been read
  if (box != nullptr) {
    for (const int end : {0, 1}) extent.include(Vec3{box->x[end], box->y[end], 0});
    region.centre = extent.centre();
    region.radius = extent.diagonal();
    reach = std::max({-extent.low.x, -extent.low.y, extent.high.x, extent.high.y});
    if (box->azimuth != 0) reach += extent.diagonal() / 2;
  }
  const std::string where = root.where("geography");
  // The projection comes first, since a wrong one spoils all that follows.
  if (std::isfinite(extent.diagonal())) region.confirm(extent, where);
  problem.sources = earth::read_sources(root, region);
  if (box == nullptr && !problem.sources.points.empty())
    region.centre = problem.sources.points[0].position;
  const auto& event = problem.sources.event;
  problem.receivers = read_receivers(root, region, reach, event ? event->time : std::nullopt);
  problem.fault_receivers = read_fault_receivers(root, region, reach);

  if (std::isfinite(extent.diagonal())) region.confirm(extent, where);
  if (box != nullptr) return;
  problem.mesh =
      MeshReader([=, read = std::get<MeshReader>(problem.mesh)](const Communicator& comm) {
        RawMesh mesh = read(comm);
        if (const Bounds all = extent_of(comm, mesh); std::isfinite(all.diagonal()))
          region.confirm(all, where);
        return mesh;
      });
}

}  // namespace seiche::wave
