// The steps from a caller's Problem to the one that LSQR iterates on.
#pragma once

#include "modules/tomography/tomography.hpp"

namespace seiche::tomography {

/// This rank's even_share of the rows of a traced kernel.
struct RayRows {
  std::vector<std::int32_t> picks;
  std::vector<double> factors;  ///< the data weights; zero for a ray that misses the grid
  std::vector<double> times;    ///< inside the grid, s
  double outlier_threshold = INFINITY;
};

/// One rank's part of min |K x - d|^2 + weight^2 |D x|^2 + damp^2 |x|^2, on the host. K and d carry
/// the data weights. With rays, the rows follow order_picks() and the columns the NumberedGrid.
struct DampedProblem {
  DistributedMatrix kernel;
  std::vector<double> data;  ///< this rank's even_share of d
  std::optional<DampingRows> damping;
  std::optional<std::vector<double>> start;  ///< over this rank's columns
  std::vector<double> weights;               ///< a single zero without D
  Options options;                           ///< after with_defaults()
  std::optional<RayResults> rays;
  RayRows ray_rows;
};

/// Fills in the defaults that depend on the kind of problem. Weights are then given or automatic
/// exactly if the objective has the term in D.
Options with_defaults(Options options, bool travel_times, bool damping_matrix);

inline bool is_regularised(const Options& options) {
  return options.automatic_weights || !options.weights.empty();
}

/// Whether damp needs rows of its own: LSQR's damping would act on something other than x.
inline bool damps_by_rows(const Options& options, bool has_start) {
  return options.damp > 0 && (has_start || options.column_scaling.value_or(false));
}

/// Throws an InputError that names the value, for NaN too.
void require_between(std::string_view name, double value, double least, double most);

/// Collective. Refuses values out of range and sizes that do not match.
void require_valid(const Communicator& comm, const Problem& problem, const Options& options);

/// Collective.
inline GlobalIndex count_picks(const Communicator& comm, const TravelTimes& survey) {
  return survey.picks_in_parts ? comm.sum(std::ssize(survey.picks)) : std::ssize(survey.picks);
}

/// Collective. From this rank's rows to a value for each pick, on the root.
std::vector<double> in_pick_order(const Communicator& comm, const RayRows& rows,
                                  const std::vector<double>& values);

/// Collective. Refuses at once what cannot fit, even without the kernel.
void require_memory_for_vectors(const Communicator& comm, MatrixSize size, const Options& options,
                                bool travel_times);

/// Collective. Fills in `kernel` and `rays` from a problem's travel times, puts its vectors into
/// the solver's order, and returns this rank's even_share of the data in that order.
std::vector<double> linearise(const Communicator& comm, Problem& problem, DampedProblem& damped,
                              Monitor& monitor);

/// Collective.
DampedProblem set_up(const Communicator& comm, Problem problem, const Options& options,
                     Monitor& monitor);

}  // namespace seiche::tomography
