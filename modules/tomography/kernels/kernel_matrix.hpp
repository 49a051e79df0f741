#pragma once

#include <memory>
#include <string>

#include "modules/tomography/kernels/vectors.hpp"
#include "modules/tomography/method/brick_shape.hpp"
#include "modules/tomography/tomography.hpp"

namespace seiche::tomography {

/// This rank's columns of the kernel K, on the device.
class KernelMatrix {
 public:
  virtual ~KernelMatrix() = default;
  virtual std::string layout() const = 0;

  /// Both products of an LSQR step, for several systems: finishes the directions with K^T u, and
  /// sets y = K v with the new v. u and y are (row, system), and `square_sums` receives the sum of
  /// v^2 / metric for each place of the width.
  virtual void sweep(const Directions& directions, const double* u, double* y,
                     double* square_sums) = 0;
};

/// How a kernel will be stored.
struct KernelFormat {
  enum class Kind { bricks, column_patches, tiles, compressed_rows };

  Kind kind;
  Storage storage = {};
  BrickPlan bricks = {};
};

/// Bricks where the entries cluster, column patches for thin rays on a GPU, tiles where they pay,
/// and compressed rows otherwise.
KernelFormat choose_format(const ColumnMatrix& matrix, const Storage& storage, std::size_t weights);

/// For sweeps of at most `width` systems.
std::unique_ptr<KernelMatrix> make_kernel_matrix(ColumnMatrix matrix, const KernelFormat& format,
                                                 int width);
/// About what that would take on the device.
double kernel_matrix_bytes(MatrixSize size, std::int64_t entries, const KernelFormat& format,
                           int width);

}  // namespace seiche::tomography
