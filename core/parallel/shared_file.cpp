// Lustre, GPFS and local file systems keep the caches of all writers in step. NFS does not: a
// client may write back a whole cached page for a few bytes of it, over another's. So there the
// ranks write past the cache, and the root drops its own before NetCDF goes on.
#include "core/parallel/shared_file.hpp"

#include <fcntl.h>
#include <linux/magic.h>
#include <sys/vfs.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cerrno>
#include <cmath>
#include <cstring>
#include <utility>

#include "core/base/error.hpp"
#include "core/base/output_directory.hpp"

namespace seiche {
namespace {

bool is_on_nfs(const std::filesystem::path& path) {
  struct statfs system {};
  return statfs(path.c_str(), &system) == 0 && system.f_type == NFS_SUPER_MAGIC;
}

void drop_cached_pages(const std::filesystem::path& path) {
  const int descriptor = open(path.c_str(), O_RDONLY | O_CLOEXEC);
  posix_fadvise(descriptor, 0, 0, POSIX_FADV_DONTNEED);
  close(descriptor);
}

std::size_t host_identity() {
  std::array<char, 256> name{};
  gethostname(name.data(), name.size() - 1);
  return std::hash<std::string_view>()(name.data());
}

/// Puts values into `bytes` as the type `Stored`. Returns false if one is too large for it.
template <class Stored, class T>
bool encode_as(std::span<const T> values, bool swapped, bool keep_at_nan, char* bytes) {
  bool fits = true;
  for (std::size_t i = 0; i < values.size(); ++i) {
    if (keep_at_nan && std::isnan(values[i])) continue;
    // NOLINTNEXTLINE(bugprone-signed-char-misuse): characters only go to variables of characters
    const auto value = static_cast<Stored>(values[i]);
    if constexpr (std::is_integral_v<Stored>) {
      fits &= static_cast<T>(value) == values[i];
    } else {
      fits &= std::isinf(value) == std::isinf(values[i]);
    }
    if constexpr (sizeof value == 1) {
      bytes[i] = static_cast<char>(value);
    } else {
      using Word = std::conditional_t<sizeof value == 4, std::uint32_t, std::uint64_t>;
      auto word = std::bit_cast<Word>(value);
      if (swapped) word = sizeof word == 4 ? __builtin_bswap32(word) : __builtin_bswap64(word);
      std::memcpy(bytes + i * sizeof word, &word, sizeof word);
    }
  }
  return fits;
}

}  // namespace

SharedFile::SharedFile(const Communicator& comm, const std::filesystem::path& path, Access access)
    : comm_(comm), access_(access) {
  if (access == Access::write && comm.size() > 1) {
    on_root(comm, [&] {
      if (is_on_nfs(path)) flush_to_disk(path);
    });
  }
  std::string name = path;
  comm.broadcast(name);
  path_ = name;
  const std::vector<std::size_t> hosts = comm.all_gather(host_identity());
  neighbours_ = static_cast<int>(std::ranges::count(hosts, hosts[comm.rank()]));
  beside_root_ = hosts[0] == hosts[comm.rank()];
}

SharedFile::~SharedFile() {
  if (descriptor_ >= 0) ::close(descriptor_);
}

void SharedFile::note_fault(const std::string& cause) {
  if (fault_.empty()) fault_ = cause;
}

/// Repeats `call(bytes done)`, which returns what it moved, up to the end of the bytes or the file.
template <class Call>
void SharedFile::transfer(std::size_t bytes, const Call& call) {
  if (bytes == 0 || !fault_.empty()) return;
  if (descriptor_ < 0) {
    const bool writes = access_ == Access::write;
    const bool past_cache = writes && neighbours_ < comm_.size() && is_on_nfs(path_);
    descriptor_ =
        open(path_.c_str(), O_CLOEXEC | (writes ? O_RDWR : O_RDONLY) | (past_cache ? O_DIRECT : 0));
    if (descriptor_ < 0) {
      return note_fault(formatted("{}{}", std::strerror(errno),
                                  beside_root_ ? "" : "; do all hosts share this folder?"));
    }
  }
  for (std::size_t done = 0; done < bytes;) {
    const ssize_t moved = call(done);
    if (moved < 0 && errno == EINTR) continue;
    if (moved < 0) note_fault(std::strerror(errno));
    if (moved <= 0) return;
    done += moved;
  }
}

void SharedFile::read(GlobalIndex first_byte, std::span<char> bytes) {
  transfer(bytes.size(), [&](std::size_t done) {
    const std::span<char> rest = bytes.subspan(done);
    const ssize_t moved =
        pread(descriptor_, rest.data(), rest.size(), first_byte + static_cast<GlobalIndex>(done));
    if (moved == 0) std::ranges::fill(rest, 0);
    return moved;
  });
}

void SharedFile::write(GlobalIndex first_byte, std::span<const char> bytes) {
  transfer(bytes.size(), [&](std::size_t done) {
    return pwrite(descriptor_, &bytes[done], bytes.size() - done,
                  first_byte + static_cast<GlobalIndex>(done));
  });
}

template <class T>
void SharedFile::write(const StoredValues& stored, GlobalIndex first, std::span<const T> values,
                       bool keep_at_nan) {
  constexpr GlobalIndex most_at_once = 1 << 20;
  const auto encode = stored.type == NcType::float32   ? encode_as<float, T>
                      : stored.type == NcType::float64 ? encode_as<double, T>
                      : stored.type == NcType::int64   ? encode_as<std::int64_t, T>
                      : stored.type == NcType::int32   ? encode_as<std::int32_t, T>
                                                       : encode_as<std::int8_t, T>;
  std::vector<char> bytes;
  while (!values.empty()) {
    const GlobalIndex count = std::min<GlobalIndex>(
        {std::ssize(values), stored.record_values - first % stored.record_values, most_at_once});
    const std::span<const T> part = values.first(count);
    bytes.resize(count * stored.value_bytes());
    if (keep_at_nan && std::ranges::any_of(part, [](T value) { return std::isnan(value); }))
      read(stored.byte_of(first), bytes);
    if (!encode(part, stored.swapped, keep_at_nan, bytes.data()))
      note_fault("a value is too large for its variable's type");
    write(stored.byte_of(first), bytes);
    first += count;
    values = values.subspan(count);
  }
}

void SharedFile::check() const {
  collectively(comm_, [&] {
    if (fault_.empty()) return;
    throw SystemError("{}: cannot {}: {}", path_, access_ == Access::read ? "read" : "write",
                      fault_);
  });
}

void SharedFile::close() {
  const bool writes = access_ == Access::write;
  if (descriptor_ >= 0) {
    // The root's flush reaches only the cache of its own host.
    if (writes && !beside_root_ && fdatasync(descriptor_) != 0) note_fault(std::strerror(errno));
    if (::close(std::exchange(descriptor_, -1)) != 0) note_fault(std::strerror(errno));
  }
  check();
  if (writes && comm_.is_root() && neighbours_ < comm_.size() && is_on_nfs(path_))
    drop_cached_pages(path_);
}

template void SharedFile::write(const StoredValues&, GlobalIndex, std::span<const char>, bool);
template void SharedFile::write(const StoredValues&, GlobalIndex, std::span<const float>, bool);
template void SharedFile::write(const StoredValues&, GlobalIndex, std::span<const double>, bool);
template void SharedFile::write(const StoredValues&, GlobalIndex, std::span<const std::int64_t>,
                                bool);

}  // namespace seiche
