#pragma once

#include "core/parallel/communicator.hpp"

namespace seiche {

/// This rank's group, when the ranks are divided into runs of nearly equal size.
class RankGroup {
 public:
  /// Collective. There are at most as many groups as ranks.
  RankGroup(const Communicator& all, int groups);
  RankGroup(const RankGroup&) = delete;
  RankGroup& operator=(const RankGroup&) = delete;
  ~RankGroup();

  const Communicator& comm() const { return comm_; }
  int count() const { return count_; }
  /// From 0.
  int number() const { return number_; }

 private:
  int count_;
  int number_;
  Communicator comm_;
};

}  // namespace seiche
