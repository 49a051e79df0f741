// From observations as they are given to those that a solver assimilates. A solver only evaluates
// samples (sample.hpp), for each member or for one background:
//
//     Pipeline pipeline(layout, set, options);
//     const auto priors = pipeline.take_priors(evaluate(pipeline.samples()), members);
//     pipeline.screen(means, variances);
//     ... assimilate value(i) and error_variance(i) where outcomes()[i] says so ...
//     const auto posteriors = pipeline.estimates(evaluate(pipeline.samples()), members);
//
// With a set that is spread over ranks, each takes its own run. The constructor, take_priors,
// screen, require_some and report are then collective, and throw on all ranks.
#pragma once

#include <memory>
#include <span>
#include <string>
#include <vector>

#include "core/base/index.hpp"
#include "core/base/monitor.hpp"
#include "core/grid/state_layout.hpp"
#include "modules/observations/pipeline_options.hpp"
#include "modules/observations/sample.hpp"

namespace seiche::observations {

namespace detail {
struct PipelineState;
}  // namespace detail

class Pipeline {
 public:
  /// Converts units, finds each type's operator, and rejects what can be judged without the state's
  /// values. Throws InputError. `layout` and `set` must outlive it, and stay where they are.
  Pipeline(const StateLayout& layout, const ObservationSet& set, PipelineOptions options);
  Pipeline(Pipeline&&) noexcept;
  Pipeline& operator=(Pipeline&&) noexcept;
  ~Pipeline();

  static std::size_t bytes_per_observation();

  /// What the solver must evaluate.
  const std::vector<Sample>& samples() const;
  /// Frees them, after `screen`, for a solver that needs no gradients.
  void drop_samples();
  const std::vector<Outcome>& outcomes() const;

  /// From the samples' prior values, as (sample, member). Rejects what is masked or beyond the
  /// levels, and settles values, errors and coordinates. Returns (observation, member), NaN where
  /// there is no estimate. Call it once.
  std::vector<double> take_priors(std::span<const double> sampled, int members);
  /// Then rejects outliers by the priors' moments, thins and withholds. Throws InputError if a
  /// whole type is rejected, and as require_some does.
  void screen(std::span<const double> means, std::span<const double> variances);
  /// Throws InputError, with the reasons, if no observation is left to do what the options ask.
  void require_some() const;

  /// As take_priors, for any later state. Precomputed observations have none.
  std::vector<double> estimates(std::span<const double> sampled, int members) const;
  /// The samples that an observation's estimate is made from; none if it has no estimate.
  IndexRange samples_of(std::size_t observation) const;
  /// Whether the gradient is the same at every state.
  bool is_linear(std::size_t observation) const;
  /// The estimate's derivative by each of those samples, at one state; 0 for auxiliary variables.
  /// `sampled` holds all samples.
  void gradient(std::size_t observation, std::span<const double> sampled,
                std::span<double> derivatives) const;

  /// In the terms of the estimates: its variable's units, or its operator's.
  double value(std::size_t observation) const;
  double error_variance(std::size_t observation) const;
  /// The variable observed, or the first that its operator needs, or no_variable.
  int variable(std::size_t observation) const;
  /// Whether the estimate is that variable itself, so that its bounds hold.
  bool is_direct(std::size_t observation) const;
  /// In the measure of that variable's `Levels`; NaN if it has none.
  double coordinate(std::size_t observation) const;
  /// By type, the units and the quantity of those values.
  const std::vector<TypeDescription>& descriptions() const;
  /// Gives the pipeline's own set those values, errors and descriptions, for the report.
  void restate(ObservationSet& set) const;

  /// Reports what each type was taken for and where the levels lie that rejected some, and warns of
  /// rules for types that the input lacks.
  void report(const Monitor& monitor) const;

 private:
  std::unique_ptr<detail::PipelineState> state_;
};

/// The variable that a type observes, or the first that its operator needs, or no_variable. The
/// object serves any number of types.
class VariableFinder {
 public:
  VariableFinder(const StateLayout& layout, const PipelineOptions& options);
  int variable_observed(const TypeRules& type) const;
  /// Letter case matters; auxiliary variables do not count.
  int variable_named(const std::string& name) const;

 private:
  struct State;
  std::shared_ptr<const State> state_;
};

}  // namespace seiche::observations
