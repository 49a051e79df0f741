#include "modules/earth/files/grid_frame.hpp"

#include <algorithm>
#include <numeric>
#include <utility>

#include "core/base/text.hpp"
#include "modules/earth/files/models.hpp"

namespace seiche::earth::detail {
namespace {

/// The end of the axis that is nearer, and by how many of its cells the value lies beyond that.
std::pair<AxisPosition, double> nearest_end(const GridAxis& axis, double value) {
  const double half = (axis.values.back() - axis.values[0]) / 2;
  double offset = value - axis.values[0] - half;
  if (axis.period > 0) offset = std::remainder(offset, axis.period);
  const std::size_t end = offset < 0 ? 0 : axis.size - 1;
  return {{end, end, 0},
          (std::abs(offset) - half) * static_cast<double>(axis.size - 1) / (2 * half)};
}

/// The fractional indices of a point among curved rows, by Newton's method on the bilinear map of
/// the nearest cell.
Vec3 indices_among(const GridFrame& frame, Vec3 point) {
  const auto nx = static_cast<double>(frame.axes[0].size);
  const auto ny = static_cast<double>(frame.axes[1].size);
  Vec3 at{(nx - 1) / 2, (ny - 1) / 2, point.z};
  point.z = 0;
  for (int iteration = 0; iteration < 50; ++iteration) {
    const double i = std::clamp(std::floor(at.x), 0.0, nx - 2);
    const double j = std::clamp(std::floor(at.y), 0.0, ny - 2);
    const Vec3* const low = &frame.nodes[static_cast<std::size_t>(j * nx + i)];
    const Vec3* const high = low + frame.axes[0].size;
    const double s = std::clamp(at.x - i, 0.0, 1.0);
    const double t = std::clamp(at.y - j, 0.0, 1.0);
    const Vec3 along = (1 - t) * (low[1] - low[0]) + t * (high[1] - high[0]);
    const Vec3 across = (1 - s) * (high[0] - low[0]) + s * (high[1] - low[1]);
    const Vec3 miss = point - (low[0] + s * (low[1] - low[0]) + t * across);
    const double area = cross(along, across).z;
    const Vec3 next{i + s + cross(miss, across).z / area, j + t + cross(along, miss).z / area,
                    at.z};
    if (!std::isfinite(next.x + next.y)) break;
    if (norm(next - std::exchange(at, next)) < 1e-7) return at;
  }
  return {-1, -1, at.z};
}

/// Places the nodes by their 2-D longitudes and latitudes, unless x and y say the same.
void follow_curves(const NcFile& file, const GriddedVariable& field, const Projection& projection,
                   GridFrame& frame) {
  auto& [x, y, z] = frame.axes;
  const bool has_axes = !x.values.empty() && !y.values.empty();
  if (has_axes && !projection.present()) return;
  const std::vector<double> longitudes = GriddedVariable(file, field.longitudes()).read();
  const std::vector<double> latitudes = GriddedVariable(file, field.latitudes()).read();
  if (x.size < 2 || y.size < 2 || longitudes.size() != x.size * y.size ||
      latitudes.size() != longitudes.size())
    throw InputError("{}: expected a longitude and a latitude for each of 2 by 2 columns or more",
                     frame.where);
  bool agree = has_axes;
  for (std::size_t n = 0; n < longitudes.size(); ++n) {
    const Vec3 node =
        frame.nodes.emplace_back(projection.to_map({longitudes[n], latitudes[n]}, 0, frame.where));
    agree = agree && std::hypot(node.x - x.values[n % x.size], node.y - y.values[n / x.size]) <
                         0.02 * (x.values[1] - x.values[0]);
  }
  if (agree) return frame.nodes.clear();
  for (GridAxis* axis : {&x, &y}) {
    *axis = {.name = "the index along " + axis->name,
             .size = axis->size,
             .values = std::vector<double>(axis->size)};
    std::iota(axis->values.begin(), axis->values.end(), 0);
  }
}

/// The map that CF's grid_mapping names, as GDAL and rioxarray write it.
Projection map_of(const NcVariable& variable) {
  const auto name = variable.text_attribute("grid_mapping");
  const auto mapping = name ? variable.find_related(*name) : std::nullopt;
  if (!mapping) return {};
  for (const char* key : {"crs_wkt", "spatial_ref", "epsg_code"}) {
    if (const auto text = mapping->text_attribute(key)) {
      if (const auto map = Projection::from_definition(*text)) return *map;
    }
  }
  return {};
}

}  // namespace

void GridFrame::guess_degrees() {
  const std::vector<double>& x = axes[0].values;
  const std::vector<double>& y = axes[1].values;
  if (x.size() < 2 || y.size() < 2 || x[0] < -360 || x.back() > 360 || y[0] < -90 || y.back() > 90)
    return;
  const bool around_zero = x[0] <= 0 && x.back() >= 0 && y[0] <= 0 && y.back() >= 0;
  const bool global = x.back() - x[0] > 350 && y.back() - y[0] > 170;
  if (global || (x[1] - x[0] <= 0.5 && !around_zero)) axes[0].period = 360;
}

Trilinear GridFrame::locate(const std::vector<Vec3>& points, const Projection& projection,
                            bool extend, ErrorTally& outside) const {
  std::vector<Vec3> on_axes = points;
  if (axes[0].period > 0) {
    projection.to_degrees(on_axes, where);
  } else if (map.present() && projection.present()) {
    projection.to_other_map(on_axes, map, where);
  }
  auto places = large_vector<Trilinear::Place>("the grid's samples", points.size());
  outside = ErrorTally::among(points.size(), [&](std::size_t i, ErrorTally& errors) {
    Vec3 at = nodes.empty() ? on_axes[i] : indices_among(*this, on_axes[i]);
    if (axes[2].positive_down) at.z = -at.z;
    bool reported = extend;
    for (int a = 0; a < 3; ++a) {
      if (const auto found = axes[a].present() ? axes[a].locate(at[a]) : AxisPosition{}) {
        places[i][a] = *found;
        continue;
      }
      const auto [end, cells] = nearest_end(axes[a], at[a]);
      places[i][a] = end;
      if ((pixels && cells < 0.501) || std::exchange(reported, true)) continue;
      errors.add([&] {
        return formatted("{}: the point {} has {} = {:g}, outside {:g} to {:g}", where,
                         to_string(points[i]), axes[a].name, at[a], axes[a].values[0],
                         axes[a].values.back());
      });
    }
  });
  return {{axes[0].size, axes[1].size, axes[2].size}, std::move(places)};
}

GridFrame frame_of(const NcFile& file, const GriddedVariable& field, const Projection& projection) {
  field.require_one_time();
  GridFrame frame{field.variable().where(), {field.x(), field.y(), field.z()}};
  auto& axes = frame.axes;
  if (!field.curvilinear() && to_lower(axes[0].units).starts_with("deg")) axes[0].period = 360;
  if (!field.curvilinear() && axes[0].units.empty() && projection.present()) frame.guess_degrees();
  for (int a = 0; a < 3; ++a) {
    if (!axes[a].present()) continue;
    if (a < 2 && field.curvilinear() && !find_conversion(axes[a].units, "m")) {
      axes[a].values.clear();
    } else if (axes[a].values.empty()) {
      throw InputError("{}: the dimension '{}' has no coordinates; add them", frame.where,
                       axes[a].name);
    } else if (a == 2 || axes[0].period == 0) {
      axes[a].values = axes[a].values_in("m", frame.where);
    }
  }
  if (field.curvilinear()) {
    follow_curves(file, field, projection, frame);
  } else if (axes[0].period == 0 && projection.present()) {
    frame.map = map_of(field.variable());
    // PROJ gives a map's own unit, which may be feet.
    if (frame.map.present()) axes = {field.x(), field.y(), axes[2]};
    if (frame.map.present() &&
        find_conversion(axes[0].units, "km").value_or(UnitConversion{0}).scale == 1) {
      for (const int a : {0, 1}) axes[a].values = axes[a].values_in("m", frame.where);
    }
  }
  return frame;
}

WindowReader window_reader(const GriddedVariable& field) {
  return [field](const Trilinear::Window& box) {
    return field.read({.z = box[2], .y = box[1], .x = box[0]});
  };
}

std::vector<double> GridCache::sample(const std::string& name, const Trilinear& at,
                                      const WindowReader& read) {
  constexpr double most_values_kept = 8e6;
  if (at.empty()) return {};
  auto& [kept, values] = windows[name];
  Trilinear::Window both = at.window();
  bool enough = !values.empty();
  double size = 1;
  for (int a = 0; a < 3; ++a) {
    if (!values.empty())
      both[a] = {std::min(both[a].begin, kept[a].begin), std::max(both[a].end, kept[a].end)};
    enough = enough && both[a].size() == kept[a].size();
    size *= static_cast<double>(both[a].size());
  }
  if (size > most_values_kept) return at(at.window(), read(at.window()));
  if (!enough) {
    values = read(both);
    kept = both;
  }
  return at(kept, values);
}

std::shared_ptr<GridCache> make_grid_cache() { return std::make_shared<GridCache>(); }

}  // namespace seiche::earth::detail
