// Times and rays from the stations' fields, with a thread for each path.

#include "modules/tomography/kernels/field_paths.hpp"

#include <algorithm>
#include <bit>

#include "core/base/host_threads.hpp"
#include "modules/tomography/kernels/ray_descent.hpp"

namespace seiche::tomography::detail {
namespace {

/// Room for the entries of the rays that are traced at once.
constexpr std::int64_t slab_entries = on_gpu ? 1 << 25 : 1 << 22;
constexpr std::int64_t rays_per_run = 128;

struct TraceRows {
  FieldsView fields;
  NodeLattice inversion;
  bool times_slowness;
  /// A place in the inversion grid is scale * that in the fields' grid + shift.
  Place scale{};
  Place shift{};
  Place reach{};

  const FieldPath* paths = nullptr;
  RowEntry* entries = nullptr;  ///< (path, room)
  int room = 0;
  int* counts = nullptr;  ///< (path)

  SEICHE_INLINE void operator()(std::int64_t path) const {
    StationField field(fields, paths[path].station);
    RowWriter row(entries + path * room, room);
    const auto unit =
        static_cast<float>(fields.lattice.unit * (times_slowness ? fields.slowness_unit : 1));
    const auto add_step = [&](const Place& middle, float length) SEICHE_INLINE_LAMBDA {
      const Place place = by_axis([&](int a) { return scale[a] * middle[a] + shift[a]; });
      const Place inside = inversion.nearest_inside(place);
      const Place beyond = by_axis([&](int a) { return magnitude(place[a] - inside[a]); });
      if (beyond[0] + beyond[1] + beyond[2] > 1e-3F) return;
      if (times_slowness) length *= fields.lattice.interpolate(fields.slowness, middle);
      row.add(inversion, inversion.cell_at(inside), length * unit);
    };
    descend(fields.lattice, field, paths[path].event, reach, add_step);
    counts[path] = row.finish();
  }
};

/// Closes the gaps between the rows, on their way to the host.
void pack_rows(const TraceRows& traced, const std::vector<std::int64_t>& row_starts,
               const PinnedArray<RowEntry>& on_host) {
  constexpr int threads = on_gpu ? 32 : 1;
  const auto starts = to_device("seiche::tomography::ray_starts", row_starts);
  const RowEntry* const entries = traced.entries;
  const int room = traced.room;
  const auto staged =
      make_unset_array<RowEntry>("seiche::tomography::staged_rays", on_gpu ? row_starts.back() : 0);
  RowEntry* const packed = on_gpu ? staged.data() : on_host.data();
  for_each_index(
      "seiche::tomography::pack_rays", (std::ssize(row_starts) - 1) * threads,
      KOKKOS_LAMBDA(std::int64_t thread) {
        const std::int64_t row = thread / threads;
        const std::int64_t start = starts(row);
        const std::int64_t count = starts(row + 1) - start;
        for (std::int64_t k = thread % threads; k < count; k += threads) {
          packed[start + k] = entries[row * room + k];
        }
      });
  seiche::detail::copy_to_host(on_host.data(), staged.data(), staged.size() * sizeof(RowEntry));
}

/// Adds up the entries of each row that are for the same node, through a hash table.
RowRun merge_repeats(const RowEntry* entries, std::span<const std::int64_t> starts) {
  RowRun run;
  run.nodes.resize(starts.back() - starts.front());
  run.values.resize(run.nodes.size());
  std::vector<std::int32_t> table;
  std::int64_t end = 0;
  for (std::size_t row = 0; row + 1 < starts.size(); ++row) {
    const int bits = 2 + std::bit_width(static_cast<std::uint32_t>(starts[row + 1] - starts[row]));
    table.assign(std::size_t{1} << bits, -1);
    std::int32_t* const nodes = run.nodes.data() + end;
    float* const values = run.values.data() + end;
    std::int32_t count = 0;
    for (std::int64_t k = starts[row]; k < starts[row + 1]; ++k) {
      const auto [node, value] = entries[k];
      std::size_t slot = static_cast<std::uint32_t>(node) * 0x9E3779B1U >> (32 - bits);
      while (table[slot] >= 0 && nodes[table[slot]] != node) slot = (slot + 1) & (table.size() - 1);
      if (table[slot] < 0) {
        table[slot] = count;
        nodes[count++] = node;
      }
      values[table[slot]] += value;
    }
    run.starts.push_back(end += count);
  }
  return run;
}

}  // namespace

std::vector<ArrivalTime> sample_paths(const FieldsView& fields,
                                      const std::vector<FieldPath>& paths) {
  const auto on_device = to_device("seiche::tomography::paths", paths);
  const auto arrivals = make_unset_array<ArrivalTime>("seiche::tomography::arrivals", paths.size());
  for_each_index(
      "seiche::tomography::sample_times", std::ssize(paths), KOKKOS_LAMBDA(std::int64_t path) {
        StationField field(fields, on_device(path).station);
        const FieldSample sample = field.at(on_device(path).event);
        const Vec3 gradient{sample.gradient[0], sample.gradient[1], sample.gradient[2]};
        arrivals(path) = {sample.time * fields.lattice.unit * fields.slowness_unit,
                          fields.slowness_unit * gradient};
      });
  return to_host(arrivals);
}

std::vector<RowRun> trace_paths(const FieldsView& fields, const std::vector<FieldPath>& paths,
                                const NodeGrid& grid, const NodeGrid& inversion_grid,
                                RayMeasure measure) {
  TraceRows kernel{fields, NodeLattice(inversion_grid), measure == RayMeasure::time};
  for (int a = 0; a < 3; ++a) {
    const double spacing = inversion_grid.spacing[a];
    kernel.scale[a] = static_cast<float>(grid.spacing[a] / spacing);
    kernel.shift[a] = static_cast<float>((grid.origin[a] - inversion_grid.origin[a]) / spacing);
    kernel.reach[a] = 0.5F * std::clamp(1 / kernel.scale[a], 0.1F, 1.0F);
    kernel.room += 4 * inversion_grid.nodes[a];  // enough for a straight ray
  }
  const auto on_device = to_device("seiche::tomography::paths", paths);
  Array<RowEntry> slab;
  PinnedArray<RowEntry> packed;
  std::vector<RowRun> runs;
  for (std::int64_t first = 0; first < std::ssize(paths);) {
    const std::int64_t rays = std::min(std::ssize(paths) - first, slab_entries / kernel.room + 1);
    if (std::ssize(slab) < rays * kernel.room) {
      slab = {};
      slab = make_unset_array<RowEntry>("seiche::tomography::ray_entries", rays * kernel.room);
    }
    const auto counts = make_unset_array<int>("seiche::tomography::ray_counts", rays);
    kernel.paths = on_device.data() + first;
    kernel.entries = slab.data();
    kernel.counts = counts.data();
    for_each_index("seiche::tomography::trace_rays", rays, kernel);

    std::vector<std::int64_t> starts{0};
    int longest = 0;
    for (const int count : to_host(counts)) {
      starts.push_back(starts.back() + count);
      longest = std::max(longest, count);
    }
    if (longest > kernel.room) {
      kernel.room = longest + longest / 4;
      continue;
    }
    if (std::ssize(packed) < starts.back()) {
      packed = {};
      packed = PinnedArray<RowEntry>(
          Kokkos::view_alloc("seiche::tomography::packed_rays", Kokkos::WithoutInitializing),
          starts.back() + starts.back() / 2);
    }
    pack_rows(kernel, starts, packed);
    const std::int64_t earlier = std::ssize(runs);
    runs.resize(earlier + ceil_div(rays, rays_per_run));
    for_each_on_host(std::ssize(runs) - earlier, [&](std::int64_t run) {
      const std::int64_t begin = run * rays_per_run;
      runs[earlier + run] =
          merge_repeats(packed.data(),
                        std::span(starts).subspan(begin, std::min(rays_per_run, rays - begin) + 1));
    });
    first += rays;
  }
  return runs;
}

}  // namespace seiche::tomography::detail
