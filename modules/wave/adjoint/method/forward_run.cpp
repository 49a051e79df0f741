#include "modules/wave/adjoint/method/forward_run.hpp"

#include "core/layout/device.hpp"
#include "modules/wave/method/energy_log.hpp"
#include "modules/wave/method/layer_friction.hpp"

namespace seiche::wave::adjoint {

StorePlan plan_store(std::int64_t snapshots, double snapshot_values, double checkpoint_bytes,
                     double bytes) {
  const auto need = [&](const StorePlan& plan) {
    return bytes_for(plan, snapshot_values, checkpoint_bytes);
  };
  if (need({snapshots}) <= bytes) return {snapshots};
  StorePlan best{0, true};
  for (StorePlan plan{0, true}; need({1, true, plan.checkpoints}) <= bytes; ++plan.checkpoints) {
    const double left = bytes - need({0, true, plan.checkpoints});
    plan.snapshots = static_cast<std::int64_t>(
        std::clamp(left / (need({1, true}) - need({0, true})), 1.0, 1.0 * snapshots));
    // The first batch starts from rest, and the last is kept from the run itself.
    if (ceil_div(snapshots, plan.snapshots) <= plan.checkpoints + 2) return plan;
    if (plan.snapshots * (plan.checkpoints + 1) > best.snapshots * (best.checkpoints + 1))
      best = plan;
  }
  if (best.snapshots > 0) return best;
  throw SystemError(
      "out of memory: a snapshot of the forward field needs {} on a rank, and {} are left; give "
      "each event more ranks",
      format_bytes(need({1, true})), format_bytes(std::max(bytes, 0.0)));
}

std::int64_t stride_for(const Timeline& timeline, double rate) {
  return static_cast<std::int64_t>(std::clamp(1 / (rate * timeline.round_seconds), 1.0, 1e6));
}

ForwardRun::ForwardRun(Shot& shot, bool displacement, const std::optional<Keeping>& keeping,
                       const std::function<void(std::int64_t)>& watch)
    : shot_(shot),
      displacement_(displacement),
      channels_(shot.run()),
      waves_(&shot.start(channels_.recording())) {
  if (keeping) plan(*keeping);
  EnergyLog energy(shot.run());
  LayerFriction friction(shot.run());
  std::int64_t next = batches_a_checkpoint_;  // the batch that begins with the next checkpoint
  for (std::int64_t round = 0; round < shot.run().timeline().rounds; ++round) {
    if (next < batches_ - 1 && round == stride_ * first_snapshot(next)) {
      store_->save(next / batches_a_checkpoint_ - 1, shot_);
      next += batches_a_checkpoint_;
    }
    if (store_ != nullptr) keep_if_held();
    if (watch) watch(round);
    waves_->advance();
    energy.after_round(*waves_);
    friction.after_round(*waves_);
    if (friction.acts()) friction_start_ = std::min(friction_start_, round + 1);
  }
  gather();
}

void ForwardRun::plan(const Keeping& keeping) {
  const Communicator& comm = shot_.run().comm();
  store_ = &keeping.store;
  stride_ = stride_for(shot_.run().timeline(), keeping.rate);
  snapshots_ = ceil_div(shot_.run().timeline().rounds, stride_);
  std::size_t state_bytes = 0;
  for (const std::span<char> part : shot_.state()) state_bytes += part.size();
  // A CPU leaves more, since the model and its gradient lie in the same memory.
  const double free = (device_is_gpu() ? 0.9 : 0.6) *
                      (device_memory_share() + store_->bytes_held() - shot_.adjoint_bytes());
  const SnapshotShape shape = shot_.snapshot_shape();
  plan_ = plan_store(snapshots_, comm.max(1.0 * shape.values()), comm.max(1.0 * state_bytes),
                     comm.min(std::min(free, keeping.most_bytes)));
  batches_ = ceil_div(snapshots_, plan_.snapshots);
  batches_a_checkpoint_ = std::max<std::int64_t>(1, ceil_div(batches_ - 1, plan_.checkpoints + 1));
  held_batch_ = batches_ - 1;
  collectively(comm, [&] { store_->arrange(plan_, shape, state_bytes); });
}

std::string ForwardRun::keeping() const {
  const std::string all = formatted("{} snapshots, one in {} steps", snapshots_, stride_);
  const std::string bytes = format_bytes(store_->bytes_held());
  if (batches_ == 1)
    return formatted("{}, {} in {}", all, plan_.compressed ? "compressed" : "kept", bytes);
  return formatted("{}, recomputed {} at a time from {} checkpoints, in {}", all, plan_.snapshots,
                   plan_.checkpoints, bytes);
}

void ForwardRun::gather() {
  const Seismograms found = channels_.gather(*waves_, 1);
  const Timeline& timeline = shot_.run().timeline();
  const std::size_t receivers = shot_.run().problem().receivers.list.size();
  motions_ = {
      timeline.sample_interval * static_cast<double>(timeline.samples.begin - timeline.zero_sample),
      timeline.sample_interval, static_cast<std::size_t>(timeline.samples.size())};
  for (std::size_t t = 0; t < 3 * receivers && !found.times.empty(); ++t) {
    const auto trace = found.trace(std::string{displacement_ ? 'u' : 'v', "xyz"[t % 3]}, t / 3);
    motions_.values.insert(motions_.values.end(), trace.begin(), trace.end());
  }
  shot_.run().comm().broadcast(motions_.values);
}

void ForwardRun::keep_if_held() {
  const std::int64_t round = waves_->rounds();
  if (round % stride_ == 0 && batch_of(round / stride_) == held_batch_)
    store_->keep(round / stride_ - first_snapshot(held_batch_), shot_);
}

void ForwardRun::make_again(std::int64_t batch) {
  const std::int64_t checkpoint = std::min(batch, batches_ - 2) / batches_a_checkpoint_;
  if (checkpoint == 0) {
    waves_ = &shot_.start(channels_.recording());
  } else {
    store_->restore(checkpoint - 1, shot_);
    shot_.resume_at(stride_ * first_snapshot(checkpoint * batches_a_checkpoint_));
  }
  held_batch_ = batch;
  for (keep_if_held(); waves_->rounds() < stride_ * (first_snapshot(batch + 1) - 1);
       keep_if_held()) {
    waves_->set_friction(waves_->rounds() >= friction_start_);
    waves_->advance();
  }
}

std::vector<SourceDerivatives> ForwardRun::run_adjoint(const Motions& slopes,
                                                       bool differentiates_sources) {
  for (std::int64_t round = shot_.start_adjoint(
           {slopes, displacement_, stride_, friction_start_, differentiates_sources});
       round >= 0; --round) {
    const float* snapshot = nullptr;
    if (round % stride_ == 0 && round / stride_ < snapshots_) {
      if (batch_of(round / stride_) != held_batch_) make_again(batch_of(round / stride_));
      snapshot = store_->snapshot(round / stride_ - first_snapshot(held_batch_));
    }
    shot_.step_back(snapshot);
  }
  return shot_.finish_adjoint();
}

}  // namespace seiche::wave::adjoint
