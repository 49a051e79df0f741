// The readers of catalogues and rupture models. Each adds its file's points to the last origin,
// with times that count from the file's own origin time, and heights that count from its own datum.
#pragma once

#include <filesystem>
#include <functional>

#include "modules/earth/files/settings.hpp"

namespace seiche::earth::detail {

inline constexpr std::uint64_t max_catalogue_bytes = std::uint64_t{1} << 30;

/// For reading a catalogue's earthquakes one after another.
struct CatalogueCursor {
  std::filesystem::path path;
  std::size_t number = 0;
  /// Its reader tells.
  std::size_t count = 1;
};

struct SourceFile {
  std::filesystem::path path;
  /// Its [[source]], for the settings that only some formats have.
  const Section& section;
  Region& region;
  /// A reader of many sampled pulses, which the run file cannot replace, calls it between points.
  std::function<void()> between_points;
  CatalogueCursor* cursor = nullptr;
};

/// What a file says beside its points.
struct SourceFacts {
  /// If the format dates its earthquakes.
  std::optional<Event> event = {};
  /// If the run file may replace the pulses. One without width has to be replaced.
  std::optional<PulseUse> use = {};
  /// Whether the format counts depths from the top of the mesh.
  bool from_surface = false;
};

/// Tells the format by the file's first bytes, unless `format` is set.
SourceFacts read_source_file(const Section& section, Region& region, Sources& sources,
                             const std::function<void()>& between_points,
                             CatalogueCursor* cursor = nullptr);

SourceFacts read_cmtsolution(const SourceFile& source, Sources& sources);
SourceFacts read_forcesolution(const SourceFile& source, Sources& sources);
SourceFacts read_ndk(const SourceFile& source, Sources& sources);
SourceFacts read_quakeml(const SourceFile& source, Sources& sources);
SourceFacts read_srf(const SourceFile& source, Sources& sources);
SourceFacts read_nrf(const SourceFile& source, Sources& sources);
SourceFacts read_usgs_param(const SourceFile& source, Sources& sources);
SourceFacts read_fsp(const SourceFile& source, Sources& sources);

inline constexpr double newton_metres_a_dyne_cm = 1e-7;

/// A point source as catalogues give it.
struct Centroid {
  Vec3 position;
  /// In N m: rr, tt, pp, rt, rp, tp.
  std::array<double, 6> components = {};
  /// Seconds after the origin time.
  double delay = 0;
  double half_duration = 0;

  /// SPECFEM's Gaussian, which mimics a triangle of this half duration.
  Pulse pulse() const {
    return unit_gaussian(std::max(half_duration, 0.0) / (1.628 * std::sqrt(2.0)), delay);
  }
  PointSource on_map(const Projection& projection, const std::string& where) const {
    return {position, pulse(), from_spherical(components, projection.compass_at(position, where))};
  }
};

/// The first six numbers in a line that make a date and a time, whatever surrounds them.
std::optional<DateTime> find_origin_time(std::string_view line);

/// The one of a file's earthquakes whose name the setting `event` is, or is part of. Without that
/// setting, or a cursor, there must be only one.
std::size_t choose_event(const SourceFile& source, const std::vector<std::string>& names);

/// Throws InputError, which begins with `where`, unless the text is a finite number.
double finite_number(std::string_view text, const std::string& where);

/// From one section with the keys of a [[source]]: each earthquake of each file that it names.
std::vector<Sources> read_catalogue(const Section& section, Region& region);

}  // namespace seiche::earth::detail
