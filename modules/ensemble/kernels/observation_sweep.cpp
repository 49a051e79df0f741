// Workers draw observations in order. Each gathers the increments of its earlier neighbours,
// waiting for any that another worker still holds, and then publishes its own. Whoever it waits for
// drew earlier and so is running, which rules out deadlock; and in a tight cluster all but the last
// few neighbours are applied while those are still being computed.
//
// On several ranks, one that meets a neighbour whose increments have yet to come from another rank
// is put off to the next round (method/increment_relay.hpp), and so are those that wait for it.
#include "modules/ensemble/kernels/observation_sweep.hpp"

#include "core/base/index.hpp"
#include "modules/ensemble/kernels/increments.hpp"
#include "modules/ensemble/kernels/localization.hpp"

namespace seiche::ensemble {
namespace {

using Team = Kokkos::TeamPolicy<>::member_type;

constexpr int chunk = 32;  // candidates weighed at once

struct SweepWorker : ObservationSweep {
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

}  // namespace

void sweep_observations(const ObservationSweep& sweep) {
  const SweepWorker work{sweep};
  const int workers = concurrent_tiles();
  const auto scratch_bytes = static_cast<int>(sizeof(double)) * (work.scratch_length() + 1);
  Kokkos::parallel_for("seiche::ensemble::update_observations",
                       Kokkos::TeamPolicy<>(workers, 1, threads_per_tile)
                           .set_scratch_size(team_scratch_level, Kokkos::PerTeam(scratch_bytes)),
                       work);
  Kokkos::fence();
}

}  // namespace seiche::ensemble
