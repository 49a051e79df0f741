#pragma once

#include "modules/tomography/files/settings.hpp"

namespace seiche::tomography {

/// Collective. Reads the files that the settings name.
Problem read_problem(const Communicator& comm, const Settings& settings);

/// Fills in the picks and the 1-D model, whose vp or vs serves as the picks' phase says. The
/// survey's grid gives the geometry, and the scale by which lengths without a unit are judged. For
/// a checkerboard the picks need no times. It takes only this one of so many parts of them.
void read_survey(const std::filesystem::path& picks_file, const std::filesystem::path& model_file,
                 TravelTimes& survey, int part = 0, int parts = 1);

}  // namespace seiche::tomography
