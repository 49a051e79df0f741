// What the schemes' adjoint runs share on the device.
#pragma once

#include <algorithm>
#include <span>

#include "core/layout/array.hpp"
#include "core/layout/team.hpp"

namespace seiche::wave::adjoint {

/// Those of a rank's blocks that hold some elements, for arrays that have rows for these alone.
template <class T>
class BlockList {
 public:
  explicit BlockList(const std::vector<GlobalIndex>& elements) {
    for (const GlobalIndex e : elements)
      blocks_.push_back(static_cast<LocalIndex>(e / team_lanes<T>));
    std::sort(blocks_.begin(), blocks_.end());
    blocks_.erase(std::unique(blocks_.begin(), blocks_.end()), blocks_.end());
    on_device_ = to_device("seiche::wave::listed_blocks", blocks_);
  }

  const LocalIndex* data() const { return on_device_.data(); }
  LocalIndex count() const { return static_cast<LocalIndex>(blocks_.size()); }
  std::int64_t values(int rows) const { return std::int64_t{count()} * rows * team_lanes<T>; }
  /// An element's number in such an array.
  std::int64_t element(GlobalIndex e) const {
    const auto listed = std::lower_bound(blocks_.begin(), blocks_.end(), e / team_lanes<T>);
    return (listed - blocks_.begin()) * team_lanes<T> + e % team_lanes<T>;
  }

 private:
  std::vector<LocalIndex> blocks_;
  Array<LocalIndex> on_device_;
};

/// Multiplies a series by a matched layer's stretch, 1 + d / (alpha + i w), one value at a time:
/// by the trapezoidal rule, with the next term of Euler and Maclaurin's series.
template <class T>
struct StretchFilter {
  using V = Pack<T>;
  /// Both times the interval.
  V d;
  V alpha;
  V inverse = T{1} / (T{2} + alpha);

  /// It remembers two rows.
  SEICHE_INLINE V operator()(V value, Rows<T> kept) const {
    const V integral = kept[0] + d * inverse * value;
    const V change = value - kept[1];
    kept[0] = inverse * ((T{2} - alpha) * integral + d * value);
    kept[1] = value;
    return value + integral - d * T(1.0 / 12) * change;
  }
};

template <class T>
std::vector<std::span<char>> as_bytes(const std::vector<Array<T>>& arrays) {
  std::vector<std::span<char>> parts;
  parts.reserve(arrays.size());
  for (const Array<T>& array : arrays)
    parts.emplace_back(reinterpret_cast<char*>(array.data()), array.size() * sizeof(T));
  return parts;
}

}  // namespace seiche::wave::adjoint
