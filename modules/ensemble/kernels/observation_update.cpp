// Workers draw observations in order. Each gathers the increments of its earlier neighbours,
// waiting for any that another worker still holds, and then publishes its own. Whoever it waits for
// drew earlier and so is running, which rules out deadlock; and in a tight cluster all but the last
// few neighbours are applied while those are still being computed.
//
// On several ranks, one that meets a neighbour whose increments have yet to come from another rank
// is put off to the next round (method/increment_relay.hpp), and so are those that wait for it.
#include "modules/ensemble/kernels/observation_update.hpp"

#include <algorithm>
#include <limits>
#include <utility>
#include <vector>

#include "core/base/freed_memory.hpp"
#include "core/base/index.hpp"
#include "modules/ensemble/kernels/increments.hpp"
#include "modules/ensemble/kernels/localization.hpp"
#include "modules/ensemble/kernels/neighbours.hpp"
#include "modules/ensemble/method/increment_relay.hpp"

namespace seiche::ensemble {
namespace {

using Team = Kokkos::TeamPolicy<>::member_type;

constexpr int observations_per_tile = 16;
constexpr int row_step = std::max(lane_count, 8);
constexpr int chunk = 32;  // candidates weighed at once

// An observation's state is one of these, 0 at first, or minus the last round that put it off.
constexpr int is_done = 1;
constexpr int is_elsewhere = std::numeric_limits<int>::min();

/// What the workers share while they run.
struct WorkArrays {
  WorkArrays(ArrayList& list, std::size_t observations)
      : measurements(list.unset<Measurement>("seiche::ensemble::measurements", observations)),
        tiles(list.unset<int>("seiche::ensemble::observation_tiles", observations)),
        published(list.zeros<int>("seiche::ensemble::published", observations)) {}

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
  Increments result;
  Array<int> published;
  Array<int> drawn;
  /// With a relay: this round's observations, and for all, one more than their neighbours so far.
  Array<int> chosen = {};
  Array<int> progress = {};
  int in_round;  ///< the number of this round's
  int round = 1;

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

  KOKKOS_INLINE_FUNCTION int state_of(int observation) const {
    return *static_cast<const volatile int*>(&published(observation));
  }
  KOKKOS_INLINE_FUNCTION bool is_published(int observation) const {
    return state_of(observation) == is_done;
  }
  KOKKOS_INLINE_FUNCTION void set_state(int observation, int state) const {
    Kokkos::memory_fence();
    *static_cast<volatile int*>(&published(observation)) = state;
  }

  /// Waits for an earlier observation. Returns false if it will not be published in this round.
  KOKKOS_INLINE_FUNCTION bool await(int observation) const {
    for (int state = state_of(observation); state != is_done; state = state_of(observation)) {
      if (state == is_elsewhere || state == -round) return false;
      yield_core();
    }
    Kokkos::load_fence();
    return true;
  }

  KOKKOS_INLINE_FUNCTION int progress_of(int observation) const {
    return progress.size() > 0 ? progress(observation) : 0;
  }

  /// Its unpublished increments keep its values in the meantime.
  KOKKOS_INLINE_FUNCTION void put_off(int observation, int neighbours_done, double mean,
                                      const Scratch& scratch) const {
    for (int i = 0; i < members; ++i) row(result.shifts, observation)[i] = scratch.values[i];
    result.summaries(observation).mean_increment = mean;
    progress(observation) = neighbours_done + 1;
    set_state(observation, -round);
  }

  /// The next observation that can go on, with its values in the scratch; -1 if none is left.
  KOKKOS_INLINE_FUNCTION int draw(const Scratch& scratch) const {
    while (true) {
      const int next = Kokkos::atomic_fetch_add(drawn.data(), 1);
      if (next >= in_round) return -1;
      const int observation = chosen.size() > 0 ? chosen(next) : next;
      const int reached = progress_of(observation);
      if (reached > 0 && !await(neighbours.of(tiles(observation)).first[reached - 1])) {
        set_state(observation, -round);
        continue;
      }
      begin(observation, scratch);
      if (reached == 0) return observation;
      for (int i = 0; i < members; ++i) scratch.values[i] = row(result.shifts, observation)[i];
      *scratch.mean = result.summaries(observation).mean_increment;
      return observation;
    }
  }

  KOKKOS_INLINE_FUNCTION RankHistogram histogram(int observation, const Scratch& scratch) const {
    return {scratch.sorted, 1, members, measurements(observation).distribution.bounds,
            probits.data()};
  }

  /// Leaves the prior's deviations and mean, as probits if need be, in the scratch.
  KOKKOS_INLINE_FUNCTION void begin(int observation, const Scratch& scratch) const {
    const Measurement& measurement = measurements(observation);
    const double* prior = row(result.slopes, observation);  // until it is published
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

  /// Returns the place among its neighbours of one that it must wait for, or else -1.
  KOKKOS_INLINE_FUNCTION int gather(const Team& team, int observation, const Scratch& scratch,
                                    double& mean) const {
    if (stage == Stage::posterior) return -1;
    const NeighbourList list = neighbours.of(tiles(observation));
    const int* next = list.first + max(progress_of(observation) - 1, 0);
    for (; next < list.last && *next < observation; next += chunk) {
      const int count = min(static_cast<int>(list.last - next), chunk);
      weigh(team, observation, next, count, scratch.weights);
      for (int i = 0; !on_gpu && i < count && next[i] < observation; ++i) {
        if (scratch.weights[i] > 0) result.fetch_ahead(next[i]);
      }
      for (int i = 0; i < count && next[i] < observation; ++i) {
        const double weight = scratch.weights[i];
        if (weight == 0) continue;
        if (weight < 0 && !await(next[i])) return static_cast<int>(next + i - list.first);
        mean += apply(team, next[i], magnitude(weight), scratch.values);
      }
      if constexpr (on_gpu) team.team_barrier();
    }
    return -1;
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
    set_state(observation, is_done);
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
          Kokkos::PerThread(team), [&](int& next) { next = draw(scratch); }, observation);
      if (observation < 0) return;
      if constexpr (on_gpu) team.team_barrier();
      double mean = *scratch.mean;
      const int stopped = gather(team, observation, scratch, mean);
      if constexpr (on_gpu) team.team_barrier();
      Kokkos::single(Kokkos::PerThread(team), [&] {
        if (stopped < 0) return publish(observation, mean, scratch);
        put_off(observation, stopped, mean, scratch);
      });
    }
  }
};

/// Into the rows of the slopes, with their padding.
void copy_priors(std::span<const double> priors, std::size_t members, const Increments& to) {
  constexpr std::size_t rows_at_once = 1 << 15;
  const std::size_t count = priors.size() / members;
  std::vector<double> rows;
  for (std::size_t first = 0; first < count; first += rows_at_once) {
    const std::size_t size = std::min(rows_at_once, count - first);
    rows.resize(size * to.row_length);
    for (std::size_t n = 0; n < size; ++n)
      std::copy_n(&priors[(first + n) * members], members, &rows[n * to.row_length]);
    copy_to_device(to.slopes, rows, first * to.row_length);
  }
}

void launch(const ObservationUpdate& work) {
  const int workers = concurrent_tiles();
  const auto scratch_bytes = static_cast<int>(sizeof(double)) * (work.scratch_length() + 1);
  Kokkos::parallel_for("seiche::ensemble::update_observations",
                       Kokkos::TeamPolicy<>(workers, 1, threads_per_tile)
                           .set_scratch_size(team_scratch_level, Kokkos::PerTeam(scratch_bytes)),
                       work);
  Kokkos::fence();
}

constexpr int summary_length = sizeof(IncrementSummary) / sizeof(double);

/// Between some observations' increments and their rows in a message. Those that come are done.
void transfer_increments(const Increments& all, const Array<int>& published,
                         const Array<int>& observations, const Array<double>& rows, int members,
                         bool incoming) {
  for_each_index(
      "seiche::ensemble::transfer_increments", std::ssize(observations),
      KOKKOS_LAMBDA(std::int64_t n) {
        const std::int64_t observation = observations(n);
        double* next = &rows(n * (2 * members + summary_length));
        const auto transfer = [&](double& own) {
          (incoming ? own : *next) = incoming ? *next : own;
          ++next;
        };
        for (int i = 0; i < members; ++i) transfer(all.slopes(observation * all.row_length + i));
        for (int i = 0; i < members; ++i) transfer(all.shifts(observation * all.row_length + i));
        IncrementSummary& summary = all.summaries(observation);
        transfer(summary.mean_increment);
        transfer(summary.norm);
        transfer(summary.squared_innovation);
        transfer(summary.prior_variance);
        transfer(summary.error_variance);
        if (incoming) published(observation) = is_done;
      });
}

/// Overwrites each of the observations with whether it is published.
void mark_published(const Array<int>& published, const Array<int>& observations) {
  for_each_index(
      "seiche::ensemble::mark_published", std::ssize(observations), KOKKOS_LAMBDA(std::int64_t n) {
        observations(n) = published(observations(n)) == is_done ? 1 : 0;
      });
}

void update_in_rounds(ObservationUpdate work, const IncrementRelay& relay) {
  std::vector<int> states(work.in_round);
  for (int k = 0; k < work.in_round; ++k) states[k] = relay.owns(k) ? 0 : is_elsewhere;
  copy_to_device(work.published, states);
  work.progress = make_array<int>("seiche::ensemble::progress", states.size());
  const auto advance = [&](const std::vector<int>& observations, int round) {
    work.chosen = to_device("seiche::ensemble::chosen", observations);
    work.in_round = static_cast<int>(observations.size());
    work.round = round;
    clear(work.drawn);
    launch(work);
    mark_published(work.published, work.chosen);
    return to_host(work.chosen);
  };
  const auto give = [&](const std::vector<int>& observations) {
    const auto rows = make_unset_array<double>(
        "seiche::ensemble::relayed", observations.size() * (2 * work.members + summary_length));
    transfer_increments(work.result, work.published,
                        to_device("seiche::ensemble::chosen", observations), rows, work.members,
                        /*incoming=*/false);
    return to_host(rows);
  };
  const auto take = [&](const std::vector<int>& observations, const std::vector<double>& rows) {
    transfer_increments(work.result, work.published,
                        to_device("seiche::ensemble::chosen", observations),
                        to_device("seiche::ensemble::relayed", rows), work.members,
                        /*incoming=*/true);
  };
  relay.run({advance, give, take});
  Kokkos::fence();
}

}  // namespace

Increments::Increments(ArrayList& list, std::size_t observations, int members)
    : row_length(ceil_div(members, row_step) * row_step),
      slopes(list.unset<double>("seiche::ensemble::slopes", observations * row_length)),
      shifts(list.unset<double>("seiche::ensemble::shifts", observations * row_length)),
      summaries(
          list.zeros<IncrementSummary>("seiche::ensemble::increment_summaries", observations)) {}

void list_observation_update(ArrayList& list, std::size_t observations, const Layout& layout,
                             std::span<const Sphere> footprints) {
  const Increments result(list, observations, layout.members);
  list.with_scratch([&] {
    const WorkArrays arrays(list, observations);
    if (footprints.empty()) return;
    std::vector<Vec3> points(footprints.size());
    std::ranges::transform(footprints, points.begin(), &Sphere::centre);
    list_neighbours(list, make_sphere_tree(points, observations_per_tile), footprints,
                    layout.metric());
  });
}

Increments update_observations(SharedBatch batch, const Array<ObservationLocation>& locations,
                               const Array<double>& impact, const Layout& layout,
                               const FilterOptions& options, Stage stage) {
  const std::size_t count = batch->locations.size();
  std::vector<Vec3> points;
  points.reserve(count);
  for (const ObservationLocation& location : batch->locations)
    points.push_back({location.x, location.y, location.z});
  const SphereTree tree = make_sphere_tree(std::exchange(points, {}), observations_per_tile);
  std::vector<int> tiles(count);
  for (std::size_t slot = 0; slot < count; ++slot) {
    tiles[tree.order[slot]] = static_cast<int>(slot / observations_per_tile);
  }

  const auto arrays = allocate<WorkArrays>(count);
  copy_to_device(arrays.measurements, batch->measurements);
  copy_to_device(arrays.tiles, tiles);
  const int halvings = batch->extremes.halvings;
  const std::shared_ptr<const IncrementRelay> relay = batch->relay;
  auto result = allocate<Increments>(count, layout.members);
  copy_priors(batch->priors, layout.members, result);
  batch.reset();
  return_freed_memory(count);
  clear(result.shifts);
  if (options.sampling_error_correction && stage == Stage::prior) {
    result.corrections =
        to_device("seiche::ensemble::corrections", sampling_error_factors(layout.members));
  }

  Neighbours neighbours;
  if (stage == Stage::prior) neighbours = find_neighbours(tree, locations, layout.metric());

  const ObservationUpdate work{.metric = layout.metric(),
                               .method = options.method,
                               .stage = stage,
                               .seed = options.seed,
                               .members = layout.members,
                               .halvings = halvings,
                               .impact_columns = layout.variable_count() + 1,
                               .locations = locations,
                               .measurements = arrays.measurements,
                               .impact = impact,
                               .probits = probit_table(layout.members),
                               .tiles = arrays.tiles,
                               .neighbours = neighbours,
                               .result = result,
                               .published = arrays.published,
                               .drawn = make_array<int>("seiche::ensemble::drawn", 1),
                               .in_round = static_cast<int>(count)};
  if (relay) {
    update_in_rounds(work, *relay);
  } else {
    launch(work);
  }
  return work.result;
}

}  // namespace seiche::ensemble
