// Continuous spectral elements with leapfrog steps:
//   u(t + dt) = u(t) + kept speed (u(t) - u(t - dt)) + dt^2 / mass * sum of the elements' forces,
//   force = -D^T (metric stress(D u) volume),
// where D differentiates along the lines of nodes. The sum is left for the next step: each element
// writes its own part of u(t + dt), and adds up its neighbours' parts when it reads them. So a step
// is one kernel, in which no two threads write to the same place.
#include "core/layout/prefetcher.hpp"
#include "modules/wave/spectral/element.hpp"

namespace seiche::wave::spectral {
namespace detail {

/// The components of the stress on a plane across each axis.
SEICHE_INLINE constexpr int stress_on(int axis, int component) {
  return axis == component ? axis : axis + component == 1 ? sxy : axis + component == 3 ? syz : sxz;
}

template <class T>
struct StepKernel {
  using V = Pack<T>;
  using Line = typename Element<T>::Line;
  using Fetcher = Prefetcher<512 * 1024>;
  StepArrays<T> a;

  SEICHE_INLINE void operator()(const ElementTeam<T>& team, LocalIndex block) const {
    const Element<T> element(a, team, block);
    const auto whole = team.rows(team.scratch());
    const auto along_x = whole + vector_rows;
    const auto along_y = along_x + vector_rows;
    Fetcher fetcher;
    plan_fetching(block + 1, fetcher);
    team.each(face_nodes, [&](int line) SEICHE_INLINE_LAMBDA {
      fetcher.advance(2);
      Line u;
      element.assemble(a.parts, line, u);
      element.write(whole + line * edge_nodes, 1, u);
    });
    if (element.extras().end_probe > 0) record(team, element.extras());
    team.each(face_nodes, [&](int line) SEICHE_INLINE_LAMBDA {
      fetcher.advance(2);
      element.template sweep<false, true>(0, line, whole, along_x);
      element.template sweep<false, true>(1, line, whole, along_y);
    });
    team.each(face_nodes, [&](int line) SEICHE_INLINE_LAMBDA {
      vertical(element, line, whole, along_x, along_y, fetcher);
    });
    team.each(face_nodes, [&](int line) SEICHE_INLINE_LAMBDA {
      fetcher.advance(2);
      element.template sweep<true, true>(0, line, along_x, along_x);
      element.template sweep<true, true>(1, line, along_y, along_y);
    });
    const auto next = element.rows_of(a.other_parts, vector_rows);
    team.each(face_nodes, [&](int line) SEICHE_INLINE_LAMBDA {
      fetcher.advance(1);
      V mobility[edge_nodes];
      SEICHE_UNROLL
      for (int k = 0; k < edge_nodes; ++k)
        mobility[k] = element.constants()[mobility_row + k * face_nodes + line];
      SEICHE_UNROLL
      for (int n = 0; n < 3 * edge_nodes; ++n) {
        const int row = n / edge_nodes * element_nodes + line * edge_nodes + n % edge_nodes;
        next[n * face_nodes + line] =
            whole[row] - mobility[n % edge_nodes] * (along_x[row] + along_y[row]);
      }
    });
  }

  /// Leaves the horizontal fluxes in place of the derivatives, and in place of the displacement all
  /// of the next part that does not come from those.
  SEICHE_INLINE void vertical(const Element<T>& element, int line, Rows<T> whole, Rows<T> along_x,
                              Rows<T> along_y, Fetcher& fetcher) const {
    const int first = line * edge_nodes;
    Line u;
    element.read(whole + first, 1, u);
    const auto m = element.metric(line);
    Line flux;
    element.template stresses<true>(
        line, m, u, along_x, along_y,
        [&](int k, const V(&slope)[2], const V(&s)[stress_count]) SEICHE_INLINE_LAMBDA {
          if (k % 2 == 0) fetcher.advance(2);
          SEICHE_UNROLL
          for (int c = 0; c < 3; ++c) {
            along_x[c * element_nodes + first + k] = m.scale[0] * s[stress_on(0, c)];
            along_y[c * element_nodes + first + k] = m.scale[1] * s[stress_on(1, c)];
            flux[c][k] = m.scale[2] * (s[stress_on(2, c)] - slope[0] * s[stress_on(0, c)] -
                                       slope[1] * s[stress_on(1, c)]);
          }
        });
    Line part;
    element.template derivative<true, true>(2, line, 0, flux, part);
    if (const LocalIndex load = element.extras().load; load >= 0) {
      const auto force = element.rows_of(a.loads, load_rows, load) + (field_count * first + vx);
      SEICHE_UNROLL
      for (int n = 0; n < 3 * edge_nodes; ++n)
        part[n % 3][n / 3] -= force[field_count * (n / 3) + n % 3];
    }
    SEICHE_UNROLL
    for (int n = 0; n < 3 * edge_nodes; ++n)
      part[n % 3][n / 3] *= -element.constants()[mobility_row + n / 3 * face_nodes + line];
    add_inertia(element, line, whole, part);
    element.write(whole + first, 1, part);
  }

  /// A node's owner adds where the node would go without forces.
  SEICHE_INLINE void add_inertia(const Element<T>& element, int line, Rows<T> whole,
                                 Line& part) const {
    const int i = line % edge_nodes;
    const int j = line / edge_nodes;
    if (i < a.owned.first || j < a.owned.first) return;
    const int count = a.owned.count();
    const auto before = element.rows_of(a.before, 3 * count);
    const bool friction = a.kept_speed != nullptr && element.extras().in_layer();
    const V taken = (i == 0 ? element.shared(0, 0) : V{}) + (j == 0 ? element.shared(1, 0) : V{});
    Line old;
    V kept[edge_nodes];
    SEICHE_UNROLL
    for (int k = 0; k < edge_nodes; ++k) {
      const bool owned = k > 0 || a.owned.first == 0;
      kept[k] = owned && friction ? element.rows_of(a.kept_speed, count)[a.owned.number(i, j, k)]
                                  : splat(T{1});
      SEICHE_UNROLL
      for (int c = 0; c < 3; ++c)
        old[c][k] = owned ? before[c * count + a.owned.number(i, j, k)] : V{};
    }
    SEICHE_UNROLL
    for (int k = 0; k < edge_nodes; ++k) {
      if (k == 0 && a.owned.first > 0) continue;
      const V others = k == 0 ? taken + element.shared(2, 0) : taken;
      SEICHE_UNROLL
      for (int c = 0; c < 3; ++c) {
        const V u = whole[c * element_nodes + line * edge_nodes + k];
        part[c][k] += others > 0 ? V{} : u + kept[k] * (u - old[c][k]);
        before[c * count + a.owned.number(i, j, k)] = u;
      }
    }
  }

  SEICHE_INLINE void record(const ElementTeam<T>& team, const BlockParts& extras) const {
    const int values = a.recorded_values;
    team.each_scalar((extras.end_probe - extras.first_probe) * values, [&](int item) {
      const ElementProbe& probe = a.probes[extras.first_probe + item / values];
      const int value = item % values;
      const T* u = team.scratch() + value % 3 * element_nodes * team_lanes<T> + probe.lane;
      const auto weights = [&](int axis) {
        return probe.weights[axis][value / 3 == 1 + axis ? 1 : 0];
      };
      double sum = 0;
      for (int line = 0; line < face_nodes; ++line) {
        double along = 0;
        for (int k = 0; k < edge_nodes; ++k, u += team_lanes<T>) along += weights(2)[k] * *u;
        sum += weights(0)[line % edge_nodes] * weights(1)[line / edge_nodes] * along;
      }
      a.records[probe.receiver * values + value] = sum;
    });
  }

  /// A CPU fetches what the next block is the first to touch, while it computes on this one.
  SEICHE_INLINE void plan_fetching(LocalIndex block, Fetcher& fetcher) const {
    if (on_gpu || block >= a.blocks) return;
    const auto add = [&](const T* array, int rows, LocalIndex number) {
      if (number >= 0)
        fetcher.add(array + std::int64_t{number} * rows * team_lanes<T>, rows * sizeof(V));
    };
    const BlockParts& extras = a.extras[block];
    add(a.parts, vector_rows, block + (a.shift[1] + a.shift[2]) / team_lanes<T> + 1);
    add(a.constants, block_constant_rows, block);
    for (const LocalIndex layer : extras.layer) add(a.layers, layer_rows, layer);
    add(a.before, 3 * a.owned.count(), block);
    if (a.kept_speed != nullptr && extras.in_layer()) add(a.kept_speed, a.owned.count(), block);
    if (a.lines != nullptr) add(a.lines, rows_per_line * face_nodes, block);
    add(a.other_parts, vector_rows, block);
    add(a.felt_moduli, 2 * element_nodes * a.mechanisms, block);
    add(a.memory, stress_rows * a.mechanisms, block);
    fetcher.spread_over(13 * face_nodes);
  }
};

/// Sums over each vertical line, and then over the lines.
template <class T>
struct MeasureKernel {
  using V = Pack<T>;
  using Line = typename Element<T>::Line;
  StepArrays<T> a;
  T step;
  T* measures;

  SEICHE_INLINE void operator()(const ElementTeam<T>& team, LocalIndex block) const {
    const Element<T> element(a, team, block);
    const auto whole = team.rows(team.scratch());
    const auto along_x = whole + vector_rows;
    const auto along_y = along_x + vector_rows;
    const auto sums = along_y + vector_rows;  // (line, measure)
    team.each(face_nodes,
              [&](int line) { motion(element, line, whole, sums + measure_rows * line); });
    team.each(2 * face_nodes, [&](int item) {
      const int axis = item / face_nodes;
      element.template sweep<false, false>(axis, item % face_nodes, whole,
                                           axis == 0 ? along_x : along_y);
    });
    team.each(face_nodes, [&](int line) {
      const auto sum = sums + measure_rows * line;
      Line u;
      element.read(whole + line * edge_nodes, 1, u);
      element.template stresses<false>(
          line, element.metric(line), u, along_x, along_y,
          [&](int k, const V(&/*slope*/)[2], const V(&s)[stress_count]) {
            const auto moduli = element.constants() + (moduli_row + k * face_nodes + line);
            const V mean = (s[sxx] + s[syy] + s[szz]) / T{3};
            const V compliance = T{1} / moduli[element_nodes];
            V twice = mean * (mean / (moduli[0] + T(2.0 / 3) * moduli[element_nodes]));
            for (int c = 0; c < 3; ++c)
              twice += (s[c] - mean) * compliance * (s[c] - mean) / T{2} +
                       s[3 + c] * compliance * s[3 + c];
            sum[strain_row] += twice / T{2};
            for (int c = 0; c < stress_count; ++c) sum[c] += s[c];
          });
    });
    team.each(measure_rows, [&](int row) {
      V total{};
      V volume{};
      for (int line = 0; line < face_nodes; ++line) {
        total += sums[measure_rows * line + row];
        volume += T{2} * line_volume(element, line);
      }
      element.rows_of(measures, measure_rows)[row] = row < field_count ? total / volume : total;
    });
  }

  /// For each unit of the third reference coordinate.
  SEICHE_INLINE static V line_volume(const Element<T>& element, int line) {
    const auto m = element.metric(line);
    return static_cast<T>(lobatto_weight(line % edge_nodes) * lobatto_weight(line / edge_nodes)) /
           (m.scale[0] * m.scale[1] * m.scale[2]);
  }

  /// The elements at a node take equal shares of its kinetic energy.
  SEICHE_INLINE void motion(const Element<T>& element, int line, Rows<T> whole, Rows<T> sum) const {
    Line both[2];
    SEICHE_NO_UNROLL
    for (int i = 0; i < 2; ++i) element.assemble(i == 0 ? a.parts : a.other_parts, line, both[i]);
    for (int row = 0; row < measure_rows; ++row) sum[row] = V{};
    const V volume = line_volume(element, line);
    const V columns = (T{1} + element.shared(0, line % edge_nodes)) *
                      (T{1} + element.shared(1, line / edge_nodes));
    for (int k = 0; k < edge_nodes; ++k) {
      const int node = line * edge_nodes + k;
      const V share = T{2} * columns * (T{1} + element.shared(2, k)) *
                      element.constants()[mobility_row + node_row(node)];
      for (int c = 0; c < 3; ++c) {
        const V change = both[0][c][k] - both[1][c][k];
        whole[c * element_nodes + node] = both[0][c][k] - change / T{2};
        sum[vx + c] += static_cast<T>(lobatto_weight(k)) / step * volume * change;
        sum[kinetic_row] += change * (change / share);
      }
    }
  }
};

template <class T>
struct MassKernel {
  StepArrays<T> a;
  T* constants;

  SEICHE_INLINE void operator()(const ElementTeam<T>& team, LocalIndex block) const {
    const Element<T> element(a, team, block);
    team.each(face_nodes, [&](int line) {
      typename Element<T>::Line sums;
      element.assemble(a.parts, line, sums);
      for (int k = 0; k < edge_nodes; ++k)
        element.rows_of(constants, block_constant_rows)[mobility_row + k * face_nodes + line] =
            sums[0][k];
    });
  }
};

}  // namespace detail

template <class T>
void assemble_masses(const StepArrays<T>& arrays, T* constants) {
  for_each_block<ElementTeam<T>>("seiche::wave::spectral_masses", {0, arrays.blocks}, 0,
                                 detail::MassKernel<T>{arrays, constants});
}

template <class T>
void step_elements(const StepArrays<T>& arrays) {
  for_each_block<ElementTeam<T>, 4>("seiche::wave::spectral_step", {0, arrays.blocks},
                                    3 * vector_rows, detail::StepKernel<T>{arrays});
}

template <class T>
void measure_elements(const StepArrays<T>& arrays, T step, T* measures) {
  for_each_block<ElementTeam<T>>("seiche::wave::spectral_measures", {0, arrays.blocks},
                                 3 * vector_rows + measure_rows * face_nodes,
                                 detail::MeasureKernel<T>{arrays, step, measures});
}

template void assemble_masses(const StepArrays<float>&, float*);
template void assemble_masses(const StepArrays<double>&, double*);
template void step_elements(const StepArrays<float>&);
template void step_elements(const StepArrays<double>&);
template void measure_elements(const StepArrays<float>&, float, float*);
template void measure_elements(const StepArrays<double>&, double, double*);

}  // namespace seiche::wave::spectral
