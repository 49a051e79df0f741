// Sources and receivers among the cells.
#include "core/geometry/box_tree.hpp"
#include "modules/wave/method/discrete_problem.hpp"

namespace seiche::wave {
namespace {

/// How far outside a cell a point may lie, in barycentric coordinates.
constexpr double outside_tolerance = 1e-6;

/// Holds every point that counts as inside the tetrahedron.
Bounds reach_of(const Tetrahedron& shape) {
  const Bounds box = shape.bounds();
  return box.widened(4 * outside_tolerance * (box.high - box.low));
}

/// Collective; all ranks pass the same points.
Locations locate(const Communicator& comm, std::span<const Cell> cells,
                 const std::vector<Vec3>& points) {
  const BoxTree tree(points);
  Locations found{
      {}, std::vector<std::int64_t>(points.size()), std::vector(points.size(), 2 * max_cells)};
  // Cells of water rank after all cells of rock.
  const auto standing = [](const Cell& cell) {
    return cell.id + (cell.material.is_fluid() ? max_cells : 0);
  };
  std::vector<std::vector<Hit>> runs(ceil_div(cells.size(), items_per_run));
  for_each_item_on_host(cells.size(), [&](std::size_t c) {
    std::vector<Hit>& hits = runs[c / items_per_run];
    const std::size_t first = hits.size();
    tree.for_each_overlap(reach_of(cells[c].shape), [&](std::size_t point) {
      const Barycentric at = cells[c].shape.barycentric(points[point]);
      if (std::ranges::min(at) >= -outside_tolerance) hits.push_back({point, c, at});
    });
    std::ranges::sort(hits.begin() + first, hits.end(), {}, &Hit::point);
  });
  for (const std::vector<Hit>& hits : runs)
    found.hits.insert(found.hits.end(), hits.begin(), hits.end());
  for (const Hit& hit : found.hits) {
    found.first_cells[hit.point] =
        std::min(found.first_cells[hit.point], standing(cells[hit.cell]));
  }
  comm.reduce(found.first_cells, Communicator::Reduction::min);
  std::erase_if(found.hits, [&](const Hit& hit) {
    return cells[hit.cell].material.is_fluid() && found.first_cells[hit.point] < max_cells;
  });
  for (GlobalIndex& id : found.first_cells) id %= max_cells;
  for (const Hit& hit : found.hits) ++found.counts[hit.point];
  comm.reduce(found.counts, Communicator::Reduction::sum);
  return found;
}

/// Collective. The height of the top of the mesh, or of its rock, above or below each point;
/// -Bounds::far where there is none.
std::vector<double> top_heights(const Domain& domain, std::vector<Vec3> points, bool rock_only) {
  for (Vec3& point : points) point.z = 0;
  const BoxTree tree(points);
  std::vector<double> tops(points.size(), -Bounds::far);
  for (const Cell& cell : domain.inner_cells()) {
    for (int f = 0; f < 4; ++f) {
      const Side& side = cell.sides[f];
      const bool outer = side.on_boundary() || side.neighbour() >= domain.inner_total();
      if (rock_only ? cell.material.is_fluid() || (side.zs > 0 && !outer) : !outer) continue;
      const Vec3 inward = cell.shape.gradients()[f];
      if (inward.z > -1e-6 * norm(inward)) continue;
      Bounds shadow = reach_of(cell.shape);
      shadow.low.z = shadow.high.z = 0;
      tree.for_each_overlap(shadow, [&](std::size_t i) {
        Vec3 point = {points[i].x, points[i].y, cell.shape.face(f)[0].z};
        point.z -= cell.shape.barycentric(point)[f] / inward.z;
        if (std::ranges::min(cell.shape.barycentric(point)) >= -outside_tolerance / 2) {
          tops[i] = std::max(tops[i], point.z);
        }
      });
    }
  }
  domain.comm.reduce(tops, Communicator::Reduction::max);
  return tops;
}

/// It leaves what it finds in `places`.
PointFinder finder_of(const Domain& domain, Locations& places) {
  const auto find = [&](const std::vector<Vec3>& points) {
    return (places = locate(domain.comm, domain.inner_cells(), points)).counts;
  };
  const auto moduli = [&] {
    std::vector<double> lame(2 * places.counts.size());
    for (const Hit& hit : places.hits) {
      const Cell& cell = domain.cells[hit.cell];
      if (cell.id != places.first_cells[hit.point]) continue;
      lame[2 * hit.point] = cell.material.moduli().lambda;
      lame[2 * hit.point + 1] = cell.material.moduli().mu;
    }
    domain.comm.reduce(lame, Communicator::Reduction::sum);
    return lame;
  };
  return {domain.comm, domain.bounds, find, moduli,
          [&](const std::vector<Vec3>& points, bool rock_only) {
            return top_heights(domain, points, rock_only);
          }};
}

}  // namespace

Locations place_sources(const Domain& domain, Sources& sources) {
  Locations places;
  std::vector<bool> potencies(sources.points.size());
  for (std::size_t i = 0; i < potencies.size(); ++i) potencies[i] = sources.points[i].is_potency;
  place_sources(finder_of(domain, places), sources);
  ErrorTally unknown;
  for (const Hit& hit : places.hits) {
    if (!potencies[hit.point] || domain.cells[hit.cell].anisotropic_rule < 0) continue;
    unknown.add([&] {
      return formatted("{}: slip in anisotropic rock has no one rigidity",
                       sources.name(sources.points[hit.point]));
    });
  }
  unknown.refuse(domain.comm, "give the source by its moment tensor");
  return places;
}

Locations place_receivers(const Domain& domain, Receivers& receivers) {
  Locations places;
  place_receivers(finder_of(domain, places), receivers);
  return places;
}

std::vector<SourceHome> homes_of_sources(const DiscreteProblem& run) {
  std::vector<SourceHome> homes;
  for (const Hit& hit : run.source_places.hits) {
    const Cell& cell = run.domain.cells[hit.cell];
    if (cell.id != run.source_places.first_cells[hit.point]) continue;
    homes.push_back({hit.point, run.problem.sources.points[hit.point].position,
                     cell.shape.mean_edge(), cell.volume, cell.material.moduli()});
  }
  homes = run.domain.comm.concatenate(homes);
  std::ranges::sort(homes, {}, &SourceHome::source);
  return homes;
}

std::vector<Forcing> forcings_of(const DiscreteProblem& run) {
  const Sources& sources = run.problem.sources;
  std::vector<Forcing> forcings;
  const auto add = [&](const Hit& hit, double share, std::span<const double> spread) {
    const PointSource& source = sources.points[hit.point];
    Forcing forcing{hit.cell, hit.at, {}, source.pulse, 0, spread};
    for (int c = 0; c < stress_count; ++c) forcing.rates[c] = -share * source.tensor[c];
    for (int c = 0; c < 3; ++c) {
      forcing.rates[vx + c] = share * source.force[c] / run.domain.cells[hit.cell].moduli.density;
    }
    forcing.pulse.t0 -= run.timeline.begin;
    forcing.end = sources.pulses.end(forcing.pulse);
    forcings.push_back(forcing);
  };
  if (spreads_sources(run.problem)) {
    for (const SourceShare& share : run.source_shares)
      add({share.source, share.cell, {}}, 1, share.weights);
  } else {
    for (const Hit& hit : run.source_places.hits)
      add(hit, 1.0 / static_cast<double>(run.source_places.counts[hit.point]), {});
  }
  return forcings;
}

}  // namespace seiche::wave
