// What ADER-DG makes of a problem: the graded box, the matched layer and spread sources.
#include <numbers>

#include "modules/wave/kernels/bernstein.hpp"
#include "modules/wave/method/discrete_problem.hpp"
#include "tests/support/testing.hpp"
#include "tests/wave/fixtures.hpp"

namespace seiche::wave::fixtures {
namespace {

constexpr Material bedrock{6000, 3464, 2700};

Problem layered_problem(const Box& box, const Material& cover, int order) {
  Problem problem{.end_time = 1, .order = order, .mesh = box, .method = Method::ader_dg};
  problem.materials = {{.material = cover, .volumes = {"1"}}, {.material = bedrock}};
  problem.sources.points = {{.position = {130, 70, -900},
                             .pulse = earth::unit_gaussian(0.02, 0.1),
                             .tensor = {0, 0, 0, 1e15, 0, 0}}};
  return problem;
}

DiscreteProblem set_up(Problem problem, const Communicator& comm = Communicator::self()) {
  const std::optional<MeshedBox> box = settle(comm, problem, Monitor::silent());
  return discretize(comm, std::move(problem), box, Distribution::partitioned, Monitor::silent());
}

template <class Height>
Sampler<double> terrain(const Height& height) {
  return [height](const std::vector<Vec3>& points) {
    std::vector<double> heights(points.size());
    std::ranges::transform(points, heights.begin(), height);
    return heights;
  };
}

Box box_with_fine_corner() {
  return {.x = {-1000, 15000},
          .y = {-1000, 9000},
          .z = {-9000, 0},
          .spacing = 250,
          .interfaces = {-700, -790},
          .fine = {Box::Ends{-500, 500}, Box::Ends{-500, 500}, Box::Ends{-1000, 0}},
          .growth = 1.5};
}

// Connecting the cells, in the set-up, refuses any gap, overlap or hanging vertex.
TEST(GradedBox, FillsEachVolumeWithElementsOfTheWantedSize) {
  Box box = box_with_fine_corner();
  box.topography = terrain([](Vec3 x) { return 0.02 * (x.x - 7000); });
  const DiscreteProblem run = set_up(layered_problem(box, {4000, 2000, 2600}, 4));
  std::array<double, 4> volumes{};
  double longest = 0;
  for (const Cell& cell : run.domain.inner_cells()) {
    volumes.at(cell.volume) += cell.shape.volume();
    const Bounds fine{{-500, -500, -1000}, {500, 500, 0}};
    const double distance = std::sqrt(fine.squared_distance(cell.shape.centre()));
    EXPECT_LT(cell.shape.mean_edge(), 1.8 * (250 + std::log(1.5) * distance)) << cell.name();
    if (cell.volume != 3) continue;
    EXPECT_GT(cell.shape.thickness(), 0.05 * cell.shape.mean_edge()) << cell.name();
    longest = std::max(longest, cell.shape.mean_edge());
  }
  constexpr double area = 16000.0 * 10000;
  EXPECT_NEAR(volumes[1] / area, 700, 1e-6);
  EXPECT_NEAR(volumes[2] / area, 90, 1e-6);
  EXPECT_NEAR(volumes[3] / area, 8210, 1e-6);
  EXPECT_GT(longest, 2000);
}

TEST(GradedBox, NeedsFarFewerUpdatesThanBricksBetweenPlanes) {
  Problem problem = layered_problem(box_with_fine_corner(), {4000, 2000, 2600}, 4);
  std::get<Box>(problem.mesh).interfaces = {-700};
  problem.matched_layer.wanted = false;
  const double graded = set_up(problem).domain.clock.updates_per_second();
  problem.as_release_0_1 = true;
  EXPECT_LT(graded, set_up(problem).domain.clock.updates_per_second() / 2);
}

TEST(GradedBox, CliffsLeaveNoElementInverted) {
  Box box = box_with_fine_corner();
  box.topography = terrain([](Vec3 x) { return std::sin(x.x / 90) * std::sin(x.y / 70) * 600; });
  EXPECT_NO_THROW(set_up(layered_problem(box, bedrock, 2)));
}

TEST(SpreadSource, HasTheMomentsOfThePointAndStaysInItsVolume) {
  const Box box{
      .x = {-2e3, 2e3}, .y = {-2e3, 2e3}, .z = {-3e3, 0}, .spacing = 500, .interfaces = {-800}};
  const DiscreteProblem run = set_up(layered_problem(box, {4000, 2000, 2600}, 4));
  EXPECT_GT(run.source_shares.size(), 10U);
  // The cube of a linear function has the products of its values at the corners as coefficients.
  const auto linear = [](Vec3 x) { return 1 + dot(x, {1e-3, -2e-3, 4e-3}); };
  double integral = 0;
  for (const SourceShare& share : run.source_shares) {
    const Cell& cell = run.domain.cells[share.cell];
    EXPECT_EQ(cell.volume, 2);
    for (int i = 0; i < cell_size(3); ++i) {
      double coefficient = 1;
      for (int v = 0; v < 4; ++v)
        coefficient *= std::pow(linear(cell.shape.corners[v]), cell_index(3, i)[v]);
      integral += share.weights[i] * coefficient;
    }
  }
  EXPECT_NEAR(integral, std::pow(linear({130, 70, -900}), 3), 1e-6);
}

/// One brick across, between periodic walls: a cover with a sloping top, on a base that lets
/// little out of it.
Problem waveguide(const Material& cover) {
  Box box{.x = {0, 750}, .y = {0, 375}, .z = {-1125, 0}, .spacing = 375, .interfaces = {-750}};
  box.topography = terrain([](Vec3 x) { return 0.1 * (x.x - 375); });
  Problem problem = layered_problem(box, cover, 3);
  problem.materials[1].material = {1500, 866, 2e4};
  problem.boundaries.periodic = {"ymin", "ymax"};
  problem.single_precision = true;
  return problem;
}

/// The kinetic energy that is left of noise after each quarter of the steps.
std::array<double, 4> lingering_noise(const Problem& problem, double steps = 1e5) {
  const DiscreteProblem run = set_up(problem);
  const auto stepper = Stepper::create(run.domain);
  stepper->set_friction(true);
  set_noise(run.domain, *stepper);
  const double start = energy_of(run.domain, *stepper);
  std::array<double, 4> left{};
  for (int quarter = 0; quarter < 4; ++quarter) {
    advance_past(run.domain, *stepper, (quarter + 1) * steps / 4 * run.domain.clock.tick);
    for (const Energy& energy : stepper->energies()) left[quarter] += energy.kinetic / start;
  }
  return left;
}

// With vp three times vs, the cover guides its strongest backward waves.
TEST(MatchedLayer, NothingGrowsIn100000StepsBesideASoftCover) {
  const auto elastic = lingering_noise(waveguide({950, 300, 1900}));
  EXPECT_LT(elastic[3], std::max(elastic[1], 1e-9));
  EXPECT_LT(elastic[3], 1e-5);

  Problem lossy = waveguide({950, 300, 1900, 200, 100});
  lossy.order = 2;
  lossy.attenuation = ConstantQ{0.2, {0.02, 1}, 2};
  EXPECT_LT(lingering_noise(lossy, 2e5)[3], 1e-5);  // its slowest modes ring for longer
}

TEST(MatchedLayer, ARunStartsTheFrictionBeforeAnythingGrows) {
  Problem problem = waveguide({950, 300, 1900});
  problem.sources.points = {{.position = {300, 100, -400},
                             .pulse = earth::unit_gaussian(0.5, 2.5),
                             .tensor = {1e12, 0, -1e12, 3e11, 4e11, 5e11}}};
  problem.receivers = {.list = {{.position = {500, 200, -100}}}, .interval = 0.2};
  problem.end_time = 1e5 * Solver(Communicator::self(), problem).signature().time_step;
  const std::vector<double> trace = simulate(Communicator::self(), problem).channels[0].values;
  const auto largest = [](std::span<const double> part) {
    return std::abs(std::ranges::max(part, {}, [](double v) { return std::abs(v); }));
  };
  EXPECT_EQ(largest(trace), largest(std::span(trace).first(100)));
  EXPECT_LT(largest(std::span(trace).last(trace.size() / 10)), 1e-2 * largest(trace));
}

// Water keeps its eddies, which do not move.
TEST(MatchedLayer, NothingGrowsIn100000StepsUnderWater) {
  Problem problem = waveguide({600, 0, 1000});
  std::get<Box>(problem.mesh).topography = {};
  const auto left = lingering_noise(problem);
  EXPECT_LT(left[3], 1.001 * left[1]);
}

TEST(ParallelMatchedLayer, AnyRanksGiveTheSameBits) {
  Box box = box_with_fine_corner();
  box.spacing = 900;
  box.topography = terrain([](Vec3 x) { return 100 * std::sin(x.x / 2000); });
  Problem problem = layered_problem(box, {1800, 600, 1900}, 2);
  problem.end_time = 0.3;
  problem.sources.points[0].position = {-800, -900, -900};
  problem.receivers = {.list = {{.position = {-990, -990, -1200}}}, .interval = 0.01};
  const Seismograms shared = simulate(Communicator::world(), problem);
  if (!Communicator::world().is_root()) return;
  const Seismograms alone = simulate(Communicator::self(), problem);
  EXPECT_NE(alone.trace("vx", 0).back(), 0);
  EXPECT_TRUE(std::ranges::equal(shared.trace("vx", 0), alone.trace("vx", 0)));
}

/// A cube of 4 x 4 x 4 bricks, moved by `warp`, as a user's own mesh.
template <class Warp>
Problem cube_from_a_reader(const Warp& warp) {
  Problem problem{.end_time = 3, .order = 4, .single_precision = true};
  problem.mesh = [warp](const Communicator& comm) {
    const std::vector<double> planes = even_planes(4, 2400);
    RawMesh mesh = make_box_mesh(comm, {{planes, planes, planes}});
    for (Cell& cell : mesh.cells)
      std::ranges::for_each(cell.shape.corners, [&](Vec3& x) { x = warp(x); });
    for (TaggedFace& face : mesh.faces)
      std::ranges::for_each(face.corners, [&](Vec3& x) { x = warp(x); });
    return mesh;
  };
  problem.boundaries.absorbing = {"top"};
  problem.materials = {{.material = {3000, 0, 1000}}};
  problem.sources.points = {{.position = warp(Vec3{700, 900, 1100}),
                             .pulse = earth::unit_gaussian(0.25, 1.1),
                             .tensor = {1e12, 1e12, 1e12, 0, 0, 0}}};
  problem.receivers.list.emplace_back().position = warp(Vec3{2300, 2200, 300});
  problem.receivers.interval = 0.02;
  problem.matched_layer.wanted = true;
  return problem;
}

TEST(MatchedLayer, SwallowsSoundAtTheWallsOfATurnedMesh) {
  const auto turn = [](Vec3 x) { return Vec3{0.8 * x.x - 0.6 * x.y, 0.6 * x.x + 0.8 * x.y, x.z}; };
  const Seismograms found = simulate(Communicator::self(), cube_from_a_reader(turn));
  const double distance = norm(Vec3{1600, 1300, -800});
  double error = 0;
  double size = 0;
  for (std::size_t k = 0; k < found.times.size(); ++k) {
    const double s = (found.times[k] - 1.1 - distance / 3000) / 0.25;
    const double curvature =
        -1e12 * s * std::exp(-s * s / 2) / (0.0625 * std::sqrt(2 * std::numbers::pi));
    const double exact = curvature / (4 * std::numbers::pi * 9e6 * distance);
    error += std::pow(found.trace("pressure", 0)[k] - exact, 2);
    size += exact * exact;
  }
  EXPECT_LT(std::sqrt(error / size), 0.01);
}

TEST(MatchedLayer, RefusesWallsThatAreNotFlat) {
  const auto bulge = [](Vec3 x) { return Vec3{x.x + 100 * std::sin(x.y / 800), x.y, x.z}; };
  EXPECT_TRUE(testing::fails_with([&] { set_up(cube_from_a_reader(bulge)); },
                                  {"mesh.matched_layer", "lies on no flat wall"}));
}

}  // namespace
}  // namespace seiche::wave::fixtures
