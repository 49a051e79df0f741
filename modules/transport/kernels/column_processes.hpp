// Turbulent mixing, settling and deposition, which act within each column.
//
// The mass that crosses the bottom of layer k during a step is
//   F_k = D_k q_k - U_k q_{k+1},
// where U is the air that eddies carry up, and D adds the air that particles fall through; at the
// ground, U = 0 and D has the deposition velocity too. Patankar's power law lowers U as settling
// takes over, which makes the balance of the two nearly exact on any layers. The q are means over
// the step, weighted as in Crank and Nicolson's scheme where a layer loses little and towards the
// end where it loses much, so that none can become negative. One tridiagonal solve gives the F,
// and so mass is conserved to rounding. Rain first removes the share 1 - exp(-Λ dt) below the
// clouds' top. A backward run applies the transpose.
#pragma once

#include "modules/transport/kernels/column_air.hpp"
#include "modules/transport/kernels/solver.hpp"
#include "modules/transport/method/budget.hpp"

namespace seiche::transport {

/// A tracer that the columns act on.
struct ColumnTracer {
  int tracer;
  bool settles;
  bool is_emitted;
  double deposition_velocity;
  double scavenging;
  double scavenging_exponent;
};

/// An unknown of the tridiagonal system, in terms of the one below.
struct EliminatedRow {
  Lanes constant;
  Lanes per_next;
};

struct ColumnArrays {
  Array<ColumnTracer> tracers;
  Matrix<FallSpeed> fall_speeds;  ///< (such tracer, level), at the layer's bottom
  Matrix<double> deposits;        ///< (node in reach, tracer and then Deposit), kg/m²
  Array<EliminatedRow> rows;      ///< for each level and worker
  int workers = 0;
  Field fresh;
};

class ColumnProcesses {
 public:
  ColumnProcesses(ArrayList& list, const SubdomainSizes& n, const FieldShape& shape,
                  const Problem& problem, const Layers& layers);

  /// Collective. Acts at the touched nodes, with the precipitation of `time`.
  void step(const Solver& solver, ColumnAir& air, double time, double dt) const;
  /// Collective. Sets the budget's deposits to the sums of the owned nodes'.
  void add_up(const Mesh& mesh, Budget& budget) const;

  /// Longer steps would be inaccurate.
  double longest_step() const { return longest_step_; }
  /// Where emissions note what they add to the tracers; empty if there are none. The next step
  /// takes that to have come in evenly during it.
  const Field& fresh() const { return arrays_.fresh; }
  /// Since the start. Only the owned nodes are up to date.
  const Matrix<double>& deposits() const { return arrays_.deposits; }

 private:
  const Problem& problem_;
  ColumnArrays arrays_;
  double longest_step_;
};

}  // namespace seiche::transport
