#include "modules/tomography/sparse/tile_matrix.hpp"

#include <algorithm>
#include <utility>

#include "core/layout/pack.hpp"
#include "core/parallel/host_threads.hpp"

namespace seiche::tomography {
namespace {

constexpr int most_row_shift = 13;
constexpr int most_column_shift = 14;

/// A tile's entries, sorted by column, are cut into this many strands that take turns. Entries in
/// succession then add to different places, and need not wait for each other. Zeros fill the end.
constexpr int strands = 8;

}  // namespace

TileMatrix::Cuts::Cuts(GlobalIndex length, int most_shift) : size(length), shift(most_shift) {
  const int wanted_parts = host_threads() > 1 ? 8 * host_threads() : 0;
  while (shift > 6 && (size >> shift) < wanted_parts) --shift;
  parts = ceil_div(size, GlobalIndex{1} << shift);
}

IndexRange TileMatrix::Cuts::part(std::int64_t index) const {
  return {std::min(size, index << shift), std::min(size, (index + 1) << shift)};
}

bool TileMatrix::pays(const ColumnMatrix& matrix) {
  constexpr std::int64_t least_mean_entries = 64;
  const std::int64_t tiles =
      Cuts(matrix.rows(), most_row_shift).parts * Cuts(matrix.columns(), most_column_shift).parts;
  return !on_gpu && matrix.entries() / least_mean_entries > tiles;
}

TileMatrix::TileMatrix(ColumnMatrix matrix)
    : TwoPassKernel(matrix.columns()),
      rows_(matrix.rows(), most_row_shift),
      columns_(matrix.columns(), most_column_shift),
      starts_(rows_.parts * columns_.parts + 1) {
  for_each_on_host(columns_.parts, [&](std::int64_t tile_column) {
    std::int64_t* const counts = &starts_[tile_column * rows_.parts];
    const IndexRange columns = columns_.part(tile_column);
    for (GlobalIndex j = columns.begin; j < columns.end; ++j) {
      for (const std::int32_t row : matrix.column(j).rows) ++counts[row >> rows_.shift];
    }
  });
  std::int64_t total = 0;
  for (std::int64_t& start : starts_) {
    total += ceil_div<std::int64_t>(std::exchange(start, total), strands) * strands;
  }
  places_ = make_unset_array<TilePlace>("seiche::tomography::tile_places", total);
  values_ = make_unset_array<double>("seiche::tomography::tile_values", total);
  for (std::int64_t first = 0; first < columns_.parts; first += host_threads()) {
    matrix.release_before(columns_.part(first).begin);
    for_each_on_host(std::min<std::int64_t>(host_threads(), columns_.parts - first),
                     [&](std::int64_t task) { fill(matrix, first + task); });
  }
}

void TileMatrix::fill(const ColumnMatrix& matrix, std::int64_t tile_column) {
  const std::int64_t* const starts = &starts_[tile_column * rows_.parts];
  TilePlace* const places = places_.data();
  double* const values = values_.data();
  std::fill(places + starts[0], places + starts[rows_.parts], TilePlace{});
  std::fill(values + starts[0], values + starts[rows_.parts], 0);
  std::vector<std::int64_t> next(starts, starts + rows_.parts);
  const IndexRange columns = columns_.part(tile_column);
  for (GlobalIndex j = columns.begin; j < columns.end; ++j) {
    const SparseColumn column = matrix.column(j);
    for (std::size_t k = 0; k < column.size(); ++k) {
      const std::int32_t tile = column.rows[k] >> rows_.shift;
      std::int64_t& at = next[tile];
      places[at] = {static_cast<std::uint16_t>(column.rows[k] - (tile << rows_.shift)),
                    static_cast<std::uint16_t>(j - columns.begin)};
      values[at] = column.values[k];
      at += strands;
      if (at >= starts[tile + 1]) at -= starts[tile + 1] - starts[tile] - 1;  // the next strand
    }
  }
}

template <bool Transposed, int Width>
void TileMatrix::product_part(const double* x, double* y, std::int64_t part) const {
  constexpr int lanes = std::min(pack_width<double>, Width);
  constexpr int line = 8;    // values in a cache line
  constexpr int lead = 512;  // entries
  const Cuts& inputs = Transposed ? rows_ : columns_;
  const IndexRange outputs = (Transposed ? columns_ : rows_).part(part);
  const TilePlace* const places = places_.data();
  const double* const values = values_.data();
  double* const sums = y + outputs.begin * Width;
  std::fill_n(sums, outputs.size() * Width, 0);

  for (std::int64_t other = 0; other < inputs.parts; ++other) {
    const std::int64_t tile = Transposed ? part * rows_.parts + other : other * rows_.parts + part;
    const std::int64_t begin = starts_[tile];
    const std::int64_t end = starts_[tile + 1];
    const double* const factors = x + inputs.part(other).begin * Width;
    // The next tile's part of x is fetched meanwhile, unless most of its lines would go unused.
    const IndexRange coming = inputs.part(other + 1);
    const std::int64_t lines = coming.size() * Width / line;
    const std::int64_t lines_per_turn =
        end - begin > lines ? lines * strands / (end - begin) + 1 : 0;
    const double* ahead = x + coming.begin * Width;

    for (std::int64_t first = begin; first < end; first += strands) {
      prefetch(values + first + lead);
      prefetch(places + first + lead);
      for (int k = 0; k < lines_per_turn && ahead < x + coming.end * Width; ++k, ahead += line) {
        prefetch(ahead);
      }
      SEICHE_UNROLL
      for (int k = 0; k < strands; ++k) {
        const std::size_t row = places[first + k].row;
        const std::size_t column = places[first + k].column;
        const double* const factor = factors + (Transposed ? row : column) * Width;
        double* const sum = sums + (Transposed ? column : row) * Width;
        for (int l = 0; l < Width; l += lanes) {
          store(sum + l,
                load<double, lanes>(sum + l) + values[first + k] * load<double, lanes>(factor + l));
        }
      }
    }
  }
}

template <bool Transposed>
void TileMatrix::product(const double* x, double* y, int width) const {
  for_each_on_host((Transposed ? columns_ : rows_).parts, [&](std::int64_t part) {
    if (width == 1) product_part<Transposed, 1>(x, y, part);
    if (width == 2) product_part<Transposed, 2>(x, y, part);
    if (width == 4) product_part<Transposed, 4>(x, y, part);
    if (width == 8) product_part<Transposed, 8>(x, y, part);
  });
}

void TileMatrix::multiply(const double* v, double* y, int width) const {
  product<false>(v, y, width);
}

void TileMatrix::multiply_transposed(const double* u, double* z, int width) const {
  product<true>(u, z, width);
}

}  // namespace seiche::tomography
