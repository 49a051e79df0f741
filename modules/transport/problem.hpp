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

  int records() const { return std::max(static_cast<int>(times.size()), 1); }
};

/// All fields are global, and have a record at each of the eastward wind's times. Those are evenly
/// spaced and cover the run, unless there is one, which makes the winds steady.
struct GriddedWinds {
  GriddedField eastward;                                                    ///< m/s
  GriddedField northward;                                                   ///< on the same grid
  std::variant<double, GriddedField> surface_pressure = standard_pressure;  ///< Pa
  bool logarithmic_pressure = false;  ///< that field holds ln(p / Pa), as ECMWF's do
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
  /// The mixing ratio, in kg/kg. A field is global; of several records, that of time 0 is taken.
  std::variant<double, Shape, GriddedField> initial = 0.0;
  double field_scale = 1;  ///< turns the values of such a field into kg/kg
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

  SchemeKind scheme = SchemeKind::eulerian;
  bool limited = true;
  std::optional<double> time_step = {};       ///< the longest
  std::optional<double> hyperviscosity = {};  ///< m⁴/s; Eulerian only

  double output_interval = seconds_per_day;      ///< steps end on its multiples
  std::optional<double> output_resolution = {};  ///< degrees
  std::optional<LonLatBox> output_region = {};   ///< by default, all that the winds cover
  Clock clock = {};                              ///< gives messages their dates
};

}  // namespace seiche::transport
