#include "modules/wave/method/datum.hpp"

#include <memory>

#include "core/geometry/box_tree.hpp"
#include "modules/wave/method/mesh.hpp"

namespace seiche::wave {
namespace {

/// The highest of a mesh's outer faces above or below each point.
class MeshTop {
 public:
  void build(std::vector<Triangle> faces) {
    faces_ = std::move(faces);
    std::erase_if(faces_, [](const Triangle& face) {
      const Vec3 normal = cross(face[1] - face[0], face[2] - face[0]);
      return std::abs(normal.z) <= 1e-6 * norm(normal);
    });
    std::vector<Bounds> shadows(faces_.size());
    for (std::size_t f = 0; f < faces_.size(); ++f) {
      for (const Vec3& corner : faces_[f]) shadows[f].include(Vec3{corner.x, corner.y, 0});
    }
    tree_ = BoxTree(shadows);
  }

  /// The point's own, where no face lies higher.
  double height(Vec3 point) const {
    double top = point.z;
    point.z = 0;
    tree_.for_each_overlap({point, point}, [&](std::size_t f) {
      const auto& [a, b, c] = faces_[f];
      const Vec3 weights = (1 / cross(b - a, c - a).z) * Vec3{cross(b - point, c - point).z,
                                                              cross(c - point, a - point).z,
                                                              cross(a - point, b - point).z};
      if (std::min({weights.x, weights.y, weights.z}) > -1e-9)
        top = std::max(top, dot(weights, {a.z, b.z, c.z}));
    });
    return top;
  }

 private:
  std::vector<Triangle> faces_;
  BoxTree tree_;
};

Sampler<double> top_of_box(const Communicator& comm, const Box& box) {
  return [=](std::vector<Vec3> points) {
    if (!box.topography) return std::vector(points.size(), std::ranges::max(box.z));
    for (Vec3& point : points) {
      point.x = std::clamp(point.x, std::ranges::min(box.x), std::ranges::max(box.x));
      point.y = std::clamp(point.y, std::ranges::min(box.y), std::ranges::max(box.y));
    }
    return sample_at(comm, box.topography, points, "the topography");
  };
}

/// It works once the mesh has been made. Every rank then holds the outer faces.
Sampler<double> top_of_mesh(Problem& problem) {
  const auto top = std::make_shared<MeshTop>();
  problem.mesh = MeshReader([top, given = problem.mesh](const Communicator& comm) {
    const auto* const read = std::get_if<MeshReader>(&given);
    RawMesh mesh =
        read != nullptr ? (*read)(comm) : mesh_from_arrays(comm, std::get<Tetrahedra>(given));
    std::vector<Triangle> faces(mesh.faces.size());
    std::ranges::transform(mesh.faces, faces.begin(), &TaggedFace::corners);
    top->build(comm.concatenate(faces));
    return mesh;
  });
  return [top](const std::vector<Vec3>& points) {
    std::vector<double> heights(points.size());
    for_each_item_on_host(points.size(),
                          [&](std::size_t i) { heights[i] = top->height(points[i]); });
    return heights;
  };
}

Sampler<Material> hung_from(const Sampler<double>& top, const Sampler<Material>& sample) {
  return [=](std::vector<Vec3> points) {
    const std::vector<double> tops = top(points);
    // Between its nodes, a mesh may stand a little above the terrain.
    for (std::size_t i = 0; i < points.size(); ++i)
      points[i].z = std::min(points[i].z - tops[i], 0.0);
    return sample(points);
  };
}

}  // namespace

void apply_datum(const Communicator& comm, Problem& problem) {
  for (PointSource& source : problem.sources.points) {
    if (source.burial) source.position.z = Bounds::far;  // until a top is known
  }
  Sampler<double> top;
  if (const Box* const box = std::get_if<Box>(&problem.mesh)) {
    top = top_of_box(comm, *box);
    bury_sources(problem.sources, top);
  }
  for (MaterialRule& rule : problem.materials) {
    if (!rule.below_surface || !rule.sample) continue;
    if (!top) top = top_of_mesh(problem);
    rule.sample = hung_from(top, rule.sample);
    if (rule.extended) rule.extended = hung_from(top, rule.extended);
    const Box* const box = std::get_if<Box>(&problem.mesh);
    rule.by_height = rule.by_height && box != nullptr && !box->topography;
    rule.below_surface = false;
  }
}

void bury_sources(Sources& sources, const Sampler<double>& top) {
  std::vector<Vec3> points;
  for (const PointSource& source : sources.points) {
    if (source.burial) points.push_back(source.position);
  }
  if (points.empty()) return;
  const std::vector<double> tops = top(points);
  auto next = tops.begin();
  for (PointSource& source : sources.points) {
    if (!source.burial) continue;
    const double z = (*next > -Bounds::far ? *next : 0) - *source.burial;
    ++next;
    // A mesh smooths the terrain. A deep source keeps its true place, and a shallow one its cover.
    if (!(std::abs(z - source.position.z) < *source.burial / 10)) source.position.z = z;
  }
}

}  // namespace seiche::wave
