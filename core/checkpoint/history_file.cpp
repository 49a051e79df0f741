#include "core/checkpoint/history_file.hpp"

#include <algorithm>
#include <cerrno>
#include <cstdint>
#include <cstring>
#include <fstream>

#include "core/base/detail/netcdf_classic.hpp"
#include "core/base/error.hpp"
#include "core/base/gzip.hpp"
#include "core/parallel/netcdf_copy.hpp"
#include "core/parallel/shared_file.hpp"

namespace seiche {
namespace {

namespace fs = std::filesystem;

/// The bytes in which a CDF-5 file holds its number of records, the most significant first.
constexpr IndexRange record_count{4, 12};

/// NetCDF cannot drop records, but readers ignore what lies beyond the last that is counted.
void cut_to_records(const fs::path& path, std::uint64_t records) {
  std::fstream file(path, std::ios::binary | std::ios::in | std::ios::out);
  file.seekp(record_count.begin);
  for (int shift = 56; shift >= 0; shift -= 8) file.put(static_cast<char>(records >> shift));
  file.close();
  if (!file) throw SystemError("{}: cannot write: {}", path, std::strerror(errno));
}

}  // namespace

HistoryFile::HistoryFile(Context& context, const Checkpoints& checkpoints,
                         const std::optional<CheckpointReader>& resumed,
                         const HistoryLayout& layout)
    : context_(context),
      name_(layout.name),
      compressed_(layout.compressed),
      path_(checkpoints.enabled() ? checkpoints.folder() / (name_ + ".partial")
                                  : context.output().staged_path(name_)) {
  if (resumed) {
    records_ = static_cast<std::size_t>(resumed->scalar("records"));
    last_time_ = resumed->scalar("last_record_time");
  }
  if (resumed && records_ > 0) {
    recover(*resumed);
  } else {
    const std::string problem = checkpoints.problem();
    on_root(context.comm(), [&] { create(layout, problem); });
  }
}

void HistoryFile::create(const HistoryLayout& layout, const std::string& problem) {
  context_.create_netcdf(name_, layout.title, NcFile::Format::flat).close();
  fs::create_directories(path_.parent_path());
  fs::rename(context_.output().staged_path(name_), path_);
  const NcFile& file = file_.emplace(NcFile::open_to_update(path_));
  if (!problem.empty()) file.global().set_attribute("problem", problem);
  file.add_dimension("time", 0);
  file.add_variable("time", NcType::float64, {"time"})
      .describe("time", "seconds since " + layout.start_date, "time")
      .set_attribute("axis", "T");
  layout.define(file);
}

void HistoryFile::recover(const CheckpointReader& checkpoint) {
  on_root(context_.comm(), [&] {
    if (!fs::exists(path_)) {
      const fs::path published = context_.output().folder() / name_;
      if (!fs::exists(published)) {
        throw InputError(
            "{}: the records before the checkpoint are gone; put that file back, or start afresh "
            "with --set checkpoint.resume=false",
            published);
      }
      const fs::path copy = context_.output().stage(name_);
      fs::copy_file(published, copy, fs::copy_options::overwrite_existing);
      fs::rename(copy, path_);
    }
  });
  read_or_pass_over(context_.comm(), [&] {
    // The run that published it may have compressed it, even if this one will not.
    const std::string start = read_unpacked_start(path_, 3);
    if (compressed_ ? start == "CDF" : start != "\x89HD") return;
    const fs::path copy = context_.output().stage(name_ + ".copy");
    copy_flat(path_, copy, records_);
    replace_by(copy);
  });
  // Before it is opened, since a full disk may have left half a record.
  on_root(context_.comm(), [&] { cut_to_records(path_, records_); });

  // Bytes are compared before NetCDF sees them, because a damaged header can crash it.
  const bool summed = checkpoint.header().format > 1;
  const double end = summed ? checkpoint.scalar("history_bytes") : 0;
  const bool matches = summed && checksum_to(end) == checkpoint.scalar("history_checksum");
  const auto intact = [&] {
    if (summed) return matches && static_cast<double>(file_size(path_)) >= end;
    const NcFile file = NcFile::open(path_);
    return file.global().text_attribute("problem") == checkpoint.header().problem &&
           file.variable("time").read<double>({{records_ - 1}, {1}})[0] == last_time_;
  };
  read_or_pass_over(context_.comm(), [&] {
    if (intact()) return;
    throw InputError(
        "{}: the records before the checkpoint are gone: {} is damaged, or another run's",
        checkpoint.path(), name_);
  });
  on_root(context_.comm(), [&] { file_ = NcFile::open_to_update(path_); });
}

void HistoryFile::replace_by(const fs::path& copy) {
  flush_to_disk(copy);
  fs::rename(copy, path_);
}

double HistoryFile::checksum_to(double end) {
  constexpr GlobalIndex least_share = 1 << 20;
  const Communicator& comm = context_.comm();
  SharedFile file(comm, path_, SharedFile::Access::read);
  const auto add = [&](IndexRange bytes) {
    const auto readers =
        static_cast<int>(std::clamp<GlobalIndex>(bytes.size() / least_share, 1, comm.size()));
    FileChecksum added;
    if (comm.rank() < readers) {
      const IndexRange share = even_share(bytes.size(), readers, comm.rank());
      added.add(file, {bytes.begin + share.begin, bytes.begin + share.end});
    }
    checksum_ = FileChecksum::joined(checksum_, added.over_ranks(comm, bytes.end), bytes.size());
  };
  if (checksum_end_ == 0) add({0, record_count.begin});
  const GlobalIndex first = std::max(checksum_end_, record_count.end);
  checksum_end_ = std::max(first, static_cast<GlobalIndex>(end));
  add({first, checksum_end_});
  file.close();
  return checksum_;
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
  double end = 0;
  collectively(context_.comm(), [&] {
    if (!file_) return;
    file_->close();
    flush_to_disk(path_);
    end = detail::require_whole_classic_file(path_);
    file_ = NcFile::open_to_update(path_);
  });
  checkpoint.scalar("history_bytes", end);
  checkpoint.scalar("history_checksum", checksum_to(context_.comm().max(end)));
  checkpoint.scalar("records", static_cast<double>(records_));
  checkpoint.scalar("last_record_time", last_time_);
}

void HistoryFile::publish_as(const std::string& name) {
  fs::path copy;
  on_root(context_.comm(), [&] {
    file_.value().close();
    if (compressed_) copy = context_.output().stage(name_ + ".copy");
  });
  if (compressed_) copy_compressed(context_.comm(), path_, copy);
  on_root(context_.comm(), [&] {
    if (compressed_) replace_by(copy);
    context_.output().require_writable(name);
    context_.output().publish_from(path_, name);
  });
}

}  // namespace seiche
