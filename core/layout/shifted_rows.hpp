// Rows of a neighbour, for teams (team.hpp) whose items are numbered along the axes of a grid.
#pragma once

#include "core/layout/team.hpp"

namespace seiche {

/// Gives each lane the rows of the item that lies `shift` items after its own, in an array of
/// blocks with `rows` rows each. On a CPU two whole blocks are read, which must both exist.
template <class T>
class ShiftedRows {
 public:
  SEICHE_INLINE ShiftedRows(const T* array, int rows, LocalIndex block, int lane, int shift) {
    const int item = block * lanes + lane + shift;
    offset_ = item & (lanes - 1);
    stride_ = rows * lanes;
    first_ = array + std::int64_t{(item - offset_) / lanes} * stride_;
  }

  /// Zero in the lanes where `wanted` is not above zero; a GPU reads nothing for those.
  SEICHE_INLINE Pack<T> at(int row, Pack<T> wanted) const {
    const T* const values = first_ + row * lanes;
    if constexpr (pack_width<T> == 1) {
      return wanted > 0 ? values[offset_] : 0;
    } else {
      using Index = std::conditional_t<sizeof(T) == 4, std::int32_t, std::int64_t>;
      using Bits = Pack<Index>;
      const Bits order = make_pack<Index>([](int lane) { return Index{lane}; }) + offset_;
      const Bits taken = wanted > 0;
      const Bits near = reinterpret_cast<Bits>(load(values + offset_));
      const Bits far = reinterpret_cast<Bits>(load(values + offset_ + stride_ - lanes));
      return reinterpret_cast<Pack<T>>((near & (taken & (order < lanes))) |
                                       (far & (taken & (order >= lanes))));
    }
  }

 private:
  static constexpr int lanes = team_lanes<T>;
  const T* first_;
  int offset_;
  int stride_;
};

}  // namespace seiche
