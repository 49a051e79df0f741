// The solver through tomography.hpp alone, from values in memory.

#include <algorithm>
#include <cmath>
#include <map>
#include <random>

#include "core/layout/device.hpp"
#include "modules/tomography/tomography.hpp"
#include "tests/support/array_meter.hpp"
#include "tests/support/testing.hpp"

namespace seiche::tomography {
namespace {

using Dense = std::vector<std::vector<double>>;

/// Coordinates of a matrix's entries.
struct Coordinates {
  MatrixSize size;
  std::vector<std::int32_t> rows = {};
  std::vector<std::int32_t> columns = {};
  std::vector<double> values = {};

  /// The ranks take turns to keep entries.
  void add(GlobalIndex row, GlobalIndex column, double value) {
    if ((row + column) % Communicator::world().size() != Communicator::world().rank()) return;
    rows.push_back(static_cast<std::int32_t>(row));
    columns.push_back(static_cast<std::int32_t>(column));
    values.push_back(value);
  }
};

DistributedMatrix spread_over_ranks(const Dense& dense) {
  Coordinates own{{std::ssize(dense), std::ssize(dense[0])}};
  for (GlobalIndex i = 0; i < own.size.rows; ++i) {
    for (GlobalIndex j = 0; j < own.size.columns; ++j) own.add(i, j, dense[i][j]);
  }
  return distribute(
      Communicator::world(),
      {.size = own.size, .rows = own.rows, .columns = own.columns, .values = own.values});
}

/// By Gauss-Jordan elimination of the normal equations.
std::vector<double> dense_minimiser(const Dense& kernel, const std::vector<double>& data,
                                    const std::vector<double>& factors, const Dense& damping,
                                    double weight, double damp) {
  const std::size_t n = kernel[0].size();
  Dense normal(n, std::vector<double>(n + 1));
  const auto add_row = [&](const std::vector<double>& row, double right_side, double factor) {
    for (std::size_t i = 0; i < n; ++i) {
      for (std::size_t j = 0; j <= n; ++j) {
        normal[i][j] += factor * factor * row[i] * (j < n ? row[j] : right_side);
      }
    }
  };
  for (std::size_t r = 0; r < kernel.size(); ++r) add_row(kernel[r], data[r], factors[r]);
  for (const std::vector<double>& row : damping) add_row(row, 0, weight);
  for (std::size_t i = 0; i < n; ++i) normal[i][i] += damp * damp;
  for (std::size_t pivot = 0; pivot < n; ++pivot) {
    for (std::size_t i = 0; i < n; ++i) {
      const double ratio = i == pivot ? 0 : normal[i][pivot] / normal[pivot][pivot];
      for (std::size_t j = 0; j <= n; ++j) normal[i][j] -= ratio * normal[pivot][j];
    }
  }
  std::vector<double> x(n);
  for (std::size_t i = 0; i < n; ++i) x[i] = normal[i][n] / normal[i][i];
  return x;
}

void expect_solution(const Result& result, const Solution& solution,
                     const std::vector<double>& exact) {
  EXPECT_TRUE(converged(solution.report.stop));
  for (std::size_t k = 0; k < solution.x.size(); ++k) {
    EXPECT_NEAR(solution.x[k], exact.at(result.unknown_at(k)), 1e-8);
  }
  const std::vector<double> whole = result.gather(Communicator::world(), solution.x);
  EXPECT_EQ(whole.size(), Communicator::world().is_root() ? exact.size() : 0);
  for (std::size_t j = 0; j < whole.size(); ++j) EXPECT_NEAR(whole[j], exact[j], 1e-8);
}

/// Notes the reports, and the bytes that have been sent by the end of each step.
class Recorder final : public Monitor {
 public:
  void report(std::string_view label, std::string_view value) const override {
    reports[std::string(label)] = value;
  }
  void progress(std::string_view /*task*/, double done) override {
    sent.push_back(static_cast<double>(Messages::bytes_sent()));
    last_share = done;
  }

  mutable std::map<std::string, std::string> reports;
  std::vector<double> sent;
  double last_share = 0;
};

TEST(ParallelLibrary, FindsTheDenseMinimiserForEachWeight) {
  std::mt19937 engine(3);
  const auto draw = [&](std::size_t count) {
    std::vector<double> values(count);
    for (double& value : values) value = std::uniform_real_distribution(0.1, 1.0)(engine);
    return values;
  };
  constexpr int unknowns = 17;
  Dense kernel(30);
  for (std::vector<double>& row : kernel) {
    row = draw(unknowns);
    std::ranges::replace_if(
        row, [](double value) { return value < 0.7; }, 0);
  }
  Dense differences(unknowns - 1, std::vector<double>(unknowns));
  for (int i = 0; i + 1 < unknowns; ++i) differences[i][i] = -(differences[i][i + 1] = 1);
  const std::vector<double> data = draw(kernel.size());
  const std::vector<double> factors = draw(kernel.size());
  const std::vector<double> weights{0, 0.01, 0.03, 0.1, 0.3, 1, 2, 3, 5, 10, 30};

  for (const SparseLayout layout : {SparseLayout::bricks, SparseLayout::general}) {
    Recorder recorder;
    const Result result = solve(Communicator::world(),
                                {LinearSystem{spread_over_ranks(kernel), data},
                                 spread_over_ranks(differences), factors, draw(unknowns)},
                                {.weights = weights,
                                 .damp = 0.2,
                                 .column_scaling = true,
                                 .storage = {layout},
                                 .lsqr = {.tolerance = 1e-13}},
                                recorder);
    ASSERT_EQ(result.solutions.size(), weights.size());
    for (std::size_t k = 0; k < weights.size(); ++k) {
      expect_solution(result, result.solutions[k],
                      dense_minimiser(kernel, data, factors, differences, weights[k], 0.2));
    }
    EXPECT_EQ(recorder.reports["damping"], "16 by 17, 32 non-zeros");
    EXPECT_EQ(recorder.last_share, 1);
  }
}

/// Vertical rays at 1 km/s through cells of 1 km, whose kernel is known without tracing.
TEST(ParallelLibrary, InvertsTravelTimesInTheCallersOrderOfPicksAndCells) {
  constexpr int nx = 2, ny = 5, nz = 3;
  constexpr int cells = nx * ny * nz;
  std::mt19937 engine(4);
  const auto draw = [&](double most) { return std::uniform_real_distribution(0.1, most)(engine); };
  TravelTimes survey{{},
                     {{0, 1000}},
                     {Geometry::plane, {{{0, 1e3 * nx, nx}, {0, 1e3 * ny, ny}, {0, 1e3 * nz, nz}}}},
                     0.5};
  Dense kernel(90, std::vector<double>(cells));
  std::vector<double> delays;
  std::vector<double> factors;
  for (std::vector<double>& row : kernel) {
    const double x = draw(nx), y = draw(ny), depth = draw(nz);
    const int column = static_cast<int>(x) + nx * static_cast<int>(y);
    for (int k = 0; k < nz; ++k) row[column + nx * ny * k] = -std::clamp(depth - k, 0.0, 1.0);
    delays.push_back(depth * (draw(0.3) - 0.2));
    factors.push_back(draw(2));
    survey.picks.push_back({{1e3 * x, 1e3 * y, 1e3 * depth},
                            {1e3 * x, 1e3 * y, 0},
                            depth + delays.back(),
                            1 / factors.back()});
  }
  Dense laplacian(cells, std::vector<double>(cells));
  for (int i = 0; i < cells; ++i) {
    for (int j = 0; j < cells; ++j) {
      const int across = std::abs(i % nx - j % nx) + std::abs(i / nx % ny - j / nx % ny);
      const int down = std::abs(i / (nx * ny) - j / (nx * ny));
      if (across + down == 1) laplacian[i][i] -= laplacian[i][j] = down == 1 ? 0.5 : 1;
    }
  }

  const Result result = solve(Communicator::world(), {survey}, {.lsqr = {.tolerance = 1e-13}});
  ASSERT_EQ(result.solutions.size(), 8);
  for (const Solution& solution : result.solutions) {
    expect_solution(result, solution,
                    dense_minimiser(kernel, delays, factors, laplacian, solution.weight, 0));
  }
  for (std::size_t k = 0; k < delays.size() && Communicator::world().is_root(); ++k) {
    EXPECT_NEAR(result.rays.value().delays[k], delays[k], 1e-9);
  }
}

TEST(Library, TakesCompressedRowsAndColumns) {
  // [2 0 1; 0 0 0; 0 3 0; 0 0 4], and the same many times along the diagonal.
  constexpr std::int32_t copies = 10'000;
  std::vector<std::int64_t> row_starts{0}, column_starts{0};
  std::vector<std::int32_t> rows, columns;
  std::vector<double> by_rows, by_columns, data;
  for (std::int32_t c = 0; c < copies; ++c) {
    for (const int end : {2, 2, 3, 4}) row_starts.push_back(4 * c + end);
    for (const int end : {1, 2, 4}) column_starts.push_back(4 * c + end);
    columns.insert(columns.end(), {3 * c + 2, 3 * c, 3 * c + 1, 3 * c + 2});
    by_rows.insert(by_rows.end(), {1, 2, 3, 4});
    rows.insert(rows.end(), {4 * c, 4 * c + 2, 4 * c, 4 * c + 3});
    by_columns.insert(by_columns.end(), {2, 3, 1, 4});
    data.insert(data.end(), {5, 7, 6, 12});
  }
  const MatrixSize size{4 * copies, 3 * copies};
  const Communicator self = Communicator::self();
  for (const SparseArrays& arrays :
       {SparseArrays{.size = size, .row_starts = row_starts, .columns = columns, .values = by_rows},
        SparseArrays{
            .size = size, .rows = rows, .column_starts = column_starts, .values = by_columns}}) {
    const Result result = solve(self, {LinearSystem{distribute(self, arrays), data}});
    const std::vector<double>& x = result.solutions.at(0).x;
    ASSERT_EQ(x.size(), size.columns);
    for (std::size_t j = 0; j < x.size(); ++j) ASSERT_NEAR(x[j], 1 + j % 3, 1e-9);
  }
}

TEST(ParallelLibrary, RefusesBadValuesOnAllRanks) {
  const Communicator comm = Communicator::world();
  const std::vector<std::int32_t> indices{0, comm.rank() + 1 == comm.size() ? 2 : 1};
  const std::vector<std::int64_t> falling{0, 3, 2};
  const std::vector<double> two{1, 1};
  EXPECT_THROW(
      distribute(comm, {.size = {2, 3}, .rows = indices, .columns = indices, .values = two}),
      InputError);
  EXPECT_THROW(
      distribute(comm, {.size = {2, 3}, .row_starts = falling, .columns = indices, .values = two}),
      InputError);
  EXPECT_THROW(distribute(comm, {.size = {2, 3}, .columns = indices, .values = two}), InputError);
  EXPECT_THROW(distribute(comm, {.size = {2, 3}}, NAN), InputError);

  const auto system = [](std::vector<double> data) {
    return LinearSystem{spread_over_ranks({{1, 0}, {0, 1}}), std::move(data)};
  };
  EXPECT_THROW(solve(comm, {LinearSystem{}}), InputError);
  EXPECT_THROW(solve(comm, {system({1})}), InputError);
  EXPECT_THROW(solve(comm, {system({1, NAN})}), InputError);
  EXPECT_THROW(solve(comm, {system(two), spread_over_ranks({{1, 1, 1}})}), InputError);
  EXPECT_THROW(solve(comm, {.equations = system(two), .data_weights = {1, -1}}), InputError);
  EXPECT_THROW(solve(comm, {system(two)}, {.weights = {-1}}), InputError);

  const TravelTimes good{{{{0.5, 0.5, 1}, {0.5, 0.5, 0}, 1e-3}}, {{0, 1000}}, {}};
  EXPECT_NO_THROW(solve(comm, {good}));
  std::vector<TravelTimes> bad(4, good);
  bad[0].picks[0].source[1] = NAN;
  bad[1].velocity_model.clear();
  bad[2].velocity_model.push_back({-1, 2000});
  bad[3].grid.axes[1] = {1, 0, 4};
  for (const TravelTimes& survey : bad) EXPECT_THROW(solve(comm, {survey}), InputError);
}

/// Each row is a ball of cells, as a finite-frequency kernel is a compact body. The root gives all.
Problem fat_rays(const Communicator& comm) {
  constexpr int nx = 32, ny = 24, nz = 36, balls = 900, radius = 4;
  std::mt19937 engine(5);
  Coordinates all{{balls, nx * ny * nz}};
  for (int row = 0; row < balls && comm.is_root(); ++row) {
    const Vec3 centre{1.0 * (engine() % nx), 1.0 * (engine() % ny), 1.0 * (engine() % nz)};
    for (int cell = 0; cell < all.size.columns; ++cell) {
      const int i = cell % nx, j = cell / nx % ny, k = cell / (nx * ny);
      if (norm(Vec3{1.0 * i, 1.0 * j, 1.0 * k} - centre) > radius) continue;
      all.rows.push_back(row);
      all.columns.push_back(cell);
      all.values.push_back(1 + std::sin(row + cell) / 2);
    }
  }
  return {LinearSystem{
      distribute(
          comm, {.size = all.size, .rows = all.rows, .columns = all.columns, .values = all.values}),
      std::vector<double>(balls, 1)}};
}

Problem thin_rays(const Communicator& /*comm*/) {
  std::mt19937 engine(6);
  const auto draw = [&](double most) { return std::uniform_real_distribution(0.0, most)(engine); };
  TravelTimes survey{std::vector<Pick>(3000),
                     {{0, 5000}},
                     {Geometry::plane, {{{0, 6e4, 60}, {0, 6e4, 60}, {0, 1e4, 10}}}}};
  for (Pick& pick : survey.picks)
    pick = {{draw(6e4), draw(6e4), draw(1e4)}, {draw(6e4), draw(6e4), 0}};
  survey.checkerboard = {{4, 4, 4}};
  return {survey};
}

void expect_plan_holds(Problem (*make)(const Communicator&), Options options,
                       const std::string& layout) {
  const Communicator comm = Communicator::world();
  options.lsqr.max_iterations = 4;
  const RankPlan planned = plan(make(Communicator::self()), options, comm.size()).at(comm.rank());
  Recorder recorder;
  const testing::ArrayMeter meter;
  solve(comm, make(comm), options, recorder);
  SCOPED_TRACE(recorder.reports["layout"]);
  EXPECT_NE(recorder.reports["layout"].find(layout), std::string::npos);
  EXPECT_NEAR(planned.load.device_bytes / meter.peak_bytes(), 1, 0.15);
  EXPECT_EQ(planned.load.message_bytes, recorder.sent.at(2) - recorder.sent.at(1));
  EXPECT_EQ(planned.load.message_bytes > 0, comm.size() > 1);
}

TEST(ParallelPlan, PredictsTheMemoryAndMessagesOfBricks) {
  expect_plan_holds(fat_rays, {}, "bricks");
  expect_plan_holds(fat_rays,
                    {.weights = {1, 2, 3},
                     .damp = 1,
                     .column_scaling = true,
                     .storage = {.single_precision = true}},
                    "single");
}

TEST(ParallelPlan, PredictsTheMemoryAndMessagesOfThinRays) {
  const std::string layout = device_is_gpu() ? "K in compressed rows" : "K in tiles";
  expect_plan_holds(thin_rays, {}, layout + "; D in bands");
  expect_plan_holds(thin_rays, {.weights = {1}}, layout);
  expect_plan_holds(thin_rays, {.weights = {1}, .storage = {SparseLayout::general}},
                    "K in compressed rows");
}

}  // namespace
}  // namespace seiche::tomography
