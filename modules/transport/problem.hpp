// What to transport, and on which winds. Times are seconds from the start of the run.
//
// Every rank must give the same problem. Callbacks may be called more than once for the same value,
// on any rank, and must then return the same. They must not communicate.
#pragma once

#include <algorithm>
#include <functional>
#include <limits>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "core/base/calendar.hpp"
#include "core/base/index.hpp"
#include "core/geometry/sphere.hpp"
#include "core/grid/levels.hpp"
#include "modules/transport/method/method.hpp"
#include "modules/transport/method/output_grid.hpp"
#include "modules/transport/method/test_cases.hpp"

namespace seiche::transport {

inline constexpr int max_tracers = 2000;
inline constexpr double max_records = 1e6;  ///< of an input or the output

struct LonLatGrid {
  std::vector<double> lon;  ///< degrees, ascending
  std::vector<double> lat;  ///< likewise
  /// Their pressures, from the top down; none for a field that is the same at all heights.
  std::vector<Hybrid> levels = {};

  IndexRange all_rows() const { return {0, std::ssize(lat)}; }
  IndexRange all_levels() const { return {0, std::max<GlobalIndex>(std::ssize(levels), 1)}; }
  GlobalIndex points() const { return all_levels().size() * all_rows().size() * std::ssize(lon); }
};

/// Values on a longitude-latitude grid, which a callback supplies record by record.
struct GriddedField {
  LonLatGrid grid;
  /// Of the records, ascending. Without any, one record holds at all times.
  std::vector<double> times = {};
  /// Returns (level, row, longitude). A rank asks only for the rows around its nodes.
  std::function<std::vector<double>(int record, IndexRange levels, IndexRange rows)> read;
  /// Begins the messages about a record.
  std::function<std::string(int record)> where = {};
  /// Above 0, `read` may be called from other threads, and by several at once. They then work on up
  /// to this many records, ahead of their use.
  int records_at_once = 0;
  /// Gets back what `read` has returned, once that has served, and may use its memory again.
  std::function<void(std::vector<double>)> give_back = [](std::vector<double> /*values*/) {};

  int records() const { return std::max(static_cast<int>(times.size()), 1); }
};

/// All fields cover the eastward wind's region, and have a record at each of its times. Those cover
/// the run without a gap, unless there is one, which makes the winds steady. Winds may be NaN under
/// the ground.
struct GriddedWinds {
  GriddedField eastward;                                                    ///< m/s
  GriddedField northward;                                                   ///< on the same grid
  std::variant<double, GriddedField> surface_pressure = standard_pressure;  ///< Pa
  bool logarithmic_pressure = false;  ///< that field holds ln(p / Pa), as ECMWF's do
  /// Adds layers where pressure levels are over about 40 hPa apart. A run file's default is true.
  bool refine_levels = false;
  /// The lowest layers take what mountains add to the pressure fixer, and not the whole column.
  bool balance_at_ground = true;
};

/// In m/s.
struct Wind {
  double eastward = 0;
  double northward = 0;
};

/// Winds that are evaluated at the nodes, at every multiple of `interval`.
struct WindFunction {
  std::function<Wind(const LonLat& place, double pressure, double time)> velocity;
  /// In Pa; without it, standard_pressure.
  std::function<double(const LonLat& place, double time)> surface_pressure = {};
  std::vector<Hybrid> levels = {};  ///< as a grid's
  double interval = 3600;
};

/// With records or a function, the model has a layer around each level, and mass fluxes are linear
/// in time between the records.
using Winds = std::variant<TestFlow, GriddedWinds, WindFunction>;

struct Tracer {
  std::string name;
  double decay_rate = 0;  ///< 1/s
  /// The mixing ratio, in kg/kg. A field covers the winds; of several records, that of time 0 is
  /// taken.
  std::variant<double, Shape, GriddedField> initial = 0.0;
  double field_scale = 1;  ///< turns the values of such a field into kg/kg

  /// Particles settle as spheres of this diameter in m and density in kg/m³,
  double diameter = 0;
  double density = 0;
  double settling_velocity = 0;  ///< or else at this speed, in m/s
  /// m/s. The ground takes this times the lowest layer's concentration, beside what settles.
  double deposition_velocity = 0;
  /// Precipitation of P mm/h washes out `scavenging` P^`scavenging_exponent` of it in a second.
  double scavenging = 0;
  double scavenging_exponent = 0.8;

  bool settles() const { return diameter > 0 || settling_velocity > 0; }
  bool is_deposited() const { return settles() || deposition_velocity > 0 || scavenging > 0; }
};

/// In m.
struct HeightRange {
  double bottom = 0;
  double top = 0;
};

struct Emission {
  static constexpr double underground = 1e9;  ///< Pa

  int tracer = 0;
  double start = -std::numeric_limits<double>::infinity();
  double end = std::numeric_limits<double>::infinity();
  /// It is spread evenly in pressure between these, in Pa. What falls below the ground enters the
  /// lowest layer.
  double top = underground;
  double bottom = underground;
  std::optional<HeightRange> above_ground = {};  ///< takes their place
  /// Either a point and its rate in kg/s,
  LonLat place = {};
  double rate = 0;
  /// or the mean fluxes in the cells of a grid, in kg/m²/s. Each record holds until the next.
  std::optional<GriddedField> flux = {};
  std::string where = {};  ///< begins the messages about it
};

/// A constant, or records that are interpolated in time.
using WeatherField = std::variant<double, GriddedField>;

/// Turbulent mixing in the vertical, with the larger of two diffusivities.
struct Mixing {
  /// In m above the ground. Below it, K = 0.4 z (h - z)² / (h turnover_time).
  std::optional<WeatherField> boundary_layer_height = {};
  double turnover_time = 1200;  ///< s
  /// In m²/s: one for all heights, or one at each of `heights`, and none above the last.
  std::vector<double> diffusivities = {};
  std::vector<double> heights = {};  ///< m above the ground, ascending

  bool is_on() const { return boundary_layer_height || !diffusivities.empty(); }
};

struct Station {
  std::string name;
  LonLat place;
  double height = 0;  ///< m above the ground
};

/// Stands for the mean concentration at a site during some time. Its tracer gives the decay and the
/// deposition, and in the backward run holds how much that mean rises for each kg emitted, in 1/m³.
struct Receptor {
  Station site;
  int tracer = 0;
  double start = 0;
  double end = 0;
};

/// Places the seconds of a run in a calendar.
struct Clock {
  double start = 0;  ///< as to_seconds counts
  Calendar calendar = Calendar::standard;

  std::string date(double time) const { return to_string(to_date(start + time, calendar)); }
};

/// What is left out of the optional values, Seiche chooses.
struct Problem {
  double duration = 0;
  int ne = 0;  ///< elements along an edge of the cube; points are 30° / ne apart
  Winds winds = {};
  std::vector<Tracer> tracers = {};
  std::vector<Emission> emissions = {};

  Mixing mixing = {};
  std::optional<WeatherField> temperature = {};  ///< K; without it, the standard atmosphere's
  /// In kg/m²/s. Each record holds until the next.
  std::optional<WeatherField> precipitation = {};
  double cloud_top = 6000;  ///< m above the ground; precipitation scavenges below it
  /// With any, the run goes from the end back to the start, and has no other sources.
  std::vector<Receptor> receptors = {};

  SchemeKind scheme = SchemeKind::eulerian;
  bool limited = true;
  std::optional<double> time_step = {};       ///< the longest
  std::optional<double> hyperviscosity = {};  ///< m⁴/s; Eulerian only
  /// Where both are left out, they follow the fastest wind between each two records, and records of
  /// the winds and the weather are read only as their time comes. A run file's default is true.
  bool follow_winds = false;

  double output_interval = seconds_per_day;      ///< steps end on its multiples
  std::optional<double> output_resolution = {};  ///< degrees
  std::optional<Region> output_region = {};      ///< by default, all that the winds cover
  Clock clock = {};                              ///< gives messages their dates

  bool concentrations = false;     ///< whether the air's density will be asked for
  std::vector<int> averaged = {};  ///< the tracers to keep time means of
  std::vector<Station> stations = {};
  double station_interval = 3600;  ///< steps end on its multiples, with stations or receptors

  bool follows_winds() const {
    const auto* const gridded = std::get_if<GriddedWinds>(&winds);
    return follow_winds && gridded != nullptr && gridded->eastward.records() > 1 && !time_step &&
           !hyperviscosity;
  }
  bool is_backward() const { return !receptors.empty(); }
  /// The problem's time when a model has run for so long, and the other way round.
  double forward_time(double time) const { return is_backward() ? duration - time : time; }
  bool has_column_processes() const {
    return mixing.is_on() || std::ranges::any_of(tracers, &Tracer::is_deposited);
  }
  bool needs_temperature() const {
    return has_column_processes() || concentrations || !averaged.empty() || !stations.empty() ||
           is_backward();
  }
};

}  // namespace seiche::transport
