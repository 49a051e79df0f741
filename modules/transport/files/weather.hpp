// Further fields from the files of the winds.
#pragma once

#include "modules/transport/files/field_files.hpp"

namespace seiche::transport {

enum class Weather {
  boundary_layer_height,  ///< m above the ground
  precipitation,          ///< kg/m²/s, whether the files hold rates or sums
  temperature,            ///< K, on levels
  ground_height           ///< m above the sea, with one record
};

/// The variable called `name`, or else the one that the files seem to mean; nothing if there is
/// none. Its times cover the problem's duration, unless it has none and is steady. Records are
/// instants, but those of precipitation hold until the next, and the last until the end.
std::optional<GriddedField> find_weather(const FieldFiles& files, Weather what,
                                         const Problem& problem, const std::string& name = "");

}  // namespace seiche::transport
