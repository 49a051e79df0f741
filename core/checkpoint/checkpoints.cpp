#include "core/checkpoint/checkpoints.hpp"

#include <bit>
#include <cmath>

#include "core/base/interval.hpp"
#include "core/base/text.hpp"
#include "core/base/unit_keys.hpp"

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

void require_same_problem(const NcFile& file, const Fingerprint& fingerprint) {
  const std::string remedy =
      "choose another folder with --output, or start afresh with --set checkpoint.resume=false";
  const std::vector<double> version = file.global().numeric_attribute("checkpoint_format");
  if (version.size() != 1 || version[0] > Checkpoints::format_version) {
    throw InputError("{}: this is no checkpoint, or one of a later Seiche; {}", file.path(),
                     remedy);
  }
  const std::string theirs = file.global().text_attribute("problem").value_or("");
  const std::string ours = facts_text(fingerprint);
  std::string_view there = theirs;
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

CheckpointOptions read_checkpoint_options(const Section& root) {
  if (!root.has("checkpoint")) return {};
  const Section section = root.section("checkpoint");
  return {.enabled = true,
          .interval = non_negative_time(section, "interval", 0.0),
          .wall_interval = non_negative_time(section, "wall_interval", 1800.0),
          .keep = static_cast<int>(section.integer("keep", {1, 1000000}, 2)),
          .resume = section.flag("resume", true)};
}

Fingerprint& Fingerprint::add(const std::string& name, const std::string& text) {
  facts_[name] = text;
  return *this;
}

Fingerprint& Fingerprint::add(const std::string& name, double value) {
  return add(name, formatted("{}", value));
}

Fingerprint& Fingerprint::add(const std::string& name, std::span<const double> values) {
  // FNV-1a, which unlike std::hash is the same in every build.
  std::uint64_t hash = 0xcbf29ce484222325;
  for (const double value : values) {
    for (int shift = 0; shift < 64; shift += 8) {
      hash = (hash ^ (std::bit_cast<std::uint64_t>(value) >> shift & 0xff)) * 0x100000001b3;
    }
  }
  return add(name, formatted("{} values with hash {:x}", values.size(), hash >> 1));
}

Checkpoints::Checkpoints(Context& context, const CheckpointOptions& options,
                         Fingerprint fingerprint)
    : context_(context), options_(options), fingerprint_(std::move(fingerprint)) {
  if (enabled()) signal_.emplace();
}

std::string Checkpoints::problem() const { return facts_text(fingerprint_); }

std::optional<CheckpointReader> Checkpoints::resume() const {
  if (!enabled() || !options_.resume) return std::nullopt;
  std::string newest;
  on_root(context_.comm(), [&] {
    const auto files = numbered_files(folder());
    for (auto entry = files.rbegin(); entry != files.rend() && newest.empty(); ++entry) {
      std::optional<NcFile> file;
      try {
        file = NcFile::open(entry->second);
      } catch (const InputError& damage) {
        context_.warn(formatted("passing over {}", damage.what()));
        continue;
      }
      require_same_problem(*file, fingerprint_);
      newest = entry->second;
    }
  });
  context_.comm().broadcast(newest);
  if (newest.empty()) return std::nullopt;
  context_.report("resuming from", newest);
  return CheckpointReader(context_.comm(), newest);
}

bool Checkpoints::due(double time_before, double time_after) {
  if (!enabled()) return false;
  enum Urge : int { none, save, stop };
  const bool overdue = options_.wall_interval > 0 && since_last_.seconds() > options_.wall_interval;
  const int urge = context_.comm().max<int>(StopSignal::arrived() ? stop : (overdue ? save : none));
  stopping_ = urge == stop;
  return urge != none || interval_ended(options_.interval, time_before, time_after);
}

void Checkpoints::write(const std::function<void(const CheckpointWriter&)>& contents) {
  if (!enabled()) return;
  const std::string phase = context_.enter_phase("checkpoints");
  OutputDirectory directory(folder());
  std::string name;
  std::unique_ptr<NcFile> file;
  on_root(context_.comm(), [&] {
    const auto earlier = numbered_files(folder());
    name = formatted("{}{:06}.nc", stem, earlier.empty() ? 1 : earlier.rbegin()->first + 1);
    file = std::make_unique<NcFile>(NcFile::create(directory.stage(name)));
    file->global()
        .set_attribute("checkpoint_format", {format_version}, NcType::int32)
        .set_attribute("source", formatted("Seiche {}", version()))
        .set_attribute("problem", problem());
  });
  contents(CheckpointWriter(context_.comm(), file.get()));
  on_root(context_.comm(), [&] {
    file->close();
    directory.publish(name, Publication::at_once);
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
