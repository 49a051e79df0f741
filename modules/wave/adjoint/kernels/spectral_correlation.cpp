#include "modules/wave/adjoint/kernels/spectral_correlation.hpp"

#include "modules/wave/adjoint/kernels/block_list.hpp"
#include "modules/wave/adjoint/method/spectral_sources.hpp"
#include "modules/wave/spectral/element.hpp"

namespace seiche::wave::adjoint {
namespace detail {

using spectral::edge_nodes;
using spectral::Element;
using spectral::element_nodes;
using spectral::ElementTeam;
using spectral::face_nodes;
using spectral::StepArrays;

/// A thread's first value of a block in a snapshot.
template <class T, class Float>
SEICHE_INLINE Float* snapshot_of(const ElementTeam<T>& team, Float* snapshot, LocalIndex listed) {
  return snapshot + std::int64_t{listed} * snapshot_rows * team_lanes<T> + team.lane();
}

template <class T>
SEICHE_INLINE void read_line(const float* block, int node, int stride,
                             Pack<T> (&u)[3][edge_nodes]) {
  SEICHE_UNROLL
  for (int n = 0; n < 3 * edge_nodes; ++n) {
    const int row = n / edge_nodes * element_nodes + node + n % edge_nodes * stride;
    u[n / edge_nodes][n % edge_nodes] =
        convert_lanes<T>(load<float, pack_width<T>>(block + row * team_lanes<T>));
  }
}

/// Writes a snapshot if it has one, and otherwise adds to the sums.
template <class T>
struct DisplacementKernel {
  StepArrays<T> a;
  const LocalIndex* blocks;
  float* snapshot;
  T factor;
  T* sums;

  SEICHE_INLINE void operator()(const ElementTeam<T>& team, LocalIndex listed) const {
    const Element<T> element(a, team, blocks[listed]);
    team.each(face_nodes, [&](int line) SEICHE_INLINE_LAMBDA {
      typename Element<T>::Line u;
      element.assemble(a.parts, line, u);
      const auto put = [&](int row, const Pack<T>& value) SEICHE_INLINE_LAMBDA {
        if (snapshot == nullptr) {
          element.rows_of(sums, snapshot_rows, listed)[row] += factor * value;
        } else {
          store(snapshot_of(team, snapshot, listed) + row * team_lanes<T>,
                convert_lanes<float>(value));
        }
      };
      SEICHE_UNROLL
      for (int n = 0; n < 3 * edge_nodes; ++n)
        put(n / edge_nodes * element_nodes + line * edge_nodes + n % edge_nodes,
            u[n / edge_nodes][n % edge_nodes]);
      if (line == 0) put(snapshot_rows - 1, Pack<T>{});
    });
  }
};

/// The matched layer's stretches at one node, from snapshot to snapshot.
template <class T>
class Stretches {
 public:
  using V = Pack<T>;

  SEICHE_INLINE Stretches(const Element<T>& element, const StepArrays<T>& a,
                          const Correlation<T>& c, int node)
      : element_(element), a_(a), c_(c), node_(node) {}

  template <int Count>
  SEICHE_INLINE void apply(int axis, int first, V (&values)[Count]) const {
    const LocalIndex place = element_.extras().layer[axis];
    if (place < 0 || c_.filters == nullptr) return;
    const auto rates = element_.rows_of(a_.layers, spectral::layer_rows, place) +
                       2 * spectral::node_index(node_, axis);
    // Back from the step's own weights to d and alpha, times the interval.
    const V scale = T{2} * c_.stride / (T{1} + rates[0]);
    const V d = T{2} * scale * rates[1];
    const StretchFilter<T> filter{d, scale * (T{1} - rates[0]) - d};
    const auto kept =
        element_.rows_of(c_.filters, filter_rows, place) + 2 * (node_ * filtered_values + first);
    SEICHE_UNROLL
    for (int i = 0; i < Count; ++i) values[i] = filter(values[i], kept + 2 * i);
  }

 private:
  const Element<T>& element_;
  const StepArrays<T>& a_;
  const Correlation<T>& c_;
  int node_;
};

template <class T>
struct CorrelationKernel {
  using V = Pack<T>;
  using Line = typename Element<T>::Line;
  /// Fields of scratch. Once a line's stress is known, it takes the place of the displacement and
  /// of its derivatives along x and y.
  enum Scratch { work, p_work, p_on_x, on_x, on_y = on_x + 3, p_on_y = on_y + 3, scratch_fields };

  StepArrays<T> a;
  Correlation<T> c;
  const float* snapshot;
  bool after_step;

  SEICHE_INLINE void operator()(const ElementTeam<T>& team, LocalIndex listed) const {
    const Element<T> element(a, team, c.blocks[listed]);
    const float* const forward = snapshot_of(team, snapshot, listed);
    const auto sums = element.rows_of(c.sums, c.sum_rows * element_nodes, listed);
    const auto scratch = team.rows(team.scratch());
    team.each(face_nodes, [&](int line) SEICHE_INLINE_LAMBDA {
      Line w;
      Line earlier;
      Line u;
      element.assemble(a.parts, line, w);
      element.assemble(a.other_parts, line, earlier);
      read_line<T>(forward, line * edge_nodes, 1, u);
      SEICHE_NO_UNROLL
      for (int k = 0; k < edge_nodes; ++k) {
        V change[3] = {w[0][k] - earlier[0][k], w[1][k] - earlier[1][k], w[2][k] - earlier[2][k]};
        for (int axis = 0; axis < 3; ++axis)
          Stretches<T>(element, a, c, line * edge_nodes + k)
              .apply(axis, filtered_differences + (after_step ? 3 : 0), change);
        const V product = u[0][k] * change[0] + u[1][k] * change[1] + u[2][k] * change[2];
        sums[inertia_sum * element_nodes + line * edge_nodes + k] +=
            after_step ? product : -product;
      }
      if (!after_step) element.write(scratch + line * edge_nodes, 1, w);
    });
    if (after_step) return;
    team.each(face_nodes, [&](int line) SEICHE_INLINE_LAMBDA {
      SEICHE_UNROLL
      for (int axis = 0; axis < 2; ++axis) {
        Line values;
        Line slopes;
        element.read(scratch + first_node(axis, line), spectral::node_stride(axis), values);
        adjoint_slopes(element, axis, line, values, slopes);
        element.write(scratch + ((on_x + 3 * axis) * element_nodes + first_node(axis, line)),
                      spectral::node_stride(axis), slopes);
      }
    });
    team.each(face_nodes, [&](int line) SEICHE_INLINE_LAMBDA {
      vertical(element, line, forward, scratch, sums);
    });
    team.each(face_nodes, [&](int line) SEICHE_INLINE_LAMBDA {
      horizontal<0>(element, line, forward, scratch, sums);
    });
    team.each(face_nodes, [&](int line) SEICHE_INLINE_LAMBDA {
      horizontal<1>(element, line, forward, scratch, sums);
    });
  }

  SEICHE_INLINE static int first_node(int axis, int line) {
    return axis == 0 ? line / edge_nodes * face_nodes + line % edge_nodes : line;
  }

  /// As the step will find them, without advancing the layer.
  SEICHE_INLINE void adjoint_slopes(const Element<T>& element, int axis, int line, const Line& w,
                                    Line& slopes) const {
    element.template derivative<false, false>(axis, line, 0, w, slopes);
    if (element.extras().layer[axis] < 0) return;
    const auto layer =
        element.rows_of(a.layers, spectral::layer_rows, element.extras().layer[axis]);
    SEICHE_UNROLL
    for (int n = 0; n < 3 * edge_nodes; ++n) {
      V& slope = slopes[n / edge_nodes][n % edge_nodes];
      slope -= layer[spectral::layer_rate_rows + n * face_nodes + line] +
               layer[2 * (n % edge_nodes) + 1] * slope;
    }
  }

  /// The adjoint stress, and its work on the forward field's derivatives along the line.
  SEICHE_INLINE void vertical(const Element<T>& element, int line, const float* forward,
                              Rows<T> scratch, Rows<T> sums) const {
    Line values;
    Line w_slopes;
    Line u_slopes;
    element.read(scratch + line * edge_nodes, 1, values);
    adjoint_slopes(element, 2, line, values, w_slopes);
    read_line<T>(forward, line * edge_nodes, 1, values);
    element.template derivative<false, false>(2, line, 0, values, u_slopes);
    const auto m = element.metric(line);
    SEICHE_NO_UNROLL
    for (int k = 0; k < edge_nodes; ++k) {
      const auto at = scratch + (line * edge_nodes + k);
      const auto up = static_cast<T>(spectral::lobatto_point(k));
      const V slope[2] = {m.slope[0] + up * m.slope_change[0], m.slope[1] + up * m.slope_change[1]};
      V g[3][3];
      SEICHE_UNROLL
      for (int i = 0; i < 3; ++i) {
        g[0][i] = at[(on_x + i) * element_nodes];
        g[1][i] = at[(on_y + i) * element_nodes];
        g[2][i] = w_slopes[i][k];
      }
      V s[stress_count];
      element.template stress<false>(line, k, m, slope, g, s);
      const V p = (s[sxx] + s[syy] + s[szz]) / T{3} +
                  T(4.0 / 3) * times_rigidity(element, line, k, g[0][0] + g[1][1] + g[2][2], sums);
      // Across each reference axis: the flux, and the P stress.
      V across[3][4] = {
          {s[sxx], s[sxy], s[sxz], p}, {s[sxy], s[syy], s[syz], p}, {s[sxz], s[syz], s[szz], p}};
      SEICHE_UNROLL
      for (int i = 0; i < 3; ++i) across[2][i] -= slope[0] * across[0][i] + slope[1] * across[1][i];
      SEICHE_UNROLL
      for (int n = 0; n < 6; ++n) {
        Stretches<T>(element, a, c, line * edge_nodes + k)
            .apply(n / 2, filtered_fluxes + 4 * (n % 2), across[(n / 2 + 1 + n % 2) % 3]);
      }
      V sum{};
      SEICHE_UNROLL
      for (int i = 0; i < 3; ++i) {
        at[(on_x + i) * element_nodes] = across[0][i];
        at[(on_y + i) * element_nodes] = across[1][i];
        sum += u_slopes[i][k] * across[2][i];
      }
      at[work * element_nodes] = m.scale[2] * sum;
      at[p_work * element_nodes] =
          m.scale[2] * across[2][3] *
          (u_slopes[2][k] - slope[0] * u_slopes[0][k] - slope[1] * u_slopes[1][k]);
      at[p_on_x * element_nodes] = across[0][3];
      at[p_on_y * element_nodes] = across[1][3];
    }
  }

  /// The step's own memory does not tell this, so it is followed from snapshot to snapshot.
  SEICHE_INLINE V times_rigidity(const Element<T>& element, int line, int k, V divergence,
                                 Rows<T> sums) const {
    const int row = element_nodes + k * face_nodes + line;
    V product = element.constants()[spectral::moduli_row + row] * divergence;
    if (a.mechanisms == 0) return product;
    const auto kept = sums + (last_divergence * element_nodes + line * edge_nodes + k);
    const auto felt = element.rows_of(a.felt_moduli, 2 * element_nodes * a.mechanisms) + row;
    SEICHE_NO_UNROLL
    for (int l = 0; l < a.mechanisms; ++l) {
      V& memory = kept[(1 + l) * element_nodes];
      memory = c.weights[l][0] * memory + c.weights[l][1] * kept[0] + c.weights[l][2] * divergence;
      product -= c.weights[l][3] * felt[2 * l * element_nodes] * memory;
    }
    kept[0] = divergence;
    return product;
  }

  /// The lines along y complete the sums.
  template <int Axis>
  SEICHE_INLINE void horizontal(const Element<T>& element, int line, const float* forward,
                                Rows<T> scratch, Rows<T> sums) const {
    constexpr int stride = spectral::node_stride(Axis);
    const int first = first_node(Axis, line);
    Line u;
    Line slopes;
    read_line<T>(forward, first, stride, u);
    element.template derivative<false, false>(Axis, line, 0, u, slopes);
    const V scale = element.constants()[spectral::scale_row + Axis];
    SEICHE_UNROLL
    for (int n = 0; n < edge_nodes; ++n) {
      const auto at = scratch + (first + n * stride);
      const auto across = at + (on_x + 3 * Axis) * element_nodes;
      const V all = at[work * element_nodes] +
                    scale * (slopes[0][n] * across[0] + slopes[1][n] * across[element_nodes] +
                             slopes[2][n] * across[2 * element_nodes]);
      const V p = at[p_work * element_nodes] +
                  scale * slopes[Axis][n] * at[(Axis == 0 ? p_on_x : p_on_y) * element_nodes];
      if (Axis == 0) {
        at[work * element_nodes] = all;
        at[p_work * element_nodes] = p;
      } else {
        const auto sum = sums + (first + n * stride);
        sum[work_sum * element_nodes] += all;
        sum[p_work_sum * element_nodes] += p;
        sum[magnitude_sum * element_nodes] += magnitude(all);
      }
    }
  }
};

template <class T>
struct StrainKernel {
  using V = Pack<T>;
  StepArrays<T> a;
  const LocalIndex* blocks;
  float* strain;
  std::int64_t stride;
  /// (Gauss's point, node).
  T projection[3][edge_nodes];

  SEICHE_INLINE void operator()(const ElementTeam<T>& team, LocalIndex listed) const {
    const Element<T> element(a, team, blocks[listed]);
    const auto whole = team.rows(team.scratch());
    const auto slopes = whole + spectral::vector_rows;  // along x and y; and then the strain
    team.each(face_nodes, [&](int line) {
      typename Element<T>::Line u;
      element.assemble(a.parts, line, u);
      element.write(whole + line * edge_nodes, 1, u);
    });
    team.each(2 * face_nodes, [&](int item) {
      element.template sweep<false, false>(item / face_nodes, item % face_nodes, whole,
                                           slopes + item / face_nodes * spectral::vector_rows);
    });
    team.each(face_nodes, [&](int line) {
      vertical(element, line, whole + line * edge_nodes, slopes + line * edge_nodes);
    });
    team.each(stress_count * 3, [&](int item) {
      const auto level = slopes + (item / 3 * element_nodes + item % 3);
      V sums[3][3] = {};
      for (int j = 0; j < edge_nodes; ++j) {
        V along[3] = {};
        for (int n = 0; n < 3 * edge_nodes; ++n)
          along[n % 3] += projection[n % 3][n / 3] * level[j * face_nodes + n / 3 * edge_nodes];
        for (int n = 0; n < 9; ++n) sums[n / 3][n % 3] += projection[n / 3][j] * along[n % 3];
      }
      for (int n = 0; n < 9; ++n) {
        const std::int64_t row = std::int64_t{listed} * 27 + 3 * n + item % 3;
        store(strain + item / 3 * stride + row * team_lanes<T> + team.lane(),
              convert_lanes<float>(sums[n / 3][n % 3]));
      }
    });
  }

  /// Leaves the projection along the line in its first three nodes.
  SEICHE_INLINE void vertical(const Element<T>& element, int line, Rows<T> whole,
                              Rows<T> slopes) const {
    typename Element<T>::Line u;
    typename Element<T>::Line along_z;
    element.read(whole, 1, u);
    element.template derivative<false, false>(2, line, 0, u, along_z);
    const auto m = element.metric(line);
    V sums[stress_count][3] = {};
    for (int k = 0; k < edge_nodes; ++k) {
      const auto up = static_cast<T>(spectral::lobatto_point(k));
      V g[3][3];
      for (int c = 0; c < 3; ++c) {
        g[2][c] = m.scale[2] * along_z[c][k];
        for (int axis = 0; axis < 2; ++axis)
          g[axis][c] = m.scale[axis] * slopes[(3 * axis + c) * element_nodes + k] -
                       (m.slope[axis] + up * m.slope_change[axis]) * g[2][c];
      }
      const V e[] = {g[0][0],           g[1][1],           g[2][2],
                     g[0][1] + g[1][0], g[1][2] + g[2][1], g[0][2] + g[2][0]};
      for (int n = 0; n < 3 * stress_count; ++n)
        sums[n / 3][n % 3] += projection[n % 3][k] * e[n / 3];
    }
    for (int n = 0; n < 3 * stress_count; ++n)
      slopes[n / 3 * element_nodes + n % 3] = sums[n / 3][n % 3];
  }
};

template <class T>
void launch(const DisplacementKernel<T>& kernel, LocalIndex count) {
  for_each_block<ElementTeam<T>>("seiche::wave::snapshot", {0, count}, 0, kernel);
}

template <class T>
void launch(const CorrelationKernel<T>& kernel) {
  for_each_block<ElementTeam<T>, 2>("seiche::wave::correlate", {0, kernel.c.count},
                                    CorrelationKernel<T>::scratch_fields * element_nodes, kernel);
}

}  // namespace detail

template <class T>
void copy_displacement(const spectral::StepArrays<T>& arrays, const LocalIndex* blocks,
                       LocalIndex count, float* snapshot) {
  detail::launch(detail::DisplacementKernel<T>{arrays, blocks, snapshot, 0, nullptr}, count);
}

template <class T>
void add_displacement(const spectral::StepArrays<T>& arrays, const LocalIndex* blocks,
                      LocalIndex count, T factor, T* sums) {
  detail::launch(detail::DisplacementKernel<T>{arrays, blocks, nullptr, factor, sums}, count);
}

template <class T>
void project_strain(const spectral::StepArrays<T>& arrays, const LocalIndex* blocks,
                    LocalIndex count, float* strain, std::int64_t stride) {
  detail::StrainKernel<T> kernel{arrays, blocks, strain, stride, {}};
  for (int g = 0; g < 3; ++g) {
    for (int n = 0; n < spectral::edge_nodes; ++n) {
      double weight = spectral::lobatto_weight(n) / gauss_weights[g];
      for (const int other : {(g + 1) % 3, (g + 2) % 3})
        weight *= (spectral::lobatto_point(n) - gauss_points[other]) /
                  (gauss_points[g] - gauss_points[other]);
      kernel.projection[g][n] = static_cast<T>(weight);
    }
  }
  for_each_block<spectral::ElementTeam<T>>("seiche::wave::project_strain", {0, count},
                                           3 * spectral::vector_rows, kernel);
}

template <class T>
void correlate_before(const spectral::StepArrays<T>& adjoint, const Correlation<T>& correlation,
                      const float* snapshot) {
  detail::launch(detail::CorrelationKernel<T>{adjoint, correlation, snapshot, false});
}

template <class T>
void correlate_after(const spectral::StepArrays<T>& adjoint, const Correlation<T>& correlation,
                     const float* snapshot) {
  detail::launch(detail::CorrelationKernel<T>{adjoint, correlation, snapshot, true});
}

using spectral::StepArrays;
template void copy_displacement(const StepArrays<float>&, const LocalIndex*, LocalIndex, float*);
template void copy_displacement(const StepArrays<double>&, const LocalIndex*, LocalIndex, float*);
template void add_displacement(const StepArrays<float>&, const LocalIndex*, LocalIndex, float,
                               float*);
template void add_displacement(const StepArrays<double>&, const LocalIndex*, LocalIndex, double,
                               double*);
template void project_strain(const StepArrays<float>&, const LocalIndex*, LocalIndex, float*,
                             std::int64_t);
template void project_strain(const StepArrays<double>&, const LocalIndex*, LocalIndex, float*,
                             std::int64_t);
template void correlate_before(const StepArrays<float>&, const Correlation<float>&, const float*);
template void correlate_before(const StepArrays<double>&, const Correlation<double>&, const float*);
template void correlate_after(const StepArrays<float>&, const Correlation<float>&, const float*);
template void correlate_after(const StepArrays<double>&, const Correlation<double>&, const float*);

}  // namespace seiche::wave::adjoint
