#pragma once

#include <filesystem>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "core/base/monitor.hpp"
#include "core/base/netcdf.hpp"
#include "core/base/output_directory.hpp"
#include "core/base/rank_load.hpp"
#include "core/base/run_file.hpp"
#include "core/base/timers.hpp"
#include "core/parallel/communicator.hpp"

namespace seiche {

/// Seiche's version, such as "0.1.0".
std::string_view version();

/// The machine for which `check` predicts a step's time.
struct PlannedMachine {
  double latency_us = 2;         ///< of a message between nodes
  double bandwidth_gb_s = 12.5;  ///< of the network, for each rank
  int cores = 0;  ///< of a rank; 0 stands for a GPU or the threads, as in this process
  bool gpu = false;
};

struct ContextOptions {
  std::filesystem::path output = "output";
  int planned_ranks = 0;
  std::vector<std::string> arguments = {};
  bool quiet = false;
  PlannedMachine planned_machine = {};
};

/// What a command works with: its ranks, settings, output and the user's screen. Every rank may
/// call the functions that print; only the root's text appears.
class Context final : public Monitor {
 public:
  Context(const Communicator& comm, RunFile run_file, const ContextOptions& options = {});

  const Communicator& comm() const { return comm_; }
  Section settings() const { return run_file_.root(); }
  /// Call it when all settings are read, before expensive work. Refuses unknown keys, and protects
  /// the input files from being overwritten.
  void finish_settings();
  /// The count given to `check --ranks`, or else the communicator's size.
  int planned_ranks() const { return planned_ranks_; }
  const PlannedMachine& planned_machine() const { return planned_machine_; }
  /// Of a command that takes arguments in place of a run file.
  const std::vector<std::string>& arguments() const { return arguments_; }

  OutputDirectory& output() { return output_; }
  /// Collective. Fails now, rather than after the run, if these files could not be written.
  void expect_outputs(const std::vector<std::string>& names);
  /// Stages a file that carries the CF version, Seiche's version and the resolved settings.
  NcFile create_netcdf(const std::string& name, const std::string& title,
                       NcFile::Format format = NcFile::Format::netcdf4);
  /// Closes and publishes it.
  void publish(const std::string& name, NcFile& file,
               Publication when = Publication::with_the_rest);
  /// Collective. Gives the published files their names. `run` does so when the command returns; a
  /// command calls it itself to keep its results before it throws.
  void name_results();
  /// Collective. Fails now, rather than half way, unless every rank can have the bytes that it asks
  /// for, where kernels run. Call it before they are allocated.
  void require_memory(double bytes) const;

  /// Waits for the device first.
  std::string enter_phase(const std::string& phase) override;
  const Timers& timers() const { return timers_; }
  void progress(std::string_view task, double done) override;

  void print(std::string_view line) const;
  void report(std::string_view label, std::string_view value) const override;
  void warn(std::string_view message) const override;
  /// Reports the memory, imbalance and messages of a planned run, from one item for each rank, and
  /// a step's time and a checkpoint's size if the items tell them.
  void report_loads(const std::vector<RankLoad>& loads) const;
  /// Collective. Names the results, then reports the time by phase and the files written.
  void report_summary();

 private:
  class Progress;

  Communicator comm_;
  RunFile run_file_;
  OutputDirectory output_;
  int planned_ranks_;
  PlannedMachine planned_machine_;
  std::vector<std::string> arguments_;
  bool speaks_;
  Timers timers_;
  std::shared_ptr<Progress> progress_;
};

}  // namespace seiche
