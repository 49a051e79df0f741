#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "core/base/index.hpp"
#include "core/parallel/communicator.hpp"

namespace seiche::tomography {

/// Collective. Every rank gets the whole vector. The file holds a matrix with one row or column, a
/// list of numbers, or the result of an earlier run. `counterpart` names what has `length` items,
/// as in "rows of K.mtx".
std::vector<double> read_vector(const Communicator& comm, const std::filesystem::path& path,
                                GlobalIndex length, const std::string& counterpart);

}  // namespace seiche::tomography
