// Where a NetCDF variable's values lie in its file, so that processes which do not have it open in
// NetCDF can read and write them. This needs no parallel build of NetCDF or HDF5.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "core/base/index.hpp"
#include "core/base/netcdf.hpp"

namespace seiche {

/// Values are counted in the file's order. Those of a record follow one another.
struct StoredValues {
  NcType type = NcType::other;
  bool swapped = false;  ///< they are not in this machine's byte order
  GlobalIndex first_byte = 0;
  GlobalIndex record_values = 1;  ///< all, unless the variable has records
  GlobalIndex record_stride = 0;  ///< bytes

  /// 0 for a type that cannot be shared.
  GlobalIndex value_bytes() const;
  GlobalIndex byte_of(GlobalIndex value) const {
    return first_byte + value / record_values * record_stride +
           value % record_values * value_bytes();
  }
};

/// In a file that is open to read. Nothing if the values are strings or unsigned, in chunks, under
/// a selection, or not there yet.
std::optional<StoredValues> find_stored(const NcVariable& variable);

/// Likewise in a file that is open to write, after making room for the first `count` values and
/// emptying NetCDF's buffers. NetCDF must leave the file alone until others have written to it.
std::optional<StoredValues> reserve_stored(const NcVariable& variable, GlobalIndex count);
/// For whole variables of one NetCDF-4 file, which is quicker than one by one.
std::vector<std::optional<StoredValues>> reserve_stored(std::span<const NcVariable> variables);

/// Once others have written such a variable: drops what NetCDF remembers of its bytes.
void forget_buffered(const NcVariable& variable);

}  // namespace seiche
