#include "modules/wave/method/mesh.hpp"

#include "core/base/text.hpp"
#include "core/parallel/routing.hpp"

namespace seiche::wave {
namespace {

/// `what` names the lists, of elements or of faces.
template <std::size_t Corners>
void require_known_vertices(std::span<const std::array<GlobalIndex, Corners>> lists,
                            GlobalIndex vertices, const char* what) {
  for (std::size_t i = 0; i < lists.size(); ++i) {
    for (const GlobalIndex vertex : lists[i]) {
      if (vertex >= 0 && vertex < vertices) continue;
      throw InputError("the mesh: {} {} has vertex {}, but vertices count from 0 to {}", what, i,
                       vertex, vertices - 1);
    }
  }
}

}  // namespace

RawMesh mesh_from_arrays(const Communicator& comm, const Tetrahedra& whole) {
  const GlobalIndex total = std::ssize(whole.elements);
  if (total == 0) throw InputError("the mesh has no tetrahedra");
  if ((!whole.volumes.empty() && std::ssize(whole.volumes) != total) ||
      whole.surfaces.size() != whole.faces.size()) {
    throw InputError("the mesh: give one volume for each element, and one surface for each face");
  }
  require_known_vertices(whole.elements, std::ssize(whole.vertices), "element");
  require_known_vertices(whole.faces, std::ssize(whole.vertices), "face");

  const auto position = [&](GlobalIndex vertex) { return whole.vertices[vertex]; };
  const BlockCyclic initial{comm.size()};
  RawMesh mesh{.name = "the mesh",
               .cells = make_cells(comm, initial.share_of(comm.rank(), total)),
               .surfaces = whole.surface_names,
               .volumes = whole.volume_names};
  for_each_item_on_host(mesh.cells.size(), [&](std::size_t i) {
    const GlobalIndex id = initial.id_at(comm.rank(), static_cast<GlobalIndex>(i));
    mesh.cells[i] = {
        .id = id, .label = id, .volume = whole.volumes.empty() ? 1 : whole.volumes[id]};
    std::ranges::transform(whole.elements[id], mesh.cells[i].shape.corners.begin(), position);
  });
  for (std::size_t i = comm.rank(); i < whole.faces.size(); i += comm.size()) {
    mesh.faces.push_back({.group = whole.surfaces[i]});
    std::ranges::transform(whole.faces[i], mesh.faces.back().corners.begin(), position);
  }
  return mesh;
}

bool names_group(const std::vector<std::string>& words, int group, const GroupNames& names) {
  const auto name = names.find(group);
  return std::ranges::any_of(words, [&](const std::string& word) {
    return parse_integer(word) == group ||
           (name != names.end() && to_lower(name->second) == to_lower(word));
  });
}

std::optional<std::string> unknown_group(const std::vector<std::string>& words,
                                         const std::set<int>& groups, const GroupNames& names) {
  for (const std::string& word : words) {
    const auto named = [&](int group) { return names_group({word}, group, names); };
    if (std::ranges::none_of(groups, named)) return word;
  }
  return std::nullopt;
}

std::string describe_groups(const std::set<int>& groups, const GroupNames& names) {
  std::vector<std::string> texts(groups.size());
  std::ranges::transform(groups, texts.begin(), [&](int group) {
    return names.contains(group) ? formatted("{} ('{}')", group, names.at(group))
                                 : std::to_string(group);
  });
  return join(texts);
}

std::vector<Cell> make_cells(const Communicator& comm, std::size_t count) {
  std::vector<Cell> cells;
  collectively(comm, [&] { cells = large_vector<Cell>("the mesh", count); });
  return cells;
}

void add_cells(const Communicator& comm, RawMesh& mesh, std::vector<Cell> cells) {
  const BlockCyclic initial{comm.size()};
  cells = route(comm, std::move(cells), [&](const Cell& cell) { return initial.rank_of(cell.id); });
  std::vector<Cell> all = make_cells(comm, mesh.cells.size() + cells.size());
  for (const std::vector<Cell>* part : {&mesh.cells, &cells}) {
    for_each_item_on_host(
        part->size(), [&](std::size_t i) { all[initial.place_of((*part)[i].id)] = (*part)[i]; });
  }
  mesh.cells = std::move(all);
}

std::vector<GlobalIndex> ids_of(std::span<const Cell> cells) {
  std::vector<GlobalIndex> ids(cells.size());
  std::ranges::transform(cells, ids.begin(), &Cell::id);
  return ids;
}

Bounds bounds_of(const Communicator& comm, std::span<const Cell> cells) {
  std::vector<Bounds> runs(ceil_div(cells.size(), items_per_run));
  for_each_run_on_host(cells.size(), [&](std::size_t begin, std::size_t end) {
    Bounds run;
    for (std::size_t i = begin; i < end; ++i) run.include(cells[i].shape.bounds());
    runs[begin / items_per_run] = run;
  });
  Bounds bounds;
  for (const Bounds& run : runs) bounds.include(run);
  for (int axis = 0; axis < 3; ++axis) {
    bounds.low[axis] = comm.min(bounds.low[axis]);
    bounds.high[axis] = comm.max(bounds.high[axis]);
  }
  return bounds;
}

}  // namespace seiche::wave
