// Small meshes with faults.
#pragma once

#include "modules/wave/method/mesh.hpp"

namespace seiche::wave::fixtures {

/// The bricks' tetrahedra, which are not mirrored across any plane. Each face for whose corners
/// `on_fault` holds is in the surface 103, and volume 2 is where y is positive.
inline MeshReader faulted_bricks(const Bricks& bricks,
                                 const std::function<bool(const Triangle&)>& on_fault,
                                 const std::function<Vec3(Vec3)>& warp = std::identity()) {
  return [=](const Communicator& comm) {
    RawMesh mesh = make_box_mesh(comm, bricks);
    for (Cell& cell : mesh.cells) {
      cell.volume = cell.shape.centre().y > 0 ? 2 : 1;
      for (int f = 0; f < 4; ++f) {
        if (on_fault(cell.shape.face(f))) mesh.faces.push_back({cell.shape.face(f), 103});
      }
      for (Vec3& corner : cell.shape.corners) corner = warp(corner);
    }
    for (TaggedFace& face : mesh.faces) {
      for (Vec3& corner : face.corners) corner = warp(corner);
    }
    return mesh;
  };
}

inline bool lies_at(const Triangle& face, int axis, double value) {
  return std::ranges::all_of(face, [&](const Vec3& corner) { return corner[axis] == value; });
}

/// From -count * width to count * width.
inline std::vector<double> centred_planes(int count, double width) {
  std::vector<double> planes;
  for (int i = -count; i <= count; ++i) planes.push_back(i * width);
  return planes;
}

/// One brick wide between periodic walls, so that all is uniform across y. Its ends absorb plane
/// waves exactly, and the plane y = 0 is a fault's surface.
inline Problem column_along_y(int count, double width, double end_time) {
  const Bricks bricks{{{{0, width}, centred_planes(count, width), {0, width}}}};
  return {
      .end_time = end_time,
      .mesh = faulted_bricks(bricks, [](const Triangle& face) { return lies_at(face, 1, 0); }),
      .boundaries = {.absorbing = {"ymin", "ymax"}, .periodic = {"xmin", "xmax", "bottom", "top"}}};
}

inline Parameter formula(const std::function<double(Vec3)>& value) {
  return Parameter([=](const std::vector<Place>& places) {
    std::vector<double> values(places.size());
    std::ranges::transform(places, values.begin(), value, &Place::position);
    return values;
  });
}

}  // namespace seiche::wave::fixtures
