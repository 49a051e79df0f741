#include "modules/atmosphere/files/sounding_file.hpp"

#include <cmath>

#include "core/base/error.hpp"

namespace seiche::atmosphere {

void detail::require_possible(const std::string& where, double theta, double vapour, double u,
                              double v) {
  const auto refuse = [&](std::string_view what, double value, std::string_view unit) {
    throw InputError("{}: {} is {:.6g} {}; check the order of the columns and their units", where,
                     what, value, unit);
  };
  if (theta < 150 || theta > 1e5) refuse("the potential temperature", theta, "K");
  if (vapour < 0 || vapour > 0.06) refuse("the vapour's mixing ratio", 1e3 * vapour, "g/kg");
  if (std::hypot(u, v) > 250) refuse("the wind's speed", std::hypot(u, v), "m/s");
}

MeasuredSounding read_sounding_file(const std::filesystem::path& path, double surface_pressure) {
  const TextFile file(path, MeasuredSounding::max_bytes);
  std::optional<MeasuredSounding> sounding = detail::read_input_sounding(path, file.text());
  if (!sounding) sounding = detail::read_sounding_table(path, surface_pressure);
  if (sounding->theta.heights.size() < 2) {
    throw InputError("{}: a sounding needs temperatures at two heights or more", path);
  }
  return *sounding;
}

Sounding extended_sounding(MeasuredSounding measured, double height, double pressure, double top) {
  constexpr int nodes = 200;
  constexpr double depth_below = 10e3;
  constexpr double vapour_scale = 2e3;
  HeightProfile& theta = measured.theta;
  HeightProfile& vapour = measured.vapour;
  const auto continue_upward = [&](HeightProfile& profile, double growth) {
    const double from = profile.heights.back();
    const double value = profile.values.back();
    for (int n = 1; n <= nodes && top > from + 1e-3; ++n) {
      const double rise = (top - from) * n / nodes;
      profile.add(from + rise, value * std::exp(growth * rise));
    }
  };

  // The pressure holds where the file has it, whatever is added below.
  const Sounding given(theta, vapour, height, pressure);
  const double first = theta.heights.front();
  const double last = theta.heights.back();
  continue_upward(theta, gravity / (heat_capacity * given.exner(last) * given.theta(last)));
  if (!vapour.heights.empty()) continue_upward(vapour, -1 / vapour_scale);
  const Sounding below({.surface_theta = theta.values.front()});
  theta.heights.insert(theta.heights.begin(), first - depth_below);
  theta.values.insert(theta.values.begin(), below.theta(-depth_below));
  return {theta, vapour, first, given.pressure(first)};
}

}  // namespace seiche::atmosphere
