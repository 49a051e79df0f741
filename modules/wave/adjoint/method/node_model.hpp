// A gridded model as a material rule, and the transpose of its way into a mesh.
#pragma once

#include "modules/wave/adjoint/method/scheme.hpp"

namespace seiche::wave::adjoint {

/// In the order of Derivatives.
inline constexpr std::array properties = {&Material::vp, &Material::vs, &Material::density};

class NodeModel {
 public:
  /// A point among the nodes.
  struct Place {
    std::int32_t corner;
    std::array<float, 3> shares;
  };

  /// Refuses a grid of a wrong shape.
  explicit NodeModel(GriddedModel grid);

  const GriddedModel& grid() const { return grid_; }
  void set_nodes(std::vector<Material> nodes) { grid_.nodes = std::move(nodes); }

  /// Makes the rule sample this object, which must outlive it. A model that the rule had still
  /// refuses the points that it does not cover.
  void serve(MaterialRule& rule);
  /// Collective. Samples that rule, which may have been turned and hung from the ground since, and
  /// tells where the points have ended up.
  std::vector<Material> trace(const Communicator& comm, const MaterialRule& rule,
                              const std::vector<Vec3>& points, std::vector<Place>& places);

  /// Calls visit(node, weight) for those with a weight.
  template <class Visit>
  void for_each_corner(const Place& place, const Visit& visit) const {
    const std::size_t row = grid_.axes[0].size();
    const std::size_t level = row * grid_.axes[1].size();
    const auto weight = [&](int axis, int end) -> double {
      return end == 1 ? place.shares[axis] : 1.0 - place.shares[axis];
    };
    for (int c = 0; c < 8; ++c) {
      const double product = weight(0, c % 2) * weight(1, c / 2 % 2) * weight(2, c / 4);
      if (product > 0) visit(place.corner + c % 2 + c / 2 % 2 * row + c / 4 * level, product);
    }
  }

 private:
  std::vector<Material> sample(std::vector<Vec3> points);

  GriddedModel grid_;
  std::vector<Place>* watched_ = nullptr;
};

/// Takes derivatives for the materials of a mesh's pieces to those for a grid's nodes.
class Transfer {
 public:
  /// Collective. `number` is the rule's place in the problem.
  Transfer(const Communicator& comm, NodeModel& model, const MaterialRule& rule, int number,
           const Pieces& pieces);

  /// This rank's part. Piece p has the value `values[p * stride]`.
  std::vector<double> to_nodes(KernelValue which, const double* values, std::size_t stride) const;

 private:
  const NodeModel& model_;
  /// For each point of the rule's pieces.
  std::vector<std::uint32_t> pieces_;
  std::vector<NodeModel::Place> places_;
  std::vector<std::array<float, kernel_values>> factors_;
};

/// A Gaussian along each axis, whose weights add up to one.
class Smoother {
 public:
  /// Standard deviations in metres.
  Smoother(const GriddedModel& grid, const Vec3& widths);

  void apply(std::span<double> values, bool transposed) const;

 private:
  struct Band {
    std::size_t first;
    std::vector<double> weights;
  };
  /// By direction, axis and node.
  std::array<std::array<std::vector<Band>, 3>, 2> rows_;
};

}  // namespace seiche::wave::adjoint
