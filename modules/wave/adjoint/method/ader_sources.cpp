#include "modules/wave/adjoint/method/ader_sources.hpp"

#include "modules/wave/kernels/bernstein.hpp"
#include "modules/wave/method/averaging.hpp"
#include "modules/wave/method/basis.hpp"

namespace seiche::wave::adjoint {
namespace {

/// A force is linear between so many knots for each sample.
constexpr int knots_a_sample = 4;

/// The band-limited series through the samples, or minus its slope, from the last knot to the
/// first.
std::vector<double> reversed_knots(std::span<const double> samples, bool slope) {
  std::vector<double> kernel;
  for (int i = -sinc_reach * knots_a_sample; i <= sinc_reach * knots_a_sample; ++i) {
    const std::array<double, 3> sinc = tapered_sinc(1.0 * i / knots_a_sample);
    kernel.push_back(slope ? -sinc[1] : sinc[0]);
  }
  const std::int64_t count = knots_a_sample * (std::ssize(samples) - 1) + 1;
  std::vector<double> knots(count);
  for (std::int64_t k = 0; k < std::ssize(samples); ++k) {
    const std::int64_t first = (k - sinc_reach) * knots_a_sample;
    for (std::int64_t i = std::max<std::int64_t>(0, -first);
         i < std::min(std::ssize(kernel), count - first); ++i)
      knots[count - 1 - first - i] += samples[k] * kernel[i];
  }
  return knots;
}

std::vector<int> rules_of_cells(const DiscreteProblem& run, const GroupNames& names) {
  std::set<int> volumes;
  for (const Cell& cell : run.domain.cells) volumes.insert(cell.volume);
  const std::map<int, int> rules = rules_of_volumes(volumes, names, run.problem.materials);
  std::vector<int> found;
  for (const Cell& cell : run.domain.cells) found.push_back(rules.at(cell.volume));
  return found;
}

}  // namespace

CellForces cell_forces(const DiscreteProblem& run, const AdjointSource& source) {
  const Motions& slopes = source.slopes;
  double largest = 0;
  for (const double value : slopes.values) largest = std::max(largest, std::abs(value));
  if (largest == 0) return {};
  std::size_t last = 0;
  for (std::size_t i = 0; i < slopes.values.size(); ++i) {
    if (std::abs(slopes.values[i]) > negligible_force * largest)
      last = std::max(last, i % slopes.count);
  }
  const Timeline& timeline = run.timeline;
  const auto seconds = [&](std::size_t sample) {
    return slopes.start - timeline.begin + slopes.interval * static_cast<double>(sample);
  };
  // The filtered forces ring on for some snapshots.
  const double samples_a_snapshot = timeline.round_seconds * source.stride / slopes.interval;
  const auto tail = static_cast<std::size_t>(sinc_reach / 2.0 + 10 * samples_a_snapshot);
  CellForces found;
  found.first_round = std::min(
      timeline.rounds, static_cast<std::int64_t>(seconds(last + tail) / timeline.round_seconds));
  found.unit = largest / largest_force / std::pow(slopes.interval, source.displacement ? 1 : 2);
  const std::size_t count = slopes.count + tail;
  const double t0 = timeline.round_seconds * found.first_round - seconds(count - 1);
  for (const Hit& hit : run.receiver_places.hits) {
    for (int axis = 0; axis < 3; ++axis) {
      const auto trace = slopes.trace(hit.point, axis);
      std::vector<double> samples(trace.begin(), trace.end());
      samples.resize(count);
      cut_for_snapshots(samples, samples_a_snapshot);
      const std::vector<double> knots = reversed_knots(samples, !source.displacement);
      Forcing forcing{hit.cell, hit.at, {}, found.pulses.begin_samples(t0)};
      for (std::size_t k = 0; k < knots.size(); ++k)
        found.pulses.add_knot(forcing.pulse, slopes.interval * k / knots_a_sample,
                              knots[k] / largest);
      forcing.rates[vx + axis] = largest_force / run.domain.cells[hit.cell].moduli.density /
                                 static_cast<double>(run.receiver_places.counts[hit.point]);
      forcing.end = t0 + slopes.interval * static_cast<double>(count);
      found.forcings.push_back(forcing);
    }
  }
  return found;
}

std::vector<double> orthonormal_modes(int order) {
  const std::size_t size = cell_size(order - 1);
  const MassMatrix mass(order - 1);
  std::vector<double> matrix((size + size % 2) * size);
  for (std::size_t n = 0; n < size * size; ++n)
    matrix[n] = mass.lower_factor()[n % size * size + n / size];
  return matrix;
}

std::vector<double> linear_values(int order) {
  std::vector<double> matrix;
  for (const Barycentric& point : even_points(2)) {
    const auto [low, high] = std::ranges::minmax_element(point);
    std::vector<double> row(cell_size(order - 1));
    for (const auto& [at, weight] : tetrahedron_rule(order + 1)) {
      const std::vector<double> basis = basis_values(order - 1, at);
      for (std::size_t i = 0; i < row.size(); ++i)
        row[i] += 4 * weight * basis[i] * (at[high - point.begin()] - *low) / (*high - *low);
    }
    matrix.insert(matrix.end(), row.begin(), row.end());
  }
  return matrix;
}

Pieces cell_pieces(const DiscreteProblem& run, const GroupNames& names, std::size_t count) {
  Pieces pieces{.rules = rules_of_cells(run, names)};
  const std::array lattices = {even_points(2), even_points(rough_lattice)};
  pieces.rules.resize(count);
  // A cell of the matched layer has the material of one at the wall, whose middle is about so deep.
  const Bounds& box = run.domain.bounds;
  for (const Cell& cell : std::span(run.domain.cells).first(count)) {
    const double inset = cell.shape.mean_edge() / 5;
    for (const Barycentric& at : lattices[cell.material_variance > rough_variance ? 1 : 0]) {
      Vec3& point = pieces.points.emplace_back(cell.shape.point(at));
      for (int a = 0; a < 3; ++a) {
        if (point[a] < box.low[a]) point[a] = box.low[a] + inset;
        if (point[a] > box.high[a]) point[a] = box.high[a] - inset;
      }
    }
    pieces.starts.push_back(pieces.points.size());
  }
  return pieces;
}

StrainPoints cell_gauss_points(const DiscreteProblem& run, const GroupNames& names) {
  const std::vector<int> rules = rules_of_cells(run, names);
  const std::vector<Barycentric> lattice = even_points(2);
  StrainPoints found;
  for (std::size_t n = 0; n < 4 * run.domain.inner_cells().size(); ++n) {
    const Tetrahedron& shape = run.domain.cells[n / 4].shape;
    found.pieces.points.push_back(shape.point(lattice[n % 4]));
    found.pieces.starts.push_back(n + 1);
    found.pieces.rules.push_back(rules[n / 4]);
    found.volumes.push_back(shape.volume() / 4);
  }
  return found;
}

CellStencil::CellStencil(const DiscreteProblem& run, const SourceHome& home) {
  std::vector<SourceHome> homes(stencil_places, home);
  for (int p = 0; p < stencil_places; ++p) {
    if (p > 0) homes[p].position[(p - 1) / 2] += (p % 2 == 0 ? 0.01 : -0.01) * home.edge;
    homes[p].source = p;
    places.push_back(homes[p].position);
  }
  shares = spread_sources(run.domain, homes);
}

}  // namespace seiche::wave::adjoint
