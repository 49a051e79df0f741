// An output that gains records during a run, and outlives the run's interruptions.
#pragma once

#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "core/checkpoint/checkpoints.hpp"
#include "core/checkpoint/checksum.hpp"

namespace seiche {

struct HistoryLayout {
  std::string name;
  std::string title;
  std::string start_date;  ///< the variable `time` counts seconds since
  /// Runs on the root, for a new file that has the unlimited dimension `time` and its variable.
  std::function<void(const NcFile&)> define;
  bool compressed = false;  ///< it is published as NetCDF-4, and flat only while it grows
};

/// A flat NetCDF file that the root holds open. With checkpoints it is kept beside them until it is
/// published. All calls but `variable` and `records` are collective.
class HistoryFile {
 public:
  /// A run that has `resumed` gets back the records up to that checkpoint, even if they have been
  /// published. Throws InputError if their file is gone, and DamagedCheckpoint if they have
  /// changed.
  HistoryFile(Context& context, const Checkpoints& checkpoints,
              const std::optional<CheckpointReader>& resumed, const HistoryLayout& layout);

  /// The number of finished records, and so the index of the one being written.
  std::size_t records() const { return records_; }
  /// Whether the last of them is of that time.
  bool ends_at(double time) const { return records_ > 0 && last_time_ == time; }
  /// Nothing but on the root. It lasts until the next `save`.
  std::optional<NcVariable> variable(const std::string& name) const;
  /// Writes the record's time, and its variables that have no other dimension.
  void finish_record(double time, const std::vector<std::pair<std::string, double>>& totals);

  /// Makes the finished records part of a checkpoint. Nothing written so far may change afterwards.
  void save(const CheckpointWriter& checkpoint);
  void publish() { publish_as(name_); }
  /// For the records of a run that has failed, which must not pass for a result.
  void publish_as(const std::string& name);

 private:
  void create(const HistoryLayout& layout, const std::string& problem);
  void recover(const CheckpointReader& checkpoint);
  /// For the root. Puts the copy that has this staged name in the place of the closed file.
  void replace_by(const std::filesystem::path& copy);
  /// Collective. Of the file up to that byte, less its count of records.
  double checksum_to(double end);

  Context& context_;
  std::string name_;
  bool compressed_;
  std::filesystem::path path_;
  std::optional<NcFile> file_;  // on the root
  std::size_t records_ = 0;
  double last_time_ = 0;
  std::uint32_t checksum_ = 0;
  GlobalIndex checksum_end_ = 0;
};

}  // namespace seiche
