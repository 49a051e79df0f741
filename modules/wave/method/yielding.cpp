#include "modules/wave/method/yielding.hpp"

#include <numeric>

#include "modules/wave/kernels/bernstein.hpp"
#include "modules/wave/method/basis.hpp"
#include "modules/wave/method/sampling.hpp"

namespace seiche::wave {
namespace {

/// Its square is still a float.
constexpr double unbreakable = 1e18;

/// The node of a multi-index: a weighted mean of the nodes that it gives on each facet, down to
/// Gauss' points on a line (Isaac 2020, SIAM J. Sci. Comput. 42). All lie inside the element.
std::vector<double> node_of(const std::vector<int>& powers) {
  if (powers.size() == 1) return {1};
  const int degree = std::reduce(powers.begin(), powers.end());
  const auto line = gauss_rule(degree + 1);
  std::vector<double> node(powers.size());
  double total = 0;
  for (std::size_t v = 0; v < powers.size(); ++v) {
    std::vector<int> others = powers;
    others.erase(others.begin() + static_cast<std::ptrdiff_t>(v));
    const std::vector<double> on_facet = node_of(others);
    const double weight = line[degree - powers[v]].first;
    for (std::size_t k = 0; k < on_facet.size(); ++k)
      node[k < v ? k : k + 1] += weight * on_facet[k];
    total += weight;
  }
  for (double& part : node) part /= total;
  return node;
}

bool yields_at_rest(const double* rows) {
  const double* const stress = rows + prestress_row;
  const double mean = (stress[sxx] + stress[syy] + stress[szz]) / 3;
  double squared = 0;
  for (int c = 0; c < 3; ++c)
    squared += std::pow(stress[c] - mean, 2) / 2 + std::pow(stress[3 + c], 2);
  return std::sqrt(squared) >
         std::max(rows[strength_row] - mean * rows[sine_row], 1e-12 * std::abs(mean));
}

}  // namespace

std::vector<double> yield_constants_of(const Domain& domain, const Plasticity& plasticity,
                                       const Monitor& monitor) {
  const Communicator& comm = domain.comm;
  std::vector<double> rows(domain.cells.size() * yield_rows);
  std::vector<std::size_t> rock;
  std::vector<Place> places;
  for (std::size_t c = 0; c < domain.cells.size(); ++c) {
    const Cell& cell = domain.cells[c];
    rows[c * yield_rows + strength_row] = unbreakable;
    if (cell.in_layer() || cell.material.is_fluid()) continue;
    rock.push_back(c);
    places.push_back({cell.shape.centre(), cell.volume});
  }
  for (int c = 0; c < stress_count; ++c) {
    const std::string key = formatted("plasticity.prestress.{}", earth::tensor_components[c]);
    const std::vector<double> values = sample(comm, plasticity.prestress[c], places, key);
    for (std::size_t i = 0; i < rock.size(); ++i)
      rows[rock[i] * yield_rows + prestress_row + c] = values[i];
  }
  const auto cohesions = sample(comm, plasticity.cohesion, places, "plasticity.cohesion",
                                Allowed::not_negative_or_infinite);
  const auto frictions =
      sample(comm, plasticity.friction, places, "plasticity.friction", Allowed::not_negative);
  std::int64_t yielding = 0;
  std::array<double, 3> deepest = {Bounds::far};  // z, x and y
  for (std::size_t i = 0; i < rock.size(); ++i) {
    double* const row = &rows[rock[i] * yield_rows];
    const double cosine = 1 / std::hypot(1.0, frictions[i]);
    row[strength_row] = std::min(cohesions[i] * cosine, unbreakable);
    row[sine_row] = frictions[i] * cosine;
    if (!yields_at_rest(row)) continue;
    ++yielding;
    deepest = std::min(deepest, {places[i].position.z, places[i].position.x, places[i].position.y});
  }
  yielding = comm.sum(yielding);
  deepest = std::ranges::min(comm.all_gather(deepest));
  monitor.report("plasticity",
                 formatted("{} elements yield under the prestress; an excess decays in {:g} s",
                           yielding, plasticity.relaxation_time));
  if (yielding > 0) {
    monitor.warn(
        formatted("the prestress exceeds the rock's strength in {} elements, the deepest at {}, "
                  "and these will radiate from the start; raise plasticity.cohesion there",
                  yielding, to_string(Vec3{deepest[1], deepest[2], deepest[0]})));
  }
  return rows;
}

std::vector<double> node_tables_of(const Domain& domain) {
  const int degree = domain.scheme.order - 1;
  const int size = cell_size(degree);
  std::vector<std::vector<double>> basis;
  for (int n = 0; n < size; ++n) {
    const MultiIndex a = cell_index(degree, n);
    const std::vector<double> at = node_of({a[0], a[1], a[2], a[3]});
    basis.push_back(basis_values(degree, {at[0], at[1], at[2], at[3]}));
  }
  const Cholesky normal(size, [&](int i, int j) {
    double sum = 0;
    for (const std::vector<double>& at_node : basis) sum += at_node[i] * at_node[j];
    return sum;
  });
  std::vector<double> tables((2 * size + 1) * size);
  for (int n = 0; n < size; ++n) {
    const std::vector<double> column = normal.solve(basis[n]);
    std::ranges::copy(basis[n], &tables[n * size]);
    for (int i = 0; i < size; ++i) tables[(size + i) * size + n] = column[i];
    tables[2 * size * size + n] = std::reduce(column.begin(), column.end()) / size;
  }
  const double relaxation_time = std::max(*domain.scheme.relaxation_time, 1e-30);
  for (int c = 0; c < max_clusters; ++c)
    tables.push_back(-std::expm1(-std::ldexp(domain.clock.tick, c) / relaxation_time));
  return tables;
}

}  // namespace seiche::wave
