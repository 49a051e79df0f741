#include "modules/tomography/method/ray_kernel.hpp"

#include <algorithm>
#include <cmath>
#include <tuple>
#include <utility>

#include "core/base/host_loops.hpp"

namespace seiche::tomography {
namespace {

/// The line or great circle from a source to a receiver.
class GroundTrack {
 public:
  GroundTrack(const Pick& pick, Geometry geometry) : geometry_(geometry) {
    const Position& source = pick.source;
    const Position& receiver = pick.receiver;
    if (geometry == Geometry::plane) {
      start_ = {source[0], source[1]};
      const Vec3 change = Vec3{receiver[0], receiver[1]} - start_;
      length_ = std::hypot(change.x, change.y, change.z);
      if (length_ > 0) heading_ = {change.x / length_, change.y / length_};
      return;
    }
    const Angles place = in_radians({source[0], source[1]});
    start_ = to_vector(place);
    const Vec3 end = to_vector(in_radians({receiver[0], receiver[1]}));
    length_ = earth_radius * arc(start_, end);
    // Every direction leads to the antipode, so go east.
    const Vec3 across = end - dot(start_, end) * start_;
    heading_ = norm(across) < 1e-12 ? eastward(place) : normalized(across);
  }

  double length() const { return length_; }

  Position at(const RayPoint& point) const {
    if (geometry_ == Geometry::plane) {
      const Vec3 place = start_ + point.distance * heading_;
      return {place.x, place.y, point.depth};
    }
    const double angle = point.distance / earth_radius;
    const Angles place = to_angles(std::cos(angle) * start_ + std::sin(angle) * heading_);
    return {place.lon / degree, place.lat / degree, point.depth};
  }

 private:
  Geometry geometry_;
  Vec3 start_;
  Vec3 heading_;
  double length_ = 0;
};

/// Shares the time along the chords of one ray among the cells that they cross.
class RowBuilder {
 public:
  RowBuilder(const NumberedGrid& grid, std::int32_t row, std::vector<Entry>& entries)
      : grid_(grid), row_(row), entries_(entries) {
    for (int axis = 0; axis < 3; ++axis) cells_per_unit_[axis] = 1 / grid.axes[axis].spacing();
  }

  double time_inside() const { return time_inside_; }

  void add_chord(Position from, Position to, double time) {
    if (grid_.geometry == Geometry::sphere) {
      const double middle = (grid_.axes[0].begin + grid_.axes[0].end) / 2;
      from[0] = middle + shortest_turn(from[0] - middle);
      to[0] = from[0] + shortest_turn(to[0] - from[0]);
    }
    Position change{};
    cuts_.assign({0, 1});
    for (int axis = 0; axis < 3; ++axis) {
      change[axis] = (to[axis] - from[axis]) * cells_per_unit_[axis];
      from[axis] = (from[axis] - grid_.axes[axis].begin) * cells_per_unit_[axis];
      add_cuts(axis, from[axis], change[axis]);
    }
    std::sort(cuts_.begin(), cuts_.end());
    for (std::size_t k = 1; k < cuts_.size(); ++k) {
      const double middle = (cuts_[k - 1] + cuts_[k]) / 2;
      if (cuts_[k] - cuts_[k - 1] < 1e-9) continue;  // through an edge or a corner
      add_time({from[0] + middle * change[0], from[1] + middle * change[1],
                from[2] + middle * change[2]},
               (cuts_[k] - cuts_[k - 1]) * time);
    }
  }

 private:
  bool wraps(int axis) const { return axis == 0 && grid_.circles_the_earth(); }

  /// Where the chord meets the faces of cells, from 0 to 1 along it.
  void add_cuts(int axis, double from, double change) {
    double low = std::floor(std::min(from, from + change)) + 1;
    double high = std::ceil(std::max(from, from + change)) - 1;
    if (!wraps(axis)) {
      low = std::max(low, 0.0);
      high = std::min(high, static_cast<double>(grid_.axes[axis].cells));
    }
    for (int k = 0; low + k <= high; ++k) cuts_.push_back((low + k - from) / change);
  }

  /// `place` is in cells. A ray along a face belongs to the cell below it, as a head wave should,
  /// and one along the grid's outer face is inside.
  void add_time(const Position& place, double time) {
    constexpr double margin = 1e-9;
    std::array<GlobalIndex, 3> cell{};
    for (int axis = 0; axis < 3; ++axis) {
      const auto count = static_cast<double>(grid_.axes[axis].cells);
      double at = place[axis] + margin;
      if (wraps(axis)) at -= count * std::floor(at / count);
      if (at < 0 || at > count + 2 * margin) return;
      cell[axis] = static_cast<GlobalIndex>(std::min(at, count - 1));
    }
    const auto column = static_cast<std::int32_t>(grid_.cell_number(cell));
    if (entries_.empty() || entries_.back().row != row_ || entries_.back().column != column) {
      entries_.push_back({row_, column, 0});
    }
    entries_.back().value -= time;
    time_inside_ += time;
  }

  const NumberedGrid& grid_;
  std::int32_t row_;
  std::vector<Entry>& entries_;
  Position cells_per_unit_{};
  std::vector<double> cuts_;
  double time_inside_ = 0;
};

/// A key holds seven places.
constexpr int place_bits = 9;
/// Wider strips leave more rows with the wrong rank, and narrower ones part similar rays.
constexpr int strip_places = 4;

/// The cell of a position along an axis, or the nearest; a longer axis is counted more coarsely.
std::uint64_t place_along(const ModelGrid& grid, int axis, const Position& position) {
  const CellAxis& along = grid.axes[axis];
  double offset = position[axis] - (along.begin + along.end) / 2;
  if (axis == 0 && grid.geometry == Geometry::sphere) offset = shortest_turn(offset);
  const double places = std::min(static_cast<double>(along.cells), 1.0 * (1 << place_bits));
  return static_cast<std::uint64_t>(
      std::clamp((offset / (along.end - along.begin) + 0.5) * places, 0.0, places - 1));
}

/// The strip of the grid that holds the ray's middle, and then a Morton curve through its ends.
std::uint64_t key_of(const NumberedGrid& grid, const Pick& pick) {
  std::array<std::array<std::uint64_t, 3>, 2> ends{};
  for (int axis = 0; axis < 3; ++axis) {
    ends[0][axis] = place_along(grid, axis, pick.source);
    ends[1][axis] = place_along(grid, axis, pick.receiver);
  }
  if (ends[1] < ends[0]) std::swap(ends[0], ends[1]);
  std::uint64_t key = (ends[0][grid.slowest_axis] + ends[1][grid.slowest_axis]) / 2 / strip_places;
  for (int bit = place_bits - 1; bit >= 0; --bit) {
    for (const auto& end : ends) {
      for (const std::uint64_t place : end) key = 2 * key + (place >> bit & 1);
    }
  }
  return key;
}

}  // namespace

std::vector<std::int32_t> order_picks(const NumberedGrid& grid, std::span<const Pick> picks,
                                      const Communicator& comm) {
  struct Key {
    std::uint64_t place;
    std::int32_t pick;

    bool operator<(const Key& other) const {
      return std::tie(place, pick) < std::tie(other.place, other.pick);
    }
  };
  const std::int64_t first = comm.sum_before(std::ssize(picks));
  std::vector<Key> keys(picks.size());
  for_each_item_on_host(picks.size(), [&](std::size_t k) {
    keys[k] = {key_of(grid, picks[k]), static_cast<std::int32_t>(first + k)};
  });
  if (comm.size() > 1) keys = comm.gather(keys);
  sort_on_host(keys);
  std::vector<std::int32_t> order(keys.size());
  std::ranges::transform(keys, order.begin(), &Key::pick);
  comm.broadcast(order);
  return order;
}

TracedRays trace_rays(const NumberedGrid& grid, const VelocityProfile& profile,
                      std::span<const Pick> picks, IndexRange share, GlobalIndex rows) {
  constexpr double most_chords = 1e5;  // bounds the work for a ray far larger than the grid
  const RayTracer tracer(profile, grid.geometry);
  TracedRays traced{{}, std::vector<double>(share.size()), std::vector<double>(share.size())};
  const auto add_ray = [&](GlobalIndex row, std::vector<Entry>& entries) {
    const Pick& pick = picks[row - share.begin];
    const GroundTrack track(pick, grid.geometry);
    const double extent = track.length() + std::abs(pick.source[2] - pick.receiver[2]);
    const std::vector<RayPoint> points =
        tracer.trace({pick.source[2], pick.receiver[2], track.length()},
                     std::max(grid.shortest_cell_edge() / 2, extent / most_chords));
    RowBuilder builder(grid, static_cast<std::int32_t>(row), entries);
    Position from = track.at(points[0]);
    for (std::size_t k = 1; k < points.size(); ++k) {
      const Position to = track.at(points[k]);
      builder.add_chord(from, to, points[k].time - points[k - 1].time);
      from = to;
    }
    traced.times[row - share.begin] = points.back().time;
    traced.times_inside[row - share.begin] = builder.time_inside();
  };
  traced.kernel = generate_matrix({std::max(rows, share.end), grid.cells()}, share, 512, add_ray);
  return traced;
}

}  // namespace seiche::tomography
