#include "core/base/output_directory.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>
#include <fstream>

#include "core/base/error.hpp"

namespace seiche {
namespace {

namespace fs = std::filesystem;

/// Calls a function of the system on a descriptor of the file.
template <class Call>
void with_descriptor(const fs::path& path, const Call& call) {
  const int descriptor = open(path.c_str(), O_RDONLY | O_CLOEXEC);
  const int cause = descriptor >= 0 && call(descriptor) == 0 ? 0 : errno;
  if (descriptor >= 0) close(descriptor);
  if (cause != 0) throw SystemError("{}: cannot write: {}", path, std::strerror(cause));
}

/// Lets the disk work while the run goes on. Any fault shows when the file is flushed.
void begin_flushing(const fs::path& path) {
  with_descriptor(path, [](int descriptor) {
    sync_file_range(descriptor, 0, 0, SYNC_FILE_RANGE_WRITE);
    return 0;
  });
}

}  // namespace

void flush_to_disk(const fs::path& path) { with_descriptor(path, fsync); }

void flush_folder(const fs::path& folder) {
  with_descriptor(
      folder, [](int descriptor) { return fsync(descriptor) == 0 || errno == EINVAL ? 0 : -1; });
}

OutputDirectory::~OutputDirectory() {
  std::error_code ignored;
  for (const std::string& name : staged_) fs::remove(staged_path(name), ignored);
  if (claim_ >= 0) close(claim_);
}

void OutputDirectory::protect(const fs::path& input) {
  inputs_.insert(fs::weakly_canonical(input));
}

void OutputDirectory::claim() {
  if (claim_ >= 0) return;
  claim_ = open(folder_.c_str(), O_RDONLY | O_CLOEXEC);
  // Other failures come from file systems without locks, where the run goes on unguarded.
  if (flock(claim_, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) {
    throw SystemError("another run is writing to {}; choose another folder with --output", folder_);
  }
}

void OutputDirectory::require_writable(const std::string& name) const {
  const fs::path target = folder_ / name;
  std::error_code error;
  fs::create_directories(target.parent_path(), error);
  if (!error && access(target.parent_path().c_str(), W_OK | X_OK) != 0) {
    error.assign(errno, std::generic_category());
  }
  if (error) {
    throw SystemError("cannot write to {}: {}; choose another folder with --output",
                      target.parent_path(), error.message());
  }
  for (const fs::path& path : {target, staged_path(name)}) {
    if (inputs_.contains(fs::weakly_canonical(path))) {
      throw InputError(
          "{} is an input and would be overwritten; choose another folder with --output", path);
    }
    if (fs::is_directory(path)) {
      throw InputError("{} is a folder, where a result belongs; move it away", path);
    }
  }
}

fs::path OutputDirectory::staged_path(const std::string& name) const {
  return folder_ / (name + ".partial");
}

fs::path OutputDirectory::stage(const std::string& name) {
  require_writable(name);
  staged_.insert(name);
  return staged_path(name);
}

void OutputDirectory::publish(const std::string& name, Publication when) {
  if (when == Publication::with_the_rest) return publish_from(staged_path(name), name);
  flush_to_disk(staged_path(name));
  give_name({staged_path(name), name});
}

void OutputDirectory::publish_from(const fs::path& source, const std::string& name) {
  begin_flushing(source);
  waiting_.push_back({source, name});
}

void OutputDirectory::write(const std::string& name, std::string_view bytes, Publication when) {
  std::ofstream file(stage(name), std::ios::binary);
  file << bytes;
  file.close();
  if (!file) throw SystemError("{}: cannot write: {}", folder_ / name, std::strerror(errno));
  publish(name, when);
}

void OutputDirectory::flush_waiting() const {
  for (const WaitingFile& file : waiting_) flush_to_disk(file.source);
}

void OutputDirectory::remove_earlier_results() const {
  for (const WaitingFile& file : waiting_) fs::remove(folder_ / file.name);
}

void OutputDirectory::name_waiting() {
  for (const WaitingFile& file : std::exchange(waiting_, {})) give_name(file);
}

void OutputDirectory::give_name(const WaitingFile& file) {
  fs::rename(file.source, folder_ / file.name);
  staged_.erase(file.name);
  if (ever_published_.insert(file.name).second) published_.push_back(file.name);
}

}  // namespace seiche
