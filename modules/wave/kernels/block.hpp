// What the parts of the step kernel share: tensor algebra, and the view of one block of elements.
#pragma once

#include "core/layout/prefetcher.hpp"
#include "core/layout/records.hpp"
#include "modules/wave/kernels/bernstein.hpp"
#include "modules/wave/kernels/storage.hpp"

namespace seiche::wave {

/// Symmetric tensors are stored as xx, yy, zz, xy, yz, xz, so entry 3 + c couples axis c with the
/// next one.
constexpr int next_axis(int axis) { return (axis + 1) % 3; }
constexpr int previous_axis(int axis) { return (axis + 2) % 3; }

template <class V>
SEICHE_INLINE V dot(const V* a, const V* b) {
  return a[0] * b[0] + a[1] * b[1] + a[2] * b[2];
}

/// sum = a * b for the first term, sum += a * b for the others.
template <class V>
SEICHE_INLINE void accumulate(V& sum, V a, V b, bool first) {
  sum = first ? a * b : sum + a * b;
}

/// Adds the strain of the gradient g (x) v, with doubled shear entries.
template <class V>
SEICHE_INLINE void accumulate_strain(V* strain, const V* g, const V* v, bool first) {
  SEICHE_UNROLL
  for (int c = 0; c < 3; ++c) {
    accumulate(strain[c], g[c], v[c], first);
    accumulate(strain[3 + c], g[c], v[next_axis(c)], first);
    strain[3 + c] += g[next_axis(c)] * v[c];
  }
}

/// Adds the product of a stress and a direction.
template <class V>
SEICHE_INLINE void accumulate_traction(V* traction, const V* stress, const V* n, bool first) {
  SEICHE_UNROLL
  for (int c = 0; c < 3; ++c) {
    accumulate(traction[c], n[c], stress[c], first);
    traction[c] += n[next_axis(c)] * stress[3 + c];
    traction[c] += n[previous_axis(c)] * stress[3 + previous_axis(c)];
  }
}

/// Adds the product of a symmetric matrix in six rows and a vector.
template <class T>
SEICHE_INLINE void accumulate_product(Pack<T>* product, Rows<const T> matrix, const Pack<T>* vector,
                                      bool first) {
  const Pack<T> entries[] = {matrix[0], matrix[1], matrix[2], matrix[3], matrix[4], matrix[5]};
  accumulate_traction(product, entries, vector, first);
}

/// Component c of the product of a stiffness and a strain, or of a compliance and a stress.
template <class T>
SEICHE_INLINE Pack<T> contract(Rows<const T> triangle, int c, const Pack<T>* tensor) {
  Pack<T> sum;
  SEICHE_UNROLL
  for (int j = 0; j < stress_count; ++j)
    accumulate(sum, triangle[triangle_entry(c, j)], tensor[j], j == 0);
  return sum;
}

/// The relative times of the kernel's loop bodies on a CPU, which pace its prefetching.
struct Cost {
  static constexpr int riemann = 5;
  static constexpr int lift = 2;  // for each face coefficient
  static constexpr int add_jumps = 16;
  static constexpr int relax = 6;  // for each mechanism
  static constexpr int derive = 15;
  static constexpr int sum = 1;  // for each coefficient of each degree
  static constexpr int publish = 8;
};

/// One team's block of elements during one step: where its data lies, and when it is.
template <int Degree, class TeamType, bool Anisotropic>
struct ElementBlock {
  using Team = TeamType;
  using T = typename TeamType::Real;
  using V = Pack<T>;
  static constexpr int degree = Degree;
  static constexpr bool is_anisotropic = Anisotropic;
  static constexpr int lanes = TeamType::lanes;
  static constexpr int coefficients = cell_size(Degree);
  static constexpr int face_coefficients = face_size(Degree);
  static constexpr int state_rows = field_count * coefficients;
  static constexpr int trace_values = 3 * face_coefficients;
  static constexpr int slot_size = record_size<T>(trace_values);
  static constexpr int memory_rows = stress_count * coefficients;  // of each mechanism
  /// The work area holds the lifted jumps, then the Taylor terms, then the outgoing traces.
  static constexpr int work_rows = 12 * coefficients > field_count* size_below(Degree)
                                       ? 12 * coefficients
                                       : field_count* size_below(Degree);
  static constexpr int scratch_rows = state_rows + work_rows;

  SEICHE_INLINE ElementBlock(const TeamType& team, const StepData<T>& data, LocalIndex index)
      : team(team), data(data), index(index) {
    SEICHE_UNROLL
    for (int c = 0; c < max_clusters - 1; ++c) {
      cluster += index < data.first_block[c] || index >= data.end_block[c] ? 1 : 0;
    }
  }

  SEICHE_INLINE static const IndexTables<Degree>& tables() {
    static constexpr IndexTables<Degree> all{};
    return all;
  }

  /// The number of this block's step, modulo 4.
  SEICHE_INLINE int phase() const { return static_cast<int>(data.tick >> cluster) & 3; }
  SEICHE_INLINE T step_seconds() const { return T(data.tick_seconds) * T(1 << cluster); }

  // These take `ahead` = 1 for the block that follows.
  template <class U>
  SEICHE_INLINE U* part_of(U* array, int rows, int ahead = 0) const {
    return array + std::int64_t{index + ahead} * rows * lanes;
  }
  SEICHE_INLINE const LocalIndex* incoming_slots(int ahead = 0) const {
    return part_of(data.incoming + std::int64_t{phase()} * data.block_count * 4 * lanes, 4, ahead);
  }
  SEICHE_INLINE LocalIndex own_slots(int parity, int ahead = 0) const {
    return (parity * data.block_count + index + ahead) * lanes * 4;
  }
  SEICHE_INLINE T* slot(LocalIndex number) const {
    return data.traces + std::int64_t{number} * slot_size;
  }

  SEICHE_INLINE Rows<T> state() const { return team.rows(part_of(data.state, state_rows)); }
  SEICHE_INLINE Rows<T> kept() const { return team.rows(part_of(data.kept, 4 * trace_values)); }
  SEICHE_INLINE Rows<const T> constants() const {
    return team.rows(part_of(data.constants, constant_rows));
  }
  SEICHE_INLINE Rows<const T> face(int f) const { return constants() + f * rows_per_face; }
  SEICHE_INLINE Rows<const T> anisotropic(int row) const {
    return team.rows(part_of(data.anisotropic, anisotropic_rows)) + row;
  }

  /// Scratch for the polynomial that is being worked on, and for everything else.
  SEICHE_INLINE Rows<T> current() const { return team.rows(team.scratch()); }
  SEICHE_INLINE Rows<T> work() const { return current() + state_rows; }
  /// The first scratch row of the Taylor term of this degree; the top one is current().
  SEICHE_INLINE static int term_row(int n) {
    return n == Degree ? 0 : state_rows + field_count * size_below(n);
  }

  const TeamType& team;
  const StepData<T>& data;
  LocalIndex index;
  int cluster = 0;
  Prefetcher<static_cast<int>(sizeof(T)) * lanes*(5 * state_rows + 16 * slot_size + 400)> ahead;
};

}  // namespace seiche::wave
