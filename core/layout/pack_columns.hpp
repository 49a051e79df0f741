// Neighbouring columns, one for each lane of a pack, in which each lane reads a level of its own.
#pragma once

#include "core/layout/pack_functions.hpp"

namespace seiche {

/// 0, 1, 2, ...
template <class T, int Width = pack_width<T>>
SEICHE_INLINE Pack<T, Width> lane_numbers() {
  return make_pack<T, Width>([](int lane) SEICHE_INLINE_LAMBDA { return static_cast<T>(lane); });
}

/// Waits for all threads of a GPU's team, and tells each whether any has said true.
SEICHE_INLINE bool any_in_team(bool condition) {
#ifdef __CUDA_ARCH__
  return __syncthreads_or(condition) != 0;
#else
  return condition;
#endif
}

template <class T>
struct PackOfColumns {
  const T* foot;  ///< The first column's level 0
  int stride;     ///< Between levels
  int levels;

  /// A level is rounded down and kept within the column; a NaN reads level 0.
  SEICHE_INLINE Pack<T> at(Pack<T> level) const {
    const Pack<T> inside =
        extreme_of<false>(extreme_of<true>(level, Pack<T>{}), splat(static_cast<T>(levels - 1)));
    const auto places = convert_lanes<int>(inside) * stride + lane_numbers<int, pack_width<T>>();
    return make_pack<T>([&](int lane) SEICHE_INLINE_LAMBDA { return foot[lane_of(places, lane)]; });
  }

  /// In columns that rise or fall throughout: the last level that does not lie beyond `value`, but
  /// at least 0 and at most the last but one.
  SEICHE_INLINE Pack<T> level_of(Pack<T> value) const {
    const Pack<T> one = splat(T{1});
    const Pack<T> sign = load(foot + (levels - 1) * stride) < load(foot) ? -one : one;
    const Pack<T> target = sign * value;
    const auto rising = [&](int level)
                            SEICHE_INLINE_LAMBDA { return sign * load(foot + level * stride); };
    const int last = levels - 2;
    int low = 0;
    if constexpr (pack_width<T> == 1) {
      for (int count = last + 1; count > 1; count -= count / 2) {
        if (rising(low + count / 2) <= target) low += count / 2;
      }
      return static_cast<T>(low);
    } else {
      // Whole packs load far faster than scattered values, so the lanes climb together.
      constexpr int leap = 8;
      while (low + leap <= last && lanes_below<true>(rising(low + leap), target) == all_lanes<T>)
        low += leap;
      decltype(one < one) passed{};  // NOLINT(misc-redundant-expression): a mask, whose true is -1
      const auto level = [&, first = static_cast<T>(low)]() SEICHE_INLINE_LAMBDA {
        return first - convert_lanes<T>(convert_lanes<int>(passed));
      };
      constexpr int batch = 4;
      for (; low + batch <= last; low += batch) {
        SEICHE_UNROLL
        for (int n = 1; n <= batch; ++n) passed += rising(low + n) <= target;
        if (lanes_below<true>(rising(low + batch), target) == 0) return level();
      }
      while (++low <= last) passed += rising(low) <= target;
      return level();
    }
  }
};

}  // namespace seiche
