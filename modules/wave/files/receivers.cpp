#include <algorithm>
#include <map>

#include "core/base/text.hpp"
#include "core/base/unit_keys.hpp"
#include "modules/earth/files/stations.hpp"
#include "modules/wave/files/settings.hpp"

namespace seiche::wave {
namespace {

/// The names of SAC files take up to three letters for each byte of a receiver's.
constexpr std::size_t max_sac_name_bytes = 64;

void add_station(const earth::Station& station, const Projection& geography, Receivers& receivers) {
  Receiver receiver{.station = station.code,
                    .network = station.network,
                    .where = station.where,
                    .position = {station.x, station.y, station.height - station.burial},
                    .snap = station.on_ground ? Receiver::Snap::ground : Receiver::Snap::none,
                    .burial = station.burial};
  if (station.in_degrees) {
    const LonLat place{station.x, station.y};
    // A world's network has stations that no regional map can show.
    if (receivers.skip_outside && geography.present() && std::abs(place.latitude) <= 90) {
      const auto point = geography.try_to_map(place);
      if (!point || std::hypot(point->x, point->y) > earth::max_coordinate)
        return receivers.left_out.push_back(receiver.name());
    }
    receiver.position = geography.to_map(place, receiver.position.z, station.where);
  }
  receivers.list.push_back(receiver);
}

/// What [receivers] and [fault_receivers] have in common.
void read_places(const Section& section, earth::Region& region, double reach,
                 std::optional<DateTime> time, Receivers& receivers) {
  const Projection& geography = region.projection;
  const Section points = section.section("points");
  receivers.skip_outside = section.choice("outside", {"error", "skip"}, "error") == "skip";
  if (section.has("file") || points.keys().empty()) {
    const earth::StationOptions options{reach, earth::read_coordinates(section), time};
    for (const earth::Station& station :
         earth::read_stations(section.input_file("file"), options, region))
      add_station(station, geography, receivers);
  }
  for (const std::string& name : points.keys()) {
    const std::vector<double> at = points.numbers(name, 3);
    if (region.looks_like_degrees({at[0], at[1], 0})) {
      points.fail(name,
                  "x and y are metres, but these look like degrees; list such receivers in a file, "
                  "under the headings longitude and latitude");
    }
    receivers.list.push_back(
        {.station = name, .where = points.where(name), .position = {at[0], at[1], at[2]}});
  }

  if (receivers.list.empty()) section.fail("file", "no station lies on the map; check [geography]");

  receivers.interval = positive_time(section, "interval");

  std::map<std::string, const Receiver*> by_name;
  for (Receiver& receiver : receivers.list) {
    if (receiver.station.empty())
      throw InputError("{}: the receiver has no name; give it one", receiver.where);
    if (const auto [other, fresh] = by_name.emplace(receiver.name(), &receiver); !fresh) {
      throw InputError("{}: the name '{}' is taken ({}); give each receiver its own",
                       receiver.where, receiver.name(), other->second->where);
    }
    if (!geography.present()) continue;
    receiver.place = geography.to_lon_lat(receiver.position, receiver.where);
    receiver.compass = geography.compass_at(receiver.position, receiver.where);
  }
}

}  // namespace

Receivers read_receivers(const Section& root, earth::Region& region, double reach,
                         std::optional<DateTime> time) {
  Receivers receivers{.east_and_north = region.projection.present()};
  if (!root.has("receivers")) return receivers;
  const Section section = root.section("receivers");
  read_places(section, region, reach, time, receivers);
  const bool sac = section.flag("sac", false);
  if (section.has("quantities")) receivers.quantities = section.texts("quantities");
  for (std::string& quantity : receivers.quantities) quantity = to_lower(quantity);
  const std::vector<std::string> snaps = {"none", "surface", "ground", "auto"};
  const auto snap = std::ranges::find(snaps, section.choice("snap", snaps, "auto"));
  for (Receiver& receiver : receivers.list) {
    if (*snap != "auto") receiver.snap = static_cast<Receiver::Snap>(snap - snaps.begin());
    if (sac && receiver.name().size() > max_sac_name_bytes) {
      throw InputError("{}: the name is too long for a SAC file; keep it to {} bytes",
                       receiver.where, max_sac_name_bytes);
    }
  }
  return receivers;
}

Receivers read_fault_receivers(const Section& root, earth::Region& region, double reach) {
  Receivers receivers;
  if (!root.has("fault_receivers")) return receivers;
  if (!root.has("fault")) root.fail("fault_receivers", "there is no [[fault]]");
  read_places(root.section("fault_receivers"), region, reach, std::nullopt, receivers);
  return receivers;
}

}  // namespace seiche::wave
