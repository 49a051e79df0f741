#pragma once

#include <memory>
#include <span>
#include <vector>

#include "modules/wave/kernels/storage.hpp"
#include "modules/wave/method/domain.hpp"
#include "modules/wave/wave.hpp"

namespace seiche::wave {

using earth::Knot;

namespace fault {
struct FaultMesh;
class FaultStepper;
}  // namespace fault

/// A point source's share in one cell. Cells are named by their place in the domain.
struct Forcing {
  std::size_t cell;
  Barycentric at;
  /// Times the pulse, the rate of change of each field's integral over the cell.
  std::array<double, field_count> rates;
  /// On the stepper's clock, which starts at zero. Nothing is added before that or after `end`.
  Pulse pulse;
  double end = 0;
  /// Unless the source is the point `at`: the integrals of its density times the basis.
  std::span<const double> spread = {};
};

/// One field, or its derivative, at a point.
struct Probe {
  std::size_t cell;
  Barycentric at;
  Field field;
  /// The axis along which to differentiate, or -1.
  int derivative = -1;
  bool integrated = false;
};

/// The sources and receivers, and the ground that is watched, in this rank's cells.
struct Acquisition {
  /// Those of one cell are added in this order.
  std::vector<Forcing> forcings = {};
  std::span<const Knot> knots = {};
  std::vector<Knot> own_knots = {};  ///< which those may be
  std::vector<Probe> probes = {};
  /// Sample k is at k * sample_interval.
  std::int64_t sample_count = 0;
  double sample_interval = 1;
  /// Where ground_velocity() and peak_velocity() are wanted: at each face's lattice points.
  std::vector<CellFace> ground = {};
  bool track_peaks = false;
  /// If there are faults. They must outlive the stepper.
  const fault::FaultMesh* faults = nullptr;
  /// Hears when the steps before a tick have been launched.
  std::function<void(std::int64_t tick)> after_tick = {};
};

template <class T>
struct Wavefield;

/// The waves of a domain, on the device. All results are the same, bit for bit, on any number of
/// ranks and threads.
class Stepper {
 public:
  /// Collective. The medium is at rest. The domain must outlive the stepper.
  static std::unique_ptr<Stepper> create(const Domain& domain, const Acquisition& acquisition = {});
  /// What create() and stepping would allocate on the device.
  static double device_bytes(const Scheme& scheme, const ArraySizes& sizes);

  virtual ~Stepper() = default;

  /// Collective. Advances all cells by one step of the coarsest cluster. It does not wait for a
  /// GPU.
  virtual void advance() = 0;
  virtual std::int64_t rounds() const = 0;
  /// Whether the matched layer's friction acts; at first it does not.
  virtual void set_friction(bool acts) = 0;

  /// A cell's record is its fields, as (coefficient, field), then its memory variables; in the
  /// matched layer it has one more for each stretch, as parts 1 to 3. Together with the number of
  /// rounds and what the probes have recorded, these are the whole state.
  virtual int record_size(int part = 0) const = 0;
  virtual void read_cells(IndexRange cells, double* records, int part = 0) = 0;
  virtual void write_cells(const std::vector<std::size_t>& cells,
                           const std::vector<double>& records, int part = 0) = 0;
  virtual void resume_at(std::int64_t rounds) = 0;
  /// The same records where they lie, for other kernels to read or write before the next round.
  virtual std::variant<const Wavefield<float>*, const Wavefield<double>*> fields() = 0;

  /// A probe's record is its integral so far, then its first `samples` samples.
  virtual std::vector<double> read_probes(std::int64_t samples) = 0;
  virtual void write_probes(const std::vector<double>& records, std::int64_t samples) = 0;

  /// These belong to the state too, if the run has them. The sums are (cell, PlasticSum).
  virtual fault::FaultStepper* faults() = 0;
  virtual std::vector<double> read_plastic_sums() = 0;
  virtual void write_plastic_sums(const std::vector<double>& sums) = 0;

  /// Of each cell.
  virtual std::vector<Energy> energies() = 0;
  /// (cell, field).
  virtual std::vector<float> cell_means() = 0;
  /// (ground face, point, component).
  virtual std::vector<float> ground_velocity() = 0;
  virtual const float* ground_on_device() = 0;
  /// The largest horizontal speed so far: (ground face, point).
  virtual std::vector<double> peak_velocity() = 0;
  virtual void write_peak_velocity(const std::vector<double>& peaks) = 0;
};

}  // namespace seiche::wave
