// Text sequences, as Fortran's list-directed output of any compiler spells them.
#include <algorithm>
#include <cmath>
#include <optional>

#include "core/base/calendar.hpp"
#include "core/base/error.hpp"
#include "core/base/text.hpp"
#include "modules/observations/obs_seq_records.hpp"

namespace seiche::observations::detail {
namespace {

constexpr auto ends_line = [](char c) { return c == '\n' || c == '\r'; };
constexpr auto is_separator = [](char c) {
  return c == ' ' || c == ',' || (c >= '\t' && c <= '\r');
};

/// Also reads 1.5-102, where a long exponent has pushed out its letter.
std::optional<double> fortran_number(std::string_view word) {
  if (const auto value = parse_number(word)) return value;
  const std::size_t sign = word.find_last_of("+-");
  if (sign == std::string_view::npos || sign + 4 != word.size()) return std::nullopt;
  return parse_number(std::string(word).insert(sign, "e"));
}

class Reader {
 public:
  Reader(std::string_view text, std::string_view name) : text_(text), name_(name), rest_(text) {}

  [[noreturn]] void fail(std::string_view expected, std::string_view found) const {
    const std::string_view before(text_.begin(), rest_.begin());
    const auto line =
        1 + std::max(std::ranges::count(before, '\n'), std::ranges::count(before, '\r'));
    if (found.empty())
      throw InputError("{}:{}: the file ends before {}; it was cut short", name_, line, expected);
    throw InputError("{}:{}: expected {}, found \"{}\"", name_, line, expected,
                     found.substr(0, 40));
  }

  std::string_view word() { return up_to(is_separator); }

  /// The next line that holds something, or what remains of this one.
  std::string_view line() { return trim(up_to(ends_line)); }

  /// Passes a label, which a wide number may follow without a space.
  bool take(std::string_view label) {
    const std::string_view next(std::ranges::find_if_not(rest_, is_separator), rest_.end());
    const bool found = same_type(next.substr(0, label.size()), label);
    if (found) rest_ = next.substr(label.size());
    return found;
  }

  void expect(std::string_view label) {
    if (!take(label)) fail(formatted("\"{}\"", label), word());
  }

  double number(std::string_view what) {
    if (repeats_ > 0) {
      --repeats_;
      return repeated_;
    }
    const std::string_view text = word();
    const std::size_t star = text.find('*');  // 2*-1 stands for -1 -1
    const bool once = star == std::string_view::npos;
    const auto count = once ? 1.0 : fortran_number(text.substr(0, star));
    const auto value = fortran_number(once ? text : text.substr(star + 1));
    if (!count || !value || !(*count >= 1 && *count <= max_columns)) fail(what, text);
    repeats_ = static_cast<int>(*count) - 1;
    all_repeats_ += repeats_;
    if (all_repeats_ > most_repeats_per_byte * text_.size()) fail("fewer repeats of numbers", text);
    repeated_ = *value;
    return *value;
  }

  std::int64_t integer(std::string_view what) {
    const double value = number(what);
    if (!(std::abs(value) < 1e15) || value != std::trunc(value)) fail(what, formatted("{}", value));
    return static_cast<std::int64_t>(value);
  }

  /// A number of items, which the file must be long enough to hold.
  std::size_t count(std::string_view what, std::size_t most = max_columns) {
    const std::int64_t value = integer(what);
    most = std::min(most, text_.size());
    if (value < 0 || static_cast<std::size_t>(value) > most)
      fail(formatted("{}, at most {}", what, most), formatted("{}", value));
    return static_cast<std::size_t>(value);
  }

  /// The number of lines that hold something before the next observation.
  int lines_left() const {
    Reader ahead = *this;
    int lines = 0;
    for (auto text = ahead.line(); !text.empty() && !starts_observation(text);
         text = ahead.line()) {
      ++lines;
    }
    return lines;
  }

 private:
  static constexpr std::size_t most_repeats_per_byte = 16;

  static bool starts_observation(std::string_view text) {
    return same_type(text.substr(0, 3), "obs") &&
           text.find_first_not_of(" \t0123456789", 3) == std::string_view::npos;
  }

  /// Passes any separators, and takes what follows up to the first character that `ends` it.
  template <class Ends>
  std::string_view up_to(const Ends& ends) {
    const auto* const begin = std::ranges::find_if_not(rest_, is_separator);
    rest_ = {std::find_if(begin, rest_.end(), ends), rest_.end()};
    return {begin, rest_.begin()};
  }

  std::string_view text_;
  std::string_view name_;
  std::string_view rest_;
  std::size_t all_repeats_ = 0;
  int repeats_ = 0;
  double repeated_ = 0;
};

Geometry read_location(Reader& in, Record& record) {
  const std::string tag = to_lower(in.word());
  if (tag != "loc1d" && tag != "loc3d" && tag != "loc3dxyz")
    in.fail("loc1d, loc3d or loc3Dxyz", tag);
  record.location[0] = in.number("a location");
  if (tag == "loc1d") return Geometry::ring;
  record.location[1] = in.number("a location");
  record.location[2] = in.number("a location");
  if (tag == "loc3dxyz") return Geometry::plane;
  record.vertical_code = in.integer("the code of a vertical coordinate");
  return Geometry::sphere;
}

/// Some types add lines of their own, so the time and error are known only as the last two.
void read_ending(Reader& in, Record& record) {
  for (int lines = in.lines_left(); lines > 2; --lines) {
    if (in.take("external_FO")) {
      record.priors.resize(in.count("the number of precomputed priors"));
      in.integer("the key of the precomputed priors");
      for (double& prior : record.priors) prior = in.number("a precomputed prior");
      break;
    }
    record.metadata.append(in.line()).append("\n");
  }
  const auto seconds = static_cast<double>(in.integer("seconds"));
  record.time = seconds + seconds_per_day * static_cast<double>(in.integer("days"));
  record.error_variance = in.number("an error variance");
}

}  // namespace

Sequence parse_text(std::string_view text, std::string_view name) {
  Reader in(text, name);
  Sequence sequence;
  in.expect("obs_sequence");
  if (!in.take("obs_kind_definitions")) in.expect("obs_type_definitions");
  for (std::size_t types = in.count("the number of types"); types > 0; --types) {
    const std::int64_t kind = in.integer("the number of a type");
    sequence.type_names[kind] = in.word();
  }
  in.expect("num_copies:");
  sequence.copy_names.resize(in.count("the number of copies"));
  in.expect("num_qc:");
  sequence.flag_names.resize(in.count("the number of QC values"));
  in.expect("num_obs:");
  const std::size_t count = in.count("the number of observations", max_observations);
  in.expect("max_num_obs:");
  in.integer("the largest number of observations");
  for (std::string& copy : sequence.copy_names) copy = in.line();
  for (std::string& flag : sequence.flag_names) flag = in.line();
  in.expect("first:");
  sequence.first = in.integer("the first key");
  in.expect("last:");
  in.integer("the last key");

  while (sequence.records.size() < count) {
    Record& record = sequence.records.emplace_back();
    in.expect("OBS");
    in.integer("a key");
    record.values.resize(sequence.copy_names.size() + sequence.flag_names.size());
    for (double& value : record.values) value = in.number("a value");
    in.integer("the previous key");
    record.next = in.integer("the next key");
    in.integer("the covariance group");
    in.expect("obdef");
    const Geometry geometry = read_location(in, record);
    if (sequence.records.size() > 1 && geometry != sequence.geometry) {
      in.fail(name_of(sequence.geometry), name_of(geometry));
    }
    sequence.geometry = geometry;
    in.expect("kind");
    record.kind = in.integer("the number of a type");
    read_ending(in, record);
  }
  if (const auto extra = in.word(); !extra.empty()) {
    in.fail(formatted("the end of the file after num_obs = {} observations", count), extra);
  }
  return sequence;
}

}  // namespace seiche::observations::detail
