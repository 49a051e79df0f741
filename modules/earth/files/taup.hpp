// TauP's 1-D models: rows of depth (km), vp and vs (km/s), then density (g/cm3), Qp and Qs, if
// given.
#pragma once

#include "modules/earth/files/tables.hpp"

namespace seiche::earth::detail {

/// By its ending: .tvel or .nd, and perhaps .gz.
bool is_taup_model(const std::filesystem::path& path);
DepthModel read_taup_model(const std::filesystem::path& path, const DepthModelOptions& options);

}  // namespace seiche::earth::detail
