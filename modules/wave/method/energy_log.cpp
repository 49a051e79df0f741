#include "modules/wave/method/energy_log.hpp"

#include "core/base/interval.hpp"
#include "core/parallel/binned_sum.hpp"

namespace seiche::wave {

Energy total_energy(const Communicator& comm, const std::vector<Energy>& energies) {
  std::vector<BinnedSum> sums(2);
  for (const Energy& energy : energies) {
    sums[0] += energy.kinetic;
    sums[1] += energy.strain;
  }
  const std::vector<double> totals = BinnedSum::over_ranks(comm, sums);
  return {totals[0], totals[1]};
}

// The root of the energy is a norm that only the sources raise.
EnergyLog::EnergyLog(const Discretization& run)
    : run_(run),
      is_driven_(!run.problem().faults.empty() || run.problem().plasticity),
      rounds_between_checks_(run.rounds_for(is_driven_ ? 200 : 1000)) {
  const Timeline& timeline = run.timeline();
  ceiling_ = bound_ = 4 * std::pow(run.comm().sum(run.source_norm()), 2);
  const Sources& sources = run.problem().sources;
  sources_end_ = timeline.begin;
  for (const PointSource& source : sources.points)
    sources_end_ = std::max(sources_end_, sources.pulses.end(source.pulse));
  sources_end_ += timeline.round_seconds;
}

void EnergyLog::after_round(Waves& waves) {
  const Timeline& timeline = run_.timeline();
  const std::int64_t round = waves.rounds();
  const double now = timeline.time_after(round);
  const double interval = run_.problem().output.energy_interval;
  const bool due = round % rounds_between_checks_ == 0 || round >= timeline.rounds;
  const bool wanted = interval_ended(interval, timeline.time_after(round - 1), now) ||
                      (due && interval == 0 && !run_.problem().faults.empty());
  if (!wanted && !due) return;
  const std::vector<Energy> energies = waves.energies();
  const Energy total = total_energy(run_.comm(), energies);
  const Work work = is_driven_ ? waves.work() : Work{};
  refuse_growth(energies, total.kinetic + total.strain, now, work);
  if (wanted) history_.insert(history_.end(), {now, total.kinetic, total.strain});
  if (wanted && is_driven_)
    work_.insert(work_.end(), {work.prestress, work.friction, work.plastic});
}

void EnergyLog::refuse_growth(const std::vector<Energy>& energies, double total, double time,
                              const Work& work) {
  if (is_driven_) {
    const double drawn = std::abs(work.prestress - work.friction - work.plastic);
    ceiling_ =
        2 * bound_ + 8 * drawn + 0.01 * (std::abs(work.friction) + std::abs(work.plastic)) + 1e-9;
  }
  if (total <= ceiling_ && std::isfinite(total)) {
    // Without sources it only falls; the margin is for what relaxation mechanisms give back.
    // So may a matched layer, of what has left the mesh.
    const double floor = *run_.problem().matched_layer.wanted ? 1e-8 * bound_ : 1e-20 * ceiling_;
    if (time > sources_end_) ceiling_ = std::min(ceiling_, 4 * total + floor);
    return;
  }
  const HotSpot worst = run_.hot_spot(energies);
  const bool here = run_.comm().max(worst.energy_density) == worst.energy_density;
  collectively(run_.comm(), [&] {
    if (!here) return;
    throw RunFailure("the run blew up by {:.4g} s, worst in {}; lower step_factor from {:g}{}",
                     time, worst.element, run_.problem().step_factor,
                     run_.problem().single_precision ? ", or use double precision" : "");
  });
}

std::vector<EnergyAtTime> EnergyLog::history() const {
  std::vector<EnergyAtTime> history;
  for (std::size_t i = 0; i + 2 < history_.size(); i += 3) {
    history.push_back({history_[i], {history_[i + 1], history_[i + 2]}});
    if (is_driven_) history.back().work = {work_[i], work_[i + 1], work_[i + 2]};
  }
  return history;
}

void EnergyLog::save(const StateWriter& state) const {
  if (!history_.empty()) state.list("energy", history_);
  if (!work_.empty()) state.list("work", work_);
}

void EnergyLog::restore(const StateReader& state) {
  history_ = state.has("energy") ? state.list("energy") : std::vector<double>();
  work_ = state.has("work") ? state.list("work") : std::vector<double>();
  ceiling_ = bound_;
  if (work_.empty() || run_.problem().output.energy_interval > 0) return;
  // A run that goes on has no entry for the end of a shorter one.
  const Timeline& timeline = run_.timeline();
  const std::int64_t last =
      std::llround((history().back().time - timeline.begin) / timeline.round_seconds);
  if (last % rounds_between_checks_ == 0 || last >= timeline.rounds) return;
  history_.resize(history_.size() - 3);
  work_.resize(work_.size() - 3);
}

}  // namespace seiche::wave
