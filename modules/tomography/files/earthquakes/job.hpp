// The non-linear inversion as a run file gives it.
#pragma once

#include "core/geometry/projection.hpp"
#include "core/parallel/context.hpp"
#include "modules/earth/files/bulletins.hpp"
#include "modules/tomography/earthquakes.hpp"

namespace seiche::tomography {

inline constexpr const char* events_file = "events.csv";
inline constexpr const char* stations_file = "stations.csv";
inline constexpr const char* residuals_file = "residuals.csv";

struct EarthquakeSettings {
  earth::BulletinFiles files;
  std::filesystem::path stations;  ///< empty if the picks place them
  std::filesystem::path velocity_model;
  bool fixed_events = false;
  /// Absent unless the run file gives one.
  Projection projection;
  /// Of the grid: longitudes and latitudes, which become the options' extents on the map.
  std::optional<std::array<Interval, 2>> degrees;
  InversionOptions options;
};

/// What has been read. The network's stations are those that the picks name and the list holds.
struct EarthquakeJob {
  earth::Bulletin bulletin;
  std::vector<std::int32_t> station_of_label;  ///< -1 for one that the list lacks
  std::vector<std::string> station_names;
  std::vector<Vec3> stations;
  Projection projection;  ///< absent if places are in metres
  InversionOptions options;
};

/// Whether the run file asks for more than one linear step on a given grid of cells.
bool is_earthquake_run(const Section& section);

void run_earthquakes(Context& context);
void check_earthquakes(Context& context);

/// All three are collective.
std::pair<EarthquakeJob, Network> read_job(Context& context, const EarthquakeSettings& settings);
void write_model(Context& context, const EarthquakeJob& job, const Tomogram& found);
void write_tables(Context& context, const EarthquakeJob& job, const Tomogram& found);

}  // namespace seiche::tomography
