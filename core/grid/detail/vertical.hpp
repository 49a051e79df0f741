// Finds the heights, depths and pressures of a variable's levels.
#pragma once

#include <string>

#include "core/grid/detail/catalogue.hpp"

namespace seiche::detail {

/// In m. A layer of a model whose layers vanish has done so if it is no thicker.
inline constexpr double vanished_thickness = 0.01;

/// One measure of levels, still on the points where the files hold its terms.
struct LevelMeasure {
  Field field = {};  ///< null if the files do not give it
  std::string standard_name = {};
  std::string units = "m";

  explicit operator bool() const { return field != nullptr; }
  bool positive_down() const { return standard_name != "altitude" && standard_name != "height"; }
};

struct FoundLevels {
  LevelMeasure length = {};
  LevelMeasure pressure = {};
  Field surface_pressure = {};  ///< that of a formula, in Pa
  /// Whether the vertical axis itself is the coordinate, and the above only come beside it.
  bool on_axis = false;
  std::string unknown = {};  ///< as Levels::unknown
};

FoundLevels find_levels(const Site& site);

/// Those of a parametric axis; neither measure if the axis is none. Throws InputError if the files
/// lack a term.
FoundLevels parametric_levels(const Site& site);

/// The sum of stored variables in `units`. Geopotentials and masses of sea water convert to metres.
Field sum_in(const Site& site, const std::vector<std::string>& names, std::string units);

/// From thicknesses, stored from the surface down, the depths of the layers'
/// centres or, with one more level, of their interfaces. NaN in a layer no thicker than `least`.
/// `shares` say how far down its layer each centre lies, if not half-way.
Field depths_from_thickness(const Field& thickness, std::size_t levels, double least,
                            const std::vector<double>& shares = {});

/// In m above sea level, at the cells' centres; null if the files do not give it.
Field find_ground(const Site& site);

/// The first variable of this standard name that reaches the site, with or without levels; null if
/// there is none. Its levels become the site's.
Field find_flat(const Site& site, const std::string& standard_name, const std::string& units);
Field find_layered(const Site& site, const std::string& standard_name, const std::string& units);

/// The curve C(s) of Song and Haidvogel (1994), which is CF's and ROMS's Vstretching 1, or
/// Shchepetkin's, which is Vstretching 4.
double stretching_at(double s, double theta_s, double theta_b, bool shchepetkin);

/// ROMS's Vtransform, for an axis of that standard name; 0 if the files do not tell.
int find_transform(const Catalogue& catalogue, const std::string& standard_name);

}  // namespace seiche::detail
