#pragma once

#include <filesystem>
#include <optional>
#include <vector>

#include "core/base/calendar.hpp"
#include "modules/earth/files/region.hpp"
#include "modules/earth/pick.hpp"
#include "modules/earth/station.hpp"

namespace seiche::earth {

inline constexpr std::size_t max_stations = 1'000'000;

struct StationOptions {
  /// No x or y of the mesh exceeds it in magnitude, in metres.
  double reach = max_coordinate;
  Coordinates coordinates = Coordinates::automatic;
  /// A station that has been moved is taken where it stood then, or else where it stood last.
  std::optional<DateTime> time = {};
  /// A file without a header is hypoDD's: code, latitude, longitude and perhaps elevation.
  bool bare_in_degrees = false;
  /// Longitudes and latitudes are degrees, and x and y metres, whatever their values.
  bool trust_headings = false;
};

/// From a table, SPECFEM's STATIONS, StationXML, FDSN's text or NonLinLoc's GTSRCE lines.
std::vector<Station> read_stations(const std::filesystem::path& path, const StationOptions& options,
                                   Region& region);

}  // namespace seiche::earth
