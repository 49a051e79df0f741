#include "core/base/host_memory.hpp"
#include "modules/wave/box/meshed_box.hpp"
#include "modules/wave/method/channels.hpp"
#include "modules/wave/method/energy_log.hpp"
#include "modules/wave/wave.hpp"

namespace seiche::wave {
namespace {

std::unique_ptr<Discretization> set_up(const Communicator& comm, Problem problem,
                                       Distribution distribution, Monitor& monitor) {
  const std::optional<MeshedBox> box = settle(comm, problem, monitor);
  return discretize_ader_dg(comm, std::move(problem), box, distribution, monitor);
}

}  // namespace

struct Solver::Parts {
  explicit Parts(std::unique_ptr<Discretization> given)
      : run(std::move(given)),
        channels(*run),
        ground(run->ground()),
        energy(*run),
        waves(run->start(channels.recording())) {
    // Better now than at the end of the run.
    on_root(run->comm(),
            [&] { require_host_memory("gathering the seismograms", channels.bytes_to_gather()); });
  }

  std::unique_ptr<Discretization> run;
  Channels channels;
  SnapshotMesh ground;
  EnergyLog energy;
  std::unique_ptr<Waves> waves;
};

Solver::Solver(const Communicator& comm, Problem problem, Monitor& monitor)
    : parts_(std::make_unique<Parts>(
          set_up(comm, std::move(problem), Distribution::partitioned, monitor))) {}

Solver::~Solver() = default;

const Problem& Solver::problem() const { return parts_->run->problem(); }

Signature Solver::signature() const {
  const Attenuation& attenuation = parts_->run->attenuation();
  Signature signature = parts_->run->signature();
  signature.attenuation = attenuation.rates();
  signature.attenuation.push_back(attenuation.reference_frequency());
  signature.band = attenuation.band();
  signature.channels = parts_->channels.names();
  return signature;
}

double Solver::updates_per_second() const { return parts_->run->updates_per_second(); }

double Solver::time() const { return parts_->run->timeline().time_after(parts_->waves->rounds()); }

double Solver::final_time() const {
  const Timeline& timeline = parts_->run->timeline();
  return timeline.time_after(timeline.rounds);
}

void Solver::step() {
  parts_->waves->advance();
  parts_->energy.after_round(*parts_->waves);
}

void Solver::save(const StateWriter& state) {
  const auto& [run, channels, ground, energy, waves] = *parts_;
  state.scalar("rounds", static_cast<double>(waves->rounds()));
  waves->save(state);
  if (problem().output.peak_velocity)
    state.array("peaks", ground.numbers, ground.points, waves->peak_velocity());
  energy.save(state);
}

void Solver::restore(const StateReader& state) {
  auto& [run, channels, ground, energy, waves] = *parts_;
  waves->restore(state, static_cast<std::int64_t>(state.scalar("rounds")));
  if (problem().output.peak_velocity)
    waves->write_peak_velocity(state.array("peaks", ground.numbers, ground.points));
  energy.restore(state);
}

Seismograms Solver::seismograms() { return parts_->channels.gather(*parts_->waves); }
std::vector<EnergyAtTime> Solver::energy_history() const { return parts_->energy.history(); }
const SnapshotMesh& Solver::ground() const { return parts_->ground; }
std::vector<float> Solver::ground_velocity() { return parts_->waves->ground_velocity(); }
std::vector<double> Solver::peak_velocity() { return parts_->waves->peak_velocity(); }
SnapshotMesh Solver::elements() const { return parts_->run->elements(); }
std::vector<float> Solver::element_means() { return parts_->waves->element_means(); }

Seismograms simulate(const Communicator& comm, Problem problem, Monitor& monitor) {
  Solver solver(comm, std::move(problem), monitor);
  monitor.enter_phase("stepping");
  advance(solver, solver.final_time(), monitor);
  return solver.seismograms();
}

std::vector<RankLoad> plan(const Communicator& comm, Problem problem, int ranks, Monitor& monitor) {
  if (ranks < 1) problem.refuse("ranks", "expected 1 or more");
  const auto run = set_up(comm, std::move(problem), Distribution::block_cyclic, monitor);
  const Channels channels(*run);
  std::vector<RankLoad> loads = run->predict_loads(ranks, std::ssize(channels.recording().series));
  loads[0].memory_bytes += channels.bytes_to_gather();
  return loads;
}

}  // namespace seiche::wave
