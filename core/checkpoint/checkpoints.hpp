// When a run saves its state, and how it finds it again. time_loop.hpp does this for a Simulation:
//
//     Checkpoints checkpoints(context, read_checkpoint_options(settings), fingerprint);
//     if (const auto saved = checkpoints.resume()) time = saved->scalar("time"); ...
//     while (time < end) {
//       step();
//       if (checkpoints.due(time - dt, time)) {
//         checkpoints.write([&](const CheckpointWriter& out) { out.scalar("time", time); ... });
//       }
//     }
#pragma once

#include <filesystem>
#include <functional>
#include <limits>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>

#include "core/checkpoint/checkpoint_file.hpp"
#include "core/parallel/context.hpp"

namespace seiche {

struct CheckpointOptions {
  bool enabled = false;
  double interval = 0;       // simulated seconds; 0 for never
  double wall_interval = 0;  // likewise, by the clock
  int keep = 2;
  bool resume = true;
};

/// From the section [checkpoint] of `root`, whose presence turns checkpoints on.
CheckpointOptions read_checkpoint_options(const Section& root);

/// Collective. Whether the run goes on from a state that release 0.1 began: its newest checkpoint
/// has format 1, which that release alone wrote, or the fact with which the module marks such runs.
bool resumes_release_0_1(Context& context, const std::string& fact, const std::string& value);

/// The facts that a checkpoint must share with the run that resumes from it. Their names appear
/// in the refusal. They must be the same on all ranks and for any number of ranks. Leave out what
/// a user may change in mid-run, such as the end time.
class Fingerprint {
 public:
  explicit Fingerprint(const std::string& module) { add("module", module); }

  Fingerprint& add(const std::string& name, const std::string& text);
  Fingerprint& add(const std::string& name, double value);
  /// Keeps a hash of the values.
  Fingerprint& add(const std::string& name, std::span<const double> values);
  /// The same for values that `produce` hands over in runs.
  using Sink = std::function<void(std::span<const double>)>;
  Fingerprint& add_runs(const std::string& name, const std::function<void(const Sink&)>& produce);

  const std::map<std::string, std::string>& facts() const { return facts_; }

 private:
  std::map<std::string, std::string> facts_;
};

/// Collective. The fingerprint of a checkpoint in that format and at that simulated time, which
/// covers the input that has been used by then. The facts of a released format must never change.
using FingerprintAt = std::function<Fingerprint(int format, double time)>;

/// The numbered files in the folder `checkpoints` of the output. Every call is collective, and
/// does nothing if checkpoints are off.
class Checkpoints {
 public:
  static constexpr int format_version = CheckpointHeader::latest_format;
  /// Takes up what belongs to a checkpoint besides the state, or throws DamagedCheckpoint.
  using Adoption = std::function<void(const std::optional<CheckpointReader>&)>;

  Checkpoints(Context& context, const CheckpointOptions& options, FingerprintAt fingerprint);
  Checkpoints(Context& context, const CheckpointOptions& options, const Fingerprint& fingerprint)
      : Checkpoints(context, options, [fingerprint](int, double) { return fingerprint; }) {}

  bool enabled() const { return options_.enabled; }
  std::filesystem::path folder() const { return context_.output().folder() / "checkpoints"; }
  /// The fingerprint as text.
  std::string problem(double time = 0) const;

  /// The newest complete checkpoint, if there is one and the options say to resume. Warns of the
  /// damaged ones that it passes over, and throws InputError for one of another problem or from
  /// after the end.
  std::optional<CheckpointReader> resume(double end_time = std::numeric_limits<double>::infinity(),
                                         const Adoption& adopt = {}) const;
  /// The refusal of a checkpoint whose `time` is after the end.
  void require_not_after(const CheckpointReader& saved, double time, double end_time) const;

  /// Whether to write one now that a step has led from one simulated time to the other: because
  /// an interval has ended, or because SIGTERM or SIGUSR1 has arrived.
  bool due(double time_before, double time_after);

  /// Writes the next checkpoint and deletes the oldest. If due() has seen a signal, it then throws
  /// a SystemError that tells the user how to go on.
  void write(const std::function<void(const CheckpointWriter&)>& contents, double time = 0);

 private:
  class StopSignal;

  Context& context_;
  CheckpointOptions options_;
  FingerprintAt fingerprint_;
  std::shared_ptr<StopSignal> signal_;
  Stopwatch since_last_;
  bool stopping_ = false;
};

}  // namespace seiche
