// Workers draw observations in order. Each gathers the increments of its earlier neighbours,
// waiting for any that another worker still holds, and then publishes its own. Whoever it waits for
// drew earlier and so is running, which rules out deadlock; and in a tight cluster all but the last
// few neighbours are applied while those are still being computed.
#include "modules/ensemble/kernels/observation_update.hpp"

#include <algorithm>
#include <vector>

#include "core/base/index.hpp"
#include "modules/ensemble/kernels/increments.hpp"
#include "modules/ensemble/kernels/localization.hpp"
#include "modules/ensemble/kernels/neighbours.hpp"

namespace seiche::ensemble {
namespace {

using Team = Kokkos::TeamPolicy<>::member_type;

constexpr int observations_per_tile = 16;
constexpr int row_step = std::max(lane_count, 8);
constexpr int chunk = 32;  // candidates weighed at once

/// What the workers share while they run.
struct WorkArrays {
  WorkArrays(ArrayList& list, std::size_t observations, int members)
      : priors(list.unset<double>("seiche::ensemble::priors", observations * members)),
        measurements(list.unset<Measurement>("seiche::ensemble::measurements", observations)),
        tiles(list.unset<int>("seiche::ensemble::observation_tiles", observations)),
        published(list.zeros<int>("seiche::ensemble::published", observations)) {}

  Array<double> priors;  ///< (observation, member)
  Array<Measurement> measurements;
  Array<int> tiles;
  Array<int> published;
};

struct ObservationUpdate {
  DistanceMetric metric;
  Method method;
  Stage stage;
  std::uint64_t seed;
  int members;
  int halvings;  ///< the most that any location needs
  int impact_columns;
  Array<ObservationLocation> locations;
  Array<Measurement> measurements;
  Array<double> impact;
  Array<double> probits;
  Array<int> tiles;
  Neighbours neighbours;
  Array<double> priors;
  Increments result;
  Array<int> published;
  Array<int> drawn;

  /// A worker's own memory.
  struct Scratch {
    double* values;
    double* sorted;
    double* cumulative;
    double* weights;
    double* mean;
  };

  KOKKOS_INLINE_FUNCTION int scratch_length() const { return 3 * result.row_length + chunk + 3; }

  KOKKOS_INLINE_FUNCTION double* row(const Array<double>& rows, int observation) const {
    return rows.data() + std::int64_t{observation} * result.row_length;
  }

  KOKKOS_INLINE_FUNCTION bool is_published(int observation) const {
    return *static_cast<const volatile int*>(&published(observation)) != 0;
  }

  KOKKOS_INLINE_FUNCTION RankHistogram histogram(int observation, const Scratch& scratch) const {
    return {scratch.sorted, 1, members, measurements(observation).distribution.bounds,
            probits.data()};
  }

  /// Leaves the prior's deviations and mean, as probits if need be, in the scratch.
  KOKKOS_INLINE_FUNCTION void begin(int observation, const Scratch& scratch) const {
    const Measurement& measurement = measurements(observation);
    const double* prior = &priors(std::int64_t{observation} * members);
    for (int i = 0; i < result.row_length; ++i) scratch.values[i] = i < members ? prior[i] : 0;
    *scratch.mean = remove_mean(scratch.values, members);
    IncrementSummary& summary = result.summaries(observation);
    summary.squared_innovation =
        (measurement.value - *scratch.mean) * (measurement.value - *scratch.mean);
    summary.prior_variance = sum_of_squares(scratch.values, members) / (members - 1);
    summary.error_variance = measurement.error_variance;
    if (!measurement.distribution.rank_histogram) return;
    histogram(observation, scratch).fit(prior, [&](int i, int twice_position) {
      scratch.values[i] = probits(twice_position);
    });
    *scratch.mean = remove_mean(scratch.values, members);
  }

  /// Weighs up to `chunk` candidates; a negative weight marks one that is not yet published.
  KOKKOS_INLINE_FUNCTION void weigh(const Team& team, int observation, const int* candidates,
                                    int count, double* weights) const {
    const ObservationLocation& self = locations(observation);
    const Measurement& measurement = measurements(observation);
    const Target target{splat(self.x), splat(self.y), splat(self.z), splat(self.level),
                        splat(measurement.has_level ? 1.0 : 0.0)};
    Kokkos::parallel_for(
        Kokkos::ThreadVectorRange(team, ceil_div(count, lane_count)), [&](int pack) {
          const auto each = [&](const auto& of) SEICHE_INLINE_LAMBDA {
            return make_pack<double>([&](int lane) SEICHE_INLINE_LAMBDA {
              return of(candidates[min(pack * lane_count + lane, count - 1)]);
            });
          };
          const auto field = [&](double ObservationLocation::*member) SEICHE_INLINE_LAMBDA {
            return each([&](int k) { return locations(k).*member; });
          };
          const LocationLanes from{field(&ObservationLocation::x),
                                   field(&ObservationLocation::y),
                                   field(&ObservationLocation::z),
                                   field(&ObservationLocation::level),
                                   field(&ObservationLocation::horizontal_scale),
                                   field(&ObservationLocation::vertical_scale),
                                   halvings};
          const Lanes factor = each([&](int k) {
            const double share = impact(locations(k).type * impact_columns + measurement.variable);
            return is_published(k) ? share : -share;
          });
          store(weights + pack * lane_count, factor * Separation(metric, from, target).weight());
        });
    Kokkos::load_fence();
    if constexpr (on_gpu) team.team_barrier();
  }

  /// Regresses an earlier observation's increments onto `values`, and returns the mean's change.
  KOKKOS_INLINE_FUNCTION double apply(const Team& team, int earlier, double weight,
                                      double* values) const {
    const auto packs = Kokkos::ThreadVectorRange(team, result.row_length / lane_count);
    const double* slopes = row(result.slopes, earlier);
    const double* shifts = row(result.shifts, earlier);
    const auto dot_with = [&](const double* other) {
      Lanes products{};
      Kokkos::parallel_reduce(
          packs,
          [&](int i, Lanes& sum) {
            sum += load(values + i * lane_count) * load(other + i * lane_count);
          },
          products);
      return sum_lanes(products);
    };
    const double slope = dot_with(slopes);
    double gain = weight * slope;
    if (result.corrects()) {
      gain *= result.correction(magnitude(slope) * result.summaries(earlier).norm /
                                std::sqrt(dot_with(values)));
    }
    Kokkos::parallel_for(packs, [&](int i) {
      store(values + i * lane_count,
            load(values + i * lane_count) + gain * load(shifts + i * lane_count));
    });
    return gain * result.summaries(earlier).mean_increment;
  }

  KOKKOS_INLINE_FUNCTION double gather(const Team& team, int observation,
                                       const Scratch& scratch) const {
    double mean = *scratch.mean;
    if (stage == Stage::posterior) return mean;
    const NeighbourList list = neighbours.of(tiles(observation));
    for (const int* next = list.first; next < list.last && *next < observation; next += chunk) {
      const int count = min(static_cast<int>(list.last - next), chunk);
      weigh(team, observation, next, count, scratch.weights);
      for (int i = 0; !on_gpu && i < count && next[i] < observation; ++i) {
        if (scratch.weights[i] > 0) result.fetch_ahead(next[i]);
      }
      for (int i = 0; i < count && next[i] < observation; ++i) {
        const double weight = scratch.weights[i];
        if (weight == 0) continue;
        if (weight < 0) {
          while (!is_published(next[i])) yield_core();
          Kokkos::load_fence();
        }
        mean += apply(team, next[i], magnitude(weight), scratch.values);
      }
      if constexpr (on_gpu) team.team_barrier();
    }
    return mean;
  }

  KOKKOS_INLINE_FUNCTION void publish(int observation, double mean, const Scratch& scratch) const {
    const Measurement& measurement = measurements(observation);
    double* values = scratch.values;
    double* increments = scratch.cumulative;
    double* slopes = row(result.slopes, observation);
    double* shifts = row(result.shifts, observation);
    if (measurement.distribution.rank_histogram) {
      const RankHistogram prior = histogram(observation, scratch);
      const double sd = prior.standard_deviation();
      for (int i = 0; i < members; ++i) values[i] = prior.from_probit(values[i] + mean, sd);
      increments = shifts;
      rank_histogram_increments(measurement, prior, values, increments, scratch.cumulative);
      remove_mean(values, members);
    } else {
      mean += remove_mean(values, members);
      normal_increments(method, seed, measurement, mean, values, members, increments);
    }
    for (int i = 0; stage == Stage::posterior && i < members; ++i) increments[i] = 0;
    const double squares = sum_of_squares(values, members);
    const double scale = squares > 1e-300 ? 1 / squares : 0;
    result.summaries(observation).norm = std::sqrt(squares);
    result.summaries(observation).mean_increment = remove_mean(increments, members);
    for (int i = 0; i < members; ++i) {
      slopes[i] = scale * values[i];
      shifts[i] = increments[i];
    }
    Kokkos::memory_fence();
    *static_cast<volatile int*>(&published(observation)) = 1;
  }

  KOKKOS_INLINE_FUNCTION void operator()(const Team& team) const {
    auto* memory = static_cast<double*>(
        team.team_scratch(int{team_scratch_level}).get_shmem(sizeof(double) * scratch_length()));
    const std::int64_t length = result.row_length;
    const Scratch scratch{memory, memory + length, memory + 2 * length, memory + 3 * length + 2,
                          memory + 3 * length + 2 + chunk};
    while (true) {
      int observation = 0;
      Kokkos::single(
          Kokkos::PerThread(team),
          [&](int& next) {
            next = Kokkos::atomic_fetch_add(drawn.data(), 1);
            if (next < locations.extent_int(0)) begin(next, scratch);
          },
          observation);
      if (observation >= locations.extent_int(0)) return;
      if constexpr (on_gpu) team.team_barrier();
      const double mean = gather(team, observation, scratch);
      if constexpr (on_gpu) team.team_barrier();
      Kokkos::single(Kokkos::PerThread(team), [&] { publish(observation, mean, scratch); });
    }
  }
};

}  // namespace

Increments::Increments(ArrayList& list, std::size_t observations, int members)
    : row_length(ceil_div(members, row_step) * row_step),
      slopes(list.zeros<double>("seiche::ensemble::slopes", observations * row_length)),
      shifts(list.zeros<double>("seiche::ensemble::shifts", observations * row_length)),
      summaries(
          list.zeros<IncrementSummary>("seiche::ensemble::increment_summaries", observations)) {}

void list_observation_update(ArrayList& list, std::size_t observations, const Layout& layout,
                             std::span<const Sphere> footprints) {
  const Increments result(list, observations, layout.members);
  list.with_scratch([&] {
    const WorkArrays arrays(list, observations, layout.members);
    if (footprints.empty()) return;
    std::vector<Vec3> points(footprints.size());
    std::ranges::transform(footprints, points.begin(), &Sphere::centre);
    list_neighbours(list, make_sphere_tree(points, observations_per_tile), footprints,
                    layout.metric());
  });
}

Increments update_observations(const ObservationBatch& batch,
                               const Array<ObservationLocation>& locations,
                               const Array<double>& impact, const Layout& layout,
                               const FilterOptions& options, Stage stage) {
  const std::size_t count = batch.locations.size();
  std::vector<Vec3> points;
  points.reserve(count);
  for (const ObservationLocation& location : batch.locations)
    points.push_back({location.x, location.y, location.z});
  const SphereTree tree = make_sphere_tree(points, observations_per_tile);
  std::vector<int> tiles(count);
  for (std::size_t slot = 0; slot < count; ++slot) {
    tiles[tree.order[slot]] = static_cast<int>(slot / observations_per_tile);
  }

  const auto arrays = allocate<WorkArrays>(count, layout.members);
  copy_to_device(arrays.priors, batch.priors);
  copy_to_device(arrays.measurements, batch.measurements);
  copy_to_device(arrays.tiles, tiles);
  auto result = allocate<Increments>(count, layout.members);
  if (options.sampling_error_correction && stage == Stage::prior) {
    result.corrections =
        to_device("seiche::ensemble::corrections", sampling_error_factors(layout.members));
  }

  Neighbours neighbours;
  if (stage == Stage::prior) neighbours = find_neighbours(tree, locations, layout.metric());

  const ObservationUpdate work{
      .metric = layout.metric(),
      .method = options.method,
      .stage = stage,
      .seed = options.seed,
      .members = layout.members,
      .halvings = std::ranges::max(batch.locations, {}, &ObservationLocation::halvings).halvings,
      .impact_columns = layout.variable_count() + 1,
      .locations = locations,
      .measurements = arrays.measurements,
      .impact = impact,
      .probits = probit_table(layout.members),
      .tiles = arrays.tiles,
      .neighbours = neighbours,
      .priors = arrays.priors,
      .result = result,
      .published = arrays.published,
      .drawn = make_array<int>("seiche::ensemble::drawn", 1)};
  const int workers = concurrent_tiles();
  const auto scratch_bytes = static_cast<int>(sizeof(double)) * (work.scratch_length() + 1);
  Kokkos::parallel_for("seiche::ensemble::update_observations",
                       Kokkos::TeamPolicy<>(workers, 1, threads_per_tile)
                           .set_scratch_size(team_scratch_level, Kokkos::PerTeam(scratch_bytes)),
                       work);
  Kokkos::fence();
  return work.result;
}

}  // namespace seiche::ensemble
