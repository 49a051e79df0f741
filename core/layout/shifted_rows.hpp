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

  SEICHE_INLINE Pack<T> operator[](int row) const {
    const T* const values = first_ + row * lanes;
    if constexpr (pack_width<T> == 1) {
      return values[offset_];
    } else {
#if defined(__GNUC__) && !defined(__clang__) && !defined(__CUDACC__)
      using Index = std::conditional_t<sizeof(T) == 4, std::int32_t, std::int64_t>;
      const auto order = make_pack<Index>([](int lane) { return Index{lane}; }) + offset_;
      return __builtin_shuffle(load(values), load(values + stride_), order);
#else
      const Pack<T> lane = make_pack<T>([](int number) { return static_cast<T>(number); });
      return lane < static_cast<T>(lanes - offset_) ? load(values + offset_)
                                                    : load(values + offset_ + stride_ - lanes);
#endif
    }
  }

 private:
  static constexpr int lanes = team_lanes<T>;
  const T* first_;
  int offset_;
  int stride_;
};

}  // namespace seiche
