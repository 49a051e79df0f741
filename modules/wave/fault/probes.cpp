// Receivers on the faults.
#include "core/geometry/box_tree.hpp"
#include "modules/wave/fault/fault_mesh.hpp"

namespace seiche::wave::fault {
namespace {

OnFace nearest_on(const Face& face, const Vec3& point) {
  const Triangle& corners = face.corners;
  const Vec3 across = cross(corners[1] - corners[0], corners[2] - corners[0]);
  OnFace at{};
  for (int v = 0; v < 3; ++v) {
    at[v] = dot(cross(corners[(v + 1) % 3] - point, corners[(v + 2) % 3] - point), across) /
            dot(across, across);
  }
  if (std::ranges::min(at) >= 0) return at;
  std::array<OnFace, 3> on_edges{};
  for (int v = 0; v < 3; ++v) {
    const Vec3 edge = corners[(v + 1) % 3] - corners[v];
    const double part = std::clamp(dot(point - corners[v], edge) / dot(edge, edge), 0.0, 1.0);
    on_edges[v][v] = 1 - part;
    on_edges[v][(v + 1) % 3] = part;
  }
  return std::ranges::min(on_edges, {}, [&](OnFace on) { return norm(face.point(on) - point); });
}

/// Each pair of a receiver and one of this rank's own faces that are less than an edge apart.
std::vector<FaceProbe> candidates(const FaultMesh& mesh, const std::vector<Vec3>& points) {
  const BoxTree tree(points);
  std::vector<FaceProbe> found;
  for (std::size_t f = 0; f < mesh.faces.size(); ++f) {
    const Face& face = mesh.faces[f];
    if (!face.is_own()) continue;
    const double edge = face.mean_edge();
    Bounds box;
    for (const Vec3& corner : face.corners) box.include(corner);
    const std::size_t first = found.size();
    tree.for_each_overlap(box.widened({edge, edge, edge}), [&](std::size_t r) {
      const OnFace at = nearest_on(face, points[r]);
      if (norm(face.point(at) - points[r]) <= edge) found.push_back({r, f, at});
    });
    std::ranges::sort(found.begin() + first, found.end(), {}, &FaceProbe::receiver);
  }
  return found;
}

}  // namespace

void place_probes(const Communicator& comm, Problem& problem, FaultMesh& mesh) {
  Receivers& receivers = problem.fault_receivers;
  const std::size_t count = receivers.list.size();
  if (count == 0) return;
  std::vector<Vec3> points(count);
  std::ranges::transform(receivers.list, points.begin(), &Receiver::position);
  mesh.probes = candidates(mesh, points);
  const auto face_of = [&](const FaceProbe& probe) -> const Face& {
    return mesh.faces[probe.face];
  };
  const auto distance = [&](const FaceProbe& probe) {
    return norm(face_of(probe).point(probe.at) - points[probe.receiver]);
  };

  // The nearest face with the least id leads. Others share the receiver if they lie as near, and
  // are not a branch.
  std::vector<double> least(count, Bounds::far);
  for (const FaceProbe& probe : mesh.probes)
    least[probe.receiver] = std::min(least[probe.receiver], distance(probe));
  comm.reduce(least, Communicator::Reduction::min);
  std::erase_if(mesh.probes, [&](const FaceProbe& probe) {
    return distance(probe) > least[probe.receiver] + 1e-6 * face_of(probe).mean_edge();
  });
  std::vector<GlobalIndex> leaders(count, 4 * max_cells);
  for (const FaceProbe& probe : mesh.probes)
    leaders[probe.receiver] = std::min(leaders[probe.receiver], face_of(probe).id());
  comm.reduce(leaders, Communicator::Reduction::min);
  std::vector<double> led(6 * count);  // the place, and the normal
  for (const FaceProbe& probe : mesh.probes) {
    for (int c = 0; c < 3 && face_of(probe).id() == leaders[probe.receiver]; ++c) {
      led[6 * probe.receiver + c] = face_of(probe).point(probe.at)[c];
      led[6 * probe.receiver + 3 + c] = face_of(probe).frame[along_normal][c];
    }
  }
  comm.reduce(led, Communicator::Reduction::sum);
  const auto vector_at = [&](std::size_t i) {
    return Vec3{led[3 * i], led[3 * i + 1], led[3 * i + 2]};
  };
  std::erase_if(mesh.probes, [&](const FaceProbe& probe) {
    return dot(face_of(probe).frame[along_normal], vector_at(2 * probe.receiver + 1)) < 0.99 ||
           norm(face_of(probe).point(probe.at) - vector_at(2 * probe.receiver)) >
               0.01 * face_of(probe).mean_edge();
  });

  ErrorTally astray;
  std::vector<Receiver> kept;
  std::vector<std::size_t> numbers(count);
  for (std::size_t r = 0; r < count; ++r) {
    Receiver& receiver = receivers.list[r];
    numbers[r] = kept.size();
    if (least[r] < Bounds::far) {
      receiver.position = vector_at(2 * r);
      receiver.moved = least[r];
      kept.push_back(receiver);
    } else if (receivers.skip_outside && std::ranges::min(least) < Bounds::far) {
      receivers.left_out.push_back(receiver.name());
    } else if (comm.is_root()) {
      astray.add([&] {
        return formatted(
            "{}: the receiver '{}' at {} is more than an element's edge from any fault",
            receiver.where, receiver.name(), to_string(receiver.position));
      });
    }
  }
  astray.refuse(comm, "move it onto one, in metres with z up");
  receivers.list = std::move(kept);
  for (FaceProbe& probe : mesh.probes) probe.receiver = numbers[probe.receiver];
}

}  // namespace seiche::wave::fault
