// A compressed run of values is 16-bit integers, each lane's scaled by its largest magnitude.
#include "modules/wave/adjoint/kernels/field_store.hpp"

#include "core/layout/array.hpp"
#include "core/layout/team.hpp"

namespace seiche::wave::adjoint {
namespace detail {

/// Shares a run's rows among a GPU's threads.
inline constexpr int packing_workers = 32;
using PackingTeam = Team<float, packing_workers>;
inline constexpr int packing_lanes = team_lanes<float>;

template <bool Compress>
struct PackingKernel {
  using V = Pack<float>;
  float* values;
  std::int16_t* integers;
  float* scales;
  int rows;

  SEICHE_INLINE void operator()(const PackingTeam& team, LocalIndex run) const {
    const std::int64_t first = std::int64_t{run} * rows * packing_lanes;
    const auto whole = team.rows(values + first);
    std::int16_t* const packed = integers + first + team.lane();
    V& scale = team.rows(scales + std::int64_t{run} * packing_lanes)[0];
    if (!Compress) {
      const V unit = scale;
      return team.each(rows, [&](int row) SEICHE_INLINE_LAMBDA {
        const auto stored = load<std::int16_t, pack_width<float>>(packed + row * packing_lanes);
        whole[row] = unit * convert_lanes<float>(convert_lanes<std::int32_t>(stored));
      });
    }
    const auto largest = team.rows(team.scratch());
    team.each(PackingTeam::workers, [&](int worker) SEICHE_INLINE_LAMBDA {
      V most = splat(1e-32F);
      for (int row = worker; row < rows; row += PackingTeam::workers)
        most = max(most, magnitude(whole[row]));
      largest[worker] = most;
    });
    V most = largest[0];
    for (int worker = 1; worker < PackingTeam::workers; ++worker) most = max(most, largest[worker]);
    const V gain = 32767.0F / most;
    team.each(rows, [&](int row) SEICHE_INLINE_LAMBDA {
      if (row == 0) scale = most / 32767.0F;
      // Shifted above zero, where conversion rounds down.
      const auto rounded = convert_lanes<std::int32_t>(gain * whole[row] + 32768.5F) - 32768;
      store(packed + row * packing_lanes, convert_lanes<std::int16_t>(rounded));
    });
  }
};

inline void copy_on_device(char* to, char* from, std::size_t bytes) {
  Kokkos::deep_copy(Device(), Array<char>(to, bytes), Array<char>(from, bytes));
}

}  // namespace detail

double bytes_for(const StorePlan& plan, double snapshot_values, double checkpoint_bytes) {
  // A hundredth is for the scales.
  const double each = plan.compressed ? 2.04 : 4;
  return snapshot_values *
             (each * static_cast<double>(plan.snapshots) + (plan.compressed ? 4 : 0)) +
         checkpoint_bytes * static_cast<double>(plan.checkpoints);
}

struct FieldStore::Arrays {
  Array<char> memory;
  StorePlan plan;
  SnapshotShape shape;
  std::size_t checkpoint_bytes = 0;
  /// Where the parts begin. Whole snapshots come first, of which compression needs one.
  std::size_t scales = 0;
  std::size_t integers = 0;
  std::size_t checkpoints = 0;

  template <class T>
  T* at(std::size_t byte) const {
    return reinterpret_cast<T*>(memory.data() + byte);
  }
  float* whole(std::int64_t slot) const {
    return at<float>(0) + (plan.compressed ? 0 : slot * shape.values());
  }
  template <bool Compress>
  void convert(std::int64_t slot) const {
    const detail::PackingKernel<Compress> kernel{
        whole(0), at<std::int16_t>(integers) + slot * shape.values(),
        at<float>(scales) + slot * shape.runs * detail::packing_lanes,
        shape.run_values / detail::packing_lanes};
    for_each_block<detail::PackingTeam>("seiche::wave::pack_snapshot", {0, shape.runs},
                                        detail::packing_workers, kernel);
  }
};

FieldStore::FieldStore() : arrays_(std::make_unique<Arrays>()) {}
FieldStore::~FieldStore() = default;

double FieldStore::bytes_held() const { return static_cast<double>(arrays_->memory.size()); }

void FieldStore::arrange(const StorePlan& plan, const SnapshotShape& shape,
                         std::size_t checkpoint_bytes) {
  Arrays& a = *arrays_;
  a.plan = plan;
  a.shape = shape;
  a.checkpoint_bytes = checkpoint_bytes;
  const std::int64_t packed = plan.compressed ? plan.snapshots : 0;
  a.scales = (plan.compressed ? 1 : plan.snapshots) * shape.values() * sizeof(float);
  a.integers = a.scales + packed * shape.runs * detail::packing_lanes * sizeof(float);
  a.checkpoints = a.integers + packed * shape.values() * sizeof(std::int16_t);
  const std::size_t bytes = a.checkpoints + plan.checkpoints * checkpoint_bytes;
  if (bytes <= a.memory.size()) return;
  a.memory = {};
  a.memory = make_unset_array<char>("seiche::wave::forward_field", bytes);
}

void FieldStore::keep(std::int64_t slot, Shot& shot) {
  shot.take_snapshot(arrays_->whole(slot));
  if (arrays_->plan.compressed) arrays_->convert<true>(slot);
}

const float* FieldStore::snapshot(std::int64_t slot) {
  if (arrays_->plan.compressed) arrays_->convert<false>(slot);
  return arrays_->whole(slot);
}

void FieldStore::save(std::int64_t checkpoint, Shot& shot) {
  char* next = arrays_->at<char>(arrays_->checkpoints + checkpoint * arrays_->checkpoint_bytes);
  for (const std::span<char> part : shot.state()) {
    detail::copy_on_device(next, part.data(), part.size());
    next += part.size();
  }
}

void FieldStore::restore(std::int64_t checkpoint, Shot& shot) {
  char* next = arrays_->at<char>(arrays_->checkpoints + checkpoint * arrays_->checkpoint_bytes);
  for (const std::span<char> part : shot.state()) {
    detail::copy_on_device(part.data(), next, part.size());
    next += part.size();
  }
}

}  // namespace seiche::wave::adjoint
