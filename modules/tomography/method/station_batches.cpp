// FirstArrivals: checks its input, and takes the stations in batches whose fields fit the device.

#include <algorithm>
#include <cmath>
#include <numeric>

#include "core/base/host_loops.hpp"
#include "core/geometry/box_tree.hpp"
#include "modules/tomography/first_arrivals.hpp"
#include "modules/tomography/kernels/field_paths.hpp"

namespace seiche::tomography {
namespace {

void check_node_grid(const NodeGrid& grid, std::string_view name) {
  constexpr int max_nodes_along = 100'000;  // beyond which single precision blurs places
  for (int a = 0; a < 3; ++a) {
    if (grid.nodes[a] < 2 || grid.nodes[a] > max_nodes_along) {
      throw InputError("{} has {} nodes along an axis; give 2 to {}", name, grid.nodes[a],
                       max_nodes_along);
    }
    if (!(grid.spacing[a] > 0) || !std::isfinite(grid.spacing[a] + grid.origin[a])) {
      throw InputError("{} needs a finite origin and positive spacings", name);
    }
  }
  if (grid.size() > std::numeric_limits<std::int32_t>::max()) {
    throw InputError("{} has {} nodes, more than 2^31; make it coarser", name, grid.size());
  }
}

void check_slowness(const NodeGrid& grid, std::span<const double> slowness) {
  constexpr std::int64_t max_layer_nodes = 10'000'000;  // offsets within a tile have 32 bits
  if (grid.number(0, 0, 1) > max_layer_nodes) {
    throw InputError("the grid of travel times has {} by {} nodes in a layer; at most {} fit",
                     grid.nodes[0], grid.nodes[1], max_layer_nodes);
  }
  if (std::ssize(slowness) != grid.size()) {
    throw InputError("{} values of slowness for {} nodes", slowness.size(), grid.size());
  }
  for (std::size_t node = 0; node < slowness.size(); ++node) {
    if (slowness[node] > 0 && std::isfinite(slowness[node])) continue;
    throw InputError("the slowness at node {} is {}; it must be positive and finite", node,
                     slowness[node]);
  }
  const auto [least, most] = std::minmax_element(slowness.begin(), slowness.end());
  if (*most > *least * detail::TimeFields::max_contrast) {
    throw InputError("the slowness ranges from {} to {} s/m, by more than a factor of {}", *least,
                     *most, detail::TimeFields::max_contrast);
  }
}

/// How many groups of stations are held at once.
std::int64_t groups_held(const NodeGrid& grid, std::int64_t stations,
                         const EikonalOptions& options) {
  const double bytes = options.memory_bytes > 0 ? options.memory_bytes : device_memory_share() / 2;
  const auto all = static_cast<double>(ceil_div<std::int64_t>(stations, detail::group_stations));
  const double fit = std::max(1.0, bytes / detail::TimeFields::group_bytes(grid));
  return static_cast<std::int64_t>(std::min(all, fit));
}

}  // namespace

bool NodeGrid::contains(const Vec3& place) const {
  for (int a = 0; a < 3; ++a) {
    const double spacings = (place[a] - origin[a]) / spacing[a];
    if (!(spacings >= -1e-6 && spacings <= nodes[a] - 1 + 1e-6)) return false;
  }
  return true;
}

class FirstArrivals::Fields {
 public:
  /// Paths from the stations that are held, and their places in the caller's list.
  struct Batch {
    std::vector<detail::FieldPath> paths;
    std::span<const std::int64_t> indices;
  };

  Fields(const NodeGrid& grid, std::span<const double> slowness, std::span<const Vec3> stations,
         std::int64_t groups)
      : grid_(grid),
        fields_(grid, slowness, groups),
        batch_stations_(groups * detail::group_stations),
        slots_(stations.size()) {
    // The waves of a group of near stations settle in the same sweeps.
    for (const int station : kd_order(stations, detail::group_stations)) {
      slots_[station] = static_cast<std::int32_t>(places_.size());
      places_.push_back(detail::place_in(grid, stations[station]));
    }
    if (keeps_all() && !places_.empty()) hold(0);
  }

  const NodeGrid& grid() const { return grid_; }
  const detail::FieldsView& view() const { return fields_.view(); }
  bool keeps_all() const { return std::ssize(places_) <= batch_stations_; }

  /// Calls work(batch) while the batch's fields are held, and returns all paths' arrivals.
  template <class Work>
  std::vector<ArrivalTime> sample(std::span<const StationToEvent> paths, const Work& work) {
    const std::vector<std::int64_t> starts = count_by_slot(paths);
    std::vector<std::int64_t> order(paths.size());
    std::vector<std::int64_t> next = starts;
    for (std::int64_t p = 0; p < std::ssize(paths); ++p)
      order[next[slots_[paths[p].station]]++] = p;

    std::vector<ArrivalTime> arrivals(paths.size());
    for (std::int64_t first = 0; first < std::ssize(places_); first += batch_stations_) {
      const std::int64_t end = std::min(first + batch_stations_, std::ssize(places_));
      const std::size_t count = starts[end] - starts[first];
      if (count == 0) continue;
      hold(first);
      Batch batch{std::vector<detail::FieldPath>(count),
                  std::span(order).subspan(starts[first], count)};
      for_each_item_on_host(count, [&](std::size_t k) {
        const StationToEvent& path = paths[batch.indices[k]];
        batch.paths[k] = {static_cast<std::int32_t>(slots_[path.station] - first),
                          detail::place_in(grid_, path.event)};
      });
      const std::vector<ArrivalTime> sampled = detail::sample_paths(view(), batch.paths);
      for_each_item_on_host(count, [&](std::size_t k) { arrivals[batch.indices[k]] = sampled[k]; });
      work(batch);
    }
    return arrivals;
  }

 private:
  /// Where each slot's paths begin, once they are sorted by slot.
  std::vector<std::int64_t> count_by_slot(std::span<const StationToEvent> paths) const {
    std::vector<std::int64_t> starts(slots_.size() + 1);
    for (const StationToEvent& path : paths) {
      if (path.station < 0 || path.station >= std::ssize(slots_)) {
        throw InputError("a path names station {}, and there are {}", path.station, slots_.size());
      }
      if (!grid_.contains(path.event)) {
        throw InputError("the event at {} lies outside the grid", to_string(path.event));
      }
      ++starts[slots_[path.station] + 1];
    }
    std::partial_sum(starts.begin(), starts.end(), starts.begin());
    return starts;
  }

  void hold(std::int64_t first_slot) {
    if (first_held_ == first_slot) return;
    const std::int64_t count = std::min(batch_stations_, std::ssize(places_) - first_slot);
    fields_.solve(std::span(places_).subspan(first_slot, count));
    first_held_ = first_slot;
  }

  NodeGrid grid_;
  detail::TimeFields fields_;
  std::int64_t batch_stations_;
  std::vector<std::int32_t> slots_;    // (station): its place in the order of the fields
  std::vector<detail::Place> places_;  // (slot)
  std::int64_t first_held_ = -1;
};

FirstArrivals::FirstArrivals(const NodeGrid& grid, std::span<const double> slowness,
                             std::span<const Vec3> stations, const EikonalOptions& options) {
  check_node_grid(grid, "the grid of travel times");
  check_slowness(grid, slowness);
  for (const Vec3& station : stations) {
    if (grid.contains(station)) continue;
    throw InputError("the station at {} lies outside the grid", to_string(station));
  }
  fields_ = std::make_unique<Fields>(grid, slowness, stations,
                                     groups_held(grid, std::ssize(stations), options));
}

FirstArrivals::FirstArrivals(FirstArrivals&& other) noexcept = default;
FirstArrivals& FirstArrivals::operator=(FirstArrivals&& other) noexcept = default;
FirstArrivals::~FirstArrivals() = default;

bool FirstArrivals::keeps_fields() const { return fields_->keeps_all(); }

std::vector<ArrivalTime> FirstArrivals::sample(std::span<const StationToEvent> paths) const {
  return fields_->sample(paths, [](const Fields::Batch&) {});
}

Rays FirstArrivals::trace(std::span<const StationToEvent> paths, const NodeGrid& inversion_grid,
                          RayMeasure measure) const {
  check_node_grid(inversion_grid, "the inversion grid");
  Rays rays;
  rays.row_starts.resize(paths.size() + 1);
  std::vector<detail::RowRun> runs;
  std::vector<std::vector<std::int64_t>> run_paths;
  rays.arrivals = fields_->sample(paths, [&](const Fields::Batch& batch) {
    auto index = batch.indices.begin();
    for (detail::RowRun& run : detail::trace_paths(fields_->view(), batch.paths, fields_->grid(),
                                                   inversion_grid, measure)) {
      run_paths.emplace_back(index, index + std::ssize(run.starts) - 1);
      for (std::size_t row = 0; row + 1 < run.starts.size(); ++row) {
        rays.row_starts[*index++ + 1] = run.starts[row + 1] - run.starts[row];
      }
      runs.push_back(std::move(run));
    }
  });

  std::partial_sum(rays.row_starts.begin(), rays.row_starts.end(), rays.row_starts.begin());
  require_host_memory("the rays' rows", (sizeof(std::int32_t) + sizeof(float)) *
                                            static_cast<double>(rays.row_starts.back()));
  rays.nodes.resize(rays.row_starts.back());
  rays.values.resize(rays.row_starts.back());
  for_each_on_host(std::ssize(runs), [&](std::int64_t r) {
    const detail::RowRun run = std::move(runs[r]);
    for (std::size_t row = 0; row + 1 < run.starts.size(); ++row) {
      const std::int64_t count = run.starts[row + 1] - run.starts[row];
      const std::int64_t start = rays.row_starts[run_paths[r][row]];
      std::copy_n(run.nodes.begin() + run.starts[row], count, rays.nodes.begin() + start);
      std::copy_n(run.values.begin() + run.starts[row], count, rays.values.begin() + start);
    }
  });
  return rays;
}

}  // namespace seiche::tomography
