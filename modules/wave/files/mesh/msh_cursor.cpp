#include "modules/wave/files/mesh/msh_cursor.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <limits>

#include "core/base/error.hpp"

namespace seiche::wave {

template <class T>
T MshCursor::bytes() {
  if (rest_.size() < sizeof(T)) fail("the file is cut off");
  T value;
  std::memcpy(&value, rest_.data(), sizeof(T));
  rest_.remove_prefix(sizeof(T));
  return value;
}

MshCursor::MshCursor(const MappedFile& file, const std::filesystem::path& path)
    : path_(&path), whole_(file.bytes()), rest_(file.text()) {
  if (word() != "$MeshFormat") {
    throw InputError(
        "{0}: this is not a Gmsh mesh, and its name does not end in .h5, as PUML's does; convert "
        "others with `meshio convert {0} mesh.msh -o gmsh22`, or Gambit's and Simmetrix's with "
        "`pumgen {0}`",
        path);
  }
  const std::string_view version = word();
  lists_embedded_ = version == "4.2";
  has_blocks_ = version == "4.1" || lists_embedded_;
  if (!has_blocks_ && !version.starts_with('2')) {
    fail(formatted("format {} is not supported", version.substr(0, 20)));
  }
  const bool is_binary = text_integer() != 0;
  const bool wide = text_integer() == 8;
  binary_ = is_binary;
  begin_data();
  if (binary_ && (!wide || integer() != 1)) fail("another kind of machine wrote this binary file");
  expect("$EndMeshFormat");
}

MshCursor MshCursor::at(std::size_t offset) const {
  MshCursor other = *this;
  other.rest_ = whole_.substr(offset);
  return other;
}

std::string_view MshCursor::required_word() {
  const std::string_view text = word();
  if (text.empty() || (rest_.empty() && !text.starts_with('$'))) fail("the file is cut off");
  return text;
}

void MshCursor::expect(std::string_view wanted) {
  const std::string_view found = required_word();
  if (found == wanted) return;
  if (rest_.empty()) fail("the file is cut off");
  fail(formatted("expected {}, found '{}'", wanted, binary_ ? "other data" : found.substr(0, 40)));
}

void MshCursor::begin_data() {
  if (binary_) rest_.remove_prefix(std::min(rest_.find('\n') + 1, rest_.size()));
}

std::int64_t MshCursor::text_integer() {
  const std::string_view text = required_word();
  if (const auto value = parse_integer(text)) return *value;
  fail(formatted("expected a whole number, found '{}'", text.substr(0, 40)));
}

int MshCursor::integer() {
  const std::int64_t value = binary_ ? bytes<std::int32_t>() : text_integer();
  constexpr int most = std::numeric_limits<int>::max();
  if (value < -most || value > most) fail(formatted("the number {} is too large", value));
  return static_cast<int>(value);
}

std::int64_t MshCursor::long_integer() { return binary_ ? bytes<std::int64_t>() : text_integer(); }

std::int64_t MshCursor::tag() {
  const std::int64_t value = binary_ && !has_blocks_ ? integer() : long_integer();
  if (value < 0) fail("a tag is negative");
  return value;
}

int MshCursor::group() { return std::abs(integer()); }

double MshCursor::real() {
  const std::string_view text = binary_ ? "other data" : required_word();
  const std::optional<double> value = binary_ ? bytes<double>() : parse_number(text);
  if (value && std::isfinite(*value)) return *value;
  fail(formatted("expected a finite number, found '{}'", text.substr(0, 40)));
}

std::int64_t MshCursor::count(std::int64_t items) const {
  if (items < 0 || items > std::ssize(rest_)) {
    fail(formatted("the file is cut off: {} items should follow", items));
  }
  return items;
}

void MshCursor::skip_values(std::int64_t count, int size) {
  if (binary_) {
    if (count > std::ssize(rest_) / size) fail("the file is cut off");
    return rest_.remove_prefix(count * size);
  }
  // Counts the ends of words a stride at a time, in a loop that vectorizes.
  constexpr int stride = 256;
  const auto blank = [&](int i) { return int{rest_[i] == ' '} | int{rest_[i] - 9U < 5}; };
  while (count > stride && rest_.size() > stride) {
    int ends = 0;
    for (int i = 0; i < stride; ++i) ends += blank(i + 1) & ~blank(i);
    count -= ends;
    rest_.remove_prefix(stride);
  }
  for (; count > 0; --count) required_word();
}

void MshCursor::skip_filled_lines(std::int64_t count) {
  for (; count > 0; --count) {
    required_word();
    rest_of_line();
  }
}

void MshCursor::skip_to(std::string_view marker) {
  rest_.remove_prefix(std::min(rest_.find(marker), rest_.size()));
}

void MshCursor::fail(std::string_view problem) const {
  const std::string place =
      binary_ ? formatted(" byte {}", offset())
              : std::to_string(1 + std::ranges::count(whole_.substr(0, offset()), '\n'));
  throw InputError("{}:{}: {}; save the mesh again from Gmsh, in format 4.1 or 2.2", *path_, place,
                   problem);
}

}  // namespace seiche::wave
