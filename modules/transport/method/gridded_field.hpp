// Checked access to the gridded fields of a Problem.
#pragma once

#include <string>
#include <vector>

#include "core/checkpoint/checksum.hpp"
#include "core/grid/grid.hpp"
#include "modules/transport/method/input_records.hpp"
#include "modules/transport/method/region.hpp"
#include "modules/transport/problem.hpp"

namespace seiche::transport {

/// Throws an InputError that begins with `where` unless the grid is on the globe, in order, and
/// small enough to read.
void check_grid(const LonLatGrid& grid, const std::string& where);
void check_levels(const std::vector<Hybrid>& levels, const std::string& where);

/// The values that a field may have.
struct ValueRule {
  double least = std::numeric_limits<double>::lowest();
  double most = std::numeric_limits<double>::max();
  /// Says what is wrong with a value beyond them.
  std::function<std::string(double value)> fault = {};
  /// Is given what `read` has returned, if any of it is amiss, and may fill gaps there.
  std::function<void(int record, IndexRange levels, IndexRange rows, std::vector<double>& values)>
      fill = {};

  bool allows(double value) const { return value >= least && value <= most; }
};

/// Throws InputError unless the field is fit to read. From then on its `read` does so too, naming
/// the place, if a value is missing or breaks the rule. A field that has no `where` gets `name`.
void check_field(GriddedField& field, const std::string& name, const Clock& clock,
                 const ValueRule& rule = {});

/// Reads all of a record.
RecordSummary summarize(const GriddedField& field, int record);

/// What the grid covers. One that goes round the globe also covers a pole within a row of it.
Region region_of(const LonLatGrid& grid);
Region region_of(const Winds& winds);

/// Throws InputError unless the field covers the region, to within a row or column of its own.
void require_cover(const GriddedField& field, const Region& region);

/// Bilinear interpolation on a grid, beyond whose edges their values hold.
class GridLocator {
 public:
  explicit GridLocator(const LonLatGrid& axes);

  const Grid& grid() const { return grid_; }
  WeightedColumns around(const LonLat& place) const;

 private:
  Grid grid_;
  Region points_;  // that they span
};

/// To the precision of coordinates that were stored as floats.
bool same_grid(const LonLatGrid& a, const LonLatGrid& b);

Checksum checksum_of(const LonLatGrid& grid);

/// The rows that are needed between two latitudes in radians, with one to spare on each side.
IndexRange rows_between(const LonLatGrid& grid, double south, double north);

/// Runs of levels that together are all, each small enough to read at once. None is longer than the
/// first. A compressed chunk that two runs share is unpacked twice, so they are long.
std::vector<IndexRange> level_batches(const LonLatGrid& grid, IndexRange rows);

/// How many of its records to read side by side, as far as the host's threads and memory go.
int records_to_read_at_once(const GriddedField& field);

/// The record that an initial field starts from; field.records() if there is none.
inline int initial_record(const GriddedField& field) {
  if (field.records() == 1) return 0;
  return static_cast<int>(std::ranges::find(field.times, 0.0) - field.times.begin());
}

}  // namespace seiche::transport
