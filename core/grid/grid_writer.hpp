// The one way in which values that are spread over the ranks reach a NetCDF file.
//
//     ResultFile file(context, "result.nc", "A title", [&](const NcFile& created) {
//       define_axis(created, "longitude", cf::longitude, longitudes);
//       created.add_variable("height", NcType::float64, {"longitude"});
//     });
//     GridWriter(comm, {my_columns}).write(file.variable("height"), my_heights);
//     file.publish();
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "core/base/index.hpp"
#include "core/base/netcdf.hpp"
#include "core/grid/cf_axes.hpp"
#include "core/parallel/context.hpp"

namespace seiche {

class BackgroundWriter;

/// A NetCDF result that all ranks fill through GridWriters. The root alone holds it open.
class ResultFile {
 public:
  /// Collective. `define` runs on the root: it adds all variables, and writes the small ones.
  ResultFile(Context& context, std::string name, const std::string& title,
             const std::function<void(const NcFile&)>& define);

  /// Both are empty but on the root.
  const std::optional<NcFile>& file() const { return file_; }
  std::optional<NcVariable> variable(const std::string& name) const;

  /// Collective.
  void publish();
  /// Hands the file to the thread that is still writing it.
  void publish(BackgroundWriter& background, Publication when) &&;

 private:
  Context& context_;
  std::string name_;
  std::optional<NcFile> file_;
};

/// Sees a variable as ([record,] [level,] point), where the points are its last dimensions, counted
/// in the file's order. Each point belongs to one rank. All calls are collective.
///
/// The values are sorted into long runs, which many ranks write at once (parallel/shared_file.hpp).
/// Only variables that are small, or in chunks, or that need converting pass through the root, a
/// few million values at a time. A new NetCDF-4 variable should `skip_fill`.
class GridWriter {
 public:
  /// This rank's values of some levels, as (level, own point).
  template <class T>
  using Source = std::function<std::vector<T>(IndexRange levels)>;

  /// `own` has this rank's points, in the order of its values. With `background`, what the root
  /// writes alone is written on that thread, and faults show at its next wait().
  GridWriter(const Communicator& comm, const std::vector<IndexRange>& own,
             BackgroundWriter* background = nullptr);

  /// `Variable` is NcVariable, for floats, doubles, 64-bit integers or characters; or
  /// GriddedVariable, for doubles, whose order (time, z, y, x) then stands for the file's.
  template <class T, class Variable>
  void write(const std::optional<Variable>& variable, GlobalIndex levels, const Source<T>& source,
             std::size_t record = 0) const;

  /// For a variable without levels.
  template <class T>
  void write(const std::optional<NcVariable>& variable, std::vector<T> values,
             std::size_t record = 0) const {
    write<T>(
        variable, 1, [&](IndexRange) { return std::move(values); }, record);
  }

  /// Fills `whole`, on the root, for one that must be written at once.
  void collect(GlobalIndex levels, const Source<double>& source, std::span<double> whole) const;

 private:
  struct Run {
    IndexRange points;
    GlobalIndex offset;  // among this rank's values of a level
  };

  /// The levels that make about a million values for each of so many ranks.
  GlobalIndex levels_at_once(int ranks) const;
  template <class T>
  std::vector<T> values_of(const Source<T>& source, IndexRange levels) const;
  /// Sorts `values`, of some levels, by their places among all points of those levels. `places` are
  /// cut into so many even shares. Returns this rank's share, if it has one.
  template <class T>
  std::vector<T> sort_into_shares(const std::vector<T>& values, IndexRange places,
                                  int shares) const;
  /// Returns false if the root must write it.
  template <class T, class Variable>
  bool write_together(const std::optional<Variable>& variable, GlobalIndex levels,
                      const Source<T>& source, std::size_t record) const;

  Communicator comm_;
  BackgroundWriter* background_;
  std::vector<Run> runs_;  // ascending
  GlobalIndex own_points_ = 0;
  GlobalIndex points_ = 0;
};

}  // namespace seiche
