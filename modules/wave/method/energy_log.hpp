#pragma once

#include <vector>

#include "modules/wave/method/discretization.hpp"

namespace seiche::wave {

/// Collective. In joules, the same on any number of ranks.
Energy total_energy(const Communicator& comm, const std::vector<Energy>& energies);

/// Keeps the history of energy, and stops a run that blows up. All functions are collective.
class EnergyLog {
 public:
  /// Finds the most energy that the sources can give.
  explicit EnergyLog(const Discretization& run);

  /// Measures if the history wants it, if it has not for some hundred steps, or at the end.
  void after_round(Waves& waves);
  std::vector<EnergyAtTime> history() const;

  void save(const StateWriter& state) const;
  void restore(const StateReader& state);

 private:
  void refuse_growth(const std::vector<Energy>& energies, double total, double time,
                     const Work& work);

  const Discretization& run_;
  /// Whether faults or plasticity draw on a prestress.
  bool is_driven_;
  std::int64_t rounds_between_checks_;
  /// No stable run has more energy than the bound; the ceiling falls from it once the sources end.
  double bound_ = 0;
  double ceiling_ = 0;
  double sources_end_ = 0;
  std::vector<double> history_;  // time, kinetic and strain energy, and again
  std::vector<double> work_;     // the three kinds at the same times, if it is driven
};

}  // namespace seiche::wave
