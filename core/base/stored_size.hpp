#pragma once

#include <filesystem>

#include "core/base/error.hpp"
#include "core/base/netcdf.hpp"

namespace seiche {

/// Deflate packs at most 1,032 bytes into one, so this many values of four bytes or more.
inline constexpr double max_values_per_stored_byte = 258;

/// For a variable that must have been written whole. HDF5 lets a tiny file claim any size for one
/// that was not; this refuses it before anything is allocated.
inline void require_stored(const std::filesystem::path& path, const std::string& where,
                           double values) {
  const auto bytes = static_cast<double>(std::filesystem::file_size(path));
  if (values <= max_values_per_stored_byte * bytes) return;
  throw InputError(
      "{}: it claims {:g} values, which a file of {} cannot hold; write the file again", where,
      values, format_bytes(bytes));
}

inline void require_stored(const NcFile& file, const NcVariable& variable) {
  require_stored(file.path(), variable.where(), static_cast<double>(variable.size()));
}

}  // namespace seiche
