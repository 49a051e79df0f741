// Damped least squares and travel-time tomography, from values in memory:
//
//   minimise |W (K x - d)|^2 + weight^2 |D x|^2 + damp^2 |x|^2,  for one or several weights.
//
//     const SparseArrays k{.size = {3, 2}, .rows = i, .columns = j, .values = v};
//     Problem problem{LinearSystem{distribute(comm, k), data}};
//     const Result result = solve(comm, std::move(problem), {.damp = 0.1});
//     const std::vector<double> x = result.gather(comm, result.solutions[0].x);
//
// Members bear the names of the run file's settings, and have their defaults. Vectors are given
// whole, the same on every rank. Faults in the input are thrown as InputError, on all ranks.
// solver/lsqr.hpp offers LSQR alone, for an operator that is not a stored matrix.
#pragma once

#include <algorithm>
#include <optional>
#include <span>
#include <string>
#include <variant>
#include <vector>

#include "core/base/monitor.hpp"
#include "core/base/rank_load.hpp"
#include "modules/tomography/method/model_grid.hpp"
#include "modules/tomography/method/outliers.hpp"
#include "modules/tomography/method/rank_shares.hpp"
#include "modules/tomography/solver/lsqr_options.hpp"

namespace seiche::tomography {

/// A sparse matrix in any of SciPy's three usual forms, counted from zero. Give `rows` and
/// `columns` (COO), `row_starts` and `columns` (CSR), or `rows` and `column_starts` (CSC).
struct SparseArrays {
  MatrixSize size;
  std::span<const std::int64_t> row_starts = {};
  std::span<const std::int32_t> rows = {};
  std::span<const std::int64_t> column_starts = {};
  std::span<const std::int32_t> columns = {};
  std::span<const double> values = {};
};

/// Collective. Copies the matrix, and splits it among the ranks by columns. Every rank gives the
/// whole size, and any of the entries or none; entries in the same place are added.
DistributedMatrix distribute(const Communicator& comm, const SparseArrays& own_entries,
                             double column_cost = default_column_cost);

/// K and d as they are.
struct LinearSystem {
  DistributedMatrix matrix;
  std::vector<double> data;
};

/// Blocks of cells that are faster and slower in turn.
struct Checkerboard {
  std::array<GlobalIndex, 3> cells;  ///< along each edge of a block
  double amplitude = 0.05;           ///< relative to the 1-D model
};

/// K and d come from first arrivals in a 1-D model. The unknowns are minus the relative changes of
/// slowness in the grid's cells, which velocity_anomaly() converts, and each pick is weighted by
/// one over its uncertainty.
struct TravelTimes {
  std::vector<Pick> picks;
  VelocityProfile velocity_model;
  ModelGrid grid;
  /// Of vertical neighbours in the Laplacian, against horizontal ones.
  double vertical_smoothing = 1;
  /// Its noise-free delays replace those of the picks.
  std::optional<Checkerboard> checkerboard = {};
  /// Residuals beyond so many standard deviations lose their weight; infinity for none.
  double outlier_threshold = default_outlier_threshold;
  /// Takes the 1-D model to be exact outside the grid. Otherwise a ray that leaves the grid brings
  /// only the share of its delay that it spends inside, and counts less.
  bool exact_outside = false;
  /// Each rank gives a part of the picks, and they are numbered rank after rank.
  bool picks_in_parts = false;
};

/// No cell comes out faster than this many times the 1-D model.
inline constexpr double fastest_ratio = 4;

/// The relative anomaly of velocity for an unknown x of travel times. It is always above -1.
inline double velocity_anomaly(double x) { return 1 / std::max(1 - x, 1 / fastest_ratio) - 1; }

/// What messages call the inputs, such as the files that they came from.
struct InputNames {
  std::string matrix = "matrix";
  std::string data = "data";
  std::string data_weights = "data_weights";
  std::string picks = "picks";
  std::string velocity_model = "velocity_model";
};

struct Problem {
  std::variant<LinearSystem, TravelTimes> equations;
  /// D. Without it, D is the Laplacian for travel times, and otherwise the identity.
  std::optional<DistributedMatrix> damping_matrix = {};
  std::vector<double> data_weights = {};    ///< the diagonal of W; empty for ones
  std::vector<double> starting_model = {};  ///< empty for zeros
  InputNames names = {};
};

/// `bricks` are block sparse columns; `general` is compressed rows, which Kokkos Kernels
/// multiplies.
enum class SparseLayout { automatic, bricks, general };

/// How the kernel is kept on the device.
struct Storage {
  SparseLayout layout = SparseLayout::automatic;
  /// Rounds the values in bricks to single precision. The arithmetic stays double.
  bool single_precision = false;
};

struct Options {
  /// At most max_weights. If none are given, they are automatic for travel times; otherwise there
  /// is one of 1 with a damping matrix, and no term in D without.
  std::vector<double> weights = {};
  /// Takes eight weights, from 0.1 to 100 times |W K| / |D| in Frobenius norms.
  bool automatic_weights = false;
  double damp = 0;
  /// Iterates as if each column of the whole system had norm one; by default, for travel times.
  std::optional<bool> column_scaling = {};
  /// For the split of a traced kernel, and for plan().
  double column_cost = default_column_cost;
  Storage storage = {};
  LsqrOptions lsqr = {};
};

/// The result for one weight. The norms are computed from x, not estimated.
struct Solution {
  double weight = 0;
  std::vector<double> x;  ///< this rank's part; see Result::unknown_at and Result::gather
  double misfit = 0;      ///< |W (K x - d)|
  double roughness = 0;   ///< |D x|
  double norm = 0;        ///< |x|
  LsqrReport report;
};

/// What tracing tells about the picks and the cells, both in the caller's order. The vectors are on
/// the root only, but for the checkerboard.
struct RayResults {
  NumberedGrid grid;
  VelocityProfile profile;
  std::vector<double> reference_times = {};  ///< (pick), s
  std::vector<double> delays = {};           ///< (pick), s
  std::vector<double> hits = {};             ///< (cell): rays that enter it
  std::vector<double> ray_time = {};         ///< (cell): seconds that they spend in it
  std::vector<double> checkerboard = {};     ///< (cell), or empty
  /// (pick), s: what the chosen solution leaves of the delay inside the grid; NaN without a weight.
  std::vector<double> residuals = {};
  std::vector<double> pick_weights = {};  ///< (pick): from 1 down to 0 for a mispick
  /// The solution at the corner, or else that of the middle weight.
  std::size_t chosen = 0;
  double rms_before = 0;  ///< of the picks that are no mispicks, s
  double rms = 0;
};

struct Result {
  /// One for each weight. One that has not converged holds the last iterate, which is the best.
  std::vector<Solution> solutions;
  GlobalIndex unknowns = 0;
  /// Those of this rank, as the solver numbers them.
  IndexRange columns;
  std::optional<RayResults> rays;

  /// Which unknown the k-th value of this rank's x is.
  GlobalIndex unknown_at(std::int64_t k) const;
  /// Collective. The whole of a solution's x on the root, and nothing elsewhere.
  std::vector<double> gather(const Communicator& comm, const std::vector<double>& x) const;
};

/// Collective. Frees the problem's matrices piece by piece as it rearranges them, so move them in.
Result solve(const Communicator& comm, Problem problem, const Options& options = {},
             Monitor& monitor = Monitor::silent());

/// Which solution lies at the corner of the L-curve, the logarithm of roughness against that of
/// misfit: the sharpest bend of its lower convex hull. Nothing if the curve does not bend that way.
std::optional<std::size_t> find_corner(std::span<const Solution> solutions);

/// What one rank of a run would hold and send.
struct RankPlan {
  RankShare share;
  /// Its memory is that where kernels run, which on a CPU is `host_bytes`.
  RankLoad load;
  double host_bytes = 0;  ///< at the peak
};

/// Sets up the problem on this process alone, without solving it, and predicts a run on `ranks`
/// ranks. Its matrices must be distributed over Communicator::self().
std::vector<RankPlan> plan(Problem problem, const Options& options, int ranks,
                           Monitor& monitor = Monitor::silent());

}  // namespace seiche::tomography
