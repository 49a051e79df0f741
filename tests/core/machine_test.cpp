#include <cfenv>
#include <cstdint>
#include <fstream>
#include <limits>
#include <vector>

#include "core/base/detail/allowances.hpp"
#include "core/layout/array.hpp"
#include "core/layout/crowding.hpp"
#include "core/layout/float_traps.hpp"
#include "core/layout/team.hpp"
#include "core/parallel/device_memory.hpp"
#include "core/parallel/prediction.hpp"
#include "tests/support/testing.hpp"

namespace seiche {
namespace {

TEST(Allowances, TheLeastQuotaOfTheGroupsAboveHolds) {
  const testing::ScratchFolder folder;
  const auto put = [&](const std::string& name, const std::string& text) {
    std::filesystem::create_directories((folder.path() / name).parent_path());
    std::ofstream(folder.path() / name) << text;
  };
  put("proc/self/cgroup", "0::/job/step\n");
  put("sys/fs/cgroup/job/step/cpu.max", "max 100000\n");
  EXPECT_EQ(detail::cpu_quota(folder.path()), std::numeric_limits<double>::infinity());
  put("sys/fs/cgroup/job/cpu.max", "250000 100000\n");
  EXPECT_EQ(detail::cpu_quota(folder.path()), 2.5);

  // Version 1 in a container, which sees its own group at the top.
  put("proc/self/cgroup", "4:cpuset:/other\n3:cpu,cpuacct:/docker/abc\n");
  put("sys/fs/cgroup/cpu/cpu.cfs_period_us", "50000\n");
  put("sys/fs/cgroup/cpu/cpu.cfs_quota_us", "-1\n");
  EXPECT_EQ(detail::cpu_quota(folder.path()), std::numeric_limits<double>::infinity());
  put("sys/fs/cgroup/cpu/cpu.cfs_quota_us", "200000\n");
  EXPECT_EQ(detail::cpu_quota(folder.path()), 4);
}

TEST(Crowding, IsSeenAtOnceAndOutlastsOneCalmLook) {
  detail::CrowdingGauge gauge;
  const auto look = [&](double queued_share) {
    const double seconds = gauge.pause();
    const std::vector<detail::ThreadTimes> before(2);
    const std::vector<detail::ThreadTimes> after = {
        {seconds, 0}, {(1 - queued_share) * seconds, queued_share * seconds}};
    gauge.observe(before, after, seconds);
    return gauge.crowded();
  };
  for (int i = 0; i < 10; ++i) EXPECT_FALSE(look(0.05));
  for (int i = 0; i < 10; ++i) EXPECT_TRUE(look(0.5));
  EXPECT_TRUE(look(0));
  EXPECT_FALSE(look(0));
}

TEST(CpuLaunch, SmallKernelsStayOnTheCallingThread) {
  const auto run = [](float item_seconds) {
    detail::KernelCost cost{item_seconds};
    std::vector<std::thread::id> doers(1000);
    const auto note = [&](std::int64_t begin, std::int64_t end) {
      std::fill(doers.begin() + begin, doers.begin() + end, std::this_thread::get_id());
    };
    detail::for_each_share("test", std::ssize(doers), note, cost);
    EXPECT_EQ(std::ranges::count(doers, std::thread::id()), 0);
    return std::unique(doers.begin(), doers.end()) - doers.begin();
  };
  EXPECT_EQ(run(1e-10F), 1);
  EXPECT_EQ(run(1e-3F), Kokkos::DefaultHostExecutionSpace().concurrency());
}

struct FillScratch {
  int rows;
  double* sums;

  SEICHE_INLINE void operator()(const Team<double, 4>& team, LocalIndex block) const {
    const int count = rows * team_lanes<double>;
    team.each_scalar(count, [&](int i) { team.scratch()[i] = block; });
    team.each_scalar(1, [&](int /*once*/) {
      for (int i = 0; i < count; ++i) sums[block] += team.scratch()[i];
    });
  }
};

TEST(Teams, HaveMoreScratchThanKokkosGivesOnLevelZero) {
  const int values = (on_gpu ? 40'000 : 160'000) / sizeof(double) / 8 * 8;
  const auto sums = make_array<double>("sums", 5);
  for_each_block<Team<double, 4>>("test", {0, 5}, values / team_lanes<double>,
                                  FillScratch{values / team_lanes<double>, sums.data()});
  for (int block = 0; block < 5; ++block) EXPECT_EQ(to_host(sums)[block], block * values);
}

TEST(FloatTraps, AreHeldInAllThreadsAndComeBack) {
  const auto trapping_threads = [] {
    std::atomic<int> count = 0;
    detail::KernelCost unknown;
    const auto ask = [&](std::int64_t, std::int64_t) { count += fegetexcept() > 0 ? 1 : 0; };
    detail::for_each_share("test", 1000, ask, unknown);
    return count.load();
  };
  const auto trap = [](int exceptions) {
    detail::KernelCost unknown;
    const auto set = [&](std::int64_t, std::int64_t) {
      std::fesetenv(FE_DFL_ENV);
      feenableexcept(exceptions);
    };
    detail::for_each_share("test", 1000, set, unknown);
  };
  trap(FE_INVALID);
  const int before = trapping_threads();
  {
    const HeldFloatTraps held;
    EXPECT_EQ(trapping_threads(), 0);
    std::feraiseexcept(FE_INVALID);
  }
  EXPECT_EQ(trapping_threads(), before);
  EXPECT_EQ(std::fetestexcept(FE_INVALID), 0);
  trap(0);
}

TEST(ParallelMemory, RanksOfADeviceMayShareItUnevenly) {
  const Communicator comm = Communicator::world();
  if (comm.any(ranks_sharing_device() != comm.size())) GTEST_SKIP() << "several devices";
  const double free = comm.min(free_device_memory());
  require_device_memory(comm, comm.is_root() ? 0.6 * free : 0);
  EXPECT_TRUE(testing::fails_with([&] { require_device_memory(comm, 1.6 * free / comm.size()); },
                                  {"out of memory"}, ExitStatus::other));
}

TEST(Prediction, AddsKernelsAndMessagesOfTheSlowestRank) {
  std::vector<RankLoad> loads(8, {.step = {.core_seconds = 0.02}});
  loads[3] = {.message_bytes = 4e6, .step = {.core_seconds = 0.016, .exchanges = 5, .sums = 2}};
  const StepTime time = predict_step(loads, {.latency_us = 100, .bandwidth_gb_s = 2, .cores = 4});
  EXPECT_DOUBLE_EQ(time.kernels, 0.004);
  EXPECT_DOUBLE_EQ(time.messages, (3 * 5 + 2 * 3) * 1e-4 + 0.002);
  loads[3].neighbours = 20;  // so the messages are short, and need no handshake
  EXPECT_DOUBLE_EQ(
      predict_step(loads, {.latency_us = 100, .bandwidth_gb_s = 2, .cores = 4}).messages,
      (5 + 2 * 3) * 1e-4 + 0.002);
}

}  // namespace
}  // namespace seiche
