#include "core/base/host_memory.hpp"
#include "modules/wave/box/meshed_box.hpp"
#include "modules/wave/box/turn.hpp"
#include "modules/wave/kernels/shaking.hpp"
#include "modules/wave/method/channels.hpp"
#include "modules/wave/method/energy_log.hpp"
#include "modules/wave/method/layer_friction.hpp"
#include "modules/wave/wave.hpp"

namespace seiche::wave {
namespace {

std::unique_ptr<Discretization> set_up(const Communicator& comm, Problem problem,
                                       Distribution distribution, Monitor& monitor) {
  if (const Turn turn(problem); !turn.is_none()) {
    monitor.report("azimuth", formatted("{:g} degrees; the places and tensors below are along the "
                                        "box's own axes, and the results along x and y",
                                        std::get<Box>(problem.mesh).azimuth));
    turn.inverse().apply(problem);
  }
  const std::optional<MeshedBox> box = settle(comm, problem, monitor);
  if (problem.method == Method::spectral)
    return discretize_spectral(comm, std::move(problem), *box, monitor);
  return discretize_ader_dg(comm, std::move(problem), box, distribution, monitor);
}

}  // namespace

struct Solver::Parts {
  explicit Parts(std::unique_ptr<Discretization> given)
      : run(std::move(given)),
        turn(run->problem()),
        channels(*run),
        ground(run->ground()),
        energy(*run),
        friction(*run),
        waves(run->start(channels.recording())) {
    require_room_for_seismograms(run->comm().size());
    turn.apply(ground);
    if (!turn.is_none()) turn.apply(turned_back.emplace(run->problem()));
    if (const Outputs& output = run->problem().output; output.wants_shaking()) {
      const double round = run->timeline().round_seconds;
      rounds_per_look =
          static_cast<std::int64_t>(std::clamp(output.shaking_interval / round, 1.0, 1e3));
      shaking.emplace(ground.numbers.size() * ground.points, output,
                      round * static_cast<double>(rounds_per_look));
    }
  }

  /// Collective. Better before the run than at its end.
  void require_room_for_seismograms(int holders) const {
    collectively(run->comm(), [&] {
      if (run->comm().rank() < holders)
        require_host_memory("gathering the seismograms", channels.bytes_to_gather(holders));
    });
  }

  Seismograms seismograms(int holders) const {
    Seismograms found = channels.gather(*waves, holders);
    turn.apply(found);
    return found;
  }

  std::unique_ptr<Discretization> run;
  Turn turn;
  Channels channels;
  SnapshotMesh ground;
  EnergyLog energy;
  LayerFriction friction;
  std::unique_ptr<Waves> waves;
  /// The problem along the user's axes, if those are not the box's.
  std::optional<Problem> turned_back;
  std::optional<Shaking> shaking;
  std::int64_t rounds_per_look = 1;
};

Solver::Solver(const Communicator& comm, Problem problem, Monitor& monitor)
    : parts_(std::make_unique<Parts>(
          set_up(comm, std::move(problem), Distribution::partitioned, monitor))) {}

Solver::~Solver() = default;

const Problem& Solver::problem() const {
  return parts_->turned_back ? *parts_->turned_back : parts_->run->problem();
}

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
  Waves& waves = *parts_->waves;
  waves.advance();
  parts_->energy.after_round(waves);
  parts_->friction.after_round(waves);
  if (parts_->shaking && waves.rounds() % parts_->rounds_per_look == 0)
    parts_->shaking->observe(waves.ground_on_device());
}

void Solver::save(const StateWriter& state) {
  Waves& waves = *parts_->waves;
  const Outputs& output = problem().output;
  state.scalar("rounds", static_cast<double>(waves.rounds()));
  waves.save(state);
  if (output.peak_velocity)
    state.array("peaks", ground().numbers, ground().points, waves.peak_velocity());
  if (parts_->shaking) {
    state.array("shaking", ground().numbers, ground().points * Shaking::record_size(output),
                parts_->shaking->records());
  }
  parts_->energy.save(state);
  parts_->friction.save(state);
}

void Solver::restore(const StateReader& state) {
  Waves& waves = *parts_->waves;
  const Outputs& output = problem().output;
  waves.restore(state, static_cast<std::int64_t>(state.scalar("rounds")));
  if (output.peak_velocity)
    waves.write_peak_velocity(state.array("peaks", ground().numbers, ground().points));
  if (parts_->shaking) {
    parts_->shaking->write_records(
        state.array("shaking", ground().numbers, ground().points * Shaking::record_size(output)));
  }
  parts_->energy.restore(state);
  parts_->friction.restore(state, waves);
}

Seismograms Solver::seismograms() { return parts_->seismograms(1); }
Seismograms Solver::own_seismograms() { return parts_->seismograms(parts_->run->comm().size()); }

std::vector<EnergyAtTime> Solver::energy_history() const { return parts_->energy.history(); }
const SnapshotMesh& Solver::ground() const { return parts_->ground; }

std::vector<float> Solver::ground_velocity() {
  std::vector<float> velocity = parts_->waves->ground_velocity();
  parts_->turn.apply(velocity, false);
  return velocity;
}

std::vector<double> Solver::peak_velocity() { return parts_->waves->peak_velocity(); }

std::vector<float> Solver::peak_accelerations() {
  return parts_->shaking ? parts_->shaking->peaks() : std::vector<float>();
}

SnapshotMesh Solver::elements() const {
  SnapshotMesh mesh = parts_->run->elements();
  parts_->turn.apply(mesh);
  return mesh;
}

std::vector<float> Solver::element_means() {
  std::vector<float> means = parts_->waves->element_means();
  parts_->turn.apply(means, true);
  return means;
}

std::vector<float> Solver::plastic_strain() { return parts_->waves->plastic_strain(); }
const RuptureResults* Solver::rupture() const { return parts_->waves->rupture(); }

Seismograms simulate(const Communicator& comm, Problem problem, Monitor& monitor) {
  Solver solver(comm, std::move(problem), monitor);
  solver.parts_->require_room_for_seismograms(1);
  monitor.enter_phase("stepping");
  advance(solver, solver.final_time(), monitor);
  return solver.seismograms();
}

std::vector<RankLoad> plan(const Communicator& comm, Problem problem, int ranks, Monitor& monitor) {
  if (ranks < 1) problem.refuse("ranks", "expected 1 or more");
  const auto run = set_up(comm, std::move(problem), Distribution::block_cyclic, monitor);
  const Channels channels(*run);
  double shaking_bytes = 0;
  if (const Outputs& output = run->problem().output; output.wants_shaking()) {
    const SnapshotMesh ground = run->ground();
    shaking_bytes =
        1.0 * ground.total * ground.points * Shaking::record_size(output) * sizeof(double);
  }
  std::vector<RankLoad> loads = run->predict_loads(ranks, channels.recording().series);
  for (RankLoad& load : loads)
    load.memory_bytes += channels.bytes_to_gather(ranks) + shaking_bytes / ranks;
  return loads;
}

}  // namespace seiche::wave
