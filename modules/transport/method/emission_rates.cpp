#include "modules/transport/method/emission_rates.hpp"

#include <algorithm>
#include <cmath>

#include "core/base/host_threads.hpp"
#include "modules/transport/method/gridded_field.hpp"

namespace seiche::transport {
namespace {

/// The edges of the cells around the values of an axis, in radians.
std::vector<double> cell_edges(const std::vector<double>& centres, double least, double most) {
  std::vector<double> edges{1.5 * centres[0] - 0.5 * centres[1]};
  for (std::size_t i = 1; i < centres.size(); ++i)
    edges.push_back((centres[i - 1] + centres[i]) / 2);
  edges.push_back(2 * centres.back() - edges.back());
  for (double& edge : edges) edge = std::clamp(edge, least, most) * degree;
  return edges;
}

/// A last column that repeats the first gets no width.
std::vector<double> column_edges(const LonLatGrid& grid) {
  const double west = 1.5 * grid.lon[0] - 0.5 * grid.lon[1];
  return cell_edges(grid.lon, west, west + 360);
}

/// Per radian of longitude, in m².
double band_area(double south, double north) {
  return earth_radius * earth_radius * (std::sin(north) - std::sin(south));
}

/// Of one row of cells between two latitudes. A node may appear more than once.
NodeRates row_rates(const CubedSphere& sphere, const Subdomain& subdomain, double south,
                    double north, const std::vector<double>& lons, const double* fluxes) {
  // Cells are cut into pieces well below the spacing of the nodes.
  const auto pieces = [&](double width) {
    return static_cast<int>(std::ceil(4 * width * earth_radius / mean_spacing(sphere.ne())));
  };
  NodeRates shares;
  const int strips = pieces(north - south);
  for (int strip = 0; strip < strips; ++strip) {
    const double lower = std::lerp(south, north, 1.0 * strip / strips);
    const double upper = std::lerp(south, north, (strip + 1.0) / strips);
    const double band = band_area(lower, upper);
    for (std::size_t column = 0; column + 1 < lons.size(); ++column) {
      const double width = lons[column + 1] - lons[column];
      const int count = fluxes[column] == 0 ? 0 : pieces(width);
      for (int piece = 0; piece < count; ++piece) {
        const Angles place{lons[column] + width * (piece + 0.5) / count, (lower + upper) / 2};
        if (!sphere.region().holds(LonLat{place.lon / degree, place.lat / degree})) continue;
        add_point_rates(sphere, subdomain, place, fluxes[column] * band * width / count, shares);
      }
    }
  }
  return shares;
}

}  // namespace

CellAreas::CellAreas(const LonLatGrid& grid) {
  const std::vector<double> lats = cell_edges(grid.lat, -90, 90);
  const std::vector<double> lons = column_edges(grid);
  for (std::size_t j = 1; j < lats.size(); ++j) bands.push_back(band_area(lats[j - 1], lats[j]));
  for (std::size_t i = 1; i < lons.size(); ++i) widths.push_back(lons[i] - lons[i - 1]);
}

void add_point_rates(const CubedSphere& sphere, const Subdomain& subdomain, const Angles& place,
                     double rate, NodeRates& shares) {
  const Surrounding around = sphere.surrounding(to_vector(place), Weighting::by_area);
  for (std::size_t i = 0; i < around.points.size(); ++i) {
    const int node = subdomain.find_node(sphere, {around.element, around.points[i]});
    if (node >= 0) shares.emplace_back(node, around.weights[i] * rate);
  }
}

NodeRates gridded_rates(const CubedSphere& sphere, const Subdomain& subdomain,
                        const GriddedField& flux, int record) {
  if (subdomain.touched_nodes == 0) return {};
  const LonLatGrid& grid = flux.grid;
  const double spacing = mean_spacing(sphere.ne()) / earth_radius;
  const IndexRange rows =
      rows_between(grid, subdomain.south - 3 * spacing, subdomain.north + 3 * spacing);
  const std::vector<double> values = flux.read(record, {0, 1}, rows);
  const std::vector<double> lats = cell_edges(grid.lat, -90, 90);
  const std::vector<double> lons = column_edges(grid);

  // Threads take a row each, and the rows are added up in their order.
  std::vector<double> rates(subdomain.touched_nodes);
  std::vector<NodeRates> parts(std::size_t{4} * host_threads());
  for (GlobalIndex first = rows.begin; first < rows.end; first += std::ssize(parts)) {
    parts.resize(std::min(std::ssize(parts), rows.end - first));
    for_each_on_host(std::ssize(parts), [&](std::int64_t part) {
      const GlobalIndex row = first + part;
      parts[part] = row_rates(sphere, subdomain, lats[row], lats[row + 1], lons,
                              &values[(row - rows.begin) * grid.lon.size()]);
    });
    for (const NodeRates& part : parts) {
      for (const auto& [node, rate] : part) rates[node] += rate;
    }
  }
  NodeRates shares;
  for (int node = 0; node < subdomain.touched_nodes; ++node) {
    if (rates[node] != 0) shares.emplace_back(node, rates[node]);
  }
  return shares;
}

}  // namespace seiche::transport
