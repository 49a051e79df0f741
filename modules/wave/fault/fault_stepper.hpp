#pragma once

#include <memory>

#include "modules/wave/fault/fault_mesh.hpp"
#include "modules/wave/method/numbering.hpp"

namespace seiche::wave::fault {

/// A face's means over its area.
struct FaceMeans {
  double slip[2];
  double slip_size;
  double friction_work;
  double load_work;
};

/// The faults of a domain, on the device. Faces and probes have the order of the FaultMesh.
class FaultStepper {
 public:
  /// Collective. Tells the step kernel where to publish. The mesh must outlive the stepper.
  template <class T>
  static std::unique_ptr<FaultStepper> create(const Domain& domain, const FaultMesh& mesh,
                                              const Numbering& numbering, StepData<T>& step);
  /// What that allocates for so many faces and probes.
  static double device_bytes(const Scheme& scheme, const FaultMesh& mesh, std::int64_t faces,
                             std::int64_t probes);

  virtual ~FaultStepper() = default;

  /// Both are collective, and concern the clusters up to `cluster`. The first follows the step of
  /// the elements that touch other ranks, and the second that of all.
  virtual void start_exchange(int cluster) = 0;
  virtual void slip(std::int64_t tick, int cluster) = 0;

  /// (face, point, row).
  virtual std::vector<double> read_state() const = 0;
  virtual void write_state(const std::vector<double>& state) = 0;
  /// The first `count` samples: (probe, sample, row).
  virtual std::vector<double> read_samples(std::int64_t count) const = 0;
  virtual void write_samples(const std::vector<double>& samples, std::int64_t count) = 0;
  virtual std::vector<FaceMeans> means() const = 0;
};

}  // namespace seiche::wave::fault
