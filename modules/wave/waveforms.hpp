// Waveform tomography from plain values: the misfit between simulations and data, its gradient,
// and inversions. Link seiche::waveforms.
//
// Members have the names and defaults of the run file's keys (docs/waveform-tomography.md). All
// calls are collective, and throw InputError on all ranks for bad input. All ranks get the results,
// which differ between rank counts by rounding alone.
#pragma once

#include <limits>
#include <memory>

#include "core/checkpoint/simulation.hpp"
#include "modules/wave/problem.hpp"

namespace seiche::wave::adjoint {

/// One channel of one station.
struct Trace {
  /// What `direction` is given in: x, y and z; east, north and up; or transverse, radial and up.
  enum class Axes { map, compass, path };

  /// As Receiver::name() has it.
  std::string station;
  Vec3 direction = {0, 0, 1};
  Axes axes = Axes::map;
  /// The time of the first sample, on the sources' clock.
  double start = 0;
  double interval = 0;
  std::vector<double> values = {};
};

struct Window {
  std::string station;
  /// Z is up, R away from the source, T to the right of that, E east and N north.
  char component = 'Z';
  double begin = 0;
  double end = 0;
  double weight = 1;
  /// What messages call its place in the input.
  std::string where = "windows";
};

enum class Misfit { waveform, delay, phase };

/// What a picked window must pass.
struct Picking {
  double min_correlation = 0.7;
  /// In seconds; with zero, half the window's dominant period.
  double max_delay = 0;
  double max_amplitude_ratio = 3;
  double min_signal_to_noise = 3;
};

/// How seismograms are compared with data.
struct Comparison {
  /// `automatic` is `whole` for the waveform misfit, and `picked` for the others.
  enum class Windows { automatic, whole, picked };

  Misfit misfit = Misfit::waveform;
  /// Whether the data are displacements, and not velocities.
  bool displacement = false;
  /// The corners of the filter in Hz; zero for none.
  std::array<double, 2> band = {};
  std::string components = "ZRT";
  /// For events that bring none.
  Windows windows = Windows::automatic;
  Picking picking = {};
  /// The share of a window, at each end, that is tapered.
  double taper = 0.1;
  /// Whether a waveform misfit is divided by the energy of its station's data.
  bool normalize = false;
  /// Stations within about so many metres of each other share their weight.
  double cluster_distance = 0;
};

struct Event {
  std::string name;
  Sources sources;
  std::vector<Trace> data = {};
  std::optional<std::vector<Window>> windows = {};
  /// It is measured, but adds nothing to the misfit or the gradient.
  bool withheld = false;
};

/// Materials at the nodes of a grid. They are trilinear in between, and the nearest beyond.
struct GriddedModel {
  /// Ascending, with two nodes or more each.
  std::array<std::vector<double>, 3> axes;
  /// The first axis runs fastest.
  std::vector<Material> nodes = {};
  /// If set, it turns the points that a material rule gets into coordinates along the axes.
  std::function<void(std::vector<Vec3>&)> to_axes = {};
  /// About the length of a unit of each axis, for smoothing.
  Vec3 metres = {1, 1, 1};
};

/// Events that share a model and a list of receivers.
struct Study {
  /// Its sources and outputs are not used.
  Problem problem;
  std::vector<Event> events;
  Comparison comparison = {};
  /// It takes the place of the material of problem.materials[gridded_material].
  std::optional<GriddedModel> grid = {};
  std::size_t gridded_material = 0;
  /// With zero, the fewest that leave no rank idle.
  int ranks_per_event = 0;
  /// Caps the bytes that a rank spends on keeping the forward field, below what is free.
  double memory = std::numeric_limits<double>::infinity();
};

/// Whether `gradient` and the inversions use this event's data on this rank. Not collective.
bool needs_data(const Communicator& comm, const Study& study, std::size_t event);

struct Measurement {
  std::size_t event = 0;
  std::size_t receiver = 0;
  char component = 'Z';
  double begin = 0;
  double end = 0;
  double weight = 1;
  /// With the weight.
  double misfit = 0;
  /// In seconds, observed less predicted; the correlation at that delay; and the logarithm of the
  /// observed over the predicted amplitude.
  double delay = 0;
  double correlation = 0;
  double dlna = 0;
};

/// A component that has a window, filtered and rotated as it was compared.
struct Fit {
  std::size_t event = 0;
  std::size_t receiver = 0;
  char component = 'Z';
  double start = 0;
  double interval = 0;
  std::vector<double> observed = {};
  std::vector<double> predicted = {};
};

/// Derivatives for the logarithms of vp, vs and density, each at fixed values of the others and
/// of qp and qs.
struct Derivatives {
  std::vector<double> dlnvp = {};
  std::vector<double> dlnvs = {};
  std::vector<double> dlnrho = {};
};

/// The misfit's derivatives for one point of a source.
struct SourceDerivatives {
  std::size_t event = 0;
  /// For each of the six numbers of earth::Tensor, so that "xy" stands for yx too.
  earth::Tensor tensor = {};
  Vec3 force = {};
  Vec3 position = {};
};

/// Events of more points get no SourceDerivatives.
inline constexpr std::size_t most_differentiated_points = 16;

/// Measurements name their receivers by their place in Study::problem.
struct Assessment {
  double misfit = 0;
  double withheld_misfit = 0;
  std::vector<Measurement> measurements = {};
  /// Of the first events, up to `most_fitted_samples` in all.
  std::vector<Fit> fits = {};
};

inline constexpr std::size_t most_fitted_samples = 20'000'000;

struct Gradient : Assessment {
  /// For a relative change of all that one rule of problem.materials serves.
  Derivatives by_material = {};
  /// For the nodes of the grid, if there is one.
  Derivatives by_node = {};
  /// By node: where forward and adjoint waves meet, as the integral of their product's magnitude.
  std::vector<double> illumination = {};
  std::vector<SourceDerivatives> sources = {};
};

Gradient gradient(const Communicator& comm, const Study& study,
                  Monitor& monitor = Monitor::silent());

/// The same without derivatives, from forward runs alone.
Assessment assess(const Communicator& comm, const Study& study,
                  Monitor& monitor = Monitor::silent());

/// Each event's seismograms in the study's model, on the ranks that need its data.
std::vector<std::vector<Trace>> simulate_data(const Communicator& comm, const Study& study,
                                              Monitor& monitor = Monitor::silent());

/// How the nodes of the study's grid are inverted for.
struct Inversion {
  /// Taken in turn, in place of Comparison::band; none stands for that one.
  std::vector<std::array<double, 2>> bands = {};
  /// At most, in each band.
  int iterations = 10;
  /// Of vp, vs and density: which change, and their least and greatest values.
  std::array<bool, 3> unknowns = {true, true, false};
  std::array<std::array<double, 2>, 3> bounds = {{{0, 1e9}, {0, 1e9}, {0, 1e9}}};
  /// The horizontal and the vertical standard deviation of a Gaussian, in metres; with zero, 0.3 of
  /// each band's shortest S wavelength.
  std::array<double, 2> smoothing = {};
  /// The largest relative change in a band's first step. No later step is over thrice that.
  double first_step = 0.02;
};

/// A model that an inversion has reached. Iteration 0 is that with which a band begins.
struct Iterate {
  int band = 0;
  int iteration = 0;
  double misfit = 0;
  double withheld_misfit = 0;
  int windows = 0;
  /// The largest relative change at a node, and the gradients that it took to find the step.
  double step = 0;
  int gradients = 0;
};

/// L-BFGS, one iteration at a time. The study must outlive it.
class Inverter {
 public:
  Inverter(const Communicator& comm, const Study& study, Inversion inversion,
           Monitor& monitor = Monitor::silent());
  Inverter(const Inverter&) = delete;
  Inverter& operator=(const Inverter&) = delete;
  ~Inverter();

  /// These three are not collective.
  bool done() const;
  const std::vector<Iterate>& history() const;
  std::vector<Material> model() const;

  /// Begins a band, or finds a better model. A band ends early if there is none.
  void step();
  /// A state may be restored on any number of ranks, and with more `iterations`.
  void save(const StateWriter& state) const;
  void restore(const StateReader& state);

  /// After a step or a restore: the present model's.
  const Gradient& gradient();
  /// The starting model in the present band's windows.
  Assessment assess_start();

 private:
  class Search;
  std::unique_ptr<Search> search_;
};

/// The tensor that fits an event's waveforms best.
struct TensorFit {
  earth::Tensor tensor = {};
  /// The share of the windowed data's energy that is explained, before and after.
  std::array<double, 2> variance_reduction = {};
};

struct TensorInversion {
  std::vector<TensorFit> events;
  Assessment before = {};
  Assessment after = {};
};

/// By least squares, from six runs for each event. Events are single points, whose places and time
/// functions stay.
TensorInversion invert_tensors(const Communicator& comm, const Study& study, bool deviatoric = true,
                               Monitor& monitor = Monitor::silent());

/// The derivatives of predicted times, by rows: one for each measurement.
struct DelayKernels {
  Assessment assessment;
  /// On the root. The columns are the grid's nodes for ln vp, and then again for ln vs. The values
  /// are in seconds.
  std::vector<std::int64_t> row_starts = {0};
  std::vector<std::int32_t> columns = {};
  std::vector<float> values = {};
};

/// By the scattering integral, from one run for each event and three for each station. All ranks
/// need all data. Entries below `threshold` times a row's largest are dropped, and its sum is kept.
DelayKernels delay_kernels(const Communicator& comm, const Study& study, double threshold = 1e-3,
                           Monitor& monitor = Monitor::silent());

}  // namespace seiche::wave::adjoint
