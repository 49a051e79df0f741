// Tracer transport on the cubed sphere, from plain values and callbacks.
//
//     Problem problem{.duration = 86400, .ne = 15, .winds = WindFunction{.velocity = my_wind}};
//     problem.tracers = {{.name = "so2", .decay_rate = 1e-6}};
//     problem.emissions = {{.place = {-19.6, 63.6}, .rate = 2e3}};
//     Model model(comm, make_plan(comm, problem));
//     advance(model, problem.duration);
//     const std::vector<double> map = model.sample_burden(0);
//
// Results have the same bits on any number of ranks and threads.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "core/base/error.hpp"
#include "core/base/monitor.hpp"
#include "core/base/rank_load.hpp"
#include "core/checkpoint/simulation.hpp"
#include "core/parallel/communicator.hpp"
#include "modules/transport/method/budget.hpp"
#include "modules/transport/method/input_records.hpp"
#include "modules/transport/method/schedule.hpp"
#include "modules/transport/problem.hpp"

namespace seiche::transport {

/// A value of the Problem that does not suit the others. The key is the run file's.
struct SettingError : InputError {
  SettingError(const std::string& bad_key, const std::string& why)
      : InputError("{}: {}", bad_key, why), key(bad_key), reason(why) {}

  std::string key;
  std::string reason;
};

/// A problem that has been checked, with all that it left to Seiche settled.
struct Plan {
  Problem problem;
  WindSource winds;
  Method method;  ///< where it follows the winds, for those of their first record
  Schedule schedule;
  OutputGrid grid;
  /// For each tracer: no gridded input and no step can make it negative, though rounding may.
  std::vector<bool> non_negative;
  std::vector<InputRecord> inputs;
};

/// Collective. Reads every value that the run will need, but for what `follow_winds` puts off, the
/// ranks sharing the records. Throws InputError for any that is missing or absurd.
Plan make_plan(const Communicator& comm, Problem problem, Monitor& monitor = Monitor::silent());

/// What a Model would take on some of `ranks` ranks; it allocates none of that. On a CPU, the
/// memory includes the arrays that only the host uses.
std::vector<RankLoad> predict_loads(const Plan& plan, int ranks, IndexRange which);

/// Williamson's normalised errors, weighting nodes by area and all levels alike.
struct Errors {
  double l1;
  double l2;
  double largest;
  /// Of the tracer itself.
  double minimum;
  double maximum;
};

/// `dry` includes what settles.
enum class Deposit { dry, wet };

/// In kg/m³, as (record, station, tracer). A mean is over the time since the record before.
struct StationSeries {
  std::vector<double> times;
  std::vector<double> concentrations;
  std::vector<double> means;
};

/// The air and the tracers of a run. All calls but the const ones are collective.
class Model final : public Simulation {
 public:
  Model(const Communicator& comm, Plan plan, Monitor& monitor = Monitor::silent());
  Model(const Model&) = delete;
  Model& operator=(const Model&) = delete;
  ~Model() override;

  const Plan& plan() const;
  /// How long it has run, forward or backward.
  double time() const override;
  /// Reads the records that the next step needs, which `step` otherwise does itself. If that throws
  /// InputError, the state is still fit to sample and to save.
  void read_records();
  /// When the last step begins, if the end cuts it short.
  std::optional<double> short_step_from();
  /// Takes the schedule's next step, with all its processes. There is none after the end.
  void step() override;
  void save(const StateWriter& state) override;
  void restore(const StateReader& state) override;

  /// The mass of each tracer and then of the air, in kg. Throws RunFailure if one is not finite.
  const std::vector<double>& masses();
  const Budget& budget() const;
  /// In kg/s at present, whether or not each emission is switched on.
  std::vector<double> emission_rates();
  /// Of a tracer that began as a Shape, against that shape under the standard surface pressure.
  Errors errors(int tracer);

  /// The nodes that this rank owns, on the unit sphere.
  std::vector<Vec3> nodes() const;
  /// In kg/kg, as (node, level).
  std::vector<double> mixing_ratios(int tracer) const;

  /// This rank's cells of the plan's grid, in runs.
  const std::vector<IndexRange>& sampled_points() const;
  /// These are means over those cells, which keep the integral and add no extrema.
  std::vector<double> sample_surface_pressure();                            ///< Pa
  std::vector<double> sample_burden(int tracer);                            ///< kg/m²
  std::vector<double> sample_mixing_ratios(int tracer, IndexRange levels);  ///< (level, point)
  std::vector<double> sample_deposit(int tracer, Deposit kind);  ///< kg/m² since the start
  std::vector<double> sample_density(IndexRange levels);         ///< of the air, kg/m³
  /// Since the output before, for the problem's `averaged`: mean concentrations in kg/m³. In a
  /// backward run they are footprints instead: the receptor's kg/m³ for each kg/s emitted.
  std::vector<double> sample_means(int tracer, IndexRange levels);
  std::vector<double> sample_mean_burden(int tracer);  ///< kg/m²

  /// From the start to the present.
  StationSeries station_series();

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace seiche::transport
