// The velocities that follow others by way of the model's mesh.
#include <algorithm>
#include <cmath>
#include <functional>

#include "core/base/error.hpp"
#include "core/base/host_loops.hpp"
#include "core/geometry/vector.hpp"
#include "core/grid/detail/restart_rules.hpp"
#include "core/grid/detail/vertical.hpp"

namespace seiche::detail {
namespace {

/// Of a variable of the mesh, or of the global attribute in which CROCO keeps it; empty if neither
/// exists.
std::vector<double> find_numbers(const RestartStep& step, const StateFile& state,
                                 const std::string& name) {
  if (const auto variable = state.find_variable(name)) return read_decoded(*variable);
  return state.holder(step.target).global().numeric_attribute(name);
}

std::vector<double> need_numbers(const RestartStep& step, const StateFile& state,
                                 const std::string& name, std::size_t count) {
  std::vector<double> numbers = find_numbers(step, state, name);
  if (numbers.size() == count) return numbers;
  throw InputError(
      "{}: '{}' must follow {}, which needs '{}' with {} values; name the mesh's file as "
      "grid_file, or set output.dependent_variables = false",
      state.holder(step.target).path(), step.target, join(step.inputs, " and "), name, count);
}

std::vector<double> read_increment(const std::string& name, const StateFile& prior,
                                   const StateFile& posterior, const IndexRange& levels) {
  std::vector<double> change = posterior.find(name).read({.z = levels});
  std::ranges::transform(change, prior.find(name).read({.z = levels}), change.begin(),
                         std::minus());
  return change;
}

/// What the eastward and northward winds of a cell add to the normal wind on one of its edges.
struct EdgeSide {
  std::size_t cell = 0;
  double east = 0;
  double north = 0;
};

/// Two for each edge of an MPAS mesh. Its normal points from the first cell to the second. An edge
/// on the rim of a regional mesh belongs to the boundary condition, and gets nothing.
std::vector<EdgeSide> read_edge_sides(const RestartStep& step, const StateFile& state) {
  const std::size_t edges = state.find(step.target).x().size;
  const std::size_t cells = state.find(step.inputs[0]).x().size;
  const std::vector<double> ends = need_numbers(step, state, "cellsOnEdge", 2 * edges);
  const bool plane = state.holder("cellsOnEdge")
                         .global()
                         .text_attribute("on_a_sphere")
                         .value_or("")
                         .starts_with("NO");
  const auto need = [&](bool needed, const char* name, std::size_t count) {
    return needed ? need_numbers(step, state, name, count) : std::vector<double>();
  };
  const std::vector<double> angles = need(plane, "angleEdge", edges);
  const std::vector<double> lon = need(!plane, "lonCell", cells);
  const std::vector<double> lat = need(!plane, "latCell", cells);
  const auto centre = [&](std::size_t c) {
    return Vec3{std::cos(lat[c]) * std::cos(lon[c]), std::cos(lat[c]) * std::sin(lon[c]),
                std::sin(lat[c])};
  };
  const auto is_cell = [&](double number) {
    return number >= 1 && number <= static_cast<double>(cells);
  };
  std::vector<EdgeSide> sides(2 * edges);
  for_each_item_on_host(edges, [&](std::size_t edge) {
    if (!is_cell(ends[2 * edge]) || !is_cell(ends[2 * edge + 1])) return;
    const std::span<EdgeSide> pair(&sides[2 * edge], 2);
    for (const int i : {0, 1}) pair[i].cell = static_cast<std::size_t>(ends[2 * edge + i]) - 1;
    for (EdgeSide& side : pair) {
      if (plane) {
        side = {side.cell, std::cos(angles[edge]) / 2, std::sin(angles[edge]) / 2};
        continue;
      }
      const Vec3 across = centre(pair[1].cell) - centre(pair[0].cell);
      const Vec3 east{-std::sin(lon[side.cell]), std::cos(lon[side.cell]), 0};
      side.east = dot(across, east) / (2 * norm(across));
      side.north = dot(across, cross(centre(side.cell), east)) / (2 * norm(across));
    }
  });
  return sides;
}

bool fits_edge_wind(const RestartStep& step, const StateFile& state) {
  const GriddedVariable normal = state.find(step.target);
  const GriddedVariable east = state.find(step.inputs[0]);
  return normal.x().name == "nEdges" && normal.z().size == east.z().size &&
         state.find(step.inputs[1]).size() == east.size() && !read_edge_sides(step, state).empty();
}

/// As DART and JEDI do: the mean of the two cells' increments, along the edge's normal.
void add_edge_wind(const RestartStep& step, const StateFile& prior, const StateFile& posterior) {
  const std::vector<EdgeSide> sides = read_edge_sides(step, prior);
  const GriddedVariable target = posterior.find(step.target);
  const std::size_t edges = target.x().size;
  for (const IndexRange& levels : level_bands(target)) {
    const std::vector<double> east = read_increment(step.inputs[0], prior, posterior, levels);
    const std::vector<double> north = read_increment(step.inputs[1], prior, posterior, levels);
    const std::size_t cells = east.size() / levels.size();
    std::vector<double> winds = target.read({.z = levels});
    for_each_item_on_host(winds.size(), [&](std::size_t n) {
      for (const EdgeSide& side : std::span(sides).subspan(2 * (n % edges), 2)) {
        const std::size_t at = n / edges * cells + side.cell;
        winds[n] += side.east * east[at] + side.north * north[at];
      }
    });
    target.write(winds, {.z = levels});
  }
}

/// In proportion to the thickness of a layer at a column of the velocity. Empty if the files
/// have been cut to some of the layers or do not give them, and so cannot start the model.
using Thickness = std::function<double(std::size_t level, std::size_t column)>;

/// ROMS's Cs_w, as stored, from its parameters, or between the values of Cs_r; or else empty.
std::vector<double> interface_stretching(const RestartStep& step, const StateFile& state,
                                         std::size_t layers) {
  const auto numbers = [&](const char* name) { return find_numbers(step, state, name); };
  if (std::vector<double> stored = numbers("Cs_w"); stored.size() == layers + 1) return stored;
  const std::vector<double> function = numbers("Vstretching");
  const std::vector<double> surface = numbers("theta_s");
  const std::vector<double> bottom = numbers("theta_b");
  const std::vector<double> centres = numbers("Cs_r");
  const bool shchepetkin = function == std::vector{4.0};
  const bool computed =
      (shchepetkin || function == std::vector{1.0}) && surface.size() == 1 && bottom.size() == 1;
  if (!computed && centres.size() != layers) return {};
  std::vector<double> stretching{-1};
  for (std::size_t k = 1; k < layers; ++k) {
    const double s = static_cast<double>(k) / static_cast<double>(layers) - 1;
    stretching.push_back(computed ? stretching_at(s, surface[0], bottom[0], shchepetkin)
                                  : (centres[k - 1] + centres[k]) / 2);
  }
  stretching.push_back(0);
  return stretching;
}

/// A velocity of ROMS lies between two rho points, and takes the mean of their layers.
Thickness read_s_layers(const RestartStep& step, const StateFile& state) {
  const GriddedVariable velocity = state.find(step.inputs[0]);
  const std::size_t count = velocity.z().size;
  const double ds = 1 / static_cast<double>(count);
  const std::vector<double>& s = velocity.z().values;
  if (!s.empty() && s[0] < 0 && std::abs(s.back() - s.front() - (1 - ds)) > ds / 4) return {};
  const std::vector<double> stretching = interface_stretching(step, state, count);
  if (stretching.empty()) return {};
  const std::vector<double> critical = find_numbers(step, state, "hc");
  const auto axis = state.find_variable(velocity.z().name);
  const int transform =
      find_transform(Catalogue(state, {}), axis ? attribute_of(*axis, "standard_name") : "");
  if (critical.size() != 1 || transform == 0 || !state.knows("h")) return {};
  const double hc = critical[0];
  const GriddedVariable floor = state.find("h");
  const std::vector<double> h = floor.read({.time = IndexRange{0, 1}});
  std::vector<double> zeta = find_numbers(step, state, "zeta");
  if (zeta.size() != h.size()) zeta.assign(h.size(), 0);
  std::ranges::replace_if(
      zeta, [](double value) { return std::isnan(value); }, 0);

  const std::size_t width = velocity.x().size;
  const std::size_t rho_width = floor.x().size;
  const std::size_t rho_rows = floor.y().size;
  const bool along_x = step.inputs[0] == "u";
  return [=](std::size_t k, std::size_t column) {
    const auto at_rho = [&](std::size_t j, std::size_t i) {
      const std::size_t n = std::min(j, rho_rows - 1) * rho_width + std::min(i, rho_width - 1);
      const double dc = stretching[k + 1] - stretching[k];
      return (h[n] + zeta[n]) * (transform == 2 ? (hc * ds + h[n] * dc) / (hc + h[n])
                                                : (hc * ds + (h[n] - hc) * dc) / h[n]);
    };
    const std::size_t j = column / width;
    const std::size_t i = column % width;
    return at_rho(j, i) + (along_x ? at_rho(j, i + 1) : at_rho(j + 1, i));
  };
}

/// A velocity of FVCOM lies in a triangle, and takes the mean of its nodes' layers.
Thickness read_sigma_layers(const RestartStep& step, const StateFile& state) {
  const GriddedVariable velocity = state.find(step.inputs[0]);
  const std::size_t triangles = velocity.x().size;
  const std::vector<double> nodes = find_numbers(step, state, "nv");
  const std::vector<double> sigma = find_numbers(step, state, "siglev");
  const std::size_t width = sigma.size() / (velocity.z().size + 1);  // 1, or a column for each node
  if (width == 0 || nodes.size() != 3 * triangles ||
      std::abs(std::abs(sigma.back() - sigma.front()) - 1) > 1e-3)
    return {};
  return [=](std::size_t k, std::size_t triangle) {
    double sum = 0;
    for (std::size_t corner = triangle; corner < nodes.size(); corner += triangles) {
      const std::size_t node = std::min(static_cast<std::size_t>(nodes[corner]) - 1, width - 1);
      sum += std::abs(sigma[(k + 1) * width + node] - sigma[k * width + node]);
    }
    return sum;
  };
}

Thickness read_layers(const RestartStep& step, const StateFile& state) {
  const bool sigma = state.find(step.inputs[0]).z().name == "siglay";
  return sigma ? read_sigma_layers(step, state) : read_s_layers(step, state);
}

bool fits_depth_mean(const RestartStep& step, const StateFile& state) {
  const GriddedVariable velocity = state.find(step.inputs[0]);
  return velocity.z().size > 1 &&
         velocity.size() == velocity.z().size * state.find(step.target).size() &&
         read_layers(step, state);
}

void take_depth_mean(const RestartStep& step, const StateFile& prior, const StateFile& posterior) {
  const Thickness thickness = read_layers(step, prior);
  const GriddedVariable velocity = posterior.find(step.inputs[0]);
  const GriddedVariable target = posterior.find(step.target);
  std::vector<double> means = target.read();
  const std::size_t columns = means.size();
  std::vector<double> transport(columns);
  std::vector<double> depth(columns);
  std::vector<char> changed(columns);
  for (const IndexRange& levels : level_bands(velocity)) {
    const std::vector<double> before = prior.find(step.inputs[0]).read({.z = levels});
    const std::vector<double> after = velocity.read({.z = levels});
    for_each_item_on_host(columns, [&](std::size_t column) {
      for (std::size_t n = column; n < after.size(); n += columns) {
        const double weight = thickness(levels.begin + n / columns, column);
        transport[column] += weight * after[n];
        depth[column] += weight;
        if (std::abs(after[n] - before[n]) > 0) changed[column] = 1;
      }
    });
  }
  for (std::size_t column = 0; column < columns; ++column) {
    const bool wanted = changed[column] != 0 && !std::isnan(means[column]) && depth[column] > 0;
    means[column] = wanted ? transport[column] / depth[column] : std::nan("");
  }
  target.write(means);
}

}  // namespace

const RestartMethod edge_wind{"takes the increments of {}", fits_edge_wind, add_edge_wind};
const RestartMethod depth_mean{"stays the depth mean of {}", fits_depth_mean, take_depth_mean,
                               true};

}  // namespace seiche::detail
