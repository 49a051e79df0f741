// Spectral elements against exact solutions.
#include <complex>
#include <numbers>

#include "core/checkpoint/checkpoint_file.hpp"
#include "modules/wave/spectral/time_warp.hpp"
#include "modules/wave/wave.hpp"
#include "tests/support/testing.hpp"

namespace seiche::wave::spectral_tests {
namespace {

using std::numbers::pi;

constexpr Material rock{3500, 2000, 2600};
constexpr double sigma = 0.25;
constexpr double centre = 1.25;
constexpr earth::Tensor mixed_moment = {-2e14, 1e14, 5e14, 1e15, -4e14, 6e14};
constexpr int tensor_axes[6][2] = {{0, 0}, {1, 1}, {2, 2}, {0, 1}, {1, 2}, {0, 2}};

/// The unit Gaussian, integrated 0 to 3 times.
double bell(int integrals, double time) {
  const double t = time - centre;
  const double value = std::exp(-t * t / (2 * sigma * sigma)) / (sigma * std::sqrt(2 * pi));
  const double area = std::erfc(-t / (sigma * std::numbers::sqrt2)) / 2;
  const double ramp = t * area + sigma * sigma * value;
  return std::array{value, area, ramp, (t * ramp + sigma * sigma * area) / 2}[integrals];
}

/// Stokes's displacement in unbounded rock, for a force that follows bell(integrals).
Vec3 stokes(Vec3 force, int integrals, Vec3 offset, double time) {
  const double r = norm(offset);
  const Vec3 along = dot(force, offset) / (r * r) * offset;
  const auto near = [&](double delay) {
    return delay * bell(integrals + 1, time - delay) + bell(integrals + 2, time - delay);
  };
  const double p = r / rock.vp;
  const double s = r / rock.vs;
  return 1 / (4 * pi * rock.density * r * r * r) *
         ((near(p) - near(s)) * (3 * along - force) + p * p * bell(integrals, time - p) * along +
          s * s * bell(integrals, time - s) * (force - along));
}

template <class Field>
Vec3 slope_along(int axis, Vec3 point, const Field& field) {
  Vec3 step{};
  step[axis] = 1;
  return 0.5 * (field(point + step) - field(point - step));
}

Vec3 exact_displacement(const PointSource& source, Vec3 point, double time) {
  Vec3 u = stokes(source.force, 0, point - source.position, time);
  for (int c = 0; c < 6; ++c) {
    for (int turn = 0; turn < (c < 3 ? 1 : 2); ++turn) {
      Vec3 force{};
      force[tensor_axes[c][turn]] = source.tensor[c];
      u = u - slope_along(tensor_axes[c][1 - turn], point - source.position,
                          [&](Vec3 offset) { return stokes(force, 1, offset, time); });
    }
  }
  return u;
}

/// Of one channel, such as "vx", "sxy" or "rotation_z".
double exact_value(const std::string& name, const PointSource& source, Vec3 point, double time) {
  const int last = name.back() - 'x';
  if (name[0] == 'u') return exact_displacement(source, point, time)[last];
  if (name[0] == 'v')
    return (exact_displacement(source, point, time + 1e-3) -
            exact_displacement(source, point, time - 1e-3))[last] /
           2e-3;
  const auto g = [&](int component, int axis) {
    return slope_along(axis, point,
                       [&](Vec3 p) { return exact_displacement(source, p, time); })[component];
  };
  if (name[0] == 'r')
    return (g((last + 2) % 3, (last + 1) % 3) - g((last + 1) % 3, (last + 2) % 3)) / 2;
  const int first = name[1] - 'x';
  return rock.moduli().mu * (g(first, last) + g(last, first)) +
         (first == last ? rock.moduli().lambda * (g(0, 0) + g(1, 1) + g(2, 2)) : 0);
}

/// At the worst receiver, over the channels with this first letter.
double misfit(const Problem& problem, const Seismograms& found, char letter = 'v') {
  double worst = 0;
  for (std::size_t r = 0; r < problem.receivers.list.size(); ++r) {
    double error = 0;
    double size = 0;
    for (const Channel& channel : found.channels) {
      for (std::size_t k = 0; channel.name[0] == letter && k < found.times.size(); ++k) {
        const double exact = exact_value(channel.name, problem.sources.points[0],
                                         problem.receivers.list[r].position, found.times[k]);
        error += std::pow(found.trace(channel.name, r)[k] - exact, 2);
        size += exact * exact;
      }
    }
    if (!(error / size <= worst)) worst = error / size;
  }
  return std::sqrt(worst);
}

Seismograms run_alone(const Problem& problem) { return simulate(Communicator::self(), problem); }
double misfit(const Problem& problem) { return misfit(problem, run_alone(problem)); }

/// A source in rock that absorbs on all sides. Its shortest waves are 1,280 m long.
Problem unbounded(double spacing, Vec3 source = {130, -70, -2210}) {
  return {
      .end_time = 4.2,
      .mesh = Box{.x = {-2000, 4000}, .y = {-2000, 2000}, .z = {-4000, 0}, .spacing = spacing},
      .boundaries = {.absorbing = {"top"}},
      .materials = {{.material = rock}},
      .sources = {.points = {{.position = source,
                              .pulse = earth::unit_gaussian(sigma, centre),
                              .tensor = mixed_moment}}},
      .receivers = {.list = {{.position = {3300, 900, -1100}}, {.position = {2900, -1500, -3400}}},
                    .interval = 0.05},
      .method = Method::spectral};
}

Sampler<double> hills(double mean, double height, double length) {
  return [=](const std::vector<Vec3>& points) {
    std::vector<double> heights(points.size());
    std::ranges::transform(points, heights.begin(), [=](Vec3 p) {
      return mean + height * std::sin(p.x / length + 1) * std::cos(p.y / (1.3 * length) + 0.5);
    });
    return heights;
  };
}

// x'' + w^2 x = bell(t), with steps so long that leapfrog alone would be off by radians.
TEST(SpectralElements, WarpingRemovesTheErrorOfTheSteps) {
  constexpr double w = 8;
  constexpr double dt = 0.04;
  spectral::TimeWarp warp(w * dt / (2 * pi));
  std::vector<double> x(4000);
  for (int n = 1; n + 1 < std::ssize(x); ++n) {
    double force = 0;
    const spectral::StepWeights row = n < 300 ? warp.warp(n) : spectral::StepWeights();
    for (std::int64_t m = row.first; m < row.end(); ++m) force += row.at(m) * bell(0, m * dt);
    x[n + 1] = 2 * x[n] - x[n - 1] + dt * dt * (force - w * w * x[n]);
  }
  const double height = std::exp(-w * w * sigma * sigma / 2);
  for (const double time : {3.0, 7.77, 40.01, 150.3}) {
    double place = 0;
    double speed = 0;
    const spectral::StepWeights whole = warp.unwarp(time / dt, false);
    const spectral::StepWeights half = warp.unwarp(time / dt, true);
    for (std::int64_t n = whole.first; n < whole.end(); ++n) place += whole.at(n) * x[n];
    for (std::int64_t n = half.first; n < half.end(); ++n)
      speed += half.at(n) * (x[n + 1] - x[n]) / dt;
    EXPECT_NEAR(w * place, height * std::sin(w * (time - centre)), 1e-3 * height) << time;
    EXPECT_NEAR(speed, height * std::cos(w * (time - centre)), 1e-3 * height) << time;
  }
}

TEST(SpectralElements, AllQuantitiesMatchStokesSolutionThroughACurvedMesh) {
  Problem problem = unbounded(700);
  std::get<Box>(problem.mesh).curved_interfaces = {hills(-1300, 350, 900)};
  problem.sources.points[0].force = {3e11, -2e11, 4e11};
  problem.receivers.quantities = {"displacement", "stress", "rotation"};
  const Seismograms found = run_alone(problem);
  for (const char letter : {'v', 'u', 's', 'r'})
    EXPECT_LT(misfit(problem, found, letter), 0.02) << letter;
}

TEST(SpectralElements, ErrorFallsFasterThanTheFourthPowerOfTheSpacing) {
  Problem coarse = unbounded(2000);
  Problem fine = unbounded(1000);
  coarse.receivers.list.resize(1);
  fine.receivers.list.resize(1);
  EXPECT_LT(misfit(fine), misfit(coarse) / 16);
}

TEST(SpectralElements, ASourcesPlaceInItsElementDoesNotMatter) {
  // The mesh has only five nodes in the shortest wave.
  std::vector<double> misfits;
  for (const double part : {0.0, 0.17, 0.5, 0.97}) {
    Problem problem = unbounded(1000, {1000 * part - 1000, -1000 * part, 1000 * part - 2000});
    problem.single_precision = true;
    misfits.push_back(misfit(problem));
  }
  EXPECT_LT(std::ranges::max(misfits), 0.02);
  EXPECT_LT(std::ranges::max(misfits), 2 * std::ranges::min(misfits));
}

// The receivers are forty times as far from the source as from the walls.
TEST(SpectralElements, WavesThatGrazeTheMatchedLayerLeaveNoEcho) {
  Problem problem = unbounded(600, {0, 0, -1200});
  problem.mesh = Box{.x = {-1200, 18000}, .y = {-1200, 1200}, .z = {-2400, 0}, .spacing = 600};
  problem.end_time = 11.5;
  problem.single_precision = true;
  problem.receivers.list = {{.position = {6000, 1100, -1200}}, {.position = {17500, 800, -400}}};
  EXPECT_LT(misfit(problem), 0.01);
}

// Mogi's solution, in a box that is hardly larger than the source is deep.
TEST(SpectralElements, AnExplosionLeavesThePermanentOffsetOfAHalfSpace) {
  Problem problem = unbounded(1000, {0, 0, -2500});
  problem.mesh = Box{.x = {-3000, 3000}, .y = {-3000, 3000}, .z = {-4000, 0}, .spacing = 1000};
  problem.boundaries = {};
  problem.end_time = 15;
  problem.sources.points[0].tensor = {1e15, 1e15, 1e15, 0, 0, 0};
  problem.receivers = {.list = {{.position = {0, 0, 0}}, {.position = {2900, 2900, 0}}},
                       .interval = 0.5,
                       .quantities = {"displacement"}};
  const Seismograms found = run_alone(problem);
  for (const std::size_t r : {0, 1}) {
    const Vec3 offset = problem.receivers.list[r].position - problem.sources.points[0].position;
    const Vec3 exact =
        1e15 / (2 * pi * (rock.moduli().lambda + rock.moduli().mu) * std::pow(norm(offset), 3)) *
        offset;
    const Vec3 last{found.trace("ux", r).back(), found.trace("uy", r).back(),
                    found.trace("uz", r).back()};
    EXPECT_LT(norm(last - exact), 0.05 * norm(exact)) << r;
  }
}

// At the reference frequency, an explosion's pressure falls by exp(-w r / (2 Q vp)) and keeps its
// travel time.
TEST(SpectralElements, AttenuationTakesWhatQSays) {
  Problem problem = unbounded(1000);
  problem.sources.points[0].tensor = {1e15, 1e15, 1e15, 0, 0, 0};
  problem.receivers.quantities = {"pressure"};
  const auto spectrum = [&] {
    const Seismograms found = run_alone(problem);
    std::complex<double> sum;
    for (std::size_t k = 0; k < found.times.size(); ++k)
      sum += found.trace("pressure", 0)[k] * std::polar(1.0, 2 * pi * found.times[k]);
    return sum;
  };
  const std::complex<double> elastic = spectrum();
  problem.materials[0].material.qp = problem.materials[0].material.qs = 20;
  problem.attenuation = {1, {0.1, 3}};
  const std::complex<double> ratio = spectrum() / elastic;
  const double delay =
      norm(problem.receivers.list[0].position - problem.sources.points[0].position) / rock.vp;
  EXPECT_NEAR(std::abs(ratio), std::exp(-pi * delay / 20), 0.01);
  // The complex modulus that divides the source turns it by 1 / Q.
  EXPECT_NEAR(std::arg(ratio), 1.0 / 20, 0.01);
}

/// Hills of lossy rock that changes in all directions.
Problem rugged() {
  Problem problem = unbounded(1000);
  problem.boundaries = {.free_surface = {"ymin", "xmax"}};
  std::get<Box>(problem.mesh).topography = hills(0, 400, 1100);
  problem.materials[0].sample = [](const std::vector<Vec3>& points) {
    std::vector<Material> materials(points.size());
    std::ranges::transform(points, materials.begin(), [](Vec3 p) {
      const double factor = 1.2 + 0.15 * std::sin(p.x / 900 + p.y / 1400) - p.z / 2e4;
      return Material{3500 * factor, 2000 * factor, 3000 / factor, 60 * factor, 30 * factor};
    });
    return materials;
  };
  problem.attenuation = {1, {0.1, 3}};
  return problem;
}

TEST(SpectralElements, AForceAndAReceiverMayChangePlaces) {
  const std::array places = {Vec3{-900, 300, -2600}, Vec3{3100, -1200, -700}};
  std::array<std::vector<double>, 2> traces;
  for (const int from : {0, 1}) {
    Problem problem = rugged();
    problem.sources.points = {{.position = places[from],
                               .pulse = earth::unit_gaussian(sigma, centre),
                               .force = from == 0 ? Vec3{1e12, 0, 0} : Vec3{0, 0, 1e12}}};
    problem.receivers.list = {{.position = places[1 - from]}};
    traces[from] = run_alone(problem).channels[from == 0 ? 2 : 0].values;
  }
  for (std::size_t k = 0; k < traces[0].size(); ++k)
    EXPECT_NEAR(traces[0][k], traces[1][k], 0.01 * std::ranges::max(traces[0]));
}

TEST(SpectralElements, AClosedBoxKeepsItsEnergyAndTakesItsMomentum) {
  Problem problem = rugged();
  problem.materials = {{.material = rock}};
  problem.attenuation = {};
  problem.boundaries = {.free_surface = {"1", "2", "3", "4", "5", "6"}};
  problem.end_time = 8;
  problem.output.energy_interval = 0.5;
  problem.sources.points[0].force = {0, 2e11, 0};
  for (const bool flat : {false, true}) {
    if (flat) std::get<Box>(problem.mesh).topography = {};
    Solver solver(Communicator::self(), problem);
    advance(solver, solver.final_time());
    const auto total = [](const EnergyAtTime& at) { return at.energy.kinetic + at.energy.strain; };
    const std::vector<EnergyAtTime> history = solver.energy_history();
    for (std::size_t i = 6; i < history.size(); ++i)
      EXPECT_NEAR(total(history[i]), total(history.back()), 0.02 * history.back().energy.kinetic);
    if (!flat) continue;
    const std::vector<float> means = solver.element_means();
    double momentum = 0;
    for (std::size_t i = 7; i < means.size(); i += 9) momentum += rock.density * 1e9 * means[i];
    EXPECT_NEAR(momentum, 2e11, 1e-3 * 2e11);
  }
}

TEST(SpectralElements, SnapshotsAndPeaksAgreeWithSeismograms) {
  Problem problem = rugged();
  problem.receivers = {.list = {{.position = {3000, 1000, 0}, .snap = Receiver::Snap::surface}},
                       .interval = 1e-3};
  problem.output.peak_velocity = true;
  Solver solver(Communicator::self(), problem);
  advance(solver, 2.9);
  const auto sample = static_cast<std::size_t>(std::lround(solver.time() / 1e-3));
  const std::vector<float> snapshot = solver.ground_velocity();
  advance(solver, solver.final_time());
  const Seismograms found = solver.seismograms();
  double peak = 0;
  for (std::size_t k = 0; k < found.times.size(); ++k)
    peak = std::max(peak, std::hypot(found.trace("vx", 0)[k], found.trace("vy", 0)[k]));
  const SnapshotMesh& ground = solver.ground();
  int matches = 0;
  for (std::size_t i = 0; i < ground.numbers.size() * ground.points; ++i) {
    const Vec3 point = ground.position(i / ground.points, static_cast<int>(i % ground.points));
    if (norm(point - solver.problem().receivers.list[0].position) > 1e-3) continue;
    ++matches;
    EXPECT_NEAR(solver.peak_velocity()[i], peak, 0.02 * peak);
    for (int c = 0; c < 3; ++c)
      EXPECT_NEAR(snapshot[3 * i + c], found.channels[c].values[sample], 0.02 * peak);
  }
  EXPECT_EQ(matches, 4);
}

TEST(SpectralElements, TheStepIsNearTheLimitAndABlowUpIsCaught) {
  Problem problem = unbounded(2000);
  problem.boundaries = {};
  problem.end_time = 40;
  EXPECT_NO_THROW(run_alone(problem));
  problem.step_factor = 1.25;
  EXPECT_THROW(run_alone(problem), RunFailure);
}

// A soft layer guides waves whose crests run against their energy, and so does a lid on soft rock.
TEST(SpectralElements, TheMatchedLayerDoesNotGrowBesideSoftHills) {
  for (const bool lossy : {false, true}) {
    Problem problem = unbounded(300, {30, 50, -200});
    problem.single_precision = true;
    problem.mesh = Box{.x = {-150, 150},
                       .y = {-150, 150},
                       .z = {-600, 0},
                       .spacing = 300,
                       .interfaces = {-300},
                       .topography = hills(0, 60, 130)};
    problem.boundaries = {.free_surface = {"xmin", "ymin"}};
    problem.materials = {{.material = {5000, 2900, 2600}},
                         {.material = {1700, 400, 1900}, .volumes = {"1"}}};
    if (lossy) {
      std::swap(problem.materials[0].material, problem.materials[1].material);
      problem.materials[1].material.qp = problem.materials[1].material.qs = 200;
      problem.attenuation = {1, {0.1, 3}, 1};
    }
    problem.receivers = {.list = {{.position = {100, -100, -100}}}, .interval = 0.2};
    problem.end_time = 1e5 * Solver(Communicator::self(), problem).signature().time_step;
    const std::vector<double> trace = run_alone(problem).channels[0].values;
    const auto largest = [&](std::size_t from, std::size_t to) {
      return std::ranges::max(std::span(trace).subspan(from, to - from), {},
                              [](double v) { return std::abs(v); });
    };
    EXPECT_LT(std::abs(largest(trace.size() * 9 / 10, trace.size())),
              1e-3 * std::abs(largest(0, 100)))
        << lossy;
  }
}

TEST(ParallelSpectralElements, ARunResumedOnOtherRanksKeepsItsBits) {
  const Communicator comm = Communicator::world();
  const testing::ScratchFolder folder(comm);
  for (const bool single : {false, true}) {
    Problem problem = rugged();
    problem.single_precision = single;
    std::get<Box>(problem.mesh).spacing = 2000;
    if (single) problem.boundaries = {};
    problem.end_time = 3;
    problem.receivers.quantities = {"stress"};
    problem.output = {.energy_interval = 1, .peak_velocity = true};
    const std::filesystem::path file =
        folder.path() / formatted("{}.nc", single ? "single" : "double");
    Solver parallel(comm, problem);
    advance(parallel, centre);
    CheckpointWriter writer(comm, file, {});
    parallel.save(writer);
    writer.close();
    advance(parallel, parallel.final_time());
    const Seismograms found = parallel.seismograms();
    const Signature signature = parallel.signature();
    if (!comm.is_root()) continue;
    for (const bool resumed : {false, true}) {
      Solver alone(Communicator::self(), problem);
      if (resumed) alone.restore(CheckpointReader(Communicator::self(), file));
      advance(alone, alone.final_time());
      const Seismograms expected = alone.seismograms();
      EXPECT_NE(expected.trace("vx", 0).back(), 0);
      for (std::size_t c = 0; c < expected.channels.size(); ++c)
        EXPECT_TRUE(found.channels[c].values == expected.channels[c].values) << c;
      EXPECT_EQ(alone.energy_history().back().energy.strain,
                parallel.energy_history().back().energy.strain);
      EXPECT_EQ(alone.signature().mesh_checksum, signature.mesh_checksum);
    }
  }
}

}  // namespace
}  // namespace seiche::wave::spectral_tests
