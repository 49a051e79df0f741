#pragma once

#include <filesystem>
#include <optional>

#include "core/base/unit_keys.hpp"
#include "modules/tomography/tomography.hpp"

namespace seiche::tomography {

/// Paths are empty where the run file names none.
struct Settings {
  std::filesystem::path matrix;
  std::filesystem::path data;
  std::filesystem::path travel_times;
  std::filesystem::path velocity_model;
  std::filesystem::path damping_matrix;
  std::filesystem::path data_weights;
  std::filesystem::path starting_model;
  /// With travel times; its picks and 1-D model are yet to be read.
  std::optional<TravelTimes> survey;
  Options options;
};

Settings read_settings(const Section& section);

/// Settings that the non-linear inversion has too. Arguments hold the defaults.
CellAxis read_axis(const Section& section, const UnitKey& unit, double most);
double read_vertical_smoothing(const Section& section);
double read_outlier_threshold(const Section& section);
Checkerboard read_checkerboard(const Section& section, Checkerboard board);
LsqrOptions read_lsqr_options(const Section& section, LsqrOptions options);

}  // namespace seiche::tomography
