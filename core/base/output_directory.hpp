#pragma once

#include <filesystem>
#include <set>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace seiche {

/// Waits until a closed file would survive a crash.
void flush_to_disk(const std::filesystem::path& path);
/// Likewise for the names in a folder, where the file system can.
void flush_folder(const std::filesystem::path& folder);

/// When a complete file gets its name. A run's results get theirs together, so that one which
/// fails leaves no mixture of new and earlier files. Checkpoints and snapshots cannot wait.
enum class Publication { with_the_rest, at_once };

/// Where a run writes. A file is written under a temporary name and published when complete.
/// Names may lead into subfolders. Nothing here is collective.
class OutputDirectory {
 public:
  explicit OutputDirectory(std::filesystem::path folder) : folder_(std::move(folder)) {}
  OutputDirectory(const OutputDirectory&) = delete;
  OutputDirectory& operator=(const OutputDirectory&) = delete;
  /// Removes what this process has staged and not named.
  ~OutputDirectory();

  const std::filesystem::path& folder() const { return folder_; }
  /// No output will replace this file.
  void protect(const std::filesystem::path& input);
  /// Keeps other runs out of the folder, which must exist, or throws if one is there. For one rank.
  void claim();

  /// Creates the folder, and throws if `name` could not be written or would replace an input.
  /// Call it before long work.
  void require_writable(const std::string& name) const;
  /// Does the same, and returns the temporary path to write to.
  std::filesystem::path stage(const std::string& name);
  /// That path, the same on every rank.
  std::filesystem::path staged_path(const std::string& name) const;
  /// Declares the staged file complete.
  void publish(const std::string& name, Publication when = Publication::with_the_rest);
  /// The same for a file elsewhere on this disk, which stays there if the run fails.
  void publish_from(const std::filesystem::path& source, const std::string& name);
  /// Stages, writes and publishes a small file.
  void write(const std::string& name, std::string_view bytes,
             Publication when = Publication::with_the_rest);

  /// The steps by which the waiting files get their names, in this order.
  void flush_waiting() const;
  void remove_earlier_results() const;
  void name_waiting();

  std::size_t waiting() const { return waiting_.size(); }
  const std::vector<std::string>& published() const { return published_; }

 private:
  struct WaitingFile {
    std::filesystem::path source;
    std::string name;
  };
  void give_name(const WaitingFile& file);

  std::filesystem::path folder_;
  int claim_ = -1;  // a file descriptor
  std::set<std::filesystem::path> inputs_;
  std::set<std::string> staged_;
  std::vector<WaitingFile> waiting_;
  std::vector<std::string> published_;
  std::set<std::string> ever_published_;
};

}  // namespace seiche
