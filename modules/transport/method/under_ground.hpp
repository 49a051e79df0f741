// Where the ground is, and levels that lie under it.
#pragma once

#include "modules/transport/method/gridded_field.hpp"

namespace seiche::transport {

/// In Pa.
using SurfacePressure = std::function<double(const LonLat&)>;

/// From the field's last record by that time, or else its first.
SurfacePressure surface_pressure_at(const GriddedField& field, bool logarithmic, double time);

/// Many archives leave out what lies under the ground. The rule gives the field the value from the
/// level above there; other gaps stay. The winds tell where the ground is.
void fill_under_ground(const GriddedField& field, const GriddedWinds& winds, ValueRule& rule);

}  // namespace seiche::transport
