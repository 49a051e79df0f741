// Tracers and air on one mesh, and the step that moves them.
#pragma once

#include <memory>
#include <vector>

#include "modules/transport/kernels/outflow.hpp"
#include "modules/transport/kernels/remap.hpp"
#include "modules/transport/kernels/scheme.hpp"

namespace seiche::transport {

/// All that a Solver keeps on the device beside its mesh.
struct SolverArrays {
  SolverArrays(ArrayList& list, const SubdomainSizes& n, const FieldShape& shape,
               const Method& method, const WindSource& source, int tracer_count);

  std::shared_ptr<WindsOnMesh> winds;
  Air air;
  Field tracers;
  std::unique_ptr<Scheme> scheme;
  Remap remap;
  Outflow outflow;
  Matrix<double> one_tracer;  ///< (touched node, level), on its way to or from the host
  Matrix<double> burdens;
};

/// Results have the same bits on any number of ranks and threads.
class Solver {
 public:
  /// Collective. Starts with no tracer, and with the air of the winds at time 0. The monitor hears
  /// of each phase of each step.
  Solver(const Communicator& comm, const Method& method, const WindSource& winds, int tracers,
         Monitor& monitor = Monitor::silent());

  /// Of the tracers of a solver on one of `ranks` ranks.
  static FieldShape predict_shape(int ranks, const Method& method, const WindSource& winds,
                                  int tracers);
  /// Adds the device arrays of a solver on one of `ranks` ranks to the list, and returns the bytes
  /// that it would send in a step.
  static double predict(ArrayList& list, const PredictedSubdomain& n, int ranks,
                        const Method& method, const WindSource& winds, int tracers);

  /// Collective. Moves the tracers from `time` to `time + dt`, in several parts where one would
  /// nearly empty a layer. Returns the mass of each that has left the winds' region, in kg.
  std::vector<double> step(double time, double dt);
  /// Collective. Removes what initial fields have put outside that region.
  void clear_rim();

  /// Collective. As WindsOnMesh::read.
  double read_winds(double time) { return arrays_.winds->read(mesh_, time); }
  /// As Scheme::adapt.
  void adapt(const Method& method) { arrays_.scheme->adapt(method); }

  /// A tracer's mixing ratios as (owned node, level).
  std::vector<double> values(int tracer) const;
  /// From (touched node, level).
  void set_values(int tracer, const std::vector<double>& values);
  /// Collective. After a semi-Lagrangian step only the owned nodes are up to date; this brings the
  /// others along.
  void share_nodes();

  /// Collective. The mass of each tracer and then of the air, in kg. It also sets the burdens.
  std::vector<double> masses() const;
  /// In kg/m² as (touched node, tracer or air), when masses() was last called.
  const Matrix<double>& burdens() const { return arrays_.burdens; }

  const Mesh& mesh() const { return mesh_; }
  const Air& air() const { return arrays_.air; }
  int tracer_count() const { return tracer_count_; }
  /// Mixing ratios in kg/kg. A step leaves them in another Field. Whoever changes them does so at
  /// all touched nodes.
  const Field& tracers() const { return arrays_.tracers; }

 private:
  Monitor& monitor_;
  int tracer_count_;
  FieldShape shape_;
  Mesh mesh_;
  SolverArrays arrays_;
};

}  // namespace seiche::transport
