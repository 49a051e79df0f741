#include "modules/tomography/method/brick_shape.hpp"

#include <algorithm>
#include <bit>
#include <utility>
#include <vector>

#include "core/base/host_threads.hpp"

namespace seiche::tomography {
namespace {

using SampledRows = std::vector<std::vector<std::int32_t>>;

/// The columns of some rows, with about a million entries in all. Hashing the row numbers keeps a
/// periodic order of rays from biasing the sample.
SampledRows sample_rows(const ColumnMatrix& matrix) {
  const double share = std::max(1e6 / static_cast<double>(matrix.entries()),
                                32 / static_cast<double>(matrix.rows()));
  const auto threshold = static_cast<std::uint32_t>(std::min(share, 1.0) * 4294967295.0);
  const auto sampled = [=](std::uint32_t row) { return row * 2654435769U <= threshold; };
  constexpr int parts = 256;
  std::vector<std::vector<std::pair<std::int32_t, std::int32_t>>> found(parts);
  for_each_on_host(parts, [&](std::int64_t part) {
    const IndexRange columns = even_share(matrix.columns(), parts, static_cast<int>(part));
    for (GlobalIndex j = columns.begin; j < columns.end; ++j) {
      for (const std::int32_t row : matrix.column(j).rows) {
        if (sampled(row)) found[part].emplace_back(row, static_cast<std::int32_t>(j));
      }
    }
  });
  std::vector<std::int32_t> places(matrix.rows(), -1);
  SampledRows rows;
  for (const auto& entries : found) {
    for (const auto& [row, column] : entries) {
      if (places[row] < 0) {
        places[row] = static_cast<std::int32_t>(rows.size());
        rows.emplace_back();
      }
      rows[places[row]].push_back(column);
    }
  }
  return rows;
}

/// How often two entries of one row lie each distance apart.
std::vector<std::int32_t> count_distances(const SampledRows& rows, GlobalIndex columns) {
  double pairs = 0;
  for (const auto& row : rows) pairs += 0.5 * static_cast<double>(row.size() * row.size());
  const std::size_t step = static_cast<std::size_t>(pairs / 1e7) + 1;
  std::vector<std::int32_t> counts(columns);
  std::size_t origin = 0;
  for (const auto& row : rows) {
    for (; origin < row.size(); origin += step) {
      for (std::size_t k = origin; k < row.size(); ++k) ++counts[row[k] - row[origin]];
    }
    origin -= row.size();
  }
  return counts;
}

/// The strides of a grid stand out as peaks among those distances.
std::array<GlobalIndex, 3> find_grid(const SampledRows& rows, GlobalIndex columns) {
  const std::vector<std::int32_t> counts = count_distances(rows, columns);
  const auto is_peak = [&](GlobalIndex at, GlobalIndex step) {
    return counts[at] > counts[at - step] &&
           (at + step >= columns || counts[at] >= counts[at + step]);
  };
  const auto highest_peak = [&](const auto& qualifies) {
    GlobalIndex best = 0;
    for (GlobalIndex at = 2; at < columns; ++at) {
      if ((best == 0 || counts[at] > counts[best]) && is_peak(at, 1) && qualifies(at)) best = at;
    }
    return best;
  };
  const GlobalIndex first = highest_peak([](GlobalIndex /*at*/) { return true; });
  if (first == 0) return {columns, 1, 1};
  const GlobalIndex second = highest_peak([&](GlobalIndex at) {
    return at < first ? first % at == 0 : at % first == 0 && is_peak(at, first);
  });
  if (second == 0) return {first, ceil_div(columns, first), 1};
  const auto [line, layer] = std::minmax(first, second);
  return {line, layer / line, ceil_div(columns, layer)};
}

/// The bricks that the rows enter, counted once for each row.
std::int64_t count_blocks(const SampledRows& rows, const BrickShape& shape) {
  std::vector<std::int32_t> last_visitor(shape.bricks(), -1);
  const auto line = static_cast<std::uint32_t>(shape.grid[0]);
  const auto lines = static_cast<std::uint32_t>(shape.grid[1]);
  const std::array<GlobalIndex, 2> bricks{shape.bricks_along(0), shape.bricks_along(1)};
  std::int64_t blocks = 0;
  for (std::int32_t r = 0; r < std::ssize(rows); ++r) {
    for (const std::uint32_t column : rows[r]) {
      const GlobalIndex i = (column % line) >> shape.shifts[0];
      const GlobalIndex j = (column / line % lines) >> shape.shifts[1];
      const GlobalIndex k = (column / line / lines) >> shape.shifts[2];
      blocks += std::exchange(last_visitor[i + bricks[0] * (j + bricks[1] * k)], r) != r ? 1 : 0;
    }
  }
  return blocks;
}

}  // namespace

void BrickShape::list_columns(GlobalIndex brick, std::span<std::int32_t> cells) const {
  const GlobalIndex first_i = (brick % bricks_along(0)) << shifts[0];
  const GlobalIndex first_j = (brick / bricks_along(0) % bricks_along(1)) << shifts[1];
  const GlobalIndex first_k = (brick / bricks_along(0) / bricks_along(1)) << shifts[2];
  for (int cell = 0; cell < std::ssize(cells); ++cell) {
    const GlobalIndex i = first_i + cell % (1 << shifts[0]);
    const GlobalIndex j = first_j + (cell >> shifts[0]) % (1 << shifts[1]);
    const GlobalIndex k = first_k + (cell >> (shifts[0] + shifts[1]));
    const GlobalIndex column = i + grid[0] * (j + grid[1] * k);
    const bool inside = i < grid[0] && j < grid[1] && column < columns;
    cells[cell] = inside ? static_cast<std::int32_t>(column) : -1;
  }
}

BrickPlan plan_bricks(const ColumnMatrix& matrix, int cells) {
  const int shifts = std::countr_zero(static_cast<unsigned>(cells));
  BrickPlan best{{matrix.columns(), {matrix.columns(), 1, 1}, {shifts, 0, 0}}};
  if (matrix.entries() == 0) return best;
  const SampledRows rows = sample_rows(matrix);
  double entries = 0;
  for (const auto& row : rows) entries += static_cast<double>(row.size());
  if (entries == 0) return {best.shape, 1.0 / cells};  // the sample missed them: assume the worst
  const std::array<GlobalIndex, 3> grid = find_grid(rows, matrix.columns());

  // Bricks that are long on the fastest axis come first and win near ties: they read vectors
  // better.
  for (int along = shifts; along >= 0; --along) {
    for (int across = shifts - along; across >= 0; --across) {
      const BrickShape shape{matrix.columns(), grid, {along, across, shifts - along - across}};
      const double fill = entries / static_cast<double>(count_blocks(rows, shape) * cells);
      if (fill > 1.02 * best.fill) best = {shape, fill};
    }
  }
  return best;
}

}  // namespace seiche::tomography
