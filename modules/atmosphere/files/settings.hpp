// The run file of seiche-atmos as plain values.
#pragma once

#include <filesystem>
#include <variant>

#include "core/base/run_file.hpp"
#include "core/base/selection.hpp"
#include "core/checkpoint/checkpoints.hpp"
#include "modules/atmosphere/files/terrain_file.hpp"
#include "modules/atmosphere/method/cases.hpp"

namespace seiche::atmosphere {

/// Intervals are in steps; zero means never.
struct Schedule {
  double dt = 0;  ///< s
  std::int64_t steps = 0;
  std::int64_t output_interval = 0;
};

/// What the run file says of the base state.
struct BaseStateSource {
  UniformStability stability;
  std::array<double, 2> wind{};
  /// The numbers of a sounding's file, which replace those above.
  std::vector<double> measured;
  /// The file's first height, if no cell may lie below it, and the file's name.
  std::optional<double> bottom;
  std::filesystem::path file;
};

struct Settings {
  std::variant<AirSetup, WaterSetup> model;
  std::string start;  ///< A case, or "file"
  std::filesystem::path file;
  Selection selection;
  Offset points;
  Spacing<double> spacing{};
  BaseStateSource base_state;
  std::optional<TerrainFile> terrain;
  Schedule schedule;
  bool single_precision = false;
  CheckpointOptions checkpoints;

  StructuredGrid grid() const {
    const auto* const air = std::get_if<AirSetup>(&model);
    return air != nullptr ? air->dynamics.grid() : StructuredGrid{points, true, true};
  }
  /// In m.
  Position extent() const {
    return {points.i * spacing.x, points.j * spacing.y, points.k * spacing.z};
  }
};

/// Release 0.1 took nothing of the base state, and no water, from a state file.
Settings read_settings(const Section& root, bool as_release_0_1 = false);

namespace detail {

/// The first `count` items of `fallback` are replaced if the key is there.
Position read_position(const Section& section, std::string_view key, std::size_t count,
                       Position fallback);
Shape read_shape(const Section& section, std::string_view amplitude, std::size_t axes,
                 const Shape& fallback);
/// After the grid and the start.
void read_air(const Section& root, bool as_release_0_1, Settings& settings);

}  // namespace detail
}  // namespace seiche::atmosphere
