#include "modules/tomography/method/earthquakes/earth_model.hpp"

#include <algorithm>
#include <cmath>

#include "core/base/host_loops.hpp"
#include "modules/earth/relations.hpp"

namespace seiche::tomography {
namespace {

using earth::Material;

/// Keeps the bulk modulus well above zero.
constexpr double least_vp_vs = 1.25;

Material with_both_speeds(Material material, double vp_vs) {
  if (std::isnan(material.vp)) material.vp = material.vs * vp_vs;
  if (std::isnan(material.vs)) material.vs = material.vp / vp_vs;
  if (!(material.density > 0)) material.density = Material::unknown;
  return material;
}

/// The mean slownesses over a node's share of the depths, which keep a thin layer's delay.
Material averaged(const earth::DepthModel& model, double depth, double spacing, double vp_vs) {
  constexpr int samples = 64;
  Material mean = with_both_speeds(model.at(depth), vp_vs);
  double p = 0;
  double s = 0;
  int solid = 0;
  for (int k = 0; k < samples; ++k) {
    const Material here =
        with_both_speeds(model.at(depth + spacing * ((k + 0.5) / samples - 0.5)), vp_vs);
    p += 1 / here.vp;
    if (!here.is_fluid()) s += 1 / here.vs, ++solid;
  }
  mean.vp = samples / p;
  if (!mean.is_fluid() && solid > 0) mean.vs = solid / s;
  return mean;
}

}  // namespace

std::vector<float> refined(const NodeGrid& coarse, std::span<const double> values,
                           const NodeGrid& fine) {
  const int ratio = (fine.nodes[0] - 1) / (coarse.nodes[0] - 1);
  const auto locate = [&](int axis, std::int64_t index) {
    const std::int64_t cell = std::min<std::int64_t>(index / ratio, coarse.nodes[axis] - 2);
    return std::pair(cell, static_cast<double>(index - cell * ratio) / ratio);
  };
  std::vector<float> result(fine.size());
  for_each_on_host(fine.nodes[2], [&](std::int64_t z) {
    const auto [k, down] = locate(2, z);
    std::vector<double> line(coarse.nodes[0]);
    for (std::int64_t y = 0; y < fine.nodes[1]; ++y) {
      const auto [j, north] = locate(1, y);
      for (std::int64_t i = 0; i < coarse.nodes[0]; ++i) {
        const auto at = [&, j = j, north = north](std::int64_t layer) {
          return (1 - north) * values[coarse.number(i, j, layer)] +
                 north * values[coarse.number(i, j + 1, layer)];
        };
        line[i] = (1 - down) * at(k) + down * at(k + 1);
      }
      for (std::int64_t x = 0; x < fine.nodes[0]; ++x) {
        const auto [i, east] = locate(0, x);
        result[fine.number(x, y, z)] =
            static_cast<float>((1 - east) * line[i] + east * line[i + 1]);
      }
    }
  });
  return result;
}

Columns::Columns(const Survey& survey, const InversionOptions& options)
    : fields(options.fixed_model ? 0 : 1 + static_cast<int>(survey.has_wave[1])),
      nodes(survey.unknowns.size()),
      layers(survey.unknowns.nodes[2]),
      stations(std::ssize(survey.stations)),
      events(std::ssize(survey.events)) {
  if (count() <= max_dimension) return;
  throw InputError("there are {} unknowns, and the limit is {}; widen the grid's spacing", count(),
                   max_dimension);
}

std::vector<double> Columns::anomaly(int field, std::span<const double> values) const {
  std::vector<double> sum(nodes);
  for (std::int64_t n = 0; field < fields && n < nodes; ++n) {
    sum[n] = values[node(field, n)] + values[layer(field, n / (nodes / layers))];
  }
  return sum;
}

EarthModel::EarthModel(const Network& network, const Survey& survey,
                       const InversionOptions& options)
    : grid_(survey.grid), unknowns_(survey.unknowns), solve_for_ratio_(options.solve_for_ratio) {
  const std::int64_t per_layer = grid_.size() / grid_.nodes[2];
  const auto* const layered = std::get_if<earth::DepthModel>(&network.velocity_model);
  if (layered != nullptr &&
      (layered->depths.empty() || layered->depths.size() != layered->materials.size() ||
       !std::ranges::is_sorted(layered->depths))) {
    throw InputError("the 1-D model needs a material for each of one or more rising depths");
  }
  for (std::int64_t k = 0; k < grid_.nodes[2]; ++k) {
    const double depth = grid_.origin.z + static_cast<double>(k) * grid_.spacing.z;
    std::vector<Material> materials;
    if (layered != nullptr) {
      materials.assign(per_layer, averaged(*layered, depth, grid_.spacing.z, options.vp_vs));
    } else {
      std::vector<Vec3> places;
      for (int j = 0; j < grid_.nodes[1]; ++j) {
        for (int i = 0; i < grid_.nodes[0]; ++i) {
          places.push_back(
              {grid_.origin.x + i * grid_.spacing.x, grid_.origin.y + j * grid_.spacing.y, depth});
        }
      }
      materials = std::get<MaterialsAt>(network.velocity_model)(places);
      if (std::ssize(materials) != per_layer) {
        throw InputError("the starting model must give a material for each place");
      }
    }
    for (const Material& given : materials) {
      const Material material = with_both_speeds(given, options.vp_vs);
      // A gap, as above the ground, is filled from below.
      if (!std::isnan(material.vp) &&
          !(material.vp >= 20 && material.vp <= 1e5 && material.vs >= 0)) {
        throw InputError(
            "the starting model has vp {:g} and vs {:g} m/s at a depth of {:g} m; check its units",
            material.vp, material.vs, depth);
      }
      start_[0].push_back(static_cast<float>(material.vp));
      start_[1].push_back(static_cast<float>(material.vs));
      density_.push_back(static_cast<float>(material.density));
    }
  }
  for (std::int64_t n = grid_.size() - 1; n >= 0; --n) {
    if (!std::isnan(start_[0][n])) continue;
    if (n + per_layer >= grid_.size()) {
      throw InputError(
          "the starting model has a gap at the bottom of the grid; fill it, or give a smaller "
          "[grid]");
    }
    for (std::vector<float>& velocity : start_) velocity[n] = velocity[n + per_layer];
  }
}

EarthModel::Velocities EarthModel::velocities(const Columns& columns,
                                              std::span<const double> values) const {
  Velocities result;
  for (const int field : {0, 1}) {
    result[field] = refined(unknowns_, columns.anomaly(field, values), grid_);
  }
  const bool follows_vp = solve_for_ratio_ || columns.fields < 2;
  for_each_item_on_host(result[0].size(), [&](std::size_t n) {
    const float of_vs = result[1][n] + (follows_vp ? result[0][n] : 0);
    result[0][n] = start_[0][n] * std::exp(result[0][n]);
    result[1][n] = std::min(start_[1][n] * std::exp(of_vs), result[0][n] / float{least_vp_vs});
  });
  return result;
}

std::vector<float> EarthModel::density(const std::vector<float>& vp) const {
  std::vector<float> result = density_;
  for_each_item_on_host(vp.size(), [&](std::size_t n) {
    if (!std::isnan(result[n])) return;
    constexpr double none = Material::unknown;
    result[n] = static_cast<float>(
        earth::completed({vp[n], start_[1][n], none}, {none, none, none}, {.brocher_density = true})
            .density);
  });
  return result;
}

std::vector<double> slowness_of(const NodeGrid& grid, const std::vector<float>& velocity) {
  constexpr double in_deep_fluid = 1 / 20.0;
  const std::int64_t per_layer = grid.size() / grid.nodes[2];
  std::vector<double> slowness(velocity.size());
  for (std::int64_t n = grid.size() - 1; n >= 0; --n) {
    if (velocity[n] > 0) {
      slowness[n] = 1.0 / velocity[n];
    } else {
      slowness[n] = n + per_layer < grid.size() ? slowness[n + per_layer] : in_deep_fluid;
    }
  }
  return slowness;
}

}  // namespace seiche::tomography
