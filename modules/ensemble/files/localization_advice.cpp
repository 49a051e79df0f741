#include "modules/ensemble/files/localization_advice.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <set>
#include <string>
#include <utility>

#include "core/base/earth.hpp"
#include "core/base/error.hpp"
#include "modules/ensemble/method/screening.hpp"

namespace seiche::ensemble {
namespace {

constexpr std::size_t most_for_each_member = 10;

/// The median, over up to a hundred of the points, of the distance to the nth nearest of the rest.
double reach(const std::vector<Vec3>& points, std::size_t nth, const DistanceMetric& metric) {
  const auto nth_least = [](std::vector<double>& values, std::size_t n) {
    const auto place = values.begin() + static_cast<std::ptrdiff_t>(std::min(n, values.size() - 1));
    std::ranges::nth_element(values, place);
    return *place;
  };
  std::vector<double> reaches;
  std::vector<double> distances(points.size());
  for (std::size_t i = 0; i < points.size(); i += points.size() / 100 + 1) {
    std::ranges::transform(points, distances.begin(),
                           [&](const Vec3& other) { return metric.chord(points[i], other); });
    reaches.push_back(nth_least(distances, nth));
  }
  return nth_least(reaches, reaches.size() / 2);
}

/// Within it lie about as many observed places as there are members; but it spans a few cells, and
/// the taper ends within the grid. In the units of DistanceMetric.
double suggest_half_width(const Layout& layout, const std::set<std::pair<double, double>>& places) {
  const Grid& grid = layout.grids[0];
  std::vector<Vec3> observed;
  observed.reserve(places.size());
  for (const auto& [x, y] : places) observed.push_back(to_point(grid.geometry(), x, y));
  std::vector<Vec3> columns;
  for (std::size_t column = 0; column < grid.columns(); ++column) {
    if (!std::isnan(grid.x(column) + grid.y(column))) columns.push_back(grid.point(column));
  }
  const DistanceMetric metric = layout.metric();
  const double widest = reach(columns, columns.size(), metric) / 4;
  return std::max(std::min(reach(observed, layout.members, metric), widest),
                  2 * reach(columns, 2, metric));
}

}  // namespace

void require_localization(const Section& root, const Layout& layout,
                          const observations::ObservationSet& set, const FilterOptions& options) {
  const std::size_t most = most_for_each_member * layout.members;
  const auto is_localized = [](const TypeOptions& type) {
    return std::min(type.localization.half_width, type.localization.vertical_half_width) <
           unlimited;
  };
  const Communicator comm = set.ranks();
  if (comm.sum(set.list.size()) <= most || layout.grids[0].columns() == 1 ||
      root.kind("localization") == Section::Kind::flag ||
      !root.section("localization").keys().empty() ||
      std::ranges::any_of(options.types, is_localized)) {
    return;
  }
  const Screening screening(layout, set, options);
  screening.pipeline().require_some();
  const std::vector<observations::Outcome>& outcomes = screening.pipeline().outcomes();
  std::vector<std::array<double, 2>> assimilated;
  for (std::size_t i = 0; i < outcomes.size(); ++i) {
    if (outcomes[i] == observations::Outcome::assimilated)
      assimilated.push_back({set.list[i].place.x, set.list[i].place.y});
  }
  const std::size_t used = comm.sum(assimilated.size());
  if (used <= most) return;
  std::set<std::pair<double, double>> places;
  for (const auto& [x, y] : comm.gather(assimilated)) places.emplace(x, y);
  const Geometry geometry = layout.geometry();
  const double unit =
      geometry == Geometry::ring ? 1 : (geometry == Geometry::sphere ? earth_radius : 1) / 1000;
  const double half_width =
      comm.max(comm.is_root() ? unit * suggest_half_width(layout, places) : 0);
  const double rounded = std::stod(formatted("{:.2g}", half_width));
  throw InputError(
      "{}: without localization, {} observations would collapse the spread of {} members; start "
      "from localization.{} = {}, or write localization = false to go without",
      root.where(), used, layout.members,
      geometry == Geometry::ring ? "half_width" : "half_width_km", rounded);
}

}  // namespace seiche::ensemble
