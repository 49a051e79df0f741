#include "modules/transport/kernels/read_ahead.hpp"

#include <algorithm>

#include "core/base/file_turn.hpp"
#include "core/base/host_threads.hpp"
#include "modules/transport/method/gridded_field.hpp"

namespace seiche::transport {
namespace {

std::size_t values_in(const LonLatGrid& grid, IndexRange rows) {
  return grid.all_levels().size() * rows.size() * grid.lon.size();
}

}  // namespace

ReadAhead::ReadAhead(GriddedField field, std::vector<int> records, IndexRange rows, int depth)
    : field_(std::move(field)), records_(std::move(records)), rows_(rows) {
  while (std::ssize(slots_) < std::min<GlobalIndex>(depth, std::ssize(records_)))
    slots_.push_back(
        {make_unset_array<double>("records read ahead", values_in(field_.grid, rows))});
}

ReadAhead::~ReadAhead() {
  const FilePause pause;
  for (const Slot& slot : slots_) {
    if (slot.filled.valid()) slot.filled.wait();
  }
}

int ReadAhead::depth_for(const GriddedField& field, IndexRange rows) {
  if (!on_gpu || field.records_at_once == 0 || field.records() == 1) return 0;
  const double room = device_memory_share() / 8;
  const double fitting = room / (sizeof(double) * static_cast<double>(values_in(field.grid, rows)));
  // One is in use, and the two components of the wind share the cores.
  const int wanted = 1 + std::max(records_to_read_at_once(field) / 2, 1);
  return fitting < 2 ? 0 : static_cast<int>(std::min<double>(wanted, fitting));
}

ReadAhead::Slot& ReadAhead::start(int place) {
  Slot& slot = slots_[place % slots_.size()];
  if (std::exchange(slot.place, place) == place) return slot;
  if (slot.filled.valid()) slot.filled.wait();
  slot.filled = std::async(std::launch::async, [this, &slot, record = records_[place]] {
    double* next = slot.values.data();
    for (const IndexRange levels : level_batches(field_.grid, rows_)) {
      std::vector<double> values = field_.read(record, levels, rows_);
      slot.copy(next, values);
      next += values.size();
      field_.give_back(std::move(values));
    }
  });
  return slot;
}

const Array<double>& ReadAhead::take(int record) {
  const FilePause pause;
  wait_for_device();  // which may still be reading a slot
  const auto place =
      static_cast<int>(std::ranges::lower_bound(records_, record) - records_.begin());
  const int count = static_cast<int>(records_.size());
  const int direction = place < last_place_ ? -1 : 1;
  last_place_ = place;
  const Slot& wanted = start(place);
  for (int ahead = 1; ahead < std::ssize(slots_); ++ahead) {
    if (const int next = place + direction * ahead; next >= 0 && next < count) start(next);
  }
  wanted.filled.get();
  return wanted.values;
}

}  // namespace seiche::transport
