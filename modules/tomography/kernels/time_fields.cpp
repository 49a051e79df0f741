// Fast sweeping (Zhao 2005, Math. Comp. 74): Gauss-Seidel passes over the grid in its eight
// diagonal directions. Tiles on one diagonal plane do not depend on each other, nor do a tile's
// nodes on one (Detrixhe, Gibou and Min 2013, J. Comput. Phys. 237), so any number of threads gives
// the values of a plain triple loop.
//
// A tile is swept for a station only if it or a neighbour has changed since its last sweep, and
// only in directions that the wave takes there. Each station keeps its own records of that, so its
// field does not depend on the others of its group.

#include "modules/tomography/kernels/time_fields.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <vector>

#include "core/layout/pack_math.hpp"
#include "modules/tomography/kernels/node_tile.hpp"

namespace seiche::tomography::detail {
namespace {

constexpr int tile_planes = 3 * tile_edge - 2;
using SweepTeam = Team<float, 16>;

/// Bit a is set for a sweep that runs backwards along axis a. A ray that dives and comes up again
/// needs two in succession.
constexpr std::array<int, 8> sweep_directions{0, 4, 1, 5, 3, 7, 2, 6};

/// What the sweep with some number, from 0, does.
struct SweepRules {
  /// The first sweeps settle the station's surroundings, whose changes would spread everywhere.
  static constexpr int near_sweeps = 16;
  /// Smooth models settle within these. Later sweeps run against the wave too, and their tolerance
  /// grows, which ends them in any model.
  static constexpr int usual_sweeps = near_sweeps + 24;

  SweepRules() = default;
  SweepRules(int sweep, const Triple<int>& nodes)
      : direction(sweep_directions[sweep % 8]),
        only_with_the_wave(sweep < usual_sweeps),
        reach(sweep < near_sweeps ? 16 : unreached) {
    // It falls with the square of the spacing, as the scheme's error does.
    const double longest = std::max({nodes[0], nodes[1], nodes[2]});
    tolerance = static_cast<float>(std::clamp(8 / (longest * longest), 1e-5, 3e-4) *
                                   std::exp2(std::max(0, sweep - usual_sweeps) / 16.0));
  }

  int direction = 0;
  bool only_with_the_wave = true;
  float reach = 0;      ///< tiles farther from the station, in spacings, wait
  float tolerance = 0;  ///< a smaller relative change calls for no further sweep
};

/// The points of a box in the order of i + j + k.
struct DiagonalOrder {
  explicit DiagonalOrder(const Triple<int>& size) {
    for (int plane = 0; plane < size[0] + size[1] + size[2] - 2; ++plane) {
      for (int k = 0; k < size[2]; ++k) {
        const int end = std::min(size[1], plane - k + 1);
        for (int j = std::max(0, plane - k - size[0] + 1); j < end; ++j) {
          points.push_back({{plane - k - j, j, k}});
        }
      }
      plane_starts.push_back(static_cast<int>(points.size()));
    }
  }

  std::vector<int> plane_starts{0};
  std::vector<Triple<int>> points;
};

SEICHE_INLINE Triple<int> turned(const Triple<int>& point, const Triple<int>& size, int direction) {
  return by_axis([&](int a) { return direction >> a & 1 ? size[a] - 1 - point[a] : point[a]; });
}

/// A team's work: one tile, for one group of stations.
struct TileSweep {
  FieldsView fields;
  Triple<int> tiles;
  int node_plane_starts[tile_planes + 1] = {};
  /// Both are (group, tile, station in group), with a layer of tiles around the grid, and count
  /// launches: when a tile last changed by more than the tolerance, and when it was last swept.
  int* changed = nullptr;
  int* swept = nullptr;
  int* last_busy = nullptr;  ///< the last launch that left work to do

  const Triple<int>* plane_tiles = nullptr;
  const TileNode* tile_nodes = nullptr;
  int first_group = 0;
  int groups = 1;
  int launch = 1;
  SweepRules rules = {};

  SEICHE_INLINE std::int64_t record_of(int station, const Triple<int>& tile) const {
    const std::int64_t layer =
        std::int64_t{station / group_stations} * (tiles[2] + 2) + tile[2] + 1;
    const std::int64_t row = layer * (tiles[1] + 2) + tile[1] + 1;
    return (row * (tiles[0] + 2) + tile[0] + 1) * group_stations + station % group_stations;
  }

  SEICHE_INLINE LaneMask is_stale(std::int64_t record) const {
    const int row = group_stations * (tiles[0] + 2);
    const Triple<int> steps{{group_stations, row, row * (tiles[1] + 2)}};
    auto latest = load(changed + record);
    SEICHE_UNROLL
    for (int a = 0; a < 3; ++a) {
      latest =
          max(latest, max(load(changed + record - steps[a]), load(changed + record + steps[a])));
    }
    return (latest >= load(swept + record)) & (latest > 0);
  }

  /// Several threads of a GPU may do this for one lane.
  SEICHE_INLINE void stamp(int* records, LaneMask lanes) const {
    if (any_lane(lanes)) store(records, lanes ? splat(launch) : load(records));
  }

  SEICHE_INLINE void operator()(const SweepTeam& team, LocalIndex block) const {
    const int station = (first_group + block % groups) * group_stations + team.lane();
    const Triple<int> tile = turned(plane_tiles[block / groups], tiles, rules.direction);
    const std::int64_t record = record_of(station, tile);
    // Each warp of a GPU holds all the lanes, so the team's warps decide alike.
    LaneMask active = is_stale(record);
    if (!any_in_warp(any_lane(active))) return;
    const NodeTile nodes(fields, station, tile);
    active &= nodes.spacings_from_station() < rules.reach;
    if (rules.only_with_the_wave) active &= nodes.runs_along(rules.direction);
    team.each_scalar(1, [&](int) { Kokkos::atomic_exchange(last_busy, launch); });
    if (!any_in_warp(any_lane(active))) return;
    stamp(swept + record, active);

    Lanes change{};
    SEICHE_NO_UNROLL
    for (int plane = 0; plane < tile_planes; ++plane) {
      const int first = node_plane_starts[plane];
      const int count = node_plane_starts[plane + 1] - first;
      team.each(ceil_div(count, nodes_at_once), [&](int part) SEICHE_INLINE_LAMBDA {
        const int done = part * nodes_at_once;
        change = max(
            change, nodes.update(tile_nodes + first + done, count - done, active, rules.tolerance));
      });
    }
    stamp(changed + record, change > 0.0F);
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
          const auto tile = by_axis([&](int a) { return node[a] / tile_edge; });
          kernel.changed[kernel.record_of(station, tile)] = kernel.launch;
        }
      });
}

Triple<int> tiles_of(const NodeLattice& lattice) {
  return {{ceil_div(lattice.nodes[0], tile_edge), ceil_div(lattice.nodes[1], tile_edge),
           ceil_div(lattice.nodes[2], tile_edge)}};
}

/// The orders of the tiles and their nodes, and the tiles' records.
class Sweeps {
 public:
  Sweeps(const FieldsView& fields, int groups)
      : kernel_{.fields = fields, .tiles = tiles_of(fields.lattice)},
        tile_order_(kernel_.tiles),
        tiles_(to_device("seiche::tomography::tile_order", tile_order_.points)),
        last_busy_(make_array<int>("seiche::tomography::last_busy", 1)) {
    const Triple<int> size{{tile_edge, tile_edge, tile_edge}};
    const DiagonalOrder order(size);
    std::vector<TileNode> nodes;
    for (int direction = 0; direction < 8; ++direction) {
      for (const Triple<int>& point : order.points) {
        const Triple<int> node = turned(point, size, direction);
        nodes.push_back({place_of(node), static_cast<int>(fields.offset(node) - fields.offset({})),
                         fields.lattice.number(node)});
      }
    }
    nodes_ = to_device("seiche::tomography::tile_nodes", nodes);
    std::copy_n(order.plane_starts.begin(), tile_planes + 1, kernel_.node_plane_starts);

    const std::int64_t count = kernel_.record_of(groups * group_stations, {{-1, -1, -1}});
    records_ = make_array<int>("seiche::tomography::tile_records", 2 * count);
    kernel_.changed = records_.data();
    kernel_.swept = records_.data() + count;
    kernel_.last_busy = last_busy_.data();
  }

  const TileSweep& kernel() const { return kernel_; }

  /// Returns whether it found anything to do.
  bool run(TileSweep& kernel, int sweep) const {
    const int earlier_launches = kernel.launch;
    kernel.rules = SweepRules(sweep, kernel.fields.lattice.nodes);
    kernel.tile_nodes = nodes_.data() + kernel.rules.direction * (nodes_.size() / 8);
    const std::vector<int>& starts = tile_order_.plane_starts;
    for (std::size_t plane = 0; plane + 1 < starts.size(); ++plane) {
      ++kernel.launch;
      kernel.plane_tiles = tiles_.data() + starts[plane];
      const GlobalIndex teams = GlobalIndex{starts[plane + 1] - starts[plane]} * kernel.groups;
      for_each_block<SweepTeam, 8>("seiche::tomography::sweep_tiles", {0, teams}, 0, kernel);
    }
    return to_host(last_busy_)[0] > earlier_launches;
  }

 private:
  TileSweep kernel_;
  DiagonalOrder tile_order_;
  Array<Triple<int>> tiles_;
  Array<int> last_busy_;
  Array<TileNode> nodes_;  // (direction, node)
  Array<int> records_;
};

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

  const Sweeps sweeps(view_, groups);
  TileSweep kernel = sweeps.kernel();
  start_fields(kernel, groups * group_stations);
  // A CPU takes few groups at a time, so that a plane of tiles finds the last one in its cache.
  const int together = on_gpu ? groups : ceil_div(Device().concurrency(), 4);
  for (; kernel.first_group < groups; kernel.first_group += together) {
    kernel.groups = std::min(together, groups - kernel.first_group);
    int sweep = 0;
    while (sweeps.run(kernel, sweep)) ++sweep;
  }
}

}  // namespace seiche::tomography::detail
