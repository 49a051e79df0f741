// The time loop of every executable: outputs, checkpoints, stop signals and progress around a
// Simulation.
#pragma once

#include "core/checkpoint/history_file.hpp"
#include "core/checkpoint/simulation.hpp"

namespace seiche {

/// What a run writes. All calls are collective, and times are in simulated seconds.
class SimulationOutput {
 public:
  virtual ~SimulationOutput() = default;

  /// Begins afresh, or goes on from a checkpoint, while the simulation is still at its start. If it
  /// throws DamagedCheckpoint, it is called again with an older one, or with none.
  virtual void open(const Checkpoints& checkpoints,
                    const std::optional<CheckpointReader>& resumed) = 0;
  /// What it writes must not depend on when the run will end; `finish` is for that.
  virtual void after_step(double before, double now) = 0;
  /// Comes before each checkpoint, for an output that writes on another thread.
  virtual void wait() {}
  virtual void save(const CheckpointWriter& checkpoint) = 0;
  virtual void finish(double now) = 0;
};

/// A history file with a record at the start, whenever one is due, and at the end.
class HistoryOutput : public SimulationOutput {
 public:
  HistoryOutput(Context& context, HistoryLayout layout)
      : context_(context), layout_(std::move(layout)) {}

  void open(const Checkpoints& checkpoints,
            const std::optional<CheckpointReader>& resumed) override;
  void after_step(double before, double now) override;
  void save(const CheckpointWriter& checkpoint) override { file().save(checkpoint); }
  void finish(double now) override;

 protected:
  Context& context() const { return context_; }
  HistoryFile& file() const { return *file_; }
  virtual bool is_due(double time) const = 0;
  /// Writes the simulation's present state, and finishes the record.
  virtual void write_record(double time) = 0;

 private:
  Context& context_;
  HistoryLayout layout_;
  std::unique_ptr<HistoryFile> file_;
};

struct TimeLoop {
  double end_time = 0;
  /// If the last step is cut short to meet the end, the time at which it begins. The final
  /// checkpoint is then taken there, so that a longer run can go on as if it had never stopped.
  std::optional<double> short_step_from = {};
  std::string phase = "stepping";
  CheckpointOptions checkpoints;
  /// A resume asks it before the simulation has left its start.
  FingerprintAt fingerprint;
  /// Reads the input of the coming step. If it throws InputError, the state is saved first.
  std::function<void()> between_steps = {};
};

/// Collective. Runs a simulation to the end, from its start or from the newest sound checkpoint,
/// and returns the time that it began at.
double run_time_loop(Context& context, const TimeLoop& loop, Simulation& simulation,
                     SimulationOutput& output);

}  // namespace seiche
