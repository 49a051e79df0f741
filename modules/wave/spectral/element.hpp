// The parts of the kernels that work on one line of an element's nodes.
#pragma once

#include "core/layout/shifted_rows.hpp"
#include "modules/wave/spectral/storage.hpp"

namespace seiche::wave::spectral {

/// On a GPU, each lane has one thread for each line.
template <class T>
using ElementTeam = Team<T, face_nodes>;

/// A team's view of its block.
template <class T>
class Element {
 public:
  using V = Pack<T>;
  /// (component, node) along a line.
  using Line = V[3][edge_nodes];

  /// Of a vertical line.
  struct Metric {
    V scale[3];
    V slope[2];
    V slope_change[2];
  };

  SEICHE_INLINE Element(const StepArrays<T>& arrays, const ElementTeam<T>& team, LocalIndex block)
      : a_(arrays), team_(team), block_(block), extras_(arrays.extras[block]) {}

  SEICHE_INLINE const BlockParts& extras() const { return extras_; }
  template <class U>
  SEICHE_INLINE Rows<U> rows_of(U* array, int rows, LocalIndex block) const {
    return team_.rows(array + std::int64_t{block} * rows * team_lanes<T>);
  }
  template <class U>
  SEICHE_INLINE Rows<U> rows_of(U* array, int rows) const {
    return rows_of(array, rows, block_);
  }
  SEICHE_INLINE Rows<const T> constants() const {
    return rows_of(a_.constants, block_constant_rows);
  }

  /// One if another element shares node `index` along this axis, and otherwise zero.
  SEICHE_INLINE V shared(int axis, int index) const {
    return index % degree == 0 ? constants()[neighbour_row + 2 * axis + index / degree] : V{};
  }

  /// The displacement along a vertical line. The parts are added in pairs, along z, x and y, so all
  /// elements at a node find the same bits.
  SEICHE_INLINE void assemble(const T* parts, int line, Line& u) const {
    const int i = line % edge_nodes;
    const int j = line / edge_nodes;
    const int di = i == 0 ? -1 : i / degree;
    const int dj = j == 0 ? -1 : j / degree;
    const V beside_x = shared(0, i);
    const V beside_y = shared(1, j);
    const int across_x = -di * degree;
    const int across_y = -dj * degree * edge_nodes;
    read(rows_of(parts, vector_rows) + line, face_nodes, u);
    add_ends(parts, 0, line, splat(T{1}), u);
    Line other;
    if (on_gpu || di != 0) {
      column(parts, di, line + across_x, beside_x, other);
      add(u, other);
    }
    if (!on_gpu && dj == 0) return;
    column(parts, dj * a_.shift[1], line + across_y, beside_y, other);
    if (on_gpu || di != 0) {
      Line diagonal;
      column(parts, dj * a_.shift[1] + di, line + across_x + across_y, beside_x * beside_y,
             diagonal);
      add(other, diagonal);
    }
    add(u, other);
  }

  /// Differentiates some components, from the `first` on, along one line of an axis; in the matched
  /// layer with its stretching. `Transposed` gives the weak divergence. `Remember` advances the
  /// layer.
  template <bool Transposed, bool Remember, int Count>
  SEICHE_INLINE void derivative(int axis, int line, int first, const V (&values)[Count][edge_nodes],
                                V (&slopes)[Count][edge_nodes]) const {
    SEICHE_UNROLL
    for (int c = 0; c < Count; ++c) differentiate<T, Transposed>(values[c], slopes[c]);
    if (!Remember || extras_.layer[axis] < 0) return;
    const auto layer = rows_of(a_.layers, layer_rows, extras_.layer[axis]);
    const auto kept =
        layer + (layer_rate_rows + (Transposed ? vector_rows : 0) + first * element_nodes + line);
    V memory[Count * edge_nodes];
    SEICHE_UNROLL
    for (int n = 0; n < Count * edge_nodes; ++n) memory[n] = kept[n * face_nodes];
    SEICHE_UNROLL
    for (int n = 0; n < edge_nodes; ++n) {
      const V decay = layer[2 * n];
      const V gain = layer[2 * n + 1];
      SEICHE_UNROLL
      for (int c = 0; c < Count; ++c) {
        const V felt = gain * slopes[c][n];
        const V lost = memory[c * edge_nodes + n] + felt;
        kept[c * element_nodes + n * face_nodes] = decay * lost + felt;
        slopes[c][n] -= lost;
      }
    }
  }

  /// The same along a horizontal axis, from one field of scratch to another or the same.
  template <bool Transposed, bool Remember>
  SEICHE_INLINE void sweep(int axis, int line, Rows<T> from, Rows<T> to) const {
    // A GPU wants many loads under way at once, and a CPU has few registers.
    constexpr int together = on_gpu ? 3 : 1;
    const int node = axis == 0 ? line / edge_nodes * face_nodes + line % edge_nodes : line;
    SEICHE_UNROLL
    for (int c = 0; c < 3; c += together) {
      V values[together][edge_nodes];
      V slopes[together][edge_nodes];
      read(from + (c * element_nodes + node), node_stride(axis), values);
      derivative<Transposed, Remember>(axis, line, c, values, slopes);
      write(to + (c * element_nodes + node), node_stride(axis), slopes);
    }
  }

  SEICHE_INLINE Metric metric(int line) const {
    Metric m{
        {constants()[scale_row], constants()[scale_row + 1], constants()[scale_row + 2]}, {}, {}};
    if (a_.lines == nullptr) return m;
    const auto rows = rows_of(a_.lines, rows_per_line * face_nodes) + line;
    return {{m.scale[0], m.scale[1], rows[0]},
            {rows[face_nodes], rows[3 * face_nodes]},
            {rows[2 * face_nodes], rows[4 * face_nodes]}};
  }

  /// The stress at a node, times its volume, from the derivatives g(axis, component) of the
  /// displacement along the reference coordinates. `Remember` advances the mechanisms.
  template <bool Remember>
  SEICHE_INLINE void stress(int line, int k, const Metric& m, const V (&slope)[2], V (&g)[3][3],
                            V (&s)[stress_count]) const {
    SEICHE_UNROLL
    for (int c = 0; c < 3; ++c) {
      g[2][c] *= m.scale[2];
      g[0][c] = m.scale[0] * g[0][c] - slope[0] * g[2][c];
      g[1][c] = m.scale[1] * g[1][c] - slope[1] * g[2][c];
    }
    const V swelling = g[0][0] + g[1][1] + g[2][2];
    const V twice_strain[stress_count] = {g[0][0] + g[0][0], g[1][1] + g[1][1], g[2][2] + g[2][2],
                                          g[0][1] + g[1][0], g[1][2] + g[2][1], g[0][2] + g[2][0]};
    const auto hooke = [&](Rows<const T> moduli, V(&result)[stress_count]) SEICHE_INLINE_LAMBDA {
      const V pressure = moduli[0] * swelling;
      const V mu = moduli[element_nodes];
      SEICHE_UNROLL
      for (int c = 0; c < stress_count; ++c)
        result[c] = c < 3 ? mu * twice_strain[c] + pressure : mu * twice_strain[c];
    };
    const int row = k * face_nodes + line;
    hooke(constants() + (moduli_row + row), s);
    SEICHE_NO_UNROLL
    for (int l = 0; l < a_.mechanisms; ++l) {
      const auto kept = rows_of(a_.memory, stress_rows * a_.mechanisms) + (l * stress_rows + row);
      V felt[stress_count];
      V relaxed[stress_count];
      hooke(rows_of(a_.felt_moduli, 2 * element_nodes * a_.mechanisms) +
                (2 * l * element_nodes + row),
            felt);
      SEICHE_UNROLL
      for (int c = 0; c < stress_count; ++c) relaxed[c] = kept[c * element_nodes] + felt[c];
      SEICHE_UNROLL
      for (int c = 0; c < stress_count; ++c) {
        s[c] -= relaxed[c];
        if (Remember) kept[c * element_nodes] = a_.decay[l] * relaxed[c] + felt[c];
      }
    }
    if (extras_.load < 0) return;
    const auto glut =
        rows_of(a_.loads, load_rows, extras_.load) + field_count * (line * edge_nodes + k);
    SEICHE_UNROLL
    for (int c = 0; c < stress_count; ++c) s[c] -= glut[c];
  }

  /// Calls use(k, slope, stress) for each node of a vertical line. Scratch holds the displacement's
  /// derivatives along x and y.
  template <bool Remember, class Use>
  SEICHE_INLINE void stresses(int line, const Metric& m, const Line& u, Rows<T> along_x,
                              Rows<T> along_y, const Use& use) const {
    Line along_z;
    derivative<false, Remember>(2, line, 0, u, along_z);
    SEICHE_UNROLL
    for (int k = 0; k < edge_nodes; ++k) {
      const int node = line * edge_nodes + k;
      const auto up = static_cast<T>(lobatto_point(k));
      const V slope[2] = {m.slope[0] + up * m.slope_change[0], m.slope[1] + up * m.slope_change[1]};
      V g[3][3];
      SEICHE_UNROLL
      for (int c = 0; c < 3; ++c) {
        g[0][c] = along_x[c * element_nodes + node];
        g[1][c] = along_y[c * element_nodes + node];
        g[2][c] = along_z[c][k];
      }
      V s[stress_count];
      stress<Remember>(line, k, m, slope, g, s);
      use(k, slope, s);
    }
  }

  template <class U, int Count>
  SEICHE_INLINE static void read(Rows<U> first, int stride, V (&line)[Count][edge_nodes]) {
    SEICHE_UNROLL
    for (int n = 0; n < Count * edge_nodes; ++n)
      line[n / edge_nodes][n % edge_nodes] =
          first[n / edge_nodes * element_nodes + n % edge_nodes * stride];
  }
  template <int Count>
  SEICHE_INLINE static void write(Rows<T> first, int stride, const V (&line)[Count][edge_nodes]) {
    SEICHE_UNROLL
    for (int n = 0; n < Count * edge_nodes; ++n)
      first[n / edge_nodes * element_nodes + n % edge_nodes * stride] =
          line[n / edge_nodes][n % edge_nodes];
  }

 private:
  SEICHE_INLINE static void add(Line& sum, const Line& other) {
    SEICHE_UNROLL
    for (int n = 0; n < 3 * edge_nodes; ++n)
      sum[n / edge_nodes][n % edge_nodes] += other[n / edge_nodes][n % edge_nodes];
  }

  SEICHE_INLINE ShiftedRows<T> shifted(const T* parts, int shift) const {
    return {parts, vector_rows, block_, team_.lane(), shift};
  }

  /// Adds the parts of the elements below and above the one `shift` on, in the lanes that have it.
  SEICHE_INLINE void add_ends(const T* parts, int shift, int first, V present, Line& sum) const {
    SEICHE_UNROLL
    for (int end = 0; end < edge_nodes; end += degree) {
      const ShiftedRows<T> rows =
          shifted(parts, end == 0 ? shift - a_.shift[2] : shift + a_.shift[2]);
      const V wanted = present * shared(2, end);
      SEICHE_UNROLL
      for (int c = 0; c < 3; ++c)
        sum[c][end] += rows.at(c * element_nodes + first + (degree - end) * face_nodes, wanted);
    }
  }

  /// The parts of one line in the element `shift` on, with those of the elements at its ends.
  SEICHE_INLINE void column(const T* parts, int shift, int first, V present, Line& sum) const {
    const ShiftedRows<T> rows = shifted(parts, shift);
    SEICHE_UNROLL
    for (int n = 0; n < 3 * edge_nodes; ++n)
      sum[n / edge_nodes][n % edge_nodes] = rows.at(first + n * face_nodes, present);
    add_ends(parts, shift, first, present, sum);
  }

  const StepArrays<T>& a_;
  const ElementTeam<T>& team_;
  LocalIndex block_;
  BlockParts extras_;
};

}  // namespace seiche::wave::spectral
