#include <algorithm>
#include <cmath>

#include "core/base/error.hpp"
#include "core/base/freed_memory.hpp"
#include "core/base/host_loops.hpp"
#include "core/grid/non_negative.hpp"
#include "core/layout/device.hpp"
#include "modules/ensemble/ensemble.hpp"
#include "modules/ensemble/kernels/filter.hpp"
#include "modules/ensemble/kernels/pointwise.hpp"
#include "modules/ensemble/method/batch_routing.hpp"
#include "modules/ensemble/method/field_summary.hpp"
#include "modules/ensemble/method/optimal_interpolation.hpp"
#include "modules/ensemble/method/sampling_error.hpp"
#include "modules/ensemble/method/screening.hpp"
#include "modules/observations/spread.hpp"

namespace seiche::ensemble {
namespace {

/// Names the member that differs from most, or that is infinite.
[[noreturn]] void reject(const LocalEnsemble& local, const ValuePlace& place,
                         const EnsembleStore& store) {
  const Layout& layout = local.layout();
  std::vector<double> field(local.size(place.variable));
  std::vector<double> values;
  for (int member = 0; member < layout.members; ++member) {
    local.get(member, place.variable, field);
    values.push_back(field[place.index]);
  }
  const auto is_missing = [](double value) { return std::isnan(value); };
  const bool mostly_missing = 2 * std::ranges::count_if(values, is_missing) > layout.members;
  const auto odd =
      mostly_missing
          ? std::ranges::find_if_not(values, is_missing)
          : std::ranges::find_if_not(values, [](double value) { return std::abs(value) < 1e300; });
  const Grid& grid = layout.grids[local.subdomain().grid];
  const std::size_t column =
      local.subdomain().grid_column(place.index % local.subdomain().columns(), grid.width());
  throw InputError(
      "{}: '{}' is {} at x = {:g}, y = {:g} (level {}, row {}, column {}, counted from 0), unlike "
      "other members; repair this member or leave it out",
      store.name_of(static_cast<int>(odd - values.begin())), layout.variables[place.variable].name,
      std::isnan(*odd) ? "NaN or missing" : formatted("{}", *odd), grid.x(column), grid.y(column),
      place.index / local.subdomain().columns(), column / grid.width(), column % grid.width());
}

/// Returns the number of values that were negative.
std::int64_t keep_layers_positive(LocalEnsemble& local) {
  std::int64_t raised = 0;
  for (const int index : local.updated_variables()) {
    const StateVariable& variable = local.layout().variables[index];
    if (!variable.non_negative || !variable.is_layer_thickness()) continue;
    std::vector<double> field(local.size(index));
    for (int member = 0; member < local.layout().members; ++member) {
      local.get(member, index, field);
      raised += keep_non_negative(variable, field);
      local.set(member, index, field);
    }
  }
  return raised;
}

/// The mean and spread of each row of (observation, member).
observations::Estimates moments_of(std::span<const double> ensembles, int members) {
  auto [means, spreads] = means_and_variances(ensembles, members);
  for (double& spread : spreads) spread = std::sqrt(spread);
  return {std::move(means), std::move(spreads)};
}

void require_usable_stride(const Layout& layout, const FilterOptions& options) {
  if (options.stride == 1) return;
  if (options.stride < 1) throw InputError("the stride must be at least 1, not {}", options.stride);
  if (options.method != Method::letkf)
    throw InputError("a serial filter has no stride; leave it out, or set method = \"letkf\"");
  for (int v = 0; v < layout.variable_count(); ++v) {
    const StateVariable& variable = layout.variables[v];
    if (layout.updates(v) && layout.grids[variable.grid].kind() == Grid::Kind::unstructured) {
      throw InputError(
          "a stride needs a grid with rows, and that of '{}' is unstructured; set stride = 1",
          variable.name);
    }
  }
}

/// The arguments of `analyse`, what follows from them, and its steps.
struct Analysis {
  const Communicator& comm;
  const Layout& layout;
  EnsembleStore& store;
  const FilterOptions& options;
  Monitor& monitor;
  Screening screening;
  std::size_t memory_bytes = memory_for_state(comm, options);
  Partition partition{layout, screening.sample_footprints(), last_statistic(options), comm.size(),
                      memory_bytes};
  ForwardOperator forward{comm, layout, partition, screening.samples()};
  std::vector<std::vector<int>> rounds = partition.rounds(comm.rank());
  std::size_t most_rounds = comm.max(rounds.size());
  std::vector<LocalEnsemble> locals = {};
  Filter filter = {};
  double estimate_scale = options.static_ensemble ? 1 / linearising_scale : 1;
  AnalysisResult result = {};
  FieldSummary inflation_used = {};
  FieldSummary inflation_next = {};
  /// A cycle that has nothing to assimilate leaves the members as they are.
  bool passes_through = screening.passes_through();

  AnalysisResult run() {
    const observations::Pipeline& pipeline = screening.pipeline();
    pipeline.require_some();
    monitor.enter_phase("reading");
    Schedule schedule{{}, most_rounds, memory_bytes};
    for (const Share& share : partition.shares()) {
      if (share.rank == comm.rank()) schedule.subdomains.push_back(share.subdomain);
    }
    store.begin(schedule);
    observe_prior();
    pipeline.report(monitor);
    if (!passes_through && screening.passes_through()) {
      passes_through = true;
      result.priors_confined = 0;
      load(0);
    }
    update();
    return_freed_memory(pipeline.outcomes().size());
    result.posteriors = pipeline.estimates(forward.evaluate(), layout.members);
    scale_deviations(result.posteriors, layout.members, estimate_scale);
    if (adapts_posterior()) adapt_posterior_inflation();
    for (std::size_t i = 0; i < pipeline.outcomes().size(); ++i) {
      result.values.push_back(pipeline.value(i));
      result.error_variances.push_back(pipeline.error_variance(i));
    }
    result.descriptions = pipeline.descriptions();
    result.diagnostics = {pipeline.outcomes(), moments_of(result.priors, layout.members),
                          moments_of(result.posteriors, layout.members)};
    result.priors_confined = comm.sum(result.priors_confined);
    result.posteriors_confined = comm.sum(result.posteriors_confined);
    return std::move(result);
  }

  std::vector<int> shares_of(std::size_t round) const {
    return round < rounds.size() ? rounds[round] : std::vector<int>();
  }

  /// Collective.
  void from_store(const std::function<void()>& read) const {
    if (store.loads_together()) return read();
    collectively(comm, [&] {
      if (!locals.empty()) read();
    });
  }

  /// Collective. Brings one round's shares into memory, checked and inflated. Returns the values
  /// confined. On the way it notes how the samples change over `records`.
  std::int64_t load(std::size_t round, std::span<const int> records = {}) {
    monitor.enter_phase("reading");
    const std::vector<int> shares = shares_of(round);
    locals.clear();
    collectively(comm, [&] {
      for (const int share : shares)
        locals.emplace_back(layout, partition.shares()[share].subdomain, last_statistic(options));
    });
    const auto probe_record = [&](int record) {
      for (std::size_t i = 0; i < shares.size(); ++i) {
        mask_zeros(locals[i]);
        forward.probe_record(shares[i], locals[i], record);
      }
    };
    // The analysed record comes last. Of a static ensemble, only the background changes with time.
    const bool probes_members = !records.empty() && !options.static_ensemble;
    for (const int record : records.first(records.size() - (probes_members ? 1 : 0))) {
      from_store([&] { store.load_record(record, locals); });
      collectively(comm, [&] { probe_record(record); });
    }
    from_store([&] { store.load(locals); });
    std::int64_t confined = 0;
    collectively(comm, [&] {
      if (probes_members) probe_record(layout.record);
      confined = prepare_priors();
    });
    return confined;
  }

  std::int64_t prepare_priors() {
    monitor.enter_phase("set-up");
    std::int64_t confined = 0;
    for (LocalEnsemble& local : locals) {
      if (options.static_ensemble) {
        const bool scaled = options.inflation.kind == InflationKind::fixed;
        recentre(local, Statistic::prior_mean,
                 linearising_scale * std::sqrt(scaled ? options.inflation.initial : 1));
        continue;
      }
      mask_zeros(local);
      compute_moments(local, Statistic::prior_mean, Statistic::prior_sd);
      if (const auto place = find_invalid(local)) reject(local, *place, store);
      if (passes_through) continue;
      const std::int64_t moved = confine(local, true);
      const bool inflates = options.inflation.kind != InflationKind::none;
      if (inflates) inflate(local, options.inflation);
      if (inflates || moved > 0) compute_moments(local, Statistic::prior_mean, Statistic::prior_sd);
      confined += moved;
    }
    return confined;
  }

  void probe(std::size_t round) {
    const std::vector<int> shares = shares_of(round);
    for (std::size_t i = 0; i < shares.size(); ++i) forward.probe(shares[i], locals[i]);
  }

  /// Goes backwards, so that the first round is still in memory for the update.
  void observe_prior() {
    for (std::size_t round = most_rounds; round-- > 0;) {
      result.priors_confined += load(round, forward.records());
      collectively(comm, [&] { probe(round); });
      monitor.progress("analysis", 0.2 * static_cast<double>(most_rounds - round) /
                                       static_cast<double>(most_rounds));
    }
    result.priors = screening.take_priors(forward.evaluate(), estimate_scale);
  }

  void finish(LocalEnsemble& local) {
    monitor.enter_phase("writing");
    if (passes_through) return compute_moments(local, Statistic::mean, Statistic::sd);
    if (options.inflation.relaxation > 0) {
      compute_moments(local, Statistic::mean, Statistic::sd);
      relax_to_prior_spread(local, options.inflation.relaxation);
    }
    if (options.posterior_inflation.kind != InflationKind::none)
      inflate(local, options.posterior_inflation, Stage::posterior);
    result.posteriors_confined += confine(local, false);
    result.posteriors_confined += keep_layers_positive(local);
    compute_moments(local, Statistic::mean, Statistic::sd);
  }

  void interpolate(LocalEnsemble& local) {
    recentre(local, Statistic::prior_mean, estimate_scale);
    compute_moments(local, Statistic::mean, Statistic::prior_sd);
    if (filter) filter(local);
    result.posteriors_confined += take_increments(local, !passes_through);
    recentre(local, Statistic::mean, linearising_scale);
  }

  void require_finite(const LocalEnsemble& local) const {
    if (const auto place = find_lost(local)) {
      throw RunFailure(
          "the update overflowed in '{}'; check the units and errors of the observations",
          layout.variables[place->variable].name);
    }
  }

  bool adapts_prior() const {
    return options.inflation.kind == InflationKind::adaptive && !passes_through;
  }
  bool adapts_posterior() const {
    return options.posterior_inflation.kind == InflationKind::adaptive && !passes_through;
  }

  void assimilate() {
    for (LocalEnsemble& local : locals) {
      monitor.enter_phase("assimilating");
      if (options.static_ensemble) {
        interpolate(local);
      } else {
        if (adapts_prior()) inflation_used.add(local, Statistic::inflation);
        if (filter) filter(local);
        if (adapts_prior()) inflation_next.add(local, Statistic::inflation);
        finish(local);
      }
      require_finite(local);
    }
  }

  /// Collective. For this rank's columns, from the estimates of its run of the observations.
  Filter filter_for(const std::vector<double>& estimates, Stage stage) const {
    monitor.enter_phase("assimilating");
    SharedBatch batch = std::make_shared<ObservationBatch>(
        route_batch(comm, layout, partition, options, stage, screening.batch(estimates)));
    return_freed_memory(batch->locations.size());
    if (batch->relay) return make_filter(std::move(batch), layout, options);
    Filter made;
    collectively(comm, [&] {
      if (rounds.empty()) return;
      made = stage == Stage::prior ? make_filter(std::move(batch), layout, options)
                                   : make_serial_filter(std::move(batch), layout, options, stage);
    });
    return made;
  }

  void update() {
    const bool needed_again = adapts_posterior() && most_rounds > 1;
    filter = filter_for(result.priors, Stage::prior);
    for (std::size_t round = 0; round < most_rounds; ++round) {
      if (round > 0) load(round);
      collectively(comm, [&] {
        assimilate();
        if (round + 1 >= rounds.size() && !needed_again) filter = nullptr;
        probe(round);
      });
      if (!adapts_posterior()) save(round);
    }
    if (!adapts_prior()) return;
    monitor.report("inflation used", inflation_used.describe(comm));
    monitor.report("next inflation", inflation_next.describe(comm));
  }

  void save(std::size_t round) {
    monitor.enter_phase("writing");
    store.save(locals);
    locals.clear();
    monitor.progress("analysis",
                     0.2 + 0.8 * static_cast<double>(round + 1) / static_cast<double>(most_rounds));
  }

  /// Needs every posterior estimate, so a state in slabs is updated a second time.
  void adapt_posterior_inflation() {
    const Filter adapt = filter_for(result.posteriors, Stage::posterior);
    FieldSummary used;
    FieldSummary next;
    if (most_rounds > 1) result.posteriors_confined = 0;
    for (std::size_t round = 0; round < most_rounds; ++round) {
      if (most_rounds > 1) load(round);
      collectively(comm, [&] {
        if (most_rounds > 1) assimilate();
        monitor.enter_phase("assimilating");
        for (LocalEnsemble& local : locals) {
          used.add(local, Statistic::posterior_inflation);
          if (adapt) adapt(local);
          next.add(local, Statistic::posterior_inflation);
        }
      });
      save(round);
    }
    monitor.report("posterior inflation", used.describe(comm));
    monitor.report("  for the next cycle", next.describe(comm));
  }
};

}  // namespace

void require_supported(const Layout& layout, const FilterOptions& options) {
  if (layout.members < 2 || layout.members > max_members) {
    throw InputError("an ensemble needs 2 to {} members, not {}", max_members, layout.members);
  }
  require_usable_stride(layout, options);
  const bool histograms = std::ranges::any_of(layout.options, [](const auto& variable) {
    return variable.second.distribution.rank_histogram;
  });
  const bool adaptive = last_statistic(options) != Statistic::sd;
  if (options.static_ensemble &&
      (histograms || adaptive || options.sampling_error_correction ||
       options.inflation.relaxation > 0 ||
       options.posterior_inflation.kind != InflationKind::none ||
       std::ranges::any_of(options.types, &TypeOptions::precomputed) ||
       std::ranges::any_of(options.pipeline.types, &observations::TypeRules::precomputed))) {
    throw InputError(
        "optimal interpolation takes no inflation but a fixed factor, and no rank histograms, "
        "sampling-error correction or precomputed priors; leave them out");
  }
  if (options.method == Method::letkf &&
      (histograms || adaptive || options.sampling_error_correction)) {
    throw InputError(
        "sampling-error correction, rank histograms and adaptive inflation need a serial method, "
        "such as \"eakf\"");
  }
  if (options.sampling_error_correction && layout.members < least_corrected_members) {
    throw InputError("sampling-error correction needs {} members or more, not {}; turn it off",
                     least_corrected_members, layout.members);
  }
}

std::size_t memory_for_state(const Communicator& comm, const FilterOptions& options) {
  if (options.memory_bytes > 0) return options.memory_bytes;
  return static_cast<std::size_t>(comm.min(std::min(0.5 * device_memory_share(), 1e15)));
}

AnalysisResult analyse(const Communicator& comm, const Layout& layout, EnsembleStore& store,
                       const observations::ObservationSet& set, const FilterOptions& options,
                       Monitor& monitor) {
  require_supported(layout, options);
  monitor.enter_phase("set-up");
  if (!set.spread_over && comm.size() > 1) {
    AnalysisResult result =
        analyse(comm, layout, store, observations::own_run(comm, set), options, monitor);
    observations::Diagnostics& found = result.diagnostics;
    found.outcomes = comm.concatenate(found.outcomes);
    for (std::vector<double>* run :
         {&found.prior.mean, &found.prior.spread, &found.posterior.mean, &found.posterior.spread,
          &result.values, &result.error_variances, &result.priors, &result.posteriors}) {
      *run = comm.concatenate(*run);
    }
    return result;
  }
  return Analysis{comm, layout, store, options, monitor, Screening(layout, set, options)}.run();
}

}  // namespace seiche::ensemble
