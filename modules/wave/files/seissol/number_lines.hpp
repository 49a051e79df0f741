// The plain text files of SeisSol's set-ups, in which numbers follow each other in any layout.
#pragma once

#include <cmath>
#include <utility>

#include "core/base/error.hpp"
#include "core/base/text.hpp"

namespace seiche::wave::seissol {

class NumberLines {
 public:
  static constexpr std::uint64_t max_bytes = std::uint64_t{4} << 30;

  explicit NumberLines(const std::filesystem::path& path)
      : path_(path), file_(path, max_bytes), rest_(file_.text()) {}
  NumberLines(const NumberLines&) = delete;
  NumberLines& operator=(const NumberLines&) = delete;
  ~NumberLines() = default;

  /// The next line that is not blank, after what is left of this one.
  std::string_view title() {
    line_ = {};
    fill();
    return std::exchange(line_, {});
  }
  /// Finite. Messages call it `what`.
  double number(const char* what) {
    fill();
    const std::string_view word = take_word(line_);
    const std::optional<double> value = parse_number(word);
    if (value && std::isfinite(*value)) return *value;
    fail(formatted("expected {}, found {}", what,
                   word.empty() ? "the end of the file" : formatted("'{}'", word)));
  }
  /// A whole number from 0 to `most`.
  std::size_t count(const char* what, std::size_t most) {
    const double value = number(what);
    if (value >= 0 && value <= static_cast<double>(most) && value == std::round(value))
      return static_cast<std::size_t>(value);
    fail(formatted("expected {} from 0 to {}, found {:g}", what, most, value));
  }
  /// No more numbers than this can follow.
  std::size_t room() const { return (line_.size() + rest_.size()) / 2 + 1; }

  [[noreturn]] void fail(const std::string& problem) const {
    throw InputError("{}:{}: {}", path_, line_number_, problem);
  }

 private:
  void fill() {
    for (; trim(line_).empty() && !rest_.empty(); ++line_number_) line_ = take_line(rest_);
  }

  std::filesystem::path path_;
  TextFile file_;
  std::string_view rest_;
  std::string_view line_;
  std::int64_t line_number_ = 0;
};

}  // namespace seiche::wave::seissol
