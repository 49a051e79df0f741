#pragma once

#include "core/parallel/binned_sum.hpp"
#include "modules/wave/fault/fault_stepper.hpp"
#include "modules/wave/rupture_results.hpp"

namespace seiche::wave::fault {

/// Keeps the faults' history, and turns their state into results.
class FaultLog final : public RuptureResults {
 public:
  /// Collective. All that it is given must outlive it.
  FaultLog(const Domain& domain, const Problem& problem, const FaultMesh& mesh,
           FaultStepper& stepper);

  /// Once all steps that begin before this tick are taken. Not collective.
  void after_tick(std::int64_t tick);
  /// The sums for now, but for the moment's rate.
  RuptureAtTime totals() const;

  void save(const StateWriter& state) const;
  void restore(const StateReader& state, std::int64_t tick);

  Seismograms series() const override;
  std::vector<RuptureAtTime> history() const override;
  const SnapshotMesh& mesh() const override { return pieces_; }
  std::vector<Channel> maps() const override;
  KinematicRupture kinematic() const override;
  void report(const Monitor& monitor) const override;

 private:
  /// Potency, moment, and the two kinds of work.
  static constexpr int sum_count = 4;

  double time_at(std::int64_t tick) const {
    return mesh_.first_time + static_cast<double>(tick) * domain_.clock.tick;
  }
  void add_sums(const std::vector<FaceMeans>& means, std::vector<BinnedSum>& sums) const;
  std::vector<double> all_sums() const;
  std::vector<GlobalIndex> own_ids() const;
  std::vector<GlobalIndex> probe_ids() const;

  const Domain& domain_;
  const Problem& problem_;
  const FaultMesh& mesh_;
  FaultStepper& stepper_;
  /// The faces of which this rank has the footwall.
  std::vector<std::size_t> own_;
  SnapshotMesh pieces_;

  std::int64_t tick_ = 0;
  /// In ticks. All faces are in step after each multiple; zero means never.
  std::int64_t sum_stride_ = 0;
  std::int64_t slip_stride_ = 0;
  /// Those from before a restart are summed over the ranks already.
  std::vector<double> earlier_sums_;
  std::vector<BinnedSum> sums_;
  std::vector<std::vector<std::array<float, 2>>> slips_;  // of each own face
};

/// For each row of a point's state that is recorded, and then for the sizes of slip and its rate.
std::vector<Channel> blank_channels();
/// Fills the last two from the others.
void add_sizes(std::vector<Channel>& channels);

/// Collective, and on the root: the median of the values that all ranks give, or NaN.
double median_over_ranks(const Communicator& comm, const std::vector<double>& values);

}  // namespace seiche::wave::fault
