#pragma once

#include <array>
#include <span>
#include <utility>
#include <vector>

#include "core/base/gridded.hpp"

namespace seiche {

/// Interpolates variables that share three 1-D axes at a list of points, on the host's threads.
/// Only the box around the points is read.
class Trilinear {
 public:
  /// Along x, y and z, from GridAxis::locate.
  using Place = std::array<AxisPosition, 3>;

  /// A box of nodes, likewise.
  using Window = std::array<IndexRange, 3>;

  /// `field` gives the axes.
  Trilinear(const GriddedVariable& field, std::vector<Place> places)
      : Trilinear({field.x().size, field.y().size, field.z().size}, std::move(places)) {}
  Trilinear(std::array<std::size_t, 3> shape, std::vector<Place> places);

  bool empty() const { return places_.empty(); }
  /// The nodes that the places need.
  const Window& window() const { return window_; }
  /// Refuses a field of another shape.
  void require_shape(const GriddedVariable& field) const;

  /// A value for each place; NaN where a node that has weight is missing.
  std::vector<double> operator()(const GriddedVariable& field) const;
  /// Likewise from the values, x fastest, of a box that holds `window()`.
  std::vector<double> operator()(const Window& box, std::span<const double> values) const;

 private:
  std::array<std::size_t, 3> shape_;
  std::vector<Place> places_;
  Window window_;
};

}  // namespace seiche
