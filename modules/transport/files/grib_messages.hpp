// Finds the fields in a GRIB file's bytes, so that threads can decode any of them at any time.
#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

namespace seiche::transport {

/// One field. A message of GRIB 2 may hold several that share sections, as NCEP's u and v do.
struct GribMessage {
  std::size_t offset = 0;                       ///< in the file
  std::string_view whole = {};                  ///< the message
  std::vector<std::string_view> sections = {};  ///< this field's, if the message has others

  /// The field as a message of its own, which it makes in `buffer` if need be.
  std::string_view bytes(std::string& buffer) const;
};

/// Whether a message begins near the start of the file.
bool is_grib(const std::filesystem::path& path);

/// Skips what lies between messages. Throws an InputError that begins with `where` for one that is
/// cut off or damaged.
std::vector<GribMessage> split_grib(std::string_view bytes, const std::string& where);

}  // namespace seiche::transport
