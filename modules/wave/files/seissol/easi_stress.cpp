// Stress that loads a well-oriented fault to a given share R of its breakdown stress drop (Ulrich
// and others 2019, Nature Communications 10, 1213).
#include <algorithm>
#include <cmath>

#include "core/base/error.hpp"
#include "core/base/host_loops.hpp"
#include "modules/earth/moment_tensor.hpp"
#include "modules/wave/files/seissol/easi.hpp"

namespace seiche::wave::seissol {
namespace {

/// Both components' arguments begin so.
enum StressArgument { mu_d, mu_s, cohesion, s2ratio, confining, load, first_own };
using StressArguments = std::array<double, first_own + 3>;

/// Between the greatest compression and the fault that fails first.
double optimal_angle(const StressArguments& given) { return pi / 4 - std::atan(given[mu_s]) / 2; }

/// The principal compressions, the greatest first, whose mean is the confining stress. On that
/// fault, the shear stress is R c + (mu_d + R (mu_s - mu_d)) times the normal stress.
Vec3 principal_stresses(const StressArguments& given, double r) {
  const double mean = std::abs(given[confining]);
  const double friction = std::lerp(given[mu_d], given[mu_s], r);
  const double offset = (2 * given[s2ratio] - 1) / 3;  // of the mean from Mohr's centre, in radii
  const double twice = 2 * optimal_angle(given);
  const double radius = (r * given[cohesion] + friction * mean) /
                        (std::sin(twice) + friction * (offset + std::cos(twice)));
  const double least = mean - (offset + 1) * radius;
  return {least + 2 * radius, least + 2 * radius * given[s2ratio], least};
}

/// With tension positive.
earth::Tensor tensor_of(const Vec3& compressions, const std::array<Vec3, 3>& axes) {
  earth::Tensor sum{};
  for (int a = 0; a < 3; ++a) {
    const earth::Tensor part = earth::symmetric_product(axes[a], axes[a], -compressions[a] / 2);
    for (int c = 0; c < 6; ++c) sum[c] += part[c];
  }
  return sum;
}

earth::Tensor optimal_stress(const StressArguments& given) {
  const earth::FaultAxes fault(given[first_own], given[first_own + 1], given[first_own + 2], {});
  const double cosine = std::cos(optimal_angle(given));
  const double sine = std::sin(optimal_angle(given));
  return tensor_of(principal_stresses(given, given[load]),
                   {cosine * fault.slip - sine * fault.normal, fault.across,
                    sine * fault.slip + cosine * fault.normal});
}

/// One principal stress is vertical, and all are scaled so that it is the confining one.
earth::Tensor andersonian_stress(const StressArguments& given) {
  const double azimuth = given[first_own] * pi / 180;
  const int vertical = given[first_own + 1] == 1 ? 0 : given[first_own + 1] == 2 ? 1 : 2;
  std::array<Vec3, 3> axes{Vec3{0, 0, 1}, Vec3{std::sin(azimuth), std::cos(azimuth), 0},
                           Vec3{std::cos(azimuth), -std::sin(azimuth), 0}};
  std::rotate(axes.begin(), axes.begin() + 1, axes.begin() + vertical + 1);
  const Vec3 stresses = principal_stresses(given, 1 / (1 + given[load]));
  const double scale = given[confining] == 0 ? 1 : std::abs(given[confining]) / stresses[vertical];
  return tensor_of(scale * stresses, axes);
}

/// Each of the `arguments` is a constant or an input.
void make_stress(const Names& arguments, earth::Tensor (*stress)(const StressArguments&),
                 const std::map<std::string, double>& constants, Component& component) {
  StressArguments fixed{};
  Names wanted = arguments;
  for (const auto& [name, value] : constants) {
    if (std::erase(wanted, name) == 0)
      throw InputError("{}: it has no constant '{}', but {}", component.where, name,
                       join(arguments));
    fixed[place_of(arguments, name)] = value;
  }
  if (!wanted.empty() && sorted(wanted) != component.inputs) {
    throw InputError("{}: beside its constants it needs {}, but gets {}", component.where,
                     join(wanted), join(component.inputs));
  }
  std::vector<std::size_t> places;
  for (const std::string& name : sorted(wanted)) places.push_back(place_of(arguments, name));
  component.outputs = {"b_xx", "b_xy", "b_xz", "b_yy", "b_yz", "b_zz"};
  component.map = [=](const Query& query) {
    std::vector<double> rows(6 * query.size());
    for_each_item_on_host(query.size(), [&](std::size_t row) {
      StressArguments given = fixed;
      for (std::size_t i = 0; i < places.size(); ++i)
        given[places[i]] = query.values[row * places.size() + i];
      const auto [xx, yy, zz, xy, yz, xz] = stress(given);
      std::ranges::copy(std::array{xx, xy, xz, yy, yz, zz}, &rows[6 * row]);
    });
    return rows;
  };
}

}  // namespace

void make_optimal_stress(const std::map<std::string, double>& constants, Component& component) {
  make_stress({"mu_d", "mu_s", "cohesion", "s2ratio", "effectiveConfiningStress", "R", "strike",
               "dip", "rake"},
              optimal_stress, constants, component);
}

void make_andersonian_stress(const std::map<std::string, double>& constants, Component& component) {
  make_stress({"mu_d", "mu_s", "cohesion", "s2ratio", "sig_zz", "S", "SH_max", "S_v"},
              andersonian_stress, constants, component);
}

}  // namespace seiche::wave::seissol
