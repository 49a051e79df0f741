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
    : run_(run), rounds_between_checks_(run.rounds_for(1000)) {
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
  const bool wanted =
      interval_ended(run_.problem().output.energy_interval, timeline.time_after(round - 1), now);
  if (!wanted && round % rounds_between_checks_ != 0 && round < timeline.rounds) return;
  const std::vector<Energy> energies = waves.energies();
  const Energy total = total_energy(run_.comm(), energies);
  refuse_growth(energies, total.kinetic + total.strain, now);
  if (wanted) history_.insert(history_.end(), {now, total.kinetic, total.strain});
}

void EnergyLog::refuse_growth(const std::vector<Energy>& energies, double total, double time) {
  if (total <= ceiling_) {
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
  for (std::size_t i = 0; i + 2 < history_.size(); i += 3)
    history.push_back({history_[i], {history_[i + 1], history_[i + 2]}});
  return history;
}

void EnergyLog::save(const StateWriter& state) const {
  if (!history_.empty()) state.list("energy", history_);
}

void EnergyLog::restore(const StateReader& state) {
  history_ = state.has("energy") ? state.list("energy") : std::vector<double>();
  ceiling_ = bound_;
}

}  // namespace seiche::wave
