// The second half of a serial filter (Anderson 2003, Mon. Wea. Rev. 131): each state value x takes
// the increments dy of the observations y near it, in order, by regression:
//   x += localization × cov(x, y) / var(y) × dy
// Adaptive inflation and sampling-error correction also need the correlation of x and y. They have
// a kernel of their own, which is `correlated`.
#include <array>
#include <utility>

#include "modules/ensemble/kernels/adaptive_inflation.hpp"
#include "modules/ensemble/kernels/filter.hpp"
#include "modules/ensemble/kernels/local_observations.hpp"
#include "modules/ensemble/kernels/observation_update.hpp"
#include "modules/ensemble/kernels/pointwise.hpp"
#include "modules/ensemble/method/increment_relay.hpp"

namespace seiche::ensemble {
namespace {

/// A GPU thread keeps the members of one value in registers if there are no more than these.
constexpr int register_members = 80;
constexpr int register_step = 8;

/// A GPU thread takes two values if its registers hold them, since they share what it loads.
constexpr int layers_together(int members, bool correlated) {
  if (!on_gpu) return LayerGroup::capacity;
  return members <= 48 && !correlated ? 2 : 1;
}

/// Members go four at a time, for wide loads and independent sums.
struct alignas(32) Four {
  std::array<double, 4> at;
};

/// Registers cannot be indexed at run time, so for them the loop is written out in full.
template <int capacity, class Body>
SEICHE_INLINE void for_each_group(int groups, const Body& body) {
  if constexpr (capacity <= register_members) {
    unroll<capacity / 4>([&](auto group) { body(decltype(group)::value); });
  } else {
    for (int group = 0; group < groups; ++group) body(group);
  }
}

template <int capacity, bool correlated>
struct Regression {
  static constexpr int most_layers = layers_together(capacity, correlated);

  LocalObservations nearby;
  Increments increments;
  InflationOptions options;
  Stage stage;

  /// One value of a layer group, apart from its deviations.
  struct Running {
    Lanes mean;
    Lanes pending_gain;  ///< from the latest observation, whose shifts are not yet added
    AdaptiveInflation inflation;
  };

  SEICHE_INLINE const Four* row(const Array<double>& rows, int observation) const {
    return reinterpret_cast<const Four*>(rows.data() +
                                         std::int64_t{observation} * increments.row_length);
  }

  SEICHE_INLINE bool adaptive() const {
    return correlated && options.kind == InflationKind::adaptive;
  }

  SEICHE_INLINE int groups() const { return (nearby.local.members + 3) / 4; }

  /// Between the deviations of one layer and the next.
  SEICHE_INLINE int stride() const { return on_gpu ? capacity : 4 * groups(); }

  SEICHE_INLINE Running begin(int layer, std::int64_t slot, Lanes* deviations) const {
    const EnsembleView& local = nearby.local;
    const double* values = local.at(0, layer, slot);
    const Lanes first = load(values);
    Lanes sum{};
    for_each_group<capacity>(groups(), [&](int group) {
      for (int i = 4 * group; i < 4 * group + 4; ++i) {
        deviations[i] =
            i < local.members ? load(values + i * local.copy_stride()) - first : Lanes{};
        sum += deviations[i];
      }
    });
    const Lanes offset = sum / static_cast<double>(local.members);
    for_each_group<capacity>(groups(), [&](int group) {
      for (int i = 4 * group; i < 4 * group + 4; ++i)
        deviations[i] -= i < local.members ? offset : Lanes{};
    });
    Running value{first + offset, Lanes{}, {}};
    if (adaptive()) {
      const Lanes factor = load(local.at(inflation_of(stage), layer, slot));
      value.inflation = {factor, load(local.at(inflation_sd_of(stage), layer, slot)),
                         square_root(factor)};
    }
    return value;
  }

  SEICHE_INLINE Lanes corrections(Lanes correlation) const {
    std::array<double, lane_count> each;
    store(each.data(), correlation);
    return make_pack<double>(
        [&](int lane) SEICHE_INLINE_LAMBDA { return increments.correction(each[lane]); });
  }

  /// Adds the previous observation's shifts and regresses on this one, in one pass over the
  /// members of `layers` layers.
  template <int layers>
  SEICHE_INLINE void regress(int previous, int observation, Lanes weight, Lanes* deviations,
                             Running* values) const {
    const Four* shifts = row(increments.shifts, previous);
    const Four* slopes = row(increments.slopes, observation);
    std::array<Lanes, layers> gains;
    for (int v = 0; v < layers; ++v) gains[v] = values[v].pending_gain;
    std::array<std::array<Lanes, 4>, layers> products{};
    std::array<std::array<Lanes, 4>, layers> squares{};
    const int apart = stride();
    for_each_group<capacity>(groups(), [&](int group) {
      for (int i = 0; i < 4; ++i) {
        const double shift = shifts[group].at[i];
        const double slope = slopes[group].at[i];
        for (int v = 0; v < layers; ++v) {
          const Lanes deviation = deviations[v * apart + 4 * group + i] + gains[v] * shift;
          deviations[v * apart + 4 * group + i] = deviation;
          products[v][i] += deviation * slope;
          if constexpr (correlated) squares[v][i] += deviation * deviation;
        }
      }
    });
    const auto sum = [](const std::array<Lanes, 4>& x) { return (x[0] + x[1]) + (x[2] + x[3]); };
    const IncrementSummary& summary = increments.summaries(observation);
    unroll<layers>([&](auto layer) SEICHE_INLINE_LAMBDA {
      constexpr int v = decltype(layer)::value;
      const Lanes coefficient = sum(products[v]);
      values[v].pending_gain = weight * coefficient;
      if constexpr (correlated) {
        const Lanes norm = square_root(sum(squares[v]));
        const Lanes correlation = select(
            norm > 0.0, min(magnitude(coefficient) * summary.norm / norm, splat(1.0)), Lanes{});
        if (adaptive()) {
          values[v].inflation.update(weight * correlation, summary, nearby.local.members, options,
                                     stage);
        }
        if (increments.corrects()) values[v].pending_gain *= corrections(correlation);
      }
      values[v].mean += values[v].pending_gain * summary.mean_increment;
    });
  }

  SEICHE_INLINE void finish(int layer, std::int64_t slot, int previous, Lanes total_weight,
                            const Lanes* deviations, const Running& value) const {
    const EnsembleView& local = nearby.local;
    if (adaptive()) {
      store(local.at(inflation_of(stage), layer, slot), value.inflation.factor);
      store(local.at(inflation_sd_of(stage), layer, slot), value.inflation.sd);
      if (stage == Stage::posterior) return;
    }
    const Four* shifts = row(increments.shifts, previous);
    for_each_group<capacity>(groups(), [&](int group) {
      for (int i = 0; i < 4; ++i) {
        if (4 * group + i >= local.members) continue;
        double* member = local.at(4 * group + i, layer, slot);
        const Lanes deviation =
            deviations[4 * group + i] + value.pending_gain * shifts[group].at[i];
        store(member, select(total_weight > 0.0, value.mean + deviation, load(member)));
      }
    });
  }

  KOKKOS_INLINE_FUNCTION void operator()(std::int64_t index) const {
    const WorkItem item = nearby.item(index);
    const NeighbourList list = nearby.neighbours.of(item.tile);
    if (list.first == list.last || nearby.all_masked(item)) return;
    const LayerGroup& layer_group = *item.layer_group;
    const int count = most_layers == 1 ? 1 : layer_group.count;

    std::array<Lanes, most_layers * capacity> storage;
    const auto deviations = [&](int v) { return storage.data() + stride() * v; };
    std::array<Running, most_layers> values;
    const auto for_each_layer = [&](const auto& body) SEICHE_INLINE_LAMBDA {
      if constexpr (on_gpu) {
        body(0);
        if (count > 1) body(1);
      } else {
        for (int v = 0; v < count; ++v) body(v);
      }
    };
    for_each_layer(
        [&](int v) { values[v] = begin(layer_group.layers[v], item.slot, deviations(v)); });

    int previous = *list.first;
    Lanes total_weight{};
    if (!on_gpu && index + 1 < nearby.items()) nearby.fetch_ahead(nearby.item(index + 1));
    const auto apply = [&](int observation, Lanes weight) SEICHE_INLINE_LAMBDA {
      if (on_gpu && count == 2) {
        regress<2>(previous, observation, weight, deviations(0), values.data());
      } else {
        for (int v = 0; v < (on_gpu ? 1 : count); ++v)
          regress<1>(previous, observation, weight, deviations(v), &values[v]);
      }
      total_weight += weight;
      previous = observation;
    };
    nearby.for_each_in_reach(item, apply,
                             [&](int observation) { increments.fetch_ahead(observation); });
    for_each_layer([&](int v) {
      finish(layer_group.layers[v], item.slot, previous, total_weight, deviations(v), values[v]);
    });
  }
};

/// Picks the least capacity that holds the members.
template <bool correlated, int capacity = on_gpu ? register_step : max_members>
void regress_state(const LocalObservations& nearby, const Increments& increments,
                   const InflationOptions& inflation, Stage stage) {
  if constexpr (capacity < max_members) {
    constexpr int next = capacity < register_members ? capacity + register_step : max_members;
    if (nearby.local.members > capacity)
      return regress_state<correlated, next>(nearby, increments, inflation, stage);
  }
  for_each_uneven("seiche::ensemble::regress", nearby.items(),
                  Regression<capacity, correlated>{nearby, increments, inflation, stage});
}

}  // namespace

Filter make_serial_filter(SharedBatch batch, const Layout& layout, const FilterOptions& options,
                          Stage stage) {
  if (batch->locations.empty()) {
    if (batch->relay) batch->relay->run({});
    return nullptr;
  }
  const DeviceObservations places(*batch);
  const Increments increments = update_observations(std::move(batch), places.locations,
                                                    places.impact, layout, options, stage);
  const InflationOptions inflation =
      stage == Stage::prior ? options.inflation : options.posterior_inflation;
  return [places, increments, inflation, stage](LocalEnsemble& local) {
    const bool correlated = inflation.kind == InflationKind::adaptive || increments.corrects();
    const LocalObservations nearby =
        places.nearby(local, layers_together(local.view().members, correlated));
    in_probit_space(local, [&] {
      if (correlated) return regress_state<true>(nearby, increments, inflation, stage);
      regress_state<false>(nearby, increments, inflation, stage);
    });
    Kokkos::fence();
  };
}

}  // namespace seiche::ensemble
