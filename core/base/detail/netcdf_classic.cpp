// The header is laid out as in "File Format Specifications" of the NetCDF Users Guide.
#include "core/base/detail/netcdf_classic.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <fstream>
#include <vector>

#include "core/base/error.hpp"

namespace seiche::detail {
namespace {

double padded_to_word(double bytes) { return 4 * std::ceil(bytes / 4); }

class ClassicHeader {
 public:
  explicit ClassicHeader(const std::filesystem::path& path)
      : path_(path), file_(path, std::ios::binary), size_(static_cast<double>(file_size(path))) {
    number(3);
    version_ = static_cast<int>(number(1));
  }

  void require(double bytes) const {
    if (bytes <= size_) return;
    throw InputError("{}: the file is cut off: it has {:.0f} of {:.0f} bytes; copy it again", path_,
                     size_, bytes);
  }

  double count() { return number(version_ == 5 ? 8 : 4); }
  double offset() { return number(version_ == 1 ? 4 : 8); }
  /// The number of dimensions, attributes or variables that follow.
  std::size_t list() {
    number(4);
    return static_cast<std::size_t>(std::min(count(), size_));
  }
  /// The bytes of one value of the type.
  double type() {
    constexpr std::array bytes{0, 1, 1, 2, 4, 4, 8, 1, 2, 4, 8, 8};
    return bytes.at(static_cast<std::size_t>(number(4)));
  }
  void skip_values(double bytes_each = 1) {
    const double bytes = padded_to_word(bytes_each * count());
    require(place_ += bytes);
    file_.ignore(static_cast<std::streamsize>(bytes));
  }
  std::string name() {
    const double length = count();
    require(place_ += padded_to_word(length));
    std::string text(static_cast<std::size_t>(padded_to_word(length)), '\0');
    file_.read(text.data(), std::ssize(text));
    return text.substr(0, static_cast<std::size_t>(length));
  }
  void skip_attributes() {
    for (std::size_t left = list(); left > 0; --left) {
      skip_values();  // the name
      skip_values(type());
    }
  }

 private:
  double number(int bytes) {
    require(place_ += bytes);
    double value = 0;
    for (int i = 0; i < bytes; ++i) value = 256 * value + file_.get();
    return value;
  }

  std::filesystem::path path_;
  std::ifstream file_;
  double size_;
  double place_ = 0;
  int version_ = 1;
};

}  // namespace

ClassicLayout read_classic_layout(const std::filesystem::path& path) {
  ClassicHeader header(path);
  const double records = header.count();
  std::vector<double> lengths;  // zero for the unlimited dimension
  for (std::size_t left = header.list(); left > 0; --left) {
    header.skip_values();
    lengths.push_back(header.count());
  }
  header.skip_attributes();

  ClassicLayout layout;
  double end_of_first_record = 0;
  std::vector<double> record_parts;
  for (std::size_t left = header.list(); left > 0; --left) {
    const std::string name = header.name();
    double values = 1;
    bool in_records = false;
    for (auto rank = static_cast<std::size_t>(header.count()); rank > 0; --rank) {
      const double length = lengths.at(static_cast<std::size_t>(header.count()));
      in_records = in_records || length == 0;
      values *= std::max(length, 1.0);
    }
    header.skip_attributes();
    const double bytes = values * header.type();
    header.count();  // the size again, which a large variable overflows
    const double first_byte = header.offset();
    layout.variables[name] = {first_byte, values};
    double& furthest = in_records ? end_of_first_record : layout.end;
    furthest = std::max(furthest, first_byte + bytes);
    if (in_records) record_parts.push_back(bytes);
  }
  for (const double part : record_parts)  // which are padded, unless there is only one
    layout.record_bytes += record_parts.size() > 1 ? padded_to_word(part) : part;
  if (records > 0)
    layout.end = std::max(layout.end, end_of_first_record + (records - 1) * layout.record_bytes);
  return layout;
}

double require_whole_classic_file(const std::filesystem::path& path) {
  const double end = read_classic_layout(path).end;
  ClassicHeader(path).require(end);
  return end;
}

}  // namespace seiche::detail
