// Binary sequences: Fortran records, each between two copies of its length.
#include <algorithm>
#include <array>
#include <bit>

#include "core/base/calendar.hpp"
#include "core/base/error.hpp"
#include "core/base/text.hpp"
#include "modules/observations/obs_seq_records.hpp"

namespace seiche::observations::detail {
namespace {

/// In place of the days of a time, it announces precomputed priors.
constexpr std::int32_t external_prior_code = -123;
constexpr std::size_t links_size = 12;

class Records {
 public:
  Records(std::string_view bytes, std::string_view name)
      : name_(name),
        swapped_(bytes.starts_with('\0') == (std::endian::native == std::endian::little)) {
    while (!bytes.empty()) {
      const std::size_t size = bytes.size() < 8 ? 0 : get<std::uint32_t>(bytes, 0);
      if (size + 8 > bytes.size() || get<std::uint32_t>(bytes, size + 4) != size) {
        throw InputError("{}: record {} is incomplete; the file was cut short or damaged", name_,
                         records_.size() + 1);
      }
      records_.push_back(bytes.substr(4, size));
      bytes.remove_prefix(size + 8);
    }
  }

  template <class T>
  T get(std::string_view record, std::size_t offset) const {
    std::array<char, sizeof(T)> bytes{};
    record.copy(bytes.data(), sizeof(T), offset);
    if (swapped_) std::ranges::reverse(bytes);
    return std::bit_cast<T>(bytes);
  }

  std::size_t left() const { return records_.size() - next_; }

  /// The record `ahead` after the next one; empty beyond the end.
  std::string_view peek(std::size_t ahead) const {
    return ahead < left() ? records_[next_ + ahead] : std::string_view();
  }

  void skip(std::size_t count) { next_ += std::min(count, left()); }

  std::string_view take(std::size_t size, std::string_view what) {
    if (left() == 0) throw InputError("{}: the file ends before {}; it was cut short", name_, what);
    if (peek(0).size() != size) {
      throw InputError(
          "{}: record {} has {} bytes, but {} takes {}; have DART's obs_sequence_tool write the "
          "file as text",
          name_, next_ + 1, peek(0).size(), what, size);
    }
    return records_[next_++];
  }

  double number(std::string_view what) { return get<double>(take(8, what), 0); }

  /// A number of items, each of which takes at least a record.
  std::size_t count(std::string_view record, std::size_t offset,
                    std::size_t most = max_columns) const {
    const std::size_t value = get<std::uint32_t>(record, offset);
    if (value > std::min(left(), most)) {
      throw InputError(
          "{}: the header announces {} items where {} at most can be; the file is damaged", name_,
          value, std::min(left(), most));
    }
    return value;
  }

 private:
  std::string_view name_;
  bool swapped_;
  std::vector<std::string_view> records_;
  std::size_t next_ = 0;
};

/// The file does not name its kind of location, but each has its own size.
Geometry read_location(Records& in, Record& record) {
  const std::size_t size = in.peek(0).size();
  const auto bytes = in.take(size == 8 || size == 24 ? size : 28, "a location on the sphere");
  for (std::size_t i = 0; i < size / 8; ++i) record.location.at(i) = in.get<double>(bytes, 8 * i);
  if (size != 28) return size == 8 ? Geometry::ring : Geometry::plane;
  record.vertical_code = in.get<std::int32_t>(bytes, 24);
  return Geometry::sphere;
}

/// Some types add records of their own, so an observation ends where the next one's pattern starts.
std::size_t records_to_end(const Records& in, std::size_t values, std::size_t location_size) {
  std::size_t doubles = 0;
  for (std::size_t i = 0; i < in.left(); ++i) {
    if (doubles >= values + 2 && in.peek(i).size() == links_size &&
        in.peek(i + 1).size() == location_size && in.peek(i + 2).size() == 4) {
      return i - values;
    }
    doubles = in.peek(i).size() == 8 ? doubles + 1 : 0;
  }
  return in.left();
}

void read_ending(Records& in, Record& record, std::size_t remaining) {
  if (remaining >= 4) {
    const auto header = in.peek(remaining - 4);
    const auto priors = in.peek(remaining - 3);
    if (header.size() == 8 && in.get<std::int32_t>(header, 4) == external_prior_code) {
      for (std::size_t offset = 0; offset + 8 <= priors.size(); offset += 8) {
        record.priors.push_back(in.get<double>(priors, offset));
      }
    }
  }
  if (remaining > 2) in.skip(remaining - 2);
  const auto time = in.take(8, "a time");
  record.time = in.get<std::int32_t>(time, 0) + seconds_per_day * in.get<std::int32_t>(time, 4);
  record.error_variance = in.number("an error variance");
}

}  // namespace

Sequence parse_binary(std::string_view bytes, std::string_view name) {
  Records in(bytes, name);
  Sequence sequence;
  in.skip(2);  // the titles of the file and of its table of types
  for (std::size_t types = in.count(in.take(4, "the number of types"), 0); types > 0; --types) {
    const auto entry = in.take(std::max<std::size_t>(in.peek(0).size(), 5), "a type");
    sequence.type_names[in.get<std::int32_t>(entry, 0)] = trim(entry.substr(4));
  }
  const auto sizes = in.take(16, "the header");
  sequence.copy_names.resize(in.count(sizes, 0));
  sequence.flag_names.resize(in.count(sizes, 4));
  const std::size_t count = in.count(sizes, 8, max_observations);
  for (std::string& copy : sequence.copy_names) copy = trim(in.take(64, "the name of a copy"));
  for (std::string& flag : sequence.flag_names) flag = trim(in.take(64, "the name of a QC value"));
  sequence.first = in.get<std::int32_t>(in.take(8, "the first and last keys"), 0);

  const std::size_t values = sequence.copy_names.size() + sequence.flag_names.size();
  while (sequence.records.size() < count) {
    Record& record = sequence.records.emplace_back();
    record.values.resize(values);
    for (double& value : record.values) value = in.number("a value in double precision");
    record.next = in.get<std::int32_t>(in.take(links_size, "the links"), 4);
    const std::size_t location_size = in.peek(0).size();
    sequence.geometry = read_location(in, record);
    record.kind = in.get<std::int32_t>(in.take(4, "the number of a type"), 0);
    read_ending(in, record, records_to_end(in, values, location_size));
  }
  return sequence;
}

}  // namespace seiche::observations::detail
