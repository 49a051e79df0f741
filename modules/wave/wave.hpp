// Seismic waves from plain values: describe a Problem, and `simulate` returns its seismograms.
//
// Units are SI; x points east, y north and z up. Members have the names and defaults of the run
// file's keys (docs/wave.md). All ranks pass the same Problem, and bad input throws InputError on
// all of them. Results are the same, bit for bit, on any number of ranks and threads.
#pragma once

#include <memory>
#include <string_view>

#include "core/base/rank_load.hpp"
#include "core/checkpoint/simulation.hpp"
#include "modules/wave/problem.hpp"

namespace seiche::wave {

/// One component of one quantity, such as "vx" or "pressure", at each receiver.
struct Channel {
  std::string name;
  std::string meaning;
  std::string units;
  /// (receiver, time).
  std::vector<double> values = {};
};

struct Seismograms {
  /// From zero on, or for a catalogued event, from when its source begins.
  std::vector<double> times;
  std::vector<Channel> channels;
  /// The number of the first receiver, where they hold only some.
  std::size_t first_receiver = 0;

  /// Throws InputError if no such channel or receiver was recorded.
  std::span<const double> trace(std::string_view channel, std::size_t receiver) const;
};

/// Collective. Sets up, steps to the end, and returns the seismograms on the root; other ranks get
/// none. Throws RunFailure if the run blows up.
Seismograms simulate(const Communicator& comm, Problem problem,
                     Monitor& monitor = Monitor::silent());

/// Collective. Checks the problem and reports its plan as a run does, and predicts the load of each
/// of `ranks` ranks, which need not be those of `comm`. Work and messages are the means for one
/// shortest step, and the memory includes the host's. Allocates no wavefield.
std::vector<RankLoad> plan(const Communicator& comm, Problem problem, int ranks,
                           Monitor& monitor = Monitor::silent());

/// In joules; with attenuation, strain energy counts with the unrelaxed moduli.
struct Energy {
  double kinetic = 0;
  double strain = 0;
};

/// In joules, so far. What the prestress does on slip and plastic strain is spent on friction, on
/// yielding, and on the Energy of the waves.
struct Work {
  double prestress = 0;
  double friction = 0;
  double plastic = 0;
};

struct EnergyAtTime {
  double time = 0;
  Energy energy;
  Work work = {};
};

/// Where a snapshot's values lie: pieces of one shape that share no points. A piece is an element,
/// or an element's face cut into small triangles.
struct SnapshotMesh {
  /// Of this rank's pieces, ascending. Those of all ranks count from 0 to `total` - 1.
  std::vector<GlobalIndex> numbers;
  GlobalIndex total = 0;
  int points = 0;   // of one piece
  int corners = 0;  // of one cell
  /// The cells of one piece, as numbers of its points.
  std::vector<int> cells;
  /// Valid while the solver lives.
  std::function<Vec3(std::size_t piece, int point)> position;
};

/// What the set-up made of a problem. A saved state fits only a solver that has the same.
struct Signature {
  /// Of the elements' corners, materials, boundaries and steps.
  std::uint32_t mesh_checksum = 0;
  /// Weighted sums of the same, by which checkpoints of format 1 know the mesh.
  std::vector<double> mesh_sums;
  /// The mechanisms' rates, and the reference frequency.
  std::vector<double> attenuation;
  std::array<double, 2> band = {};
  /// The shortest.
  double time_step = 0;
  std::string channels;
  /// Of the parameters of faults, plasticity and anisotropy, if there are any.
  std::optional<std::uint32_t> rock_checksum = {};
};

class RuptureResults;

/// For those who want to watch, save or resume a run: `advance(solver, solver.final_time())` takes
/// it to its end. All calls are collective, but for those that return a time or a reference.
class Solver final : public Simulation {
 public:
  /// Meshes, partitions, and places the sources and receivers; the monitor hears the plan. The
  /// medium is at rest, at time zero or when the first source begins, whichever is earlier.
  Solver(const Communicator& comm, Problem problem, Monitor& monitor = Monitor::silent());
  ~Solver() override;

  /// With the receivers snapped, and potencies turned into moments.
  const Problem& problem() const;
  Signature signature() const;
  /// Steps of single elements, for each second of simulated time.
  double updates_per_second() const;

  double time() const override;
  /// The end of the first step that passes `end_time`.
  double final_time() const;
  /// Takes all elements to the next time at which they are in step. Throws RunFailure on a blow-up.
  void step() override;
  /// A state may be restored on any number of ranks, and with another `end_time`.
  void save(const StateWriter& state) override;
  void restore(const StateReader& state) override;

  /// On the root. Samples that the run has not reached are zero.
  Seismograms seismograms();
  /// The same, but each rank gets an even share of the receivers, in their order.
  Seismograms own_seismograms();
  /// One for each `output.energy_interval` so far. Without it, a rupture still has some tens.
  std::vector<EnergyAtTime> energy_history() const;

  /// Rock under a free surface or under water. Empty unless `output` asks for the surface or for
  /// a map.
  const SnapshotMesh& ground() const;
  /// (piece, point, axis).
  std::vector<float> ground_velocity();
  /// The largest horizontal speed so far: (piece, point).
  std::vector<double> peak_velocity();
  /// The largest horizontal acceleration so far, and then the largest pseudo-acceleration at each
  /// of `output.response_periods`: (piece, point, 1 + periods). Empty unless `output` asks for
  /// either.
  std::vector<float> peak_accelerations();

  SnapshotMesh elements() const;
  /// Stress, in the order of earth::tensor_components, and then velocity: (piece, 9).
  std::vector<float> element_means();
  /// The mean size of each one's plastic strain; empty without plasticity.
  std::vector<float> plastic_strain();

  /// See rupture_results.hpp; null without faults.
  const RuptureResults* rupture() const;

 private:
  friend Seismograms simulate(const Communicator& comm, Problem problem, Monitor& monitor);
  struct Parts;
  std::unique_ptr<Parts> parts_;
};

}  // namespace seiche::wave
