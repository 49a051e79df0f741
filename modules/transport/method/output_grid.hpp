// The longitude-latitude grid of the maps.
#pragma once

#include "core/base/index.hpp"
#include "modules/transport/method/region.hpp"

namespace seiche::transport {

/// Some rows and columns of a global grid of square cells, whose row 0 begins at the south pole and
/// whose column 0 begins at longitude 0. Columns go on around the globe in both directions.
struct OutputGrid {
  OutputGrid() = default;
  /// The cells that meet the box.
  OutputGrid(int global_rows, const Region& box);

  GlobalIndex cells() const { return rows.size() * columns.size(); }
  /// Counts along the rows, from the south-west corner; -1 for a cell that is left out.
  GlobalIndex index(GlobalIndex row, GlobalIndex column) const;

  int latitudes = 0;  ///< the rows of the global grid
  IndexRange rows;
  IndexRange columns;
};

}  // namespace seiche::transport
