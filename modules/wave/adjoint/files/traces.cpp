#include "modules/wave/adjoint/files/traces.hpp"

#include <cstring>

#include "core/base/netcdf.hpp"
#include "core/base/stored_size.hpp"
#include "core/base/text.hpp"

namespace seiche::wave::adjoint {
namespace {

/// The fields of a SAC file, in either byte order.
class SacFile {
 public:
  /// Words from the start of the file.
  enum Number { delta, b = 5, o = 7, cmpaz = 57, cmpinc, nzyear = 70, nvhdr = 76, npts = 79 };
  enum Kind { iftype = 85, idep, leven = 105 };
  /// Bytes.
  enum Text { kstnm = 440, kuser0 = 576, kcmpnm = 600, knetwk = 608, header_bytes = 632 };

  explicit SacFile(std::string_view bytes) : bytes_(bytes) { swapped_ = !is_sac(); }

  bool is_sac() const {
    return bytes_.size() >= header_bytes && (integer(nvhdr) == 6 || integer(nvhdr) == 7);
  }
  int integer(std::size_t word) const { return at<std::int32_t>(word); }
  std::optional<double> real(std::size_t word) const {
    return at<float>(word) == -12345 ? std::nullopt : std::optional<double>(at<float>(word));
  }
  std::string text(Text first) const {
    const std::string_view field = bytes_.substr(first, 8);
    const std::string_view word = trim(field.substr(0, field.find('\0')));
    return std::string(word == "-12345" ? "" : word);
  }
  std::size_t room() const { return (bytes_.size() - header_bytes) / 4; }
  double sample(std::size_t k) const { return at<float>(header_bytes / 4 + k); }

 private:
  template <class T>
  T at(std::size_t word) const {
    std::array<char, 4> stored{};
    bytes_.copy(stored.data(), 4, 4 * word);
    if (swapped_) std::ranges::reverse(stored);
    T value;
    std::memcpy(&value, stored.data(), 4);
    return value;
  }

  std::string_view bytes_;
  bool swapped_ = false;
};

/// Writers round an interval such as 0.01 to single precision, which a long trace would feel.
double as_typed(double single) {
  return parse_number(formatted("{:.7g}", single)).value_or(single);
}

TraceFile read_sac(const SacFile& sac, const std::filesystem::path& path, bool displacement) {
  using S = SacFile;
  if (sac.integer(S::iftype) > 1 || sac.integer(S::leven) == 0)
    throw InputError("{}: expected an evenly sampled time series", path);
  const int count = sac.integer(S::npts);
  if (count < 1 || static_cast<std::size_t>(count) > sac.room())
    throw InputError("{}: it announces {} samples and holds {}; copy it again", path, count,
                     sac.room());
  const std::string channel = sac.text(S::kcmpnm);
  // Seiche's own files name their units.
  if (const std::string units = sac.text(S::kuser0);
      is_one_of(units, {"m", "m s-1", "m s-2", "Pa", "rad", "rad s-1"})) {
    if (units != (displacement ? "m" : "m s-1")) return {};
  } else if (!is_ground_motion(channel)) {
    return {};
  }
  if (const int kind = sac.integer(S::idep) - 6;
      kind >= 0 && kind < 3 && kind != (displacement ? 0 : 1)) {
    throw InputError("{}: its header says {}, and data.quantity is \"{}\"", path,
                     std::array{"displacement", "velocity", "acceleration"}[kind],
                     displacement ? "displacement" : "velocity");
  }

  StoredTrace stored;
  Trace& trace = stored.trace;
  trace.station = sac.text(S::kstnm);
  if (trace.station.empty() || !(sac.real(S::delta) > 0))
    throw InputError("{}: its header lacks the station, kstnm, or the interval, delta", path);
  if (!sac.text(S::knetwk).empty()) trace.station = sac.text(S::knetwk) + "." + trace.station;
  // A name tells its axes exactly; angles tell more only of a sensor that is turned.
  const bool named = orient(channel, trace);
  if (const auto azimuth = sac.real(S::cmpaz), angle = sac.real(S::cmpinc);
      azimuth && angle && (!named || trace.axes == Trace::Axes::compass) &&
      // Some writers give the dip, which is 0 for a horizontal sensor and -90 for an upright one.
      (!named || std::abs(std::abs(std::cos(*angle * pi / 180)) - trace.direction.z) < 0.5)) {
    const double across = std::sin(*angle * pi / 180);
    trace.direction = {across * std::sin(*azimuth * pi / 180),
                       across * std::cos(*azimuth * pi / 180), std::cos(*angle * pi / 180)};
    trace.axes = Trace::Axes::compass;
  } else if (!named) {
    return {{}, {trace.station + "." + channel}};
  }
  trace.interval = as_typed(*sac.real(S::delta));
  const double begin = as_typed(sac.real(S::b).value_or(0));
  trace.start = begin - as_typed(sac.real(S::o).value_or(0));
  const auto clock = [&](int field) { return std::max(sac.integer(S::nzyear + field), 0); };
  // The first day of 1970 is what writers put for no date.
  if (clock(0) >= 1800 && clock(0) < 3000 && (clock(0) != 1970 || clock(1) > 1)) {
    stored.date = to_seconds({clock(0)}) + (clock(1) - 1) * seconds_per_day + 3600.0 * clock(2) +
                  60.0 * clock(3) + clock(4) + clock(5) / 1000.0 + begin;
  }
  for (int k = 0; k < count; ++k) trace.values.push_back(sac.sample(k));
  return {{stored}};
}

TraceFile read_receivers_file(const std::filesystem::path& path, bool displacement) {
  const NcFile file = NcFile::open(path);
  const auto read = [&](const NcVariable& variable) {
    require_stored(file, variable);
    return variable.read<double>();
  };
  const std::vector<std::string> names = file.variable("name").read_texts();
  const std::vector<double> times = read(file.variable("time"));
  const std::size_t count = times.size();
  const double interval = count < 2 ? 0 : (times.back() - times[0]) / (count - 1.0);
  for (std::size_t k = 0; k < std::max<std::size_t>(count, 1); ++k) {
    if (!(interval > 0 && std::abs(times[k] - times[0] - interval * k) < 0.01 * interval))
      throw InputError("{}: expected two times or more, evenly spaced", path);
  }
  const auto zero = parse_date(file.global().text_attribute("time_zero").value_or(""));
  TraceFile found;
  const char letter = displacement ? 'u' : 'v';
  for (const char axis : std::string_view(file.find_variable({letter, 'e'}) ? "enz" : "xyz")) {
    const std::string channel{letter, axis};
    const auto variable = file.find_variable(channel);
    if (!variable) continue;
    const std::vector<NcDimension> dimensions = variable->dimensions();
    if (dimensions.size() != 2 || variable->size() != names.size() * count)
      throw InputError("{}: expected the dimensions receiver and time", variable->where());
    const bool time_first = dimensions[0].name == "time";
    const std::vector<double> values = read(*variable);
    for (std::size_t r = 0; r < names.size(); ++r) {
      StoredTrace& stored = found.traces.emplace_back(
          StoredTrace{{.station = names[r], .start = times[0], .interval = interval}});
      orient(channel, stored.trace);
      for (std::size_t k = 0; k < count; ++k)
        stored.trace.values.push_back(values[time_first ? k * names.size() + r : r * count + k]);
      if (zero) stored.date = to_seconds(*zero) + times[0];
    }
  }
  if (found.traces.empty()) {
    throw InputError(
        "{0}: it has no {1}x, {1}y or {1}z; record that quantity, or set data.quantity", path,
        std::string(1, letter));
  }
  return found;
}

}  // namespace

bool is_ground_motion(std::string_view channel) {
  return channel.size() != 3 ||
         std::string_view("HLPXYhlpxy").find(channel[1]) != std::string::npos;
}

bool orient(std::string_view channel, Trace& trace) {
  const std::size_t place =
      channel.empty() ? 8 : std::string_view("xyentr").find(to_lower(channel).back());
  const bool upright = to_lower(channel).ends_with('z');
  if (!upright && place > 5) return false;
  trace.axes = upright ? Trace::Axes::compass : static_cast<Trace::Axes>(place / 2);
  trace.direction = {};
  trace.direction[upright ? 2 : static_cast<int>(place % 2)] = 1;
  return true;
}

TraceFile read_traces(const std::filesystem::path& path, bool displacement) {
  const MappedFile file(path, max_trace_file_bytes);
  const std::string_view bytes = file.bytes();
  if (bytes.starts_with("CDF") || bytes.starts_with("\x89HDF"))
    return read_receivers_file(path, displacement);
  if (const SacFile sac(bytes); sac.is_sac()) return read_sac(sac, path, displacement);
  const auto is_count = [](char c) { return is_digit(c) || c == ' ' || c == '\0'; };
  if (bytes.size() >= 64 && std::ranges::all_of(bytes.substr(0, 6), is_count) &&
      std::string_view("DRQMV").find(bytes[6]) != std::string::npos)
    return read_miniseed(path);
  throw InputError(
      "{0}: this is no receivers.nc, binary SAC or miniSEED 2 file; ObsPy converts other formats: "
      "python -c \"import obspy; obspy.read('{0}').write('data.mseed')\"",
      path);
}

}  // namespace seiche::wave::adjoint
