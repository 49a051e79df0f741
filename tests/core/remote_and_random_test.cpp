#include <cmath>
#include <numeric>

#include "core/layout/array.hpp"
#include "core/parallel/random.hpp"
#include "core/parallel/remote_rows.hpp"
#include "tests/support/testing.hpp"

namespace seiche {
namespace {

TEST(ParallelRemoteRows, AnyRankReadsAnyRow) {
  const Communicator comm = Communicator::world();
  const auto rows_of = [&](int rank) { return rank == 1 ? 0 : rank + 2; };
  std::vector<double> table(2 * rows_of(comm.rank()));
  std::iota(table.begin(), table.end(), 100 * comm.rank());

  std::vector<RemoteRow> wanted;
  std::vector<double> expected;
  for (int rank = comm.size() - 1; rank >= 0; --rank) {
    for (int row = comm.rank() % 2; row < rows_of(rank); row += 2) {
      wanted.push_back({rank, row});
      expected.insert(expected.end(), {100.0 * rank + 2 * row, 100.0 * rank + 2 * row + 1});
    }
  }
  EXPECT_EQ(fetch_rows(comm, table, 2, wanted), expected);
}

std::vector<double> normals_from_device(std::uint64_t seed, int count) {
  const auto draws = make_array<double>("draws", count);
  for_each_index(
      "draw", count, KOKKOS_LAMBDA(std::int64_t i) {
        draws(i) = random_normal(seed, {3, std::uint64_t(i)});
      });
  return to_host(draws);
}

TEST(Random, DrawsAreNormalIndependentAndTheSameEverywhere) {
  constexpr int count = 40000;
  const std::vector<double> draws = normals_from_device(7, count);
  double mean = 0;
  double variance = 0;
  double kurtosis = 0;
  double with_other_seed = 0;
  double uniform = 0;
  for (std::uint64_t i = 0; i < count; ++i) {
    ASSERT_NEAR(draws[i], random_normal(7, {3, i}), 1e-13);
    mean += draws[i] / count;
    variance += std::pow(draws[i], 2) / count;
    kurtosis += std::pow(draws[i], 4) / count;
    with_other_seed += draws[i] * random_normal(8, {3, i}) / count;
    uniform += random_uniform(7, {3, i}) / count;
  }
  const double four_errors = 4 / std::sqrt(count);
  EXPECT_NEAR(mean, 0, four_errors);
  EXPECT_NEAR(variance, 1, four_errors * std::sqrt(2));
  EXPECT_NEAR(kurtosis, 3, four_errors * std::sqrt(96));
  EXPECT_NEAR(with_other_seed, 0, four_errors);
  EXPECT_NEAR(uniform, 0.5, four_errors / std::sqrt(12));
}

}  // namespace
}  // namespace seiche
