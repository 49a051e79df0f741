// Functions of small symmetric positive definite matrices, one matrix in each lane.
//
// Householder reflections make the matrix tridiagonal, A = Q T Qᵀ (Golub and Van Loan, Matrix
// Computations, section 8.3). Solves with T then give the inverse and, with the poles of
// inverse_root.hpp,
//   A^(-1/2) = Q (Σ weight (T + shift)⁻¹) Qᵀ
// Unlike an eigensolver this takes the same steps for every matrix, so no lane waits for another.
#pragma once

#include <array>
#include <cstdint>

#include "modules/ensemble/kernels/lanes.hpp"

namespace seiche::ensemble {

/// A vector in a thread's workspace, where the threads of a tile interleave.
struct LaneVector {
  Lanes* first;

  SEICHE_INLINE Lanes& operator[](int i) const { return first[std::int64_t{i} * threads_per_tile]; }
  SEICHE_INLINE LaneVector operator+(int i) const { return {&(*this)[i]}; }
};

/// Stores the lower triangle, row after row.
struct SymmetricMatrix {
  LaneVector entries;
  int size;

  SEICHE_INLINE static int length(int size) { return size * (size + 1) / 2; }
  SEICHE_INLINE LaneVector row(int i) const { return entries + length(i); }
};

struct Tridiagonal {
  LaneVector diagonal;
  LaneVector beside;  ///< entry i joins rows i - 1 and i
  int size;
};

/// Vectors that take the same steps side by side, so that they share the matrix's loads and none
/// waits for its own last sum.
struct VectorBatch {
  static constexpr int capacity = on_gpu ? 2 : 6;
  using Values = std::array<Lanes, capacity>;

  LaneVector entries;
  int size;
  int count;

  SEICHE_INLINE LaneVector operator[](int v) const { return entries + v * size; }
  /// The one that is stored after it.
  SEICHE_INLINE VectorBatch next() const { return {entries + capacity * size, size, count}; }

  template <class Body>
  SEICHE_INLINE void for_each(const Body& body) const {
    SEICHE_UNROLL
    for (int v = 0; v < capacity; ++v) {
      if (v < count) body(v);
    }
  }
  /// Entry i of each.
  SEICHE_INLINE Values at(int i) const {
    Values values{};
    for_each([&](int v) SEICHE_INLINE_LAMBDA { values[v] = (*this)[v][i]; });
    return values;
  }
};

/// Calls `use(i, fetch(i))` for i from 0 to count - 1. A compiler cannot move a load above a store
/// to the same workspace, so on a GPU, where each would wait for memory, several are fetched first.
template <int Depth = on_gpu ? 8 : 1, class Fetch, class Use>
SEICHE_INLINE void stream(int count, const Fetch& fetch, const Use& use) {
  for (int first = 0; first < count; first += Depth) {
    std::array<decltype(fetch(0)), Depth> fetched;
    for (int k = 0; k < Depth; ++k) fetched[k] = fetch(k == 0 ? first : min(first + k, count - 1));
    for (int k = 0; k < Depth; ++k) {
      if (first + k < count) use(first + k, fetched[k]);
    }
  }
}

/// vector[i] = value(i), which may read entry i of any vector.
template <class Value>
SEICHE_INLINE void assign(LaneVector vector, int size, const Value& value) {
  stream(size, value, [&](int i, Lanes result) { vector[i] = result; });
}

/// What one step of a loop reads: two values that all vectors share, and one of each.
struct Operands {
  Lanes a;
  Lanes b;
  VectorBatch::Values each;
};

SEICHE_INLINE Lanes dot(LaneVector a, LaneVector b, int size) {
  Lanes sum{};
  for (int i = 0; i < size; ++i) sum += a[i] * b[i];
  return sum;
}

/// Makes u the vector of the reflection I - u u^T that maps it onto its last axis, and returns
/// its image there.
KOKKOS_INLINE_FUNCTION Lanes make_reflection(LaneVector u, int size) {
  const Lanes squares = dot(u, u, size);
  const Lanes last = u[size - 1];
  const Lanes image = select(last < 0.0, square_root(squares), -square_root(squares));
  const Lanes scale = select(squares > 1e-100, 1.0 / square_root(squares - image * last), Lanes{});
  u[size - 1] = last - image;
  assign(u, size, [&](int i) { return u[i] * scale; });
  return image;
}

/// One pass over the matrix ends a reflection and begins the next:
///   A -= u wᵀ + w uᵀ, and then next_w = A next_u
struct ReflectionPass {
  SymmetricMatrix matrix;
  LaneVector u;
  LaneVector w;
  LaneVector next_u;
  LaneVector next_w;

  /// For consecutive rows, which share the loads of the vectors. Those above them are done.
  template <int Rows>
  SEICHE_INLINE void take_rows(int first) const {
    struct Column {
      Lanes u, w, next_u, next_w;
      std::array<Lanes, Rows> entries;
    };
    std::array<Lanes, Rows> own_u;
    std::array<Lanes, Rows> own_w;
    std::array<Lanes, Rows> own_next;
    std::array<Lanes, Rows> sums{};
    for (int r = 0; r < Rows; ++r) {
      own_u[r] = u[first + r];
      own_w[r] = w[first + r];
      own_next[r] = next_u[first + r];
    }
    const auto fetch = [&](int j) SEICHE_INLINE_LAMBDA {
      Column at{u[j], w[j], next_u[j], next_w[j], {}};
      for (int r = 0; r < Rows; ++r) at.entries[r] = matrix.row(first + r)[j];
      return at;
    };
    stream<on_gpu ? 4 : 1>(first, fetch, [&](int j, const Column& at) SEICHE_INLINE_LAMBDA {
      Lanes sum = at.next_w;
      for (int r = 0; r < Rows; ++r) {
        const Lanes entry = at.entries[r] - own_u[r] * at.w - own_w[r] * at.u;
        matrix.row(first + r)[j] = entry;
        sums[r] += entry * at.next_u;
        sum += entry * own_next[r];
      }
      next_w[j] = sum;
    });
    std::array<std::array<Lanes, Rows>, Rows> corner;
    for (int r = 0; r < Rows; ++r) {
      for (int c = 0; c <= r; ++c) corner[r][c] = matrix.row(first + r)[first + c];
    }
    for (int r = 0; r < Rows; ++r) {
      for (int c = 0; c <= r; ++c) {
        const Lanes entry = corner[r][c] - own_u[r] * own_w[c] - own_w[r] * own_u[c];
        matrix.row(first + r)[first + c] = entry;
        sums[r] += entry * own_next[c];
        if (c < r) sums[c] += entry * own_next[r];
      }
    }
    for (int r = 0; r < Rows; ++r) next_w[first + r] = sums[r];
  }
};

/// Leaves the reflections in the rows of `matrix`. `work` is two vectors.
KOKKOS_INLINE_FUNCTION void tridiagonalize(SymmetricMatrix matrix, Tridiagonal result,
                                           VectorBatch work) {
  constexpr int block = 4;
  LaneVector w = work[0];
  LaneVector u = w;
  for (int i = 0; i < matrix.size; ++i) w[i] = Lanes{};  // there is no reflection to end at first
  for (int n = matrix.size - 1, turn = 1;; --n, turn = 1 - turn) {
    const LaneVector row = matrix.row(n);
    const Lanes u_n = u[n];
    const Lanes w_n = w[n];
    assign(row, n + 1, [&](int j) { return row[j] - u_n * w[j] - w_n * u[j]; });
    result.diagonal[n] = row[n];
    if (n == 0) break;
    result.beside[n] = make_reflection(row, n);
    const ReflectionPass pass{matrix, u, w, row, work[turn]};
    const int whole = n - n % block;
    for (int i = 0; i < whole; i += block) pass.take_rows<block>(i);
    for (int i = whole; i < n; ++i) pass.take_rows<1>(i);
    u = row;
    w = work[turn];
    const Lanes half = 0.5 * dot(u, w, n);
    assign(w, n, [&](int i) { return w[i] - half * u[i]; });
  }
  result.beside[0] = Lanes{};
}

/// By Gershgorin's circles.
KOKKOS_INLINE_FUNCTION Lanes eigenvalue_bound(Tridiagonal matrix) {
  Lanes bound{};
  Lanes below{};
  for (int i = matrix.size - 1; i >= 0; --i) {
    const Lanes above = magnitude(matrix.beside[i]);
    bound = max(bound, matrix.diagonal[i] + above + below);
    below = above;
  }
  return bound;
}

/// Takes `vectors` into the basis of the tridiagonal form, or back from it. Each pass over them
/// ends one reflection, of n entries, and begins the next.
KOKKOS_INLINE_FUNCTION void change_basis(SymmetricMatrix reflections, VectorBatch vectors,
                                         bool back) {
  VectorBatch::Values along{};
  for (int step = 1, n = 0; step <= reflections.size; ++step) {
    const int next = back ? step % reflections.size : reflections.size - step;
    const LaneVector u = reflections.row(n);
    const LaneVector next_u = reflections.row(next);
    const auto fetch = [&](int i) SEICHE_INLINE_LAMBDA {
      return Operands{i < n ? u[i] : Lanes{}, i < next ? next_u[i] : Lanes{}, vectors.at(i)};
    };
    VectorBatch::Values along_next{};
    stream(max(n, next), fetch, [&](int i, const Operands& at) SEICHE_INLINE_LAMBDA {
      vectors.for_each([&](int v) SEICHE_INLINE_LAMBDA {
        const Lanes value = at.each[v] - along[v] * at.a;
        vectors[v][i] = value;
        along_next[v] += at.b * value;
      });
    });
    along = along_next;
    n = next;
  }
}

/// Adds weight × (T + shift)⁻¹ `right` to `sums`. `work` is a batch, and `pivots` one vector.
KOKKOS_INLINE_FUNCTION void add_solutions(Tridiagonal matrix, Lanes shift, Lanes weight,
                                          VectorBatch right, VectorBatch sums, VectorBatch work,
                                          LaneVector pivots) {
  const int last = matrix.size - 1;
  VectorBatch::Values values{};
  Lanes pivot{};  // its inverse
  const auto downward = [&](int i) SEICHE_INLINE_LAMBDA {
    return Operands{matrix.diagonal[i] + shift, matrix.beside[i], right.at(i)};
  };
  stream(matrix.size, downward, [&](int i, const Operands& at) SEICHE_INLINE_LAMBDA {
    pivot = 1.0 / (at.a - at.b * at.b * pivot);
    pivots[i] = pivot;
    right.for_each([&](int v) SEICHE_INLINE_LAMBDA {
      const Lanes own = at.each[v] * pivot;
      values[v] = own - at.b * pivot * values[v];
      work[v][i] = values[v];
    });
  });
  right.for_each([&](int v) SEICHE_INLINE_LAMBDA { sums[v][last] += weight * values[v]; });
  struct Up {
    Lanes coupling;
    VectorBatch::Values own;
    VectorBatch::Values so_far;
  };
  const auto upward = [&](int step) SEICHE_INLINE_LAMBDA {
    const int i = last - 1 - step;
    return Up{matrix.beside[i + 1] * pivots[i], work.at(i), sums.at(i)};
  };
  stream(last, upward, [&](int step, const Up& at) SEICHE_INLINE_LAMBDA {
    right.for_each([&](int v) SEICHE_INLINE_LAMBDA {
      values[v] = at.own[v] - at.coupling * values[v];
      sums[v][last - 1 - step] = at.so_far[v] + weight * values[v];
    });
  });
}

}  // namespace seiche::ensemble
