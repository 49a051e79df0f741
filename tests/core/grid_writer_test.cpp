#include "core/grid/grid_writer.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "core/base/gridded.hpp"
#include "core/base/text.hpp"
#include "core/parallel/background_writer.hpp"
#include "core/parallel/shared_copy.hpp"
#include "tests/support/file_traffic.hpp"
#include "tests/support/testing.hpp"

namespace seiche {
namespace {

/// Runs of `length` points are dealt to all ranks but the second, and held in descending order.
std::vector<IndexRange> dealt_runs(const Communicator& comm, GlobalIndex points,
                                   GlobalIndex length) {
  std::vector<IndexRange> own;
  for (GlobalIndex first = 0; first < points; first += length) {
    const auto owner = first / length % comm.size();
    if ((owner == 1 ? 0 : owner) == comm.rank()) {
      own.push_back({first, std::min(first + length, points)});
    }
  }
  std::ranges::reverse(own);
  return own;
}

/// Each value is its own place in the variable.
template <class T>
GridWriter::Source<T> counting(const std::vector<IndexRange>& own, GlobalIndex points,
                               GlobalIndex first = 0) {
  return [=](IndexRange levels) {
    std::vector<T> values;
    for (GlobalIndex k = levels.begin; k < levels.end; ++k) {
      for (const IndexRange& run : own) {
        for (GlobalIndex p = run.begin; p < run.end; ++p) values.push_back(first + k * points + p);
      }
    }
    return values;
  };
}

template <class T>
bool counts_up(const std::vector<T>& values, std::size_t size) {
  std::vector<T> expected(size);
  std::iota(expected.begin(), expected.end(), T{0});
  return values == expected;
}

TEST(ParallelGridWriter, PlacesScatteredPointsInRecordsAndLevels) {
  const Communicator comm = Communicator::world();
  const testing::ScratchFolder folder(comm);
  // Many levels at once, and a level that is split in the middle of a row.
  for (const auto& [levels, rows, columns] : {std::array{3, 5, 7}, std::array{1, 2051, 2053}}) {
    const GlobalIndex points = GlobalIndex{rows} * columns;
    std::optional<NcFile> file;
    std::optional<NcVariable> variable;
    if (comm.is_root()) {
      file = NcFile::create(folder.path() / "a.nc", NcFile::Format::flat);
      file->add_dimension("time", 0);
      file->add_dimension("k", levels);
      file->add_dimension("j", rows);
      file->add_dimension("i", columns);
      variable = file->add_variable("a", NcType::float32, {"time", "k", "j", "i"});
    }
    const std::vector<IndexRange> own = dealt_runs(comm, points, columns / 2);
    BackgroundWriter background(comm);
    GridWriter(comm, own).write(variable, levels, counting<float>(own, points));
    GridWriter(comm, own, &background)
        .write(variable, levels, counting<float>(own, points, levels * points), 1);
    background.wait();
    if (variable) {
      EXPECT_TRUE(counts_up(variable->read<float>(), 2 * levels * points));
    }
  }
}

TEST(ParallelGridWriter, EachRankWritesItsShareAndTheRootsOwnValuesStay) {
  if (!testing::FileTraffic::is_counted()) GTEST_SKIP() << "the kernel does not count bytes";
  constexpr int levels = 3;
  constexpr GlobalIndex points = 400'009;
  const Communicator comm = Communicator::world();
  const testing::ScratchFolder folder(comm);
  const std::vector<IndexRange> own = dealt_runs(comm, points, 100);
  for (const NcFile::Format format : {NcFile::Format::flat, NcFile::Format::netcdf4}) {
    const auto path = folder.path() / formatted("{}.nc", static_cast<int>(format));
    std::optional<NcFile> file;
    std::optional<NcVariable> variable;
    if (comm.is_root()) {
      file = NcFile::create(path, format);
      file->add_dimension("time", format == NcFile::Format::flat ? 0 : 2);
      file->add_dimension("k", levels);
      file->add_dimension("point", points);
      file->add_variable("before", NcType::float64, {"time"});
      variable = file->add_variable("a", NcType::float32, {"time", "k", "point"}).skip_fill();
      file->add_variable("after", NcType::float64, {"time"});
    }
    for (const std::size_t record : {0, 1}) {
      const std::vector mark{1.0 * record};
      if (file) file->variable("before").write(mark, {{record}, {1}});
      const auto traffic = testing::FileTraffic::of([&] {
        GridWriter(comm, own).write(
            variable, levels, counting<double>(own, points, levels * points * record), record);
      });
      EXPECT_NEAR(traffic.written, 4.0 * levels * points / comm.size(), 4e5);
      if (file) file->variable("after").write(mark, {{record}, {1}});
    }
    if (!file) continue;
    EXPECT_TRUE(counts_up(file->variable("a").read<float>(), points * levels * 2));
    file->close();
    const NcFile closed = NcFile::open(path);
    EXPECT_TRUE(counts_up(closed.variable("a").read<float>(), points * levels * 2));
    EXPECT_TRUE(counts_up(closed.variable("before").read<double>(), 2));
    EXPECT_TRUE(counts_up(closed.variable("after").read<double>(), 2));
  }
}

TEST(ParallelGridWriter, NanLeavesALargeGriddedVariableAsItIs) {
  constexpr GlobalIndex side = 600;
  const Communicator comm = Communicator::world();
  const testing::ScratchFolder folder(comm);
  std::optional<NcFile> file;
  std::optional<GriddedVariable> variable;
  if (comm.is_root()) {
    file = NcFile::create(folder.path() / "a.nc", NcFile::Format::flat);
    file->add_dimension("y", side);
    file->add_dimension("x", side);
    file->add_variable("q", NcType::float32, {"y", "x"}).write(std::vector(side * side, -7.0));
    variable.emplace(*file, "q");
  }
  const std::vector<IndexRange> own = dealt_runs(comm, side * side, side / 2);
  const auto write = [&](double on_land) {
    GridWriter(comm, own).write<double>(variable, 1, [&](IndexRange levels) {
      std::vector<double> values = counting<double>(own, side * side)(levels);
      std::ranges::replace_if(
          values, [](double value) { return std::fmod(value, 3) == 0; }, on_land);
      return values;
    });
  };
  write(std::nan(""));
  const std::vector<double> values =
      file ? file->variable("q").read<double>() : std::vector<double>{};
  for (std::size_t i = 0; i < values.size(); ++i) ASSERT_EQ(values[i], i % 3 == 0 ? -7.0 : i);
  EXPECT_TRUE(testing::fails_with([&] { write(1e300); }, {"cannot write"}, ExitStatus::other));
}

TEST(ParallelGridWriter, FollowsTheOrderAndDirectionsOfAGriddedVariable) {
  const Communicator comm = Communicator::world();
  const testing::ScratchFolder folder(comm);
  std::optional<NcFile> file;
  std::optional<GriddedVariable> variable;
  if (comm.is_root()) {
    file = NcFile::create(folder.path() / "a.nc");
    define_bounds(*file, define_axis(*file, "a", cf::longitude, {5, 15, 25}), "side",
                  {0, 10, 20, 30});
    define_axis(*file, "b", cf::latitude, {1, 0});
    define_axis(*file, "c", cf::depth, {0, 10});
    file->add_variable("q", NcType::float64, {"a", "b", "c"});
    variable.emplace(*file, "q");
  }
  const std::vector<IndexRange> own = dealt_runs(comm, 6, 2);
  GridWriter(comm, own).write(variable, 2, counting<double>(own, 6));
  if (!file) return;
  EXPECT_EQ(file->variable("q").read<double>(),
            (std::vector<double>{3, 9, 0, 6, 4, 10, 1, 7, 5, 11, 2, 8}));
  EXPECT_EQ(file->variable("a_bounds").read<double>(),
            (std::vector<double>{0, 10, 10, 20, 20, 30}));
}

TEST(ParallelCopy, RanksShareALargeFileAndItsCopyMayBeWritten) {
  namespace fs = std::filesystem;
  const Communicator comm = Communicator::world();
  const testing::ScratchFolder folder(comm);
  const fs::path from = folder.path() / "from";
  const fs::path to = folder.path() / "to";
  for (const std::size_t size : {21'000'003, 5}) {  // the second replaces the first
    std::string bytes(size, 0);
    for (std::size_t i = 0; i < size; ++i) bytes[i] = static_cast<char>(i % 251);
    on_root(comm, [&] {
      fs::remove(from);
      std::ofstream(from) << bytes;
      fs::permissions(from, fs::perms::owner_read);
    });
    const auto traffic = testing::FileTraffic::of([&] { copy_together(comm, from, to); });
    EXPECT_LT(traffic.written, size / comm.size() + 5'000'000);
    EXPECT_TRUE(MappedFile(to, size).bytes() == bytes);
    EXPECT_NE(fs::status(to).permissions() & fs::perms::owner_write, fs::perms::none);
    comm.barrier();
  }
  EXPECT_TRUE(testing::fails_with([&] { copy_together(comm, from, to / "below"); },
                                  {"cannot write"}, ExitStatus::other));
}

}  // namespace
}  // namespace seiche
