// The parametric vertical coordinates of CF's appendix D, also where models leave out the
// attributes that name them.
#include <algorithm>
#include <cmath>

#include "core/base/error.hpp"
#include "core/base/text.hpp"
#include "core/grid/detail/vertical.hpp"
#include "core/grid/level_formulas.hpp"

namespace seiche::detail {
namespace {

/// The terms of one axis's formula. Each is the variable that formula_terms names, or else the
/// first of the `usual` variables or global attributes that the files have.
class Terms {
 public:
  Terms(const Site& site, FormulaTerms named) : site_(&site), named_(std::move(named)) {}

  bool names(const std::string& term) const { return named_.contains(term); }

  /// Null if there is none.
  Field find(const std::string& term, std::string_view usual, const std::string& units = "") const {
    for (const std::string& name : candidates(term, usual)) {
      const auto stored = site_->file.find_variable(name);
      const GridAxis& axis = site_->variable.z();
      if (stored && stored->size() > 1) {
        return stored->dimensions().size() == 1 && stored->dimensions()[0].name == axis.name
                   ? profile(name, read_level_coefficients(*stored, axis, ""))
                   : fitting(site_->term(name, units));
      }
      std::vector<double> numbers = site_->catalogue.numbers(name);
      if (!numbers.empty()) return fitting(profile(name, std::move(numbers)));
    }
    return nullptr;
  }

  Field get(const std::string& term, std::string_view usual, const std::string& units = "") const {
    if (Field field = find(term, usual, units)) return field;
    fail(formatted("'{}'", candidates(term, usual.empty() ? term : usual)[0]));
  }

  [[noreturn]] void fail(const std::string& missing) const {
    throw InputError(
        "{}: its levels along '{}' are dimensionless, hybrid or terrain-following, and their "
        "formula needs {}; add that to the file or a grid file, or name the levels' heights, "
        "depths "
        "or pressures as `levels` in [variables.{}]",
        site_->variable.variable().where(), site_->variable.z().name, missing,
        site_->variable.variable().name());
  }

 private:
  std::vector<std::string> candidates(const std::string& term, std::string_view usual) const {
    std::vector<std::string> names = split_list(usual);
    if (named_.contains(term)) names.insert(names.begin(), named_.at(term));
    return names;
  }

  Field fitting(const Field& field) const {
    if (field->shape.levels > 1 && field->shape.levels != site_->shape.levels)
      fail(formatted("'{}' on these {} levels", field->name, site_->shape.levels));
    return field;
  }

  const Site* site_;
  FormulaTerms named_;
};

/// One level of one column. Lengths are in m.
struct OceanTerms {
  double s;  ///< from -1 at the floor to 0
  double stretching;
  double eta;
  double floor;
  double critical;
};

/// Each gives the depth below the moving surface, eta - z.
double ocean_sigma(const OceanTerms& at) { return -at.s * (at.floor + at.eta); }

double ocean_s(const OceanTerms& at) {
  return -(at.eta + at.critical) * at.s - (at.floor - at.critical) * at.stretching;
}

double ocean_s_g1(const OceanTerms& at) {
  const double at_rest = at.critical * at.s + (at.floor - at.critical) * at.stretching;
  return -at_rest * (1 + at.eta / at.floor);
}

double ocean_s_g2(const OceanTerms& at) {
  return -(at.eta + at.floor) * (at.critical * at.s + at.floor * at.stretching) /
         (at.critical + at.floor);
}

/// With the height of a z level in `stretching`, where `s` is missing.
double ocean_sigma_z(const OceanTerms& at) {
  if (std::isnan(at.s)) return at.eta + std::abs(at.stretching);
  return -at.s * (std::min(at.critical, at.floor) + at.eta);
}

/// For files that give only its parameters.
Field computed_stretching(const Field& s, const Terms& terms, bool shchepetkin) {
  return combine("the stretching", s->shape.levels,
                 {s, terms.get("a", "theta_s"), terms.get("b", "theta_b")},
                 [shchepetkin](Inputs in, Output out) {
                   for (std::size_t k = 0; k < out.levels; ++k)
                     out[k] = stretching_at(in[0][k], in[1][0], in[2][0], shchepetkin);
                 });
}

/// UCLA's ROMS leaves out s, which is evenly spaced.
Field even_levels(std::size_t levels, bool interfaces) {
  std::vector<double> s(levels);
  for (std::size_t k = 0; k < levels; ++k) {
    s[k] = (static_cast<double>(k) + (interfaces ? 0 : 0.5)) /
               static_cast<double>(levels - (interfaces ? 1 : 0)) -
           1;
  }
  return profile("even s", std::move(s));
}

Field ocean_depths(const Site& site, const Terms& terms, const std::string& kind) {
  const std::string& axis = site.variable.z().name;
  const bool interfaces = axis == "s_w";
  const Field zero = profile("0", {0});
  Field s;
  Field stretching = zero;
  Field critical = zero;
  auto* formula = &ocean_sigma;
  if (terms.names("zlev")) {
    formula = &ocean_sigma_z;
    const Field last = terms.find("nsigma", "");
    s = terms.get("sigma", "");
    if (last) {
      s = combine("sigma", site.shape.levels, {s, last}, [](Inputs in, Output out) {
        for (std::size_t k = 0; k < out.levels; ++k)
          out[k] = static_cast<double>(k) < in[1][0] ? in[0][k] : std::nan("");
      });
    }
    stretching = terms.get("zlev", "", "m");
    critical = terms.get("depth_c", "", "m");
  } else if (matches(kind, "ocean_sigma*") || matches(axis, "siglay siglev")) {
    s = terms.get("sigma", axis);
  } else {
    const std::string curves = interfaces ? "Cs_w" : "Cs_r Cs_rho";
    stretching = terms.find("c", curves);
    s = terms.find("s", axis + (interfaces ? " sc_w" : " sc_r"));
    if (!s) s = stretching ? even_levels(site.shape.levels, interfaces) : terms.get("s", axis);
    const bool original = terms.names("a") && site.catalogue.numbers("Vtransform").empty();
    const std::vector<double> function = site.catalogue.numbers("Vstretching");
    const bool shchepetkin = function == std::vector{4.0};
    if (!stretching && (original || shchepetkin || function == std::vector{1.0}))
      stretching = computed_stretching(s, terms, shchepetkin);
    if (!stretching) stretching = terms.get("c", curves);
    critical = terms.get("depth_c", "hc", "m");
    const int transform = original ? 1 : find_transform(site.catalogue, kind);
    if (transform == 0) terms.fail("a 'Vtransform' of 1 or 2");
    formula = transform == 1 ? &ocean_s_g1 : &ocean_s_g2;
    if (original) formula = &ocean_s;
  }
  const Field floor = terms.get("depth", "h", "m");
  const Field eta = terms.find("eta", "zeta", "m");
  return combine(formatted("{} with {}{}", axis, floor->name, eta ? " and " + eta->name : ""),
                 site.shape.levels, {s, stretching, eta ? eta : zero, floor, critical},
                 [formula](Inputs in, Output out) {
                   for (std::size_t k = 0; k < out.levels; ++k)
                     out[k] = formula({in[0][k], in[1][k], in[2][0], in[3][0], in[4][0]});
                 });
}

Field hybrid_heights(const Site& site, const Terms& terms) {
  const Field ground = terms.names("orog") ? terms.find("orog", "", "m") : nullptr;
  return combine(formatted("the hybrid heights of {}", site.variable.z().name), site.shape.levels,
                 {terms.get("a", "", "m"), terms.get("b", ""),
                  ground ? ground : terms.get("orog", "orog surface_altitude", "m")},
                 [](Inputs in, Output out) {
                   for (std::size_t k = 0; k < out.levels; ++k)
                     out[k] = in[0][k] + in[1][k] * in[2][0];
                 });
}

/// Levels of dry air's pressure, as CAM-SE's, plus the weight of the vapour above each. `humidity`
/// is a mixing ratio.
Field with_vapour(const Field& dry, const Field& humidity) {
  return combine(formatted("{} and {}", dry->name, humidity->name), dry->shape.levels,
                 {dry, humidity}, [](Inputs in, Output out) {
                   const bool top_first = in[0][0] < in[0][out.levels - 1];
                   double weight = 0;
                   for (std::size_t n = 0, above = 0; n < out.levels; ++n) {
                     const std::size_t k = top_first ? n : out.levels - 1 - n;
                     const double q = n > 0 ? (in[1][k] + in[1][above]) / 2 : 0;
                     weight += q * (in[0][k] - in[0][above]);
                     out[k] = in[0][k] + weight;
                     above = k;
                   }
                 });
}

FoundLevels hybrid_pressures(const Site& site, const Terms& terms,
                             const std::vector<Hybrid>& levels) {
  Field surface = terms.find("ps", "", "Pa");
  if (!surface) surface = find_flat(site, "surface_air_pressure", "Pa");
  if (!surface) surface = terms.find("", "PSDRY lnsp", "Pa");
  if (!surface) surface = terms.get("ps", "PS");
  if (surface->name == "lnsp")
    surface = combine("exp(lnsp)", 1, {surface},
                      [](Inputs in, Output out) { out[0] = std::exp(in[0][0]); });
  const Field pressures = combine(formatted("{} with {}", site.variable.z().name, surface->name),
                                  levels.size(), {surface}, [levels](Inputs in, Output out) {
                                    for (std::size_t k = 0; k < out.levels; ++k)
                                      out[k] = levels[k].at(in[0][0]);
                                  });
  const Field humidity =
      surface->name == "PSDRY" ? find_layered(site, "humidity_mixing_ratio", "kg kg-1") : nullptr;
  if (!humidity) return {.pressure = {pressures}, .surface_pressure = surface};
  const Field moist = with_vapour(pressures, humidity);
  const auto add_vapour = [](Inputs in, Output out) {
    const std::size_t last = in[1].levels - 1;
    out[0] = in[0][0] + std::max(in[2][0] - in[1][0], in[2][last] - in[1][last]);
  };
  return {
      .pressure = {moist},
      .surface_pressure = combine("PSDRY and vapour", 1, {surface, pressures, moist}, add_vapour)};
}

}  // namespace

// Versions from before that variable have only the first, but for CROCO's and UCLA's, which say
// otherwise in their global attributes.
double stretching_at(double s, double theta_s, double theta_b, bool shchepetkin) {
  const double a = std::max(theta_s, 1e-4);
  const double b = theta_b;
  if (shchepetkin) {
    const double upper = (1 - std::cosh(a * s)) / (std::cosh(a) - 1);
    return b > 0 ? -std::expm1(b * upper) / std::expm1(-b) : upper;
  }
  return (1 - b) * std::sinh(a * s) / std::sinh(a) +
         b * (std::tanh(a * (s + 0.5)) / std::tanh(a / 2) - 1) / 2;
}

int find_transform(const Catalogue& catalogue, const std::string& standard_name) {
  if (const auto stated = catalogue.numbers("Vtransform"); !stated.empty())
    return stated[0] == 1 || stated[0] == 2 ? static_cast<int>(stated[0]) : 0;
  if (matches(standard_name, "*_g1 *_g2")) return standard_name.back() - '0';
  if (matches(catalogue.text("VertCoordType"), "NEW SM09")) return 2;
  if (!catalogue.numbers("Tcline").empty() || catalogue.file().knows("tcline")) return 1;
  return !catalogue.numbers("theta_s").empty() && !catalogue.file().knows("theta_s") ? 2 : 0;
}

FoundLevels parametric_levels(const Site& site) {
  const GridAxis& axis = site.variable.z();
  const auto coordinate = site.file.find_variable(axis.path);
  const std::string kind = coordinate ? attribute_of(*coordinate, "standard_name") : "";
  const bool stated = coordinate && !attribute_of(*coordinate, "formula_terms").empty();
  const NcFile& file = site.file.holder(stated ? axis.path : "hyam");
  const FormulaTerms named =
      stated || !measures(axis.units, "m") ? find_formula_terms(file, axis) : FormulaTerms{};
  const Terms terms(site, named);

  if (matches(kind, "ocean_s*") || matches(axis.name, "s_rho s_w siglay siglev") ||
      (terms.names("depth") && !terms.names("z1"))) {
    return {.length = {ocean_depths(site, terms, terms.names("sigma") ? "ocean_sigma" : kind),
                       "depth"}};
  }
  if (terms.names("orog") || kind == "atmosphere_hybrid_height_coordinate")
    return {.length = {hybrid_heights(site, terms), "altitude"}};
  if (gives_pressures(named)) {
    for (const auto& [term, name] : named) {
      if (term != "p0" && term != "ps" && !site.file.knows(name)) terms.fail("'" + name + "'");
    }
    const NcFile& holder = site.file.holder(named.at(named.contains("b") ? "b" : "sigma"));
    return hybrid_pressures(site, terms, read_hybrid_levels(holder, axis, named));
  }
  if (stated ||
      (coordinate && matches(to_lower(attribute_of(*coordinate, "long_name")), "hybrid*")))
    terms.fail("terms that Seiche knows, such as hyam, hybm and PS");
  return {};
}

}  // namespace seiche::detail
