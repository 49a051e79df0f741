// A ray, followed from its event down the gradient of the station's times by the midpoint rule, and
// its integrals against the trilinear weights of an inversion grid.
#pragma once

#include "modules/tomography/kernels/time_fields.hpp"

namespace seiche::tomography::detail {

/// In the units of the lattice and the fields.
struct FieldSample {
  float time;
  Place gradient;
};

/// One station's times, anywhere in the grid.
class StationField {
 public:
  SEICHE_INLINE StationField(const FieldsView& fields, int station)
      : fields_(fields), tau_(fields.field(station)), station_(fields.station_place(station)) {}

  SEICHE_INLINE const Place& station() const { return station_; }

  /// tau and its central differences are trilinear, so the gradient is continuous.
  SEICHE_INLINE FieldSample at(const Place& place) {
    const NodeLattice& lattice = fields_.lattice;
    const Cell cell = lattice.cell_at(place);
    if (lattice.number(cell.first) != held_cell_) hold(cell);
    float tau = 0;
    Place slope{};
    SEICHE_UNROLL
    for (int c = 0; c < 8; ++c) {
      const float weight = cell.weight(c);
      tau += weight * corner_tau_[c];
      slope = by_axis([&](int a) { return slope[a] + weight * corner_slope_[a][c]; });
    }
    const float distance = lattice.distance(station_, place);
    const float radial = distance > 0 ? tau / distance : 0;
    return {distance * tau, by_axis([&](int a) {
              const float spacing = lattice.spacing[a];
              return radial * (place[a] - station_[a]) * spacing + distance * slope[a] / spacing;
            })};
  }

  /// Of the 64 nodes around a place, the earliest if it is before `time`, and else the station.
  SEICHE_INLINE Place earlier_node(const Place& place, float& time) const {
    const NodeLattice& lattice = fields_.lattice;
    const Cell cell = lattice.cell_at(place);
    Place best = station_;
    SEICHE_NO_UNROLL
    for (int n = 0; n < 64; ++n) {
      const auto node = by_axis([&](int a) {
        return clamp(cell.first[a] - 1 + (n >> 2 * a & 3), 0, lattice.nodes[a] - 1);
      });
      const float there = lattice.distance(station_, place_of(node)) * tau_[fields_.offset(node)];
      if (there < time) {
        time = there;
        best = place_of(node);
      }
    }
    return best;
  }

 private:
  SEICHE_INLINE void hold(const Cell& cell) {
    held_cell_ = fields_.lattice.number(cell.first);
    const float* const first = tau_ + fields_.offset(cell.first);
    const Triple<std::int64_t>& stride = fields_.stride;
    const auto corner = [&](int c) {
      return first + (c & 1) * stride[0] + (c >> 1 & 1) * stride[1] + (c >> 2) * stride[2];
    };
    SEICHE_UNROLL
    for (int c = 0; c < 8; ++c) corner_tau_[c] = *corner(c);
    SEICHE_UNROLL
    for (int a = 0; a < 3; ++a) {
      const bool at_start = cell.first[a] == 0;
      const bool at_end = cell.first[a] + 2 == fields_.lattice.nodes[a];
      SEICHE_UNROLL
      for (int c = 0; c < 8; ++c) {
        if ((c >> a & 1) != 0) continue;
        const int next = c + (1 << a);
        const float across = corner_tau_[next] - corner_tau_[c];
        const float before = corner_tau_[c] - corner(c)[-stride[a]];
        const float after = corner(next)[stride[a]] - corner_tau_[next];
        // At a face of the grid, the differences are continued linearly.
        const float bend_before = at_start ? (at_end ? 0 : after - across) : across - before;
        const float bend_after = at_end ? bend_before : after - across;
        corner_slope_[a][c] = across - bend_before / 2;
        corner_slope_[a][next] = across + bend_after / 2;
      }
    }
  }

  const FieldsView& fields_;
  const float* tau_;
  Place station_;
  int held_cell_ = -1;
  float corner_tau_[8] = {};
  float corner_slope_[3][8] = {};
};

/// Calls visit(middle, length) for each step from `event` to the station. A step moves at most
/// `reach[a]` spacings along axis a.
template <class Visit>
SEICHE_INLINE void descend(const NodeLattice& lattice, StationField& field, const Place& event,
                           const Place& reach, const Visit& visit) {
  Place place = event;
  const auto moved = [&](const Place& by, float part) {
    return lattice.nearest_inside(by_axis([&](int a) { return place[a] + part * by[a]; }));
  };
  const auto steps_in = [&](const Place& move) {
    const Place steps = by_axis([&](int a) { return magnitude(move[a]) / reach[a]; });
    return max(max(steps[0], steps[1]), max(steps[2], 1e-20F));
  };
  const auto step_down = [&](const FieldSample& sample) {
    const Place move = by_axis([&](int a) { return -sample.gradient[a] / lattice.spacing[a]; });
    const float scale = 1 / steps_in(move);
    return by_axis([&](int a) { return move[a] * scale; });
  };
  const auto way_to = [&](const Place& end) {
    return by_axis([&](int a) { return end[a] - place[a]; });
  };

  FieldSample sample = field.at(place);
  float time = sample.time;
  Place step = step_down(sample);
  for (bool arrived = false; !arrived;) {
    Place end = field.station();
    if (steps_in(way_to(end)) > 2) {
      // The last step's direction serves to find the middle of this one.
      sample = field.at(moved(step, 0.5F));
      step = step_down(sample);
      if (sample.time < time * (1 - 1e-6F)) {
        time = sample.time;
        end = moved(step, 1);
      } else {  // in a rough model, the interpolated gradient can lead into a hollow
        end = field.earlier_node(place, time);
        step = step_down(field.at(end));
      }
    }
    const Place way = way_to(end);
    const int parts = static_cast<int>(steps_in(way) * 0.999F) + 1;
    const float part = 1 / static_cast<float>(parts);
    const float length = lattice.distance(place, end) * part;
    SEICHE_NO_UNROLL
    for (int k = 0; k < parts; ++k)
      visit(moved(way, (static_cast<float>(k) + 0.5F) * part), length);
    place = end;
    arrived = lattice.distance(place, field.station()) == 0;
  }
}

struct RowEntry {
  std::int32_t node;
  float value;
};

/// Sums a ray's weights at the corners of its current cell, and writes each out as the ray leaves
/// it behind. A node that the ray comes back to is written again.
class RowWriter {
 public:
  /// Entries beyond `room` are only counted.
  SEICHE_INLINE RowWriter(RowEntry* entries, int room) : entries_(entries), room_(room) {}

  SEICHE_INLINE void add(const NodeLattice& lattice, const Cell& cell, float value) {
    // Nodes are held by the parities of their indices, so they stay put when the cell moves on.
    const int parities = (cell.first[0] & 1) + 2 * (cell.first[1] & 1) + 4 * (cell.first[2] & 1);
    if (lattice.number(cell.first) != cell_) {
      cell_ = lattice.number(cell.first);
      SEICHE_UNROLL
      for (int slot = 0; slot < 8; ++slot) {
        const int node = lattice.number(cell.node(slot ^ parities));
        if (node != nodes_[slot]) write(slot);
        nodes_[slot] = node;
      }
    }
    const Cell by_parity{cell.first, by_axis([&](int a) {
                           return cell.first[a] & 1 ? 1 - cell.fraction[a] : cell.fraction[a];
                         })};
    SEICHE_UNROLL
    for (int slot = 0; slot < 8; ++slot) sums_[slot] += value * by_parity.weight(slot);
  }

  /// Returns the number of entries.
  SEICHE_INLINE int finish() {
    SEICHE_UNROLL
    for (int slot = 0; slot < 8; ++slot) write(slot);
    return count_;
  }

 private:
  SEICHE_INLINE void write(int slot) {
    if (sums_[slot] <= 0) return;
    if (count_ < room_) entries_[count_] = {nodes_[slot], sums_[slot]};
    ++count_;
    sums_[slot] = 0;
  }

  RowEntry* entries_;
  int room_;
  int count_ = 0;
  int cell_ = -1;
  int nodes_[8] = {};
  float sums_[8] = {};
};

}  // namespace seiche::tomography::detail
