#include "core/grid/quantity.hpp"

#include <array>
#include <utility>

#include "core/base/text.hpp"

namespace seiche {
namespace {

using Kind = Quantity::Kind;

/// The first kind whose patterns fit the name, which is in lower case.
Kind kind_named(const std::string& name) {
  static constexpr std::array<std::pair<Kind, std::string_view>, 7> known{{
      {Kind::mixing_ratio,
       "*specific?humidity *mixing?ratio mass_fraction_* mole_fraction_* q qv qvapor hus huss shum "
       "sphum"},
      {Kind::other, "air_*"},
      {Kind::temperature, "*temperature t temp theta thetao votemper sst"},
      {Kind::salinity, "*salinity s salt psal so vosaline sss"},
      {Kind::sea_level, "*sea_surface_height* sea_level ssh zos sossheig eta zeta sla adt"},
      {Kind::x_velocity, "u uo vozocrtx sea_water_x_velocity eastward_sea_water_velocity"},
      {Kind::y_velocity, "v vo vomecrty sea_water_y_velocity northward_sea_water_velocity"},
  }};
  for (const auto& [kind, patterns] : known) {
    if (matches(name, patterns)) return kind;
  }
  return Kind::other;
}

Quantity::Temperature temperature_named(const std::string& name) {
  if (matches(name, "*potential*")) return Quantity::Temperature::potential;
  return matches(name, "*situ* sea_water_temperature") ? Quantity::Temperature::in_situ
                                                       : Quantity::Temperature::unknown;
}

bool is_label_among(std::string_view units, std::string_view patterns) {
  return matches(to_lower(trim(units)), patterns);
}

/// Labels that only a salinity has.
bool is_salinity_label(std::string_view units) {
  return is_label_among(units, "psu pss* practical* 1e-3 0.001");
}

/// The parts in a thousand that a salinity of one of these units is.
std::optional<double> parts_per_thousand(std::string_view units) {
  if (is_salinity_label(units) || is_label_among(units, "1 ppt unitless none -")) return 1;
  const auto conversion = find_conversion(units, "1e-3");
  return conversion ? std::optional(conversion->scale) : std::nullopt;
}

/// Both are pure numbers to UDUNITS, but a molar mass lies between kg/kg and ppbv.
bool are_mass_and_mole_ratio(std::string_view one, std::string_view other) {
  return is_label_among(one, "*g?kg* *g?g*") &&
         is_label_among(other, "ppmv ppbv pptv *mol?mol* *mole?mole*");
}

}  // namespace

std::vector<std::string_view> usual_names(std::string_view standard_name) {
  static constexpr std::array<std::pair<std::string_view, std::string_view>, 9> known{{
      {"eastward_wind",
       "u ua uwnd ugrd eastward_wind u_wind u_component_of_wind u-component_of_wind_isobaric "
       "ugrd_p0_l100_* u*_gds*_isbl*"},
      {"northward_wind",
       "v va vwnd vgrd northward_wind v_wind v_component_of_wind v-component_of_wind_isobaric "
       "vgrd_p0_l100_* v*_gds*_isbl*"},
      {"surface_air_pressure",
       "ps sp aps lnsp psfc pres surface_pressure surface_air_pressure pressure_surface "
       "pres_surface pres_p0_l1_* pres_gds*_sfc*"},
      {"air_temperature",
       "t ta air tmp temp temperature temperature_isobaric tmp_p0_l100_* tmp_gds*_isbl*"},
      {"atmosphere_boundary_layer_thickness",
       "blh hpbl pblh zmla bldep hpbl_* *boundary_layer_height*"},
      {"surface_altitude",
       "orog phis z zs zsfc hgt hgt_surface geopotential_height_surface geopotential_at_surface"},
      {"precipitation_flux",
       "tp prectot prect pr avg_tprate mtpr tprate prate apcp apcp_* prate_* precip "
       "total_precipitation* precipitation_rate* precipitation"},
      {"convective_precipitation_flux", "cp precc preccon aprc"},
      {"stratiform_precipitation_flux", "lsp precl preclsc aprl"},
  }};
  std::vector<std::string_view> names;
  for (auto [meaning, rest] : known) {
    while (meaning == standard_name && !rest.empty()) names.push_back(take_word(rest));
  }
  return names;
}

Quantity Quantity::named(std::string_view standard_name, std::string_view name,
                         std::string_view long_name, std::string_view units) {
  Quantity quantity{.standard_name = std::string(trim(standard_name)),
                    .units = std::string(trim(units))};
  for (const std::string_view given : {standard_name, name, long_name}) {
    const std::string lower = to_lower(trim(given));
    if (quantity.temperature == Temperature::unknown)
      quantity.temperature = temperature_named(lower);
    const Kind kind = kind_named(lower);
    // Too many long names end in "temperature" for that to mean the water's.
    const bool vague = given.data() == long_name.data() && kind == Kind::temperature;
    if (quantity.kind == Kind::other && !vague) quantity.kind = kind;
  }
  return quantity;
}

Quantity Quantity::observed_as(std::string_view type) const {
  Quantity known = *this;
  if (kind == Kind::other) known.kind = kind_named(to_lower(type));
  return known;
}

std::optional<UnitConversion> Quantity::conversion_from(std::string_view from) const {
  const std::string_view to = units;
  if (trim(from).empty() || from == to) return UnitConversion{};
  if (kind == Kind::salinity ||
      (kind == Kind::other && (is_salinity_label(from) || is_salinity_label(to)))) {
    // Models label their salinity in every way, but only in kg/kg is it far from 35.
    const auto given = parts_per_thousand(from);
    const auto own = parts_per_thousand(to);
    if (!given || (!own && kind != Kind::salinity && !to.empty())) return std::nullopt;
    return UnitConversion{*given / own.value_or(1)};
  }
  if (to.empty()) return UnitConversion{};
  if (are_mass_and_mole_ratio(from, to) || are_mass_and_mole_ratio(to, from)) return std::nullopt;
  // To a chemist, ppt is parts in a trillion.
  const auto spelled = [&](std::string_view text) {
    return kind == Kind::mixing_ratio && is_label_among(text, "ppt") ? "1e-12" : text;
  };
  return find_conversion(spelled(from), spelled(to));
}

}  // namespace seiche
