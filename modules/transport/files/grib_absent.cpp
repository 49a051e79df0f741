// Takes the place of grib_eccodes.cpp where there is no ecCodes.
#include "core/base/error.hpp"
#include "modules/transport/files/grib.hpp"

namespace seiche::transport {
namespace {

[[noreturn]] void refuse_grib(const std::filesystem::path& path) {
  throw InputError(
      "{}: this is GRIB, and Seiche was built without ecCodes; build it with, or run "
      "`grib_to_netcdf -o new.nc {}`",
      path, path);
}

}  // namespace

std::vector<GribField> read_grib_fields(const std::filesystem::path& path,
                                        const Selection& /*selection*/) {
  refuse_grib(path);
}
Interfaces read_interfaces(const GribField& field) { refuse_grib(field.path); }
GribPoints read_points(const GribField& field) { refuse_grib(field.path); }
std::vector<double> read_values(const GribField& field) { refuse_grib(field.path); }

}  // namespace seiche::transport
