// A serial filter's observations on several ranks. An observation's increments need those of its
// earlier neighbours, which other ranks may own. So in each round a rank takes its own as far as
// they can go, and then sends the new increments to the ranks that hold copies.
#pragma once

#include <functional>
#include <span>
#include <vector>

#include "core/parallel/communicator.hpp"
#include "modules/ensemble/method/observation_batch.hpp"

namespace seiche::ensemble {

/// Observations are counted by their places in this rank's batch.
class IncrementRelay {
 public:
  /// Collective. Both lists are by observation.
  IncrementRelay(const Communicator& comm, std::vector<int> owners,
                 std::span<const Measurement> measurements);

  bool owns(int observation) const { return owners_[observation] == comm_.rank(); }

  /// None is called with an empty list.
  struct Work {
    /// Goes on with these observations, and says which of them are done. Rounds count from 1.
    std::function<std::vector<int>(const std::vector<int>& observations, int round)> advance;
    /// Their increments, one after another, of the same length on all ranks.
    std::function<std::vector<double>(const std::vector<int>& observations)> give;
    std::function<void(const std::vector<int>& observations, const std::vector<double>&)> take;
  };

  /// Collective. Returns the number of rounds, once all observations are done.
  int run(const Work& work) const;

 private:
  struct Copy {
    int observation;
    int rank;
    int place;  ///< in that rank's batch
  };

  void send(const std::vector<int>& done, const Work& work) const;

  Communicator comm_;
  std::vector<int> owners_;
  std::vector<Copy> copies_;  // of this rank's own, by observation
};

}  // namespace seiche::ensemble
