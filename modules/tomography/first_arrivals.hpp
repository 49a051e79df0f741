// First arrivals from stations to any places in a 3-D model, by an eikonal solver on the device.
//
//     const FirstArrivals arrivals(grid, slowness, stations);
//     const std::vector<ArrivalTime> times = arrivals.sample(paths);  // as often as events move
//     const Rays rays = arrivals.trace(paths, inversion_grid);
//
// Lengths are in metres and times in seconds. No call is collective: a program deals its stations
// out to ranks. A path's results depend on neither the other stations nor the threads.
#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "core/geometry/vector.hpp"
#include "modules/tomography/method/page_vector.hpp"

namespace seiche::tomography {

/// Equally spaced nodes along Cartesian axes, at least two along each. They are numbered along the
/// first axis first, and values between them are trilinear.
struct NodeGrid {
  Vec3 origin = {};          ///< of the first node
  Vec3 spacing = {1, 1, 1};  ///< positive
  std::array<std::int32_t, 3> nodes = {2, 2, 2};

  std::int64_t size() const { return std::int64_t{nodes[0]} * nodes[1] * nodes[2]; }
  std::int64_t number(std::int64_t i, std::int64_t j, std::int64_t k) const {
    return i + nodes[0] * (j + nodes[1] * k);
  }
  /// With the faces, and a millionth of a spacing beyond them.
  bool contains(const Vec3& place) const;
};

/// From a station, by its index, to an event anywhere in the grid.
struct StationToEvent {
  std::int32_t station = 0;
  Vec3 event = {};
};

struct ArrivalTime {
  double time = 0;
  Vec3 gradient = {};  ///< of the time by the event's position, s/m
};

/// What a ray's row holds for a node, whose trilinear weight along the ray is w.
enum class RayMeasure {
  length,  ///< the integral of w dl: the time's derivative by a change of slowness at the node
  time,    ///< the integral of w slowness dl: that by a relative change of slowness
};

/// A sparse row for each path, in compressed sparse row (CSR) form. No node stands twice in a row,
/// but a row's nodes are in no order.
struct Rays {
  std::vector<ArrivalTime> arrivals;     ///< (path)
  std::vector<std::int64_t> row_starts;  ///< (path + 1)
  UnsetVector<std::int32_t> nodes;       ///< numbers in the inversion grid
  UnsetVector<float> values;
};

struct EikonalOptions {
  /// The most that the stations' fields may take on the device; 0 for half of what is free.
  double memory_bytes = 0;
};

/// The fields of first-arrival times from stations, four bytes for each node and station. If they
/// fit, they are computed once and kept. Otherwise every call computes them anew, in batches, with
/// the same results.
class FirstArrivals {
 public:
  /// `slowness` is (node), s/m, and is copied. Stations may lie anywhere in the grid. Throws
  /// InputError for one outside it, and for a slowness that is not positive and finite.
  FirstArrivals(const NodeGrid& grid, std::span<const double> slowness,
                std::span<const Vec3> stations, const EikonalOptions& options = {});
  FirstArrivals(FirstArrivals&& other) noexcept;
  FirstArrivals& operator=(FirstArrivals&& other) noexcept;
  ~FirstArrivals();

  /// Whether calls after the first are cheap.
  bool keeps_fields() const;

  /// Paths may come in any order. Throws InputError for an event outside the grid.
  std::vector<ArrivalTime> sample(std::span<const StationToEvent> paths) const;

  /// The same, with rays traced down the times' gradient. `inversion_grid` may be coarser, and
  /// cover another box: the parts of a ray outside it add nothing to the row.
  Rays trace(std::span<const StationToEvent> paths, const NodeGrid& inversion_grid,
             RayMeasure measure = RayMeasure::length) const;

 private:
  class Fields;
  std::unique_ptr<Fields> fields_;
};

}  // namespace seiche::tomography
