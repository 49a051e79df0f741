// The pressures of model levels that files give by their numbers alone.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "core/grid/levels.hpp"

namespace seiche::transport {

/// Level n lies midway between the interfaces n - 1 and n.
using Interfaces = std::vector<Hybrid>;

/// Those of ERA5, and of ECMWF's forecasts since June 2013.
const Interfaces& ecmwf_137_levels();

/// From a text table with the columns a and b.
Interfaces read_interfaces(const std::filesystem::path& path);

/// Throws an InputError that begins with `where` if there are no interfaces, or none for a number.
std::vector<Hybrid> numbered_levels(const std::vector<double>& numbers,
                                    const Interfaces& interfaces, const std::string& where);

}  // namespace seiche::transport
