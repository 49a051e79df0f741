#pragma once

#include <span>

#include "core/layout/array.hpp"
#include "core/layout/team.hpp"
#include "modules/tomography/kernels/node_lattice.hpp"

namespace seiche::tomography::detail {

/// The stations of a group share each read of the model: their values at a node lie side by side.
inline constexpr int group_stations = team_lanes<float>;

/// What kernels see of the model and the fields. A field holds the mean slowness tau from its
/// station to each node, so that the time is distance * tau, as (group, z, y, x, station in group).
struct FieldsView {
  /// Layers of unreached nodes around the grid.
  static constexpr int margin = 2;

  explicit FieldsView(const NodeGrid& grid);

  NodeLattice lattice;
  Triple<std::int64_t> stride{};  ///< between neighbours in `tau`
  std::int64_t group_stride = 0;
  double slowness_unit = 1;         ///< the model's least, s/m
  const float* slowness = nullptr;  ///< (node)
  const float* stations = nullptr;  ///< (group, axis, station in group): places
  float* tau = nullptr;

  SEICHE_INLINE std::int64_t offset(const Triple<int>& node) const {
    return (node[0] + margin) * stride[0] + (node[1] + margin) * stride[1] +
           (node[2] + margin) * stride[2];
  }
  /// To be read at offset(node).
  SEICHE_INLINE float* field(int station) const {
    return tau + station / group_stations * group_stride + station % group_stations;
  }
  SEICHE_INLINE const float* station_coordinate(int station, int axis) const {
    const int index = (station / group_stations * 3 + axis) * group_stations;
    return stations + index + station % group_stations;
  }
  SEICHE_INLINE Place station_place(int station) const {
    return by_axis([&](int a) { return *station_coordinate(station, a); });
  }
};

/// A model on the device, and room for the fields of some groups of stations.
class TimeFields {
 public:
  /// The model's slowness may vary by this factor.
  static constexpr double max_contrast = 1e6;

  TimeFields(const NodeGrid& grid, std::span<const double> slowness, std::int64_t groups);

  static double group_bytes(const NodeGrid& grid);
  const FieldsView& view() const { return view_; }

  /// Replaces the fields by those of these stations. Near ones should be neighbours in the list.
  void solve(std::span<const Place> stations);

 private:
  FieldsView view_;
  Array<float> slowness_;
  Array<float> stations_;
  Array<float> tau_;
};

}  // namespace seiche::tomography::detail
