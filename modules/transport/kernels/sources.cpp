#include "modules/transport/kernels/sources.hpp"

#include <algorithm>
#include <cmath>

#include "modules/transport/method/standard_atmosphere.hpp"

namespace seiche::transport {
namespace {

/// The share of an emission that lies below a pressure.
SEICHE_INLINE double share_below(const ColumnEmission& source, double pressure) {
  if (pressure >= source.bottom) return 0;
  return pressure <= source.top ? 1 : (source.bottom - pressure) / (source.bottom - source.top);
}

/// One thread takes all emissions to a tracer's column, so their order is fixed.
void add_emissions(const Array<ColumnEmission>& columns, const Array<int>& first,
                   const Array<double>& seconds, const Air& air, const Field& tracers,
                   const Field& fresh) {
  const int levels = tracers.shape().levels;
  for_each_item(
      "seiche::transport::emit", first.extent_int(0) - 1, KOKKOS_LAMBDA(int group) {
        for (int i = first(group); i < first(group + 1); ++i) {
          ColumnEmission source = columns(i);
          const double amount = source.rate * seconds(source.emission);
          double pressure = air.surface_pressure(source.node);
          if (source.above_ground && amount != 0) {
            source.top = pressure_above(pressure, source.top);
            source.bottom = pressure_above(pressure, source.bottom);
          }
          double placed = 0;
          for (int level = levels - 1; placed < 1 && amount != 0; --level) {
            const double thickness = air.thickness(level, source.node);
            pressure -= thickness;
            const double below = level == 0 ? 1 : share_below(source, pressure);
            add_emitted(tracers, fresh, level, source.node, source.tracer,
                        amount * (below - placed) / thickness);
            placed = below;
          }
        }
      });
}

/// The columns of one level pack, through all groups of tracers.
int level_pack_columns(const FieldShape& shape) { return shape.components * shape.packed_levels; }

/// `factors` has a value for each of those columns.
void scale_tracers(const Array<double>& factors, int nodes, const Field& tracers,
                   int tracer_group) {
  const FieldShape shape = tracers.shape();
  const int level_pack_width = shape.level_pack_width();
  for (int group = 0; group < shape.level_groups(); ++group) {
    const Matrix<double> chunk = tracers.chunk(group, tracer_group);
    for_each_column<lanes>(
        "seiche::transport::decay", tracer_loop(shape, group, nodes),
        KOKKOS_LAMBDA(int node, int level_pack, int column) {
          const Lanes factor =
              load(&factors((tracer_group - level_pack) * level_pack_width + column));
          store(&chunk(node, column), factor * load(&chunk(node, column)));
        });
  }
}

}  // namespace

Sources::Sources(const Problem& problem, Solver& solver)
    : problem_(problem),
      solver_(solver),
      survival_(make_array<double>("survival", level_pack_columns(solver.tracers().shape()))) {
  for (int e = 0; e < std::ssize(problem.emissions); ++e) {
    rates_.push_back(problem.emissions[e].rate);
    if (problem.emissions[e].flux) inventories_[e] = {};
  }
}

void Sources::predict(ArrayList& list, const SubdomainSizes& n, const Problem& problem) {
  double columns = 0;
  for (const Emission& emission : problem.emissions) {
    if (!emission.flux) continue;
    const auto& [lon, lat, levels] = emission.flux->grid;
    const double share_of_globe = (lon.back() - lon.front()) / 720 *
                                  (std::sin(lat.back() * degree) - std::sin(lat.front() * degree));
    columns +=
        std::min(share_of_globe * 6 * problem.ne * problem.ne / std::max(n.own_elements, 1), 1.0) *
        n.touched_nodes;
  }
  list.count<ColumnEmission>(static_cast<std::size_t>(columns));
}

const std::vector<double>& Sources::rates(double time) {
  const Mesh& mesh = solver_.mesh();
  std::vector<int> changed;
  for (auto& [e, inventory] : inventories_) {
    const std::vector<double>& times = problem_.emissions[e].flux.value().times;
    const int record =
        std::max(static_cast<int>(std::ranges::upper_bound(times, time) - times.begin()) - 1, 0);
    if (std::exchange(inventory.record, record) != record) changed.push_back(e);
  }
  if (changed.empty()) return rates_;
  std::vector<BinnedSum> totals(changed.size());
  collectively(mesh.comm, [&] {
    for (std::size_t i = 0; i < changed.size(); ++i) {
      Inventory& inventory = inventories_[changed[i]];
      inventory.node_rates =
          gridded_rates(mesh.sphere, mesh.subdomain, problem_.emissions[changed[i]].flux.value(),
                        inventory.record);
      for (const auto& [node, rate] : inventory.node_rates) {
        if (node < mesh.subdomain.owned_nodes) totals[i] += rate;
      }
    }
  });
  const std::vector<double> sums = BinnedSum::over_ranks(mesh.comm, totals);
  for (std::size_t i = 0; i < changed.size(); ++i) rates_[changed[i]] = sums[i];
  has_new_records_ = true;
  return rates_;
}

void Sources::gather_columns(double from, double to) {
  const Mesh& mesh = solver_.mesh();
  gathered_from_ = from;
  gathered_to_ = to + 64 * (to - from);
  std::vector<int> wanted;
  for (int e = 0; e < std::ssize(problem_.emissions); ++e) {
    const Emission& emission = problem_.emissions[e];
    if (emission.end > from && emission.start < gathered_to_) wanted.push_back(e);
  }
  if (std::exchange(gathered_, wanted) == wanted && !has_new_records_) return;
  has_new_records_ = false;

  std::vector<ColumnEmission> columns;
  NodeRates around_point;
  for (int i = 0; i < std::ssize(gathered_); ++i) {
    const Emission& emission = problem_.emissions[gathered_[i]];
    around_point.clear();
    if (!emission.flux)
      add_point_rates(mesh.sphere, mesh.subdomain, in_radians(emission.place), emission.rate,
                      around_point);
    const auto [bottom, top] =
        emission.above_ground.value_or(HeightRange{emission.bottom, emission.top});
    for (const auto& [node, rate] :
         emission.flux ? inventories_[gathered_[i]].node_rates : around_point) {
      columns.push_back({node, emission.tracer, i, rate * gravity / mesh.host_area[node], top,
                         bottom, emission.above_ground.has_value()});
    }
  }
  seconds_ = make_array<double>("emitting seconds", gathered_.size());
  const auto column = [](const ColumnEmission& source) {
    return std::pair(source.node, source.tracer);
  };
  std::ranges::stable_sort(columns, {}, column);
  std::vector<int> first;
  const int count = to_local(std::ssize(columns), "emitting columns");
  for (int i = 0; i < count; ++i) {
    if (i == 0 || column(columns[i]) != column(columns[i - 1])) first.push_back(i);
  }
  first.push_back(count);
  columns_ = to_device("emissions to columns", columns);
  first_of_column_ = to_device("first emissions of columns", first);
}

void Sources::emit(double from, double to, double until, Budget& budget, const Field& fresh) {
  const std::vector<double>& rate = rates((from + to) / 2);
  if (has_new_records_ || from < gathered_from_ || to > gathered_to_) gather_columns(from, to);
  std::vector<double> seconds(gathered_.size());
  bool any = false;
  for (std::size_t e = 0; e < seconds.size(); ++e) {
    const Emission& emission = problem_.emissions[gathered_[e]];
    const double last = std::min(to, emission.end);
    const double length = last - std::max(from, emission.start);
    if (length <= 0) continue;
    const double decay_rate = problem_.tracers[emission.tracer].decay_rate;
    seconds[e] = surviving_seconds(length, until - last, decay_rate);
    budget.emitted.add(emission.tracer, rate[gathered_[e]] * length);
    budget.decayed.add(emission.tracer, rate[gathered_[e]] * (length - seconds[e]));
    any = true;
  }
  if (!any) return;
  copy_to_device(seconds_, seconds);
  add_emissions(columns_, first_of_column_, seconds_, solver_.air(), solver_.tracers(), fresh);
}

void Sources::decay(double dt, Budget& budget) {
  const FieldShape shape = solver_.tracers().shape();
  std::vector<double> survival(level_pack_columns(shape), 1.0);
  std::vector<bool> decaying(shape.component_groups());
  for (std::size_t t = 0; t < problem_.tracers.size(); ++t) {
    const double share = std::exp(-problem_.tracers[t].decay_rate * dt);
    std::fill_n(&survival[t * shape.packed_levels], shape.packed_levels, share);
    budget.decayed.add(t, budget.expected(t) * (1 - share));
    if (share < 1) decaying[t / shape.chunk_components] = true;
  }
  if (std::find(decaying.begin(), decaying.end(), true) == decaying.end()) return;
  copy_to_device(survival_, survival);
  for (int tracer_group = 0; tracer_group < shape.component_groups(); ++tracer_group) {
    if (decaying[tracer_group])
      scale_tracers(survival_, solver_.mesh().subdomain.touched_nodes, solver_.tracers(),
                    tracer_group);
  }
}

}  // namespace seiche::transport
