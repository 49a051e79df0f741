// Copies of a NetCDF file of numbers, without groups, between the flat format and a compressed one.
// Nothing is lost either way, and dimensions, variables and attributes keep their order.
#pragma once

#include <cstddef>
#include <filesystem>

#include "core/parallel/communicator.hpp"

namespace seiche {

/// Collective. To NetCDF-4. Variables of three or more dimensions are shuffled and deflated, in
/// chunks of at most one plane. All ranks and threads read and pack them, and the root stores them.
void copy_compressed(const Communicator& comm, const std::filesystem::path& from,
                     const std::filesystem::path& to);

/// To CDF-5. Only the first `records` are read, so damage to later ones does no harm.
void copy_flat(const std::filesystem::path& from, const std::filesystem::path& to,
               std::size_t records);

}  // namespace seiche
