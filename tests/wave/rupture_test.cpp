// Ruptures in three dimensions, plasticity and anisotropy.
#include "modules/wave/rupture_results.hpp"
#include "tests/support/testing.hpp"
#include "tests/wave/faulted_mesh.hpp"

namespace seiche::wave {
namespace {

using fixtures::centred_planes;
using fixtures::formula;
using fixtures::lies_at;

constexpr Material crust{6000, 3464, 2670};

/// A curved fault that reaches the surface, with a branch. No wall lets energy out.
Problem branched_rupture() {
  const std::vector<double> level = {-6000, -3000, -1600, -800, -400, 0,
                                     400,   800,   1600,  3000, 6000};
  const Bricks bricks{{level, level, {-6000, -3000, -1600, -800, -400, 0}}};
  const auto on_fault = [](const Triangle& face) {
    const Vec3 at = centre_of(face);
    return at.z > -1600 && ((lies_at(face, 1, 0) && std::abs(at.x) < 1600) ||
                            (lies_at(face, 0, 400) && at.y > 0 && at.y < 800));
  };
  const auto bend = [](Vec3 at) { return at + Vec3{0, 60 * std::sin(at.x / 1000), 0}; };
  const TensorParameter stress = {-30e6, -30e6, -30e6, 15e6, 0, 0};
  const auto hypocentre = [](Vec3 at) {
    return 8e6 * std::exp(-std::pow(norm(at - Vec3{-400, 0, -600}) / 900, 2));
  };
  return {.end_time = 0.8,
          .mesh = fixtures::faulted_bricks(bricks, on_fault, bend),
          .boundaries = {.free_surface = {"1", "2", "3", "4", "5", "6"}},
          .materials = {{.material = crust}},
          .receivers = {.list = {{.position = {900, 700, -100}}}, .interval = 0.01},
          .output = {.energy_interval = 0.2},
          .faults = {{.prestress = {stress},
                      .nucleation = {{{.tensor = {0, 0, 0, formula(hypocentre), 0, 0}}, 0, 0.3}},
                      .slip_distance = 0.3,
                      .static_friction = 0.56,
                      .dynamic_friction = 0.3}},
          .fault_receivers = {.list = {{.position = {0, 0, -400}}, {.position = {400, 300, -500}}},
                              .interval = 0.01},
          .plasticity = Plasticity{.cohesion = 1e6, .friction = 0.62, .prestress = stress}};
}

struct FinishedRupture {
  FinishedRupture(const Communicator& comm, const Problem& problem) {
    Solver solver(comm, problem);
    advance(solver, solver.final_time());
    ground = solver.seismograms();
    energy = solver.energy_history().back();
    if (solver.rupture() == nullptr) return;
    fault = solver.rupture()->series();
    history = solver.rupture()->history();
  }
  Seismograms ground;
  Seismograms fault;
  EnergyAtTime energy;
  std::vector<RuptureAtTime> history;
};

TEST(Rupture, TheEnergyBudgetCloses) {
  const FinishedRupture run(Communicator::self(), branched_rupture());
  const auto [prestress, friction, plastic] = run.energy.work;
  const double waves = run.energy.energy.kinetic + run.energy.energy.strain;
  EXPECT_GT(run.fault.trace("slip", 1).back(), 0.01);
  EXPECT_GT(plastic, 0.02 * prestress);
  EXPECT_GT(waves, 0.05 * prestress);
  // The upwind flux only takes energy away.
  EXPECT_GT(prestress, friction + plastic + waves);
  EXPECT_LT(0.99 * prestress, friction + plastic + waves);
  EXPECT_NEAR(run.history.back().moment / run.history.back().potency, crust.moduli().mu, 1);
}

TEST(Rupture, ALockedFaultAndUnbreakableRockChangeNoBit) {
  Problem problem = branched_rupture();
  problem.order = 3;
  problem.end_time = 0.4;
  problem.local_time_stepping = false;
  problem.sources = {.points = {{.position = {-200, -500, -700},
                                 .pulse = {.t0 = 0.25, .width = 0.04},
                                 .force = {1e9, 2e9, 0}}}};
  problem.faults[0].static_friction = 10;
  problem.plasticity->cohesion = 1e9;
  const FinishedRupture locked(Communicator::self(), problem);
  problem.faults = {};
  problem.fault_receivers = {};
  problem.plasticity = {};
  const FinishedRupture welded(Communicator::self(), problem);
  EXPECT_NE(welded.ground.trace("vx", 0).back(), 0);
  EXPECT_EQ(locked.ground.channels[0].values, welded.ground.channels[0].values);
  EXPECT_EQ(locked.history.back().moment, 0);
}

TEST(ParallelRupture, NoBitDependsOnTheRanks) {
  for (const Friction law : {Friction::slip_weakening, Friction::strong_weakening}) {
    Problem problem = branched_rupture();
    problem.order = 3;
    problem.single_precision = law == Friction::strong_weakening;
    problem.partition = problem.single_precision ? Partitioner::curve : Partitioner::metis;
    problem.materials[0].material.qp = problem.materials[0].material.qs = 50;
    problem.attenuation = {1, {0.1, 10}};
    Fault& fault = problem.faults[0];
    fault.friction = law;
    fault.a = 0.01;
    fault.b = 0.014;
    fault.initial_rate = 1e-6;
    fault.weakened_friction = 0.3;
    fault.weakening_rate = 0.1;
    const FinishedRupture shared(Communicator::world(), problem);
    if (!Communicator::world().is_root()) continue;
    const FinishedRupture alone(Communicator::self(), problem);
    EXPECT_GT(alone.fault.trace("slip", 0).back(), 0.1);
    EXPECT_EQ(shared.ground.channels[0].values, alone.ground.channels[0].values);
    for (std::size_t c = 0; c < alone.fault.channels.size(); ++c)
      EXPECT_EQ(shared.fault.channels[c].values, alone.fault.channels[c].values);
    EXPECT_EQ(shared.history[3].moment, alone.history[3].moment);
    EXPECT_EQ(shared.energy.work.prestress, alone.energy.work.prestress);
  }
}

TEST(Rupture, FaultyInputIsNamed) {
  const auto expect_refusal = [](const std::function<void(Problem&)>& spoil, const char* words) {
    Problem problem = branched_rupture();
    spoil(problem);
    EXPECT_TRUE(testing::fails_with([&] { plan(Communicator::self(), problem, 2); }, {words}));
  };
  expect_refusal([](Problem& p) { p.faults[0].surfaces = {"rift"}; }, "has no surface 'rift'");
  expect_refusal([](Problem& p) { p.faults[0].dynamic_friction = {}; },
                 "dynamic_friction is missing");
  expect_refusal(
      [](Problem& p) { p.faults[0].slip_distance = formula([](Vec3 at) { return at.x; }); },
      "slip_distance is -");
  expect_refusal([](Problem& p) { p.materials[0].material.vs = 0; }, "water on one side");
  expect_refusal([](Problem& p) { p.fault_receivers.list[0].position.y = -3000; },
                 "from any fault");
  expect_refusal([](Problem& p) { p.plasticity->friction = -1; }, "plasticity.friction is -1");
}

// A uniform excess of stress moves nothing, and decays as it would at a point.
TEST(Plasticity, AnExcessDecaysInTheRelaxationTime) {
  for (int order = 2; order <= 6; ++order) {
    Problem problem = fixtures::column_along_y(1, 200, 0.06);
    problem.order = order;
    problem.boundaries = {.periodic = {"1", "2", "3", "4", "5", "6"}};
    problem.materials = {{.material = crust}};
    problem.sources = {.points = {{.position = {50, 60, 70}, .pulse = {.t0 = 1, .width = 0.1}}}};
    problem.plasticity = {.cohesion = 5e6,
                          .friction = 0.75,
                          .prestress = {-50e6, -10e6, -30e6, 0, 15e6, 0},
                          .relaxation_time = 0.04};
    Solver solver(Communicator::self(), problem);
    advance(solver, solver.final_time());
    const double lost = (25e6 - (0.8 * 5e6 + 0.6 * 30e6)) * -std::expm1(-solver.time() / 0.04);
    const std::vector<float> means = solver.element_means();
    EXPECT_NEAR(means[0], 20.0 / 25 * lost, 1);
    EXPECT_NEAR(means[2], 0, 1);
    EXPECT_NEAR(means[4], -15.0 / 25 * lost, 1);
    EXPECT_NEAR(solver.plastic_strain()[3] * 2 * crust.moduli().mu, lost, 1);
  }
}

/// Transversely isotropic about z, from c11, c12, c13, c33 and c44.
Anisotropy layered_rock(double density, double c11, double c12, double c13, double c33,
                        double c44) {
  return {density, {c11, c12, c13, 0, 0,   0, c11,
                    c13, 0,   0,   0, c33, 0, 0,
                    0,   c44, 0,   0, c44, 0, (c11 - c12) / 2}};
}

TEST(ParallelAnisotropy, IsotropicConstantsRepeatTheIsotropicRun) {
  Problem problem = branched_rupture();
  problem.order = 3;
  problem.boundaries = {};
  problem.faults = {};
  problem.fault_receivers = {};
  problem.plasticity = {};
  problem.sources = {.points = {{.position = {-200, -500, -700},
                                 .pulse = {.t0 = 0.4, .width = 0.08},
                                 .force = {1e9, 2e9, 0}}}};
  problem.materials = {{.material = crust, .volumes = {"1"}}, {.material = {1500, 0, 1000}}};
  const FinishedRupture plain(Communicator::world(), problem);
  const auto [density, lambda, mu] = crust.moduli();
  problem.materials[0].anisotropy =
      layered_rock(density, lambda + 2 * mu, lambda, lambda, lambda + 2 * mu, mu);
  const FinishedRupture general(Communicator::world(), problem);
  EXPECT_NEAR(general.energy.energy.strain / plain.energy.energy.strain, 1, 1e-11);
  if (!Communicator::world().is_root()) return;
  const auto expected = plain.ground.trace("vy", 0);
  for (std::size_t k = 0; k < expected.size(); ++k)
    EXPECT_NEAR(general.ground.trace("vy", 0)[k], expected[k], 1e-11 * std::ranges::max(expected));
}

// Along y the three waves have the moduli c66, c22 and c44, and a force F on the area A gives each
// the velocity F / (2 Z A).
TEST(Anisotropy, ShearWavesSplit) {
  Problem problem = fixtures::column_along_y(20, 60, 0.9);
  const std::array moduli = {(66.6e9 - 19.7e9) / 2, 66.6e9, 10.9e9};
  problem.materials = {{.anisotropy = layered_rock(2590, 66.6e9, 19.7e9, 39.4e9, 39.9e9, 10.9e9)}};
  problem.sources = {.points = {{.position = {20, -410, 30},
                                 .pulse = {.t0 = 0.25, .width = 0.05},
                                 .force = {1e9, 1e9, 1e9}}}};
  problem.receivers = {.list = {{.position = {10, 590, 25}}}, .interval = 0.01};
  const Seismograms found = simulate(Communicator::self(), problem);
  for (int c = 0; c < 3; ++c) {
    const double peak = 1e9 / (2 * std::sqrt(2590 * moduli[c]) * 60 * 60);
    for (std::size_t k = 0; k < found.times.size(); ++k) {
      const double late = found.times[k] - 0.25 - 1000 / std::sqrt(moduli[c] / 2590);
      EXPECT_NEAR(found.channels[c].values[k], peak * std::exp(-late * late / (2 * 0.05 * 0.05)),
                  0.01 * peak);
    }
  }
  problem.materials[0].anisotropy->stiffness[2] = 60e9;
  EXPECT_THROW(simulate(Communicator::self(), problem), InputError);
}

}  // namespace
}  // namespace seiche::wave
