// Over terrain, the error of the pressure gradient grows with the curvature of the air's departure
// from the base state. Air at rest therefore needs a base state that follows an inversion or a
// tropopause more closely than one column's levels do, and the cells of all columns, sorted by
// height, give that. But where the air varies along x or y, those cells zigzag, and a base state
// that followed them would swallow real buoyancy. Each layer takes the one or the other.

#include "modules/atmosphere/method/base_state.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <span>

namespace seiche::atmosphere {
namespace {

/// The weight of 3 mm of air, and about what single precision leaves in the Exner pressure.
constexpr double negligible_exner = 1e-7;

struct Cell {
  double height, value;
};
using Cells = std::span<const Cell>;

double mean(std::vector<double>& values) {
  return std::accumulate(values.begin(), values.end(), 0.0) / static_cast<double>(values.size());
}

double median(std::vector<double>& values) {
  const auto middle = values.begin() + std::ssize(values) / 2;
  std::ranges::nth_element(values, middle);
  return *middle;
}

/// Whether no step from cell to cell is steeper than a sounding's can be, beyond single precision's
/// rounding. `fall` and `rise` are per metre.
bool could_be_profile(Cells cells, double fall, double rise) {
  const auto too_steep = [&](Cell below, Cell above) {
    const double step = above.value - below.value;
    const double rounding = 1e-6 * std::abs(below.value) + 1e-9;
    return std::abs(step) > (step < 0 ? fall : rise) * (above.height - below.height) + rounding;
  };
  return std::ranges::adjacent_find(cells, too_steep) == cells.end();
}

/// The root mean square of the values' distances from their straight line.
double scatter(Cells cells) {
  const auto count = static_cast<double>(cells.size());
  Cell centre{0, 0};
  for (const Cell& cell : cells) {
    centre = {centre.height + cell.height / count, centre.value + cell.value / count};
  }
  double zz = 0, zq = 0, qq = 0;
  for (const Cell& cell : cells) {
    const double z = cell.height - centre.height, q = cell.value - centre.value;
    zz += z * z;
    zq += z * q;
    qq += q * q;
  }
  return std::sqrt(std::max(qq - zq * zq / zz, 0.0) / count);
}

/// A quantity's cells, sorted by height into the layers of the lowest column.
class Layers {
 public:
  Layers(const Columns& columns, double (*average)(std::vector<double>&)) {
    for (const HeightProfile& column : columns) {
      for (std::size_t k = 0; k < column.heights.size(); ++k)
        cells_.push_back({column.heights[k], column.values[k]});
    }
    std::ranges::stable_sort(cells_, {}, &Cell::height);
    const auto ground = [](const HeightProfile& column) { return column.heights.front(); };
    const std::vector<double>& levels = std::ranges::min_element(columns, {}, ground)->heights;
    thickness_ = levels[1] - levels[0];
    for (const double z : levels) {
      std::vector<double> values;
      for (const HeightProfile& column : columns) {
        if (z >= ground(column) - 1e-6) values.push_back(column(z));
      }
      averages_.add(z, average(values));
      starts_.push_back(std::ranges::lower_bound(cells_, z - thickness_ / 2, {}, &Cell::height) -
                        cells_.begin());
    }
    starts_.push_back(std::ssize(cells_));
  }

  int count() const { return static_cast<int>(averages_.heights.size()); }
  /// Of a layer and its two neighbours.
  Cells around(int layer) const { return cells(layer - 1, layer + 2); }

  /// Through the cells of the layers that are `detailed`, and the averages of the others.
  HeightProfile profile(const std::vector<bool>& detailed) const {
    HeightProfile result;
    const auto add = [&](double height, double value) {
      if (result.heights.empty() || height > result.heights.back() + thickness_ / 1024)
        result.add(height, value);
    };
    for (int layer = 0; layer < count(); ++layer) {
      if (!detailed[layer]) {
        add(averages_.heights[layer], averages_.values[layer]);
        continue;
      }
      for (const Cell& cell : cells(layer, layer + 1)) add(cell.height, cell.value);
    }
    // Over high ground, the last level lies above that of the lowest column.
    const double top = cells_.back().height;
    const double slope = (averages_.values.back() - averages_.values[count() - 2]) / thickness_;
    const double beyond = averages_.values.back() + slope * (top - averages_.heights.back());
    const double last = detailed.back() ? cells_.back().value : beyond;
    if (top > result.heights.back()) result.add(top, last);
    return result;
  }

 private:
  Cells cells(int first, int end) const {
    return {cells_.begin() + starts_[std::max(first, 0)],
            cells_.begin() + starts_[std::min(end, count())]};
  }

  std::vector<Cell> cells_;
  std::vector<std::ptrdiff_t> starts_;
  HeightProfile averages_;  // over the columns, at the middle of each layer
  double thickness_;
};

/// What the columns' Exner pressure has beyond the sounding's.
Layers excess_over(const Sounding& sounding, Columns pressure) {
  for (HeightProfile& column : pressure) {
    for (std::size_t k = 0; k < column.heights.size(); ++k)
      column.values[k] = exner_of(column.values[k]) - sounding.exner(column.heights[k]);
  }
  return {pressure, median};
}

/// Whether the state's maker could have caused this step of the excess: by other constants, which
/// change the air's weight by up to 0.3%, or by what theta does between the two heights.
bool is_tolerable(Cell below, Cell above, const Sounding& sounding) {
  const double weight = sounding.exner(below.height) - sounding.exner(above.height);
  const double warming = sounding.theta(above.height) / sounding.theta(below.height) - 1;
  return std::abs(above.value - below.value) <=
         weight * (0.003 + std::abs(warming) / 2) + 3 * negligible_exner;
}

bool is_balanced(Cells excess, const Sounding& sounding) {
  const auto jumps = [&](Cell below, Cell above) { return !is_tolerable(below, above, sounding); };
  return std::ranges::adjacent_find(excess, jumps) == excess.end();
}

HeightProfile tolerable_part(const HeightProfile& excess, const Sounding& sounding) {
  HeightProfile kept = excess;
  for (std::size_t n = 1; n < excess.heights.size(); ++n) {
    const Cell below{excess.heights[n - 1], excess.values[n - 1]};
    const Cell above{excess.heights[n], excess.values[n]};
    kept.values[n] =
        kept.values[n - 1] + (is_tolerable(below, above, sounding) ? above.value - below.value : 0);
  }
  return kept;
}

}  // namespace

Sounding fit_sounding(const Columns& theta, const Columns& vapour, const Columns& pressure) {
  const Layers warmth(theta, median);
  const Layers moisture(vapour, median);
  const auto sounding_with = [&](const std::vector<bool>& detailed) {
    return Sounding(warmth.profile(detailed), moisture.profile(detailed), pressure[0].heights[0],
                    pressure[0].values[0]);
  };

  std::vector<bool> detailed(warmth.count(), false);
  const Layers plain_excess = excess_over(sounding_with(detailed), pressure);
  for (int n = 0; n < warmth.count(); ++n) {
    detailed[n] = could_be_profile(warmth.around(n), 0.03, 1) &&
                  could_be_profile(moisture.around(n), 5e-4, 2e-4);
  }
  const Sounding candidate = sounding_with(detailed);
  const Layers excess = excess_over(candidate, pressure);
  for (int n = 0; n < warmth.count(); ++n) {
    // A bubble over a round hill is a function of the height too, but the pressure lacks it.
    const bool belied =
        scatter(excess.around(n)) > std::max(8 * scatter(plain_excess.around(n)), negligible_exner);
    detailed[n] = detailed[n] && !belied && is_balanced(excess.around(n), candidate);
  }

  Sounding sounding = sounding_with(detailed);
  sounding.add_to_exner(
      tolerable_part(excess_over(sounding, pressure).profile(detailed), sounding));
  return sounding;
}

HeightProfile fit_wind(const Columns& wind) {
  const Layers layers(wind, mean);
  std::vector<bool> detailed(layers.count());
  for (int n = 0; n < layers.count(); ++n) {
    detailed[n] = could_be_profile(layers.around(n), 0.05, 0.05);
  }
  return layers.profile(detailed);
}

}  // namespace seiche::atmosphere
