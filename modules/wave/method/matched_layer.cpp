// The matched layer is made by extruding a mesh's flat absorbing walls, one after the other, into
// slabs of prisms. Material and topography therefore do not change along a wall's normal, and the
// damping sets in along a plane, as a perfect match demands.
#include "modules/wave/method/matched_layer.hpp"

#include <cmath>
#include <numeric>

#include "modules/wave/box/meshed_box.hpp"
#include "modules/wave/method/domain.hpp"
#include "modules/wave/method/layer_friction.hpp"

namespace seiche::wave {
namespace {

/// The damping, over the highest frequency that matters. The stretch's phase then exceeds 20
/// degrees from there down to a thirtieth of it.
constexpr double damping_per_hertz = 2.3;
/// This keeps the phase under 45 degrees. Beyond that, the flux feeds the waves that run along an
/// edge of the layer, where two stretches multiply.
constexpr double most_damping_over_shift = 4.8;
/// Of the fastest wave, on its way straight out, in nepers.
constexpr double total_decay = 7;
/// For the waves too long to be damped and for static fields, which find the layer 5.8 times as
/// thick as it is: its least thickness, over the mesh's diagonal.
constexpr double least_share_of_mesh = 0.15;
/// By order, in the shortest wavelengths.
constexpr std::array first_widths = {0.1, 0.25, 0.48, 0.75, 1.1};

/// A wall, and the slabs beyond it.
struct Extrusion {
  int axis = 0;
  Vec3 normal;  // outward
  double offset = 0;
  double tolerance = 0;
  /// The slabs' planes, as distances from the wall: zero first.
  std::vector<double> depths = {0};
  double slowest = Bounds::far;
  double fastest = 0;
  /// The greatest impedance.
  double hardest = 0;

  std::size_t slabs() const { return depths.size() - 1; }
  bool holds(const Vec3& point) const { return dot(point, normal) > offset - tolerance; }
  bool holds(const Triangle& face) const {
    return holds(face[0]) && holds(face[1]) && holds(face[2]);
  }
  bool has_face_of(const Cell& cell) const {
    return std::ranges::count_if(cell.shape.corners, [&](Vec3 x) { return holds(x); }) == 3;
  }
  /// A soft layer on hard rock guides waves whose phase runs against their energy, and stretching
  /// makes those grow. Friction beyond the first slab takes more from them.
  float drag(const Cell& cell, std::size_t slab) const {
    if (slab == 0 || cell.material.is_fluid()) return 0;
    const double hardness = cell.material.moduli().p_impedance() / hardest;
    const double softness = std::clamp((0.55 - hardness) / 0.35, 0.0, 1.0);
    return static_cast<float>(softness / 2);
  }
  /// Corners are matched by their bits, so the compiler must not choose where to fuse.
  Vec3 moved(Vec3 point, std::size_t plane) const {
    for (int d = 0; d < 3; ++d) point[d] = std::fma(depths[plane], normal[d], point[d]);
    return point;
  }

  /// The corners on the wall, ordered alike for all that share them, and so that prisms of right
  /// triangles are cut as well as bricks are.
  template <std::size_t Count>
  std::vector<Vec3> touched(const std::array<Vec3, Count>& corners) const {
    std::vector<Vec3> found;
    for (const Vec3& corner : corners) {
      if (holds(corner)) found.push_back(corner);
    }
    std::ranges::sort(found, comes_before);
    if (comes_before(normal, {})) std::ranges::reverse(found);
    return found;
  }

  /// Piece `step` of the staircase that cuts the extruded edge into two triangles, or the extruded
  /// triangle into three tetrahedra.
  template <std::size_t Count>
  std::array<Vec3, Count> piece(const std::vector<Vec3>& base, std::size_t slab,
                                std::size_t step) const {
    std::array<Vec3, Count> corners;
    for (std::size_t c = 0; c < Count; ++c)
      corners[c] = c <= step ? moved(base[c], slab) : moved(base[c - 1], slab + 1);
    return corners;
  }
};

/// Collective. The unit normal of the largest face that is not parallel to `known`; zero if none.
Vec3 largest_normal(const Communicator& comm, const std::vector<Triangle>& faces, Vec3 known) {
  std::array<double, 4> best{};
  for (Triangle face : faces) {
    std::ranges::sort(face, comes_before);
    const Vec3 area = cross(face[1] - face[0], face[2] - face[0]);
    if (std::abs(dot(area, known)) > 0.5 * norm(area)) continue;
    best = std::max(best, {norm(area), area.x, area.y, area.z});
  }
  best = std::ranges::max(comm.concatenate(std::vector{best}));
  if (best[0] == 0) return {};
  const Vec3 area{best[1], best[2], best[3]};
  return normalized(area - dot(area, known) * known);
}

/// Collective. Three perpendicular axes, along which the largest faces look.
std::array<Vec3, 3> axes_of_walls(const Communicator& comm, const std::vector<Triangle>& faces) {
  const Vec3 first = largest_normal(comm, faces, {});
  Vec3 second = largest_normal(comm, faces, first);
  if (second == Vec3{})
    second = normalized(cross(first, std::abs(first.z) < 0.5 ? Vec3{0, 0, 1} : Vec3{1, 0, 0}));
  return {first, second, cross(first, second)};
}

/// Collective. Those of the six planes around the mesh that hold absorbing faces.
std::vector<Extrusion> find_walls(const Communicator& comm, const RawMesh& mesh,
                                  const Problem& problem, Layer& layer) {
  const std::set<int> groups = absorbing_groups(comm, mesh, problem.boundaries);
  if (groups.empty()) return {};
  std::vector<Triangle> faces;
  for (const TaggedFace& face : mesh.faces) {
    if (groups.contains(face.group)) faces.push_back(face.corners);
  }
  const bool is_box = std::holds_alternative<Box>(problem.mesh);
  if (!is_box) layer.axes = axes_of_walls(comm, faces);
  const double tolerance = (is_box ? 1e-12 : 1e-5) * bounds_of(comm, mesh.cells).diagonal();

  std::vector<Extrusion> walls;
  for (int way = 0; way < 6; ++way) {
    Extrusion wall{way / 2, (way % 2 == 0 ? -1 : 1) * layer.axes[way / 2], -Bounds::far, tolerance};
    for (const TaggedFace& face : mesh.faces) {
      for (const Vec3& corner : face.corners)
        wall.offset = std::max(wall.offset, dot(corner, wall.normal));
    }
    wall.offset = comm.max(wall.offset);
    const auto on_wall = [&](const Triangle& face) { return wall.holds(face); };
    if (!comm.any(std::erase_if(faces, on_wall) > 0)) continue;
    // Only the top of a box can be uneven, and then it just absorbs.
    if (!is_box || way < 5 || !comm.any(!faces.empty())) walls.push_back(wall);
  }
  ErrorTally askew;
  for (std::size_t i = 0; i < faces.size() && !is_box; ++i) {
    askew.add([&] {
      return formatted("{}: the absorbing face at {} of {} lies on no flat wall",
                       problem.where("mesh.matched_layer"), to_string(centre_of(faces[i])),
                       mesh.name);
    });
  }
  askew.refuse(comm,
               "a matched layer needs flat outer walls at right angles; mesh a box, turned "
               "as you like, or do without the layer");
  return walls;
}

/// Collective. Notes the slowest and the fastest wave on each wall, and returns the frequency that
/// the slowest cells on them typically resolve.
double survey(const Communicator& comm, const std::vector<Cell>& cells, int order,
              std::vector<Extrusion>& walls) {
  std::vector<const Cell*> on_walls;
  double slowest = Bounds::far;
  for (Extrusion& wall : walls) {
    for (const Cell& cell : cells) {
      if (!wall.has_face_of(cell)) continue;
      wall.slowest = std::min(wall.slowest, cell.material.slowest_speed());
      wall.fastest = std::max(wall.fastest, cell.material.vp);
      wall.hardest = std::max(wall.hardest, cell.material.moduli().p_impedance());
      on_walls.push_back(&cell);
    }
    wall.slowest = comm.min(wall.slowest);
    wall.fastest = comm.max(wall.fastest);
    wall.hardest = comm.max(wall.hardest);
    slowest = std::min(slowest, wall.slowest);
  }
  constexpr double grain = 1024;  // whole numbers add up alike on any ranks
  std::array<std::int64_t, 2> sums{};
  for (const Cell* cell : on_walls) {
    if (cell->material.slowest_speed() > 1.5 * slowest) continue;
    sums[0] += std::llround(grain * std::log(resolved_frequency(*cell, order)));
    ++sums[1];
  }
  comm.reduce(sums, Communicator::Reduction::sum);
  return std::exp(static_cast<double>(sums[0]) / static_cast<double>(sums[1]) / grain);
}

/// The first slab is about one element wide for the slowest waves. Each further one is wider, since
/// only longer waves are left.
std::vector<double> place_slabs(double first_width, double thickness) {
  constexpr double most_growth = 3.3;
  const auto series = [](double ratio, int terms) {
    double sum = 0;
    for (int k = 0; k < terms; ++k) sum = 1 + ratio * sum;
    return sum;
  };
  int slabs = 2;
  while (first_width * series(most_growth, slabs) < thickness) ++slabs;
  double growth = 1;
  while (first_width * series(growth, slabs) < thickness) growth *= 1.01;
  std::vector<double> depths;
  for (int k = 0; k <= slabs; ++k)
    depths.push_back(thickness * series(growth, k) / series(growth, slabs));
  return depths;
}

/// The layer's cells beyond one cell of the mesh.
std::vector<Cell> cells_beyond(const Cell& origin, const std::vector<Extrusion>& walls) {
  std::vector<Cell> made;
  for (const Extrusion& wall : walls) {
    for (std::size_t i = 0, known = made.size(); i <= known; ++i) {
      const Cell& parent = i == known ? origin : made[i];
      if (!wall.has_face_of(parent)) continue;
      const std::vector<Vec3> base = wall.touched(parent.shape.corners);
      Cell cell = parent;
      cell.stretched[wall.axis] = true;
      for (std::size_t k = 0; k < 3 * wall.slabs(); ++k) {
        cell.shape.corners = wall.piece<4>(base, k / 3, k % 3);
        cell.drag = std::max(parent.drag, wall.drag(cell, k / 3));
        made.push_back(cell);
      }
    }
  }
  return made;
}

/// Faces on the wall move to the end of the layer, and those that meet it run on along its sides.
void extrude_faces(std::vector<TaggedFace>& faces, const Extrusion& wall) {
  const std::size_t slabs = wall.slabs();
  for (std::size_t i = 0, known = faces.size(); i < known; ++i) {
    const std::vector<Vec3> base = wall.touched(faces[i].corners);
    for (std::size_t c = 0; c < 3 && base.size() == 3; ++c)
      faces[i].corners[c] = wall.moved(base[c], slabs);
    for (std::size_t k = 0; k < 2 * slabs && base.size() == 2; ++k)
      faces.push_back({wall.piece<3>(base, k / 2, k % 2), faces[i].group});
  }
}

/// Collective. Numbers the layer's cells after the mesh's: by their number of stretches, and then
/// by the cell that they come from.
void extrude_cells(const Communicator& comm, RawMesh& mesh, const std::vector<Extrusion>& walls,
                   Layer& layer) {
  const auto total = static_cast<GlobalIndex>(comm.sum(mesh.cells.size()));
  const GlobalIndex runs = ceil_div(total, BlockCyclic::run);
  const auto bin_of = [&](const Cell& cell) {
    return (cell.stretches() - 1) * runs + cell.id / BlockCyclic::run;
  };
  std::vector<Cell> made;
  for (const Cell& cell : mesh.cells)
    std::ranges::copy(cells_beyond(cell, walls), std::back_inserter(made));
  std::vector<std::int64_t> next_ids(max_stretches * runs);
  for (const Cell& cell : made) ++next_ids[bin_of(cell)];
  comm.reduce(next_ids, Communicator::Reduction::sum);
  std::exclusive_scan(next_ids.begin(), next_ids.end(), next_ids.begin(), total);
  layer.first_id = total;
  for (Cell& cell : made) cell.id = next_ids[bin_of(cell)]++;
  add_cells(comm, mesh, std::move(made));
}

}  // namespace

Layer add_matched_layer(const Communicator& comm, RawMesh& mesh, const Problem& problem) {
  Layer layer;
  std::vector<Extrusion> walls = find_walls(comm, mesh, problem, layer);
  if (walls.empty()) return layer;
  const double resolved = survey(comm, mesh.cells, problem.order, walls);
  const double radiated = highest_frequency(problem.sources);
  const double frequency = radiated > 0 ? std::clamp(radiated, resolved / 30, resolved) : resolved;
  const double diagonal = bounds_of(comm, mesh.cells).diagonal();
  const double least = least_share_of_mesh * diagonal;
  const double fastest = std::ranges::max(walls, {}, &Extrusion::fastest).fastest;
  double slowest = Bounds::far;
  for (const Cell& cell : mesh.cells) slowest = std::min(slowest, cell.material.slowest_speed());
  layer.crossing_time = crossing_time(diagonal, comm.min(slowest), fastest);
  const double given = problem.matched_layer.thickness;
  layer.damping =
      std::max(damping_per_hertz * frequency, given > 0 ? total_decay * fastest / given : 0);
  layer.frequency_shift = layer.damping / most_damping_over_shift;
  for (Extrusion& wall : walls) {
    const double thickness =
        given > 0 ? given : std::max(total_decay * wall.fastest / layer.damping, least);
    // However long the waves, the field near a source needs a slab not much wider than the cells.
    const double first_width = first_widths.at(problem.order - min_order) * wall.slowest /
                               std::max(frequency, resolved / 2);
    wall.depths = place_slabs(first_width, thickness);
    layer.thickness = std::max(layer.thickness, thickness);
    extrude_faces(mesh.faces, wall);
  }
  extrude_cells(comm, mesh, walls, layer);
  return layer;
}

}  // namespace seiche::wave
