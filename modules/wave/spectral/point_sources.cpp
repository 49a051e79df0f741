// By reciprocity, a source radiates as accurately as its weights measure a passing wave and that
// wave's slope. One element's polynomials measure the slope well near Gauss's points, and ten times
// worse at its ends. So along each axis a source is spread over the nodes within 1.25 elements,
// with the smallest weights that measure both well for all waves that the mesh carries.
#include "modules/wave/spectral/point_sources.hpp"

#include "core/base/host_loops.hpp"

namespace seiche::wave::spectral {
namespace {

/// The points of a fault cover their elements, so their errors cancel without spreading.
constexpr std::size_t most_spread_sources = 1000;
/// In half widths of an element, and in radians for each.
constexpr double spread_reach = 2.5;
constexpr double top_wavenumber = 2.6;
/// A neighbour whose rigidity differs by more than this factor bends the waves too much to be used.
constexpr double most_contrast = 1.3;

/// Solves a small system with a positive definite matrix, whose last column is the right side.
std::vector<double> solve_definite(std::vector<std::vector<double>> rows) {
  const std::size_t n = rows.size();
  for (std::size_t pivot = 0; pivot < n; ++pivot) {
    for (std::size_t row = 0; row < n; ++row) {
      const double factor = rows[row][pivot] / rows[pivot][pivot];
      for (std::size_t k = pivot; k <= n && row != pivot; ++k)
        rows[row][k] -= factor * rows[pivot][k];
    }
  }
  std::vector<double> solution(n);
  for (std::size_t i = 0; i < n; ++i) solution[i] = rows[i][n] / rows[i][i];
  return solution;
}

/// The weights of the nodes of consecutive elements, for a point at zero. `planes` bound them, in
/// half widths of the point's own, and the weights fall to nothing at `reach`.
std::vector<double> fit_weights(const std::vector<double>& planes, double reach) {
  const std::size_t n = (planes.size() - 1) * edge_nodes;
  std::vector<double> x(n);
  std::vector<double> freedom(n);
  const auto half_width = [&](std::size_t i) {
    return (planes[i / edge_nodes + 1] - planes[i / edge_nodes]) / 2;
  };
  for (std::size_t i = 0; i < n; ++i) {
    const int node = static_cast<int>(i % edge_nodes);
    x[i] = planes[i / edge_nodes] + half_width(i) * (1 + lobatto_point(node));
    freedom[i] = std::sqrt(half_width(i) * lobatto_weight(node) *
                           std::max(0.0, 1 - std::pow(x[i] / reach, 2)));
  }
  std::vector normal(n, std::vector<double>(n + 1));
  const auto require = [&](std::vector<double> values, double wanted, double importance) {
    for (std::size_t i = 0; i < n; ++i) values[i] *= freedom[i];
    values.push_back(wanted);
    for (std::size_t i = 0; i < n; ++i) {
      for (std::size_t j = 0; j <= n; ++j)
        normal[i][j] += importance * importance * values[i] * values[j];
    }
  };
  std::vector<double> values(n);
  for (int power = 0; power < 3; ++power) {
    for (std::size_t i = 0; i < n; ++i) values[i] = std::pow(x[i], power);
    require(values, power == 0 ? 1 : 0, 1e4);
  }
  constexpr int waves = 8;
  for (int wave = 0; wave < waves; ++wave) {
    const double part = (wave + 0.5) / waves;
    const double k = part * top_wavenumber;
    for (const bool odd : {false, true}) {
      for (std::size_t i = 0; i < n; ++i) values[i] = odd ? std::sin(k * x[i]) : std::cos(k * x[i]);
      std::vector<double> slopes(n);
      for (std::size_t i = 0; i < n; i += edge_nodes)
        differentiate<double, false>(&values[i], &slopes[i]);
      for (std::size_t i = 0; i < n; ++i) slopes[i] /= k * half_width(i);
      // Long waves count for more, as they do in a seismogram.
      const double importance = 10 / std::pow(part + 0.1, 2);
      require(values, odd ? 0 : 1, importance);
      require(slopes, odd ? 1 : 0, importance);
    }
  }
  for (std::size_t i = 0; i < n; ++i) normal[i][i] += 1;
  std::vector<double> weights = solve_definite(normal);
  for (std::size_t i = 0; i < n; ++i) weights[i] *= freedom[i];
  return weights;
}

/// Weights along one axis, for consecutive elements.
struct Spread {
  int first;
  std::vector<EdgeValues> weights;
};

constexpr int most_neighbours = 2;  // on each side
constexpr int probes_per_source = 1 + 3 * 2 * most_neighbours;

/// The source, and by axis, side and distance, where its neighbours are tested for their material.
void add_probes(const HexMesh& mesh, const Place& source, std::vector<Place>& probes) {
  probes.push_back(source);
  for (int axis = 0; axis < 3; ++axis) {
    for (const int side : {-1, 1}) {
      for (int distance = 1; distance <= most_neighbours; ++distance) {
        Place probe = source;
        probe.brick[axis] += side * distance;
        probe.at[axis] = distance == 1 ? 0 : -0.8 * side;
        probes.push_back(mesh.inner().contains(probe.brick) ? probe : source);
      }
    }
  }
}

/// `rigidity` holds those at the source's probes.
Spread spread_along(const HexMesh& mesh, const Place& source, int axis, const double* rigidity) {
  const auto plane = [&](int i) {
    Place place = source;
    place.brick[axis] = std::min(i, mesh.all().size[axis] - 1);
    place.at[axis] = i == place.brick[axis] ? -1 : 1;
    return mesh.position(place)[axis] - mesh.position(source)[axis];
  };
  const auto is_horizon = [&](int i) {
    return axis == 2 &&
           std::ranges::count(mesh.box().horizons, mesh.box().planes[2][i], &Horizon::z) > 0;
  };
  std::array ends = {source.brick[axis], source.brick[axis] + 1};  // planes
  const double unit = (plane(ends[1]) - plane(ends[0])) / 2;
  for (const int side : {0, 1}) {
    for (int distance = 0; distance < most_neighbours; ++distance) {
      Brick next = source.brick;
      next[axis] = ends[side] - 1 + side;
      const double ratio =
          rigidity[1 + (2 * axis + side) * most_neighbours + distance] / rigidity[0];
      if (!mesh.inner().contains(next) || is_horizon(ends[side]) ||
          std::max(ratio, 1 / ratio) > most_contrast)
        break;
      ends[side] += 2 * side - 1;
    }
  }
  // What is cut off on one side is made up for on the other.
  const double nearer = std::min(-plane(ends[0]), plane(ends[1])) / unit;
  const double reach = std::max(spread_reach, 2 * spread_reach - nearer);
  while (plane(ends[0] + 1) <= -reach * unit) ++ends[0];
  while (plane(ends[1] - 1) >= reach * unit) --ends[1];
  std::vector<double> planes;
  for (int i = ends[0]; i <= ends[1]; ++i) planes.push_back(plane(i) / unit);
  if (planes.size() == 2) return {ends[0], {lagrange_values(source.at[axis])}};
  const std::vector<double> weights = fit_weights(planes, reach);
  Spread spread{ends[0], std::vector<EdgeValues>(planes.size() - 1)};
  for (std::size_t i = 0; i < weights.size(); ++i)
    spread.weights[i / edge_nodes][i % edge_nodes] = weights[i];
  return spread;
}

}  // namespace

std::vector<Material> materials_at(const HexMesh& mesh, const Problem& problem,
                                   const std::vector<Place>& places) {
  const Communicator& comm = mesh.comm();
  const IndexRange mine = even_share(std::ssize(places), comm.size(), comm.rank());
  std::vector<Segment> segments(mine.size());
  for_each_item_on_host(segments.size(), [&](std::size_t i) {
    const auto point = [&](double shift) {
      Place place = places[mine.begin + i];
      place.at[2] = std::clamp(place.at[2] + shift, -1.0, 1.0);
      return mesh.position(place);
    };
    const Vec3 low = point(-1e-5);
    const double flat = mesh.coordinate(2, places[mine.begin + i].brick[2], degree / 2);
    segments[i] = {low.x, low.y, low.z, point(1e-5).z, mesh.box().volume_at(flat)};
  });
  return comm.concatenate(materials_along(comm, problem, mesh.box(), segments));
}

std::vector<SourceShare> share_sources(const HexMesh& mesh, const Problem& problem,
                                       const std::vector<Place>& places) {
  const bool spread = places.size() <= most_spread_sources;
  std::vector<double> rigidity;
  if (spread) {
    std::vector<Place> probes;
    for (const Place& place : places) add_probes(mesh, place, probes);
    for (const Material& material : materials_at(mesh, problem, probes))
      rigidity.push_back(material.moduli().mu);
  }
  std::vector<SourceShare> shares;
  for (std::size_t s = 0; s < places.size(); ++s) {
    std::array<Spread, 3> along;
    Block covered;
    for (int axis = 0; axis < 3; ++axis) {
      along[axis] = spread ? spread_along(mesh, places[s], axis, &rigidity[s * probes_per_source])
                           : Spread{places[s].brick[axis], {lagrange_values(places[s].at[axis])}};
      covered.first[axis] = along[axis].first;
      covered.size[axis] = static_cast<int>(along[axis].weights.size());
    }
    covered = covered.overlap(mesh.owned());
    for (GlobalIndex e = 0; e < covered.count(); ++e) {
      SourceShare& share = shares.emplace_back(SourceShare{s, covered.brick(e), {}});
      for (int axis = 0; axis < 3; ++axis)
        share.weights[axis] = along[axis].weights[share.brick[axis] - along[axis].first];
    }
  }
  std::ranges::stable_sort(
      shares, {}, [&](const SourceShare& share) { return mesh.all().number(share.brick); });
  return shares;
}

}  // namespace seiche::wave::spectral
