#pragma once

#include "modules/tomography/kernels/kernel_matrix.hpp"

namespace seiche::tomography {

/// Whether the device has the shared memory for a patch's rows.
bool patches_fit_device();

/// The kernel in the patches of method/column_patches.hpp, for sweeps of one system.
std::unique_ptr<KernelMatrix> make_patch_matrix(const ColumnMatrix& matrix,
                                                const std::array<GlobalIndex, 3>& grid);
double patch_matrix_bytes(MatrixSize size, std::int64_t entries);

}  // namespace seiche::tomography
