// Local-earthquake tomography, from values in memory: P and S velocities, hypocentres, origin times
// and station terms from picks and differential times.
//
//     const Network network{stations, events, times, layered_model};
//     const Tomogram found = invert(comm, network, {.rounds = 6});
//
// Places are x, y and depth in metres, and times are in seconds. Members of the options bear the
// names of the run file's settings, and have their defaults. Faults in the input are thrown as
// InputError, on all ranks.
#pragma once

#include <functional>
#include <optional>
#include <variant>
#include <vector>

#include "core/base/monitor.hpp"
#include "core/base/rank_load.hpp"
#include "core/base/table_headings.hpp"

#include "core/parallel/communicator.hpp"
#include "modules/earth/bulletin.hpp"
#include "modules/earth/depth_model.hpp"
#include "modules/tomography/first_arrivals.hpp"
#include "modules/tomography/method/outliers.hpp"
#include "modules/tomography/solver/lsqr_options.hpp"

namespace seiche::tomography {

using earth::PhaseTime;
using earth::Wave;

struct Hypocentre {
  Vec3 place = {};
  double time = 0;  ///< of the origin, after the reference time that its picks count from
  /// Otherwise its place and time are first found from its picks.
  bool located = true;
  /// Stays where and when it is, as a shot does.
  bool fixed = false;
};

/// Gives the material at each place. All ranks call it together.
using MaterialsAt = std::function<std::vector<earth::Material>(const std::vector<Vec3>&)>;

/// All but `times` is the same on every rank.
struct Network {
  std::vector<Vec3> stations;
  std::vector<Hypocentre> events;
  /// Each rank gives any of them, or none.
  std::vector<PhaseTime> times;
  /// With vp, vs or both.
  std::variant<earth::DepthModel, MaterialsAt> velocity_model;
};

/// What is not given follows from the stations, the events and the count of picks.
struct GridOptions {
  std::array<std::optional<Interval>, 3> extent = {};
  /// Between the nodes of the unknowns. `cells` gives it in another way.
  std::optional<Vec3> spacing = {};
  std::optional<std::array<std::int64_t, 3>> cells = {};
  /// Travel times and results have so many nodes to each spacing of the unknowns.
  std::optional<int> refinement = {};
};

struct InversionOptions {
  int rounds = 8;
  GridOptions grid = {};
  std::optional<double> max_distance = {};
  double vp_vs = 1.73;  ///< for a model with one speed
  /// Whether the second field of unknowns is vp/vs, and not vs.
  bool solve_for_ratio = true;
  bool fixed_model = false;
  bool station_terms = true;
  /// Without it, by generalised cross-validation.
  std::optional<double> smoothing = {};
  double vertical_smoothing = 1;
  double damping = 0.05;
  /// How far the given hypocentres are expected to be off, along each axis.
  std::optional<double> location_error = {};
  double outlier_threshold = default_outlier_threshold;
  std::array<std::int64_t, 3> checkerboard = {4, 4, 4};  ///< nodes of the unknowns along a block
  double checkerboard_amplitude = 0.05;
  int resolution_probes = 15;
  LsqrOptions lsqr = {.tolerance = 1e-4, .max_iterations = 400};
};

/// What became of a pick or a differential time.
enum class Use : std::int8_t {
  used,
  mispick,
  zero_weight,
  unknown_station,
  unknown_event,
  station_outside,
  event_outside,
  too_far,
  too_few_picks,
  repeated
};
inline constexpr int use_count = 10;
/// Such as "station outside the grid".
const char* describe(Use use);

/// Residuals are observed less predicted times, and NaN for what was left out.
struct TimeFit {
  double residual_before = NAN;
  double residual = NAN;
  double noise = NAN;  ///< the standard deviation that it was given
  double weight = 0;   ///< from 1 down to 0 for a mispick; it multiplies 1 / noise^2
  Use use = Use::used;
};

struct Relocation {
  Hypocentre hypocentre;
  /// Standard deviations if the model is right; NaN for an event that was not relocated.
  Vec3 error = {NAN, NAN, NAN};
  double time_error = NAN;
  std::int64_t picks = 0;  ///< that were used
  double rms = NAN;        ///< of their residuals
};

/// How well one field of unknowns is known. All is (node), and empty if it was not solved for.
struct Resolution {
  std::vector<float> ray_time;  ///< that the wave's rays spend around the nearest unknowns, s
  std::vector<float> diagonal;  ///< of the resolution matrix; empty without probes
  /// Relative anomalies of the field: those put in, and those that come back.
  std::vector<float> checkerboard;
  std::vector<float> recovered;
  /// Their local semblance: 1 where they agree, and 0.5 where nothing comes back.
  std::vector<float> semblance;
};
inline constexpr double least_resolved_semblance = 0.7;

/// The same on every rank, but for `fits`.
struct Tomogram {
  NodeGrid grid;               ///< of all fields here
  NodeGrid unknowns;           ///< a coarser grid over the same box
  double highest_station = 0;  ///< its depth, or zero if all are lower; no event rises above it
  /// (wave)(node), m/s.
  std::array<std::vector<float>, 2> velocity;
  std::array<std::vector<float>, 2> starting_velocity;
  std::vector<float> density;            ///< the starting model's, or else Brocher's from vp
  std::array<Resolution, 2> resolution;  ///< of vp, and of vp/vs or vs
  std::vector<Relocation> events;
  std::vector<std::array<double, 2>> station_terms;  ///< (station)(wave), s
  std::vector<TimeFit> fits;                         ///< for each of this rank's times
  /// Of the picks that are used in the end, or without any, of the differential times.
  double rms_before = NAN;
  double rms = NAN;
  std::vector<double> median_residuals;  ///< of their magnitudes, at the start and after each round
  double smoothing = NAN;                ///< of the last round
};

/// Collective.
Tomogram invert(const Communicator& comm, Network network, const InversionOptions& options = {},
                Monitor& monitor = Monitor::silent());

/// Collective. Reports the grids and what is left out, and returns what each of `ranks` ranks would
/// carry.
std::vector<RankLoad> plan(const Communicator& comm, Network network,
                           const InversionOptions& options, int ranks,
                           Monitor& monitor = Monitor::silent());

}  // namespace seiche::tomography
