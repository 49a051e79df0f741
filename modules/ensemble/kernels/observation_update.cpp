#include "modules/ensemble/kernels/observation_update.hpp"

#include <algorithm>
#include <utility>
#include <vector>

#include "core/base/freed_memory.hpp"
#include "core/base/index.hpp"
#include "modules/ensemble/kernels/observation_sweep.hpp"
#include "modules/ensemble/kernels/rank_histogram.hpp"
#include "modules/ensemble/method/increment_relay.hpp"

namespace seiche::ensemble {
namespace {

constexpr int observations_per_tile = 16;
constexpr int row_step = on_gpu ? 8 : std::max(lane_count, 4);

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

void update_in_rounds(ObservationSweep work, const IncrementRelay& relay) {
  std::vector<int> states(work.in_round);
  for (int k = 0; k < work.in_round; ++k) states[k] = relay.owns(k) ? 0 : is_elsewhere;
  copy_to_device(work.published, states);
  work.progress = make_array<int>("seiche::ensemble::progress", states.size());
  const auto advance = [&](const std::vector<int>& observations, int round) {
    work.chosen = to_device("seiche::ensemble::chosen", observations);
    work.in_round = static_cast<int>(observations.size());
    work.round = round;
    clear(work.drawn);
    sweep_observations(work);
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
  for (std::size_t slot = 0; slot < count; ++slot)
    tiles[tree.order[slot]] = static_cast<int>(slot / observations_per_tile);

  const auto arrays = allocate<WorkArrays>(count);
  copy_to_device(arrays.measurements, batch->measurements);
  copy_to_device(arrays.tiles, std::exchange(tiles, {}));
  const int halvings = batch->extremes.halvings;
  const std::shared_ptr<const IncrementRelay> relay = batch->relay;
  if (batch.use_count() == 1) {
    batch->locations = std::vector<ObservationLocation>();
    batch->measurements = std::vector<Measurement>();
    return_freed_memory(count);
  }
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

  const ObservationSweep work{.metric = layout.metric(),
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
    sweep_observations(work);
  }
  return work.result;
}

}  // namespace seiche::ensemble
