// Kinematic ruptures: the Standard Rupture Format, and SeisSol's NetCDF form of it.
#include <sys/mman.h>

#include "core/base/error.hpp"
#include "core/base/host_memory.hpp"
#include "core/base/stored_size.hpp"
#include "core/base/text.hpp"
#include "modules/earth/files/source_files.hpp"

namespace seiche::earth::detail {
namespace {

/// In SI units and the mesh's axes.
struct Subfault {
  std::int64_t number = 0;
  Vec3 centre;
  Vec3 normal;
  double area = 0;
  double rigidity = 0;  // zero for the medium's
  double onset = 0;
  double interval = 0;
};

bool all_zero(std::span<const double> rates) {
  return std::ranges::all_of(rates, [](double rate) { return rate == 0; });
}

/// If the `slip` is given, the rates are only its shape.
void add_slip(const Subfault& subfault, Vec3 direction, std::span<const double> rates,
              std::optional<double> slip, Sources& sources) {
  if (all_zero(rates) || slip == 0.0) return;
  const auto finite = [](double value) { return std::isfinite(value); };
  if (!(subfault.interval > 0 && subfault.area >= 0 && subfault.rigidity >= 0) ||
      !finite(subfault.onset + subfault.interval + subfault.area + norm(direction) +
              norm(subfault.normal)) ||
      !std::ranges::all_of(rates, finite)) {
    throw InputError(
        "{}, point {}: expected finite values, an area, and a sample interval above zero",
        sources.origins.back(), subfault.number);
  }
  Pulse pulse = sources.pulses.evenly_sampled(subfault.onset, subfault.interval, rates);
  if (slip) {
    const double area = sources.pulses.area(pulse);
    if (std::abs(area) <= 1e-3 * sources.pulses.absolute_area(pulse)) {
      throw InputError(
          "{}, point {}: its slip is {:g} cm, but its rates add up to nothing; correct one of them",
          sources.origins.back(), subfault.number, 100 * *slip);
    }
    pulse.scale = *slip / area;
  }
  sources.add({.position = subfault.centre,
               .pulse = pulse,
               .tensor = symmetric_product(direction, subfault.normal, subfault.area / 2),
               .is_potency = true,
               .rigidity = subfault.rigidity,
               .point = subfault.number});
}

/// The words of an SRF file, without its comments.
class SrfWords {
 public:
  explicit SrfWords(const std::filesystem::path& path)
      : path_(path), file_(path, std::uint64_t{1} << 36), rest_(file_.text()) {}

  /// Empty at the end.
  std::string_view word() {
    std::string_view next = take_word(line_);
    while ((next.empty() || next.starts_with('#')) && !rest_.empty()) {
      line_ = take_line(rest_);
      ++line_number_;
      next = take_word(line_);
    }
    return next.starts_with('#') ? "" : next;
  }
  double number() {
    const std::string_view text = word();
    if (const auto value = parse_number(text); value && std::isfinite(*value)) return *value;
    fail(text.empty() ? "the file is cut off"
                      : formatted("expected a number, found '{}'", text.substr(0, 40)));
  }
  std::size_t count() {
    const double value = number();
    if (value < 0 || value != std::floor(value))
      fail(formatted("expected a count, found {}", value));
    if (value > line_.size() + rest_.size())
      fail(formatted("the file is cut off: {} items should follow", value));
    return static_cast<std::size_t>(value);
  }
  /// Gives the memory of what has been read back to the system.
  void release() {
    constexpr std::size_t step = std::size_t{1} << 24;
    for (; file_.bytes().size() - rest_.size() > released_ + step; released_ += step)
      madvise(const_cast<char*>(&file_.bytes()[released_]), step, MADV_DONTNEED);
  }
  std::string where() const {
    return formatted("{}:{}", path_, std::max<std::size_t>(line_number_, 1));
  }
  [[noreturn]] void fail(std::string_view problem) const {
    throw InputError("{}: {}", where(), problem);
  }

 private:
  std::filesystem::path path_;
  MappedFile file_;
  std::string_view rest_;
  std::string_view line_;
  std::size_t line_number_ = 0;
  std::size_t released_ = 0;
};

/// SRF has depths in km, other lengths in cm, and densities in g/cm3. Returns false if it
/// has slip without rates, which cannot be released.
bool read_srf_point(SrfWords& in, bool has_medium, std::int64_t number, const Region& region,
                    Sources& sources) {
  const Projection& projection = region.projection;
  Subfault subfault{number};
  const LonLat place{in.number(), in.number()};
  const std::string where = in.where();
  subfault.centre = projection.to_map(place, -1000 * in.number(), where);
  const double strike = in.number();
  const double dip = in.number();
  subfault.area = 1e-4 * in.number();
  subfault.onset = in.number();
  subfault.interval = in.number();
  if (has_medium) {
    const double vs = 0.01 * in.number();
    const double density = 1000 * in.number();
    if (vs > 0 && density > 0) subfault.rigidity = density * vs * vs;  // -1 means unknown
  }
  const FaultAxes axes(strike, dip, in.number(), projection.compass_at(subfault.centre, where));
  subfault.normal = axes.normal;
  std::array<std::vector<double>, 3> rates;
  std::array<std::optional<double>, 3> slips;
  for (int c = 0; c < 3; ++c) {
    const double slip = 0.01 * in.number();
    if (!region.as_release_0_1) slips[c] = slip;
    rates[c].resize(in.count());
  }
  bool released = true;
  const std::array<Vec3, 3> directions = {axes.slip, axes.across, axes.normal};
  for (int c = 0; c < 3; ++c) {
    for (double& rate : rates[c]) rate = 0.01 * in.number();
    add_slip(subfault, directions[c], rates[c], slips[c], sources);
    released = released && (slips[c].value_or(0) == 0 || !all_zero(rates[c]));
  }
  return released;
}

/// Reads a long variable in windows, for runs that mostly ascend.
class RateWindow {
 public:
  explicit RateWindow(const NcVariable& variable) : variable_(variable), size_(variable.size()) {}

  std::size_t size() const { return size_; }

  std::span<const double> run(std::size_t begin, std::size_t end) {
    constexpr std::size_t least = 1 << 20;
    if (begin == end) return {};
    if (begin < first_ || end > first_ + values_.size()) {
      const bool whole = variable_.dimensions().size() != 1;
      first_ = whole ? 0 : begin;
      const std::size_t count =
          whole ? size_ : std::min(std::max(end - begin, least), size_ - begin);
      require_host_memory(variable_.where(), static_cast<double>(count) * sizeof(double));
      values_ = variable_.read<double>(whole ? Slab{} : Slab{{first_}, {count}});
    }
    return std::span(values_).subspan(begin - first_, end - begin);
  }

 private:
  NcVariable variable_;
  std::size_t size_;
  std::size_t first_ = 0;
  std::vector<double> values_;
};

/// Of a compound with the members x, y and z.
std::vector<Vec3> read_vectors(const NcVariable& variable) {
  std::vector<Vec3> vectors(variable.size());
  for (int axis = 0; axis < 3; ++axis) {
    const std::vector<double> values = variable.member(std::string(1, "xyz"[axis])).read<double>();
    for (std::size_t i = 0; i < values.size(); ++i) vectors[i][axis] = values[i];
  }
  return vectors;
}

}  // namespace

SourceFacts read_srf(const SourceFile& source, Sources& sources) {
  SrfWords in(source.path);
  const auto version = parse_number(in.word());
  if (version != 1.0 && version != 2.0)
    in.fail("expected an SRF file, which begins with 1.0 or 2.0");
  std::int64_t points = 0;
  std::int64_t stuck = 0;
  // Planes repeat what the points say. Numbers after the last counted point are ignored, as other
  // readers do, so that a file can be shortened by lowering its count.
  for (std::string_view word = in.word(); !word.empty(); word = in.word()) {
    if (to_lower(word) != "points") continue;
    for (std::size_t left = in.count(); left > 0; --left) {
      if (!read_srf_point(in, version == 2.0, ++points, source.region, sources)) ++stuck;
      in.release();
      source.between_points();
    }
  }
  if (points == 0) in.fail("the file is cut off: it has no POINTS");
  if (stuck > 0) {
    sources.warnings.push_back(
        formatted("{}: {} of its {} points have a slip but no rates, and do not move", source.path,
                  stuck, points));
  }
  return {};
}

SourceFacts read_nrf(const SourceFile& source, Sources& sources) {
  const std::filesystem::path& path = source.path;
  const NcFile file = NcFile::open(path);
  const NcVariable subfaults = file.variable("subfaults");
  const std::size_t count = subfaults.size();
  if (count > Sources::max_points || file.variable("centres").size() != count ||
      file.variable("sroffsets").size() != 3 * (count + 1)) {
    throw InputError("{}: expected at most {} subfaults, each with a centre and three offsets",
                     path, Sources::max_points);
  }
  std::vector<RateWindow> rates;
  require_stored(file, file.variable("sroffsets"));
  for (const char* name : {"sliprates1", "sliprates2", "sliprates3"}) {
    require_stored(file, file.variable(name));
    rates.emplace_back(file.variable(name));
  }
  require_host_memory(path, 16.0 * count * sizeof(double));
  const std::vector<Vec3> centres = read_vectors(file.variable("centres"));
  const std::array directions = {read_vectors(subfaults.member("tan1")),
                                 read_vectors(subfaults.member("tan2")),
                                 read_vectors(subfaults.member("normal"))};
  const auto column = [&](const char* name) { return subfaults.member(name).read<double>(); };
  const std::array scalars = {column("area"), column("mu"), column("tinit"), column("timestep")};
  const auto offsets = file.variable("sroffsets").read<std::int64_t>();

  for (std::size_t i = 0; i < count; ++i) {
    const Subfault subfault{std::int64_t(i + 1), centres[i],    directions[2][i], scalars[0][i],
                            scalars[1][i],       scalars[2][i], scalars[3][i]};
    for (int c = 0; c < 3; ++c) {
      const std::int64_t begin = offsets[3 * i + c];
      const std::int64_t end = offsets[3 * i + 3 + c];
      if (begin < 0 || end < begin || end > static_cast<std::int64_t>(rates[c].size())) {
        throw InputError("{}, point {}: its offsets lie outside the slip rates", path, i + 1);
      }
      add_slip(subfault, directions[c][i], rates[c].run(begin, end), std::nullopt, sources);
    }
    source.between_points();
  }
  return {};
}

}  // namespace seiche::earth::detail
