// The files of a run with faults or plasticity. All functions are collective.
#pragma once

#include "modules/wave/files/output/paraview.hpp"
#include "modules/wave/files/settings.hpp"
#include "modules/wave/rupture_results.hpp"

namespace seiche::wave {

/// The fields of the faults' maps, and their values side by side, for a FieldSeries.
struct FaultMaps {
  explicit FaultMaps(const RuptureResults& rupture);

  std::vector<MeshField> fields;
  std::vector<float> values;
};

/// rupture.nc, fault.nc, and if wanted fault_receivers.nc and rupture.srf.
void write_rupture(Context& context, BackgroundWriter& writer, const Settings& settings,
                   const Problem& problem, const RuptureResults& rupture);

/// In version 2.0 of the Standard Rupture Format, with one point for each face that has slipped.
void write_srf(Context& context, const std::string& name, const Projection& geography,
               const KinematicRupture& rupture);

}  // namespace seiche::wave
