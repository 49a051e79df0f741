// What the Solver asks of a scheme, and the steps of set-up that all schemes share.
#pragma once

#include <memory>

#include "modules/wave/box/meshed_box.hpp"
#include "modules/wave/method/attenuation.hpp"
#include "modules/wave/wave.hpp"

namespace seiche::wave {

/// When things happen. Times are the problem's, in seconds; the stepper's clock starts at `begin`.
struct Timeline {
  /// Zero, or earlier if a source has begun by then.
  double begin = 0;
  std::int64_t rounds = 0;
  double round_seconds = 0;
  double sample_interval = 0;
  /// The stepper's samples that are returned. They start at time zero, or at `begin` for a
  /// catalogued event, whose source is centred on time zero.
  IndexRange samples;
  /// The stepper's sample at time zero.
  std::int64_t zero_sample = 0;
  /// Only one in so many is returned; those between serve to find the acceleration.
  std::int64_t stride = 1;

  std::int64_t returned_samples() const { return ceil_div(samples.size(), stride); }
  double time_after(std::int64_t done) const {
    return begin + static_cast<double>(done) * round_seconds;
  }
  /// The number of the stepper's samples up to the end of so many rounds.
  std::int64_t samples_within(std::int64_t done) const {
    return 1 +
           static_cast<std::int64_t>(static_cast<double>(done) * round_seconds / sample_interval);
  }
};

/// What is recorded at a receiver: a field, or its derivative, or the integral of either in time.
struct Series {
  Field field;
  /// The axis along which to differentiate, or -1.
  int derivative = -1;
  bool integrated = false;

  bool operator==(const Series&) const = default;
};

/// A receiver in one of this rank's elements. One on a face, edge or vertex may be in several.
struct ReceiverShare {
  std::size_t receiver;
  GlobalIndex element;
  bool in_water = false;
};

/// The waves on the device. Results are the same, bit for bit, on any number of ranks and threads.
/// All calls but `rounds` and `set_friction` are collective.
class Waves {
 public:
  virtual ~Waves() = default;

  /// Takes all elements to the next time at which they are in step. It does not wait for a GPU.
  virtual void advance() = 0;
  virtual std::int64_t rounds() const = 0;
  /// Whether the matched layer's friction acts; at first it does not.
  virtual void set_friction(bool acts) = 0;

  /// The fields, and what the receivers have recorded.
  virtual void save(const StateWriter& state) = 0;
  virtual void restore(const StateReader& state, std::int64_t rounds) = 0;

  /// The first `count` samples: (receiver's share, series, sample).
  virtual std::vector<double> samples(std::int64_t count) = 0;
  /// Of each of this rank's elements.
  virtual std::vector<Energy> energies() = 0;
  /// (element, field).
  virtual std::vector<float> element_means() = 0;
  /// (piece of ground, point, component).
  virtual std::vector<float> ground_velocity() = 0;
  /// The same on the device, until the next call.
  virtual const float* ground_on_device() = 0;
  /// The largest horizontal speed so far: (piece of ground, point).
  virtual std::vector<double> peak_velocity() = 0;
  virtual void write_peak_velocity(const std::vector<double>& peaks) = 0;

  /// Of faults and plasticity, for a scheme that has them.
  virtual Work work() { return {}; }
  virtual std::vector<float> plastic_strain() { return {}; }
  virtual const RuptureResults* rupture() const { return nullptr; }
};

/// What a receiver's shares record, and numbers for these records that no partition changes.
struct Recording {
  std::vector<Series> series;
  /// (share, series).
  std::vector<GlobalIndex> ids;
};

/// Where a run that blew up has the most energy for its volume, on this rank.
struct HotSpot {
  double energy_density = -1;
  std::string element;
};

/// A problem joined to a mesh: all that a run needs, checked, and nothing on the device yet.
/// Functions that return no reference are collective, unless they speak of this rank.
class Discretization {
 public:
  virtual ~Discretization() = default;

  virtual const Communicator& comm() const = 0;
  /// With the receivers snapped, and potencies turned into moments.
  virtual const Problem& problem() const = 0;
  virtual const Timeline& timeline() const = 0;
  virtual const Attenuation& attenuation() const = 0;

  /// The mesh's part of it, and the time step.
  virtual Signature signature() const = 0;
  virtual GlobalIndex total_elements() const = 0;
  virtual double updates_per_second() const = 0;
  /// The rounds in which an average element takes about so many steps; not collective.
  std::int64_t rounds_for(double steps) const {
    const double updates = updates_per_second() * timeline().round_seconds;
    return 1 + static_cast<std::int64_t>(steps * static_cast<double>(total_elements()) / updates);
  }
  /// The mesh's crossing_time(), if it has a matched layer; not collective.
  virtual double layer_crossing_time() const = 0;
  /// This rank's.
  virtual std::vector<ReceiverShare> receiver_shares() const = 0;
  /// They refer to this object. The first is empty unless an output wants the ground.
  virtual SnapshotMesh ground() const = 0;
  virtual SnapshotMesh elements() const = 0;

  /// The square root of the most energy that this rank's sources can give.
  virtual double source_norm() const = 0;
  /// Among this rank's elements, whose energies these are.
  virtual HotSpot hot_spot(const std::vector<Energy>& energies) const = 0;

  /// After a set-up with Distribution::block_cyclic; each receiver records these series.
  virtual std::vector<RankLoad> predict_loads(int ranks, const std::vector<Series>& series) = 0;
  /// The medium at rest. This object must outlive the waves.
  virtual std::unique_ptr<Waves> start(const Recording& recording) = 0;
};

/// A run needs its elements partitioned. Those that stay where they were made can still be
/// partitioned for any number of ranks.
enum class Distribution { partitioned, block_cyclic };

/// Collective. The whole set-up of a settled problem; the monitor hears the plan.
std::unique_ptr<Discretization> discretize_ader_dg(const Communicator& comm, Problem problem,
                                                   const std::optional<MeshedBox>& box,
                                                   Distribution distribution, Monitor& monitor);
std::unique_ptr<Discretization> discretize_spectral(const Communicator& comm, Problem problem,
                                                    const MeshedBox& box, Monitor& monitor);

/// The materials of this rank's elements, and what messages call these.
struct ElementMaterials {
  std::size_t count = 0;
  std::function<Material(std::size_t)> material;
  std::function<std::string(std::size_t)> name;
};

/// Collective. None, unless the problem asks for it and some element has a Q.
Attenuation choose_attenuation(const Communicator& comm, const Problem& problem,
                               const ElementMaterials& elements, const Monitor& monitor);

/// A scheme's time steps.
struct Stepping {
  /// The shortest step, in seconds, and what sets it.
  double tick = 0;
  std::string set_by;
  std::int64_t ticks_per_round = 1;
  /// How far past the end the run must go for its last samples, in seconds.
  double overrun = 0;
};

/// The shortest interval among the outputs, which no step may exceed; infinite if there is none.
double longest_step(const Outputs& output);

/// Refuses runs of too many steps or samples.
Timeline make_timeline(const Problem& problem, const Stepping& stepping);

/// How a scheme finds points in its mesh. The calls are collective; all ranks pass the same points.
struct PointFinder {
  Communicator comm;
  Bounds bounds;
  /// The number of elements that hold each point. The scheme keeps what else it has found.
  std::function<std::vector<std::int64_t>(const std::vector<Vec3>& points)> locate;
  /// Lambda and mu at each of the points last located.
  std::function<std::vector<double>()> moduli = {};
  /// The height of the top of the mesh, or of its rock, above or below each point; -Bounds::far
  /// where there is none.
  std::function<std::vector<double>(const std::vector<Vec3>& points, bool rock_only)> tops = {};
};

/// Collective. Locates the sources, turns potencies into moments, and refuses sources outside the
/// mesh or of shear in water.
void place_sources(const PointFinder& mesh, Sources& sources);

/// Collective. Snaps and locates the receivers, and refuses those outside the mesh.
void place_receivers(const PointFinder& mesh, Receivers& all);

/// Parts of the plan that a run reports. The first is collective.
void report_attenuation(const Monitor& monitor, const Communicator& comm,
                        const Attenuation& attenuation, const ElementMaterials& elements);
void report_sources(const Monitor& monitor, const Sources& sources);
void report_receivers(const Monitor& monitor, const Receivers& receivers, const Timeline& timeline);

}  // namespace seiche::wave
