#include <algorithm>

#include "core/base/gzip.hpp"
#include "core/base/table.hpp"
#include "modules/earth/files/columns.hpp"
#include "modules/earth/files/grid_frame.hpp"
#include "modules/earth/files/models.hpp"

namespace seiche::earth {
namespace detail {
namespace {

/// Sets the frame's x to degrees or metres if the headings tell.
std::vector<Vec3> read_xyz_rows(const std::filesystem::path& path, GridAxis& axis) {
  std::vector<Column> columns = place_columns({""});
  columns[x].required = columns[y].required = columns[z].required = true;
  columns[x].other_unit = "degrees_east";
  columns[y].other_unit = "degrees_north";
  columns[elevation].aliases.insert(columns[elevation].aliases.end(), {"topo", "topography", "h"});
  columns[depth].group = columns[z].group;
  const Table table(path, columns, Table::Header::optional);
  const int east = one_of(table, {x, longitude});
  const int north = one_of(table, {y, latitude});
  const int up = one_of(table, {z, elevation, depth});
  axis.units = table.heading_unit(east);
  if (east == longitude || table.in_other_unit(east)) axis.period = 360;
  std::vector<Vec3> rows(table.rows());
  for_each_item_on_host(rows.size(), [&](std::size_t row) {
    rows[row] = {table.number(row, east), table.number(row, north),
                 (up == depth ? -1 : 1) * table.number_or_nan(row, up)};
  });
  return rows;
}

/// Gaps in lists of heights are marked by -9999, -32768 and the like.
bool is_no_data(double height) { return height == -9999 || std::abs(height) > 3e4; }

}  // namespace

Terrain read_xyz(const std::filesystem::path& path) {
  GridFrame frame{path, {GridAxis{.name = "x"}, GridAxis{.name = "y"}}};
  const std::vector<Vec3> rows = read_xyz_rows(path, frame.axes[0]);
  for (const int a : {0, 1}) {
    std::vector<double>& values = frame.axes[a].values;
    for (const Vec3& row : rows) {
      if (values.empty() || values.back() != row[a]) values.push_back(row[a]);
    }
    std::ranges::sort(values);
    values.erase(std::unique(values.begin(), values.end()), values.end());
    frame.axes[a].size = values.size();
  }
  const std::size_t nx = frame.axes[0].size;
  const std::size_t ny = frame.axes[1].size;
  if (nx < 2 || ny < 2 || nx * ny > 3 * rows.size()) {
    throw InputError(
        "{0}: its {1} points do not lie in the rows and columns of a grid; GMT makes one: "
        "gmt surface {0} -Rxmin/xmax/ymin/ymax -Ispacing -Gheights.nc",
        path, rows.size());
  }
  if (frame.axes[0].units.empty()) frame.guess_degrees();
  const auto heights = std::make_shared<std::vector<double>>(nx * ny, std::nan(""));
  for (const Vec3& row : rows) {
    const auto index = [&](int a) -> std::size_t {
      return std::ranges::lower_bound(frame.axes[a].values, row[a]) - frame.axes[a].values.begin();
    };
    double& height = (*heights)[index(1) * nx + index(0)];
    if (!std::isnan(height) && height != row.z)
      throw InputError("{}: x = {:g}, y = {:g} has two heights; keep one", path, row.x, row.y);
    if (!is_no_data(row.z)) height = row.z;
  }
  return {frame, [heights, nx](const Trilinear::Window& box) {
            std::vector<double> values;
            for (GlobalIndex j = box[1].begin; j < box[1].end; ++j) {
              const double* const row = heights->data() + j * nx;
              values.insert(values.end(), row + box[0].begin, row + box[0].end);
            }
            return values;
          }};
}

}  // namespace detail

namespace {

GriddedVariable find_surface(const NcFile& file, const std::string& wanted) {
  std::vector<std::string> names;
  for (const NcVariable& variable : file.variables()) {
    if (variable.is_numeric() && variable.dimensions().size() >= 2 && !is_longitude(variable) &&
        !is_latitude(variable))
      names.push_back(variable.path());
  }
  const auto in_group = [](const std::string& path) { return path.starts_with('/'); };
  if (!std::ranges::all_of(names, in_group)) std::erase_if(names, in_group);
  if (!wanted.empty()) names = {wanted};
  if (names.size() == 1) return {file, names[0], {.units = "m"}};
  throw InputError("{}: name the heights with `variable`; the surfaces are: {}", file.path(),
                   join(names));
}

/// Nothing for NetCDF.
std::optional<detail::Terrain> open_terrain(const std::filesystem::path& path,
                                            const Projection& projection) {
  const std::string start = read_unpacked_start(path, 1024);
  if (start.starts_with("CDF") || start.find("\x89HDF") != std::string::npos ||
      matches(to_lower(path.extension().string()), ".nc .nc4")) {
    return std::nullopt;
  }
  if (matches(start.substr(0, 3), "II[*+]") || start.starts_with(std::string_view("MM\0", 3)))
    return detail::read_geotiff(path, projection);
  const bool binary = std::ranges::any_of(start, [](char c) { return c >= 0 && c < '\t'; });
  if (binary || matches(to_lower(path.extension().string()), ".hgt .bil .flt") ||
      matches(to_lower(start.substr(0, 5)), "ncols nrows dsaa* north")) {
    throw InputError(
        "{0}: heights are read from NetCDF, GeoTIFF, and rows of x, y and z in UTF-8; GDAL "
        "converts "
        "other grids: gdal_translate {0} heights.tif",
        path);
  }
  return detail::read_xyz(path);
}

std::vector<double> heights_at(const TopographyFile& topography, const std::vector<Vec3>& points,
                               const Projection& projection, ErrorTally& outside) {
  detail::GridCache& cache = *topography.cache;
  if (!cache.terrain && !cache.frame) cache.terrain = open_terrain(topography.file, projection);
  if (cache.terrain) {
    return cache.sample("",
                        cache.terrain->frame.locate(points, projection, topography.extend, outside),
                        cache.terrain->heights);
  }
  const NcFile file = NcFile::open(topography.file, topography.selection);
  const GriddedVariable field = find_surface(file, topography.variable);
  if (!cache.frame) cache.frame = detail::frame_of(file, field, projection);
  std::vector<double> heights =
      cache.sample("", cache.frame->locate(points, projection, topography.extend, outside),
                   detail::window_reader(field));
  if (to_lower(field.variable().text_attribute("positive").value_or("")) == "down") {
    for (double& height : heights) height = -height;
  }
  return heights;
}

}  // namespace

std::vector<double> sample_topography(const Communicator& comm, const TopographyFile& topography,
                                      const std::vector<Vec3>& points,
                                      const Projection& projection) {
  const auto hash = static_cast<std::int64_t>(std::hash<std::string_view>()(
      {reinterpret_cast<const char*>(points.data()), points.size() * sizeof(Vec3)}));
  const bool shared = comm.min(hash) == comm.max(hash);
  std::vector<double> heights;
  ErrorTally outside;
  ErrorTally missing;
  collectively(comm, [&] {
    if (shared && !comm.is_root()) return;
    heights = heights_at(topography, points, projection, outside);
    for (std::size_t i = 0; i < heights.size(); ++i) {
      if (std::isfinite(heights[i])) continue;
      missing.add(
          [&] { return formatted("{}: no height at {}", topography.file, to_string(points[i])); });
    }
  });
  outside.refuse(comm, "use a larger grid, or set outside = \"nearest\"");
  missing.refuse(comm, "fill the gaps in the grid, as gdal_fillnodata.py does");
  if (shared) comm.broadcast(heights);
  return heights;
}

}  // namespace seiche::earth
