// Host threads that read a field's coming records and put them on the device while it steps.
#pragma once

#include <future>
#include <vector>

#include "core/layout/side_copy.hpp"
#include "modules/transport/problem.hpp"

namespace seiche::transport {

class ReadAhead {
 public:
  /// Of `records`, which ascend and are wanted in that order or its reverse, it holds the given
  /// rows of `depth` at a time. The field's `read` must allow other threads.
  ReadAhead(GriddedField field, std::vector<int> records, IndexRange rows, int depth);
  ReadAhead(const ReadAhead&) = delete;
  ReadAhead& operator=(const ReadAhead&) = delete;
  ~ReadAhead();

  /// How many records are worth holding, within a small share of the free memory; 0 if the field is
  /// better read when it is needed, as it always is where the host's cores do the stepping.
  static int depth_for(const GriddedField& field, IndexRange rows);

  /// Waits for a record, and throws what its reading threw. The values are (level, row, longitude),
  /// and hold until the next call.
  const Array<double>& take(int record);

 private:
  struct Slot {
    Array<double> values;
    SideCopy copy = {};
    int place = -1;  // in records_
    std::shared_future<void> filled = {};
  };

  Slot& start(int place);

  GriddedField field_;
  std::vector<int> records_;
  IndexRange rows_;
  int last_place_ = -1;
  std::vector<Slot> slots_;
};

}  // namespace seiche::transport
