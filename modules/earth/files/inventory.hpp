// The inventories of FDSN's data centres, which list a station once for each channel and epoch.
#pragma once

#include "modules/earth/files/stations.hpp"

namespace seiche::earth::detail {

/// One station for each place that has a sensor at `time`, or at the nearest time that has any.
/// Where a station has several, their location codes join its own: ANMO.00.
std::vector<Station> read_stationxml(const std::filesystem::path& path,
                                     std::optional<DateTime> time);
std::vector<Station> read_fdsn_text(const std::filesystem::path& path,
                                    std::optional<DateTime> time);

}  // namespace seiche::earth::detail
