#include "core/checkpoint/checksum.hpp"

#include <libdeflate.h>
#include <zlib.h>

#include <algorithm>

#include "core/parallel/shared_file.hpp"

namespace seiche {

Checksum& Checksum::add(std::string_view bytes) {
  // Given no buffer, the library would start again.
  if (!bytes.empty()) value_ = libdeflate_crc32(value_, bytes.data(), bytes.size());
  return *this;
}

void FileChecksum::add(GlobalIndex first_byte, std::span<const char> bytes) {
  parts_.push_back({first_byte + std::ssize(bytes),
                    Checksum().add(std::string_view(bytes.data(), bytes.size())).value()});
}

void FileChecksum::add(SharedFile& file, IndexRange bytes) {
  constexpr GlobalIndex most_at_once = 1 << 20;
  std::vector<char> part;
  for (GlobalIndex first = bytes.begin; first < bytes.end; first += most_at_once) {
    part.resize(std::min(most_at_once, bytes.end - first));
    file.read(first, part);
    add(first, part);
  }
}

std::uint32_t FileChecksum::over_ranks(const Communicator& comm, GlobalIndex end) const {
  // The whole is the exclusive or of the parts' checksums, each moved on by the bytes after it.
  std::uint32_t own = 0;
  for (const Part& part : parts_) own ^= joined(part.checksum, 0, end - part.end);
  std::uint32_t whole = 0;
  for (const std::uint32_t term : comm.all_gather(own)) whole ^= term;
  return whole;
}

std::uint32_t FileChecksum::joined(std::uint32_t first, std::uint32_t second,
                                   GlobalIndex second_bytes) {
  return static_cast<std::uint32_t>(crc32_combine(first, second, second_bytes));
}

void RowChecksum::add(GlobalIndex id, std::span<const double> row) {
  // A CRC is linear in its bits, so a plain sum could miss two rows that trade places.
  const std::uint64_t crc = Checksum().add(static_cast<double>(id)).add(row).value();
  sum_ += static_cast<std::uint32_t>(crc * crc >> 16);
}

}  // namespace seiche
