// One event's forward run, whose field is kept, compressed or made again for adjoint runs.
#pragma once

#include "modules/wave/adjoint/kernels/field_store.hpp"
#include "modules/wave/method/channels.hpp"

namespace seiche::wave::adjoint {

/// The least work in these bytes. Throws SystemError if not even one snapshot fits.
StorePlan plan_store(std::int64_t snapshots, double snapshot_values, double checkpoint_bytes,
                     double bytes);

/// All calls are collective.
class ForwardRun {
 public:
  struct Keeping {
    FieldStore& store;
    /// Snapshots a second, at least.
    double rate;
    double most_bytes;
  };

  /// Runs to the end. `watch` is called before each round, with the rounds so far.
  ForwardRun(Shot& shot, bool displacement, const std::optional<Keeping>& keeping,
             const std::function<void(std::int64_t)>& watch = {});

  /// On all ranks.
  const Motions& motions() const { return motions_; }
  /// What became of the field, for the user. Not collective.
  std::string keeping() const;

  /// Adds the kernels of a number with these derivatives to the medium's.
  std::vector<SourceDerivatives> run_adjoint(const Motions& slopes, bool differentiates_sources);

 private:
  void plan(const Keeping& keeping);
  void gather();
  /// The first one's may be below zero.
  std::int64_t first_snapshot(std::int64_t batch) const {
    return snapshots_ - (batches_ - batch) * plan_.snapshots;
  }
  std::int64_t batch_of(std::int64_t snapshot) const {
    return (snapshot - first_snapshot(0)) / plan_.snapshots;
  }
  void keep_if_held();
  void make_again(std::int64_t batch);

  Shot& shot_;
  bool displacement_;
  Channels channels_;
  Waves* waves_;
  Motions motions_;
  std::int64_t friction_start_ = std::numeric_limits<std::int64_t>::max();

  FieldStore* store_ = nullptr;
  StorePlan plan_;
  std::int64_t stride_ = 1;
  std::int64_t snapshots_ = 0;
  std::int64_t batches_ = 1;
  std::int64_t batches_a_checkpoint_ = 1;
  std::int64_t held_batch_ = 0;
};

/// The rounds between snapshots that come at least at this rate.
std::int64_t stride_for(const Timeline& timeline, double rate);

}  // namespace seiche::wave::adjoint
