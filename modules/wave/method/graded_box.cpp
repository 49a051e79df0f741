// Cuts the bricks of a tree into tetrahedra. Where two bricks meet in a rectangle, their centres
// and each edge of it make one, which among equal cubes gives the body-centred cubic mesh. On
// horizons and walls, or where it gives thicker elements, the rectangle is cut into triangles
// instead, and these are joined to each centre.
#include <atomic>
#include <numeric>
#include <utility>

#include "modules/wave/method/brick_tree.hpp"
#include "modules/wave/method/mesh.hpp"

namespace seiche::wave {
namespace {

using Brick = BrickTree::Brick;

using Vertex = Brick;
using Facet = std::array<Vertex, 3>;
using Element = BrickTree::Element;

Vertex vertex_at(const BrickTree::Place& place) { return {place, place}; }

/// One brick's elements, and its faces on the walls.
class BrickCutter {
 public:
  BrickCutter(const BrickTree& tree, const Brick& brick)
      : tree_(tree), brick_(brick), around_(tree.touching(brick)) {
    for (int side = 0; side < 6; ++side) cut_side(side / 2, side % 2 == 1);
    // Thin bricks are better off without a centre.
    if (!is_thin(brick) || elements.size() != 12) return;
    elements.clear();
    for (const auto& path : brick_paths) {
      BrickTree::Place place = brick.low;
      Element& element = elements.emplace_back(Element{vertex_at(place)});
      for (int corner = 1; corner < 4; ++corner) {
        place[path[corner - 1]] = brick.high[path[corner - 1]];
        element[corner] = vertex_at(place);
      }
    }
  }

  Tetrahedron flat_shape(const Element& element) const {
    Tetrahedron shape;
    for (int c = 0; c < 4; ++c)
      shape.corners[c] = 0.5 * (tree_.position(element[c].low) + tree_.position(element[c].high));
    return shape;
  }

  std::vector<Element> elements;
  std::vector<std::pair<Facet, int>> walls;

 private:
  bool is_thin(const Brick& brick) const {
    const Vec3 edges = tree_.position(brick.high) - tree_.position(brick.low);
    return 1.7 * edges.z < std::min(edges.x, edges.y);
  }

  void cut_side(int axis, bool upper) {
    const int plane = (upper ? brick_.high : brick_.low)[axis];
    Brick side = brick_;
    side.low[axis] = side.high[axis] = plane;
    if (plane == 0 || plane + 1 == std::ssize(tree_.planes(axis))) {
      for (const Facet& facet : triangles(side, outline(side, axis), brick_, brick_)) {
        elements.push_back({facet[0], facet[1], facet[2], brick_});
        walls.emplace_back(facet, 1 + 2 * axis + (upper ? 1 : 0));
      }
      return;
    }
    for (const Brick& other : around_) {
      Brick shared = side;
      bool has_area = (upper ? other.low : other.high)[axis] == plane;
      for (const int along : {(axis + 1) % 3, (axis + 2) % 3}) {
        shared.low[along] = std::max(side.low[along], other.low[along]);
        shared.high[along] = std::min(side.high[along], other.high[along]);
        has_area = has_area && shared.low[along] < shared.high[along];
      }
      if (has_area)
        cut_between(shared, axis, upper ? brick_ : other, upper ? other : brick_, upper);
    }
  }

  /// The corners of all bricks that lie on a rectangle's edges, in order from its lowest.
  std::vector<Vertex> outline(const Brick& rectangle, int axis) const {
    std::vector<Vertex> ring;
    BrickTree::Place at = rectangle.low;
    for (int edge = 0; edge < 4; ++edge) {
      const int along = (axis + 1 + edge % 2) % 3;
      const int sign = edge < 2 ? 1 : -1;
      const int end = (edge < 2 ? rectangle.high : rectangle.low)[along];
      while (at[along] != end) {
        ring.push_back(vertex_at(at));
        int next = end;
        for (const Brick& other : around_) {
          const auto spans = [&](int a) { return other.low[a] <= at[a] && at[a] <= other.high[a]; };
          const int stop = (edge < 2 ? other.high : other.low)[along];
          if (sign * stop > sign * at[along] && sign * stop < sign * next && spans(0) && spans(1) &&
              spans(2))
            next = stop;
        }
        at[along] = next;
      }
    }
    return ring;
  }

  double thinnest(const std::vector<Facet>& facets, const Brick& one, const Brick& other) const {
    double least = Bounds::far;
    for (const auto& [a, b, c] : facets) {
      least = std::min({least, flat_shape({a, b, c, one}).thickness(),
                        flat_shape({a, b, c, other}).thickness()});
    }
    return least;
  }

  /// Of a rectangle between these bricks.
  std::vector<Facet> triangles(const Brick& rectangle, const std::vector<Vertex>& ring,
                               const Brick& lower, const Brick& upper) const {
    std::vector<Facet> facets;
    if (ring.size() > 4) {
      for (std::size_t i = 0; i < ring.size(); ++i)
        facets.push_back({ring[i], ring[(i + 1) % ring.size()], rectangle});
      return facets;
    }
    facets = {{ring[0], ring[1], ring[2]}, {ring[0], ring[2], ring[3]}};
    if (is_thin(lower) || is_thin(upper)) return facets;
    const std::vector<Facet> across = {{ring[1], ring[2], ring[3]}, {ring[1], ring[3], ring[0]}};
    return thinnest(across, lower, upper) > 1.01 * thinnest(facets, lower, upper) ? across : facets;
  }

  /// Both bricks come to the same choice. What joins their centres belongs to the lower one.
  void cut_between(const Brick& rectangle, int axis, const Brick& lower, const Brick& upper,
                   bool is_lower) {
    const std::vector<Vertex> ring = outline(rectangle, axis);
    const std::vector<Facet> facets = triangles(rectangle, ring, lower, upper);
    std::vector<Element> joining;
    double least = Bounds::far;
    for (std::size_t i = 0; i < ring.size(); ++i) {
      const Tetrahedron shape = flat_shape(
          joining.emplace_back(Element{lower, ring[i], ring[(i + 1) % ring.size()], upper}));
      least = std::min(least, shape.signed_volume() > 0 ? shape.thickness() : 0);
    }
    const bool divided =
        (axis == 2 && tree_.is_horizon(rectangle.low[2])) || is_thin(lower) || is_thin(upper);
    if (divided || !(least > 0.9 * thinnest(facets, lower, upper))) {
      for (const auto& [a, b, c] : facets) elements.push_back({a, b, c, brick_});
    } else if (is_lower) {
      elements.insert(elements.end(), joining.begin(), joining.end());
    }
  }

  const BrickTree& tree_;
  Brick brick_;
  std::vector<Brick> around_;
};

/// The true places of a tree's vertices.
class Draping {
 public:
  /// Collective.
  Draping(const Communicator& comm, const MeshedBox& box, const BrickTree& tree) : tree_(tree) {
    if (!box.has_relief()) return;
    for (const Brick& brick : tree.bricks()) {
      for (const int i : {brick.low[0], brick.high[0]})
        columns_.insert(columns_.end(), {{i, brick.low[1]}, {i, brick.high[1]}});
    }
    std::ranges::sort(columns_);
    columns_.erase(std::unique(columns_.begin(), columns_.end()), columns_.end());
    std::vector<Vec3> places;
    for (const auto& [i, j] : columns_) places.push_back(tree.position({i, j, 0}));
    relief_.emplace(comm, box, std::move(places));
  }

  Vec3 operator()(const Vertex& vertex) const {
    Vec3 place = 0.5 * (tree_.position(vertex.low) + tree_.position(vertex.high));
    if (!relief_) return place;
    const auto along_y = [&](int i) {
      return height(i, vertex.low[1], place.z) + height(i, vertex.high[1], place.z);
    };
    place.z = 0.25 * (along_y(vertex.low[0]) + along_y(vertex.high[0]));
    return place;
  }

  /// A brick's true height over its flat one.
  double stretching(const Brick& brick) const {
    Brick bottom = brick;
    Brick top = brick;
    bottom.high[2] = brick.low[2];
    top.low[2] = brick.high[2];
    return ((*this)(top).z - (*this)(bottom).z) /
           (tree_.position(top.low).z - tree_.position(brick.low).z);
  }

 private:
  double height(int i, int j, double flat_z) const {
    return relief_->height(std::ranges::lower_bound(columns_, std::pair(i, j)) - columns_.begin(),
                           flat_z);
  }

  const BrickTree& tree_;
  std::vector<std::pair<int, int>> columns_;
  std::optional<Relief> relief_;
};

}  // namespace

std::vector<Element> elements_of(const BrickTree& tree, const Brick& brick) {
  return BrickCutter(tree, brick).elements;
}

std::optional<RawMesh> make_graded_mesh(const Communicator& comm, const MeshedBox& box) {
  std::optional<BrickTree> tree;
  collectively(comm, [&] { tree.emplace(box, comm.size()); });
  const Draping draping(comm, box, *tree);
  const IndexRange share = even_share(std::ssize(tree->bricks()), comm.size(), comm.rank());

  struct Piece {
    std::vector<std::pair<Tetrahedron, int>> cells;  // with their volumes
    std::vector<TaggedFace> faces;
  };
  constexpr GlobalIndex bricks_in_piece = 256;
  std::vector<Piece> pieces(ceil_div(share.size(), bricks_in_piece));
  std::atomic crushed = false;
  for_each_on_host(std::ssize(pieces), [&](std::int64_t p) {
    const GlobalIndex first = share.begin + p * bricks_in_piece;
    for (GlobalIndex b = first; b < std::min(first + bricks_in_piece, share.end); ++b) {
      const Brick& brick = tree->bricks()[b];
      const BrickCutter cutter(*tree, brick);
      const int volume =
          box.volume_at(0.5 * (tree->position(brick.low) + tree->position(brick.high)).z);
      const double stretching = draping.stretching(brick);
      for (const Element& element : cutter.elements) {
        Tetrahedron shape;
        std::ranges::transform(element, shape.corners.begin(), std::cref(draping));
        if (shape.signed_volume() / cutter.flat_shape(element).signed_volume() < 0.2 * stretching)
          crushed = true;
        pieces[p].cells.emplace_back(shape, volume);
      }
      for (const auto& [facet, surface] : cutter.walls)
        pieces[p].faces.push_back(
            {{draping(facet[0]), draping(facet[1]), draping(facet[2])}, surface});
    }
  });
  if (comm.any(crushed)) return std::nullopt;

  RawMesh mesh{.name = "the box", .surfaces = box_sides()};
  GlobalIndex count = 0;
  for (const Piece& piece : pieces) count += std::ssize(piece.cells);
  const std::vector<GlobalIndex> counts = comm.concatenate(std::vector{count});
  GlobalIndex id = std::accumulate(counts.begin(), counts.begin() + comm.rank(), GlobalIndex{0});
  std::vector<Cell> cells = make_cells(comm, count);
  auto next = cells.begin();
  for (Piece& piece : pieces) {
    for (const auto& [shape, volume] : std::exchange(piece.cells, {})) {
      *next++ = {.id = id, .label = id, .shape = shape, .volume = volume};
      ++id;
    }
    mesh.faces.insert(mesh.faces.end(), piece.faces.begin(), piece.faces.end());
  }
  add_cells(comm, mesh, std::move(cells));
  return mesh;
}

}  // namespace seiche::wave
