// The Global CMT catalogue's NDK format: five lines of fixed columns for each earthquake.
#include "core/base/error.hpp"
#include "core/base/text.hpp"
#include "modules/earth/files/source_files.hpp"

namespace seiche::earth::detail {
namespace {

struct NdkLine {
  std::string_view text;
  std::size_t number;
};

/// The first `count` numbers of a line, in which full columns touch: "0.1-20.46".
std::vector<double> ndk_numbers(std::string_view text, std::size_t count,
                                const std::string& where) {
  std::string spaced;
  for (const char c : text) {
    if (c == '-') spaced += ' ';
    spaced += c;
  }
  std::string_view rest = spaced;
  std::vector<double> numbers(count);
  for (double& number : numbers) number = finite_number(take_word(rest), where);
  return numbers;
}

}  // namespace

SourceFacts read_ndk(const SourceFile& source, Sources& sources) {
  const TextFile file(source.path, max_catalogue_bytes);
  std::vector<NdkLine> lines;
  std::string_view rest = file.text();
  for (std::size_t number = 1; !rest.empty(); ++number) {
    if (const std::string_view line = trim(take_line(rest)); !line.empty())
      lines.push_back({line, number});
  }
  // An earthquake is known by its third line.
  constexpr std::string_view mark = "centroid:";
  std::vector<std::string> names;
  std::vector<std::size_t> firsts;
  for (std::size_t i = 2; i < lines.size(); ++i) {
    if (to_lower(lines[i].text.substr(0, mark.size())) != mark) continue;
    std::string_view second = lines[i - 1].text;
    names.emplace_back(take_word(second));
    firsts.push_back(i - 2);
  }
  const std::size_t chosen = choose_event(source, names);
  if (firsts[chosen] + 5 > lines.size())
    throw InputError("{}: the file is cut off: an earthquake has five lines", source.path);
  const NdkLine* const line = &lines[firsts[chosen]];
  const auto where = [&](int i) { return formatted("{}:{}", source.path, line[i].number); };
  if (to_lower(line[1].text).find("csf:") != std::string::npos)
    throw InputError("{}: this is a single force; give it as force in the run file", where(1));

  // Each value is followed by its error.
  const std::vector<double> at = ndk_numbers(line[2].text.substr(mark.size()), 7, where(2));
  const std::vector<double> tensor = ndk_numbers(line[3].text, 13, where(3));
  const Projection& projection = source.region.projection;
  Centroid centroid{
      .position = projection.to_map({at[4], at[2]}, -1000 * at[6], where(2)),
      .delay = at[0],
      .half_duration = finite_number(line[1].text.substr(line[1].text.rfind(':') + 1), where(1))};
  for (int c = 0; c < 6; ++c)
    centroid.components[c] = newton_metres_a_dyne_cm * std::pow(10, tensor[0]) * tensor[1 + 2 * c];
  sources.add(centroid.on_map(projection, where(2)));
  return {Event{names[chosen], find_origin_time(line[0].text)}, PulseUse::moment_rate};
}

}  // namespace seiche::earth::detail
