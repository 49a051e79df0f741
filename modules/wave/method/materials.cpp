// The materials of tetrahedra.
#include "modules/wave/method/averaging.hpp"
#include "modules/wave/method/discrete_problem.hpp"
#include "modules/wave/method/stiffness.hpp"

namespace seiche::wave {
namespace {

/// Collective. The cells of this rank that each rule serves.
std::vector<std::vector<Cell*>> cells_by_rule(const Communicator& comm, RawMesh& mesh,
                                              const std::vector<MaterialRule>& rules) {
  std::set<int> volumes;
  for (const Cell& cell : mesh.cells) volumes.insert(cell.volume);
  volumes = union_over_ranks(comm, volumes);
  const std::map<int, int> rule_of_volume = rules_of_volumes(volumes, mesh.volumes, rules);

  std::vector<std::vector<Cell*>> served(rules.size());
  ErrorTally bare;
  for (Cell& cell : mesh.cells) {
    if (const int rule = rule_of_volume.at(cell.volume); rule >= 0) {
      served[rule].push_back(&cell);
      continue;
    }
    bare.add([&] {
      return formatted("{}: volume {} has no material, as for {}", mesh.name,
                       describe_groups({cell.volume}, mesh.volumes), cell.name());
    });
  }
  bare.refuse(comm, "add a [[material]] with that volume");
  require_named_volumes(volumes, mesh.volumes, rules, mesh.name);
  return served;
}

/// The share of a tetrahedron's volume below a height, from its corners' heights in order.
double share_below(const std::array<double, 4>& z, double height) {
  if (height <= z[0] || height >= z[3]) return height <= z[0] ? 0 : 1;
  if (height <= z[1])
    return std::pow(height - z[0], 3) / ((z[1] - z[0]) * (z[2] - z[0]) * (z[3] - z[0]));
  if (height >= z[2])
    return 1 - std::pow(z[3] - height, 3) / ((z[3] - z[0]) * (z[3] - z[1]) * (z[3] - z[2]));
  const double a = z[1] - z[0];
  const double b = height - z[1];
  const double bend = (z[2] - z[0] + z[3] - z[1]) / ((z[2] - z[1]) * (z[3] - z[1]));
  return (a * a + 3 * a * b + 3 * b * b - bend * b * b * b) / ((z[2] - z[0]) * (z[3] - z[0]));
}

/// Over a model that varies with height alone, in slices, so that no layer is missed.
MaterialMean mean_over(const Tetrahedron& shape, const earth::DepthModel& model) {
  constexpr int slices = 12;
  std::array<double, 4> z{};
  std::ranges::transform(shape.corners, z.begin(), &Vec3::z);
  std::ranges::sort(z);
  MaterialMean mean;
  for (int k = 0; k < slices; ++k) {
    const double low = std::lerp(z[0], z[3], 1.0 * k / slices);
    const double high = std::lerp(z[0], z[3], (k + 1.0) / slices);
    mean.add(model, low, high, share_below(z, high) - share_below(z, low));
  }
  return mean;
}

/// Collective. Calls take(i, mean) for each of the cells.
template <class Take>
void sample_cells(const Communicator& comm, const MaterialRule& rule,
                  const std::vector<Cell*>& cells, const std::vector<Barycentric>& rule_points,
                  const Take& take) {
  const std::size_t each = rule_points.size();
  const std::size_t batch = 2'000'000 / each;
  for (std::size_t first = 0; comm.any(first < cells.size()); first += batch) {
    const std::size_t count = std::min(batch, cells.size() - std::min(first, cells.size()));
    auto points = large_vector<Vec3>("the mesh", count * each);
    for_each_item_on_host(points.size(), [&](std::size_t p) {
      const Tetrahedron& shape = cells[first + p / each]->shape;
      points[p] = shape.corners[0];
      for (int v = 1; v < 4; ++v) points[p] = points[p] + rule_points[p % each][v] * shape.edge(v);
    });
    const std::vector<Material> found = sample_rule(comm, rule, points, Coverage::extended);
    for_each_item_on_host(count, [&](std::size_t i) {
      MaterialMean mean;
      for (std::size_t k = 0; k < each; ++k) mean.add(found[i * each + k], 1);
      take(first + i, mean);
    });
  }
}

/// Collective.
void average_cells(const Communicator& comm, const MaterialRule& rule,
                   const std::vector<Cell*>& cells, const Bounds& bounds) {
  const auto take = [](Cell& cell, const MaterialMean& mean) {
    cell.material = mean.mean();
    cell.material_variance = static_cast<float>(mean.variance());
  };
  if (rule.by_height) {
    const Segment line{bounds.centre().x, bounds.centre().y, bounds.low.z, bounds.high.z};
    const earth::DepthModel model = trace_model(comm, rule, {line}, samples_of_lone_line)[0];
    return for_each_item_on_host(
        cells.size(), [&](std::size_t i) { take(*cells[i], mean_over(cells[i]->shape, model)); });
  }
  sample_cells(comm, rule, cells, even_points(2),
               [&](std::size_t i, const MaterialMean& mean) { take(*cells[i], mean); });
  std::vector<Cell*> rough;
  std::ranges::copy_if(cells, std::back_inserter(rough),
                       [](const Cell* cell) { return cell->material_variance > rough_variance; });
  sample_cells(comm, rule, rough, even_points(rough_lattice),
               [&](std::size_t i, const MaterialMean& mean) { take(*rough[i], mean); });
}

/// Collective.
void assign_envelopes(const Communicator& comm, const MaterialRule& rule, std::int8_t number,
                      const std::vector<Cell*>& cells) {
  std::vector<Place> places(cells.size());
  for (std::size_t i = 0; i < cells.size(); ++i)
    places[i] = {cells[i]->shape.centre(), cells[i]->volume};
  const std::vector<Material> envelopes = envelopes_of(comm, rule, places);
  for (std::size_t i = 0; i < cells.size(); ++i) {
    cells[i]->material = envelopes[i];
    cells[i]->anisotropic_rule = number;
  }
}

}  // namespace

// A lattice with `across` points along each edge, drawn in from the faces so that points of equal
// weight give the mean of any quadratic.
std::vector<Barycentric> even_points(int across) {
  const double shrink = std::sqrt((across - 1.0) / (across + 3));
  std::vector<Barycentric> points;
  for (int i = 0; i < across; ++i) {
    for (int j = 0; i + j < across; ++j) {
      for (int k = 0; i + j + k < across; ++k) {
        Barycentric at = {1.0 * i, 1.0 * j, 1.0 * k, across - 1.0 - i - j - k};
        for (double& part : at) part = 0.25 + shrink * (part / (across - 1) - 0.25);
        points.push_back(at);
      }
    }
  }
  return points;
}

void assign_materials(const Communicator& comm, RawMesh& mesh,
                      const std::vector<MaterialRule>& rules, Sampling sampling) {
  const auto served = cells_by_rule(comm, mesh, rules);
  for (std::size_t r = 0; r < rules.size(); ++r) {
    const MaterialRule& rule = rules[r];
    const std::vector<Cell*>& cells = served[r];
    if (rule.anisotropy) {
      assign_envelopes(comm, rule, static_cast<std::int8_t>(r), cells);
      continue;
    }
    if (!rule.sample) {
      for (Cell* cell : cells) cell->material = rule.material;
      continue;
    }
    const auto refuse_impossible = [&] {
      const auto check = [&](std::size_t i, ErrorTally& impossible) {
        check_material(
            rule, cells[i]->material, [&] { return cells[i]->name(); }, impossible);
      };
      ErrorTally::among(cells.size(), check).refuse(comm, material_remedy);
    };
    if (sampling != Sampling::averaged_in_box) {
      auto centres = large_vector<Vec3>("the mesh", cells.size());
      for_each_item_on_host(centres.size(),
                            [&](std::size_t i) { centres[i] = cells[i]->shape.centre(); });
      const std::vector<Material> found = sample_rule(comm, rule, centres, Coverage::required);
      for_each_item_on_host(cells.size(), [&](std::size_t i) { cells[i]->material = found[i]; });
      refuse_impossible();
    }
    if (sampling == Sampling::centres) continue;
    average_cells(comm, rule, cells, bounds_of(comm, mesh.cells));
    refuse_impossible();
  }
}

}  // namespace seiche::wave
