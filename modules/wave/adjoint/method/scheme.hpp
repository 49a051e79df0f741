// What a gradient asks of a scheme. All calls are collective, unless they speak of this rank.
#pragma once

#include <complex>

#include "modules/wave/adjoint/method/comparison.hpp"
#include "modules/wave/method/discretization.hpp"

namespace seiche::wave::adjoint {

/// What each piece of a mesh adds up. The first three are derivatives.
enum KernelValue { by_vp, by_vs, by_density, illuminated, kernel_values };

/// This rank's pieces of the mesh that have one material each.
struct Pieces {
  /// Those of a piece run from its start to the next. Its slownesses and its density are the means
  /// of the model's at them.
  std::vector<Vec3> points;
  std::vector<std::size_t> starts = {0};
  /// Each piece's place among the problem's materials.
  std::vector<int> rules;
};

/// Fewer pieces, of one point each, which integrate the product of two fields of strain.
struct StrainPoints {
  Pieces pieces;
  std::vector<double> volumes;
  /// A snapshot of strain is (stress component, place), with the shears doubled.
  std::vector<std::int64_t> places;
  std::int64_t place_count = 0;
};

/// A forward field on the device, in runs of values that are of a like size.
struct SnapshotShape {
  std::int64_t runs = 0;
  /// A multiple of the floats in a team's row.
  int run_values = 0;

  std::int64_t values() const { return runs * run_values; }
};

/// The forces of an adjoint run.
struct AdjointSource {
  /// A number's derivatives for the samples of the forward run's receivers.
  const Motions& slopes;
  bool displacement;
  /// Snapshots come after every so many rounds.
  std::int64_t stride;
  /// The forward run's friction acted after so many rounds.
  std::int64_t friction_start;
  bool differentiates_sources;
};

/// One event in a Medium: its forward run, and adjoint runs through that one's snapshots.
class Shot {
 public:
  virtual ~Shot() = default;

  virtual const Discretization& run() const = 0;
  /// The forward waves, at rest. They last until the next call.
  virtual Waves& start(const Recording& recording) = 0;
  /// Their state on this rank's device. Once it has been overwritten, they can be resumed.
  virtual std::vector<std::span<char>> state() = 0;
  virtual void resume_at(std::int64_t rounds) = 0;

  /// This rank's; and what an adjoint run will allocate on it.
  virtual SnapshotShape snapshot_shape() const = 0;
  virtual double adjoint_bytes() const = 0;
  virtual void take_snapshot(float* on_device) = 0;
  /// At Medium::strain_points. The places of one component are `stride` apart from the next one's.
  virtual void take_strain(float* on_device, std::int64_t stride) = 0;
  /// What stands for exp(-s t) after so many rounds, in the Laplace transform of snapshots. Not
  /// collective.
  virtual std::complex<double> laplace_weight(std::complex<double> s,
                                              std::int64_t rounds) const = 0;

  /// Returns the forward round at which it begins, after which its forces are zero; -1 if all are.
  virtual std::int64_t start_adjoint(const AdjointSource& source) = 0;
  /// Correlates with the snapshot of the present round, unless that is null, and goes back by one.
  virtual void step_back(const float* snapshot) = 0;
  /// Adds to the medium's kernels. Returns the derivatives for the sources' points, if wanted.
  virtual std::vector<SourceDerivatives> finish_adjoint() = 0;
};

/// A model on a mesh, which all events share.
class Medium {
 public:
  virtual ~Medium() = default;

  /// `event` is the medium's problem with the event's sources and receivers. One shot lives at a
  /// time, and the monitor hears its plan.
  virtual std::unique_ptr<Shot> shoot(Problem event, Monitor& monitor) = 0;

  virtual Pieces pieces() const = 0;
  virtual StrainPoints strain_points() const = 0;
  /// (piece, KernelValue), summed over the adjoint runs since the last call.
  virtual std::vector<double> take_kernels() = 0;
};

/// Whether kernels are summed in the matched layer too. It continues the material on the box's
/// walls, whose derivatives need it.
enum class Reach { inside, with_layer };

/// For a settled problem.
std::unique_ptr<Medium> spectral_medium(const Communicator& comm, Problem problem,
                                        const MeshedBox& box, Reach reach, const Monitor& monitor);
std::unique_ptr<Medium> ader_dg_medium(const Communicator& comm, Problem problem,
                                       const std::optional<MeshedBox>& box, Reach reach);

/// An adjoint force's largest size in newtons, at which single precision neither overflows nor
/// underflows; and the share of the largest below which forces do not start the run.
inline constexpr double largest_force = 1e12;
inline constexpr double negligible_force = 1e-6;

/// From the integrals of kernels/spectral_correlation.hpp, with the mass in the inertia.
inline std::array<double, kernel_values> kernels_from(double work, double p_work, double inertia,
                                                      double magnitude) {
  return {-2 * p_work, -2 * (work - p_work), -work - inertia, magnitude};
}

/// For r' = rate (x - r) over an interval in which x is linear, and `product` is rate times that:
/// the weights of r and of x at its beginning, and of x at its end.
std::array<double, 3> relaxation_weights(double product);

/// A source's own place, and then by axis one a little before it and one after.
inline constexpr int stencil_places = 7;

/// Collective. `measured` is (place, field): this rank's part of the adjoint strain, with the
/// shears doubled, and displacement, integrated with the source's time function.
SourceDerivatives source_derivatives(const Communicator& comm, const PointSource& source,
                                     std::span<const Vec3> places, std::vector<double> measured);

}  // namespace seiche::wave::adjoint
