#include "core/checkpoint/time_loop.hpp"

#include "core/base/file_turn.hpp"

namespace seiche {
namespace {

/// Opens the output, and returns whether the simulation has been restored.
bool resume_or_start(Context& context, const Checkpoints& checkpoints, double end_time,
                     Simulation& simulation, SimulationOutput& output) {
  const auto open = [&](const std::optional<CheckpointReader>& resumed) {
    output.open(checkpoints, resumed);
  };
  context.enter_phase("reading");
  if (const auto saved = checkpoints.resume(end_time, open)) {
    simulation.restore(*saved);
    checkpoints.require_not_after(*saved, simulation.time(), end_time);  // for format 1
    context.report("resumed", formatted("at {:.10g} s", simulation.time()));
    return true;
  }
  context.enter_phase("writing");
  open(std::nullopt);
  return false;
}

}  // namespace

void HistoryOutput::open(const Checkpoints& checkpoints,
                         const std::optional<CheckpointReader>& resumed) {
  file_ = std::make_unique<HistoryFile>(context_, checkpoints, resumed, layout_);
  if (!resumed) write_record(0);
}

void HistoryOutput::after_step(double /*before*/, double now) {
  if (!is_due(now)) return;
  const FileTurn turn;
  const std::string phase = context_.enter_phase("writing");
  write_record(now);
  context_.enter_phase(phase);
}

void HistoryOutput::finish(double now) {
  if (!file_->ends_at(now)) write_record(now);
  file_->publish();
}

double run_time_loop(Context& context, const TimeLoop& loop, Simulation& simulation,
                     SimulationOutput& output) {
  Checkpoints checkpoints(context, loop.checkpoints, loop.fingerprint);
  bool saved = resume_or_start(context, checkpoints, loop.end_time, simulation, output);
  const double start = simulation.time();
  const auto save = [&] {
    if (!checkpoints.enabled()) return;
    output.wait();
    const FileTurn turn;
    checkpoints.write(
        [&](const CheckpointWriter& checkpoint) {
          output.save(checkpoint);
          simulation.save(checkpoint);
        },
        simulation.time());
  };

  const auto advance_to = [&](double end, const std::function<void(double)>& after_step) {
    const FilePause pause;  // for threads that read ahead
    advance(simulation, end, context, loop.phase, after_step);
  };

  context.enter_phase(loop.phase);
  advance_to(loop.short_step_from.value_or(loop.end_time), [&](double before) {
    output.after_step(before, simulation.time());
    saved = checkpoints.due(before, simulation.time());
    if (saved) save();
    try {
      if (loop.between_steps) loop.between_steps();
    } catch (const InputError& error) {
      if (!checkpoints.enabled()) throw;
      if (!saved) save();
      throw InputError("{}; the state is saved in {}, so then repeat the command to go on",
                       error.what(), checkpoints.folder());
    }
  });
  if (!saved) save();
  advance_to(loop.end_time, [&](double before) { output.after_step(before, simulation.time()); });

  context.enter_phase("writing");
  output.finish(simulation.time());
  return start;
}

}  // namespace seiche
