// Concentrations at stations, and the adjoint of taking them, with which receptors start a backward
// run. A station reads the layer that holds its height, bilinearly between four nodes:
//   c = Σ weight ρ q.
#pragma once

#include "modules/transport/kernels/column_air.hpp"
#include "modules/transport/kernels/solver.hpp"
#include "modules/transport/method/trapezoid.hpp"

namespace seiche::transport {

/// One of the four nodes around a station.
struct StationCorner {
  int node;  ///< -1 unless it is touched
  double weight;
  double height;
};

/// Keeps the series of a forward run. All calls but `add` are collective.
class Stations {
 public:
  /// Takes the first record.
  Stations(const Problem& problem, const Solver& solver, const ColumnAir& air);

  /// Adds the present state to the means, before a step of that length.
  void add(double step);
  /// Takes a record if one is due.
  void after_step(double time);
  /// The records so far, and one of the present if that is none of them.
  StationSeries series(double time) const;

  void save(const StateWriter& state) const;
  void restore(const StateReader& state);

 private:
  /// Each owner's `values`, with the present concentrations times `weight`.
  std::vector<double> collect(const Matrix<double>& values, double weight) const;
  void append(StationSeries& series, double time) const;

  const Problem& problem_;
  const Solver& solver_;
  const ColumnAir& air_;
  Array<StationCorner> corners_;
  Trapezoid rule_;
  Matrix<double> integrals_;  // (corner, tracer); zero but at the owned nodes
  Matrix<double> zeros_;
  Matrix<double> result_;
  StationSeries series_;
};

/// Releases, at each receptor, what its reading gains from a kg of tracer there.
class Receptors {
 public:
  Receptors(const Problem& problem, const Solver& solver, const ColumnAir& air);

  /// Collective. As Sources::emit, in the backward run's own time.
  void emit(double from, double to, double until, Budget& budget, const Field& fresh) const;

 private:
  const Problem& problem_;
  const Solver& solver_;
  const ColumnAir& air_;
  Array<StationCorner> corners_;
  Array<int> tracers_;      // (receptor)
  Array<double> shares_;    // (receptor), of its period
  Array<double> released_;  // (corner), at the owned nodes
};

}  // namespace seiche::transport
