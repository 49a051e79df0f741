// What a variable or an observation is, and how values in other units become its own.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/base/units.hpp"

namespace seiche {

struct Quantity {
  /// Families of CF standard names whose members stand for one another, or convert. Velocities
  /// follow the grid's axes.
  enum class Kind {
    other,
    temperature,  ///< of water
    salinity,
    sea_level,
    x_velocity,
    y_velocity,
    mixing_ratio  ///< specific humidity, and mass and mole fractions
  };
  enum class Temperature { unknown, in_situ, potential };

  /// By the first of a standard name, a variable's or a type's own name, and a long name that is
  /// known. Letter case does not matter.
  static Quantity named(std::string_view standard_name, std::string_view name,
                        std::string_view long_name = {}, std::string_view units = {});

  Kind kind = Kind::other;
  Temperature temperature = Temperature::unknown;
  std::string standard_name = {};  ///< empty if unknown
  std::string units = {};          ///< likewise
  double offset = 0;               ///< added to a stored value, it gives the quantity in `units`

  /// Itself, or if its kind is not known, with the kind that the name of an observation's type
  /// says.
  Quantity observed_as(std::string_view type) const;
  /// From values in the units `from`; nothing if they measure something else. Where units are not
  /// named they are taken to agree. Salinities labelled psu, ppt, 1e-3, g/kg or 1 are all near 35.
  std::optional<UnitConversion> conversion_from(std::string_view from) const;
};

/// The names, in lower case, under which forecast centres store a quantity of the atmosphere with
/// this CF standard name. The likeliest comes first. They may have the shell's wildcards.
std::vector<std::string_view> usual_names(std::string_view standard_name);

}  // namespace seiche
