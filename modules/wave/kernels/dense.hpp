// A small dense matrix, the same in all lanes, times a team's rows.
#pragma once

#include <bit>
#include <cstdint>

#include "core/layout/team.hpp"

namespace seiche::wave {

/// `rows` by `columns`, stored row by row at a distance of `stride`.
template <class T>
struct DenseMatrix {
  const T* values;
  int rows;
  int columns;
  int stride;
};

/// The columns that count: from(j) is the first at or after j.
struct AllColumns {
  SEICHE_INLINE int from(int j) const { return j; }
};

/// Of at most 63.
struct SomeColumns {
  std::uint64_t bits = std::uint64_t{1} << 63;

  SEICHE_INLINE int from(int j) const {
    if constexpr (!on_gpu) return j + std::countr_zero(bits >> j);
    while ((bits >> j & 1) == 0) ++j;
    return j;
  }
};

/// Multiplies `Count` vectors, whose entry j lies in the rows from in[j * step] on, and calls
/// put(i, products) for each row of the matrix. A CPU takes several rows at once, so that its sums
/// do not wait for each other.
template <int Count, class TeamType, class T, class Put, class Columns = AllColumns>
SEICHE_INLINE void multiply(const TeamType& team, DenseMatrix<T> matrix, Rows<T> in, int step,
                            const Put& put, Columns columns = {}) {
  constexpr int together = on_gpu ? 1 : 12 / (Count < 2 ? 2 : Count);
  team.each(ceil_div(matrix.rows, together), [&](int group) SEICHE_INLINE_LAMBDA {
    Pack<T> sums[together][Count] = {};
    const T* rows[together];
    SEICHE_UNROLL
    for (int r = 0; r < together; ++r)
      rows[r] = matrix.values + min(group * together + r, matrix.rows - 1) * matrix.stride;
    for (int j = columns.from(0); j < matrix.columns; j = columns.from(j + 1)) {
      SEICHE_UNROLL
      for (int r = 0; r < together; ++r) {
        SEICHE_UNROLL
        for (int c = 0; c < Count; ++c) sums[r][c] += rows[r][j] * in[j * step + c];
      }
    }
    SEICHE_UNROLL
    for (int r = 0; r < together; ++r) {
      if (group * together + r < matrix.rows) put(group * together + r, sums[r]);
    }
  });
}

}  // namespace seiche::wave
