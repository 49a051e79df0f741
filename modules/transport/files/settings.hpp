// Turns a run file into a Problem, whose callbacks read the files that it names.
#pragma once

#include <string>
#include <vector>

#include "core/checkpoint/checkpoints.hpp"
#include "core/parallel/context.hpp"
#include "modules/transport/files/field_files.hpp"
#include "modules/transport/transport.hpp"

namespace seiche::transport {

struct OutputOptions {
  bool single_precision = false;
  std::vector<int> layered;         ///< the tracers whose mixing ratios are written
  std::vector<int> concentrations;  ///< likewise
  bool layer_footprints = true;
  bool compressed = true;
};

struct Settings {
  Plan plan;
  OutputOptions output;
  CheckpointOptions checkpoints;
  double cached_bytes = 0;  ///< of the winds that a run keeps in memory from their check
};

enum class Purpose {
  check,  ///< which reads every value of the input files that the run needs
  run,
  run_of_release_0_1  ///< which keeps its layers, their balance and its steps, and does not mix
};

/// Collective.
Settings read_settings(Context& context, Purpose purpose);

/// As to_seconds counts.
double read_date(const Section& section, const std::string& key, Calendar calendar);

/// Seconds from the start of the run, given as a date or as a time in any unit.
std::optional<double> read_moment(const Section& section, const std::string& key,
                                  const Clock& clock);

/// Those of the section [winds], which may cache `room` bytes; none if it names a test flow.
std::optional<FieldFiles> open_wind_files(const Section& root, double room);

/// Reads that section and the files' axes, and sets the clock. `root` may give the date of the
/// `start`.
Winds read_winds(const Section& root, const std::optional<FieldFiles>& files, Clock& clock,
                 const Monitor& monitor);

/// The [[tracer]] and [[emission]] tables of a run file.
std::vector<Tracer> read_tracers(const Section& root, const Clock& clock);
std::vector<Emission> read_emissions(const Section& root, const Problem& problem,
                                     const Monitor& monitor = Monitor::silent());

/// The keys of a [[tracer]] table that make it settle or be deposited.
void read_removal(const Section& section, Tracer& tracer);
void read_stations(const Section& root, Problem& problem);
/// If there are any, the problem's tracers become one for each.
void read_receptors(const Section& root, Problem& problem);
/// The mixing, and the weather that it and all the rest of the problem need.
void read_processes(const Section& root, const FieldFiles* files, Problem& problem);

/// Throws unless the section's `name` can begin those of variables.
void require_variable_name(const std::string& name, const Section& section);

/// The place among `tracers` of the one called `name`, which `key` gave.
int find_tracer(const std::vector<Tracer>& tracers, const std::string& name, const Section& section,
                const std::string& key);

}  // namespace seiche::transport
