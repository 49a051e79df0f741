#include "modules/earth/files/inventory.hpp"

#include <algorithm>
#include <functional>
#include <map>
#include <tuple>

#include "core/base/error.hpp"
#include "core/base/table.hpp"
#include "modules/earth/files/xml.hpp"

namespace seiche::earth::detail {
namespace {

/// A channel or a station during one epoch.
struct Epoch {
  Station station;
  std::string location;
  std::string channel;
  /// As to_seconds counts.
  Interval times;
};

Interval times_of(const std::string& start, const std::string& end, const std::string& where) {
  const auto seconds = [&](const std::string& text, double open) {
    if (text.empty() || text == "None") return open;
    if (const auto date = parse_date(text)) return to_seconds(*date);
    throw InputError("{}: expected a date such as 2002-10-03T00:00:00, found '{}'", where,
                     text.substr(0, 40));
  };
  return {seconds(start, -1e12), seconds(end, 1e12)};
}

/// The second letter of a channel's code names its instrument.
bool senses_motion(const Epoch& epoch) {
  return epoch.channel.size() == 3 &&
         std::string_view("HLNPGJ").find(epoch.channel[1]) != std::string_view::npos;
}

/// Of one station's epochs, those that give its sensors' places.
std::vector<Epoch> sensors_of(std::vector<Epoch> epochs, std::optional<DateTime> time) {
  if (std::ranges::any_of(epochs, senses_motion)) std::erase_if(epochs, std::not_fn(senses_motion));
  const double now = time ? to_seconds(*time) : 1e12;
  const auto gap = [&](const Epoch& epoch) {
    // Open epochs end at various distant dates.
    const double end = epoch.times.high > to_seconds({2100}) ? 1e12 : epoch.times.high;
    return std::max({0.0, epoch.times.low - now, now - end});
  };
  const double least = gap(std::ranges::min(epochs, {}, gap));
  std::erase_if(epochs, [&](const Epoch& epoch) { return gap(epoch) > least; });
  std::ranges::stable_sort(epochs, {},
                           [](const Epoch& e) { return std::pair(e.location, -e.times.low); });
  std::vector<Epoch> sensors;
  for (const Epoch& epoch : epochs) {
    const auto repeats = [&](const Epoch& other) {
      const Station& a = epoch.station;
      const Station& b = other.station;
      return epoch.location == other.location ||
             std::tie(a.x, a.y, a.burial) == std::tie(b.x, b.y, b.burial);
    };
    if (std::ranges::none_of(sensors, repeats)) sensors.push_back(epoch);
  }
  return sensors;
}

std::vector<Station> stations_of(const std::filesystem::path& path, std::vector<Epoch> epochs,
                                 std::optional<DateTime> time) {
  std::map<std::pair<std::string, std::string>, std::size_t> numbers;
  std::vector<std::vector<Epoch>> by_station;
  for (Epoch& epoch : epochs) {
    const auto [entry, fresh] =
        numbers.emplace(std::pair(epoch.station.network, epoch.station.code), numbers.size());
    if (fresh) by_station.emplace_back();
    by_station[entry->second].push_back(std::move(epoch));
  }
  std::vector<Station> stations;
  for (std::vector<Epoch>& own : by_station) {
    const std::vector<Epoch> sensors = sensors_of(std::move(own), time);
    for (const Epoch& sensor : sensors) {
      Station& station = stations.emplace_back(sensor.station);
      if (sensors.size() > 1 && !sensor.location.empty()) station.code += "." + sensor.location;
      station.in_degrees = station.on_ground = true;
      // A channel's elevation is its sensor's.
      if (!sensor.channel.empty()) station.height += station.burial;
    }
  }
  if (stations.empty() || stations.size() > max_stations)
    throw InputError("{}: expected 1 to {} stations, found {}", path, max_stations,
                     stations.size());
  return stations;
}

}  // namespace

std::vector<Station> read_stationxml(const std::filesystem::path& path,
                                     std::optional<DateTime> time) {
  std::vector<Epoch> epochs;
  for (const XmlElement& network : XmlElement::read(path).children("Network")) {
    for (const XmlElement& station : network.children("Station")) {
      const auto add = [&](const XmlElement& part, const std::string& channel) {
        const XmlElement& placed = part.find_number("Latitude") ? part : station;
        const XmlElement& dated = part.attribute("startDate").empty() ? station : part;
        const Station place{.code = station.attribute("code"),
                            .network = network.attribute("code"),
                            .where = part.where(),
                            .x = placed.number("Longitude"),
                            .y = placed.number("Latitude"),
                            .height = placed.find_number("Elevation").value_or(0),
                            .burial = std::max(part.find_number("Depth").value_or(0), 0.0)};
        const Interval times =
            times_of(dated.attribute("startDate"), dated.attribute("endDate"), dated.where());
        epochs.push_back({place, part.attribute("locationCode"), channel, times});
      };
      const std::vector<XmlElement> channels = station.children("Channel");
      for (const XmlElement& channel : channels) add(channel, channel.attribute("code"));
      if (channels.empty()) add(station, "");
    }
  }
  return stations_of(path, std::move(epochs), time);
}

std::vector<Station> read_fdsn_text(const std::filesystem::path& path,
                                    std::optional<DateTime> time) {
  enum { network, code, latitude, longitude, start, end, elevation, depth, location, channel };
  const Table table(path, {{"network", {"#network"}},
                           {"station"},
                           {"latitude", {}, "degrees_north"},
                           {"longitude", {}, "degrees_east"},
                           {"starttime"},
                           {"endtime"},
                           {"elevation", {}, "m", false},
                           {"depth", {}, "m", false},
                           {"location", {}, "", false},
                           {"channel", {}, "", false}});
  std::vector<Epoch> epochs;
  for (std::size_t row = 0; row < table.rows(); ++row) {
    const auto length = [&](int column) {
      return table.is_missing(row, column) ? 0 : table.number(row, column);
    };
    const auto word = [&](int column) {
      return table.is_missing(row, column) ? "" : table.text(row, column);
    };
    const Station place{.code = table.text(row, code),
                        .network = table.text(row, network),
                        .where = table.where(row),
                        .x = table.number(row, longitude, {-360, 360}),
                        .y = table.number(row, latitude, {-90, 90}),
                        .height = length(elevation),
                        .burial = std::max(length(depth), 0.0)};
    const Interval times = times_of(word(start), word(end), table.where(row));
    epochs.push_back({place, word(location), word(channel), times});
  }
  return stations_of(path, std::move(epochs), time);
}

}  // namespace seiche::earth::detail
