// A run file of waveform tomography, and the parts of its reading and its results.
#pragma once

#include "core/checkpoint/checkpoints.hpp"
#include "core/parallel/context.hpp"
#include "modules/wave/waveforms.hpp"

namespace seiche::wave::adjoint {

/// How the grid's axes are written.
struct GridAxes {
  bool degrees = false;
  bool depths = false;
};

struct Job {
  Study study;
  Projection geography;
  GridAxes axes;
  CheckpointOptions checkpoint;

  Inversion inversion;
  bool inverts_tensors = false;
  bool deviatoric = true;
  double threshold = 1e-3;

  /// If the data are made up: at each node, the relative change of the speeds in their model.
  std::vector<double> checkerboard;
  /// The grid's nodes before any `update`.
  std::vector<Material> reference;
};

/// `everywhere` gives each rank the data of all events.
enum class DataFor { groups, everywhere, checking };

/// Collective. Reads all settings and input, and names the files that will be written.
Job read_job(Context& context, DataFor use,
             const std::function<std::vector<std::string>(const Job&)>& outputs);

/// The grid of a [[material]], or that which [grid] asks for.
void read_grid(const Section& root, Job& job);
std::vector<double> read_checkerboard(const Section& data, const GriddedModel& grid);
/// Adds the step that seiche-lsqr has found.
void apply_update(const std::filesystem::path& solution, GriddedModel& grid);

/// Files of data or of windows, for some of the events.
struct DataFiles {
  std::vector<std::filesystem::path> traces;
  std::optional<std::filesystem::path> windows;
  IndexRange events;
  std::string where;
};

/// Not collective. `wanted` tells the events whose traces this rank keeps.
void read_data(const DataFiles& files, double scale, const std::function<bool(std::size_t)>& wanted,
               Study& study, const Monitor& monitor);
void read_windows(const DataFiles& files, Study& study);

/// The rest are for the root alone.
NcFile create_result(Context& context, const std::string& name, const std::string& title);
/// Returns the dimensions of a value at each node.
std::vector<std::string> add_grid(const NcFile& file, const Job& job);
void add_measurements(const NcFile& file, const Study& study, const Assessment& assessment);
/// fits.nc and windows.csv. `before` has the same windows.
void write_fits(Context& context, const Study& study, const Assessment& assessment,
                const Assessment* before = nullptr);
void write_gradient(Context& context, const Job& job, const Gradient& gradient);
/// The illumination and the history may be empty.
void write_model(Context& context, const Job& job, const std::vector<Material>& nodes,
                 const std::vector<double>& illumination, const std::vector<Iterate>& history);
void write_tensors(Context& context, const Job& job, const TensorInversion& found);
/// The files of seiche-lsqr, and its run file.
void write_linear_system(Context& context, const Job& job, const DelayKernels& kernels);

}  // namespace seiche::wave::adjoint
