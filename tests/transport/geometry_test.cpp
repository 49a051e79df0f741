#include <algorithm>
#include <numeric>
#include <random>
#include <set>

#include "modules/transport/kernels/limiter.hpp"
#include "modules/transport/method/emission_rates.hpp"
#include "modules/transport/method/method.hpp"
#include "tests/support/testing.hpp"

namespace seiche::transport {
namespace {

TEST(CubedSphere, CurveIsUnbrokenAndElementsCoverTheSphere) {
  for (const int ne : {1, 2, 3, 5, 7, 12}) {
    const CubedSphere sphere(ne);
    double area = 0;
    for (int element = 0; element < sphere.elements(); ++element) {
      for (const double part : sphere.metric(element).area) area += part;
      const int next = (element + 1) % sphere.elements();
      EXPECT_EQ(std::ranges::count(sphere.neighbours(element), next), 1) << ne << " " << element;
      const Surrounding around =
          sphere.surrounding(sphere.position({element, 6}), Weighting::linear);
      EXPECT_EQ(around.element, element);
      EXPECT_NEAR(around.weights.at(std::ranges::find(around.points, 6) - around.points.begin()), 1,
                  1e-12);
    }
    EXPECT_NEAR(area / (4 * pi * earth_radius * earth_radius), 1, 5e-4 / std::pow(ne, 6));
  }
}

TEST(CubedSphere, ArcTangentIsExactToRounding) {
  for (int i = -1000; i <= 1000; ++i)
    ASSERT_NEAR(arc_tangent(i / 1000.0), std::atan(i / 1000.0), 2e-15);
}

TEST(CubedSphere, RanksOwnEachNodeOnce) {
  const CubedSphere sphere(3);
  for (const int ranks : {1, 7, 60}) {
    std::vector<std::int64_t> names;
    for (int rank = 0; rank < ranks; ++rank) {
      const Subdomain subdomain(sphere, ranks, rank, 2);
      for (int node = 0; node < subdomain.owned_nodes; ++node)
        names.push_back(sphere.node_name(subdomain.nodes[node]));
    }
    std::ranges::sort(names);
    EXPECT_EQ(std::ssize(names), sphere.nodes());
    EXPECT_EQ(std::ranges::adjacent_find(names), names.end());
  }
}

TEST(CubedSphere, SubdomainsHaveThePredictedSizes) {
  const CubedSphere sphere(9);
  for (const int ranks : {1, 2, 13}) {
    int sent = 0;
    int received = 0;
    for (int rank = 0; rank < ranks; ++rank) {
      const Subdomain real(sphere, ranks, rank, 0);
      const PredictedSubdomain predicted(sphere, ranks, rank, 0);
      // The cube's eight corners have three elements, not four.
      EXPECT_NEAR(predicted.owned_nodes, real.owned_nodes, 2);
      EXPECT_NEAR(predicted.touched_nodes, real.touched_nodes, 2);
      EXPECT_EQ(predicted.ghost_point_count, real.ghost_point_count);
      EXPECT_EQ(real.edge_nodes(), std::ssize(real.shared_nodes));
      sent += predicted.sent_points;
      received += real.ghost_point_count;
    }
    EXPECT_EQ(sent, received);
  }
}

/// Lets each edge point store its node's number, and counts the terms that reach another node.
int misplaced_terms(const Subdomain& subdomain, const SumOrder& order) {
  const int border = subdomain.border_elements;
  const int turns = subdomain.own_elements;
  std::vector<int> stored(std::size_t{1} * turns * edge_points, -1);
  int misplaced = 0;
  const auto sum = [&](int run) {
    for (int i = order.turns[run].first_node; i < order.turns[run + 1].first_node; ++i) {
      for (const int row : order.shared_nodes[i].edge_rows)
        misplaced +=
            row >= 0 && row < std::ssize(stored) && stored[row] != order.shared_nodes[i].node;
    }
  };
  for (const IndexRange launch : {IndexRange{0, border}, IndexRange{border, turns}}) {
    for (GlobalIndex step = 0; step < launch.size(); ++step) {
      for (int thread = 0; thread < order.threads; ++thread) {  // in lockstep
        const IndexRange share = even_share(launch.size(), order.threads, thread);
        if (step >= share.size()) continue;
        const auto turn = static_cast<int>(launch.begin + share.begin + step);
        const int e = subdomain.work_order[turn];
        for_points([&](int p) {
          if (on_edge(p)) stored[edge_row(order.slots[e], p)] = subdomain.points[e][p];
        });
        sum(turn);
      }
    }
  }
  sum(turns);
  sum(turns + 1);
  return misplaced;
}

TEST(SumOrder, ReusesRowsOnlyAfterTheyAreSummed) {
  for (const int ranks : {1, 3}) {
    const Subdomain subdomain(CubedSphere(12), ranks, ranks / 2, 0);
    for (const int threads : {1, 2, 5}) {
      const SumOrder order(subdomain, threads);
      EXPECT_EQ(misplaced_terms(subdomain, order), 0);
      EXPECT_LT(std::ssize(std::set(order.slots.begin(), order.slots.end())),
                subdomain.own_elements);
      for (int turn = 0; turn < subdomain.border_elements; ++turn)  // as the exchange expects
        EXPECT_EQ(order.slots[subdomain.work_order[turn]], subdomain.work_order[turn]);
    }
  }
}

TEST(Element, LaplacianHasSphericalHarmonicsAsEigenfunctions) {
  const CubedSphere sphere(8);
  const auto harmonic = [](const Vec3& x) { return x.x * x.y * x.z; };  // of degree 3
  double energy = 0;
  double squares = 0;
  for (int element = 0; element < sphere.elements(); ++element) {
    const MetricTerms metric = sphere.metric(element);
    Points<double> values;
    for (int p = 0; p < element_points; ++p) values[p] = harmonic(sphere.position({element, p}));
    const Points<double> laplacian = weak_laplacian(stiffness_of(metric), values);
    for (int p = 0; p < element_points; ++p) {
      energy += values[p] * laplacian[p];
      squares += values[p] * values[p] * metric.area[p];
    }
  }
  EXPECT_NEAR(energy / squares * earth_radius * earth_radius, -3 * 4, 1e-4);
}

TEST(Element, StableWeightsReproduceParabolasAndNodalValues) {
  for (int step = -20; step <= 20; ++step) {
    const double x = step / 20.0;
    for (int power = 0; power < 3; ++power) {
      double sum = 0;
      for (int i = 0; i < side_points; ++i)
        sum += stable_weights(x)[i] * std::pow(abscissa(i), power);
      EXPECT_NEAR(sum, std::pow(x, power), 1e-15);
    }
  }
  for (int i = 0; i < side_points; ++i) EXPECT_NEAR(stable_weights(abscissa(i))[i], 1, 1e-15);
}

TEST(Limiter, KeepsMassAndRangeAndLeavesGoodFieldsAlone) {
  std::mt19937 random(3);
  const auto uniform = [&](double low, double high) {
    return std::uniform_real_distribution(low, high)(random);
  };
  for (int trial = 0; trial < 2000; ++trial) {
    const double low = uniform(-1, 0.5);
    const double high = uniform(low, 2);
    PointAir<double> air{};
    Points<Lanes> mass;
    double total = 0;
    for (int p = 0; p < element_points; ++p) {
      air.total += air.mass[p] = uniform(0.1, 3);
      mass[p] = splat(air.mass[p] * uniform(0, 1));
      total += lane_of(mass[p], 0);
    }
    const Points<Lanes> before = mass;
    double balance = -total;
    air.per_total = 1 / air.total;
    limit(mass, air, {splat(low), splat(high)});
    for (int p = 0; p < element_points; ++p) {
      const double q = lane_of(mass[p], 0) / air.mass[p];
      balance += air.mass[p] * q;
      ASSERT_GE(q, std::min(low, total / air.total) - 1e-14);
      ASSERT_LE(q, std::max(high, total / air.total) + 1e-14);
      if (low < 0 && high > 1) {
        ASSERT_NEAR(q * air.mass[p], lane_of(before[p], 0), 4e-15);
      }
    }
    ASSERT_NEAR(balance, 0, 2e-14);
  }
}

TEST(NodeRates, KeepsAPointsRateAndPlace) {
  const CubedSphere sphere(6);
  const Subdomain subdomain(sphere, 1, 0, 0);
  for (const Angles place :
       std::vector<Angles>{{-0.34, 1.11}, {0, pi / 2}, {pi / 4, 0}, {7, -0.6}}) {
    double total = 0;
    Vec3 centre;
    NodeRates shares;
    add_point_rates(sphere, subdomain, place, 5, shares);
    for (const auto& [node, rate] : shares) {
      total += rate;
      centre = centre + rate * sphere.position(subdomain.nodes[node]);
    }
    EXPECT_NEAR(total, 5, 1e-14);
    EXPECT_LT(arc(normalized(centre), to_vector(place)) * earth_radius, 0.4 * mean_spacing(6));
  }
}

/// Of the assembled Laplacian, by the power method, which approaches it from below.
double measured_eigenvalue(int ne) {
  const Mesh mesh(Communicator::self(), ne, 0, 1);
  const std::vector<Stiffness> stiffness = to_host(mesh.stiffness);
  std::vector<double> field(mesh.subdomain.nodes_in_reach);
  for (int node = 0; node < mesh.subdomain.nodes_in_reach; ++node)
    field[node] = std::sin(1.0 * node * node);
  double growth = 0;
  for (int iteration = 0; iteration < 300; ++iteration) {
    std::vector<double> image(field.size());
    for (std::size_t e = 0; e < stiffness.size(); ++e) {
      const Points<int>& nodes = mesh.subdomain.points[e];
      Points<double> values;
      for_points([&](int p) { values[p] = field[nodes[p]]; });
      values = weak_laplacian(stiffness[e], values);
      for_points([&](int p) { image[nodes[p]] -= values[p] / mesh.host_area[nodes[p]]; });
    }
    growth = std::sqrt(std::inner_product(image.begin(), image.end(), image.begin(), 0.0));
    for (std::size_t node = 0; node < field.size(); ++node) field[node] = image[node] / growth;
  }
  return growth;
}

// The winds' balance would diverge if the bound were too low.
TEST(Laplacian, ItsLargestEigenvalueIsJustBelowTheBound) {
  for (const int ne : {1, 2, 3, 4, 5, 7, 12, 20}) {
    const double share = measured_eigenvalue(ne) / largest_eigenvalue(ne);
    EXPECT_LT(share, 1) << ne;
    EXPECT_GT(share, 0.95) << ne;
  }
}

}  // namespace
}  // namespace seiche::transport
