#include "modules/transport/kernels/read_ahead.hpp"

#include <atomic>

#include "core/base/file_turn.hpp"
#include "tests/support/testing.hpp"

namespace seiche::transport {
namespace {

/// Each value is its record's number, and record 7 is damaged. Reading takes a turn, as a file's
/// does.
GriddedField numbered_records(std::atomic<int>& reads) {
  return {.grid = {{0, 120, 240}, {-45, 0, 45}, {{1e4, 0}, {5e4, 0}}},
          .read = [&reads](int record, IndexRange levels, IndexRange rows) {
            const FileTurn turn;
            ++reads;
            if (record == 7) throw InputError("damaged");
            return std::vector<double>(levels.size() * rows.size() * 3, record);
          }};
}

TEST(ReadAhead, ReadsEachRecordOnceInEitherDirection) {
  const std::vector records{1, 2, 4, 5, 6, 9};
  for (const std::vector<int>& order : {records, std::vector{6, 9, 5, 4, 2, 1}}) {
    const FileTurn turn;
    std::atomic<int> reads = 0;
    ReadAhead ahead(numbered_records(reads), records, {1, 3}, 3);
    for (const int record : order)
      EXPECT_EQ(to_host(ahead.take(record)), std::vector<double>(12, record));
    EXPECT_EQ(reads, 6);
  }
}

TEST(ReadAhead, ReportsADamagedRecordOnlyWhenItIsWanted) {
  std::atomic<int> reads = 0;
  ReadAhead ahead(numbered_records(reads), {0, 1, 2, 3, 4, 5, 6, 7}, {0, 1}, 3);
  for (const int record : {0, 5, 6})  // with a jump, as a restart makes
    EXPECT_EQ(to_host(ahead.take(record)), std::vector<double>(6, record));
  EXPECT_THROW(ahead.take(7), InputError);
}

}  // namespace
}  // namespace seiche::transport
