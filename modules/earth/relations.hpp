// What follows from the properties that a model gives.
#pragma once

#include <string>

#include "modules/earth/material.hpp"

namespace seiche::earth {

struct Relations {
  /// Which properties come from Brocher's fits for crustal rock (2005, Bull. Seism. Soc. Am. 95).
  bool brocher_vp = false;
  bool brocher_vs = false;
  bool brocher_density = false;
  /// If above zero, it gives either speed from the other.
  double vp_over_vs = 0;
  /// If finite, it gives qp where there is none.
  double qkappa = Material::lossless;
  /// In m/s. Slower rock gets this vs, and a vp that keeps its vp/vs, or 2 if that was higher.
  double min_vs = 0;
};

/// From the Q of shear and of bulk: 1/Qp = L/Qmu + (1 - L)/Qkappa, with L = 4 vs^2 / (3 vp^2).
double p_wave_q(const Material& material, double qkappa);

/// With what is Material::unknown in it taken from `defaults`, or else from the relations.
Material completed(Material material, const Material& defaults, const Relations& relations);

/// Refuses a model, of which `given` is any sample, if vp, vs or density would come from nowhere or
/// from two places. `key` is the setting that names the `file`.
void require_each_property_once(const Material& given, const Material& defaults,
                                const Relations& relations, const std::string& file,
                                const std::string& key);

}  // namespace seiche::earth
