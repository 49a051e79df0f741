#include "modules/wave/box/plane_fault.hpp"

#include <bit>
#include <unordered_map>
#include <utility>

#include "modules/wave/box/plane_cutter.hpp"
#include "modules/wave/box/survey.hpp"
#include "modules/wave/method/brick_tree.hpp"

namespace seiche::wave {
namespace {

/// Along the strike, up the dip and into the hanging wall, from the start of the top edge.
struct FaultFrame {
  explicit FaultFrame(const PlaneFault& fault) {
    const earth::FaultAxes found(fault.strike, fault.dip, 0, {});
    axes = {found.slip, found.across, found.normal};
    for (Vec3& axis : axes) {
      for (int d = 0; d < 3; ++d) axis[d] = std::abs(axis[d]) < 1e-14 ? 0 : axis[d];
    }
    origin = fault.top - fault.length / 2 * axes[0];
    rectangle = {{0, -fault.width, 0}, {fault.length, 0, 0}};
  }

  Vec3 to_box(Vec3 at) const { return origin + at.x * axes[0] + at.y * axes[1] + at.z * axes[2]; }
  Vec3 from_box(Vec3 at) const {
    return {dot(at - origin, axes[0]), dot(at - origin, axes[1]), dot(at - origin, axes[2])};
  }
  Bounds to_box(const Bounds& region) const {
    return around(region, [&](Vec3 at) { return to_box(at); });
  }
  Bounds from_box(const Bounds& region) const {
    return around(region, [&](Vec3 at) { return from_box(at); });
  }

  std::array<Vec3, 3> axes;
  Vec3 origin;
  Bounds rectangle;

 private:
  template <class Map>
  static Bounds around(const Bounds& region, const Map& map) {
    Bounds all;
    for (int corner = 0; corner < 8; ++corner) {
      Vec3 at = region.low;
      for (int axis = 0; axis < 3; ++axis)
        at[axis] = (corner >> axis & 1) != 0 ? region.high[axis] : at[axis];
      all.include(map(at));
    }
    return all;
  }
};

/// The tree's bricks that reach into the box, as tetrahedra with shared nodes.
class FaultLattice {
 public:
  explicit FaultLattice(const MeshedBox& box) : box_(box), frame_(*box.fault) {
    const PlaneFault& fault = *box.fault;
    cells_ = {static_cast<int>(std::ceil(fault.length / fault.spacing - 1e-6)),
              static_cast<int>(std::ceil(fault.width / fault.spacing - 1e-6))};
    step_ = {fault.length / cells_[0], fault.width / cells_[1], 0};
    step_.z = std::min(step_.x, step_.y);
  }

  PlaneCutter mesh(int ranks) {
    const Bounds needed = frame_.from_box(box_.inner);
    double reach = 0;
    for (int axis = 0; axis < 3; ++axis)
      reach = std::max({reach, -needed.low[axis], needed.high[axis]});
    // With room for the nodes that move onto the walls.
    half_ = static_cast<int>(std::bit_ceil(static_cast<unsigned>(1.5 * reach / step_.z) + 1));
    const BrickTree tree(step_, half_, [&](const Bounds& region) { return size_within(region); });
    std::vector<BrickTree::Brick> bricks = tree.bricks();
    std::erase_if(bricks, [&](const BrickTree::Brick& brick) {
      const Bounds region{tree.position(brick.low), tree.position(brick.high)};
      return distance_between(frame_.to_box(region), box_.inner) > region.high.z - region.low.z;
    });
    const double count = 14.0 * static_cast<double>(bricks.size());
    require_host_memory("the mesh", count * (100 + 1.0 * sizeof(Cell) / ranks));
    if (count > 1e9)
      throw InputError("a box with a fault has at most 10^9 elements; widen its spacing");

    std::vector<std::vector<BrickTree::Element>> pieces(bricks.size());
    for_each_item_on_host(bricks.size(),
                          [&](std::size_t b) { pieces[b] = elements_of(tree, bricks[b]); });
    std::vector<PlaneCutter::Element> elements;
    for (std::size_t b = 0; b < bricks.size(); ++b) {
      for (const BrickTree::Element& element : std::exchange(pieces[b], {})) {
        std::ranges::transform(element, elements.emplace_back().begin(),
                               [&](const auto& vertex) { return node_at(vertex, bricks[b]); });
      }
    }
    const auto [strike, dip, normal] = frame_.axes;
    return {std::move(nodes_), std::move(elements), {normal, strike, strike, dip, dip}};
  }

 private:
  double size_within(const Bounds& region) const {
    Bounds inside = frame_.to_box(region);
    const double outside = distance_between(inside, box_.inner);
    for (Vec3* const end : {&inside.low, &inside.high}) {
      for (int axis = 0; axis < 3; ++axis)
        (*end)[axis] = std::clamp((*end)[axis], box_.inner.low[axis], box_.inner.high[axis]);
    }
    return outside +
           std::min(box_.size_within(inside),
                    step_.z + std::log(box_.growth) * distance_between(frame_.rectangle, region));
  }

  int node_at(const BrickTree::Brick& vertex, const BrickTree::Brick& brick) {
    std::array<int, 3> halves{};  // of steps from the origin
    std::uint64_t key = 0;
    for (int axis = 0; axis < 3; ++axis) {
      key = key << 21 | static_cast<std::uint64_t>(vertex.low[axis] + vertex.high[axis]);
      halves[axis] = vertex.low[axis] + vertex.high[axis] - 2 * half_;
    }
    const auto [found, fresh] = numbers_.try_emplace(key, static_cast<int>(nodes_.size()));
    const auto [i, j, k] = halves;
    if (fresh) {
      PlaneCutter::Node node{frame_.to_box(0.5 * Vec3{i * step_.x, j * step_.y, k * step_.z}),
                             Bounds::far};
      node.pinned = k == 0 && i >= 0 && i <= 2 * cells_[0] && j <= 0 && j >= -2 * cells_[1];
      const std::array planes = {true, i == 0, i == 2 * cells_[0], j == 0, j == -2 * cells_[1]};
      for (std::size_t p = 0; p < planes.size() && node.pinned; ++p)
        node.slanting |= planes[p] ? 1 << p : 0;
      nodes_.push_back(node);
    }
    double& size = nodes_[found->second].size;
    size = std::min(size, step_.z * (brick.high[2] - brick.low[2]));
    return found->second;
  }

  const MeshedBox& box_;
  FaultFrame frame_;
  /// Of the fault, along its strike and its dip.
  std::array<int, 2> cells_{};
  Vec3 step_;
  int half_ = 0;
  std::vector<PlaneCutter::Node> nodes_;
  std::unordered_map<std::uint64_t, int> numbers_;
};

/// The wall or the fault that three nodes lie on; zero if none.
int surface_of(const std::array<const PlaneCutter::Node*, 3>& nodes, const Bounds& box) {
  for (int side = 0; side < 6; ++side) {
    const double wall = (side % 2 == 0 ? box.low : box.high)[side / 2];
    if (std::ranges::all_of(nodes,
                            [&](const auto* node) { return node->position[side / 2] == wall; }))
      return side + 1;
  }
  return std::ranges::all_of(nodes, [](const auto* node) { return node->slanting != 0; })
             ? plane_fault_surface
             : 0;
}

}  // namespace

PlaneFault fitted_fault(const Problem& problem, const MeshedBox& box) {
  PlaneFault fault = *std::get<Box>(problem.mesh).fault;
  const auto require = [&](bool holds, const std::string& reason) {
    if (!holds) throw InputError("{}: {}", fault.where, reason);
  };
  require(fault.dip >= 0 && fault.dip <= 90 && std::isfinite(fault.strike + norm(fault.top)),
          "expected a dip from 0 to 90 degrees, and a finite strike and place");
  require(fault.spacing > 0 && 2 * fault.spacing <= std::min(fault.length, fault.width),
          "expected a spacing above zero, and a length and a width of two spacings or more");
  require(box.inner.diagonal() < 5e4 * fault.spacing,
          "the box's diagonal exceeds 50,000 spacings; lengths are in metres");
  require(!box.has_relief(),
          "it needs a box with a flat top and level interfaces; give others a mesh of their own");
  const Vec3 up = FaultFrame(fault).axes[1];
  const double cover = box.inner.high.z - fault.top.z;
  const bool breaks_surface = std::abs(cover) < 0.05 * fault.spacing * up.z;
  if (breaks_surface) fault.top = fault.top + cover / up.z * up;
  require(breaks_surface || cover > 0,
          formatted("its top edge lies at z = {:g}, but the box ends at {:g}", fault.top.z,
                    box.inner.high.z));
  require(!breaks_surface || box.walls[2][1] == Wall::free_surface,
          "it reaches the top of the box, which is no free surface");
  const FaultFrame frame(fault);
  const Bounds extent = frame.to_box(frame.rectangle);
  for (int side = 0; side < 5; ++side) {
    const int axis = side / 2;
    const double room = side % 2 == 0 ? extent.low[axis] - box.inner.low[axis]
                                      : box.inner.high[axis] - extent.high[axis];
    require(box.walls[axis][side % 2] != Wall::periodic, "it needs a box without periodic walls");
    require(
        room >= fault.spacing,
        formatted("it spans {} to {}, and must keep one spacing from the box's {}; enlarge the box",
                  to_string(extent.low), to_string(extent.high), box_sides().at(side + 1)));
  }
  return fault;
}

RawMesh make_faulted_mesh(const Communicator& comm, const MeshedBox& box) {
  using Keep = PlaneCutter::Keep;
  std::optional<PlaneCutter> cutter;
  collectively(comm, [&] {
    cutter = FaultLattice(box).mesh(comm.size());
    for (const int axis : {2, 1, 0}) {
      cutter->cut(axis, box.inner.high[axis], Keep::below);
      cutter->cut(axis, box.inner.low[axis], Keep::above);
    }
    for (std::size_t h = 1; h + 1 < box.horizons.size(); ++h)
      cutter->cut(2, box.horizons[h].z, Keep::both_sides);
    cutter->mend();
  });
  const std::vector<PlaneCutter::Element> elements = cutter->elements();

  RawMesh mesh{.name = "the box", .surfaces = box_sides()};
  mesh.surfaces[plane_fault_surface] = "fault";
  const BlockCyclic initial{comm.size()};
  mesh.cells = make_cells(comm, initial.share_of(comm.rank(), std::ssize(elements)));
  for (GlobalIndex i = 0; i < std::ssize(mesh.cells); ++i) {
    const GlobalIndex id = initial.id_at(comm.rank(), i);
    const Tetrahedron shape = cutter->shape(elements[id]);
    mesh.cells[i] = {
        .id = id, .label = id, .shape = shape, .volume = box.volume_at(shape.centre().z)};
    for (int f = 0; f < 4; ++f) {
      const auto node = [&](int c) { return &cutter->nodes()[elements[id][(f + c) % 4]]; };
      if (const int surface = surface_of({node(1), node(2), node(3)}, box.inner); surface != 0)
        mesh.faces.push_back({shape.face(f), surface});
    }
  }
  return mesh;
}

}  // namespace seiche::wave
