#include "modules/wave/fault/fault_mesh.hpp"

#include "core/base/text.hpp"

namespace seiche::wave::fault {
namespace {

/// A face whose normal has a smaller vertical part, about a degree, counts as upright.
constexpr double upright = 0.02;

bool is_fault_by_default(int group, const RawMesh& mesh) {
  if (names_group({"fault"}, group, mesh.surfaces)) return true;
  return mesh.is_puml ? group == 3 || group > 64 : group == 103;
}

/// Whether a unit normal points into the hanging wall.
bool points_to_hanging_wall(const Vec3& normal, const Vec3& centre, const Fault& fault) {
  if (const auto& wall = fault.hanging_wall) {
    const Vec3 towards = wall->is_point ? wall->vector - centre : wall->vector;
    if (const double part = dot(normal, towards); std::abs(part) > 1e-9 * norm(towards))
      return part > 0;
  }
  if (std::abs(normal.z) > upright) return normal.z > 0;
  return std::abs(normal.y) > upright ? normal.y > 0 : normal.x > 0;
}

/// From the sorted corners alone, so that both walls find the same bits. A flat face strikes north.
[[gnu::noinline]] void orient(Face& face, const Fault& fault) {
  const Triangle& corners = face.corners;
  const Vec3 twice_area = cross(corners[1] - corners[0], corners[2] - corners[0]);
  face.area = norm(twice_area) / 2;
  Vec3 normal = normalized(twice_area);
  if (!points_to_hanging_wall(normal, centre_of(corners), fault)) normal = -1 * normal;
  const Vec3 level = cross({0, 0, 1}, normal);
  const Vec3 north{0, 1, 0};
  const Vec3 strike = normalized(norm(level) > 1e-6 ? level : north - normal.y * normal);
  face.frame = {strike, cross(normal, strike), normal};
}

FaceWall wall_of(const Domain& domain, std::size_t place, int face) {
  const Cell& cell = domain.cells[place];
  return {4 * cell.id + face,        domain.comm.rank(),        static_cast<LocalIndex>(place),
          cell.moduli.p_impedance(), cell.moduli.s_impedance(), cell.moduli.density,
          cell.material.moduli().mu};
}

std::vector<Face> find_faces(const Domain& domain, const std::vector<Surface>& surfaces,
                             const Problem& problem) {
  std::vector<CellFace> sides;
  ErrorTally wet;
  ErrorTally anisotropic;
  for (std::size_t c = 0; c < domain.cells.size(); ++c) {
    const Cell& cell = domain.cells[c];
    for (int f = 0; f < 4; ++f) {
      if (cell.sides[f].fault == 0) continue;
      sides.push_back({c, f});
      const auto beside = [&](const char* what) {
        return formatted("{}: the fault has {} on one side, in {}",
                         problem.faults[surfaces[cell.sides[f].fault - 1].fault].where, what,
                         cell.name());
      };
      if (cell.material.is_fluid()) wet.add([&] { return beside("water"); });
      if (cell.anisotropic_rule >= 0) anisotropic.add([&] { return beside("anisotropic rock"); });
    }
  }
  wet.refuse(domain.comm, "end it at the sea floor");
  anisotropic.refuse(domain.comm, "give the elements beside it an isotropic material");

  const auto wall_at = [&](std::size_t place, int f) { return wall_of(domain, place, f); };
  const std::vector<FaceWall> beyond = ask_across(domain, sides, wall_at);
  std::vector<Face> faces;
  for (std::size_t i = 0; i < sides.size(); ++i) {
    const Cell& cell = domain.cells[sides[i].cell];
    const int f = sides[i].face;
    const Surface surface = surfaces[cell.sides[f].fault - 1];
    Face face{{wall_at(sides[i].cell, f), beyond[i]},
              cell.shape.face(f),
              {},
              0,
              surface.number,
              surface.fault,
              cell.cluster};
    if (beyond[i].rank != domain.comm.rank()) face.walls[1].cell = -1;
    orient(face, problem.faults[face.fault]);
    if (dot(face.frame[along_normal], cell.shape.corners[f] - face.corners[0]) > 0) {
      if (face.walls[1].cell >= 0) continue;  // the footwall lists it
      std::swap(face.walls[0], face.walls[1]);
    }
    faces.push_back(face);
  }
  std::ranges::sort(faces, {}, &Face::id);
  return faces;
}

}  // namespace

std::vector<Surface> find_surfaces(const Communicator& comm, const RawMesh& mesh,
                                   const Problem& problem) {
  if (problem.faults.empty()) return {};
  std::set<int> groups;
  for (const TaggedFace& face : mesh.faces) groups.insert(face.group);
  groups = union_over_ranks(comm, groups);
  const std::string known =
      groups.empty() ? "all untagged" : describe_groups(groups, mesh.surfaces);
  std::map<int, int> fault_of;
  for (int k = 0; k < std::ssize(problem.faults); ++k) {
    const Fault& fault = problem.faults[k];
    if (const auto word = unknown_group(fault.surfaces, groups, mesh.surfaces)) {
      throw InputError("{}: {} has no surface '{}'; its surfaces are {}", fault.where, mesh.name,
                       *word, known);
    }
    for (const int group : groups) {
      if (!names_group(fault.surfaces, group, mesh.surfaces) || fault_of.emplace(group, k).second)
        continue;
      throw InputError("{}: the surface {} is in another fault too", fault.where,
                       describe_groups({group}, mesh.surfaces));
    }
  }
  for (int k = 0; k < std::ssize(problem.faults); ++k) {
    if (!problem.faults[k].surfaces.empty()) continue;
    const std::size_t before = fault_of.size();
    for (const int group : groups) {
      if (is_fault_by_default(group, mesh)) fault_of.emplace(group, k);
    }
    if (fault_of.size() > before) continue;
    throw InputError("{}: name the fault's `surface`; those of {} are {}", problem.faults[k].where,
                     mesh.name, known);
  }
  if (fault_of.size() > std::numeric_limits<decltype(Side::fault)>::max())
    problem.refuse("fault", "all faults together may have at most 32767 surfaces");
  std::vector<Surface> surfaces;
  surfaces.reserve(fault_of.size());
  for (const auto& [group, fault] : fault_of) surfaces.push_back({group, fault});
  return surfaces;
}

FaultMesh make_fault_mesh(const Domain& domain, const std::vector<Surface>& surfaces,
                          Problem& problem) {
  FaultMesh mesh{FaceRule(domain.scheme.order)};
  mesh.faces = find_faces(domain, surfaces, problem);
  std::set<int> found;
  for (const Face& face : mesh.faces) found.insert(face.surface);
  found = union_over_ranks(domain.comm, found);
  for (const Surface& surface : surfaces) {
    if (found.contains(surface.number)) continue;
    throw InputError(
        "{}: no face of the surface {} lies between two elements; embed it in the volume's mesh",
        problem.faults[surface.fault].where, surface.number);
  }
  sample_parameters(domain.comm, problem, mesh);
  place_probes(domain.comm, problem, mesh);
  return mesh;
}

}  // namespace seiche::wave::fault
