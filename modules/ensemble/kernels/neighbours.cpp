#include "modules/ensemble/kernels/neighbours.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <vector>

#include "modules/ensemble/kernels/localization.hpp"

namespace seiche::ensemble {
namespace {

constexpr std::int64_t max_entries = std::int64_t{1} << (on_gpu ? 28 : 26);

/// The coarsest layer that is worth searching. A GPU takes as long for one sphere as for hundreds,
/// but each needs room for all observations.
int top_layer(const SphereTree& tree, std::size_t observations) {
  constexpr std::size_t most_tests = on_gpu ? 1 << 23 : 0;
  const std::size_t most_spheres = std::min<std::size_t>(256, most_tests / (observations + 1));
  auto layer = static_cast<int>(tree.layers.size()) - 1;
  while (layer > 0 && tree.layers[layer - 1].size() <= most_spheres) --layer;
  return layer;
}

using Team = Kokkos::TeamPolicy<Device>::member_type;

/// A GPU shares a list among a team's threads. A CPU's team is one thread, whose scan of a vector
/// range takes one pass rather than two.
constexpr int threads_per_list = on_gpu ? 256 : 1;

KOKKOS_INLINE_FUNCTION auto places_in_list(const Team& team, int count) {
  if constexpr (on_gpu) {
    return Kokkos::TeamThreadRange(team, count);
  } else {
    return Kokkos::ThreadVectorRange(team, count);
  }
}

/// The list ends in a spare entry, which on a GPU takes the candidates that are dropped.
KOKKOS_INLINE_FUNCTION void filter_list(const Team& team, NeighbourList candidates, Sphere sphere,
                                        const Array<ObservationLocation>& locations,
                                        DistanceMetric metric, int* kept, int& kept_count) {
  const auto count = static_cast<int>(candidates.last - candidates.first);
  Kokkos::parallel_scan(places_in_list(team, count + 1), [&](int i, int& found, bool final) {
    const int candidate = i < count ? candidates.first[i] : 0;
    const ObservationLocation& location = locations(candidate);
    const double reach = location.reach + sphere.radius;
    const double chord2 = squared_chord(metric, sphere.centre.x - location.x,
                                        sphere.centre.y - location.y, sphere.centre.z - location.z);
    const bool near = (chord2 <= reach * reach) & (i < count);
    if (final) kept[near || !on_gpu ? found : count] = candidate;
    if (final && i == count) kept_count = found;
    found += static_cast<int>(near);
  });
}

/// A CPU's thread packs a run of lists end to end, so that the room left over takes up no memory.
void filter(const Neighbours& parents, const Array<Sphere>& spheres,
            const Array<ObservationLocation>& locations, DistanceMetric metric,
            const Neighbours& lists) {
  const std::int64_t nodes = std::ssize(spheres);
  const int runs = static_cast<int>(on_gpu ? nodes : Device().concurrency());
  Kokkos::parallel_for(
      "seiche::ensemble::find_neighbours", Kokkos::TeamPolicy<Device>(runs, threads_per_list),
      KOKKOS_LAMBDA(const Team& team) {
        const std::int64_t first = nodes * team.league_rank() / runs;
        const std::int64_t end = nodes * (team.league_rank() + 1) / runs;
        for (std::int64_t node = first; node < end; ++node) {
          if (node > first) lists.starts(node) = lists.starts(node - 1) + lists.counts(node - 1);
          filter_list(team, parents.of(node << lists.shared_bits), spheres(node), locations, metric,
                      lists.entries.data() + lists.starts(node), lists.counts(node));
        }
      });
}

/// Where the lists of one layer begin, and where the last ends. Each has room for its parent's, so
/// that one pass fills it. A single list is the parent of all.
std::vector<std::int64_t> starts_of(std::size_t spheres, const std::vector<int>& parent_counts) {
  std::vector<std::int64_t> starts{0};
  for (std::size_t node = 0; node < spheres; ++node) {
    const std::size_t parent = parent_counts.size() == 1 ? 0 : node >> SphereTree::branching_bits;
    starts.push_back(starts.back() + parent_counts[parent] + 1);
  }
  return starts;
}

Neighbours make_lists(ArrayList& list, const std::vector<std::int64_t>& starts, int layer) {
  return {list.unset<int>("seiche::ensemble::neighbours", starts.back()),
          list.copy_of("seiche::ensemble::neighbour_starts", starts),
          list.unset<int>("seiche::ensemble::neighbour_counts", starts.size() - 1),
          SphereTree::branching_bits * layer};
}

}  // namespace

ObservationLocation make_location(const Vec3& point, double level, int type,
                                  const Localization& localization) {
  const double reach = 2.000001 * localization.half_width;
  int halvings = 0;
  while (std::isfinite(reach) && halvings < 3 && std::ldexp(reach, -halvings) > 0.5) ++halvings;
  const bool has_level = !std::isnan(level);
  return {.x = point.x,
          .y = point.y,
          .z = point.z,
          .level = has_level ? level : 0,
          .horizontal_scale = 1 / localization.half_width,
          .vertical_scale = has_level ? 1 / localization.vertical_half_width : 0,
          .reach = reach,
          .halvings = halvings,
          .type = type};
}

Neighbours find_neighbours(const SphereTree& tree, const Array<ObservationLocation>& locations,
                           const DistanceMetric& metric) {
  std::vector<int> everything(locations.size() + 1);
  std::iota(everything.begin(), everything.end() - 1, 0);
  std::vector<int> counts{static_cast<int>(locations.size())};
  const int depth = static_cast<int>(tree.layers.size());
  ArrayList list;
  Neighbours lists = make_lists(list, starts_of(1, counts), depth);
  copy_to_device(lists.entries, everything);
  copy_to_device(lists.counts, counts);
  for (int layer = top_layer(tree, locations.size()); layer >= 0; --layer) {
    const auto& spheres = tree.layers[layer];
    const std::vector<std::int64_t> starts = starts_of(spheres.size(), counts);
    if (starts.back() > max_entries) break;
    const Neighbours finer = make_lists(list, starts, layer);
    filter(lists, to_device("seiche::ensemble::spheres", spheres), locations, metric, finer);
    if (layer > 0) counts = to_host(finer.counts);
    lists = finer;
  }
  return lists;
}

void list_neighbours(ArrayList& list, const SphereTree& tree, std::span<const Sphere> footprints,
                     const DistanceMetric& metric) {
  constexpr std::size_t most_sampled = 1000;
  const std::size_t stride = footprints.size() / most_sampled + 1;
  std::vector<int> counts{static_cast<int>(footprints.size())};
  std::vector<std::int64_t> starts = starts_of(1, counts);
  for (int layer = top_layer(tree, footprints.size()); layer >= 0; --layer) {
    const auto& spheres = tree.layers[layer];
    const std::vector<std::int64_t> finer = starts_of(spheres.size(), counts);
    if (finer.back() > max_entries) break;
    list.with_scratch([&] {
      make_lists(list, starts, layer + 1);
      make_lists(list, finer, layer);
      list.count<Sphere>(spheres.size());
    });
    starts = finer;
    counts.assign(spheres.size(), 0);
    for (std::size_t node = 0; layer > 0 && node < spheres.size(); ++node) {
      for (std::size_t k = node % stride; k < footprints.size(); k += stride) {
        const double reach = footprints[k].radius + spheres[node].radius;
        if (metric.chord(spheres[node].centre, footprints[k].centre) <= reach)
          counts[node] += static_cast<int>(stride);
      }
    }
  }
  make_lists(list, starts, 0);
}

}  // namespace seiche::ensemble
