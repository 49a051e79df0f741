#include "modules/wave/spectral/hex_mesh.hpp"

#include "core/base/host_loops.hpp"
#include "core/checkpoint/checksum.hpp"
#include "core/parallel/error_tally.hpp"

namespace seiche::wave::spectral {
namespace {

/// How far outside the box a point may lie, as a part of its element's half width.
constexpr double outside_tolerance = 2e-6;

Block inner_block(const MeshedBox& box) {
  Block block;
  for (int axis = 0; axis < 3; ++axis) {
    block.first[axis] = box.layer[axis][0];
    block.size[axis] = box.bricks(axis) - box.layer[axis][0] - box.layer[axis][1];
  }
  return block;
}

/// Finds a coordinate among the planes of a block's elements along one axis, which plane(i) gives.
template <class Plane>
bool find_along(const Block& block, int axis, const Plane& plane, double value, Place& place) {
  int low = block.first[axis];
  for (int high = low + block.size[axis]; high - low > 1;) {
    const int middle = (low + high) / 2;
    (plane(middle) < value ? low : high) = middle;
  }
  const double at = 2 * (value - plane(low)) / (plane(low + 1) - plane(low)) - 1;
  place.brick[axis] = low;
  place.at[axis] = std::clamp(at, -1.0, 1.0);
  return std::abs(at) <= 1 + outside_tolerance;
}

}  // namespace

bool Block::contains(const Brick& brick) const { return overlap({brick, {1, 1, 1}}).count() > 0; }

Block Block::overlap(const Block& other) const {
  Block both;
  for (int axis = 0; axis < 3; ++axis) {
    both.first[axis] = std::max(first[axis], other.first[axis]);
    const int end = std::min(first[axis] + size[axis], other.first[axis] + other.size[axis]);
    both.size[axis] = std::max(0, end - both.first[axis]);
  }
  return both;
}

Block Block::widened() const {
  return {{first[0] - 1, first[1] - 1, first[2] - 1}, {size[0] + 2, size[1] + 2, size[2] + 2}};
}

HexMesh::HexMesh(const Communicator& comm, const Problem& problem, MeshedBox box,
                 const Monitor& monitor)
    : comm_(comm),
      box_(std::move(box)),
      all_{{}, {box_.bricks(0), box_.bricks(1), box_.bricks(2)}},
      inner_(inner_block(box_)),
      owned_(owned_by(divide(comm.size()), comm.rank())),
      curved_(std::ranges::any_of(
          box_.horizons, [](const Horizon& horizon) { return horizon.height != nullptr; })),
      relief_(comm, box_, node_columns()),
      sampled_(box_.level ? Block{{inner_.first[0], inner_.first[1], 0}, {1, 1, all_.size[2]}}
                          : owned_) {
  sample_materials(problem);
  attenuation_ = choose_attenuation(comm, problem, lossiest_materials(), monitor);
}

BlockDecomposition HexMesh::divide(int ranks) const {
  return {{{all_.size[0], all_.size[1], all_.size[2]}}, ranks};
}

Block HexMesh::owned_by(const BlockDecomposition& parts, int rank) const {
  const auto columns = parts.block(rank);
  return {{columns.low.i, columns.low.j, 0}, {columns.size().i, columns.size().j, all_.size[2]}};
}

double HexMesh::coordinate(int axis, int brick, int node) const {
  const std::vector<double>& planes = box_.planes[axis];
  return node == 0 ? planes[brick]
                   : std::lerp(planes[brick], planes[brick + 1], (1 + lobatto_point(node)) / 2);
}

std::vector<Vec3> HexMesh::node_columns() const {
  std::vector<Vec3> columns;
  for (int j = 0; curved_ && j <= degree * all_.size[1]; ++j) {
    for (int i = 0; i <= degree * all_.size[0]; ++i)
      columns.push_back(
          {coordinate(0, i / degree, i % degree), coordinate(1, j / degree, j % degree), 0});
  }
  return columns;
}

double HexMesh::height(const Brick& brick, int line, int plane) const {
  if (!curved_) return box_.planes[2][plane];
  const std::size_t i = degree * brick[0] + line % edge_nodes;
  const std::size_t j = degree * brick[1] + line / edge_nodes;
  return relief_.height(j * (degree * all_.size[0] + 1) + i, box_.planes[2][plane]);
}

double HexMesh::height(const Place& place, int plane) const {
  if (!curved_) return box_.planes[2][plane];
  const EdgeValues along_x = lagrange_values(place.at[0]);
  const EdgeValues along_y = lagrange_values(place.at[1]);
  double sum = 0;
  for (int line = 0; line < face_nodes; ++line)
    sum +=
        along_x[line % edge_nodes] * along_y[line / edge_nodes] * height(place.brick, line, plane);
  return sum;
}

Vec3 HexMesh::position(const Brick& brick, int node) const {
  const int line = node / edge_nodes;
  return {coordinate(0, brick[0], node_index(node, 0)),
          coordinate(1, brick[1], node_index(node, 1)),
          std::lerp(height(brick, line, brick[2]), height(brick, line, brick[2] + 1),
                    (1 + lobatto_point(node_index(node, 2))) / 2)};
}

Vec3 HexMesh::position(const Place& place) const {
  Vec3 point;
  for (int axis = 0; axis < 3; ++axis) {
    const auto plane = [&](int i) { return axis == 2 ? height(place, i) : box_.planes[axis][i]; };
    point[axis] =
        std::lerp(plane(place.brick[axis]), plane(place.brick[axis] + 1), (1 + place.at[axis]) / 2);
  }
  return point;
}

std::array<Segment, edge_nodes> HexMesh::segments(const Brick& brick, int line) const {
  const Vec3 low = position(brick, line * edge_nodes);
  const double high = height(brick, line, brick[2] + 1);
  const int volume = box_.volume_at(coordinate(2, brick[2], degree / 2));
  std::array<Segment, edge_nodes> parts;
  double below = 0;
  for (int k = 0; k < edge_nodes; ++k) {
    const double above = k == degree ? 1 : below + lobatto_weight(k) / 2;
    parts[k] = {low.x, low.y, std::lerp(low.z, high, below), std::lerp(low.z, high, above), volume};
    below = above;
  }
  return parts;
}

Shape HexMesh::shape(const Brick& brick) const {
  Shape shape{};
  for (const int axis : {0, 1})
    shape.scale[axis] = 2 / (box_.planes[axis][brick[axis] + 1] - box_.planes[axis][brick[axis]]);
  std::array<std::array<double, face_nodes>, 2> ends;
  for (int line = 0; line < face_nodes; ++line) {
    for (const int end : {0, 1}) ends[end][line] = height(brick, line, brick[2] + end);
    shape.z_scale[line] = 2 / (ends[1][line] - ends[0][line]);
  }
  for (int line = 0; curved_ && line < face_nodes; ++line) {
    for (const int axis : {0, 1}) {
      const int stride = node_stride(axis) / edge_nodes;
      const int i = line / stride % edge_nodes;
      for (int j = 0; j < edge_nodes; ++j) {
        for (const int end : {0, 1}) {
          shape.slopes[axis][end][line] += shape.scale[axis] * lobatto_slope(i, j) *
                                           (ends[end][line + (j - i) * stride] - ends[end][line]);
        }
      }
    }
  }
  return shape;
}

std::string HexMesh::name(const Brick& brick) const {
  return formatted("the element at {}", to_string(position(brick, element_nodes / 2)));
}

Bounds HexMesh::bounds() const {
  Bounds bounds = box_.inner;
  if (!curved_) return bounds;
  bounds.high.z = -Bounds::far;
  const Block columns{inner_.first, {inner_.size[0], inner_.size[1], 1}};
  for (GlobalIndex c = 0; c < columns.count(); ++c) {
    for (int line = 0; line < face_nodes; ++line)
      bounds.high.z =
          std::max(bounds.high.z, height(columns.brick(c), line, inner_.first[2] + inner_.size[2]));
  }
  return bounds;
}

std::optional<Place> HexMesh::top_at(const Vec3& point) const {
  Place place{{0, 0, inner_.first[2] + inner_.size[2] - 1}, {0, 0, 1}};
  for (const int axis : {0, 1}) {
    const auto plane = [&](int i) { return box_.planes[axis][i]; };
    if (!find_along(inner_, axis, plane, point[axis], place)) return {};
  }
  return place;
}

std::optional<Place> HexMesh::locate(const Vec3& point) const {
  const std::optional<Place> top = top_at(point);
  if (!top) return {};
  Place place = *top;
  const auto plane = [&](int i) { return height(*top, i); };
  return find_along(inner_, 2, plane, point.z, place) ? std::optional(place) : std::nullopt;
}

void HexMesh::sample_materials(const Problem& problem) {
  constexpr GlobalIndex batch = 1 << 15;  // elements
  collectively(comm_, [&] {
    materials_ = large_vector<NodeMaterial>("the materials", sampled_.count() * element_nodes);
  });
  lossiest_.resize(sampled_.count());
  std::vector<Segment> pieces;
  for (GlobalIndex first = 0, end = comm_.max(sampled_.count()); first < end; first += batch) {
    const GlobalIndex count = std::clamp<GlobalIndex>(sampled_.count() - first, 0, batch);
    pieces.resize(count * element_nodes);
    for_each_item_on_host(count * face_nodes, [&](std::size_t item) {
      const Brick brick = sampled_.brick(first + static_cast<GlobalIndex>(item) / face_nodes);
      std::ranges::copy(segments(brick, static_cast<int>(item % face_nodes)),
                        &pieces[item * edge_nodes]);
    });
    const std::vector<Material> found = materials_along(comm_, problem, box_, pieces);
    const auto keep = [&](std::size_t e, ErrorTally& fluid) {
      Material& lossiest = lossiest_[first + e] = found[e * element_nodes];
      for (std::size_t i = e * element_nodes; i < (e + 1) * element_nodes; ++i) {
        const Material& m = found[i];
        materials_[first * element_nodes + i] = {
            static_cast<float>(m.vp), static_cast<float>(m.vs), static_cast<float>(m.density),
            static_cast<float>(m.qp), static_cast<float>(m.qs)};
        if (m.is_fluid() || std::min(m.qp, m.qs) < std::min(lossiest.qp, lossiest.qs)) lossiest = m;
        if (m.is_fluid()) break;
      }
      if (!lossiest.is_fluid()) return;
      fluid.add([&] {
        return formatted("{}: {} holds water, which spectral elements cannot",
                         problem.where("method"),
                         name(sampled_.brick(first + static_cast<GlobalIndex>(e))));
      });
    };
    ErrorTally::among(count, keep).refuse(comm_, "set method = \"ader_dg\"");
  }
}

Material HexMesh::material(const Brick& brick, int node) const {
  const NodeMaterial& m =
      materials_[(box_.level ? brick[2] : sampled_.number(brick)) * element_nodes + node];
  return {m[0], m[1], m[2], m[3], m[4]};
}

std::array<Attenuation::Medium, element_nodes> HexMesh::media(const Brick& brick) const {
  std::array<Attenuation::Medium, element_nodes> media;
  for (int node = 0; node < element_nodes; ++node) {
    // Fitting a Q is slow, and most nodes are like the one below or beside them.
    const Material here = material(brick, node);
    const int earlier = node - (node < edge_nodes ? 1 : edge_nodes);
    media[node] = attenuation_.mechanisms() > 0 && node > 0 && here == material(brick, earlier)
                      ? media[earlier]
                      : attenuation_.medium(here);
  }
  return media;
}

ElementMaterials HexMesh::lossiest_materials() const {
  // All ranks hold the column of a level box, which counts once.
  return {box_.level && !comm_.is_root() ? 0 : lossiest_.size(),
          [this](std::size_t e) { return lossiest_[e]; },
          [this](std::size_t e) { return name(sampled_.brick(static_cast<GlobalIndex>(e))); }};
}

double HexMesh::slowest_speed() const {
  return comm_.min(std::ranges::min(materials_, {}, [](const NodeMaterial& m) { return m[1]; })[1]);
}

std::uint32_t HexMesh::checksum() const {
  std::vector<double> sums(sampled_.count());
  for_each_item_on_host(sums.size(), [&](std::size_t e) {
    Checksum sum;
    sum.add({reinterpret_cast<const char*>(&materials_[e * element_nodes]),
             element_nodes * sizeof(NodeMaterial)});
    sums[e] = sum.add(shape(sampled_.brick(static_cast<GlobalIndex>(e))).z_scale).value();
  });
  RowChecksum checksum;
  for (GlobalIndex e = 0; e < std::ssize(sums) && (!box_.level || comm_.is_root()); ++e)
    checksum.add(all_.number(sampled_.brick(e)), std::span(&sums[e], 1));
  for (int axis = 0; axis < 3 && comm_.is_root(); ++axis) {
    std::vector<double> row = box_.planes[axis];
    row.insert(row.end(), box_.layer[axis].begin(), box_.layer[axis].end());
    checksum.add(all_.count() + axis, row);
  }
  return checksum.over_ranks(comm_);
}

double HexMesh::host_bytes(GlobalIndex elements) const {
  const double each = element_nodes * sizeof(NodeMaterial) + sizeof(Material);
  return static_cast<double>(box_.level ? sampled_.count() : elements) * each;
}

}  // namespace seiche::wave::spectral
