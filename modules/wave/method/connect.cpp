#include <bit>

#include "core/parallel/routing.hpp"
#include "modules/wave/method/mesh.hpp"

namespace seiche::wave {
namespace {

enum class FaceKind : std::int8_t { untagged, free_surface, absorbing, periodic, fault };
enum class FaceFault : std::int8_t { none, crowded, tangled, tagged_inside, tagged_twice };

/// A cell's side or a tagged face, known by a 128-bit hash of its corners.
struct FaceRecord {
  std::array<std::uint64_t, 2> hash;
  GlobalIndex side;  // -1 for a tagged face
  int group;
  FaceKind kind;
  bool above;  // on which side of the face the cell lies
};

struct FaceMatch {
  GlobalIndex opposite = -1;
  int group = 0;
  FaceKind kind = FaceKind::untagged;
  FaceFault fault = FaceFault::none;
};

std::array<std::uint64_t, 2> hash_of(const Triangle& corners) {
  std::array<std::uint64_t, 2> hash = {1, 2};
  for (const Vec3& corner : corners) {
    for (int axis = 0; axis < 3; ++axis) {
      const auto bits = std::bit_cast<std::uint64_t>(corner[axis] + 0.0);  // -0 becomes 0
      hash[0] = (hash[0] ^ bits ^ bits >> 32) * 0x9E3779B97F4A7C15;
      hash[1] = (hash[1] + std::rotl(bits, 21)) * 0xD1B54A32D192ED03;
      hash = {hash[0] ^ hash[0] >> 29, hash[1] ^ hash[1] >> 31};
    }
  }
  return hash;
}

FaceKind kind_of_group(int group, const GroupNames& names, const Boundaries& listed) {
  const auto first_match = [&](const Boundaries& groups) {
    const auto in = [&](const auto& words) { return names_group(words, group, names); };
    if (in(groups.free_surface) + in(groups.absorbing) + in(groups.periodic) > 1) {
      throw InputError("surface {} stands for two kinds of boundary; list it under one in [mesh]",
                       describe_groups({group}, names));
    }
    if (in(groups.free_surface)) return FaceKind::free_surface;
    if (in(groups.absorbing)) return FaceKind::absorbing;
    return in(groups.periodic) ? FaceKind::periodic : FaceKind::untagged;
  };
  if (const FaceKind kind = first_match(listed); kind != FaceKind::untagged) return kind;
  return first_match({{"free surface", "free_surface", "top", "101"},
                      {"absorbing", "xmin", "xmax", "ymin", "ymax", "bottom", "105"},
                      {"periodic", "106"}});
}

/// Collective. Of every group in the mesh; refuses a listed one that the mesh lacks.
std::map<int, FaceKind> kinds_of_groups(const Communicator& comm, const RawMesh& mesh,
                                        const Boundaries& listed) {
  std::set<int> groups;
  for (const TaggedFace& face : mesh.faces) groups.insert(face.group);
  groups = union_over_ranks(comm, groups);
  std::map<int, FaceKind> kinds;
  for (const int group : groups) kinds[group] = kind_of_group(group, mesh.surfaces, listed);
  for (const auto& words : {listed.free_surface, listed.absorbing, listed.periodic}) {
    if (const auto word = unknown_group(words, groups, mesh.surfaces)) {
      throw InputError("{}: [mesh] lists the surface '{}', but the surfaces are {}", mesh.name,
                       *word,
                       groups.empty() ? "all untagged" : describe_groups(groups, mesh.surfaces));
    }
  }
  return kinds;
}

/// What the records of one face say about each cell's side among them.
void match_face(const std::vector<FaceRecord>& records, std::span<const std::size_t> same,
                std::vector<FaceMatch>& matches) {
  FaceMatch match;
  std::array<std::size_t, 2> sides{};
  int side_count = 0;
  for (const std::size_t i : same) {
    const FaceRecord& record = records[i];
    if (record.side >= 0) {
      sides[side_count++ % 2] = i;
    } else if (match.kind == FaceKind::untagged) {
      match.kind = record.kind;
      match.group = record.group;
    } else if (record.kind != FaceKind::untagged && record.kind != match.kind) {
      match.fault = FaceFault::tagged_twice;
    }
  }
  if (side_count > 2) match.fault = FaceFault::crowded;
  if (side_count == 2) {
    if (match.kind != FaceKind::untagged && match.kind != FaceKind::fault)
      match.fault = FaceFault::tagged_inside;
    if (records[sides[0]].above == records[sides[1]].above) match.fault = FaceFault::tangled;
  }
  for (const std::size_t i : same) {
    matches[i] = match;
    if (side_count == 2) matches[i].opposite = records[sides[i == sides[0] ? 1 : 0]].side;
  }
}

std::vector<FaceMatch> match_faces(const std::vector<FaceRecord>& records) {
  const std::size_t count = records.size();
  auto order = large_vector<std::pair<std::uint64_t, std::size_t>>("the mesh's faces", count);
  for_each_item_on_host(count, [&](std::size_t i) { order[i] = {records[i].hash[0], i}; });
  sort_on_host(order);
  auto matches = large_vector<FaceMatch>("the mesh's faces", count);
  for_each_run_on_host(count, [&](std::size_t begin, std::size_t end) {
    std::vector<std::size_t> alike;  // in the first half of the hash
    for (std::size_t i = begin; i < end; ++i) {
      if (i > 0 && order[i - 1].first == order[i].first) continue;
      for (std::size_t k = i; k < count && order[k].first == order[i].first; ++k)
        alike.push_back(order[k].second);
      while (!alike.empty()) {
        const auto same = [&, hash = records[alike[0]].hash](std::size_t k) {
          return records[k].hash == hash;
        };
        const auto others = std::partition(alike.begin(), alike.end(), same);
        match_face(records, {alike.begin(), others}, matches);
        alike.erase(alike.begin(), others);
      }
    }
  });
  return matches;
}

/// Collective. `mine` lists periodic sides as 4 * place + face.
void pair_periodic_sides(const Communicator& comm, RawMesh& mesh,
                         const std::vector<std::size_t>& mine) {
  struct Periodic {
    double key;  // sorts twins to be found by position
    GlobalIndex side;
    Triangle corners;
  };
  const auto key_of = [](Vec3 point) { return dot(point, {0.57, 0.331662479, 0.1414213562}); };
  std::vector<Periodic> all;
  for (const std::size_t i : mine) {
    const Triangle corners = mesh.cells[i / 4].shape.face(i % 4);
    all.push_back({key_of(corners[0]), 4 * mesh.cells[i / 4].id + GlobalIndex(i % 4), corners});
  }
  all = comm.concatenate(all);
  std::ranges::sort(all, {}, &Periodic::key);
  const Bounds bounds = bounds_of(comm, mesh.cells);
  const double tolerance = 1e-8 * bounds.diagonal();

  ErrorTally single;
  for (const std::size_t i : mine) {
    const Triangle corners = mesh.cells[i / 4].shape.face(i % 4);
    GlobalIndex twin = -1;
    for (int way = 0; way < 6; ++way) {
      Vec3 shift;
      shift[way / 2] = (way % 2 == 0 ? 1 : -1) * (bounds.high - bounds.low)[way / 2];
      const double key = key_of(corners[0] + shift);
      for (auto other = std::ranges::lower_bound(all, key - tolerance, {}, &Periodic::key);
           other != all.end() && other->key <= key + tolerance; ++other) {
        const auto near = [&](Vec3 a, Vec3 b) { return norm(a + shift - b) <= tolerance; };
        if (std::ranges::equal(corners, other->corners, near)) twin = other->side;
      }
    }
    mesh.cells[i / 4].sides[i % 4].opposite = twin;
    if (twin >= 0) continue;
    single.add([&] {
      return formatted("{}: the periodic face at {} has no twin across the mesh", mesh.name,
                       to_string(centre_of(corners)));
    });
  }
  single.refuse(comm,
                "list both surfaces as periodic, and mesh them alike (Gmsh: Periodic Surface)");
}

/// Those of the cells' sides, and then those of the tagged faces.
std::vector<FaceRecord> face_records(const RawMesh& mesh, const std::map<int, FaceKind>& kinds) {
  const std::size_t sides = 4 * mesh.cells.size();
  auto records = large_vector<FaceRecord>("the mesh's faces", sides + mesh.faces.size());
  for_each_item_on_host(mesh.cells.size(), [&](std::size_t i) {
    const Cell& cell = mesh.cells[i];
    const bool positive = cell.shape.signed_volume() > 0;
    for (int f = 0; f < 4; ++f) {
      records[4 * i + f] = {hash_of(cell.shape.face(f)), 4 * cell.id + f, 0, FaceKind::untagged,
                            positive == (f % 2 == 1)};
    }
  });
  for_each_item_on_host(mesh.faces.size(), [&](std::size_t i) {
    TaggedFace face = mesh.faces[i];
    std::ranges::sort(face.corners, comes_before);
    records[sides + i] = {hash_of(face.corners), -1, face.group, kinds.at(face.group), false};
  });
  return records;
}

}  // namespace

void order_corners(const Communicator& comm, RawMesh& mesh) {
  const auto order = [&](std::size_t i, ErrorTally& flat) {
    Cell& cell = mesh.cells[i];
    if (cell.shape.thickness() > 1e-7 * cell.shape.mean_edge()) {
      std::ranges::sort(cell.shape.corners, comes_before);
    } else {
      flat.add([&] { return formatted("{}: {} is flat", mesh.name, cell.name()); });
    }
  };
  ErrorTally::among(mesh.cells.size(), order).refuse(comm, "repair or optimise the mesh there");
}

std::set<int> absorbing_groups(const Communicator& comm, const RawMesh& mesh,
                               const Boundaries& boundaries) {
  std::set<int> groups;
  for (const auto& [group, kind] : kinds_of_groups(comm, mesh, boundaries)) {
    if (kind == FaceKind::absorbing) groups.insert(group);
  }
  return groups;
}

void connect(const Communicator& comm, RawMesh& mesh, const Boundaries& boundaries,
             const std::vector<int>& faults) {
  order_corners(comm, mesh);
  std::map<int, FaceKind> kinds = kinds_of_groups(comm, mesh, boundaries);
  for (const int group : faults) kinds[group] = FaceKind::fault;
  const std::vector<FaceMatch> matches = ask_together(
      comm, face_records(mesh, kinds),
      [&](const FaceRecord& record) { return record.hash[1] % comm.size(); }, match_faces);

  constexpr const char* problems[] = {
      "", "is shared by more than two elements", "has two elements on the same side",
      "lies inside the mesh but is tagged as a boundary", "is tagged as two kinds of boundary"};
  ErrorTally broken;
  ErrorTally untagged;
  std::vector<std::size_t> periodic;
  for (std::size_t i = 0; i < 4 * mesh.cells.size(); ++i) {
    Cell& cell = mesh.cells[i / 4];
    const FaceMatch& match = matches[i];
    const auto describe = [&](std::string_view problem) {
      return formatted("{}: the face at {} of element {}{} {}", mesh.name,
                       to_string(centre_of(cell.shape.face(i % 4))), cell.label,
                       match.group == 0
                           ? ""
                           : ", in surface " + describe_groups({match.group}, mesh.surfaces) + ",",
                       problem);
    };
    cell.sides[i % 4].opposite =
        match.kind == FaceKind::absorbing ? Side::absorbing : match.opposite;
    if (match.fault != FaceFault::none) {
      broken.add([&] { return describe(problems[static_cast<int>(match.fault)]); });
    } else if (match.kind == FaceKind::periodic) {
      periodic.push_back(i);
    } else if (match.kind == FaceKind::fault && match.opposite >= 0) {
      // In the matched layer a fault is welded.
      const auto number = 1 + (std::ranges::lower_bound(faults, match.group) - faults.begin());
      cell.sides[i % 4].fault = static_cast<std::int16_t>(cell.in_layer() ? 0 : number);
    } else if ((match.kind == FaceKind::untagged || match.kind == FaceKind::fault) &&
               match.opposite < 0) {
      untagged.add([&] { return describe("is an outer face with no boundary condition"); });
    }
  }
  broken.refuse(comm, "repair the mesh there");
  untagged.refuse(comm,
                  "put it in a surface that [mesh] lists as free_surface, absorbing or periodic, "
                  "or, if two volumes meet there, mesh them with shared faces");
  if (comm.any(!periodic.empty())) pair_periodic_sides(comm, mesh, periodic);
}

}  // namespace seiche::wave
