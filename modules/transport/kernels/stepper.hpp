// The order of the processes within a step.
//
// Decay comes first. Half of the emissions come before the transport and half after it, as in
// Strang's splitting (1968, SIAM J. Numer. Anal. 5). Where columns mix or lose tracer, they take
// the emissions in as steady sources instead. A long step is then cut into an odd number of parts,
// each with its own decay, emissions and column processes, and the middle one has all the
// transport.
#pragma once

#include <optional>

#include "modules/transport/kernels/column_processes.hpp"
#include "modules/transport/kernels/sources.hpp"
#include "modules/transport/kernels/stations.hpp"
#include "modules/transport/kernels/time_means.hpp"

namespace seiche::transport {

/// Each is there if the problem needs it.
struct ProcessArrays {
  ProcessArrays(ArrayList& list, const SubdomainSizes& n, const FieldShape& shape,
                const Plan& plan);

  std::optional<ColumnAir> air;
  std::optional<ColumnProcesses> columns;
  std::optional<TimeMeans> means;
};

/// All calls are collective. Times are the run's own, which a backward run counts from the
/// problem's end. What the problem has not asked for throws InputError.
class Stepper {
 public:
  /// The solver holds the state at the start.
  Stepper(const Plan& plan, Solver& solver, Sources& sources, Monitor& monitor);

  /// Reads the records of the weather around that time.
  void read_weather(double time);
  void step(double start, double end, Budget& budget);

  /// These are maps of the present, as the classes that keep them describe.
  const Matrix<double>& deposits();
  const Matrix<double>& density();
  const Matrix<double>& time_means(int tracer);
  StationSeries station_series();

  /// `names` are those of the owned nodes. The solver is restored first.
  void save(const StateWriter& state, std::span<const GlobalIndex> names);
  void restore(const StateReader& state, std::span<const GlobalIndex> names, double time,
               Budget& budget);

 private:
  void take_part(double from, double length, const std::function<void()>& transport,
                 Budget& budget);
  void emit(double from, double to, double until, Budget& budget);
  /// Up to date.
  ColumnAir& air();

  const Plan& plan_;
  Solver& solver_;
  Sources& sources_;
  Monitor& monitor_;
  ProcessArrays arrays_;
  std::optional<Stations> stations_;
  std::optional<Receptors> receptors_;
  double time_ = 0;  // that the solver's air has reached
  bool air_is_current_ = false;
};

}  // namespace seiche::transport
