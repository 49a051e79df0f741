#include "modules/wave/adjoint/method/spectral_sources.hpp"

#include <algorithm>

#include "core/base/host_threads.hpp"

namespace seiche::wave::adjoint {
namespace {

/// What a share's weights measure of a field: its strain, with the shears doubled, and itself.
template <class Field>
std::array<double, field_count> measure_with(const spectral::SourceShare& share,
                                             const spectral::Shape& shape, const Field& field) {
  using spectral::node_index;
  std::array<double, field_count> sums{};
  for (int node = 0; node < spectral::element_nodes; ++node) {
    double weight = 1;
    std::array<Vec3, 3> g;  // (axis, component)
    for (int axis = 0; axis < 3; ++axis) {
      const int i = node_index(node, axis);
      weight *= share.weights[axis][i];
      for (int n = 0; n < 3 * spectral::edge_nodes; ++n) {
        g[axis][n % 3] += spectral::lobatto_slope(i, n / 3) *
                          field(n % 3, node + (n / 3 - i) * spectral::node_stride(axis));
      }
    }
    g[2] = shape.z_scale[node / spectral::edge_nodes] * g[2];
    for (const int axis : {0, 1})
      g[axis] = shape.scale[axis] * g[axis] - shape.slope(axis, node) * g[2];
    const std::array values = {g[0].x,          g[1].y,          g[2].z,
                               g[0].y + g[1].x, g[1].z + g[2].y, g[0].z + g[2].x,
                               field(0, node),  field(1, node),  field(2, node)};
    for (int c = 0; c < field_count; ++c) sums[c] += weight * values[c];
  }
  return sums;
}

/// Where the matched layer takes its material from.
Segment within(const MeshedBox& box, const Segment& s) {
  const auto height = [&](double z) { return std::clamp(z, box.inner.low.z, box.highest); };
  return {std::clamp(s.x, box.inner.low.x, box.inner.high.x),
          std::clamp(s.y, box.inner.low.y, box.inner.high.y), height(s.low), height(s.high)};
}

std::map<int, int> rules_by_volume(const spectral::Run& run) {
  std::set<int> volumes;
  for (const Horizon& horizon : run.mesh.box().horizons) volumes.insert(horizon.volume);
  return rules_of_volumes(volumes, {}, run.problem.materials);
}

}  // namespace

ReceiverForces receiver_forces(const spectral::Run& run, const AdjointSource& source) {
  const Timeline& timeline = run.timeline;
  const std::int64_t steps = timeline.rounds;
  const spectral::TimeWarp warp = run.warp();
  std::vector<spectral::StepWeights> kernels(source.slopes.count);
  for_each_on_host(std::ssize(kernels), [&](std::int64_t k) {
    const double seconds =
        timeline.sample_interval * static_cast<double>(timeline.samples.begin + k);
    kernels[k] = warp.unwarp(seconds / run.step() + 0.5, !source.displacement);
  });
  std::vector<std::vector<double>> forces(3 * run.receivers.size());
  for_each_on_host(std::ssize(forces), [&](std::int64_t t) {
    const auto slopes = source.slopes.trace(run.receivers[t / 3], static_cast<int>(t % 3));
    std::vector<double>& force = forces[t];
    force.resize(steps + 1);
    for (std::size_t k = 0; k < slopes.size() && kernels[k].end() <= steps; ++k) {
      for (std::size_t i = 0; i < kernels[k].weights.size() && slopes[k] != 0; ++i)
        force[kernels[k].first + i] += slopes[k] * kernels[k].weights[i];
    }
    for (std::int64_t n = 0; n < steps; ++n)
      force[n] = source.displacement ? force[n + 1] : (force[n] - force[n + 1]) / run.step();
    cut_for_snapshots(force, std::max(1.0 * source.stride, timeline.sample_interval / run.step()));
  });

  const Communicator& comm = run.mesh.comm();
  std::vector<double> sizes(steps);
  for (const std::vector<double>& force : forces) {
    for (std::int64_t n = 0; n < steps; ++n) sizes[n] = std::max(sizes[n], std::abs(force[n]));
  }
  comm.reduce(sizes, Communicator::Reduction::max);
  const double largest = std::ranges::max(sizes);
  ReceiverForces found{steps - 1, largest / largest_force, {}};
  while (found.first_round >= 0 && sizes[found.first_round] <= negligible_force * largest)
    --found.first_round;
  found.changes.reserve((found.first_round + 1) * forces.size());
  for (std::int64_t n = found.first_round; n >= 0; --n) {
    for (const std::vector<double>& force : forces)
      found.changes.push_back((force[n] - (n < found.first_round ? force[n + 1] : 0)) / found.unit);
  }
  return found;
}

spectral::Run with_receivers_as_sources(const spectral::Run& run) {
  spectral::Run mirrored{{}, run.shared_mesh};
  mirrored.problem.sources.points.resize(run.receivers.size());
  mirrored.layer = run.layer;
  mirrored.timeline = run.timeline;
  for (std::size_t r = 0; r < run.receivers.size(); ++r) {
    const auto& [brick, at] = run.receiver_places[run.receivers[r]];
    mirrored.sources.push_back({r,
                                brick,
                                {spectral::lagrange_values(at[0]), spectral::lagrange_values(at[1]),
                                 spectral::lagrange_values(at[2])}});
  }
  std::ranges::stable_sort(mirrored.sources, {}, [&](const spectral::SourceShare& share) {
    return run.mesh.all().number(share.brick);
  });
  return mirrored;
}

Pieces node_pieces(const spectral::Run& run, const spectral::Block& mine) {
  const MeshedBox& box = run.mesh.box();
  const std::map<int, int> rules = rules_by_volume(run);
  Pieces pieces;
  pieces.points.reserve(mine.count() * spectral::element_nodes);
  pieces.starts.reserve(pieces.points.capacity() + 1);
  for (GlobalIndex i = 0; i < mine.count() * spectral::face_nodes; ++i) {
    const auto segments = run.mesh.segments(mine.brick(i / spectral::face_nodes),
                                            static_cast<int>(i % spectral::face_nodes));
    pieces.rules.insert(pieces.rules.end(), segments.size(), rules.at(segments[0].volume));
    for (const Segment& whole : segments) {
      const Segment s = within(box, whole);
      const std::size_t parts = box.samples_between(s.low, s.high);
      for (std::size_t p = 0; p < parts; ++p)
        pieces.points.push_back({s.x, s.y, std::lerp(s.low, s.high, (p + 0.5) / parts)});
      pieces.starts.push_back(pieces.points.size());
    }
  }
  return pieces;
}

StrainPoints gauss_pieces(const spectral::Run& run) {
  const std::map<int, int> rules = rules_by_volume(run);
  const spectral::Block mine = run.mesh.owned_inner();
  StrainPoints found;
  for (GlobalIndex e = 0; e < mine.count(); ++e) {
    const spectral::Brick brick = mine.brick(e);
    const spectral::Shape shape = run.mesh.shape(brick);
    const int rule = rules.at(run.mesh.segments(brick, 0)[0].volume);
    for (int n = 0; n < 9; ++n) {
      const auto point = [&](double z) {
        return run.mesh.position({brick, {gauss_points[n % 3], gauss_points[n / 3], z}});
      };
      const double column = gauss_weights[n % 3] * gauss_weights[n / 3] *
                            (point(1).z - point(0).z) / (shape.scale[0] * shape.scale[1]);
      for (int k = 0; k < 3; ++k) {
        found.pieces.points.push_back(point(gauss_points[k]));
        found.pieces.starts.push_back(found.pieces.points.size());
        found.pieces.rules.push_back(rule);
        found.volumes.push_back(column * gauss_weights[k]);
      }
    }
  }
  return found;
}

SourceStencil::SourceStencil(const spectral::Run& run, std::size_t point)
    : run_(run), point_(point), places_{run.source_places[point]} {
  // All count in the source's own element, so that their weights are fitted alike.
  const auto height = [&](spectral::Place place, double more) {
    place.at[2] += more;
    return run.mesh.position(place).z;
  };
  for (int p = 1; p < stencil_places; ++p) {
    spectral::Place moved = places_[0];
    moved.at[(p - 1) / 2] += p % 2 == 0 ? 1e-3 : -1e-3;
    if (p < 5)
      moved.at[2] +=
          (height(places_[0], 0) - height(moved, 0)) / (height(moved, 1) - height(moved, 0));
    places_.push_back(moved);
  }
  shares_ = share_sources(run.mesh, run.problem, places_);
}

std::vector<spectral::Brick> SourceStencil::bricks() const {
  std::vector<spectral::Brick> bricks(shares_.size());
  std::ranges::transform(shares_, bricks.begin(), &spectral::SourceShare::brick);
  return bricks;
}

SourceDerivatives SourceStencil::derivatives(
    const std::function<double(const spectral::Brick&, int, int)>& felt) const {
  std::vector<double> measured(places_.size() * field_count);
  for (const spectral::SourceShare& share : shares_) {
    std::array<double, std::size_t{3} * spectral::element_nodes> values{};
    for (int i = 0; i < std::ssize(values); ++i) values[i] = felt(share.brick, i % 3, i / 3);
    const auto sums = measure_with(share, run_.mesh.shape(share.brick),
                                   [&](int c, int node) { return values[3 * node + c]; });
    for (int c = 0; c < field_count; ++c) measured[share.source * field_count + c] += sums[c];
  }
  std::vector<Vec3> points;
  points.reserve(places_.size());
  for (const spectral::Place& place : places_) points.push_back(run_.mesh.position(place));
  return source_derivatives(run_.mesh.comm(), run_.problem.sources.points[point_], points,
                            measured);
}

}  // namespace seiche::wave::adjoint
