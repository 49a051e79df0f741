// Private to the core.
#pragma once

#include <hdf5.h>

namespace seiche::detail {

/// NetCDF stops HDF5 from printing its stack of errors only on the thread that first used it.
inline void quiet_hdf5_on_this_thread() { H5Eset_auto2(H5E_DEFAULT, nullptr, nullptr); }

}  // namespace seiche::detail
