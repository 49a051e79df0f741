// Copies of a NetCDF file of numbers, without groups, between the flat format and a compressed one.
// Nothing is lost either way, and dimensions, variables and attributes keep their order.
#pragma once

#include <cstddef>
#include <filesystem>

namespace seiche {

/// To NetCDF-4. Variables of three or more dimensions are shuffled and deflated, in chunks of at
/// most one plane, on all host threads.
void copy_compressed(const std::filesystem::path& from, const std::filesystem::path& to);

/// To CDF-5. Only the first `records` are read, so damage to later ones does no harm.
void copy_flat(const std::filesystem::path& from, const std::filesystem::path& to,
               std::size_t records);

}  // namespace seiche
