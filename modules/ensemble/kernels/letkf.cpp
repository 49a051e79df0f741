// The LETKF's set-up, and its update with a transform for every column.
#include <cmath>
#include <numeric>
#include <vector>

#include "core/base/host_loops.hpp"
#include "core/base/index.hpp"
#include "modules/ensemble/kernels/filter.hpp"
#include "modules/ensemble/kernels/local_transform.hpp"

namespace seiche::ensemble {
namespace {

struct TransformColumns {
  LocalTransform transform;
  Array<int> layers;
  Array<int> starts;  ///< of each set among them

  KOKKOS_INLINE_FUNCTION void operator()(std::int64_t index, LaneVector memory) const {
    const LocalObservations& nearby = transform.nearby;
    const WorkItem item = nearby.item(index);
    const std::int64_t set = item.layer_group - nearby.layer_groups.data();
    const StateLayers state{nearby.local, &layers(starts(set)), starts(set + 1) - starts(set),
                            item.slot};
    if (!state.all_masked()) transform(item, state, memory);
  }
};

void transform_every_column(LocalEnsemble& local, const std::vector<LayerSet>& sets,
                            const DeviceObservations& places, const ScaledObservations& scaled) {
  std::vector<LayerGroup> groups;
  std::vector<int> layers;
  std::vector<int> starts{0};
  for (const LayerSet& set : sets) {
    groups.push_back(set.place);
    layers.insert(layers.end(), set.layers.begin(), set.layers.end());
    starts.push_back(static_cast<int>(layers.size()));
  }
  const LocalObservations nearby =
      places.nearby(local.layout(), local.view(), local.tree(), groups);
  const InTurns<TransformColumns> kernel{
      {{nearby, scaled},
       to_device("seiche::ensemble::layers", layers),
       to_device("seiche::ensemble::layer_starts", starts)},
      nearby.items(),
      allocate<TransformWorkspace>(nearby.items() / threads_per_tile, local.view().members,
                                   scaled.trace_limit < unlimited)};
  kernel.run("seiche::ensemble::letkf");
  Kokkos::fence();
}

Array<double> make_scaled(ArrayList& list, std::size_t observations, int members) {
  return list.unset<double>("seiche::ensemble::scaled_observations", observations * (members + 1));
}

}  // namespace

Filter make_letkf(SharedBatch given, int members, int stride) {
  const ObservationBatch& batch = *given;
  if (batch.locations.empty()) return nullptr;
  const auto n = static_cast<std::size_t>(members);
  auto rows = large_vector<double>("the observations", batch.locations.size() * (n + 1));
  std::vector<double> squares(batch.locations.size());
  for_each_item_on_host(squares.size(), [&](std::size_t k) {
    const Measurement& measurement = batch.measurements[k];
    const double* prior = &batch.priors[k * n];
    double* row = &rows[k * (n + 1)];
    double sum = 0;
    for (std::size_t i = 0; i < n; ++i) sum += prior[i] - prior[0];
    const double mean = prior[0] + sum / members;
    const double scale = 1 / std::sqrt((members - 1) * measurement.error_variance);
    for (std::size_t i = 0; i < n; ++i) row[i] = scale * (prior[i] - mean);
    row[n] = scale * (measurement.value - mean);
    squares[k] = std::transform_reduce(row, row + n, row, 0.0);
  });
  // It bounds that of every A on this rank.
  const double trace = std::reduce(squares.begin(), squares.end(), 1.0 * members);
  const DeviceObservations places(batch);
  const NodeSpacing spacing(batch.extremes, stride);
  given.reset();
  ArrayList list;
  const ScaledObservations scaled{make_scaled(list, squares.size(), members),
                                  to_device("seiche::ensemble::poles", PoleTable::make()),
                                  trace > most_trace ? most_trace : unlimited};
  copy_to_device(scaled.rows, rows);
  return [places, scaled, spacing](LocalEnsemble& local) {
    const std::vector<LayerSet> sets = share_weights(local.layout(), local.subdomain().grid,
                                                     places.host_impact, spacing.level < unlimited);
    if (spacing.stride > 1) return transform_between_nodes(local, sets, places, scaled, spacing);
    transform_every_column(local, sets, places, scaled);
  };
}

void list_letkf(ArrayList& list, std::size_t observations, int members) {
  make_scaled(list, observations, members);
}

void list_letkf_workspace(ArrayList& list, const Subdomain& subdomain, std::int64_t sets,
                          int members, int stride) {
  const auto tiles =
      ceil_div<std::int64_t>(static_cast<std::int64_t>(subdomain.columns()), tile_size);
  const TransformWorkspace workspace(list, stride > 1 ? tiles : tiles * sets, members, false);
  if (stride > 1) list_node_transforms(list, subdomain, members, stride);
}

}  // namespace seiche::ensemble
