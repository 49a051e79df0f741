// Integrals over each interval of the output: of concentrations and burdens in a forward run, and
// of mixing ratios, which are the footprints, in a backward one.
#pragma once

#include "modules/transport/kernels/column_air.hpp"
#include "modules/transport/kernels/solver.hpp"
#include "modules/transport/method/trapezoid.hpp"

namespace seiche::transport {

/// Maps come as (node in reach, level and then the whole column), and hold until the next call.
class TimeMeans {
 public:
  TimeMeans(ArrayList& list, const SubdomainSizes& n, const Problem& problem, int levels);

  /// Adds the present state, before a step of that length.
  void add(const Solver& solver, const Density& density, double step);
  void begin_interval(double time);

  /// Collective. Of one of the problem's averaged tracers, from the interval's beginning to `time`.
  const Matrix<double>& map(const Solver& solver, const Density& density, int tracer,
                            double time) const;
  /// The air's density at present, as such a map.
  const Matrix<double>& map(const Density& density) const;

  /// With the integrals, all that a checkpoint needs.
  Trapezoid rule;
  std::vector<Matrix<double>> integrals;  ///< as maps, at the owned nodes

 private:
  const Problem& problem_;
  Matrix<double> map_;
};

}  // namespace seiche::transport
