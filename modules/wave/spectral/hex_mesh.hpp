// The bricks of a meshed box as spectral elements. Each rank owns a block of whole columns.
#pragma once

#include "core/layout/block_decomposition.hpp"
#include "modules/wave/method/discretization.hpp"
#include "modules/wave/spectral/lobatto.hpp"

namespace seiche::wave::spectral {

/// An element's place along x, y and z, from 0.
using Brick = std::array<int, 3>;

/// A block of elements, numbered along x first, then along z, and then along y.
struct Block {
  Brick first = {};
  Brick size = {};

  GlobalIndex count() const { return GlobalIndex{size[0]} * size[1] * size[2]; }
  bool contains(const Brick& brick) const;
  GlobalIndex number(const Brick& b) const {
    return (GlobalIndex{b[1] - first[1]} * size[2] + b[2] - first[2]) * size[0] + b[0] - first[0];
  }
  Brick brick(GlobalIndex number) const {
    return {first[0] + static_cast<int>(number % size[0]),
            first[1] + static_cast<int>(number / size[0] / size[2]),
            first[2] + static_cast<int>(number / size[0] % size[2])};
  }
  Block overlap(const Block& other) const;
  /// With one more element on each side.
  Block widened() const;
};

/// An element has upright sides, and z is linear along each vertical line of its nodes.
struct Shape {
  /// The derivatives of the first two reference coordinates along x and y.
  std::array<double, 2> scale;
  /// By line: the derivative of the third along z, and the slopes of the bottom and of the top.
  std::array<double, face_nodes> z_scale;
  std::array<std::array<std::array<double, face_nodes>, 2>, 2> slopes;  // (axis, end, line)

  /// Of the surface of nodes that passes through this one.
  double slope(int axis, int node) const {
    const int line = node / edge_nodes;
    return std::lerp(slopes[axis][0][line], slopes[axis][1][line],
                     (1 + lobatto_point(node % edge_nodes)) / 2);
  }
  /// The node's share of the element's volume.
  double volume(int node) const {
    return node_weight(node) / (scale[0] * scale[1] * z_scale[node / edge_nodes]);
  }
};

/// A point of the mesh.
struct Place {
  Brick brick;
  /// From -1 to 1 within the element.
  std::array<double, 3> at;
};

class HexMesh {
 public:
  /// Collective. Samples the materials at the nodes, and chooses the attenuation.
  HexMesh(const Communicator& comm, const Problem& problem, MeshedBox box, const Monitor& monitor);

  const Communicator& comm() const { return comm_; }
  const MeshedBox& box() const { return box_; }
  const Attenuation& attenuation() const { return attenuation_; }
  /// Whether any horizon is not level.
  bool curved() const { return curved_; }

  /// All elements, and those of the user's box, which the matched layer surrounds.
  const Block& all() const { return all_; }
  const Block& inner() const { return inner_; }
  /// This rank's, and those among them that are inner.
  const Block& owned() const { return owned_; }
  Block owned_inner() const { return owned_.overlap(inner_); }
  /// What each of so many ranks would own. Throws InputError if one would have nothing.
  BlockDecomposition divide(int ranks) const;
  Block owned_by(const BlockDecomposition& parts, int rank) const;

  /// A node's x, y or flat height.
  double coordinate(int axis, int brick, int node) const;
  Vec3 position(const Brick& brick, int node) const;
  Vec3 position(const Place& place) const;
  /// The parts of a vertical line that its nodes stand for: those that their weights cover.
  std::array<Segment, edge_nodes> segments(const Brick& brick, int line) const;
  Shape shape(const Brick& brick) const;
  std::string name(const Brick& brick) const;
  /// Of the user's box, with its topography.
  Bounds bounds() const;
  /// Within the user's box.
  std::optional<Place> locate(const Vec3& point) const;
  /// The top of the user's box above or below a point.
  std::optional<Place> top_at(const Vec3& point) const;

  /// The next three are for owned elements.
  Material material(const Brick& brick, int node) const;
  std::array<Attenuation::Medium, element_nodes> media(const Brick& brick) const;
  /// Gives each element's material of lowest Q.
  ElementMaterials lossiest_materials() const;
  /// Collective.
  double slowest_speed() const;
  std::uint32_t checksum() const;
  /// What the host holds for so many elements.
  double host_bytes(GlobalIndex elements) const;

 private:
  /// Half the size of a Material, which matters for a hundred million nodes.
  using NodeMaterial = std::array<float, 5>;

  std::vector<Vec3> node_columns() const;
  void sample_materials(const Problem& problem);
  /// Of a horizontal plane between bricks.
  double height(const Brick& brick, int line, int plane) const;
  double height(const Place& place, int plane) const;

  Communicator comm_;
  MeshedBox box_;
  Block all_;
  Block inner_;
  Block owned_;
  bool curved_;
  Relief relief_;
  /// The elements whose materials are kept: in a level box, one column stands for all.
  Block sampled_;
  std::vector<NodeMaterial> materials_;
  std::vector<Material> lossiest_;
  Attenuation attenuation_;
};

/// The step that no element's fastest vibration outruns, and the element that sets it.
struct StableStep {
  double seconds = 0;
  Brick set_by = {};
};

/// Collective. The same on any number of ranks.
StableStep stable_step(const HexMesh& mesh);

}  // namespace seiche::wave::spectral
