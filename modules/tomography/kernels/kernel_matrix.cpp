#include "modules/tomography/kernels/kernel_matrix.hpp"

#include <algorithm>

#include "core/base/host_threads.hpp"
#include "modules/tomography/kernels/brick_matrix.hpp"
#include "modules/tomography/kernels/patch_matrix.hpp"
#include "modules/tomography/kernels/row_matrix.hpp"
#include "modules/tomography/kernels/tile_product.hpp"
#include "modules/tomography/method/column_patches.hpp"

namespace seiche::tomography {
namespace {

using Kind = KernelFormat::Kind;

/// K^T u and then the new v, as (column, system), between the two products.
struct ColumnWork {
  ColumnWork(ArrayList& list, std::int64_t count, int width)
      : columns(count), values(list.zeros<double>("seiche::tomography::work", count * width)) {}

  std::int64_t columns;
  Vector values;
};

/// A layout that takes the two products one after the other.
class TwoPassKernel : public KernelMatrix {
 public:
  void sweep(const Directions& directions, const double* u, double* y, double* square_sums) final {
    multiply(true, u, work_.values.data(), directions.width());
    finish_directions(directions, work_.values.data(), work_.columns, square_sums);
    multiply(false, work_.values.data(), y, directions.width());
  }

 protected:
  TwoPassKernel(std::int64_t columns, int width) : work_(allocate<ColumnWork>(columns, width)) {}

 private:
  /// Overwrites y, for `width` interleaved vectors.
  virtual void multiply(bool transposed, const double* x, double* y, int width) const = 0;

  ColumnWork work_;
};

/// Keeps the transpose too, so that both products gather and neither needs atomic additions.
class CsrKernel final : public TwoPassKernel {
 public:
  CsrKernel(ColumnMatrix matrix, bool by_library, int width)
      : TwoPassKernel(matrix.columns(), width) {
    // A CPU's rows are kept in order, so that its sums do not depend on the threads.
    const bool on_device =
        on_gpu && matrix.entries() > 0 && matrix.entries() <= CompressedRows::most_panel_entries;
    if (!on_device) forward_ = std::make_unique<CompressedRows>(transposed(matrix), by_library);
    backward_ = std::make_unique<CompressedRows>(std::move(matrix), by_library);
    if (on_device) forward_ = std::make_unique<CompressedRows>(backward_->transposed());
  }

  std::string layout() const override { return forward_->layout(); }

 private:
  void multiply(bool transposed, const double* x, double* y, int width) const override {
    (transposed ? backward_ : forward_)->multiply_interleaved(x, y, width);
  }

  std::unique_ptr<CompressedRows> forward_;
  std::unique_ptr<CompressedRows> backward_;
};

template <bool Transposed, int Width>
void multiply_tiles(const Tiles& tiles, const double* x, double* y) {
  using Product = TileProduct<Transposed, Width>;
  const Array<TileTask>& tasks = tiles.tasks[Transposed ? 1 : 0];
  const bool shared_outputs = std::ssize(tasks) > tiles.outputs(Transposed).parts;
  if (shared_outputs) set_to_zero(y, tiles.outputs(Transposed).size * Width);
  for (int system = 0; system < Width; system += Product::systems) {
    const Product product{tasks.data(),
                          tiles.arrays.chunks.data(),
                          tiles.arrays.indices.data(),
                          tiles.arrays.values.data(),
                          tiles.inputs(Transposed),
                          x + system,
                          y + system,
                          shared_outputs};
    if constexpr (on_gpu) {
      for_each_warp_group("seiche::tomography::tiles", tasks.size(), Product::most_warps, product);
    } else {  // the tasks are uneven, so a thread takes the next when it is free
      for_each_on_host(tasks.size(), [&](std::int64_t task) { product({task, 0, 1, nullptr}); });
    }
  }
}

class TileKernel final : public TwoPassKernel {
 public:
  TileKernel(ColumnMatrix matrix, int width)
      : TwoPassKernel(matrix.columns(), width), tiles_(std::move(matrix)) {}

  std::string layout() const override { return "tiles"; }

 private:
  void multiply(bool transposed, const double* x, double* y, int width) const override {
    with_width(width, [&](auto w) {
      if (transposed) return multiply_tiles<true, decltype(w)::value>(tiles_, x, y);
      multiply_tiles<false, decltype(w)::value>(tiles_, x, y);
    });
  }

  Tiles tiles_;
};

/// Whether bricks are smaller than compressed rows with their transpose, and many enough: a few
/// very tall ones would leave most of the device idle.
bool bricks_pay(const ColumnMatrix& matrix, const BrickPlan& plan) {
  constexpr double block_bytes = brick_cells * sizeof(double) + sizeof(std::int32_t);
  const double blocks = static_cast<double>(matrix.entries()) / (plan.fill * brick_cells);
  const bool enough = plan.shape.bricks() >= (on_gpu ? 512 : Device().concurrency()) ||
                      blocks < 4096.0 * static_cast<double>(plan.shape.bricks());
  return enough && block_bytes / brick_cells / plan.fill < 2 * compressed_entry_bytes;
}

std::int64_t longest_column(const ColumnMatrix& matrix) {
  std::int64_t longest = 0;
  for (GlobalIndex j = 0; j < matrix.columns(); ++j) {
    longest = std::max<std::int64_t>(longest, std::ssize(matrix.column(j)));
  }
  return longest;
}

/// A GPU's additions to one sum wait for each other. With more terms than this, their turns would
/// outlast the rest of the product.
std::int64_t most_terms(const ColumnMatrix& matrix) { return matrix.entries() / 10'000; }

/// A column may also have only few entries in a tile.
bool sums_are_short(const ColumnMatrix& matrix, std::int64_t row_parts) {
  return matrix.entries() <= 8 * row_parts * matrix.columns() &&
         longest_column(matrix) <= most_terms(matrix) &&
         std::ranges::max(matrix.row_lengths()) <= most_terms(matrix);
}

/// Whether tiles beat compressed rows. A GPU reads them anew for each weight.
bool tiles_pay(const ColumnMatrix& matrix, std::size_t weights) {
  constexpr std::int64_t least_mean_entries = 64;
  const TileAxis rows(matrix.rows(), Tiles::most_row_shift);
  const TileAxis columns(matrix.columns(), Tiles::most_column_shift);
  if (matrix.entries() / least_mean_entries <= rows.parts * columns.parts) return false;
  return !on_gpu || (weights == 1 && sums_are_short(matrix, rows.parts));
}

/// Whether rays stay long enough in column patches to repay their lists of rows, and the patches
/// are enough to fill a GPU.
bool patches_pay(const ColumnMatrix& matrix, const BrickPlan& plan, std::size_t weights) {
  constexpr std::int64_t least_entries = 16'000'000;
  return on_gpu && weights == 1 && matrix.entries() >= least_entries && patches_fit_device() &&
         longest_column(matrix) <= most_patch_rows &&
         PatchCutter(matrix, plan.shape.grid, warp_size).entries_per_row() >= 4 &&
         std::ranges::max(matrix.row_lengths()) <= most_terms(matrix);
}

}  // namespace

KernelFormat choose_format(const ColumnMatrix& matrix, const Storage& storage,
                           std::size_t weights) {
  if (storage.layout == SparseLayout::general || matrix.entries() == 0) {
    return {Kind::compressed_rows, storage};
  }
  const BrickPlan plan = plan_bricks(matrix, brick_cells);
  if (storage.layout == SparseLayout::bricks || bricks_pay(matrix, plan)) {
    return {Kind::bricks, storage, plan};
  }
  if (patches_pay(matrix, plan, weights)) return {Kind::column_patches, storage, plan};
  return {tiles_pay(matrix, weights) ? Kind::tiles : Kind::compressed_rows, storage};
}

std::unique_ptr<KernelMatrix> make_kernel_matrix(ColumnMatrix matrix, const KernelFormat& format,
                                                 int width) {
  if (format.kind == Kind::tiles) return std::make_unique<TileKernel>(std::move(matrix), width);
  if (format.kind == Kind::bricks) return make_brick_matrix(std::move(matrix), format, width);
  if (format.kind == Kind::column_patches)
    return make_patch_matrix(matrix, format.bricks.shape.grid);
  const bool by_library = format.storage.layout == SparseLayout::general;
  return std::make_unique<CsrKernel>(std::move(matrix), by_library, width);
}

double kernel_matrix_bytes(MatrixSize size, std::int64_t entries, const KernelFormat& format,
                           int width) {
  if (format.kind == Kind::bricks) return brick_matrix_bytes(size, entries, format, width);
  if (format.kind == Kind::column_patches) return patch_matrix_bytes(size, entries);
  const double work = bytes_of<ColumnWork>(size.columns, width);
  if (format.kind == Kind::tiles) return work + Tiles::bytes(size, entries);
  return work + bytes_of<CsrPanel>(IndexRange{0, size.rows}, entries) +
         bytes_of<CsrPanel>(IndexRange{0, size.columns}, entries);
}

}  // namespace seiche::tomography
