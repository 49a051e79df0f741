// The one reader of gridded NetCDF variables.
//
//     const NcFile file = NcFile::open(path);
//     const GriddedVariable wind(file, "u", {.units = "m/s"});
//     const std::vector<double> rows = wind.read({.time = IndexRange{0, 1}, .y = my_rows});
#pragma once

#include <array>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "core/base/axis_roles.hpp"
#include "core/base/calendar.hpp"
#include "core/base/grid_axis.hpp"
#include "core/base/index.hpp"
#include "core/base/netcdf.hpp"
#include "core/base/time_coordinates.hpp"
#include "core/base/value_coding.hpp"

namespace seiche {

struct GriddedOptions {
  /// Convert values to these; a variable that names no units is taken to be in them.
  std::string units = {};
  /// Leave descending axes descending.
  bool keep_directions = false;
  /// Read this member of a compound variable.
  std::string member = {};
};

/// A box of a GriddedVariable, in the indices of its axes. What is left out is taken whole.
struct GridWindow {
  std::optional<IndexRange> time = {};
  std::optional<IndexRange> z = {};
  std::optional<IndexRange> y = {};
  std::optional<IndexRange> x = {};
  /// No window beside it is read next, so there is no point in caching its compressed chunks.
  bool alone = false;
};

/// A variable seen as (time, z, y, x), x fastest, with ascending axes, unpacked, and NaN where
/// values are missing, however the file stores it. An axis that it lacks has size 1. It is cheap
/// to make, reads only the window asked for, and must not outlive its file. All host threads share
/// the work on a large window, so ask for many levels at once.
class GriddedVariable {
 public:
  /// Throws InputError for dimensions, coordinates or units that cannot be understood.
  GriddedVariable(const NcFile& file, const std::string& name, const GriddedOptions& options = {});

  const NcVariable& variable() const { return variable_; }
  const GridAxis& axis(AxisRole role) const { return axes_.at(static_cast<int>(role)); }
  const GridAxis& x() const { return axis(AxisRole::x); }
  const GridAxis& y() const { return axis(AxisRole::y); }
  const GridAxis& z() const { return axis(AxisRole::z); }
  /// Values are seconds: since 1970 in the file's calendar if time_units() is dated, and as stored
  /// if there are no time_units(). A forecast has its valid times. A variable without this
  /// dimension gets its scalar time, or its file's only one.
  const GridAxis& time() const { return axis(AxisRole::time); }
  const std::optional<TimeUnits>& time_units() const { return time_units_; }
  const TimeCoordinates& time_coordinates() const { return time_coordinates_; }
  void require_one_time() const { seiche::require_one_time(variable_, roles_); }

  /// Whether x and y are longitude and latitude. A curvilinear grid's may be so in name only.
  bool geographic() const { return x().period > 0; }
  bool curvilinear() const { return !roles_.longitudes.empty(); }
  /// The paths of a curvilinear grid's 2-D coordinates, to be read as GriddedVariables in turn.
  const std::string& longitudes() const { return roles_.longitudes; }
  const std::string& latitudes() const { return roles_.latitudes; }
  /// In the file's order, for writing a variable of the same shape.
  const std::vector<DimensionRole>& dimensions() const { return roles_.dimensions; }

  /// Whether the file has our order and directions; and whether it also has the values as they are.
  bool is_in_our_order() const;
  bool is_plain() const { return is_in_our_order() && coding_.is_plain(); }

  std::size_t size(const GridWindow& window = {}) const;
  void read(std::span<double> values, const GridWindow& window = {}) const;
  std::vector<double> read(const GridWindow& window = {}) const;

  /// The inverse of read, for a file that is open to update. A NaN leaves what the file holds.
  /// `values` is used as scratch. Packing and the valid range are widened to hold them.
  void write(std::span<double> values, const GridWindow& window = {}) const;

 private:
  using Ranges = std::array<IndexRange, 4>;

  Ranges resolve(const GridWindow& window) const;
  Slab slab_of(const Ranges& ranges) const;
  /// Moves values between the file's order and ours.
  void reorder(const Ranges& ranges, std::span<double> values, bool to_file) const;

  /// Decoded, in the file's order, and summed along the dimensions from `first_dimension` on.
  void read_slab(Slab slab, std::span<double> values, bool alone,
                 std::size_t first_dimension = 0) const;

  std::filesystem::path path_;
  NcVariable variable_;
  mutable ValueCoding coding_;  // follows the file, when writing widens its packing
  AxisRoles roles_;
  TimeCoordinates time_coordinates_;
  std::array<GridAxis, 4> axes_;
  std::optional<TimeUnits> time_units_;
};

}  // namespace seiche
