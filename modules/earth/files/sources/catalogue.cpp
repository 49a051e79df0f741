// Which reader a source's file needs, and what those of catalogues share.
#include <algorithm>

#include "core/base/error.hpp"
#include "core/base/gzip.hpp"
#include "core/base/text.hpp"
#include "modules/earth/files/source_files.hpp"

namespace seiche::earth::detail {
namespace {

struct SourceFormat {
  const char* name;
  SourceFacts (*read)(const SourceFile&, Sources&);
  /// Words near the start of every such file, and its usual endings; in lower case.
  const char* mark;
  const char* endings;
};

/// The first whose mark is found counts.
constexpr std::array<SourceFormat, 8> source_formats = {{
    {"nrf", read_nrf, "\x89hdf", ".nrf .nc"},
    {"quakeml", read_quakeml, "quakeml", ".quakeml .qml"},
    {"fsp", read_fsp, "finite-source rupture model", ".fsp"},
    {"param", read_usgs_param, "fault_segment", ".param"},
    {"forcesolution", read_forcesolution, "factor force source", ".forcesolution"},
    {"cmtsolution", read_cmtsolution, "mrr:", ".cmtsolution .cmt"},
    {"ndk", read_ndk, "\ncentroid:", ".ndk"},
    {"srf", read_srf, "\npoints ", ".srf"},
}};

std::string guess_format(const std::filesystem::path& path) {
  const std::string start = to_lower(read_unpacked_start(path, 1 << 16));
  for (const SourceFormat& format : source_formats) {
    if (start.find(format.mark) != std::string::npos) return format.name;
  }
  for (const SourceFormat& format : source_formats) {
    if (matches(to_lower(path.extension().string()), format.endings)) return format.name;
  }
  // A damaged one gets a better message from its reader.
  if (start.find("time shift") != std::string::npos || start.find("mrr") != std::string::npos)
    return "cmtsolution";
  throw InputError(
      "{0}: this is no CMTSOLUTION, FORCESOLUTION, NDK, QuakeML, SRF, NRF, .param or .fsp file; "
      "ObsPy converts other catalogues: python -c \"import obspy; "
      "obspy.read_events('{0}').write('events.xml', 'QUAKEML')\"",
      path);
}

/// The runs of digits, with their decimals.
std::vector<std::string_view> unsigned_numbers(std::string_view line) {
  std::vector<std::string_view> numbers;
  for (std::size_t at = 0; (at = line.find_first_of("0123456789", at)) != std::string_view::npos;) {
    const std::size_t end = std::min(line.find_first_not_of("0123456789.", at), line.size());
    numbers.push_back(line.substr(at, end - at));
    at = end;
  }
  return numbers;
}

}  // namespace

SourceFacts read_source_file(const Section& section, Region& region, Sources& sources,
                             const std::function<void()>& between_points, CatalogueCursor* cursor) {
  const SourceFile source{cursor != nullptr ? cursor->path : section.input_file("file"), section,
                          region, between_points, cursor};
  std::vector<std::string> names(source_formats.size());
  std::ranges::transform(source_formats, names.begin(), &SourceFormat::name);
  const std::string format =
      section.choice("format", names, section.has("format") ? "" : guess_format(source.path));
  sources.origins.back() = source.path;
  const std::size_t before = sources.points.size();
  SourceFacts facts =
      source_formats.at(std::ranges::find(names, format) - names.begin()).read(source, sources);
  if (sources.points.size() == before)
    throw InputError("{}: none of its points slips; check the file", source.path);
  return facts;
}

std::optional<DateTime> find_origin_time(std::string_view line) {
  const std::vector<std::string_view> numbers = unsigned_numbers(line.substr(0, 200));
  // A catalogue's code may hold digits, and may touch the year.
  for (const std::size_t digits : {4, 2}) {
    for (std::size_t i = 0; i + 6 <= numbers.size() && i < 4; ++i) {
      if (digits == 4 ? numbers[i].size() < 4 : numbers[i].size() > 2) continue;
      auto year =
          parse_integer(numbers[i].substr(numbers[i].size() - std::min(digits, numbers[i].size())));
      if (year && digits == 2) *year += *year < 60 ? 2000 : 1900;
      if (!year || *year < 1000 || *year > 2999) continue;
      const auto time =
          parse_date(formatted("{}-{}-{} {}:{}:{}", *year, numbers[i + 1], numbers[i + 2],
                               numbers[i + 3], numbers[i + 4], numbers[i + 5]));
      if (time) return time;
      // The numbers after a year are no other date.
      if (digits == 4 && *year >= 1900 && *year < 2100 && numbers[i + 1].size() <= 2)
        return std::nullopt;
    }
  }
  return std::nullopt;
}

std::size_t choose_event(const SourceFile& source, const std::vector<std::string>& names) {
  if (names.empty()) throw InputError("{}: the file holds no earthquake", source.path);
  const std::string wanted = source.section.has("event") ? source.section.text("event") : "";
  if (source.cursor != nullptr && wanted.empty()) {
    source.cursor->count = names.size();
    return source.cursor->number;
  }
  std::vector<std::size_t> found;
  for (std::size_t i = 0; i < names.size(); ++i) {
    if (names[i] == wanted && !wanted.empty()) return i;
    if (names[i].find(wanted) != std::string::npos) found.push_back(i);
  }
  if (found.size() == 1) return found[0];
  std::vector<std::string> shown;
  for (std::size_t i = 0;
       i < std::min<std::size_t>(10, found.empty() ? names.size() : found.size()); ++i)
    shown.push_back(names[found.empty() ? i : found[i]]);
  throw InputError("{}: it holds {} earthquakes{}; set event to one name, or a part of it: {}{}",
                   source.path, found.size(), wanted.empty() ? "" : " named '" + wanted + "'",
                   join(shown), shown.size() == 10 ? ", ..." : "");
}

double finite_number(std::string_view text, const std::string& where) {
  const auto value = parse_number(trim(text));
  if (value && std::isfinite(*value)) return *value;
  throw InputError("{}: expected a number such as 1.5e+23, found '{}'", where,
                   trim(text).substr(0, 40));
}

}  // namespace seiche::earth::detail
