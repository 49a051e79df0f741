// One variable of longitude-latitude files through time, whatever their format.
#pragma once

#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "core/base/units.hpp"
#include "modules/transport/problem.hpp"

namespace seiche::transport {

/// No time lies further from the start of the run, and no date from 1970: 30,000 years, in s.
inline constexpr double longest_time = 1e12;

/// In seconds.
struct Period {
  double begin;
  double end;

  double length() const { return end - begin; }
};

struct SeriesRecord {
  double seconds;                ///< as to_seconds counts in the series' calendar
  std::optional<Period> period;  ///< that it is a mean or a sum over, likewise
  std::filesystem::path file;
  /// (level, row, longitude), with NaN for a missing value. Any thread may call it.
  std::function<std::vector<double>(IndexRange levels, IndexRange rows)> read;
};

struct LonLatSeries {
  std::string name;
  std::string units = {};  ///< of the values that its records give
  std::string standard_name = {};
  LonLatGrid grid = {};
  /// Nothing if the files give no dates, which is allowed for a single record.
  std::optional<Calendar> calendar = {};
  bool aloft = false;          ///< it has levels, or lies on one that is not the ground
  bool from_ecmwf = false;     ///< whose sums over time follow rules that NetCDF files do not state
  bool shares_chunks = false;  ///< its records are compressed together, so best read in order
  std::vector<SeriesRecord> records = {};

  /// Appends another file's records. Throws InputError if its grid or units differ.
  void add(LonLatSeries part);
  /// Puts the records in order. Throws InputError if a time repeats.
  void sort();
  /// From now on the records give `conversion` of their values, which are then in `new_units`.
  void convert(UnitConversion conversion, const std::string& new_units);
  /// Throws InputError unless its own units convert.
  void convert_to(const std::string& new_units);
  /// Likewise they give only these of its levels.
  void keep_levels(const std::vector<Hybrid>& kept);

  int size() const { return static_cast<int>(records.size()); }
  /// In seconds of the run, with the date read in the clock's calendar.
  double time(int record, const Clock& clock) const;
  /// Likewise.
  std::optional<Period> period(int record, const Clock& clock) const;
  /// "file: variable 'name'", to begin a message.
  std::string where(int record = 0) const;
};

/// The series as the solver takes it.
GriddedField to_field(LonLatSeries series, const Clock& clock);

}  // namespace seiche::transport
