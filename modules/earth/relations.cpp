#include "modules/earth/relations.hpp"

#include <algorithm>
#include <array>
#include <tuple>

#include "core/base/error.hpp"

namespace seiche::earth {
namespace {

/// A polynomial in km/s or g/cm3, applied to SI values. Beyond the speeds that it was fitted to,
/// the result keeps its ratio to the speed.
double brocher_fit(const std::array<double, 6>& terms, double speed, double low, double high) {
  const double within = std::clamp(speed / 1000, low, high);
  double sum = 0;
  for (auto term = terms.rbegin(); term != terms.rend(); ++term) sum = sum * within + *term;
  return sum * speed / within;
}

double brocher_vp(double vs) {
  constexpr double in_water = 1500;
  if (vs == 0) return in_water;
  return brocher_fit({0.9409, 2.0947, -0.8206, 0.2683, -0.0251}, vs, 1e-9, 4.5);
}

double brocher_vs(double vp) {
  return brocher_fit({0.7858, -1.2344, 0.7949, -0.1238, 0.0064}, vp, 1.5, 8);
}

/// The Nafe-Drake curve.
double brocher_density(const Material& material) {
  constexpr double of_sea_water = 1025;
  if (material.is_fluid()) return of_sea_water;
  return brocher_fit({0, 1.6612, -0.4721, 0.0671, -0.0043, 0.000106}, std::max(material.vp, 1500.0),
                     1.5, 8.5);
}

}  // namespace

double p_wave_q(const Material& material, double qkappa) {
  if (material.is_fluid()) return qkappa;
  const double shear_share = 4 * material.vs * material.vs / (3 * material.vp * material.vp);
  return 1 / (shear_share / material.qs + (1 - shear_share) / qkappa);
}

Material completed(Material m, const Material& defaults, const Relations& relations) {
  for (const auto property :
       {&Material::vp, &Material::vs, &Material::density, &Material::qp, &Material::qs}) {
    if (std::isnan(m.*property)) m.*property = defaults.*property;
  }
  const double ratio = relations.vp_over_vs;
  if (relations.brocher_vs) m.vs = brocher_vs(m.vp);
  if (std::isnan(m.vs) && ratio > 0) m.vs = m.vp / ratio;
  if (m.vs > 0 && m.vs < relations.min_vs) {
    m.vp = std::max(m.vp, relations.min_vs * std::min(m.vp / m.vs, 2.0));
    m.vs = relations.min_vs;
  }
  if (relations.brocher_vp) m.vp = brocher_vp(m.vs);
  if (std::isnan(m.vp) && ratio > 0) m.vp = m.is_fluid() ? brocher_vp(0) : ratio * m.vs;
  if (relations.brocher_density) m.density = brocher_density(m);
  if (m.qp == Material::lossless && std::isfinite(relations.qkappa))
    m.qp = p_wave_q(m, relations.qkappa);
  return m;
}

void require_each_property_once(const Material& given, const Material& defaults,
                                const Relations& relations, const std::string& file,
                                const std::string& key) {
  bool ratio_left = relations.vp_over_vs > 0;
  for (const auto& [name, property, derived] :
       {std::tuple{"vp", &Material::vp, relations.brocher_vp},
        {"vs", &Material::vs, relations.brocher_vs},
        {"density", &Material::density, relations.brocher_density}}) {
    const bool in_file = !std::isnan(given.*property);
    const bool beside = derived || !std::isnan(defaults.*property);
    if (in_file && beside)
      throw InputError("{0}: the {2} has {1}; remove the {1} beside `{2}`", file, name, key);
    if (in_file || beside) continue;
    if (!ratio_left || property == &Material::density) {
      throw InputError(
          "{0}: the {2} has no {1}; add it, or beside `{2}` give one {1} for all places, or {1} = "
          "\"brocher\"",
          file, name, key);
    }
    ratio_left = false;
  }
  if (ratio_left)
    throw InputError("{}: both speeds are given; remove the vp_vs beside `{}`", file, key);
}

}  // namespace seiche::earth
