#pragma once

#include <filesystem>

#include "core/parallel/communicator.hpp"

namespace seiche {

/// To a new file, which may be written even if the first may not.
void copy_alone(const std::filesystem::path& from, const std::filesystem::path& to);

/// The same, but collective: the ranks share a file of many megabytes. Only the root's paths count.
void copy_together(const Communicator& comm, const std::filesystem::path& from,
                   const std::filesystem::path& to);

}  // namespace seiche
