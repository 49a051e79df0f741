#pragma once

#include <memory>
#include <string>
#include <vector>

#include "core/base/index.hpp"
#include "modules/tomography/kernels/vectors.hpp"
#include "modules/tomography/method/column_matrix.hpp"

namespace seiche::tomography {

/// A matrix on the device that multiplies row by row. Each kind is made from the ColumnMatrix of
/// its transpose.
class RowMatrix {
 public:
  virtual ~RowMatrix() = default;
  virtual std::string layout() const = 0;
  /// Updates y with A x.
  virtual void multiply(const double* x, double* y, Update update) const = 0;
};

/// Consecutive entries of one row.
struct RowPart {
  std::int32_t row;
  std::int32_t begin;
  std::int32_t end;
};

/// Consecutive rows in compressed sparse row (CSR) form.
struct CsrPanel {
  CsrPanel(ArrayList& list, IndexRange range, std::int64_t entries)
      : rows(range),
        starts(list.unset<std::int32_t>("seiche::tomography::row_starts", range.size() + 1)),
        columns(list.unset<std::int32_t>("seiche::tomography::row_columns", entries)),
        values(list.unset<double>("seiche::tomography::row_values", entries)) {}

  IndexRange rows;
  Array<std::int32_t> starts;
  Array<std::int32_t> columns;
  Array<double> values;
  /// So many threads share the first `head_entries` of a row. The rest of a longer row is cut into
  /// `tails`, which take a warp each. A CPU has one thread for a row, and no tails.
  int row_threads = 1;
  std::int32_t head_entries = max_dimension;
  Array<RowPart> tails;
};

/// CSR, for any matrix.
class CompressedRows final : public RowMatrix {
 public:
  /// Kokkos Kernels counts entries in 32 bits, so a larger matrix is cut into panels of rows.
  static constexpr std::int64_t most_panel_entries = 2'000'000'000;

  /// Kokkos Kernels multiplies single vectors on a CPU, and on a GPU if `by_library` is set.
  explicit CompressedRows(ColumnMatrix transpose, bool by_library = false,
                          std::int64_t panel_entries = most_panel_entries);

  /// Made on the device, from a matrix of one panel.
  CompressedRows transposed() const;

  std::string layout() const override { return "compressed rows"; }
  void multiply(const double* x, double* y, Update update) const override;
  /// y = A x for 1, 2, 4 or 8 interleaved vectors, in one pass over the matrix.
  void multiply_interleaved(const double* x, double* y, int width) const;

 private:
  MatrixSize size_;
  bool by_library_;
  std::vector<CsrPanel> panels_;
};

/// Bands without indices where rows repeat the row above one column on, as a stencil's do along a
/// grid line; compressed rows otherwise.
std::unique_ptr<RowMatrix> make_row_matrix(ColumnMatrix transpose);
/// What that would take on the device.
double row_matrix_bytes(const ColumnMatrix& transpose);

}  // namespace seiche::tomography
