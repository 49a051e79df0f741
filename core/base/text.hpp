#pragma once

#include <cstdint>
#include <filesystem>
#include <initializer_list>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace seiche {

/// A file's bytes, mapped into memory and read only as they are touched.
class MappedFile {
 public:
  /// Throws InputError if the file cannot be read or is larger than `max_bytes`.
  MappedFile(const std::filesystem::path& path, std::uint64_t max_bytes);
  MappedFile(const MappedFile&) = delete;
  MappedFile& operator=(const MappedFile&) = delete;
  ~MappedFile();

  std::string_view bytes() const { return bytes_; }
  /// The bytes after any UTF-8 byte-order mark.
  std::string_view text() const;

 private:
  std::string_view bytes_;
};

/// The text of a file, which may be compressed with gzip.
class TextFile {
 public:
  /// Throws InputError if the file cannot be read, is not UTF-8, or holds more than `max_bytes`.
  TextFile(const std::filesystem::path& path, std::uint64_t max_bytes);
  /// Of bytes that have been taken from that file.
  TextFile(const std::filesystem::path& path, std::string bytes);

  /// After any byte-order mark.
  std::string_view text() const;

 private:
  std::string bytes_;
};

/// Throws InputError, which begins with `where`, unless `text` is UTF-8 without a null character.
void require_utf8(std::string_view text, const std::string& where);

/// Removes the first line from `text` and returns it without its end: LF, CR LF or CR.
std::string_view take_line(std::string_view& text);

/// Removes the first run of non-blank characters from `text` and returns it; empty at the end.
std::string_view take_word(std::string_view& text);

std::string_view trim(std::string_view text);
std::string to_lower(std::string_view text);
bool is_one_of(std::string_view word, std::initializer_list<std::string_view> words);
/// Whether it fits one of the blank-separated `patterns`, which have the shell's wildcards.
bool matches(const std::string& word, std::string_view patterns);
inline bool is_digit(char c) { return c >= '0' && c <= '9'; }

/// The whole of `text` as a number. Takes a leading +, a typographic minus, Fortran's D exponent,
/// and nan and inf.
std::optional<double> parse_number(std::string_view text);
std::optional<std::int64_t> parse_integer(std::string_view text);

/// How many letters must be added, removed or replaced to turn one word into the other.
std::size_t edit_distance(std::string_view a, std::string_view b);

/// The candidate that `word` is most likely a misspelling of, if any is near.
std::optional<std::string> nearest_word(std::string_view word,
                                        const std::vector<std::string>& candidates);

}  // namespace seiche
