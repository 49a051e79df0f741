// 3D-Var: corrects a background state with observations.
//
//     Analysis analysis(comm, problem, {.sets = {{observation_set}}});
//     analysis.solve();
//     const std::vector<double> increment = analysis.whole_increment(0);
//
// method/problem.hpp describes the grids, the background and the statistics of its errors.
// It is the same on every rank. So are the observations, unless they are one set that is spread
// over the ranks (observations/spread.hpp), which saves memory.
#pragma once

#include <optional>
#include <vector>

#include "core/base/rank_load.hpp"
#include "modules/observations/pipeline.hpp"
#include "modules/variational/method/held_rows.hpp"
#include "modules/variational/method/outer_loop.hpp"

namespace seiche {
class Context;
}  // namespace seiche

namespace seiche::variational {

struct Observations {
  std::vector<observations::ObservationSet> sets;  ///< each in its own units
  observations::PipelineOptions options = {};
};

struct ObservationSpace {
  observations::ObservationSet set;  ///< with values and errors in the terms of the estimates
  observations::Diagnostics diagnostics = {};
};

/// Collective. The command `run` of seiche-var, with a program's own observation operators.
void run_with_operators(Context& context,
                        const std::vector<observations::ObservationOperator>& operators);

class Analysis {
 public:
  /// Collective. Shares out the grid, settles the correlation, places the observations and screens
  /// them against the background. Without a `source`, the variables hold their backgrounds on the
  /// whole grid. Throws InputError if no observation can be used. `monitor` must outlive the
  /// object.
  Analysis(const Communicator& comm, Problem problem, Observations given,
           const BackgroundSource& source = {}, Monitor& monitor = Monitor::silent());
  Analysis(const Analysis&) = delete;
  Analysis& operator=(const Analysis&) = delete;
  ~Analysis() = default;

  /// Collective. Finds the increments, and the analysis at the observations. Throws RunFailure if a
  /// minimisation does not converge.
  const Solution& solve();

  /// Collective, after `solve`. One variable's increment as (level, row, position in the row) of
  /// the whole grid, on every rank; NaN where dry.
  std::vector<double> whole_increment(int variable) const;

  /// After `solve`. Each variable's background plus its increment on its grid's region, made in
  /// the increments' memory, so that these are gone.
  std::vector<std::vector<double>> take_analysed();

  /// This rank's part: its regions, the background there and, after `solve`, the increments.
  State state() const { return {problem_, partition_, solution_.increments}; }
  /// Every observation, or this rank's run of them, what became of it, and the model's estimates of
  /// it.
  const ObservationSpace& observed() const { return observed_; }
  const observations::Pipeline& pipeline() const { return pipeline_; }
  const Measurements& measurements() const { return measurements_; }
  std::size_t assimilated() const { return all_assimilated_; }

  /// The device memory that `solve` takes on this rank however few the observations are.
  double least_device_bytes() const;
  /// What each of so many ranks would carry, with the preconditioner if it may be built. Messages
  /// are those of one iteration. Not collective: the observations must not be spread.
  std::vector<RankLoad> plan(int ranks) const;

 private:
  /// Finds time_changes_, and leaves the analysed record in the problem. Returns its samples.
  std::vector<double> sample_background(const BackgroundSource& source);
  /// Collective. With the background's change from the analysed record to each sample's own time.
  std::vector<double> sample(const State& state) const;
  RaggedRows<Derivative> gradients(std::span<const std::size_t> observations,
                                   std::span<const double> sampled) const;
  /// Collective.
  std::vector<double> evaluate_samples(const State& state) const;
  bool is_spread() const { return observed_.set.ranks().size() > 1; }
  HeldRows hold(std::span<const std::size_t> observations) const;
  std::vector<double> variances_of(std::span<const std::size_t> observations,
                                   std::span<const double> sampled) const;
  void screen(const std::vector<double>& sampled, bool seeks_outliers);
  void list_measurements();
  void warn_of_odd_input() const;

  Communicator comm_;
  Monitor* monitor_;
  Problem problem_;
  Partition partition_;
  StateLayout layout_;
  ObservationSpace observed_;
  observations::Pipeline pipeline_;
  std::vector<double> time_changes_;      // by sample; empty if there is one record
  std::vector<std::size_t> assimilated_;  // the observation of each measurement
  std::size_t all_assimilated_ = 0;
  std::optional<HeldRows> held_;  // the measurements, if the observations are spread
  Measurements measurements_;
  Solution solution_;
};

}  // namespace seiche::variational
