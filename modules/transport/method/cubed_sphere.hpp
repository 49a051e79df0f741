// The equiangular cubed sphere or a part of it, with its elements numbered along a space-filling
// curve.
#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "modules/transport/method/element.hpp"
#include "modules/transport/method/gnomonic.hpp"
#include "modules/transport/method/region.hpp"

namespace seiche::transport {

inline constexpr int max_elements_per_edge = 1024;

/// One of an element's 16 points.
struct ElementPoint {
  int element;
  int point;

  auto operator<=>(const ElementPoint&) const = default;  // NOLINT(modernize-use-nullptr)
};

/// The element points that coincide in one node, by ascending element. The first owns the node.
struct Coincident {
  std::array<ElementPoint, 4> members{};
  int count = 0;

  auto begin() const { return members.begin(); }
  auto end() const { return members.begin() + count; }
  ElementPoint owner() const { return members[0]; }
};

enum class Weighting {
  linear,
  /// Bent so that an even rain of places gives each point its quadrature weight.
  by_area
};

/// A place on a line of an element: between the points `first` and `first` + 1, and the latter's
/// weight.
struct Between {
  int first;
  double weight;
};
Between points_around(double x, Weighting weighting);

/// The four points of one element around a place, with weights that sum to one.
struct Surrounding {
  int element;  ///< -1 beyond the rim of a region
  std::array<int, 4> points;
  std::array<double, 4> weights;
};

/// Holds two integers an element; all else is computed on demand.
class CubedSphere {
 public:
  /// With `ne` cells along each edge of the cube. The elements are the cells that meet the region,
  /// and a rim as wide as a step carries anything: two rings, or a semi-Lagrangian step's `reach`.
  explicit CubedSphere(int ne, const Region& region = {}, int reach = 0);

  int ne() const { return ne_; }
  const Region& region() const { return region_; }
  int cells() const { return 6 * ne_ * ne_; }
  int elements() const { return static_cast<int>(cell_of_element_.size()); }
  /// Of a region, less about half of those along its edge.
  std::int64_t nodes() const { return std::int64_t{9} * elements() + 2; }

  /// The element's index in CubePoint::cell.
  int cell(int element) const { return cell_of_element_[element]; }
  Coincident coincident(ElementPoint place) const;
  /// The elements that touch this one, ascending; there are up to eight.
  std::vector<int> neighbours(int element) const;
  /// A name for the node that depends on its place alone, for checkpoints.
  std::int64_t node_name(ElementPoint place) const;

  /// On the unit sphere; the same bits from every element that shares the point.
  Vec3 position(ElementPoint place) const;
  MetricTerms metric(int element) const;
  Surrounding surrounding(const Vec3& place, Weighting weighting) const;

 private:
  /// Each coordinate counts grid lines across the cube, from 0 to 3 ne.
  using Lattice = std::array<int, 3>;
  Lattice lattice(ElementPoint place) const;
  void number_cells();
  bool meets_region(int element) const;
  void keep_region(int rings);

  int ne_;
  Region region_;
  std::vector<double> tangent_;  // of each grid line's angle from a face's centre
  std::vector<int> cell_of_element_;
  std::vector<int> element_of_cell_;
};

Stiffness stiffness_of(const MetricTerms& metric);

}  // namespace seiche::transport
