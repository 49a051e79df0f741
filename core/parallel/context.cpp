#include "core/parallel/context.hpp"

#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>

#include "core/base/error.hpp"
#include "core/base/host_threads.hpp"
#include "core/layout/device.hpp"
#include "core/parallel/device_memory.hpp"
#include "core/parallel/prediction.hpp"
#include "seiche_build.hpp"

namespace seiche {
namespace {

void show(const std::string& text) {
  std::fputs(text.c_str(), stdout);
  std::fflush(stdout);
}

/// In the unit that suits a step, which may be microseconds.
std::string format_step(double seconds) {
  if (seconds >= 1) return format_duration(seconds);
  return formatted("{:.3g} ms", 1e3 * seconds);
}

void report_predictions(const Context& context, const std::vector<RankLoad>& loads) {
  PlannedMachine machine = context.planned_machine();
  if (machine.cores == 0) {
    machine.gpu = machine.gpu || device_is_gpu();
    machine.cores = host_threads();
  }
  if (const StepTime time = predict_step(loads, machine); time.kernels > 0) {
    std::string text = formatted(
        "{} with {}", format_step(time.total()),
        machine.gpu ? "an H100"
                    : formatted("{} core{}", machine.cores, machine.cores > 1 ? "s" : ""));
    if (loads.size() > 1) {
      text += formatted(" a rank, of which {} for messages at {:g} us and {:g} GB/s",
                        format_step(time.messages), machine.latency_us, machine.bandwidth_gb_s);
    }
    context.report("predicted step", text);
  }
  double checkpoint_bytes = 0;
  for (const RankLoad& load : loads) checkpoint_bytes += load.checkpoint_bytes;
  if (checkpoint_bytes > 0) context.report("checkpoint size", format_bytes(checkpoint_bytes));
}

}  // namespace

std::string_view version() { return SEICHE_VERSION; }

/// Shows how far a task is and the time left: one line that is redrawn on a terminal, or a plain
/// line now and then in a log. A task that ends quickly prints nothing.
class Context::Progress {
 public:
  explicit Progress(std::string_view task) : task_(task) {}
  ~Progress() { erase(); }

  const std::string& task() const { return task_; }

  /// Takes the line off a terminal, until the next update.
  void erase() {
    if (std::exchange(drawn_, false)) show(erase_line);
  }

  void update(double done) {
    const double now = elapsed_.seconds();
    if (now < next_report_ || done <= 0) return;
    // In a log the lines thin out, so that a long run does not fill it.
    next_report_ = now + (terminal_ ? 0.25 : std::clamp(now / 2, 5.0, 600.0));
    const std::string line = formatted("{}: {:.0f}%, {} left", task_, 100 * done,
                                       format_duration(now * std::max(1 - done, 0.0) / done));
    show(terminal_ ? erase_line + line : line + '\n');
    drawn_ = terminal_;
  }

 private:
  static constexpr const char* erase_line = "\r\033[K";

  std::string task_;
  // Open MPI gives its ranks a terminal even when its own output goes to a file.
  bool terminal_ = isatty(STDOUT_FILENO) != 0 && std::getenv("OMPI_COMM_WORLD_SIZE") == nullptr;
  bool drawn_ = false;
  double next_report_ = terminal_ ? 0.25 : 2.0;
  Stopwatch elapsed_;
};

Context::Context(const Communicator& comm, RunFile run_file, const ContextOptions& options)
    : comm_(comm),
      run_file_(std::move(run_file)),
      output_(options.output),
      planned_ranks_(options.planned_ranks > 0 ? options.planned_ranks : comm.size()),
      planned_machine_(options.planned_machine),
      arguments_(options.arguments),
      speaks_(comm.is_root() && !options.quiet) {}

void Context::finish_settings() {
  run_file_.reject_unknown_keys();
  for (const std::filesystem::path& input : run_file_.inputs()) output_.protect(input);
}

void Context::expect_outputs(const std::vector<std::string>& names) {
  finish_settings();
  on_root(comm_, [&] {
    for (const std::string& name : names) output_.require_writable(name);
    output_.claim();
  });
}

NcFile Context::create_netcdf(const std::string& name, const std::string& title,
                              NcFile::Format format) {
  NcFile file = NcFile::create(output_.stage(name), format);
  file.global()
      .set_attribute("Conventions", "CF-1.9")
      .set_attribute("title", title)
      .set_attribute("source", formatted("Seiche {}", version()))
      .set_attribute("history", formatted("written by Seiche {}", version()))
      .set_attribute("settings", run_file_.resolved());
  return file;
}

void Context::publish(const std::string& name, NcFile& file, Publication when) {
  file.close();
  output_.publish(name, when);
}

void Context::name_results() {
  const std::size_t files = comm_.sum(output_.waiting());
  if (files == 0) return;
  enter_phase("writing");
  collectively(comm_, [&] { output_.flush_waiting(); });
  // A kill from here on leaves files missing, which no one takes for a whole result.
  if (files > 1) collectively(comm_, [&] { output_.remove_earlier_results(); });
  collectively(comm_, [&] { output_.name_waiting(); });
}

void Context::require_memory(double bytes) const { require_device_memory(comm_, bytes); }

std::string Context::enter_phase(const std::string& phase) {
  wait_for_device();
  return timers_.enter(phase);
}

void Context::progress(std::string_view task, double done) {
  if (!speaks_) return;
  if (!progress_ || progress_->task() != task) progress_ = std::make_shared<Progress>(task);
  progress_->update(done);
}

void Context::print(std::string_view line) const {
  if (!speaks_) return;
  if (progress_) progress_->erase();
  show(formatted("{}\n", line));
}

void Context::report(std::string_view label, std::string_view value) const {
  print(formatted("  {:<22} {}", label, value));
}

void Context::warn(std::string_view message) const {
  if (progress_) progress_->erase();
  if (speaks_) std::fputs(formatted("warning: {}\n", message).c_str(), stderr);
}

void Context::report_loads(const std::vector<RankLoad>& loads) const {
  RankLoad total;
  RankLoad most;
  for (const RankLoad& load : loads) {
    total.work += load.work;
    total.memory_bytes += load.memory_bytes;
    total.message_bytes += load.message_bytes;
    most = {std::max(most.work, load.work), std::max(most.memory_bytes, load.memory_bytes),
            std::max(most.message_bytes, load.message_bytes),
            std::max(most.neighbours, load.neighbours)};
  }
  if (loads.size() <= 1) {
    report("memory", format_bytes(total.memory_bytes));
    return report_predictions(*this, loads);
  }
  report("ranks", std::to_string(loads.size()));
  report("memory", formatted("{} on the fullest rank, {} in all", format_bytes(most.memory_bytes),
                             format_bytes(total.memory_bytes)));
  const double mean_work = total.work / static_cast<double>(loads.size());
  report("load imbalance", formatted("{:.1f}% above the mean",
                                     mean_work > 0 ? 100 * (most.work / mean_work - 1) : 0));
  report("messages",
         formatted("{} a step in all; a rank sends at most {}, to at most {} neighbours",
                   format_bytes(total.message_bytes), format_bytes(most.message_bytes),
                   most.neighbours));
  report_predictions(*this, loads);
}

void Context::report_summary() {
  name_results();
  wait_for_device();
  std::vector<std::string> phases;
  double total = 0;
  for (const auto& [phase, seconds] : timers_.totals()) {
    total += seconds;
    if (seconds >= 0.005) phases.push_back(formatted("{} {}", phase, format_duration(seconds)));
  }
  report("time", format_duration(total) + (phases.empty() ? "" : " (" + join(phases) + ")"));

  const std::vector<std::string>& mine = output_.published();
  const std::size_t files = comm_.sum(mine.size());
  if (files == 0) return;
  constexpr std::size_t most_listed = 8;
  const std::vector<std::string> listed(mine.begin(),
                                        mine.begin() + std::min(mine.size(), most_listed));
  const std::string more =
      files > listed.size() ? formatted(" and {} more", files - listed.size()) : "";
  report("written", formatted("{}{} in {}", join(listed), more, output_.folder()));
}

}  // namespace seiche
