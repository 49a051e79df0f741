// Fast sweeping (Zhao 2005, Math. Comp. 74): Gauss-Seidel passes over the grid in its eight
// diagonal directions. Tiles on one diagonal plane do not depend on each other, nor do a tile's
// nodes on one (Detrixhe, Gibou and Min 2013, J. Comput. Phys. 237), so any number of threads gives
// the values of a plain triple loop.
//
// A node keeps its value unless the new one differs by more than a tolerance. An update whose
// neighbours have not changed therefore does nothing. So tiles at rest can be skipped, and a field
// does not depend on how long the other stations of its group take.

#include "modules/tomography/kernels/time_fields.hpp"

#include <algorithm>
#include <cmath>

#include "core/layout/pack_math.hpp"
#include "modules/tomography/kernels/eikonal_update.hpp"

namespace seiche::tomography::detail {
namespace {

constexpr int tile_edge = 8;
constexpr int tile_planes = 3 * tile_edge - 2;
using SweepTeam = Team<float, 16>;

/// Bit a is set for a sweep that runs backwards along axis a. A ray that dives and comes up again
/// needs two in succession.
constexpr std::array<int, 8> sweep_directions{0, 4, 1, 5, 3, 7, 2, 6};

/// Relative to tau. After three rounds of sweeps it grows, which ends them in any model.
float tolerance_of(int sweep) {
  return static_cast<float>(4e-6 * std::exp2(std::max(0, sweep - 24) / 8.0));
}

/// The points of a box in the order of i + j + k.
struct DiagonalOrder {
  explicit DiagonalOrder(const Triple<int>& size) {
    std::vector<Triple<int>> list;
    for (int plane = 0; plane < size[0] + size[1] + size[2] - 2; ++plane) {
      for (int k = 0; k < size[2]; ++k) {
        const int end = std::min(size[1], plane - k + 1);
        for (int j = std::max(0, plane - k - size[0] + 1); j < end; ++j) {
          list.push_back({{plane - k - j, j, k}});
        }
      }
      plane_starts.push_back(static_cast<int>(list.size()));
    }
    points = to_device("seiche::tomography::diagonal_order", list);
  }

  std::vector<int> plane_starts{0};
  Array<Triple<int>> points;
};

/// A team's work: one tile, for one group of stations.
struct TileSweep {
  FieldsView fields;
  Triple<int> tiles;
  const Triple<int>* tile_nodes;
  int node_plane_starts[tile_planes + 1] = {};
  /// (group, tile), with a layer of tiles around the grid: whether an update could change it.
  int* restless = nullptr;
  int* last_change = nullptr;  ///< the sweep

  const Triple<int>* plane_tiles = nullptr;
  int first_group = 0;
  int groups = 1;
  int sweep = 0;
  int direction = 0;
  float tolerance = 0;

  SEICHE_INLINE int* flag_of(int group, const Triple<int>& tile) const {
    const std::int64_t layer = std::int64_t{group} * (tiles[2] + 2) + tile[2] + 1;
    return restless + (layer * (tiles[1] + 2) + tile[1] + 1) * (tiles[0] + 2) + tile[0] + 1;
  }

  SEICHE_INLINE void wake_around(int group, const Triple<int>& tile) const {
    int* const flag = flag_of(group, tile);
    const int row = tiles[0] + 2;
    const int layer = row * (tiles[1] + 2);
    const int steps[] = {0, -1, 1, -row, row, -layer, layer};
    SEICHE_UNROLL
    for (const int step : steps) *static_cast<volatile int*>(flag + step) = 1;
    *static_cast<volatile int*>(last_change) = sweep;
  }

  /// Returns the size of the change that it made.
  SEICHE_INLINE Lanes update(float* field, const Triple<Lanes>& station, const Place& square,
                             const Place& per_square, const Triple<int>& node) const {
    float* const here = field + fields.offset(node);
    const auto offset = by_axis([&](int a) { return static_cast<float>(node[a]) - station[a]; });
    const auto squares = by_axis([&](int a) { return offset[a] * offset[a]; });
    const Lanes per_distance_square =
        1.0F / (squares[0] * square[0] + squares[1] * square[1] + squares[2] * square[2]);
    const auto term = [&](int a, std::int64_t step) SEICHE_INLINE_LAMBDA {
      return upwind_term(
          {load(here - 2 * step), load(here - step), load(here + step), load(here + 2 * step)},
          offset[a], per_distance_square * square[a], per_square[a]);
    };
    const float slowness = fields.slowness[fields.lattice.number(node)];
    const Lanes tau =
        solve_godunov(term(0, group_stations), term(1, fields.stride[1]), term(2, fields.stride[2]),
                      per_distance_square * (slowness * slowness));
    const Lanes old = load(here);
    // The corners of the station's own cell keep their first values.
    const auto outside_cell = max(max(squares[0], squares[1]), squares[2]) >= 1.0F;
    const Lanes change = outside_cell ? magnitude(tau - old) : Lanes{};
    const auto accepted = change > tolerance * tau;
    store(here, accepted ? tau : old);
    return accepted ? change : Lanes{};
  }

  SEICHE_INLINE void operator()(const SweepTeam& team, LocalIndex block) const {
    const int group = first_group + block % groups;
    const auto turned = [&](const Triple<int>& point, const Triple<int>& size) {
      return by_axis([&](int a) { return direction >> a & 1 ? size[a] - 1 - point[a] : point[a]; });
    };
    const Triple<int> tile = turned(plane_tiles[block / groups], tiles);
    int* const flag = flag_of(group, tile);
    if (*flag == 0) return;
    team.each_scalar(0, [](int) {});  // all threads have read the flag before one clears it
    team.each_scalar(1, [&](int) { *flag = 0; });

    const int first_station = group * group_stations + team.lane();
    float* const field = fields.field(first_station);
    const float* const places = fields.stations + 3 * group * group_stations + team.lane();
    const auto station = by_axis([&](int a) { return load(places + a * group_stations); });
    const NodeLattice& lattice = fields.lattice;
    const Place square = by_axis([&](int a) { return lattice.spacing[a] * lattice.spacing[a]; });
    const Place per_square = by_axis([&](int a) { return 1 / square[a]; });

    Lanes change{};
    SEICHE_NO_UNROLL
    for (int plane = 0; plane < tile_planes; ++plane) {
      const int first = node_plane_starts[plane];
      team.each(node_plane_starts[plane + 1] - first, [&](int n) SEICHE_INLINE_LAMBDA {
        const Triple<int> in_tile =
            turned(tile_nodes[first + n], Triple<int>{{tile_edge, tile_edge, tile_edge}});
        const auto node = by_axis([&](int a) { return tile[a] * tile_edge + in_tile[a]; });
        if (node[0] < lattice.nodes[0] && node[1] < lattice.nodes[1] &&
            node[2] < lattice.nodes[2]) {
          change = max(change, update(field, station, square, per_square, node));
        }
      });
    }
    if (any_lane(change > 0.0F)) wake_around(group, tile);
  }
};

/// Gives the corners of each station's cell the mean slowness along straight rays, by Simpson's
/// rule, which is exact in a trilinear model.
void start_fields(const TileSweep& kernel, int stations) {
  const FieldsView fields = kernel.fields;
  for_each_index(
      "seiche::tomography::clear_fields", stations / group_stations * fields.group_stride,
      KOKKOS_LAMBDA(std::int64_t i) { fields.tau[i] = unreached; });
  for_each_index(
      "seiche::tomography::start_fields", stations, KOKKOS_LAMBDA(std::int64_t index) {
        const auto station = static_cast<int>(index);
        const NodeLattice& lattice = fields.lattice;
        const Place place = fields.station_place(station);
        const Cell cell = lattice.cell_at(place);
        for (int corner = 0; corner < 8; ++corner) {
          const Triple<int> node = cell.node(corner);
          const Place end = place_of(node);
          const Place middle = by_axis([&](int a) { return (place[a] + end[a]) / 2; });
          fields.field(station)[fields.offset(node)] =
              (lattice.interpolate(fields.slowness, place) +
               4 * lattice.interpolate(fields.slowness, middle) +
               fields.slowness[lattice.number(node)]) /
              6;
          kernel.wake_around(station / group_stations,
                             by_axis([&](int a) { return node[a] / tile_edge; }));
        }
      });
}

}  // namespace

FieldsView::FieldsView(const NodeGrid& grid) : lattice(grid), group_stride(group_stations) {
  for (int a = 0; a < 3; ++a) {
    stride[a] = group_stride;
    group_stride *= (grid.nodes[a] + 2 * margin) | 1;  // odd, so that rows do not meet in a cache
  }
}

double TimeFields::group_bytes(const NodeGrid& grid) {
  return static_cast<double>(FieldsView(grid).group_stride) * sizeof(float);
}

TimeFields::TimeFields(const NodeGrid& grid, std::span<const double> slowness, std::int64_t groups)
    : view_(grid),
      stations_(make_array<float>("seiche::tomography::stations", 3 * groups * group_stations)),
      tau_(
          make_unset_array<float>("seiche::tomography::time_fields", groups * view_.group_stride)) {
  view_.slowness_unit = *std::min_element(slowness.begin(), slowness.end());
  std::vector<float> relative(slowness.size());
  std::transform(slowness.begin(), slowness.end(), relative.begin(),
                 [&](double value) { return static_cast<float>(value / view_.slowness_unit); });
  slowness_ = to_device("seiche::tomography::slowness", relative);
  view_.slowness = slowness_.data();
  view_.stations = stations_.data();
  view_.tau = tau_.data();
}

void TimeFields::solve(std::span<const Place> stations) {
  const int count = static_cast<int>(stations.size());
  const int groups = ceil_div(count, group_stations);
  std::vector<float> places;
  for (int first = 0; first < count; first += group_stations) {
    for (int a = 0; a < 3; ++a) {
      for (int s = first; s < first + group_stations; ++s) {
        places.push_back(stations[std::min(s, count - 1)][a]);
      }
    }
  }
  copy_to_device(stations_, places);

  Triple<int> tiles{};
  for (int a = 0; a < 3; ++a) tiles[a] = ceil_div(view_.lattice.nodes[a], tile_edge);
  const DiagonalOrder tile_order(tiles);
  const DiagonalOrder node_order(Triple<int>{{tile_edge, tile_edge, tile_edge}});
  const auto restless =
      make_array<int>("seiche::tomography::restless_tiles",
                      std::int64_t{groups} * (tiles[0] + 2) * (tiles[1] + 2) * (tiles[2] + 2));
  const auto last_change = make_array<int>("seiche::tomography::last_change", 1);
  TileSweep kernel{.fields = view_,
                   .tiles = tiles,
                   .tile_nodes = node_order.points.data(),
                   .restless = restless.data(),
                   .last_change = last_change.data()};
  std::copy_n(node_order.plane_starts.begin(), tile_planes + 1, kernel.node_plane_starts);
  start_fields(kernel, groups * group_stations);

  // A CPU takes few groups at a time, so that a plane of tiles finds the last one in its cache.
  const int together = on_gpu ? groups : ceil_div(Device().concurrency(), 4);
  for (; kernel.first_group < groups; kernel.first_group += together) {
    kernel.groups = std::min(together, groups - kernel.first_group);
    for (kernel.sweep = 1;; ++kernel.sweep) {
      kernel.direction = sweep_directions[(kernel.sweep - 1) % 8];
      kernel.tolerance = tolerance_of(kernel.sweep);
      const std::vector<int>& starts = tile_order.plane_starts;
      for (std::size_t plane = 0; plane + 1 < starts.size(); ++plane) {
        kernel.plane_tiles = tile_order.points.data() + starts[plane];
        const GlobalIndex teams = GlobalIndex{starts[plane + 1] - starts[plane]} * kernel.groups;
        for_each_block<SweepTeam, 8>("seiche::tomography::sweep_tiles", {0, teams}, 0, kernel);
      }
      if (to_host(last_change)[0] != kernel.sweep) break;
    }
    clear(last_change);
  }
}

}  // namespace seiche::tomography::detail
