// The one way in which several ranks write one file: the root lays it out, and then each rank
// writes bytes that no other does, through the operating system alone.
#pragma once

#include <cstdint>
#include <filesystem>
#include <span>
#include <string>

#include "core/base/stored_values.hpp"
#include "core/parallel/communicator.hpp"

namespace seiche {

/// A rank opens the file only if it has something to move, and once at most.
class SharedFile {
 public:
  enum class Access { read, write };

  /// Collective. Only the root's path counts. The root must have handed all that it wrote to the
  /// operating system, and may write no more until `close`.
  SharedFile(const Communicator& comm, const std::filesystem::path& path, Access access);
  SharedFile(const SharedFile&) = delete;
  SharedFile& operator=(const SharedFile&) = delete;
  ~SharedFile();

  const std::filesystem::path& path() const { return path_; }
  /// The ranks on this rank's host.
  int neighbours() const { return neighbours_; }

  /// Not collective. A fault is kept for `check` or `close`. What lies beyond the end reads as 0.
  void read(GlobalIndex first_byte, std::span<char> bytes);
  void write(GlobalIndex first_byte, std::span<const char> bytes);

  /// Likewise for a variable's values from `first` on, which are floats, doubles, 64-bit
  /// integers or characters. With `keep_at_nan`, a NaN leaves what the file holds.
  template <class T>
  void write(const StoredValues& stored, GlobalIndex first, std::span<const T> values,
             bool keep_at_nan = false);

  /// Collective. Throws any rank's fault on all.
  void check() const;
  /// Collective, and checks. The root then sees all bytes, and its `flush_to_disk` covers them.
  void close();

 private:
  template <class Call>
  void transfer(std::size_t bytes, const Call& call);
  void note_fault(const std::string& cause);

  Communicator comm_;
  std::filesystem::path path_;
  Access access_;
  int neighbours_ = 1;
  bool beside_root_ = true;
  int descriptor_ = -1;
  std::string fault_;
};

/// Collective. The root's value on every rank.
template <class T>
T from_root(const Communicator& comm, const T& value) {
  std::vector<T> values{value};
  comm.broadcast(values);
  return values[0];
}

}  // namespace seiche
