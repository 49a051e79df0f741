#include "core/base/text.hpp"

#include <fcntl.h>
#include <fnmatch.h>
#include <iconv.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <charconv>
#include <cstring>
#include <memory>
#include <numeric>
#include <utility>

#include "core/base/error.hpp"
#include "core/base/gzip.hpp"

namespace seiche {
namespace {

bool is_blank(char c) { return c == ' ' || (c >= '\t' && c <= '\r'); }

template <class Number>
std::optional<Number> parse_whole(std::string_view text) {
  if (text.starts_with('+') && !text.starts_with("+-")) text.remove_prefix(1);
  Number value{};
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (error != std::errc() || end != text.data() + text.size()) return std::nullopt;
  return value;
}

std::string_view without_byte_order_mark(std::string_view bytes) {
  return bytes.starts_with("\xEF\xBB\xBF") ? bytes.substr(3) : bytes;
}

std::uint64_t size_within(const std::filesystem::path& path, std::uint64_t max_bytes) {
  std::error_code error;
  const std::uint64_t size = std::filesystem::file_size(path, error);
  if (error) throw InputError("{}: cannot read the file: {}", path, error.message());
  if (size > max_bytes) {
    throw InputError("{}: the file has {}, above the limit of {} for its kind", path,
                     format_bytes(size), format_bytes(max_bytes));
  }
  return size;
}

}  // namespace

MappedFile::MappedFile(const std::filesystem::path& path, std::uint64_t max_bytes) {
  const std::uint64_t size = size_within(path, max_bytes);
  if (size == 0) return;
  const int descriptor = open(path.c_str(), O_RDONLY | O_CLOEXEC);
  void* start =
      descriptor < 0 ? MAP_FAILED : mmap(nullptr, size, PROT_READ, MAP_PRIVATE, descriptor, 0);
  const int cause = errno;
  if (descriptor >= 0) close(descriptor);
  if (start == MAP_FAILED) {
    throw InputError("{}: cannot read the file: {}", path, std::strerror(cause));
  }
  bytes_ = {static_cast<const char*>(start), size};
}

MappedFile::~MappedFile() {
  if (!bytes_.empty()) munmap(const_cast<char*>(bytes_.data()), bytes_.size());
}

std::string_view MappedFile::text() const { return without_byte_order_mark(bytes_); }

TextFile::TextFile(const std::filesystem::path& path, std::uint64_t max_bytes) {
  size_within(path, max_bytes);
  bytes_ = read_unpacked(path, max_bytes);
  require_utf8(bytes_, path.string());
}

TextFile::TextFile(const std::filesystem::path& path, std::string bytes)
    : bytes_(std::move(bytes)) {
  require_utf8(bytes_, path.string());
}

std::string_view TextFile::text() const { return without_byte_order_mark(bytes_); }

void require_utf8(std::string_view text, const std::string& where) {
  const std::unique_ptr<void, decltype(&iconv_close)> decoder(iconv_open("WCHAR_T", "UTF-8"),
                                                              iconv_close);
  char* next = const_cast<char*>(text.data());
  std::size_t left = std::min(text.find('\0'), text.size());
  for (std::array<char, 1 << 14> scrap; left > 0;) {
    char* out = scrap.data();
    std::size_t room = scrap.size();
    if (iconv(decoder.get(), &next, &left, &out, &room) != 0 && errno != E2BIG) break;
  }
  const std::string_view good = text.substr(0, next - text.data());
  if (good.size() == text.size()) return;
  throw InputError("{}: this is not UTF-8 text{}; save it as UTF-8 (in Excel, as \"CSV UTF-8\")",
                   where,
                   text.find('\n') == std::string_view::npos
                       ? ""
                       : formatted(", from line {} on", std::ranges::count(good, '\n') + 1));
}

std::string_view take_line(std::string_view& text) {
  const auto* end =
      std::find_if(text.begin(), text.end(), [](char c) { return c == '\n' || c == '\r'; });
  const std::string_view line(text.begin(), end);
  text.remove_prefix(line.size());
  if (text.starts_with('\r')) text.remove_prefix(1);
  if (text.starts_with('\n')) text.remove_prefix(1);
  return line;
}

std::string_view take_word(std::string_view& text) {
  const auto* begin = std::find_if_not(text.begin(), text.end(), is_blank);
  const auto* end = std::find_if(begin, text.end(), is_blank);
  text = {end, text.end()};
  return {begin, end};
}

std::string_view trim(std::string_view text) {
  while (!text.empty() && is_blank(text.front())) text.remove_prefix(1);
  while (!text.empty() && is_blank(text.back())) text.remove_suffix(1);
  return text;
}

std::string to_lower(std::string_view text) {
  std::string lower(text);
  for (char& c : lower) {
    if (c >= 'A' && c <= 'Z') c = static_cast<char>(c - 'A' + 'a');
  }
  return lower;
}

bool is_one_of(std::string_view word, std::initializer_list<std::string_view> words) {
  return std::ranges::find(words, word) != words.end();
}

bool matches(const std::string& word, std::string_view patterns) {
  for (std::string pattern; !(pattern = take_word(patterns)).empty();) {
    if (fnmatch(pattern.c_str(), word.c_str(), 0) == 0) return true;
  }
  return false;
}

std::optional<double> parse_number(std::string_view text) {
  if (const auto plain = parse_whole<double>(text)) return plain;
  constexpr std::string_view typographic_minus = "\u2212";
  std::string respelled = to_lower(text);
  if (text.starts_with(typographic_minus)) respelled.replace(0, typographic_minus.size(), "-");
  std::replace(respelled.begin(), respelled.end(), 'd', 'e');
  return parse_whole<double>(respelled);
}

std::optional<std::int64_t> parse_integer(std::string_view text) {
  return parse_whole<std::int64_t>(text);
}

std::size_t edit_distance(std::string_view a, std::string_view b) {
  std::vector<std::size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char letter : a) {
    std::size_t diagonal = row[0]++;
    for (std::size_t j = 1; j <= b.size(); ++j) {
      const std::size_t replaced = diagonal + (letter == b[j - 1] ? 0 : 1);
      diagonal = row[j];
      row[j] = std::min({replaced, row[j] + 1, row[j - 1] + 1});
    }
  }
  return row.back();
}

std::optional<std::string> nearest_word(std::string_view word,
                                        const std::vector<std::string>& candidates) {
  std::optional<std::string> nearest;
  std::size_t least = 2 + word.size() / 4;
  for (const std::string& candidate : candidates) {
    const std::size_t distance = edit_distance(to_lower(word), to_lower(candidate));
    if (distance < least) {
      least = distance;
      nearest = candidate;
    }
  }
  return nearest;
}

}  // namespace seiche
