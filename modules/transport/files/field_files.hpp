// The gridded files that one key of a run file names, in NetCDF or GRIB.
#pragma once

#include <map>
#include <memory>

#include "core/base/run_file.hpp"
#include "modules/transport/files/grib.hpp"
#include "modules/transport/files/netcdf_series.hpp"

namespace seiche::transport {

/// What a variable is.
struct Meaning {
  std::string standard_name = {};
  std::string units = {};  ///< that its values are to have; empty for those stored
  bool aloft = false;      ///< or else at the ground
};

/// A variable may be split among the files in time.
class FieldFiles {
 public:
  /// Reads the files' lists of variables, and the `select` and `model_levels` beside `key`. With
  /// room for a cache, in bytes, files stay open between reads.
  FieldFiles(const Section& section, const std::string& key, std::optional<double> room = {});

  const Section& section() const { return section_; }

  /// Throws InputError if no file has the variable, if its grids differ or if a time repeats.
  LonLatSeries read(const std::string& name, const Meaning& meaning) const;
  /// The variable that the files seem to mean, if any.
  std::optional<LonLatSeries> find(const Meaning& meaning) const;
  bool has(const std::string& name) const { return variables_.contains(name); }
  /// For messages.
  std::string variable_names() const;

  /// As to_field. The records that are read first stay in memory, as far as the room goes.
  GriddedField cached(LonLatSeries series, const Clock& clock) const;
  /// No more records will stay.
  void close_cache() const;
  double cached_bytes() const;

 private:
  struct Variable {
    std::string standard_name;
    std::vector<std::filesystem::path> netcdf_files;
    bool in_grib = false;
  };
  struct Cache;

  /// With `strict`, only the files count in which it is as far aloft as `meaning` says.
  std::optional<LonLatSeries> gather(const std::string& name, const Meaning& meaning,
                                     bool strict) const;

  Section section_;
  std::vector<std::filesystem::path> paths_;
  std::map<std::string, Variable> variables_;
  Interfaces interfaces_;
  std::vector<GribField> grib_fields_;
  std::shared_ptr<NetcdfReader> netcdf_;
  std::shared_ptr<Cache> cache_;
};

}  // namespace seiche::transport
