#include "modules/transport/files/grib_messages.hpp"

#include <algorithm>
#include <array>
#include <cstdint>
#include <limits>

#include "core/base/error.hpp"
#include "core/base/text.hpp"

namespace seiche::transport {
namespace {

constexpr std::string_view grib_end = "7777";
constexpr std::size_t indicator_size = 16;  // of GRIB 2's section 0

std::uint64_t big_endian(std::string_view bytes) {
  std::uint64_t value = 0;
  for (const unsigned char byte : bytes) value = value << 8 | byte;
  return value;
}

std::size_t next_message(std::string_view bytes, std::size_t from) {
  for (;; ++from) {
    from = bytes.find("GRIB", from);
    if (from == std::string_view::npos || from + 8 > bytes.size() || bytes[from + 7] == 1 ||
        bytes[from + 7] == 2)
      return from;
  }
}

/// The message at the start of `rest`; empty if it does not end where it should.
std::string_view first_message(std::string_view rest) {
  if (rest.size() < indicator_size) return {};
  const bool first_edition = rest[7] == 1;
  const std::uint64_t length = big_endian(first_edition ? rest.substr(4, 3) : rest.substr(8, 8));
  if (length < indicator_size + grib_end.size()) return {};
  if (length <= rest.size() && rest.substr(0, length).ends_with(grib_end))
    return rest.substr(0, length);
  // ECMWF counts a long message of GRIB 1 in blocks, and sets the top bit.
  constexpr std::uint64_t top_bit = 1 << 23;
  constexpr std::uint64_t block = 120;
  if (!first_edition || length <= top_bit) return {};
  const std::uint64_t most = (length - top_bit) * block;
  const std::size_t end = rest.substr(0, most + grib_end.size()).rfind(grib_end);
  if (end == std::string_view::npos || end < indicator_size || end + block < most) return {};
  return rest.substr(0, end + grib_end.size());
}

/// Each data section of a GRIB 2 message ends a field, which keeps the latest of the other
/// sections. There are none if the sections do not fill the message.
std::vector<std::vector<std::string_view>> fields_in(std::string_view message) {
  constexpr unsigned bitmap = 6;
  constexpr unsigned data = 7;
  constexpr unsigned earlier_bitmap = 254;
  std::vector<std::vector<std::string_view>> fields;
  std::array<std::string_view, data + 1> latest{message.substr(0, indicator_size)};
  for (std::string_view rest = message.substr(indicator_size); rest != grib_end;) {
    const std::uint64_t length = big_endian(rest.substr(0, 4));
    if (length < 5 || length + grib_end.size() > rest.size()) return {};
    const std::uint64_t number = big_endian(rest.substr(4, 1));
    if (number < 1 || number > data) return {};
    if (number != bitmap || big_endian(rest.substr(5, 1)) != earlier_bitmap)
      latest[number] = rest.substr(0, length);
    if (number == data) fields.emplace_back(latest.begin(), latest.end());
    rest.remove_prefix(length);
  }
  return fields;
}

}  // namespace

std::string_view GribMessage::bytes(std::string& buffer) const {
  if (sections.empty()) return whole;
  buffer.clear();
  for (const std::string_view section : sections) buffer += section;
  buffer += grib_end;
  for (std::size_t i = 0; i < 8; ++i)
    buffer[indicator_size - 1 - i] = static_cast<char>(buffer.size() >> (8 * i));
  return buffer;
}

bool is_grib(const std::filesystem::path& path) {
  constexpr std::size_t longest_heading = 1024;  // as of a bulletin
  const MappedFile file(path, std::numeric_limits<std::uint64_t>::max());
  const std::string_view start = file.bytes().substr(0, longest_heading);
  const auto begins = [&](std::string_view magic) { return start.starts_with(magic); };
  return !std::ranges::any_of(std::array{"CDF", "\x89HDF", "PK"}, begins) &&
         next_message(start, 0) != std::string_view::npos;
}

std::vector<GribMessage> split_grib(std::string_view bytes, const std::string& where) {
  std::vector<GribMessage> all;
  for (std::size_t at = next_message(bytes, 0); at != std::string_view::npos;) {
    const std::string_view message = first_message(bytes.substr(at));
    std::vector<std::vector<std::string_view>> fields;
    if (!message.empty()) fields = message[7] == 1 ? decltype(fields)(1) : fields_in(message);
    if (fields.empty()) {
      throw InputError(
          "{}: the GRIB message at byte {} is cut off or damaged; fetch the file again", where, at);
    }
    if (fields.size() == 1) fields[0].clear();
    for (auto& sections : fields) all.push_back({at, message, std::move(sections)});
    at = next_message(bytes, at + message.size());
  }
  return all;
}

}  // namespace seiche::transport
