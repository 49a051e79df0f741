#include "core/checkpoint/checkpoints.hpp"

#include <csignal>
#include <fstream>
#include <iterator>

#include "core/checkpoint/history_file.hpp"
#include "tests/support/file_traffic.hpp"
#include "tests/support/testing.hpp"

namespace seiche {
namespace {

namespace fs = std::filesystem;
using testing::fails_with;

class ParallelCheckpoints : public ::testing::Test {
 protected:
  Communicator comm = Communicator::world();
  testing::ScratchFolder scratch{comm};
  Context context{comm,
                  RunFile("[checkpoint]\ninterval = 0.3", "run.toml"),
                  {.output = scratch.path(), .quiet = true}};
  CheckpointOptions options = read_checkpoint_options(context.settings());
  Checkpoints checkpoints{context, options, Fingerprint("test").add("cells", 40)};

  void save_step(double step) {
    checkpoints.write([&](const CheckpointWriter& out) { out.scalar("step", step); });
  }
  CheckpointReader resumed() const { return checkpoints.resume().value(); }  // NOLINT: it throws
};

TEST_F(ParallelCheckpoints, RowsReturnOnOtherRanks) {
  constexpr std::size_t width = 70000;  // several blocks for each rank
  constexpr int rows = 101;
  const auto id = [](int row) { return (GlobalIndex{1} << 40) - GlobalIndex{row} * 37 % rows; };
  const auto value = [](GlobalIndex key, std::size_t k) { return key % 1000 + 1.0 / (k + 1); };
  std::vector<GlobalIndex> owned;  // rank 1 has none
  for (int row = std::max(comm.rank() - 1, 0); row < rows && comm.rank() != 1;
       row += std::max(comm.size() - 1, 1)) {
    owned.push_back(id(row));
  }
  EXPECT_FALSE(checkpoints.resume());
  checkpoints.write([&](const CheckpointWriter& out) {
    out.list("budget", {0.1, 0.2});
    out.list("nothing", {});
    out.array("empty", {}, 3, std::vector<double>{});
    out.array("state", owned, width, [&](std::size_t first, std::size_t count, double* values) {
      for (std::size_t i = 0; i < count * width; ++i) {
        values[i] = value(owned[first + i / width], i % width);
      }
    });
  });

  const CheckpointReader saved = resumed();
  EXPECT_EQ(saved.list("budget"), (std::vector{0.1, 0.2}));
  EXPECT_TRUE(saved.list("nothing").empty());
  EXPECT_TRUE(saved.array("empty", {}, 3).empty());
  const std::vector<GlobalIndex> wanted{id(100), id(comm.rank()), id(50), id(100)};
  const std::vector<double> values = saved.array("state", wanted, width);
  for (std::size_t i = 0; i < values.size(); ++i) {
    ASSERT_EQ(values[i], value(wanted[i / width], i % width));
  }
  const std::vector<GlobalIndex> unknown(comm.rank() == comm.size() - 1 ? 1 : 0, 5);
  EXPECT_TRUE(fails_with([&] { saved.array("state", unknown, width); }, {"no row for index 5"}));
  EXPECT_TRUE(fails_with([&] { saved.array("state", wanted, 2); }, {"2 values"}));
}

TEST_F(ParallelCheckpoints, EachRankWritesAndReadsItsShareOnce) {
  if (!testing::FileTraffic::is_counted()) GTEST_SKIP() << "the kernel does not count bytes";
  constexpr GlobalIndex rows = 300'000;
  constexpr std::size_t width = 4;
  std::vector<GlobalIndex> dealt;
  for (GlobalIndex id = comm.rank(); id < rows; id += comm.size()) dealt.push_back(id);
  std::vector<GlobalIndex> run;
  const IndexRange own = even_share(rows, comm.size(), comm.size() - 1 - comm.rank());
  for (GlobalIndex id = own.begin; id < own.end; ++id) run.push_back(id);
  const auto values_of = [](const std::vector<GlobalIndex>& ids, double sign) {
    std::vector<double> values(ids.size() * width);
    for (std::size_t i = 0; i < values.size(); ++i)
      values[i] = sign * (ids[i / width] * width + i % width);
    return values;
  };
  const auto writing = testing::FileTraffic::of([&] {
    checkpoints.write([&](const CheckpointWriter& out) {
      out.array("a", dealt, width, values_of(dealt, 1));
      out.array("b", dealt, width, values_of(dealt, -1));
    });
  });
  const auto reading = testing::FileTraffic::of([&] {
    EXPECT_FALSE(resumes_release_0_1(context, "begun by", "0.1"));
    const CheckpointReader saved = resumed();
    EXPECT_TRUE(saved.array("a", run, width) == values_of(run, 1));
    EXPECT_TRUE(saved.array("b", run, width) == values_of(run, -1));
  });
  const double share = 8.0 * rows * (2 * width + 1) / comm.size();
  EXPECT_NEAR(writing.written, share, 0.05 * share);
  EXPECT_LT(writing.read, 0.05 * share);
  // NetCDF itself reads up to 4 MB to tell a file's format.
  EXPECT_LT(reading.read, 1.05 * share + (comm.is_root() ? 4.2e6 : 0));

  // The ranks' checksums add up to that of the file's bytes.
  std::ifstream file(checkpoints.folder() / "checkpoint_000001.nc", std::ios::binary);
  const std::string bytes(std::istreambuf_iterator<char>(file), {});
  const std::size_t last_line = bytes.rfind("\nSeiche CRC-32 ");
  EXPECT_EQ(bytes.substr(last_line), formatted("\nSeiche CRC-32 {:08x}\n",
                                               Checksum().add(bytes.substr(0, last_line)).value()));
}

TEST_F(ParallelCheckpoints, ArraysShareIdsOnlyIfAllRanksHaveTheSame) {
  const std::vector<GlobalIndex> ids{GlobalIndex{2} * comm.rank(),
                                     GlobalIndex{2} * comm.rank() + 1};
  std::vector<GlobalIndex> turned = ids;
  if (comm.rank() == comm.size() - 1) std::swap(turned[0], turned[1]);
  const auto times = [](double factor, const std::vector<GlobalIndex>& keys) {
    return std::vector{factor * keys[0], factor * keys[1]};
  };
  checkpoints.write([&](const CheckpointWriter& out) {
    out.array("a", ids, 1, times(1, ids));
    out.array("b", ids, 1, times(2, ids));
    out.array("c", turned, 1, times(3, turned));
  });
  const CheckpointReader saved = resumed();
  EXPECT_FALSE(saved.has("b_id"));
  EXPECT_EQ(saved.array("b", ids, 1), times(2, ids));
  EXPECT_EQ(saved.array("c", ids, 1), times(3, ids));
}

TEST(ParallelChecksum, IsCrc32AndFollowsRowsRatherThanRanks) {
  EXPECT_EQ(Checksum().add("1234").add("").add("56789").value(), 0xcbf43926);  // its check value
  const auto of_rows = [](const Communicator& comm, int swapped) {
    RowChecksum checksum;
    for (int id = comm.rank(); id < 10; id += comm.size()) {
      checksum.add(id, std::array{1.0 * (id < 2 ? id ^ swapped : id)});
    }
    return checksum.over_ranks(comm);
  };
  EXPECT_EQ(of_rows(Communicator::world(), 0), of_rows(Communicator::self(), 0));
  EXPECT_NE(of_rows(Communicator::world(), 0), of_rows(Communicator::world(), 1));
}

TEST_F(ParallelCheckpoints, ResumesFromTheLastCompleteOne) {
  for (const int step : {1, 2, 3}) save_step(step);
  EXPECT_FALSE(fs::exists(checkpoints.folder() / "checkpoint_000001.nc"));
  EXPECT_EQ(resumed().scalar("step"), 3);
  EXPECT_TRUE(fails_with(
      [&] { checkpoints.write([](const CheckpointWriter&) { throw InputError("cut short"); }); },
      {"cut short"}));
  EXPECT_EQ(resumed().scalar("step"), 3);
  on_root(comm, [&] { fs::resize_file(checkpoints.folder() / "checkpoint_000003.nc", 3000); });
  EXPECT_EQ(resumed().scalar("step"), 2);
}

TEST_F(ParallelCheckpoints, RefusesAnotherProblem) {
  save_step(1);
  const Fingerprint finer = Fingerprint("test").add("cells", 80);
  EXPECT_TRUE(fails_with([&] { Checkpoints(context, options, finer).resume(); },
                         {"cells = 40", "cells = 80", "resume=false"}));
  options.resume = false;
  EXPECT_FALSE(Checkpoints(context, options, finer).resume());
  EXPECT_NE(Fingerprint("test").add("depths", std::vector{1.0, 2.0}).facts(),
            Fingerprint("test").add("depths", std::vector{2.0, 1.0}).facts());
}

TEST_F(ParallelCheckpoints, AreDueAtIntervalsAndWhenOneRankIsSignalled) {
  EXPECT_FALSE(checkpoints.due(0.7, 0.8));
  EXPECT_TRUE(checkpoints.due(0.8, 0.3 * 3));
  EXPECT_FALSE(checkpoints.due(0.3 * 3, 1.0));
  if (comm.rank() == comm.size() - 1) std::raise(SIGTERM);
  EXPECT_TRUE(checkpoints.due(1.0, 1.1));
  EXPECT_TRUE(fails_with([&] { save_step(11); }, {"stopped by a signal"}, ExitStatus::other));
  EXPECT_EQ(resumed().scalar("step"), 11);
}

TEST_F(ParallelCheckpoints, HistoryHoldsTheRecordsOfOneRun) {
  const auto open = [&](const Checkpoints& kept) {
    return HistoryFile(context, kept, kept.resume(),
                       {"history.nc", "test", "2000-01-01", [](const NcFile& file) {
                          file.add_variable("mass", NcType::float64, {"time"});
                        }});
  };
  const auto append = [](HistoryFile& history, const std::vector<double>& times) {
    for (const double time : times) history.finish_record(time, {{"mass", 2 * time}});
  };
  const auto publish = [&](HistoryFile& history) {
    history.publish();
    context.name_results();
    return NcFile::open(scratch.path() / "history.nc").variable("mass").read<double>();
  };
  {
    HistoryFile killed = open(checkpoints);
    append(killed, {0, 1});
    checkpoints.write([&](const CheckpointWriter& out) { killed.save(out); });
    append(killed, {2, 3, 4});
  }
  EXPECT_FALSE(fs::exists(scratch.path() / "history.nc"));
  for (const double end : {1.5, 2.5}) {  // from the unfinished file, then from the published one
    HistoryFile shorter = open(checkpoints);
    append(shorter, {end});
    EXPECT_EQ(publish(shorter), (std::vector{0.0, 2.0, 2 * end}));
  }

  HistoryFile other = open(Checkpoints(context, {}, Fingerprint("test").add("cells", 41)));
  append(other, {0, 1});
  publish(other);
  EXPECT_TRUE(fails_with([&] { open(checkpoints); }, {"records before the checkpoint are gone"}));
}

}  // namespace
}  // namespace seiche
