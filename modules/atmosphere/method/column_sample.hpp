// Some columns of a grid, which every rank gets whole.
#pragma once

#include <functional>
#include <vector>

#include "modules/atmosphere/method/base_state.hpp"
#include "modules/stencil/domain.hpp"

namespace seiche::atmosphere {

/// All columns of a small grid; of a large one, an even spread of 260,000 cells and the columns on
/// the lowest and the highest ground. The choice does not depend on the ranks. All calls are
/// collective.
class ColumnSample {
 public:
  /// `height` is that of a global point of this rank's block.
  using Heights = std::function<double(Offset)>;

  ColumnSample(stencil::Domain domain, const Heights& height);

  Columns of(const stencil::Field<>& field) const;

 private:
  /// `value` is asked for the global points of this rank's columns.
  std::vector<double> gather(const std::function<double(Offset)>& value) const;

  stencil::Domain domain_;
  std::vector<GlobalIndex> ids_;
  std::vector<double> heights_;
};

}  // namespace seiche::atmosphere
