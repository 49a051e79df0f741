#include "core/grid/trilinear.hpp"

#include <limits>
#include <utility>

#include "core/base/error.hpp"
#include "core/base/host_loops.hpp"

namespace seiche {

Trilinear::Trilinear(std::array<std::size_t, 3> shape, std::vector<Place> places)
    : shape_(shape), places_(std::move(places)) {
  window_.fill({std::numeric_limits<GlobalIndex>::max(), 0});
  for (const Place& place : places_) {
    for (int a = 0; a < 3; ++a) {
      const auto [low, high] = std::minmax(place[a].first, place[a].second);
      window_[a] = {std::min<GlobalIndex>(window_[a].begin, low),
                    std::max<GlobalIndex>(window_[a].end, high + 1)};
    }
  }
}

void Trilinear::require_shape(const GriddedVariable& field) const {
  if (std::array{field.x().size, field.y().size, field.z().size} != shape_) {
    throw InputError("{}: all fields must lie on one grid", field.variable().where());
  }
}

std::vector<double> Trilinear::operator()(const GriddedVariable& field) const {
  require_shape(field);
  if (places_.empty()) return {};
  return (*this)(window_, field.read({.z = window_[2], .y = window_[1], .x = window_[0]}));
}

std::vector<double> Trilinear::operator()(const Window& box, std::span<const double> values) const {
  std::vector<double> samples(places_.size());
  for_each_item_on_host(places_.size(), [&](std::size_t i) {
    // The offsets of the two nodes along each axis, and their weights.
    std::array<std::array<std::pair<GlobalIndex, double>, 2>, 3> nodes;
    GlobalIndex stride = 1;
    for (int a = 0; a < 3; stride *= box[a++].size()) {
      const AxisPosition& place = places_[i][a];
      nodes[a] = {{{stride * (place.first - box[a].begin), 1 - place.share},
                   {stride * (place.second - box[a].begin), place.share}}};
    }
    double sum = 0;
    for (const auto& [z, z_weight] : nodes[2]) {
      for (const auto& [y, y_weight] : nodes[1]) {
        for (const auto& [x, x_weight] : nodes[0]) {
          // A node of no weight may be masked.
          if (const double weight = z_weight * y_weight * x_weight; weight > 0)
            sum += weight * values[z + y + x];
        }
      }
    }
    samples[i] = sum;
  });
  return samples;
}

}  // namespace seiche
