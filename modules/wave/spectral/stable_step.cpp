// Leapfrog steps are stable below 2 / w, where w is the mesh's highest angular frequency. That is
// at most the highest of any element vibrating on its own. A quick upper
// bound ranks the elements; the highest are solved by the power method until no bound is higher
// than what has been found, or the effort allowed is spent.
#include "core/base/host_loops.hpp"
#include "core/checkpoint/checksum.hpp"
#include "modules/wave/spectral/hex_mesh.hpp"

namespace seiche::wave::spectral {
namespace {

/// The highest squared frequency of the element [-1, 1] of a string with unit speed, rounded up.
constexpr double string_eigenvalue = 45.84;
/// For what the power method may still lack.
constexpr double eigenvalue_margin = 1.01;

/// An element on its own. Moduli and density are times the node's volume.
struct FreeElement {
  using Nodes = std::array<double, element_nodes>;
  std::array<double, 2> scale;
  Nodes lambda, mu, mass, z_scale;
  std::array<Nodes, 2> slope;

  FreeElement(const HexMesh& mesh, const Brick& brick) {
    const Shape shape = mesh.shape(brick);
    const auto media = mesh.media(brick);
    scale = shape.scale;
    for (int node = 0; node < element_nodes; ++node) {
      const double volume = shape.volume(node);
      lambda[node] = volume * media[node].moduli.lambda;
      mu[node] = volume * media[node].moduli.mu;
      mass[node] = volume * media[node].moduli.density;
      z_scale[node] = shape.z_scale[node / edge_nodes];
      for (const int axis : {0, 1}) slope[axis][node] = mesh.curved() ? shape.slope(axis, node) : 0;
    }
  }

  /// Of the squared frequency, by Gershgorin's theorem on the metric.
  double bound() const {
    std::array<double, 3> most{};
    double lightest = Bounds::far;
    for (int node = 0; node < element_nodes; ++node) {
      const double weight = node_weight(node);
      const double modulus = (std::max(lambda[node], 0.0) + 2 * mu[node]) / weight;
      const double a = slope[0][node];
      const double b = slope[1][node];
      const double xz = std::abs(a) * scale[0] * z_scale[node];
      const double yz = std::abs(b) * scale[1] * z_scale[node];
      const double zz = z_scale[node] * z_scale[node] * (1 + a * a + b * b);
      most = {std::max(most[0], modulus * (scale[0] * scale[0] + xz)),
              std::max(most[1], modulus * (scale[1] * scale[1] + yz)),
              std::max(most[2], modulus * (zz + xz + yz))};
      lightest = std::min(lightest, mass[node] / weight);
    }
    return string_eigenvalue * (most[0] + most[1] + most[2]) / lightest;
  }

  template <bool Transposed>
  static Nodes along(int axis, const Nodes& field) {
    Nodes result;
    const int stride = node_stride(axis);
    for (int line = 0; line < face_nodes; ++line) {
      const int first = line / stride * stride * edge_nodes + line % stride;
      EdgeValues values;
      EdgeValues slopes;
      for (int i = 0; i < edge_nodes; ++i) values[i] = field[first + i * stride];
      differentiate<double, Transposed>(values.data(), slopes.data());
      for (int i = 0; i < edge_nodes; ++i) result[first + i * stride] = slopes[i];
    }
    return result;
  }

  std::array<Nodes, 3> restoring_forces(const std::array<Nodes, 3>& u) const {
    std::array<std::array<Nodes, 3>, 3> gradient;
    for (int c = 0; c < 3; ++c) {
      auto& g = gradient[c] = {along<false>(0, u[c]), along<false>(1, u[c]), along<false>(2, u[c])};
      for (int n = 0; n < element_nodes; ++n) {
        g[2][n] *= z_scale[n];
        for (const int a : {0, 1}) g[a][n] = scale[a] * g[a][n] - slope[a][n] * g[2][n];
      }
    }
    std::array<Nodes, 3> forces{};
    for (int c = 0; c < 3; ++c) {
      std::array<Nodes, 3> flux;
      for (int n = 0; n < element_nodes; ++n) {
        for (int a = 0; a < 3; ++a) flux[a][n] = mu[n] * (gradient[c][a][n] + gradient[a][c][n]);
        flux[c][n] += lambda[n] * (gradient[0][0][n] + gradient[1][1][n] + gradient[2][2][n]);
        flux[2][n] =
            z_scale[n] * (flux[2][n] - slope[0][n] * flux[0][n] - slope[1][n] * flux[1][n]);
        for (const int a : {0, 1}) flux[a][n] *= scale[a];
      }
      for (int a = 0; a < 3; ++a) {
        const Nodes part = along<true>(a, flux[a]);
        for (int n = 0; n < element_nodes; ++n) forces[c][n] += part[n];
      }
    }
    return forces;
  }

  double squared_frequency() const {
    constexpr int iterations = 40;
    std::array<Nodes, 3> u;
    for (int i = 0; i < 3 * element_nodes; ++i)
      u[i / element_nodes][i % element_nodes] =
          std::sin(0.7 * i * i) / node_weight(i % element_nodes);
    double growth = 1;
    for (int iteration = 0; iteration < iterations; ++iteration) {
      const std::array<Nodes, 3> forces = restoring_forces(u);
      double before = 0;
      double after = 0;
      for (int c = 0; c < 3; ++c) {
        for (int n = 0; n < element_nodes; ++n) {
          const double acceleration = forces[c][n] / mass[n];
          before += mass[n] * u[c][n] * u[c][n];
          after += forces[c][n] * acceleration;
          u[c][n] = acceleration / growth;
        }
      }
      growth = std::sqrt(after / before);
    }
    return growth;
  }
};

struct Candidate {
  double bound;
  /// Elements with the same are alike.
  std::uint32_t checksum;
  GlobalIndex number;
};

/// The highest first, one of each kind.
void keep_highest(std::vector<Candidate>& candidates, std::size_t count) {
  std::ranges::sort(candidates, {},
                    [](const Candidate& c) { return std::tuple(-c.bound, c.checksum, c.number); });
  const auto end = std::unique(
      candidates.begin(), candidates.end(),
      [](const auto& a, const auto& b) { return a.bound == b.bound && a.checksum == b.checksum; });
  candidates.resize(std::min<std::size_t>(count, end - candidates.begin()));
}

/// In a level box the narrowest column has the highest frequency.
Block suspects(const HexMesh& mesh) {
  if (!mesh.box().level) return mesh.owned();
  Block column{{}, {1, 1, mesh.all().size[2]}};
  for (const int axis : {0, 1}) {
    const std::vector<double>& planes = mesh.box().planes[axis];
    int& best = column.first[axis];
    for (int i = 1; i < mesh.all().size[axis]; ++i)
      best = planes[i + 1] - planes[i] < planes[best + 1] - planes[best] ? i : best;
  }
  return column.overlap(mesh.owned());
}

}  // namespace

StableStep stable_step(const HexMesh& mesh) {
  const Communicator& comm = mesh.comm();
  const Block block = suspects(mesh);
  std::vector<Candidate> candidates(block.count());
  for_each_item_on_host(candidates.size(), [&](std::size_t i) {
    const Brick brick = block.brick(static_cast<GlobalIndex>(i));
    const FreeElement element(mesh, brick);
    Checksum sum;
    sum.add(element.lambda).add(element.mu).add(element.mass).add(element.scale);
    candidates[i] = {element.bound(), sum.value(), mesh.all().number(brick)};
  });
  // Solving one takes as long as stepping a thousand.
  const std::size_t effort = std::clamp<GlobalIndex>(mesh.all().count() / 50, 64, 20000);
  keep_highest(candidates, effort + 1);
  candidates = comm.concatenate(candidates);
  keep_highest(candidates, effort + 1);

  std::pair<double, GlobalIndex> highest;
  for (std::size_t done = 0; done < candidates.size() && candidates[done].bound > highest.first;) {
    if (done == effort) {
      highest = {candidates[done].bound, candidates[done].number};
      break;
    }
    std::vector<double> found(std::min({2 * done + 1, effort, candidates.size()}) - done);
    for_each_on_host(std::ssize(found), [&](std::size_t i) {
      const Candidate& candidate = candidates[done + i];
      const Brick brick = mesh.all().brick(candidate.number);
      if (!mesh.owned().contains(brick) || candidate.bound <= highest.first) return;
      found[i] = std::min(candidate.bound,
                          eigenvalue_margin * FreeElement(mesh, brick).squared_frequency());
    });
    comm.reduce(found, Communicator::Reduction::max);
    for (const double value : found)
      highest = std::max(highest, {value, candidates[done++].number});
  }
  return {2 / std::sqrt(highest.first), mesh.all().brick(highest.second)};
}

}  // namespace seiche::wave::spectral
