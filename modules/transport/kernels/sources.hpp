// Emissions and decay. Each is integrated exactly: with the decay rate k, a source of strength s
// that runs for a time t leaves
//   q exp(-k t) + s (1 - exp(-k t)) / k.
#pragma once

#include <map>
#include <vector>

#include "modules/transport/kernels/solver.hpp"
#include "modules/transport/method/budget.hpp"
#include "modules/transport/method/emission_rates.hpp"
#include "modules/transport/problem.hpp"

namespace seiche::transport {

/// What one emission gives one column.
struct ColumnEmission {
  int node;
  int tracer;
  int emission;  ///< among those gathered
  double rate;   ///< Pa/s
  double top;    ///< Pa, or m above the ground
  double bottom;
  bool above_ground;
};

/// `fresh`, unless it is empty, keeps a note of what has been added.
SEICHE_INLINE void add_emitted(const Field& tracers, const Field& fresh, int level, int node,
                               int tracer, double ratio) {
  tracers(level, node, tracer) += ratio;
  if (fresh.column(0).top != nullptr) fresh(level, node, tracer) += ratio;
}

/// All calls are collective.
class Sources {
 public:
  Sources(const Problem& problem, Solver& solver);

  /// Lists the most that they can take, which is when every grid emits wherever it has cells.
  static void predict(ArrayList& list, const SubdomainSizes& n, const Problem& problem);

  /// Adds what is emitted between two times and has not decayed by `until`.
  void emit(double from, double to, double until, Budget& budget, const Field& fresh);
  void decay(double dt, Budget& budget);

  /// Each emission's rate in kg/s at a time, whether or not it is switched on then.
  const std::vector<double>& rates(double time);

 private:
  struct Inventory {
    int record = -1;
    NodeRates node_rates;
  };

  /// Takes up the emissions that are switched on at some time from `from` to a while after `to`.
  void gather_columns(double from, double to);

  const Problem& problem_;
  Solver& solver_;
  std::vector<double> rates_;
  std::map<int, Inventory> inventories_;  // by emission
  bool has_new_records_ = false;

  // A table's sources come and go, so only those of some hours are on the device.
  double gathered_from_ = 0;
  double gathered_to_ = 0;
  std::vector<int> gathered_;
  Array<double> seconds_;  // for each of those

  Array<ColumnEmission> columns_;  // by node and tracer, then by emission
  Array<int> first_of_column_;     // of each pair of node and tracer, and the end
  Array<double> survival_;         // (tracer, level in its pack)
};

}  // namespace seiche::transport
