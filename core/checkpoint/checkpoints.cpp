#include "core/checkpoint/checkpoints.hpp"

#include <atomic>
#include <bit>
#include <csignal>

#include "core/base/interval.hpp"
#include "core/base/text.hpp"
#include "core/base/unit_keys.hpp"
#include "core/checkpoint/detail/ending.hpp"

namespace seiche {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view stem = "checkpoint_";

/// The checkpoints in the folder, by number.
std::map<std::int64_t, fs::path> numbered_files(const fs::path& folder) {
  std::map<std::int64_t, fs::path> files;
  std::error_code absent;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder, absent)) {
    const std::string name = entry.path().stem();
    if (entry.path().extension() != ".nc" || !name.starts_with(stem)) continue;
    if (const auto number = parse_integer(name.substr(stem.size()))) files[*number] = entry.path();
  }
  return files;
}

std::string facts_text(const Fingerprint& fingerprint) {
  std::string text;
  for (const auto& [name, value] : fingerprint.facts()) text += formatted("{} = {}\n", name, value);
  return text;
}

/// Collective. Their paths, from the newest on.
std::vector<std::string> newest_first(const Communicator& comm, const fs::path& folder) {
  std::map<std::int64_t, fs::path> files;
  on_root(comm, [&] { files = numbered_files(folder); });
  std::vector<std::string> paths(comm.max(std::ssize(files)));
  for (std::string& path : paths) {
    if (!files.empty()) path = files.extract(std::prev(files.end())).mapped().string();
    comm.broadcast(path);
  }
  return paths;
}

constexpr const char* remedy =
    "choose another folder with --output, or start afresh with --set checkpoint.resume=false";

void require_same_problem(const CheckpointReader& file, const Fingerprint& fingerprint) {
  const std::string ours = facts_text(fingerprint);
  std::string_view there = file.header().problem;
  std::string_view here = ours;
  while (!there.empty() || !here.empty()) {
    const std::string_view stored = take_line(there);
    const std::string_view wanted = take_line(here);
    if (stored != wanted) {
      throw InputError("{} belongs to another problem: it has '{}' where this run has '{}'; {}",
                       file.path(), stored, wanted, remedy);
    }
  }
}

}  // namespace

/// Batch systems warn a job with SIGTERM or SIGUSR1. While this exists, they are only noted.
class Checkpoints::StopSignal {
 public:
  static inline std::atomic<bool> arrived = false;  ///< at this rank

  StopSignal() {
    arrived = false;
    struct sigaction action {};
    action.sa_handler = [](int /*signal*/) { arrived = true; };
    action.sa_flags = SA_RESTART;
    for (const int number : {SIGTERM, SIGUSR1}) sigaction(number, &action, &earlier_[number]);
  }
  ~StopSignal() {
    for (const auto& [number, action] : earlier_) sigaction(number, &action, nullptr);
  }

 private:
  std::map<int, struct sigaction> earlier_;
};

CheckpointOptions read_checkpoint_options(const Section& root) {
  if (!root.has("checkpoint")) return {};
  const Section section = root.section("checkpoint");
  return {.enabled = true,
          .interval = non_negative_time(section, "interval", 0.0),
          .wall_interval = non_negative_time(section, "wall_interval", 1800.0),
          .keep = static_cast<int>(section.integer("keep", {1, 1000000}, 2)),
          .resume = section.flag("resume", true)};
}

bool resumes_release_0_1(Context& context, const std::string& fact, const std::string& value) {
  const CheckpointOptions options = read_checkpoint_options(context.settings());
  if (!options.enabled || !options.resume) return false;
  const Communicator& comm = context.comm();
  const auto has_fact = [&](const std::string& problem) {
    return problem.find(formatted("{} = {}\n", fact, value)) != std::string::npos;
  };
  for (const std::string& path : newest_first(comm, context.output().folder() / "checkpoints")) {
    // The usual answer needs only the file's last lines.
    const auto problem =
        comm.is_root() ? detail::read_checkpoint_ending(path).problem : std::nullopt;
    if (comm.any(problem && !has_fact(*problem))) return false;
    try {
      const CheckpointHeader header = CheckpointReader(comm, path).header();
      return header.format == 1 || has_fact(header.problem);
    } catch (const DamagedCheckpoint&) {
      continue;  // Checkpoints::resume warns of it.
    }
  }
  return false;
}

Fingerprint& Fingerprint::add(const std::string& name, const std::string& text) {
  facts_[name] = text;
  return *this;
}

Fingerprint& Fingerprint::add(const std::string& name, double value) {
  return add(name, formatted("{}", value));
}

Fingerprint& Fingerprint::add(const std::string& name, std::span<const double> values) {
  return add_runs(name, [&](const Sink& take) { take(values); });
}

Fingerprint& Fingerprint::add_runs(const std::string& name,
                                   const std::function<void(const Sink&)>& produce) {
  // FNV-1a, which unlike std::hash is the same in every build.
  std::uint64_t hash = 0xcbf29ce484222325;
  std::size_t count = 0;
  produce([&](std::span<const double> values) {
    count += values.size();
    for (const double value : values) {
      for (int shift = 0; shift < 64; shift += 8)
        hash = (hash ^ (std::bit_cast<std::uint64_t>(value) >> shift & 0xff)) * 0x100000001b3;
    }
  });
  return add(name, formatted("{} values with hash {:x}", count, hash >> 1));
}

Checkpoints::Checkpoints(Context& context, const CheckpointOptions& options,
                         FingerprintAt fingerprint)
    : context_(context), options_(options), fingerprint_(std::move(fingerprint)) {
  if (enabled()) signal_ = std::make_shared<StopSignal>();
}

std::string Checkpoints::problem(double time) const {
  return enabled() ? facts_text(fingerprint_(format_version, time)) : "";
}

std::optional<CheckpointReader> Checkpoints::resume(double end_time, const Adoption& adopt) const {
  if (!enabled() || !options_.resume) return std::nullopt;
  const std::vector<std::string> paths = newest_first(context_.comm(), folder());
  for (const std::string& path : paths) {
    try {
      std::optional<CheckpointReader> saved(std::in_place, context_.comm(), path);
      const CheckpointHeader& header = saved->header();
      if (header.format > format_version) {
        throw InputError("{} is a checkpoint of a later Seiche; {}", path, remedy);
      }
      require_not_after(*saved, header.time, end_time);
      require_same_problem(*saved, fingerprint_(header.format, header.time));
      if (adopt) adopt(saved);
      context_.report("resuming from", path);
      return saved;
    } catch (const DamagedCheckpoint& damage) {
      context_.warn(formatted(
          "passing over {}{}", damage.what(),
          path == paths.back() ? "; no checkpoint is left, so the run starts afresh" : ""));
    }
  }
  return std::nullopt;
}

void Checkpoints::require_not_after(const CheckpointReader& saved, double time,
                                    double end_time) const {
  if (time <= end_time) return;
  context_.settings().fail(
      time_key(context_.settings(), "end_time").key,
      formatted("is before the checkpoint {}, at {:.10g} s; lengthen the run, {}", saved.path(),
                time, remedy));
}

bool Checkpoints::due(double time_before, double time_after) {
  if (!enabled()) return false;
  enum Urge : int { none, save, stop };
  const bool overdue = options_.wall_interval > 0 && since_last_.seconds() > options_.wall_interval;
  const int urge = context_.comm().max<int>(StopSignal::arrived ? stop : (overdue ? save : none));
  stopping_ = urge == stop;
  return urge != none || interval_ended(options_.interval, time_before, time_after);
}

void Checkpoints::write(const std::function<void(const CheckpointWriter&)>& contents, double time) {
  if (!enabled()) return;
  const std::string phase = context_.enter_phase("checkpoints");
  OutputDirectory directory(folder());
  std::string name;
  on_root(context_.comm(), [&] {
    const auto earlier = numbered_files(folder());
    name = formatted("{}{:06}.nc", stem, earlier.empty() ? 1 : earlier.rbegin()->first + 1);
    directory.stage(name);
  });
  CheckpointWriter file(context_.comm(), directory.staged_path(name),
                        {.time = time, .problem = problem(time)});
  contents(file);
  file.close();
  on_root(context_.comm(), [&] {
    directory.publish(name, Publication::at_once);
    // Or else a crash could undo the new name, and not the deletions.
    flush_folder(folder());
    for (auto files = numbered_files(folder()); std::ssize(files) > options_.keep;) {
      std::error_code harmless;
      fs::remove(files.extract(files.begin()).mapped(), harmless);
    }
  });
  since_last_ = {};
  context_.enter_phase(phase);
  if (stopping_) {
    throw SystemError(
        "stopped by a signal, with the state saved in {}; repeat the command to go on", folder());
  }
}

}  // namespace seiche
