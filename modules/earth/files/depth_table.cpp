#include <algorithm>
#include <limits>

#include "core/base/error.hpp"
#include "core/parallel/error_tally.hpp"
#include "modules/earth/files/columns.hpp"
#include "modules/earth/files/models.hpp"
#include "modules/earth/files/tables.hpp"
#include "modules/earth/files/taup.hpp"

namespace seiche::earth {
namespace {

enum ModelColumn {
  node,
  top,
  bottom,
  thickness,
  vp,
  velocity,
  vs,
  vp_over_vs,
  density,
  qp,
  qs,
  qkappa
};

constexpr double earth_centre_km = 6400;

/// No rock's largest speed in m/s, or density in kg/m3, is as low as this, and none is as high in
/// km/s or g/cm3. So it tells those units apart.
constexpr double least_si_value = 20;

std::vector<Column> model_columns(bool speeds_only) {
  std::vector<Column> columns;
  const auto add = [&](const std::vector<std::string>& names, const char* unit, const char* group,
                       const char* customary_unit = "") {
    columns.push_back({.name = names[0],
                       .aliases = names,
                       .unit = unit,
                       .required = names[0] == group,
                       .customary_unit = customary_unit,
                       .group = group});
    columns.back().largest = *customary_unit != 0 ? Interval{least_si_value, 999 * least_si_value}
                                                  : Interval{0, 1000 * earth_centre_km};
  };
  add({"depth", "dep"}, "m", "depth");
  add({"top_depth", "top", "depth_top", "depth_to_top", "layer_top", "top_of_layer", "z_top"}, "m",
      "depth");
  add({"bottom_depth", "bottom", "depth_bottom", "depth_to_bottom", "layer_bottom", "z_bot"}, "m",
      "depth");
  add({"thickness", "thick", "layer_thickness", "h"}, "m", "depth");
  add({"vp", "p_velocity", "p_wave_velocity", "velocity_p", "p_speed"}, "m/s", "vp", "km/s");
  add({"velocity", "speed", "vel"}, "m/s", "vp", "km/s");
  add({"vs", "s_velocity", "s_wave_velocity", "velocity_s", "s_speed"}, "m/s", "vp", "km/s");
  add({"vp/vs", "vp/vs_ratio"}, "1", "vp");
  if (speeds_only) return columns;
  add({"density", "rho", "dens"}, "kg/m3", "", "g/cm3");
  add({"qp", "qa", "q_alpha"}, any_unit, "");
  add({"qs", "qmu", "qb", "q_beta", "q_shear", "q\u03BC"}, any_unit, "");
  add({"qkappa", "qk", "q_bulk", "q\u03BA"}, any_unit, "");
  return columns;
}

/// The column that places the rows.
int depth_column(const Table& table) {
  const int extent = table.has(bottom) ? bottom : thickness;
  if (!table.has(node)) return table.has(top) ? top : extent;
  if (!table.has(top) && !table.has(extent)) return node;
  throw InputError(
      "{}: beside {}, depth could be a layer's top or its bottom; head it top_depth or "
      "bottom_depth, or remove one of the two",
      table.where(0), table.heading(table.has(top) ? top : extent));
}

std::vector<double> read_depths(const Table& table, int column) {
  const Interval bounds{-1e5, 1000 * earth_centre_km};
  std::vector<double> depths;
  for (std::size_t row = 0; row < table.rows(); ++row) {
    if (column == node || column == top) {
      depths.push_back(table.number(row, column, bounds));
    } else if (row == 0) {
      depths.push_back(0);
    } else {  // The last layer has no bottom, whatever its row says.
      depths.push_back(table.number(row - 1, column, bounds) +
                       (column == thickness ? depths.back() : 0));
    }
    if (row > 0 && depths[row] < depths[row - 1]) {
      throw InputError(
          "{}: the depth is less than in the row above; list the model downwards, with depths that "
          "count down from z = 0",
          table.where(row));
    }
  }
  return depths;
}

/// Sets one property of every row, if the table has its column.
void read_property(const Table& table, int column, double Material::*property, DepthModel& model) {
  if (!table.has(column)) return;
  const double largest = detail::largest_in(table, column);
  if (column >= qp && largest == 0) return;  // as programs write a model without attenuation
  if (column < qp && largest > 0 && largest < least_si_value) {
    throw InputError("{0}: {1} looks like {2}; head the column '{1} ({2})'", table.where(0),
                     table.heading(column), column == density ? "g/cm3" : "km/s");
  }
  const Interval bounds =
      column > vs ? Interval{} : Interval{column == vs ? 0 : least_si_value, 1e5};
  for (std::size_t row = 0; row < table.rows(); ++row) {
    model.materials[row].*property = table.number(row, column, bounds);
  }
}

/// With the table's Q of shear.
void read_bulk_q(const Table& table, DepthModel& model) {
  if (!table.has(qkappa) || table.has(qp)) return;
  read_property(table, qkappa, &Material::qp, model);
  for (Material& material : model.materials) {
    if (std::isnan(material.qp) && std::isnan(material.qs)) return;
    if (std::isnan(material.vp + material.vs + material.qs)) {
      throw InputError("{}: qkappa needs the columns vp, vs and qmu beside it", table.where(0));
    }
    material.qp = p_wave_q(material, material.qp > 0 ? material.qp : Material::lossless);
  }
}

/// Depths are suspect if they are tiny beside the points', and so leave all but the last row
/// unused.
double slight_depth(const Communicator& comm, const std::vector<Vec3>& points) {
  double shallowest = std::numeric_limits<double>::max();
  double deepest = 0;
  for (const Vec3& point : points) {
    shallowest = std::min(shallowest, -point.z);
    deepest = std::max(deepest, -point.z);
  }
  shallowest = comm.min(shallowest);
  return std::min(shallowest, comm.max(deepest) / 100);
}

}  // namespace

DepthModel read_depth_model(const std::filesystem::path& path, const DepthModelOptions& options) {
  if (detail::is_taup_model(path)) return detail::read_taup_model(path, options);
  const Table table(path, model_columns(options.speeds_only));
  if (table.rows() == 0) throw InputError("{}: the table has no rows below its header", path);
  const int depth = depth_column(table);
  const int p_speed = table.has(vp) ? vp : velocity;
  if (!table.has(p_speed) && !table.has(vs)) {
    throw InputError("{}: vp/vs needs a column vp beside it", path);
  }

  constexpr double unknown = Material::unknown;
  DepthModel model{read_depths(table, depth),
                   {table.rows(), {unknown, unknown, unknown, unknown, unknown}},
                   depth != node};
  read_property(table, p_speed, &Material::vp, model);
  read_property(table, vs, &Material::vs, model);
  for (std::size_t row = 0; row < table.rows() && table.has(vp_over_vs) && !table.has(vs); ++row) {
    model.materials[row].vs = model.materials[row].vp / table.number(row, vp_over_vs, {1, 1e3});
  }
  if (!options.speeds_only) {
    read_property(table, density, &Material::density, model);
    read_property(table, qp, &Material::qp, model);
    read_property(table, qs, &Material::qs, model);
    read_bulk_q(table, model);
  }

  const bool beside_km = table.conversion(p_speed).scale > 1 || table.conversion(vs).scale > 1;
  const double most = beside_km ? earth_centre_km : std::min(earth_centre_km, options.slight_depth);
  const double extent = std::max(-model.depths.front(), model.depths.back());
  if (table.heading_unit(depth).empty() && extent > 0 && extent <= most) {
    detail::refuse_unclear_length(table, depth);
  }
  return model;
}

std::vector<Material> sample_depth_table(const Communicator& comm, const MaterialFile& source,
                                         const std::vector<Vec3>& points) {
  const DepthModelOptions options{.slight_depth = slight_depth(comm, points)};
  DepthModel model;
  collectively(comm, [&] {
    model = read_depth_model(source.file, options);
    require_each_property_once(model.materials[0], source.defaults, source.relations, source.file,
                               "table");
  });
  std::vector<Material> materials(points.size());
  const auto sample = [&](std::size_t i, ErrorTally& outside) {
    materials[i] = completed(model.at(-points[i].z), source.defaults, source.relations);
    if (source.extend || model.covers(-points[i].z)) return;
    outside.add([&] {
      return formatted("{}: the point {} lies outside the depths {:g} to {:g} m", source.file,
                       to_string(points[i]), model.depths.front(), model.depths.back());
    });
  };
  ErrorTally::among(points.size(), sample)
      .refuse(comm,
              "extend the table, or set outside = \"nearest\", or datum = \"surface\" if its "
              "depths count from the ground");
  return materials;
}

}  // namespace seiche::earth
