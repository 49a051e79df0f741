// One pass over a tile of nodes, for a group of stations.
#pragma once

#include "modules/tomography/kernels/eikonal_update.hpp"
#include "modules/tomography/kernels/time_fields.hpp"

namespace seiche::tomography::detail {

inline constexpr int tile_edge = 8;

using LaneMask = decltype(Lanes{} < Lanes{});

/// A node, counted from the first of its tile.
struct TileNode {
  Place place;
  int field_offset;
  int model_offset;
};

/// A CPU takes each stage of the update through many nodes before the next. One node's chain of
/// dependent instructions is too long for it to overlap with another's.
inline constexpr int nodes_at_once = on_gpu ? 1 : 48;

/// A thread's view of a tile.
class NodeTile {
 public:
  SEICHE_INLINE NodeTile(const FieldsView& fields, int station, const Triple<int>& tile)
      : strides_{{group_stations, static_cast<int>(fields.stride[1]),
                  static_cast<int>(fields.stride[2])}} {
    const auto first = by_axis([&](int a) { return tile[a] * tile_edge; });
    tau_ = fields.field(station) + fields.offset(first);
    slowness_ = fields.slowness + fields.lattice.number(first);
    SEICHE_UNROLL
    for (int a = 0; a < 3; ++a) {
      first_[a] = static_cast<float>(first[a]) - load(fields.station_coordinate(station, a));
      at_start_[a] = first[a] == 0;
      last_[a] = fields.lattice.nodes[a] - 1 - first[a];
      square_[a] = fields.lattice.spacing[a] * fields.lattice.spacing[a];
      per_square_[a] = 1 / square_[a];
    }
  }

  /// Along the axis where that is most.
  SEICHE_INLINE Lanes spacings_from_station() const {
    const auto gap = by_axis([&](int a) { return max(first_[a], 1.0F - tile_edge - first_[a]); });
    return max(max(gap[0], gap[1]), gap[2]);
  }

  /// Whether, along each axis, the wave runs in the sweep's direction at some corner of the tile.
  SEICHE_INLINE LaneMask runs_along(int direction) const {
    const auto time_square = [&](const Triple<int>& node) SEICHE_INLINE_LAMBDA {
      const auto offset = by_axis([&](int a) { return first_[a] + static_cast<float>(node[a]); });
      const Lanes tau =
          min(load(tau_ + node[0] * strides_[0] + node[1] * strides_[1] + node[2] * strides_[2]),
              splat(most_reached));
      return tau * tau *
             (offset[0] * offset[0] * square_[0] + offset[1] * offset[1] * square_[1] +
              offset[2] * offset[2] * square_[2]);
    };
    Triple<LaneMask> runs{};
    SEICHE_NO_UNROLL
    for (int corner = 0; corner < 8; ++corner) {
      const auto node =
          by_axis([&](int a) { return corner >> a & 1 ? min(last_[a], tile_edge - 1) : 0; });
      const Lanes here = time_square(node);
      SEICHE_UNROLL
      for (int a = 0; a < 3; ++a) {
        // The neighbour beyond the tile, or at a face of the grid the one within.
        const bool after = corner >> a & 1 ? node[a] < last_[a] : at_start_[a];
        Triple<int> neighbour = node;
        neighbour[a] += after ? 1 : -1;
        const Lanes there = time_square(neighbour);
        const bool downstream = after != ((direction >> a & 1) != 0);
        runs[a] |= downstream ? here <= there : there <= here;
      }
    }
    return runs[0] & runs[1] & runs[2];
  }

  /// Updates nodes that do not depend on each other, in the `active` lanes. The result is positive
  /// where one has changed by more than `tolerance` times its value.
  SEICHE_INLINE Lanes update(const TileNode* candidates, int candidate_count, LaneMask active,
                             float tolerance) const {
    TileNode nodes[nodes_at_once];
    Lanes per_distance_square[nodes_at_once];
    LaneMask free[nodes_at_once];
    const Place last = place_of(last_);
    int count = 0;
    for (int n = 0; n < nodes_at_once && n < candidate_count; ++n) {
      const TileNode node = candidates[n];
      if (node.place[0] > last[0] || node.place[1] > last[1] || node.place[2] > last[2]) continue;
      const auto offset = by_axis([&](int a) { return first_[a] + node.place[a]; });
      const auto squares = by_axis([&](int a) { return offset[a] * offset[a]; });
      const int k = on_gpu ? 0 : count;
      nodes[k] = node;
      per_distance_square[k] =
          1.0F / (squares[0] * square_[0] + squares[1] * square_[1] + squares[2] * square_[2]);
      // The corners of the station's own cell keep their first values.
      free[k] = active & (max(max(squares[0], squares[1]), squares[2]) >= 1.0F);
      ++count;
    }
    const auto each_node = [&](const auto& body) SEICHE_INLINE_LAMBDA {
      for (int n = 0; n < nodes_at_once && n < count; ++n) body(n, tau_ + nodes[n].field_offset);
    };

    UpwindTerm terms[3][nodes_at_once];
    SEICHE_UNROLL
    for (int a = 0; a < 3; ++a) {
      const std::ptrdiff_t step = strides_[a];
      each_node([&](int n, const float* here) SEICHE_INLINE_LAMBDA {
        terms[a][n] = upwind_term(
            {load(here - 2 * step), load(here - step), load(here + step), load(here + 2 * step)},
            first_[a] + nodes[n].place[a], per_distance_square[n] * square_[a], per_square_[a]);
      });
    }
    Quadratic equations[nodes_at_once];
    each_node([&](int n, const float*) SEICHE_INLINE_LAMBDA {
      const float slowness = slowness_[nodes[n].model_offset];
      equations[n] = godunov_equation(terms[0][n], terms[1][n], terms[2][n],
                                      per_distance_square[n] * (slowness * slowness));
    });
    Lanes largest{};
    each_node([&](int n, float* here) SEICHE_INLINE_LAMBDA {
      const Lanes old = load(here);
      const Lanes root = larger_root(equations[n]);
      const Lanes tau = free[n] ? root : old;
      store(here, tau);
      largest = max(largest, magnitude(tau - old) - tolerance * tau);
    });
    return largest;
  }

 private:
  Triple<int> strides_;
  float* tau_ = nullptr;
  const float* slowness_ = nullptr;
  Triple<Lanes> first_{};    // the first node, from the stations
  Triple<bool> at_start_{};  // of the grid
  Triple<int> last_{};       // the grid's last node, from the tile's first
  Place square_{};           // of the spacing
  Place per_square_{};
};

}  // namespace seiche::tomography::detail
