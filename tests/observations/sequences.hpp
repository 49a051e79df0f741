// Small observation sequences that use all of the format.
#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <string>
#include <string_view>

namespace seiche::observations {

inline constexpr std::string_view two_observations = R"( obs_sequence
obs_type_definitions
 1
 7 RADAR
 num_copies: 2 num_qc: 1
 num_obs: 2 max_num_obs: 2
truth
NCEP observation
Data QC
 first: 2 last: 1
 OBS 1
 1.5 2.5D+00
 0
 2, 2*-1
obdef
loc3d
 3.141592653589793 0.0 50000.0 2
kind
 7
platform 1 2
external_FO 3 1
 2*4.0
 5.0
 60 2
 1.0-100
 OBS 2
 3.5
 -888888.0
 4
 -1 1 -1
obdef
loc3d
 0 0 0 -2
kind
 -12
 0 1
 0.25
)";

/// Two soundings at 90 degrees east, of which the first has a record of its own and two priors.
inline std::string binary_sequence(std::endian order, std::string_view type = "SONDE",
                                   std::string_view copy = "truth") {
  const auto bytes_of = [&](auto... numbers) {
    std::string bytes;
    const auto add = [&](auto number) {
      const std::size_t begin = bytes.size();
      bytes.append(reinterpret_cast<const char*>(&number), sizeof number);
      if (order != std::endian::native)
        std::reverse(bytes.begin() + static_cast<std::ptrdiff_t>(begin), bytes.end());
    };
    (add(numbers), ...);
    return bytes;
  };
  const auto padded = [](std::string_view name, std::size_t size) {
    return std::string(name).append(size - name.size(), ' ');
  };
  const std::string place = bytes_of(1.5707963267948966, 0.0, 850e2, 2);
  std::string file;
  for (const std::string& record :
       {std::string("obs_sequence"), std::string("obs_type_definitions"), bytes_of(1),
        bytes_of(5) + padded(type, 31), bytes_of(2, 1, 2, 2), padded("observations", 64),
        padded(copy, 64), padded("Data QC", 64), bytes_of(1, 2),
        // the first observation
        bytes_of(280.5), bytes_of(280.0), bytes_of(1.0), bytes_of(-1, 2, -1), place, bytes_of(5),
        bytes_of(77), bytes_of(2, -123), bytes_of(279.0, 281.0), bytes_of(60, 3), bytes_of(0.25),
        // the second
        bytes_of(270.5), bytes_of(270.0), bytes_of(0.0), bytes_of(1, -1, -1), place, bytes_of(5),
        bytes_of(90, 3), bytes_of(4.0)}) {
    const std::string size = bytes_of(static_cast<std::int32_t>(record.size()));
    file.append(size).append(record).append(size);
  }
  return file;
}

}  // namespace seiche::observations
