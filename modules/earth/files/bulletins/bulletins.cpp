#include <algorithm>

#include "core/base/error.hpp"
#include "core/base/gzip.hpp"
#include "core/base/text.hpp"
#include "modules/earth/files/bulletins/builder.hpp"

namespace seiche::earth {
namespace {

using detail::BulletinBuilder;
using detail::WordLine;

constexpr std::size_t telling_bytes = 1 << 14;

bool starts_with_line(const std::filesystem::path& path, bool (*test)(const WordLine&)) {
  bool found = false;
  WordLine::for_each(path, read_unpacked_start(path, telling_bytes),
                     [&](const WordLine& line) { found = found || test(line); });
  return found;
}

/// Null for a table.
auto reader_for(const std::filesystem::path& path) -> decltype(&detail::read_nonlinloc) {
  const std::string start = to_lower(read_unpacked_start(path, telling_bytes));
  const auto has = [&](const char* words) { return start.find(words) != std::string::npos; };
  if (has("<seiscomp")) {
    throw InputError(
        "{0}: SeisComP's XML is not read; ObsPy converts it: python -c \"import obspy; "
        "obspy.read_events('{0}').write('picks.xml', 'QUAKEML')\"",
        path);
  }
  if (has("<?xml") || has("<eventparameters")) return detail::read_quakeml_picks;
  if (starts_with_line(path, detail::is_nonlinloc_line)) return detail::read_nonlinloc;
  if (starts_with_line(path, detail::begins_hypodd_event) ||
      to_lower(path.extension().string()) == ".pha") {
    return detail::read_hypodd_phases;
  }
  if (has("time")) return nullptr;
  throw InputError(
      "{}: expected hypoDD's phases, QuakeML, NonLinLoc's observations or locations, or a "
      "table with a column travel_time or arrival_time",
      path);
}

/// The times keep their reference, and the new origin time becomes a delay after it.
void take_catalogue(const std::filesystem::path& path, BulletinBuilder& builder) {
  const std::vector<BulletinEvent> events = starts_with_line(path, detail::is_hypodd_catalogue_row)
                                                ? detail::read_hypodd_events(path, builder)
                                                : detail::read_event_table(path, builder);
  const std::size_t with_picks = builder.bulletin().events.size();
  std::vector<bool> listed(with_picks);
  for (const BulletinEvent& given : events) {
    const std::int32_t index = builder.find_event(given.id);
    if (index < 0 || index >= std::ssize(listed) || listed[index]) {
      builder.add_event(given, path);
      continue;
    }
    listed[index] = true;
    BulletinEvent& event = builder.bulletin().events[index];
    if (!given.place) continue;
    if (event.reference_time && given.reference_time) {
      event.delay = *given.reference_time - *event.reference_time;
    } else if (event.reference_time && !event.place) {
      throw InputError("{}: the picks have dates, so the events need them too; add a column time",
                       path);
    }
    if (!event.reference_time) event.reference_time = given.reference_time;
    event.place = given.place;
    event.fixed = given.fixed;
  }
  if (with_picks > 0 && std::ranges::count(listed, true) == 0) {
    throw InputError("{}: none of its ids is among the picks', such as '{}'; name the events alike",
                     path, builder.bulletin().events[0].id.substr(0, 80));
  }
}

/// In lower case, with points between its parts.
std::string plain_label(const std::string& label) {
  std::string name = to_lower(label);
  std::ranges::replace(name, '_', '.');
  return name;
}

}  // namespace

Bulletin read_bulletin(const Communicator& comm, const BulletinFiles& files) {
  BulletinBuilder builder(comm);
  for (const std::filesystem::path& path : files.picks) {
    bool is_table = false;
    collectively(comm, [&] {
      const auto read = reader_for(path);
      is_table = read == nullptr;
      if (!is_table) read(path, builder);
    });
    if (is_table) detail::read_pick_table(path, builder);
  }
  collectively(comm, [&] {
    if (!files.events.empty()) take_catalogue(files.events, builder);
    for (const auto& path : files.differential_times)
      detail::read_hypodd_differences(path, builder);
  });
  return std::move(builder.bulletin());
}

StationIndex::StationIndex(const std::vector<Station>& stations) {
  for (std::int32_t k = 0; k < std::ssize(stations); ++k) {
    const std::string network = plain_label(stations[k].network);
    const std::string code = plain_label(stations[k].code);
    has_network_.push_back(!network.empty());
    std::vector<std::string> names{code};
    if (!network.empty()) {
      // An inventory adds the location to the code where a station has sensors in several places.
      const std::string site = to_lower(stations[k].code.substr(0, stations[k].code.find('.')));
      names = {code, site, network + site, join({network, code}, "."), join({network, site}, ".")};
    }
    for (const std::string& name : names) {
      std::vector<std::int32_t>& bearers = by_name_[name];
      if (bearers.empty() || bearers.back() != k) bearers.push_back(k);
    }
  }
}

std::vector<std::int32_t> StationIndex::find(const std::string& label) const {
  const auto bearers = [&](const std::string& name) {
    const auto found = by_name_.find(name);
    return found == by_name_.end() ? std::vector<std::int32_t>() : found->second;
  };
  // Without its channel, and then its location.
  std::string name = plain_label(label);
  while (bearers(name).empty() && std::ranges::count(name, '.') > 1) name.resize(name.rfind('.'));
  std::vector<std::int32_t> found = bearers(name);
  const std::size_t point = name.find('.');
  if (!found.empty() || point == std::string::npos) return found;
  // In a list that has no networks.
  for (const std::string& code :
       {name.substr(0, point) + name.substr(point + 1), name.substr(point + 1)}) {
    found = bearers(code);
    std::erase_if(found, [&](std::int32_t k) { return has_network_[k]; });
    if (!found.empty()) break;
  }
  return found;
}

}  // namespace seiche::earth
