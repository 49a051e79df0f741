// Gradients against finite differences and closed forms.
#include <gtest/gtest.h>

#include <complex>
#include <numeric>
#include <set>

#include "modules/wave/waveforms.hpp"

namespace seiche::wave::adjoint {
namespace {

constexpr std::array speeds_and_density = {&Material::vp, &Material::vs, &Material::density};
constexpr std::array their_derivatives = {&Derivatives::dlnvp, &Derivatives::dlnvs,
                                          &Derivatives::dlnrho};

Vec3 node_position(const GriddedModel& grid, std::size_t n) {
  const auto& [x, y, z] = grid.axes;
  return {x[n % x.size()], y[n / x.size() % y.size()], z[n / x.size() / y.size()]};
}

GriddedModel grid_over(const Bounds& box, double spacing,
                       const std::function<Material(Vec3)>& material) {
  GriddedModel grid;
  std::size_t count = 1;
  for (int a = 0; a < 3; count *= grid.axes[a++].size()) {
    for (int i = 0; box.low[a] + i * spacing < box.high[a] + 1; ++i)
      grid.axes[a].push_back(box.low[a] + i * spacing);
  }
  for (std::size_t n = 0; n < count; ++n) grid.nodes.push_back(material(node_position(grid, n)));
  return grid;
}

double bump(Vec3 point, Vec3 centre, double radius) {
  return std::pow(std::max(0.0, 1 - std::pow(norm(point - centre) / radius, 2)), 2);
}

/// Rock with a gradient in a turned box, optionally under a hill and with Q. The data come from
/// other speeds and another source.
Study small_study(Method method, bool rough, const Communicator& comm = Communicator::self()) {
  Study study;
  Problem& problem = study.problem;
  problem.method = method;
  Box box{.x = {-2700, 2700}, .y = {-1800, 1800}, .z = {-2700, 0}, .spacing = 900};
  if (rough) {
    box.azimuth = 10;
    box.topography = [](const std::vector<Vec3>& points) {
      std::vector<double> heights(points.size());
      std::ranges::transform(points, heights.begin(), [](const Vec3& p) {
        return 300 * std::exp(-(p.x * p.x + p.y * p.y) / 2e6);
      });
      return heights;
    };
    problem.attenuation = {1, {0.2, 3}};
  }
  problem.mesh = box;
  // A matched layer on all sides would have nine times the box's elements.
  problem.boundaries.free_surface = {"xmin", "ymin", "ymax", "bottom"};
  // The adjoint of ADER-DG is only as exact as the waves are resolved.
  const double sigma = method == Method::ader_dg ? 0.36 : 0.22;
  problem.end_time = 3.2 + 4.5 * sigma;
  problem.materials.resize(1);
  study.grid = grid_over({{-3300, -2400, -2700}, {3300, 2400, 300}}, 300, [&](Vec3 p) {
    return Material{4000 - p.z / 5, 2200 - p.z / 9, 2500 - p.z / 20,
                    rough ? 45 : Material::lossless, rough ? 20 : Material::lossless};
  });
  problem.receivers = {
      .list = {{.station = "A", .position = {1900, 500, 0}, .snap = Receiver::Snap::ground},
               {.station = "B", .position = {1700, -800, -1100}}},
      .interval = 0.05};
  Sources sources;
  sources.add({{-1600, 130, -1300},
               earth::unit_gaussian(sigma, 4.5 * sigma),
               {3e14, -1e14, 2e14, 1e15, 4e14, -5e14}});
  study.events = {{"one", sources}};
  Study truth = study;
  for (Material& m : truth.grid->nodes) m = {m.vp * 1.03, m.vs * 0.96, m.density, m.qp, m.qs};
  truth.events[0].sources.points[0].tensor[3] *= 1.2;
  study.events[0].data = simulate_data(comm, truth)[0];
  study.comparison.windows = Comparison::Windows::whole;
  return study;
}

/// By central differences. change(study, amount) moves the study.
double misfit_slope(const Study& study, double step,
                    const std::function<void(Study&, double)>& change) {
  double slope = 0;
  for (const int side : {-1, 1}) {
    Study moved = study;
    change(moved, side * step);
    slope += side * assess(Communicator::self(), moved).misfit / (2 * step);
  }
  return slope;
}

void expect_close(double found, double expected, double share, const std::string& what) {
  EXPECT_NEAR(found, expected, share * std::abs(expected)) << what;
  ::testing::Test::RecordProperty(what, formatted("{:.3f}%", 100 * (found / expected - 1)));
}

void check_nodes(const Study& study, const Gradient& found, double share) {
  const auto shape = [&](std::size_t n) {
    return bump(node_position(*study.grid, n), {100, 0, -800}, 1200);
  };
  for (int k = 0; k < 3; ++k) {
    double predicted = 0;
    for (std::size_t n = 0; n < study.grid->nodes.size(); ++n)
      predicted += shape(n) * (found.by_node.*their_derivatives[k])[n];
    const double slope = misfit_slope(study, 2e-3, [&](Study& moved, double amount) {
      for (std::size_t n = 0; n < moved.grid->nodes.size(); ++n)
        moved.grid->nodes[n].*speeds_and_density[k] *= std::exp(amount * shape(n));
    });
    expect_close(predicted, slope, share, formatted("nodes_{}", k));
  }
}

/// The scheme, the misfit, and whether the model is rough.
using GradientCase = std::tuple<Method, Misfit, bool>;
class Gradients : public ::testing::TestWithParam<GradientCase> {};

TEST_P(Gradients, MatchFiniteDifferencesAtTheNodesAndTheSource) {
  const auto [method, misfit, rough] = GetParam();
  Study study = small_study(method, rough);
  study.comparison.misfit = misfit;
  if (rough) study.comparison.band = {0.2, 1.5};
  const Gradient found = gradient(Communicator::self(), study);
  ASSERT_EQ(found.measurements.size(), 6U);
  check_nodes(study, found, 0.01);

  ASSERT_EQ(found.sources.size(), 1U);
  const earth::Tensor way = {1, -2, 3, -1, 2, 4};
  const double by_tensor = misfit_slope(study, 2e11, [&](Study& moved, double amount) {
    for (int c = 0; c < 6; ++c) moved.events[0].sources.points[0].tensor[c] += amount * way[c];
  });
  expect_close(std::inner_product(way.begin(), way.end(), found.sources[0].tensor.begin(), 0.0),
               by_tensor, 0.01, "tensor");
  const Vec3 direction = normalized({2, -1, 1});
  const double by_place = misfit_slope(study, 1, [&](Study& moved, double amount) {
    Vec3& position = moved.events[0].sources.points[0].position;
    position = position + amount * direction;
  });
  expect_close(dot(direction, found.sources[0].position), by_place, 0.01, "position");
}

INSTANTIATE_TEST_SUITE_P(Spectral, Gradients,
                         ::testing::Values(GradientCase{Method::spectral, Misfit::waveform, false},
                                           GradientCase{Method::spectral, Misfit::waveform, true},
                                           GradientCase{Method::spectral, Misfit::delay, true},
                                           GradientCase{Method::spectral, Misfit::phase, true}));

INSTANTIATE_TEST_SUITE_P(AderDg, Gradients,
                         ::testing::Values(GradientCase{Method::ader_dg, Misfit::waveform, true},
                                           GradientCase{Method::ader_dg, Misfit::delay, false},
                                           GradientCase{Method::ader_dg, Misfit::phase, false}));

/// Two uniform layers, a force, and displacements.
void check_uniform_materials(Method method) {
  Study study = small_study(Method::spectral, false);
  study.problem.method = method;
  study.grid.reset();
  study.problem.single_precision = true;
  study.problem.boundaries.free_surface = {"xmin", "ymin", "ymax"};
  std::get<Box>(study.problem.mesh).interfaces = {-900};
  study.problem.materials = {{.material = {3800, 2100, 2400}, .volumes = {"1"}},
                             {.material = {4400, 2450, 2600}, .volumes = {"2"}}};
  study.comparison.displacement = true;
  PointSource& source = study.events[0].sources.points[0];
  source.tensor = {};
  source.force = {1e12, 2e12, -1e12};
  Study truth = study;
  truth.problem.materials[0].material = {3950, 2020, 2500};
  truth.problem.materials[1].material = {4600, 2400, 2600};
  study.events[0].data = simulate_data(Communicator::self(), truth)[0];
  const Gradient found = gradient(Communicator::self(), study);
  for (const int n : {0, 2, 4}) {
    const double slope = misfit_slope(study, 2e-3, [&](Study& moved, double amount) {
      moved.problem.materials[n / 3].material.*speeds_and_density[n % 3] *= std::exp(amount);
    });
    expect_close((found.by_material.*their_derivatives[n % 3])[n / 3], slope, 0.01,
                 formatted("material_{}_property_{}", n / 3, n % 3));
  }
  const double by_force = misfit_slope(study, 1e10, [](Study& moved, double amount) {
    moved.events[0].sources.points[0].force.y += amount;
  });
  expect_close(found.sources[0].force.y, by_force, 0.01, "force");
}

TEST(UniformGradients, MatchFiniteDifferencesOnSpectralElements) {
  check_uniform_materials(Method::spectral);
}

TEST(UniformGradients, MatchFiniteDifferencesOnTetrahedra) {
  check_uniform_materials(Method::ader_dg);
}

double relative_difference(const std::vector<double>& a, const std::vector<double>& b) {
  double difference = 0;
  for (std::size_t i = 0; i < a.size(); ++i) difference += std::pow(a[i] - b.at(i), 2);
  return std::sqrt(difference / std::inner_product(a.begin(), a.end(), a.begin(), 0.0));
}

class KeepingListener final : public Monitor {
 public:
  void report(std::string_view label, std::string_view value) const override {
    if (label == "forward field") said = value;
  }
  mutable std::string said;
};

TEST(ForwardField, GivesOneGradientHoweverLittleMemoryThereIs) {
  Study study = small_study(Method::spectral, true);
  study.problem.single_precision = true;
  study.problem.end_time = 24;
  study.problem.attenuation.reset();
  const Gradient kept = gradient(Communicator::self(), study);
  std::set<std::string> ways;
  for (const double bytes : {16e6, 5e6, 2.4e6}) {
    study.memory = bytes;
    KeepingListener listener;
    const Gradient found = gradient(Communicator::self(), study, listener);
    EXPECT_LT(relative_difference(kept.by_node.dlnvs, found.by_node.dlnvs), 1e-3) << listener.said;
    for (const char* way : {"compressed", "recomputed", "from 0 checkpoints"}) {
      if (listener.said.find(way) != std::string::npos) ways.insert(way);
    }
    if (listener.said.find("recomputed") != std::string::npos &&
        listener.said.find("from 0") == std::string::npos)
      ways.insert("from checkpoints");
  }
  EXPECT_EQ(ways.size(), 4U) << join({ways.begin(), ways.end()});
  study.memory = 1e4;
  EXPECT_THROW(gradient(Communicator::self(), study), SystemError);
}

TEST(ParallelGradients, AreThoseOfOneRankInGroupsOrTogether) {
  Study study = small_study(Method::spectral, true);
  study.events.push_back(study.events[0]);
  study.events[1].sources.points[0].position.y -= 300;
  const Gradient alone = gradient(Communicator::self(), study);
  for (const int ranks : {0, 3}) {
    study.ranks_per_event = ranks;
    const Gradient shared = gradient(Communicator::world(), study);
    EXPECT_NEAR(shared.misfit, alone.misfit, 1e-12 * alone.misfit);
    EXPECT_LT(relative_difference(alone.by_node.dlnrho, shared.by_node.dlnrho), 1e-10);
    ASSERT_EQ(shared.sources.size(), 2U);
    expect_close(shared.sources[1].position.z, alone.sources[1].position.z, 1e-8, "depth");
    EXPECT_EQ(shared.fits.back().predicted, alone.fits.back().predicted);
  }
}

TEST(ParallelKernelRows, AddUpToTheGradientOfTheDelays) {
  Study study = small_study(Method::spectral, true);
  study.comparison.misfit = Misfit::delay;
  study.comparison.band = {0.2, 1.5};
  const DelayKernels rows = delay_kernels(Communicator::world(), study, 1e-4);
  if (!Communicator::world().is_root()) return;
  const Gradient adjoint = gradient(Communicator::self(), study);
  const std::size_t nodes = study.grid->nodes.size();
  std::vector<double> sums(2 * nodes);
  for (std::size_t r = 0; r + 1 < rows.row_starts.size(); ++r) {
    for (std::int64_t i = rows.row_starts[r]; i < rows.row_starts[r + 1]; ++i)
      sums[rows.columns[i]] -= rows.assessment.measurements[r].delay * rows.values[i];
  }
  for (const int k : {0, 1}) {
    double scattered = 0;
    double expected = 0;
    for (std::size_t n = 0; n < nodes; ++n) {
      const double shape = bump(node_position(*study.grid, n), {100, 0, -800}, 1200);
      scattered += shape * sums[k * nodes + n];
      expected += shape * (adjoint.by_node.*their_derivatives[k])[n];
    }
    expect_close(scattered, expected, 0.03, formatted("rows_{}", k));
  }
}

/// For P waves from an explosion, whose moment rate is a Gaussian, to a sensor along the path. With
/// distances r1 and r2 to the ends of a path of length R, and the velocity's power spectrum P,
///   K = -R / (2 pi c^2 r1 r2) * int w^3 P sin(w (r1 + r2 - R) / c) dw / int w^2 P dw
/// (Dahlen, Hung and Nolet 2000, Geophys. J. Int. 141), here with the sensor's cosine and near
/// field.
double banana_doughnut(Vec3 point, double length, double c, double sigma) {
  const double r1 = norm(point + Vec3{length / 2, 0, 0});
  const double r2 = norm(point - Vec3{length / 2, 0, 0});
  std::array<double, 2> integrals{};
  for (int i = 1; i < 20; ++i) {
    const double w = 0.25 * i / sigma;
    const std::complex<double> direct(1, c / (w * length));
    const std::complex<double> scattered =
        std::complex(1.0, c / (w * r2)) * std::polar(1.0, w * (r1 + r2 - length) / c);
    const double power = w * w * std::exp(-w * w * sigma * sigma) * std::norm(direct);
    integrals[0] += w * w * w * power * (scattered / direct).imag();
    integrals[1] += w * w * power;
  }
  return -length / (2 * pi * c * c * r1 * r2) * integrals[0] / integrals[1] *
         (length / 2 - point.x) / r2;
}

TEST(DelayKernel, IsTheBananaDoughnutAndAddsUpToMinusTheTravelTime) {
  constexpr double c = 4000;
  constexpr double sigma = 0.1;
  constexpr double length = 8e3;
  constexpr double spacing = 700;
  constexpr double delay = 0.005;
  const Bounds box{{-4900, -2800, -2800}, {4900, 2800, 2800}};
  Study study;
  Problem& problem = study.problem;
  problem.end_time = 3.3;
  problem.single_precision = true;
  problem.mesh =
      Box{{box.low.x, box.high.x}, {box.low.y, box.high.y}, {box.low.z, box.high.z}, spacing};
  problem.boundaries.absorbing = {"top"};
  problem.materials.resize(1);
  study.grid = grid_over(box, spacing, [](Vec3 /*point*/) { return Material{c, 2400, 2500}; });
  problem.receivers = {.list = {{.station = "A", .position = {length / 2, 0, 0}}},
                       .interval = 0.02};
  Sources sources;
  sources.add({{-length / 2, 0, 0}, earth::unit_gaussian(sigma, 0.5), {1e15, 1e15, 1e15}});
  Trace exact{"A", {1, 0, 0}, Trace::Axes::map, 0, 0.02};
  for (int k = 0; k < 200; ++k) {
    const double t = 0.02 * k - 0.5 - length / c - delay;
    exact.values.push_back((c / length - t / (sigma * sigma)) *
                           std::exp(-t * t / (2 * sigma * sigma)));
  }
  study.events = {{"shot", sources, {exact}, {{{"A", 'R', 1.8, 3.2}}}}};
  study.comparison.misfit = Misfit::delay;
  const Gradient found = gradient(Communicator::self(), study);
  const double measured = found.measurements.at(0).delay;
  EXPECT_NEAR(measured, delay, 0.001);
  const auto& [vp, vs, density] = found.by_material;
  expect_close((vp[0] + vs[0]) / -measured, -length / c, 0.01, "travel_time");
  EXPECT_LT(std::abs(density[0] / measured), 0.01 * length / c);

  // Both times each node's trilinear function, over the middle third of the path.
  constexpr int parts = 16;
  std::vector<double> kernel;
  std::vector<double> expected;
  for (std::size_t n = 0; n < study.grid->nodes.size(); ++n) {
    const Vec3 node = node_position(*study.grid, n);
    if (std::abs(node.x) > 1500 || std::min(node.y, node.z) < 0 || std::max(node.y, node.z) > 2200)
      continue;
    kernel.push_back(found.by_node.dlnvp[n] / -measured);
    double& sum = expected.emplace_back();
    for (int i = 0; i < parts * parts * parts; ++i) {
      Vec3 offset;
      double weight = std::pow(2 * spacing / parts, 3);
      for (int a = 0, rest = i; a < 3; ++a, rest /= parts) {
        offset[a] = (2 * (rest % parts) + 1.0) / parts - 1;
        weight *= 1 - std::abs(offset[a]);
      }
      sum += weight * banana_doughnut(node + spacing * offset, length, c, sigma);
    }
  }
  expect_close(1 + relative_difference(expected, kernel), 1, 0.03, "banana-doughnut");
}

TEST(Studies, WithFaultsOrPlasticityOrAnisotropyAreRefusedByName) {
  Study study;
  study.problem.materials.resize(1);
  const auto expect_refusal = [&](const char* word) {
    try {
      gradient(Communicator::self(), study);
      ADD_FAILURE() << word;
    } catch (const InputError& error) {
      EXPECT_NE(std::string(error.what()).find(word), std::string::npos) << error.what();
    }
  };
  study.problem.materials[0].anisotropy.emplace();
  expect_refusal("anisotropy");
  study.problem.plasticity.emplace();
  expect_refusal("plasticity");
  study.problem.faults.emplace_back();
  expect_refusal("faults");
}

}  // namespace
}  // namespace seiche::wave::adjoint
