#include <cctype>
#include <numeric>

#include "core/base/calendar.hpp"
#include "modules/wave/files/output/series.hpp"

namespace seiche::wave {
namespace {

/// The header of version 6: 70 floats, 40 integers and 24 words of 8 letters. The names are SAC's.
struct SacHeader {
  enum SeriesReal { delta, depmin, depmax, b = 5, e, o, depmen = 56, cmpaz, cmpinc };
  enum PlaceReal { stla = 31, stlo, stel, stdp, evla, evlo, evdp = 38, user0 = 40 };
  enum Integer { nzyear, nvhdr = 6, npts = 9, iftype = 15, idep, iztype };
  enum Flag { leven = 35, lpspol, lovrok, lcalda };  // among the integers
  enum Word { kstnm, kevnm, kuser0 = 17, kcmpnm = 20, knetwk };

  SacHeader() {
    reals.fill(-12345);
    integers.fill(-12345);
    for (int word = 0; word < 24; ++word) set(word, "-12345");
    set(kevnm, "-12345", 16);
  }
  void set(int word, std::string text, std::size_t length = 8) {
    text.resize(length, ' ');
    std::ranges::copy(text, &letters[8 * word]);
  }

  std::array<float, 70> reals{};
  std::array<std::int32_t, 40> integers{};
  std::array<char, 192> letters{};
};
static_assert(sizeof(SacHeader) == 632);

/// What all files of a run share. The reference time is time zero.
SacHeader event_header(const Problem& problem, const Projection& geography,
                       std::span<const double> times) {
  using H = SacHeader;
  H header;
  header.reals[H::delta] = problem.receivers.interval;
  header.reals[H::b] = times.front();
  header.reals[H::e] = times.back();
  header.reals[H::o] = 0;

  const earth::Event event = problem.sources.event.value_or(earth::Event{});
  const DateTime origin = event.time.value_or(DateTime{});
  const auto milliseconds = static_cast<int>(std::lround(origin.second * 1000));
  const double days =
      (to_seconds({origin.year, origin.month, origin.day}) - to_seconds({origin.year})) /
      seconds_per_day;
  std::ranges::copy(
      std::array{origin.year, 1 + static_cast<int>(days), milliseconds / 3600000,
                 milliseconds / 60000 % 60, milliseconds / 1000 % 60, milliseconds % 1000},
      &header.integers[H::nzyear]);
  header.integers[H::nvhdr] = 6;
  header.integers[H::npts] = static_cast<int>(times.size());
  header.integers[H::iftype] = 1;   // a time series
  header.integers[H::idep] = 5;     // "unknown", because SAC's own kinds mean nanometres
  header.integers[H::iztype] = 11;  // the origin time
  header.integers[H::leven] = header.integers[H::lpspol] = header.integers[H::lovrok] = 1;
  header.integers[H::lcalda] = geography.present() ? 1 : 0;
  if (!event.name.empty()) header.set(H::kevnm, event.name, 16);

  if (problem.sources.points.empty()) return header;
  const PointSource& first = problem.sources.earliest();
  header.reals[H::evdp] = -first.position.z / 1000;
  if (geography.present()) {
    const LonLat place = geography.to_lon_lat(first.position, problem.sources.name(first));
    header.reals[H::evla] = place.latitude;
    header.reals[H::evlo] = place.longitude;
  }
  return header;
}

/// Distinct names stay distinct, and none can lead to another folder.
std::string as_file_name(const std::string& name) {
  std::string safe;
  for (const unsigned char c : name) {
    const bool plain = std::isalnum(c) != 0 || c == '_' || c == '-' || (c == '.' && !safe.empty());
    safe += plain ? std::string(1, static_cast<char>(c)) : formatted("%{:02X}", c);
  }
  return safe;
}

}  // namespace

void write_sac(OutputDirectory& output, const Problem& problem, const Projection& geography,
               const Seismograms& own, const Channel& channel) {
  const std::string& name = channel.name;
  using H = SacHeader;
  const bool is_motion = name.size() == 2;
  const char direction = name.back();
  if (is_motion && geography.present() && (direction == 'x' || direction == 'y')) return;
  H shared = event_header(problem, geography, own.times);
  std::string component = name;
  if (name.starts_with("rotation"))
    component = formatted("{}{}", name.size() > 10 ? "rr" : "r", name.substr(name.size() - 1));
  for (char& c : component) c = static_cast<char>(std::toupper(c));
  shared.set(H::kcmpnm, component);
  shared.set(H::kuser0, channel.units);
  if (is_motion) {
    shared.reals[H::cmpaz] = direction == 'e' || direction == 'x' ? 90 : 0;
    shared.reals[H::cmpinc] = direction == 'z' ? 0 : 90;
  }

  const std::int64_t count = std::ssize(own.times);
  auto next = channel.values.begin();
  for (std::size_t r = own.first_receiver; next != channel.values.end(); ++r) {
    const Receiver& receiver = problem.receivers.list[r];
    const std::vector<float> trace(next, next + count);
    next += count;
    H header = shared;
    header.reals[H::depmin] = std::ranges::min(trace);
    header.reals[H::depmax] = std::ranges::max(trace);
    header.reals[H::depmen] = std::accumulate(trace.begin(), trace.end(), 0.0) / count;
    header.reals[H::stel] = receiver.position.z + receiver.burial;
    header.reals[H::stdp] = receiver.burial;
    for (int axis = 0; axis < 3; ++axis) header.reals[H::user0 + axis] = receiver.position[axis];
    if (receiver.place) {
      header.reals[H::stla] = receiver.place->latitude;
      header.reals[H::stlo] = receiver.place->longitude;
    }
    header.set(H::kstnm, receiver.station);
    if (!receiver.network.empty()) header.set(H::knetwk, receiver.network);

    std::string bytes(reinterpret_cast<const char*>(&header), sizeof header);
    bytes.append(reinterpret_cast<const char*>(trace.data()), count * sizeof(float));
    output.write(formatted("sac/{}.{}.sac", as_file_name(receiver.name()), name), bytes);
  }
}

}  // namespace seiche::wave
