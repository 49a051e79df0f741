// A problem joined to its spectral elements, and what follows from it on the host and the device.
#pragma once

#include "modules/wave/spectral/matched_layer.hpp"
#include "modules/wave/spectral/point_sources.hpp"
#include "modules/wave/spectral/time_warp.hpp"

namespace seiche::wave::spectral {

/// A round is one step. Step r, from 0, finds the forces half a step after timeline.time_after(r).
/// After r steps, the last two displacements are therefore centred on time_after(r).
struct Run {
  Problem problem;
  /// Runs with other sources may share it.
  std::shared_ptr<const HexMesh> shared_mesh;
  const HexMesh& mesh = *shared_mesh;
  LayerProfiles layer = {};
  Stepping stepping = {};
  Timeline timeline = {};
  /// Of all ranks.
  std::vector<Place> source_places = {};
  std::vector<Place> receiver_places = {};
  /// This rank's.
  std::vector<SourceShare> sources = {};
  std::vector<std::size_t> receivers = {};

  double step() const { return timeline.round_seconds; }
  TimeWarp warp() const { return TimeWarp(mesh.box().frequency * step()); }
  /// The time that is zero to the warp, which counts step r as r + 1.
  double warp_origin() const { return timeline.begin - step() / 2; }
  /// The top elements of the user's box among these, if an output wants the ground.
  Block ground(const Block& among) const;
};

/// Collective. The two halves of the set-up: what follows from the model, and what from the
/// problem's sources and receivers.
Run mesh_problem(const Communicator& comm, Problem problem, const MeshedBox& box,
                 const Monitor& monitor);
void acquire(Run& run, const Monitor& monitor);

std::unique_ptr<Discretization> as_discretization(Run run);

/// The weights of one step of r' = rate (target - r), by the trapezoidal rule, in a form that keeps
/// one value: r = kept + gain target, and then kept = decay r + gain target.
struct Relaxation {
  double decay;
  double gain;

  Relaxation(double rate, double step)
      : decay((2 - rate * step) / (2 + rate * step)), gain(rate * step / (2 + rate * step)) {}
};

/// What a receiver records at each step: its displacement, and for some series also that one's
/// derivatives along the three reference coordinates.
int recorded_values(const std::vector<Series>& series);

/// Turns this rank's records, which are (step, receiver, value), into Waves::samples.
std::vector<double> samples_from(const Run& run, const std::vector<Series>& series,
                                 const std::vector<double>& records, std::int64_t count);

/// Collective. The medium at rest, on the device.
std::unique_ptr<Waves> start_waves(const Run& run, const Recording& recording);

/// What that allocates on a rank that owns these elements.
double device_bytes(const Run& run, const Block& owned, int recorded_values);
/// For that rank too. The checkpoint leaves out the receivers' records, which grow with time.
StepCost step_cost(const Run& run, const Block& owned);
double checkpoint_bytes(const Run& run, const Block& owned);

}  // namespace seiche::wave::spectral
