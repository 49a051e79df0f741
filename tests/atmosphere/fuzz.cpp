#include "tests/support/fuzz.hpp"

#include <algorithm>
#include <cmath>
#include <stdexcept>

#include "modules/atmosphere/files/sounding_file.hpp"

namespace seiche::testing {
namespace {

void check_sounding(const std::filesystem::path& path) {
  const atmosphere::MeasuredSounding sounding = atmosphere::read_sounding_file(path, 1e5);
  for (const auto& profile : {sounding.theta, sounding.vapour, sounding.wind.u, sounding.wind.v}) {
    if (std::ranges::adjacent_find(profile.heights, std::greater_equal()) != profile.heights.end())
      throw std::logic_error("the heights do not rise");
    if (!std::ranges::all_of(profile.values, [](double value) { return std::isfinite(value); }))
      throw std::logic_error("a value is not finite");
  }
}

}  // namespace

std::vector<FuzzedParser> fuzzed_parsers() {
  return {
      {"input_sounding",
       {"1000 300 14\n0 300 14 -3 1\n500 301.5 9 4 2 ! top of the mixed layer\n9e3 330 0 20 0\n",
        "A title\n980,5;296;9\nz;theta;qv;u;v\n700;296,5;8;2;-3\n"},
       check_sounding},
      {"sounding.csv",
       {seed_from("examples/atmosphere/weisman_klemp.csv"),
        "z,T,RH,wind_speed,wind_direction\n900,9,,4,270\n500,12,80,NA,NA\n0,15,60,1,90\n",
        "   PRES   HGHT   TEMP   DWPT\n    hPa      m      C      C\n 1000.0     30\n"
        "  960.0    380   20.0   15.5\n  500.0   5700  -12.0\n"},
       check_sounding}};
}

}  // namespace seiche::testing
