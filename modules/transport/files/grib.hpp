// Fields of GRIB 1 and 2, which ecCodes decodes.
#pragma once

#include <memory>
#include <span>

#include "core/base/selection.hpp"
#include "core/base/text.hpp"
#include "modules/transport/files/grib_messages.hpp"
#include "modules/transport/files/lon_lat_series.hpp"
#include "modules/transport/files/model_levels.hpp"

namespace seiche::transport {

/// What a field's header says, by ecCodes' keys. Times are as to_seconds counts.
struct GribField {
  std::filesystem::path path;
  std::shared_ptr<const MappedFile> file;
  GribMessage message;

  std::string name = {};  ///< shortName
  std::string units = {};
  std::string level_type = {};  ///< typeOfLevel, but "isobaric" for pressures in any unit
  double level = 0;             ///< a pressure is in Pa
  double start = 0;             ///< of the forecast
  double valid = 0;
  std::optional<Period> period = {};  ///< of a mean or a sum
  std::int64_t member = 0;            ///< of an ensemble
  bool from_ecmwf = false;
  std::string grid = {};  ///< equal for fields on the same points

  std::string where() const;
};

/// Leaves out the fields in which a key that `selection` names has another value.
std::vector<GribField> read_grib_fields(const std::filesystem::path& path,
                                        const Selection& selection);

/// The coefficients that a field on hybrid levels carries, if any.
Interfaces read_interfaces(const GribField& field);

/// In degrees, in the order of the values.
struct GribPoints {
  std::vector<double> lon;
  std::vector<double> lat;
  double west = 0;
};

/// Throws InputError, which tells how to convert the file, unless they lie in rows of latitude.
GribPoints read_points(const GribField& field);

/// With NaN for a missing value. Threads may call it.
std::vector<double> read_values(const GribField& field);

/// Makes a series of the fields called `name`, which may be in any order. If they lie on several
/// kinds of level, it takes the pressure or model levels where `aloft`, and otherwise the ground.
/// `interfaces` serve model levels that carry no coefficients.
LonLatSeries grib_series(std::span<const GribField> all, const std::string& name, bool aloft,
                         const Interfaces& interfaces);

}  // namespace seiche::transport
