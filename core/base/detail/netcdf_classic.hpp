#pragma once

#include <filesystem>
#include <map>
#include <string>

namespace seiche::detail {

/// Sizes are doubles, which a damaged header cannot make wrap round.
struct ClassicLayout {
  struct Variable {
    double first_byte;
    double values;  ///< of one record, if it has records
  };
  std::map<std::string, Variable> variables;
  double record_bytes = 0;
  double end = 0;  ///< of the last value
};

/// From the header of a file in one of the classic formats.
ClassicLayout read_classic_layout(const std::filesystem::path& path);

/// Throws InputError if a file in one of NetCDF's classic formats (CDF-1, 2 or 5) ends before its
/// last value. The library reads zeros there, and does not tell where a variable begins.
/// Returns the number of bytes up to that end.
double require_whole_classic_file(const std::filesystem::path& path);

}  // namespace seiche::detail
