// An observation sequence as stored, before its numbers are given a meaning.
#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <numbers>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "modules/observations/observation.hpp"

namespace seiche::observations::detail {

/// The most copies, the most QC values, and the most precomputed priors of one observation.
inline constexpr std::size_t max_columns = 10'000;

inline constexpr double dart_missing = -888888;
inline constexpr double degrees_per_radian = 180 / std::numbers::pi;
inline constexpr std::array<std::pair<int, Vertical>, 6> vertical_codes{{
    {-2, Vertical::none},
    {-1, Vertical::surface},
    {1, Vertical::level},
    {2, Vertical::pressure},
    {3, Vertical::as_stored},
    {4, Vertical::scale_height},
}};

struct Record {
  std::vector<double> values;  ///< copies, then flags
  std::int64_t next = -1;
  std::array<double, 3> location{};
  std::int64_t vertical_code = -2;
  std::int64_t kind = 0;
  std::string metadata;
  std::vector<double> priors;
  double time = 0;
  double error_variance = 0;
};

struct Sequence {
  Geometry geometry = Geometry::sphere;
  std::map<std::int64_t, std::string> type_names;
  std::vector<std::string> copy_names;
  std::vector<std::string> flag_names;
  std::int64_t first = -1;
  std::vector<Record> records;  ///< the record of key k is at k - 1
};

/// These throw InputError; `name` begins its message.
Sequence parse_text(std::string_view text, std::string_view name);
Sequence parse_binary(std::string_view bytes, std::string_view name);

}  // namespace seiche::observations::detail
