// Series from NetCDF files.
#pragma once

#include <map>
#include <memory>

#include "core/base/netcdf.hpp"
#include "modules/transport/files/lon_lat_series.hpp"
#include "modules/transport/files/model_levels.hpp"
#include "modules/transport/files/spare_buffers.hpp"

namespace seiche::transport {

/// What the series of some files share. It must belong to a shared_ptr, which their records keep.
class NetcdfReader : public std::enable_shared_from_this<NetcdfReader> {
 public:
  /// With `keep_open`, the latest file of each variable stays open, and with it the chunks that it
  /// has unpacked.
  NetcdfReader(Selection selection, bool keep_open)
      : selection_(std::move(selection)), keep_open_(keep_open) {}

  /// One file's records. `interfaces` serve levels that have only numbers, and may be empty.
  LonLatSeries series(const std::filesystem::path& path, const std::string& name,
                      const Interfaces& interfaces);

  SpareBuffers buffers;  ///< in which the series return their values

 private:
  std::shared_ptr<NcFile> open(const std::filesystem::path& path, const std::string& name);

  Selection selection_;
  bool keep_open_;
  // Variables of one file share its handle: HDF5 ignores the cache settings of a second.
  std::map<std::string, std::shared_ptr<NcFile>> files_;
};

}  // namespace seiche::transport
