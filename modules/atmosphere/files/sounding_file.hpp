// Soundings from text files: tables with a header, and the `input_sounding` of WRF and CM1.
#pragma once

#include <filesystem>
#include <optional>

#include "core/base/text.hpp"
#include "modules/atmosphere/sounding.hpp"

namespace seiche::atmosphere {

/// What a file gives, at its own heights. Any profile but theta may be empty.
struct MeasuredSounding {
  static constexpr std::uint64_t max_bytes = 16 << 20;

  HeightProfile theta;   ///< K
  HeightProfile vapour;  ///< Mixing ratio, kg/kg
  WindProfile wind;
  std::optional<double> pressure;  ///< At theta's first node, in Pa
};

/// `surface_pressure`, at the height 0, serves a table without pressures.
MeasuredSounding read_sounding_file(const std::filesystem::path& path, double surface_pressure);

/// Carries it on, below with a buoyancy frequency of 0.01/s, and isothermally up to `top`. Above
/// its last value, the vapour falls by a factor of e in 2 km. `pressure` is that at `height`.
Sounding extended_sounding(MeasuredSounding measured, double height, double pressure, double top);

namespace detail {

inline constexpr std::string_view separators = " ;\t|,";

/// Nothing unless the text's first row of numbers has three, and the next has more.
std::optional<MeasuredSounding> read_input_sounding(const std::filesystem::path& path,
                                                    std::string_view text);
/// Whether the line names a height, and a temperature of either kind.
bool is_sounding_header(std::string_view line);
MeasuredSounding read_sounding_table(const std::filesystem::path& path, double surface_pressure);

/// Throws an InputError, which begins with `where`, for values that no air has. NaN passes.
void require_possible(const std::string& where, double theta, double vapour, double u, double v);

}  // namespace detail
}  // namespace seiche::atmosphere
