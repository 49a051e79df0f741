#include "modules/wave/method/layer_friction.hpp"

#include <utility>

#include "modules/wave/method/energy_log.hpp"

namespace seiche::wave {

LayerFriction::LayerFriction(const Discretization& run)
    : run_(run), rounds_between_looks_(run.rounds_for(500)) {
  const Sources& sources = run.problem().sources;
  double last_onset = -Bounds::far;
  for (const PointSource& source : sources.points) {
    last_onset = std::max(last_onset, sources.pulses.onset(source.pulse));
    sources_end_ = std::max(sources_end_, sources.pulses.end(source.pulse));
  }
  for (const Fault& fault : run.problem().faults) {
    sources_end_ = Bounds::far;
    last_onset = std::max(last_onset, 0.0);
    for (const Nucleation& load : fault.nucleation) last_onset = std::max(last_onset, load.start);
  }
  constexpr double crossings_to_wait = 3;  // a soft cover rings on after the waves have passed
  const double crossing = run.layer_crossing_time();
  latest_start_ = std::min(sources_end_, last_onset + crossing) + crossings_to_wait * crossing;
}

void LayerFriction::after_round(Waves& waves) {
  if (acts_ || !*run_.problem().matched_layer.wanted) return;
  const double now = run_.timeline().time_after(waves.rounds());
  acts_ = now > latest_start_;
  if (!acts_ && now >= sources_end_ && waves.rounds() % rounds_between_looks_ == 0) {
    const double motion = total_energy(run_.comm(), waves.energies()).kinetic;
    acts_ = motion / 1.5 > least_motion_;
    // Standing waves pass their energy to and fro, so only the peak of some looks counts.
    constexpr int looks_together = 4;
    recent_motion_ = std::max(recent_motion_, motion);
    if (++looks_ % looks_together == 0)
      least_motion_ = std::min(least_motion_, std::exchange(recent_motion_, 0));
  }
  waves.set_friction(acts_);
}

void LayerFriction::save(const StateWriter& state) const {
  if (*run_.problem().matched_layer.wanted)
    state.list("friction",
               {acts_ ? 1.0 : 0.0, static_cast<double>(looks_), recent_motion_, least_motion_});
}

void LayerFriction::restore(const StateReader& state, Waves& waves) {
  if (!*run_.problem().matched_layer.wanted) return;
  const std::vector<double> saved = state.list("friction");
  acts_ = saved.at(0) != 0;
  looks_ = static_cast<std::int64_t>(saved.at(1));
  recent_motion_ = saved.at(2);
  least_motion_ = saved.at(3);
  waves.set_friction(acts_);
}

}  // namespace seiche::wave
