#include <cmath>
#include <random>

#include "modules/tomography/kernels/kernel_matrix.hpp"
#include "modules/tomography/kernels/patch_matrix.hpp"
#include "modules/tomography/kernels/row_matrix.hpp"
#include "modules/tomography/method/brick_shape.hpp"
#include "modules/tomography/method/column_patches.hpp"
#include "modules/tomography/method/damping_rows.hpp"
#include "modules/tomography/method/model_grid.hpp"
#include "tests/support/testing.hpp"

namespace seiche::tomography {
namespace {

std::vector<double> random_values(std::size_t count, unsigned seed, double least = -1) {
  std::mt19937 engine(seed);
  std::vector<double> values(count);
  for (double& value : values) value = std::uniform_real_distribution(least, 1.0)(engine);
  return values;
}

double largest_difference(const std::vector<double>& one, const std::vector<double>& other) {
  double largest = 0;
  for (std::size_t k = 0; k < one.size(); ++k) {
    const double difference = std::abs(one[k] - other.at(k));
    largest = std::isnan(difference) ? INFINITY : std::max(largest, difference);
  }
  return largest;
}

NumberedGrid grid_of(GlobalIndex nx, GlobalIndex ny, GlobalIndex nz) {
  return {{Geometry::plane, {{{0, 1, nx}, {0, 1, ny}, {0, 1, nz}}}}};
}

/// Each row is a ball of cells. They crowd into a corner, so bricks have from 0 to 400 blocks, and
/// five more columns follow the grid, as station terms do. Single precision holds the values.
ColumnMatrix balls(GlobalIndex rows = 701) {
  const NumberedGrid grid = grid_of(23, 17, 9);
  const auto add_ball = [&](GlobalIndex row, std::vector<Entry>& entries) {
    const std::vector<double> place = random_values(3, row, 0);
    const auto r = static_cast<std::int32_t>(row);
    for (std::int32_t cell = 0; cell < grid.cells(); ++cell) {
      const auto [i, j, k] = grid.cell_indices(cell);
      const double distance =
          std::hypot(i - 17 * place[0] * place[0], j - 16 * place[1] * place[1], k - 8 * place[2]);
      if (distance < 4.5) entries.push_back({r, cell, static_cast<float>(0.5 - distance / 9)});
    }
    entries.push_back({r, static_cast<std::int32_t>(grid.cells() + row % 5), 1});
  };
  return generate_matrix({rows, grid.cells() + 5}, {0, rows}, 16, add_ball);
}

constexpr MatrixSize several_tiles{17001, 35001};

/// Row i has i % 7 entries, and one in the last column if that is `dense`.
ColumnMatrix scattered(MatrixSize size = several_tiles, bool dense = false) {
  const auto add_row = [&](GlobalIndex row, std::vector<Entry>& entries) {
    const auto r = static_cast<std::int32_t>(row);
    for (GlobalIndex k = 0; k < row % 7; ++k) {
      const auto column = static_cast<std::int32_t>((row * 7919 + k * k * 104729) % size.columns);
      entries.push_back({r, column, std::sin(row + 0.5 * k + 1)});
    }
    if (dense) entries.push_back({r, static_cast<std::int32_t>(size.columns - 1), 1});
  };
  return generate_matrix(size, {0, size.rows}, 1000, add_row);
}

/// Compares sweeps of every width up to `most_systems` with plain products on the host.
void expect_right_sweeps(const ColumnMatrix& matrix, KernelMatrix& kernel,
                         int most_systems = max_sweep_width) {
  const ColumnMatrix transpose = transposed(matrix);
  const std::vector<double> partial = random_values(matrix.columns(), 1);
  const std::vector<double> metric = random_values(matrix.columns(), 2, 0.5);
  const Vector device_partial = to_device("partial", partial);
  const Vector device_metric = to_device("metric", metric);

  for (const int count : {1, 8, 2, 3, 5, 1}) {
    if (count > most_systems) continue;
    Directions directions;
    directions.count = count;
    const int width = directions.width();
    std::vector<Vector> vs;
    for (int s = 0; s < count; ++s) {
      vs.push_back(to_device("v", random_values(matrix.columns(), 10 + s)));
      directions.of[s] = {vs[s].data(), 0.5 + s, 0.25, s % 3 < 2 ? device_partial.data() : nullptr,
                          s % 2 == 0 ? device_metric.data() : nullptr};
    }
    const std::vector<double> u = random_values(matrix.rows() * width, 3);
    const Vector y = to_device("y", std::vector<double>(u.size(), NAN));
    const Vector squares = make_array<double>("squares", width);
    kernel.sweep(directions, to_device("u", u).data(), y.data(), squares.data());

    for (int s = 0; s < count; ++s) {
      const auto of_system = [&](const std::vector<double>& shared) {
        std::vector<double> own(matrix.rows());
        for (std::size_t i = 0; i < own.size(); ++i) own[i] = shared[i * width + s];
        return own;
      };
      std::vector<double> v = random_values(matrix.columns(), 10 + s);
      const std::vector<double> back = transpose.times(of_system(u));
      double square = 0;
      for (std::size_t j = 0; j < v.size(); ++j) {
        const double scale = s % 2 == 0 ? metric[j] : 1;
        v[j] = (0.5 + s) * scale * (back[j] + (s % 3 < 2 ? partial[j] : 0)) - 0.25 * v[j];
        square += v[j] * v[j] / scale;
      }
      SCOPED_TRACE(formatted("system {} of {}", s, count));
      EXPECT_LT(largest_difference(v, to_host(vs[s])), 1e-12);
      EXPECT_LT(largest_difference(matrix.times(v), of_system(to_host(y))), 1e-11);
      EXPECT_NEAR(to_host(squares)[s] / square, 1, 1e-12);
    }
  }
}

void expect_right_sweeps(const std::function<ColumnMatrix()>& make, const Storage& storage,
                         const std::string& layout) {
  const auto kernel =
      make_kernel_matrix(make(), choose_format(make(), storage, 1), max_sweep_width);
  EXPECT_NE(kernel->layout().find(layout), std::string::npos) << kernel->layout();
  expect_right_sweeps(make(), *kernel);
}

TEST(KernelLayouts, Bricks) {
  expect_right_sweeps([] { return balls(); }, {}, "bricks");
}

TEST(KernelLayouts, BricksOfSinglePrecisionKeepDoubleArithmetic) {
  expect_right_sweeps([] { return balls(); }, {.single_precision = true}, "single");
}

TEST(KernelLayouts, BricksWithoutStructure) {
  expect_right_sweeps([] { return scattered(); }, {SparseLayout::bricks}, "bricks");
}

TEST(KernelLayouts, Tiles) {
  for (const MatrixSize size : {several_tiles, MatrixSize{30, 11}, MatrixSize{20000, 301}}) {
    const auto tiles =
        make_kernel_matrix(scattered(size), {KernelFormat::Kind::tiles}, max_sweep_width);
    expect_right_sweeps(scattered(size), *tiles);
  }
}

TEST(KernelLayouts, ColumnPatches) {
  if (!patches_fit_device()) GTEST_SKIP();
  const auto check = [](const std::function<ColumnMatrix()>& make,
                        std::array<GlobalIndex, 3> grid) {
    const KernelFormat format{KernelFormat::Kind::column_patches, {}, {{.grid = grid}}};
    expect_right_sweeps(make(), *make_kernel_matrix(make(), format, 1), 1);
  };
  check([] { return balls(); }, {23, 17, 10});      // columns of 0 to 400 entries
  check([] { return scattered(); }, {41, 37, 24});  // many regions, and patches full of rows
  check([] { return scattered(); }, {several_tiles.columns, 1, 1});
  check([] { return scattered({most_patch_rows, 301}, true); }, {7, 43, 1});
}

TEST(KernelLayouts, PatchesForAWarpHoldEveryEntryOnce) {
  constexpr int warp = 32;
  const ColumnMatrix matrix = balls();
  const PatchCutter cutter(matrix, {23, 17, 10}, warp);
  const std::vector<double> x = random_values(matrix.columns(), 1);
  std::vector<double> y(matrix.rows());
  for (std::int64_t r = 0; r < cutter.regions(); ++r) {
    const PatchRegion region = cutter.cut(r);
    for (const ColumnPatch& patch : region.patches) {
      for (const ColumnSlice& slice :
           std::span(region.slices).subspan(patch.slices.begin, patch.slices.size())) {
        for (int k = 0; k < slice.depth * warp; ++k) {
          const std::int64_t entry = slice.first_entry + k;
          if (region.values[entry] == 0) continue;
          y[region.rows[patch.rows.begin + region.entry_rows[entry]]] +=
              region.values[entry] *
              x[region.columns[slice.first_column + (k % warp >> slice.shift)]];
        }
      }
    }
  }
  EXPECT_LT(largest_difference(y, matrix.times(x)), 1e-12);
  EXPECT_GT(cutter.entries_per_row(), 20);
  const ColumnMatrix unrelated = scattered();
  EXPECT_LT(PatchCutter(unrelated, {41, 37, 24}, warp).entries_per_row(), 2);
}

TEST(KernelLayouts, ScatteredEntriesGoIntoTilesUnlessAGpuWouldWait) {
  const MatrixSize size{100'000, 70'001};
  const auto is_tiled = [](const ColumnMatrix& matrix, std::size_t weights) {
    return choose_format(matrix, {}, weights).kind == KernelFormat::Kind::tiles;
  };
  EXPECT_TRUE(is_tiled(scattered(size), 1));
  EXPECT_EQ(is_tiled(scattered(size), 2), !on_gpu);
  EXPECT_EQ(is_tiled(scattered(size, true), 1), !on_gpu);
  EXPECT_EQ(is_tiled(transposed(scattered(size, true)), 1), !on_gpu);
}

TEST(KernelLayouts, CompressedRows) {
  expect_right_sweeps([] { return scattered(); }, {SparseLayout::general}, "compressed rows");
}

TEST(KernelLayouts, TheGridIsFoundFromTheRows) {
  const BrickPlan plan = plan_bricks(balls(100), 8);
  EXPECT_EQ(plan.shape.grid, (std::array<GlobalIndex, 3>{23, 17, 10}));
  EXPECT_EQ(plan.shape.shifts, (std::array{1, 1, 1}));
}

TEST(KernelLayouts, BricksHaveAFillEvenIfTheSampleMissesEveryEntry) {
  constexpr GlobalIndex columns = 1'700'000;
  const auto in_row_one = [](GlobalIndex column, std::vector<Entry>& entries) {
    entries.push_back({1, static_cast<std::int32_t>(column), 1});
  };
  const ColumnMatrix matrix = generate_matrix({100, columns}, {0, columns}, 100'000, in_row_one);
  EXPECT_GE(plan_bricks(matrix, 8).fill, 1.0 / 8);
}

void expect_right_product(const RowMatrix& device, const ColumnMatrix& transpose) {
  const std::vector<double> x = random_values(transpose.rows(), 4);
  std::vector<double> y = random_values(transpose.columns(), 5);
  const Vector device_y = to_device("y", y);
  const Vector square = make_array<double>("square", 1);
  device.multiply(to_device("x", x).data(), device_y.data(), {2, -0.5, square.data()});
  const std::vector<double> product = transposed(transpose).times(x);
  double expected_square = 0;
  for (std::size_t i = 0; i < y.size(); ++i) {
    y[i] = 2 * product[i] - 0.5 * y[i];
    expected_square += y[i] * y[i];
  }
  EXPECT_LT(largest_difference(y, to_host(device_y)), 1e-13);
  EXPECT_NEAR(to_host(square)[0] / expected_square, 1, 1e-12);
}

TEST(RowMatrices, PanelsJoinUp) {
  for (const bool by_library : {false, true}) {
    expect_right_product(CompressedRows(scattered(), by_library, 5000), scattered());
  }
}

TEST(RowMatrices, TransposeOnTheDevice) {
  expect_right_product(CompressedRows(scattered()).transposed(), transposed(scattered()));
}

TEST(RowMatrices, RowsOfVeryDifferentLengths) {
  for (const GlobalIndex usual : {2, 15, 30, 100}) {
    const auto add_row = [=](GlobalIndex row, std::vector<Entry>& entries) {
      for (std::int32_t j = 0; j < (row == 7 ? 3000 : usual + row % 3); ++j) {
        entries.push_back({j, static_cast<std::int32_t>(row), std::cos(j + row) / 50});
      }
    };
    const auto make = [&] { return generate_matrix({3000, 1001}, {0, 1001}, 100, add_row); };
    expect_right_product(CompressedRows(make()), make());
    const KernelFormat format{KernelFormat::Kind::compressed_rows};
    expect_right_sweeps(make(), *make_kernel_matrix(make(), format, max_sweep_width));
  }
}

TEST(Interleaved, UpdatesEachSystemAndClearsThePadding) {
  for (const int count : {1, 2, 3, 4, 5, 8}) {
    constexpr std::int64_t length = 1283;
    PerSystem<Update> updates{.count = count};
    const int width = updates.width();
    for (int s = 0; s < count; ++s) updates.of[s] = {1.0 + s, 0.5 - s};
    const std::vector<double> x = random_values(length * width, 6);
    std::vector<double> y = random_values(length * width, 7);
    const Vector device_y = to_device("y", y);
    const Vector sums = to_device("sums", std::vector<double>(width, NAN));
    update_interleaved(to_device("x", x).data(), device_y.data(), length, updates, sums.data());
    std::vector<double> squares(width);
    for (std::size_t i = 0; i < y.size(); ++i) {
      const int s = static_cast<int>(i % width);
      y[i] = s < count ? (1.0 + s) * x[i] + (0.5 - s) * y[i] : 0;
      squares[s] += y[i] * y[i];
    }
    EXPECT_LT(largest_difference(y, to_host(device_y)), 1e-14) << count;
    EXPECT_LT(largest_difference(squares, to_host(sums)), 1e-9) << count;
  }
}

TEST(RowMatrices, ShuffledStencilRowsBecomeBands) {
  for (const NumberedGrid& grid : {grid_of(601, 3, 2), grid_of(21, 5, 4)}) {
    const GlobalIndex cells = grid.cells();
    EntryCollector shuffled({cells, cells});
    smoothing_rows(grid, 0.3, {0, cells})
        .transpose.for_each_column([&](GlobalIndex row, SparseColumn entries) {
          for (std::size_t k = 0; k < entries.size(); ++k) {
            const auto place = static_cast<std::int32_t>(row * 1009 % cells);
            shuffled.add({entries.rows[k], place, entries.values[k]});
          }
        });
    const DampingBands bands =
        arrange_in_bands(Communicator::self(), {{0, cells}}, {std::move(shuffled).finish()});
    const auto device = make_row_matrix(transposed(bands.transpose));
    EXPECT_EQ(device->layout(), "bands");
    expect_right_product(*device, smoothing_rows(grid, 0.3, {0, cells}).transpose);
  }
}

}  // namespace
}  // namespace seiche::tomography
