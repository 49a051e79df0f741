#pragma once

#include <span>
#include <vector>

#include "modules/tomography/kernels/time_fields.hpp"

namespace seiche::tomography::detail {

/// From a station, by its place among the fields, to an event.
struct FieldPath {
  std::int32_t station;
  Place event;
};

std::vector<ArrivalTime> sample_paths(const FieldsView& fields,
                                      const std::vector<FieldPath>& paths);

/// The rows of some consecutive paths.
struct RowRun {
  std::vector<std::int64_t> starts{0};
  std::vector<std::int32_t> nodes;
  std::vector<float> values;
};

/// The rays' rows, in the order of the paths. `grid` is that of the fields.
std::vector<RowRun> trace_paths(const FieldsView& fields, const std::vector<FieldPath>& paths,
                                const NodeGrid& grid, const NodeGrid& inversion_grid,
                                RayMeasure measure);

}  // namespace seiche::tomography::detail
