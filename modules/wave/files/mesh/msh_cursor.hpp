#pragma once

#include <cstdint>
#include <filesystem>
#include <string_view>

#include "core/base/text.hpp"

namespace seiche::wave {

/// A place in a Gmsh file, from which it reads values as words or as bytes. Copies are independent.
class MshCursor {
 public:
  /// Reads $MeshFormat. The file and its path must outlive the cursor.
  MshCursor(const MappedFile& file, const std::filesystem::path& path);

  bool binary() const { return binary_; }
  /// Format 4.1 has blocks of like items, where 2.2 has one list.
  bool has_blocks() const { return has_blocks_; }
  /// Format 4.2 adds to each entity those that are embedded in it.
  bool lists_embedded() const { return lists_embedded_; }

  std::size_t offset() const { return whole_.size() - rest_.size(); }
  MshCursor at(std::size_t offset) const;

  /// Empty at the end of the file.
  std::string_view word() { return take_word(rest_); }
  std::string_view rest_of_line() { return take_line(rest_); }
  void expect(std::string_view wanted);
  /// Moves past the one line end that precedes binary data, which may itself look like one.
  void begin_data();

  /// Text even in a binary file.
  std::int64_t text_integer();
  /// Stored as int, and as size_t.
  int integer();
  std::int64_t long_integer();
  /// The number of a node or an element.
  std::int64_t tag();
  /// The number of a physical group, less the sign that gives an orientation.
  int group();
  double real();
  /// Checks that so many items could follow.
  std::int64_t count(std::int64_t items) const;

  /// These pass over data far faster than it could be read. A value takes `size` bytes if binary.
  void skip_values(std::int64_t count, int size);
  void skip_filled_lines(std::int64_t count);
  void skip_to(std::string_view marker);

  [[noreturn]] void fail(std::string_view problem) const;

 private:
  std::string_view required_word();
  template <class T>
  T bytes();

  const std::filesystem::path* path_;
  std::string_view whole_;
  std::string_view rest_;
  bool binary_ = false;
  bool has_blocks_ = false;
  bool lists_embedded_ = false;
};

}  // namespace seiche::wave
