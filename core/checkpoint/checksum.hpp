// Checksums, by which damaged files and changed inputs are noticed.
#pragma once

#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "core/base/index.hpp"
#include "core/parallel/communicator.hpp"

namespace seiche {

/// The CRC-32 of all that is added, in that order.
class Checksum {
 public:
  Checksum& add(std::string_view bytes);
  Checksum& add(std::span<const double> values) {
    return add({reinterpret_cast<const char*>(values.data()), values.size_bytes()});
  }
  Checksum& add(double value) { return add(std::span(&value, 1)); }

  std::uint32_t value() const { return value_; }

 private:
  std::uint32_t value_ = 0;
};

class SharedFile;

/// The CRC-32 of a file whose parts, in any order, are added on different ranks.
class FileChecksum {
 public:
  void add(GlobalIndex first_byte, std::span<const char> bytes);
  /// Reads them. Faults show in the file.
  void add(SharedFile& file, IndexRange bytes);
  /// Collective. Each byte before `end` must have been added once.
  std::uint32_t over_ranks(const Communicator& comm, GlobalIndex end) const;

  /// The checksum of two runs of bytes, from theirs.
  static std::uint32_t joined(std::uint32_t first, std::uint32_t second, GlobalIndex second_bytes);

 private:
  struct Part {
    GlobalIndex end;
    std::uint32_t checksum;
  };
  std::vector<Part> parts_;
};

/// A checksum of rows that are keyed by global index: the same in any order, and on any ranks.
class RowChecksum {
 public:
  void add(GlobalIndex id, std::span<const double> row);
  /// Collective.
  std::uint32_t over_ranks(const Communicator& comm) const { return comm.sum<std::int64_t>(sum_); }

 private:
  std::uint32_t sum_ = 0;
};

}  // namespace seiche
