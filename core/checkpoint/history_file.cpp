#include "core/checkpoint/history_file.hpp"

#include <cerrno>
#include <cstdint>
#include <cstring>
#include <fstream>

#include "core/base/error.hpp"

namespace seiche {
namespace {

namespace fs = std::filesystem;

/// NetCDF cannot drop records. A CDF-5 file holds their number in the eight bytes after its
/// signature, the most significant first, and readers ignore what lies beyond the last.
void cut_to_records(const fs::path& path, std::uint64_t records) {
  constexpr int signature_bytes = 4;
  std::fstream file(path, std::ios::binary | std::ios::in | std::ios::out);
  file.seekp(signature_bytes);
  for (int shift = 56; shift >= 0; shift -= 8) file.put(static_cast<char>(records >> shift));
  file.close();
  if (!file) throw SystemError("{}: cannot write: {}", path, std::strerror(errno));
}

bool has_record(const NcFile& file, const std::string& problem, std::size_t record, double time) {
  const auto times = file.find_variable("time");
  return file.global().text_attribute("problem") == problem && times && record < times->size() &&
         times->read<double>({{record}, {1}})[0] == time;
}

}  // namespace

HistoryFile::HistoryFile(Context& context, const Checkpoints& checkpoints,
                         const std::optional<CheckpointReader>& resumed,
                         const HistoryLayout& layout)
    : context_(context),
      name_(layout.name),
      path_(checkpoints.enabled() ? checkpoints.folder() / (name_ + ".partial")
                                  : context.output().staged_path(name_)) {
  if (resumed) {
    records_ = static_cast<std::size_t>(resumed->scalar("records"));
    last_time_ = resumed->scalar("last_record_time");
  }
  on_root(context.comm(), [&] {
    records_ > 0 ? recover(checkpoints.problem()) : create(layout, checkpoints.problem());
  });
}

void HistoryFile::create(const HistoryLayout& layout, const std::string& problem) {
  context_.create_netcdf(name_, layout.title, NcFile::Format::flat).close();
  fs::create_directories(path_.parent_path());
  fs::rename(context_.output().staged_path(name_), path_);
  const NcFile& file = file_.emplace(NcFile::open_to_update(path_));
  file.global().set_attribute("problem", problem);
  file.add_dimension("time", 0);
  file.add_variable("time", NcType::float64, {"time"})
      .describe("time", "seconds since " + layout.start_date, "time")
      .set_attribute("axis", "T");
  layout.define(file);
}

void HistoryFile::recover(const std::string& problem) {
  const fs::path source = fs::exists(path_) ? path_ : context_.output().folder() / name_;
  if (!fs::exists(source) || !has_record(NcFile::open(source), problem, records_ - 1, last_time_)) {
    throw InputError(
        "{}: the records before the checkpoint are gone; put that file back, or start afresh with "
        "--set checkpoint.resume=false",
        source);
  }
  if (source != path_) {
    const fs::path copy = context_.output().stage(name_);
    fs::copy_file(source, copy, fs::copy_options::overwrite_existing);
    fs::rename(copy, path_);
  }
  cut_to_records(path_, records_);
  file_ = NcFile::open_to_update(path_);
}

std::optional<NcVariable> HistoryFile::variable(const std::string& name) const {
  return file_ ? std::optional(file_->variable(name)) : std::nullopt;
}

void HistoryFile::finish_record(double time,
                                const std::vector<std::pair<std::string, double>>& totals) {
  collectively(context_.comm(), [&] {
    if (!file_) return;
    const Slab record{{records_}, {1}};
    file_->variable("time").write(&time, record);
    for (const auto& [name, value] : totals) file_->variable(name).write(&value, record);
  });
  ++records_;
  last_time_ = time;
}

void HistoryFile::save(const CheckpointWriter& checkpoint) {
  collectively(context_.comm(), [&] {
    if (!file_) return;
    file_->close();
    flush_to_disk(path_);
    file_ = NcFile::open_to_update(path_);
  });
  checkpoint.scalar("records", static_cast<double>(records_));
  checkpoint.scalar("last_record_time", last_time_);
}

void HistoryFile::publish_as(const std::string& name) {
  collectively(context_.comm(), [&] {
    if (!file_) return;
    file_->close();
    context_.output().require_writable(name);
    context_.output().publish_from(path_, name);
  });
}

}  // namespace seiche
