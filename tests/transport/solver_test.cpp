#include <algorithm>
#include <map>

#include "modules/transport/kernels/initial.hpp"
#include "modules/transport/method/test_cases.hpp"
#include "tests/support/testing.hpp"

namespace seiche::transport {
namespace {

constexpr std::array both_schemes{SchemeKind::eulerian, SchemeKind::semi_lagrangian};

/// Shapes in one of the test flows.
struct Trial {
  Trial(const TestFlow& flow, SchemeKind scheme, int ne)
      : winds(test_winds(flow)), method(default_method(scheme, ne, winds.top_speed)) {}

  Solver& start(const std::vector<Shape>& initial,
                const Communicator& comm = Communicator::self()) {
    shapes = initial;
    solver = std::make_unique<Solver>(comm, method, winds, static_cast<int>(shapes.size()));
    std::vector<Tracer> tracers;
    tracers.reserve(shapes.size());
    for (const Shape& shape : shapes) tracers.push_back({.name = "", .initial = shape});
    set_initial_fields(tracers, winds.layers, *solver);
    return *solver;
  }
  void run(double duration = test_period) const {
    const double steps = std::ceil(duration / method.time_step);
    for (int step = 0; step < steps; ++step)
      solver->step(step * duration / steps, duration / steps);
  }
  Errors errors(int tracer) const {
    return errors_against(shapes[tracer], winds.layers, *solver, tracer);
  }
  std::vector<double> masses() const { return solver->masses(); }

  WindSource winds;
  Method method;
  std::vector<Shape> shapes;
  std::unique_ptr<Solver> solver;
};

double uniform_shape(const Vec3& /*place*/, double /*pressure*/) { return 1; }
double stratified_shape(const Vec3& /*place*/, double pressure) {
  return pressure / standard_pressure;
}
double rough_shape(const Vec3& place, double pressure) {
  return shape_named("slotted_cylinders")(place, pressure) * (pressure > 6e4 ? 1 : 0.5);
}
double mirrored_shape(const Vec3& place, double pressure) {
  return 2 - 3 * rough_shape(place, pressure);
}
/// At the one node on the north pole.
double spike_shape(const Vec3& place, double /*pressure*/) { return place.z == 1 ? 1 : 0; }

/// Runs the flow and checks mass, a constant, the bounds and a linear relation.
void expect_properties(Trial& trial, double duration) {
  const Solver& solver =
      trial.start({rough_shape, mirrored_shape, uniform_shape, stratified_shape, spike_shape});
  const std::vector<double> before = trial.masses();
  std::vector<Errors> initial;
  initial.reserve(solver.tracer_count());
  for (int t = 0; t < solver.tracer_count(); ++t) initial.push_back(trial.errors(t));
  trial.run(duration);

  const std::vector<double> after = trial.masses();
  for (std::size_t t = 0; t < after.size(); ++t) EXPECT_NEAR(after[t] / before[t], 1, 1e-13) << t;
  for (int t = 0; t < solver.tracer_count(); ++t) {
    EXPECT_LE(initial[t].minimum - trial.errors(t).minimum, 1e-14) << t;
    EXPECT_LE(trial.errors(t).maximum - initial[t].maximum, 1e-14) << t;
  }
  EXPECT_EQ(trial.errors(2).largest, 0);
  EXPECT_GT(trial.errors(0).l2, 0.1) << "nothing has moved";
  const std::vector<double> rough = solver.values(0);
  const std::vector<double> mirrored = solver.values(1);
  for (std::size_t i = 0; i < rough.size(); ++i) ASSERT_NEAR(mirrored[i], 2 - 3 * rough[i], 1e-13);
}

TEST(Transport, KeepsItsPropertiesInThreeDimensions) {
  for (const SchemeKind scheme : both_schemes) {
    SCOPED_TRACE(scheme_name(scheme));
    Trial trial({.kind = FlowKind::dcmip_1_1, .levels = 27}, scheme, 4);
    expect_properties(trial, test_period / 3);
  }
}

TEST(Transport, KeepsItsPropertiesOverManySteps) {
  for (const SchemeKind scheme : both_schemes) {
    SCOPED_TRACE(scheme_name(scheme));
    Trial trial({.kind = FlowKind::solid_body, .tilt = 0.7}, scheme, 4);
    expect_properties(trial, 8 * test_period);
  }
}

/// A cone with a radius of so many points at ne = 20.
Shape plume_at(double longitude, double latitude, double radius) {
  const Vec3 centre = to_vector({longitude * degree, latitude * degree});
  return [=](const Vec3& place, double /*pressure*/) {
    return std::max(1 - norm(place - centre) / (1.5 * degree * radius), 0.0);
  };
}

/// The share of its mass that a thin plume gains from a broad one in the same tracer.
double traded_share(const TestFlow& flow, const Shape& thin, const Shape& broad, double background,
                    bool limited = true) {
  Trial trial(flow, SchemeKind::semi_lagrangian, 20);
  trial.method.limited = limited;
  const int levels = flow.levels;
  const Shape both = [&](const Vec3& place, double pressure) {
    return background + thin(place, pressure) + broad(place, pressure);
  };
  const Solver& solver = trial.start({both, thin, broad});
  trial.run(seconds_per_day / 2);
  const std::array q{solver.values(0), solver.values(1), solver.values(2)};
  double together = 0;
  double alone = 0;
  for (std::size_t i = 0; i < q[0].size(); ++i) {
    if (std::abs(q[1][i]) <= std::abs(q[2][i])) continue;
    const double air =
        solver.mesh().host_area[i / levels] *
        trial.winds.layers.thickness(static_cast<int>(i % levels)).at(standard_pressure);
    together += air * (q[0][i] - background);
    alone += air * q[1][i];
  }
  return together / alone - 1;
}

TEST(Transport, PlumesThatNeverMeetDoNotTradeMass) {
  const TestFlow flat{.kind = FlowKind::deformational};
  const TestFlow deep{.kind = FlowKind::dcmip_1_1, .levels = 6};
  for (const double latitude : {60.0, 20.0}) {
    const Shape thin = plume_at(40, latitude, 1.5);
    const Shape broad = plume_at(40, -latitude, 4);
    EXPECT_NEAR(traded_share(flat, thin, broad, 0), 0, 1e-3);
    EXPECT_NEAR(traded_share(deep, thin, broad, 5), 0, 1e-3);
    EXPECT_NEAR(traded_share(flat, thin, broad, 0, /*limited=*/false), 0, 1e-3);
  }
}

TEST(Transport, AFreshSpikeKeepsItsOwnMass) {
  // As a point source leaves it, on the node of least area: the corner of four elements.
  const Shape spike = plume_at(45, 0, 0.1);
  for (const Shape& other : {plume_at(180, 0, 0.1), plume_at(90, 40, 3)}) {
    for (const FlowKind kind : {FlowKind::solid_body, FlowKind::deformational})
      EXPECT_NEAR(traded_share({.kind = kind}, spike, other, 0), 0, 1e-2);
    EXPECT_NEAR(traded_share({}, spike, other, 0, /*limited=*/false), 0, 1e-2);
  }
}

TEST(Transport, ALoneTracerInPackedLevelsMovesAsItDoesAmongMany) {
  const std::vector<Shape> shapes{rough_shape, uniform_shape, stratified_shape, spike_shape,
                                  mirrored_shape};
  const TestFlow flow{.kind = FlowKind::dcmip_1_1, .levels = 27};
  Trial many(flow, SchemeKind::eulerian, 4);
  ASSERT_EQ(many.start(shapes).tracers().shape().packed_levels, 1);
  many.run(test_period / 3);
  for (int t = 0; t < 4; ++t) {
    Trial one(flow, SchemeKind::eulerian, 4);
    ASSERT_EQ(one.start({shapes[t]}).tracers().shape().packed_levels, lanes > 2 ? lanes : 1);
    const double mass = one.masses()[0];
    const Errors initial = one.errors(0);
    one.run(test_period / 3);
    EXPECT_NEAR(one.masses()[0] / mass, 1, 1e-13) << t;
    const double slack = initial.minimum == initial.maximum ? 0 : 1e-14;
    EXPECT_LE(initial.minimum - one.errors(0).minimum, slack) << t;
    EXPECT_LE(one.errors(0).maximum - initial.maximum, slack) << t;
    const std::vector<double> expected = many.solver->values(t);
    const std::vector<double> values = one.solver->values(0);
    for (std::size_t i = 0; i < values.size(); ++i) ASSERT_NEAR(values[i], expected[i], 1e-12) << t;
  }
}

TEST(Transport, MatchesHommeInWilliamsonsFirstTest) {
  Trial trial({}, SchemeKind::eulerian, 11);
  trial.method = {.ne = 11, .limited = false, .time_step = 360};
  trial.start({shape_named("cosine_bell")});
  trial.run();
  EXPECT_NEAR(trial.errors(0).l1, 0.3251433, 2e-4);
  EXPECT_NEAR(trial.errors(0).l2, 0.09888528, 5e-5);
}

TEST(Transport, MatchesHommeInTheDeformationalFlow) {
  struct Record {
    int ne;
    double time_step;
    double hyperviscosity;
    std::array<double, 3> l2;
  };
  for (const Record& homme : {Record{10, 720, 4.6e15, {0.347, 0.182, 0.437}},
                              Record{20, 240, 2.8e14, {0.120, 0.0458, 0.331}}}) {
    for (const SchemeKind scheme : both_schemes) {
      Trial trial({.kind = FlowKind::deformational}, scheme, homme.ne);
      if (scheme == SchemeKind::eulerian) {
        trial.method.time_step = homme.time_step;
        trial.method.hyperviscosity = homme.hyperviscosity;
      }
      trial.start({shape_named("cosine_bells"), shape_named("gaussian_hills"),
                   shape_named("slotted_cylinders")});
      trial.run();
      for (int t = 0; t < 3; ++t) {
        EXPECT_LT(trial.errors(t).l2, 1.05 * homme.l2.at(t))
            << scheme_name(scheme) << homme.ne << t;
      }
    }
  }
}

double unlimited_error(SchemeKind scheme, int ne, double time_step) {
  Trial trial({.kind = FlowKind::solid_body, .tilt = 0.7}, scheme, ne);
  trial.method.limited = false;
  trial.method.hyperviscosity = 0;
  trial.method.time_step = time_step;
  trial.start({shape_named("gaussian_hills")});
  trial.run();
  return trial.errors(0).l2;
}

TEST(Transport, ConvergesAtItsOrder) {
  // The Eulerian scheme is of fourth order in space and second in time.
  const SchemeKind eulerian = SchemeKind::eulerian;
  EXPECT_GT(std::log2(unlimited_error(eulerian, 6, 2400) / unlimited_error(eulerian, 12, 600)),
            3.7);
  const SchemeKind long_steps = SchemeKind::semi_lagrangian;
  EXPECT_GT(
      std::log2(unlimited_error(long_steps, 12, 16000) / unlimited_error(long_steps, 24, 8000)),
      1.8);
}

TEST(Transport, IsStableAtTheLargestHyperviscosityAllowed) {
  Trial trial({}, SchemeKind::eulerian, 3);
  trial.method.limited = false;
  trial.method.hyperviscosity = trial.method.largest_hyperviscosity();
  trial.start({rough_shape});
  trial.run(4 * test_period);
  EXPECT_LT(trial.errors(0).maximum, 0.5);
}

/// The error in the pressure that the air at each point started from, against trajectories.
double vertical_error(SchemeKind scheme, int levels) {
  constexpr double duration = seconds_per_day;
  Trial trial({.kind = FlowKind::dcmip_1_1, .levels = levels}, scheme, 4);
  trial.method.time_step = 1800;
  const Solver& solver = trial.start({stratified_shape});
  trial.run(duration);
  const std::vector<double> values = solver.values(0);

  // DCMIP's formulas, in longitude, latitude and pressure.
  const auto rates = [](const Vec3& at, double t) {
    const double top = standard_pressure * std::exp(-12000 / dcmip_scale_height);
    const double depth = 0.2 * top;
    const double lon = at.x - 2 * pi * t / test_period;
    const double deform = 10 / test_period * std::cos(pi * t / test_period);
    const double omega = 23000 * pi / test_period * std::cos(2 * pi * t / test_period);
    const double low = std::exp((at.z - standard_pressure) / depth);
    const double high = std::exp((top - at.z) / depth);
    return Vec3{2 * deform * std::pow(std::sin(lon), 2) * std::sin(at.y) + 2 * pi / test_period +
                    omega / depth * std::cos(lon) * std::cos(at.y) * (high - low),
                deform * std::sin(2 * lon) * std::cos(at.y),
                omega * std::sin(lon) * std::cos(at.y) *
                    (1 + std::exp((top - standard_pressure) / depth) - low - high)};
  };
  double error = 0;
  double moved = 0;
  for (std::size_t i = 0; i < values.size(); i += 7) {
    const double pressure =
        trial.winds.layers.middle(static_cast<int>(i % levels)).at(standard_pressure);
    const Angles place = to_angles(solver.mesh().subdomain.positions[i / levels]);
    Vec3 at{place.lon, place.lat, pressure};
    constexpr int steps = 24;
    constexpr double dt = duration / steps;
    for (int step = steps; step > 0; --step) {
      at = at - dt * rates(at - dt / 2 * rates(at, step * dt), (step - 0.5) * dt);
    }
    error += std::abs(values[i] * standard_pressure - at.z);
    moved += std::abs(pressure - at.z);
  }
  return error / moved;
}

TEST(Transport, FloatingLayersFollowTheVerticalVelocity) {
  for (const SchemeKind scheme : both_schemes) EXPECT_LT(vertical_error(scheme, 30), 0.03);
}

/// Layers of uneven thickness whose interfaces are displaced by up to `shift` Pa. Returns the
/// largest error of the remapped means of a smooth, monotone profile, away from the ends.
double remap_error(int levels, double shift, int depth) {
  const Mesh mesh(Communicator::self(), 1, 0, 1);
  const int pack_tracers = lanes / depth;
  const FieldShape shape = {levels, levels, pack_tracers, pack_tracers,
                            depth};  // as (node, level, tracer)
  Layers layers;
  for (int k = 0; k <= levels; ++k)
    layers.interfaces.push_back({0, (1.0 + 2.0 * k / levels) * k / levels / 3});
  const auto fixed = [&](int k) { return layers.interfaces[k].at(standard_pressure); };
  const auto floated = [&](int k) {
    return fixed(k) + shift * std::sin(pi * fixed(k) / standard_pressure);
  };
  const auto mean = [](double top, double bottom) {
    return (std::exp(bottom / 4e4) - std::exp(top / 4e4)) * 4e4 / (bottom - top);
  };

  ArrayList list;
  const Air air(list, mesh.subdomain, layers, shape);
  Field tracers(list, "tracers", shape, mesh.subdomain.nodes_in_reach);
  std::vector<double> thinning(std::size_t{1} * mesh.subdomain.nodes_in_reach * levels);
  std::vector<double> values(tracers.values().size());
  for (std::size_t i = 0; i < thinning.size(); ++i) {
    const int k = static_cast<int>(i % levels);
    thinning[i] = fixed(k + 1) - fixed(k) - (floated(k + 1) - floated(k));
    values[i * pack_tracers] = mean(floated(k), floated(k + 1));
  }
  Kokkos::deep_copy(air.surface_pressure, standard_pressure);
  copy_to_device(air.thinning.values(), thinning);
  copy_to_device(tracers.values(), values);
  Remap(list, mesh.subdomain, shape).apply(air, 1, tracers);

  values = to_host(tracers.values());
  double error = 0;
  double mass = 0;
  for (int k = 0; k < levels; ++k) {
    mass += values[k * pack_tracers] * (fixed(k + 1) - fixed(k));
    if (k < levels / 2 || k > levels * 3 / 4) continue;
    error = std::max(error, std::abs(values[k * pack_tracers] - mean(fixed(k), fixed(k + 1))));
  }
  EXPECT_NEAR(mass / standard_pressure / mean(0, standard_pressure), 1, 1e-14);
  return error;
}

TEST(Remap, ConservesMassAndIsOfThirdOrderAcrossManyLevels) {
  for (const double shift : {15000.0, -15000.0}) {
    for (const int depth : {1, lanes}) {
      EXPECT_GT(std::log2(remap_error(40, shift, depth) / remap_error(160, shift, depth)) / 2, 2.8);
    }
  }
}

TEST(Transport, SplitsAStepThatWouldEmptyALayer) {
  Trial trial({.kind = FlowKind::dcmip_1_1, .levels = 40}, SchemeKind::semi_lagrangian, 2);
  trial.method.time_step = 2 * seconds_per_day;
  trial.method.top_speed = 20;  // caps the trajectories, which are not under test
  expect_properties(trial, trial.method.time_step);
}

void expect_same_bits(SchemeKind scheme, int tracers, int levels) {
  const std::vector<Shape> shapes(tracers, rough_shape);
  // At ne = 7 the ranks' chunks differ from one rank's, and the rings do not span the globe.
  Trial alone({.kind = FlowKind::dcmip_1_1, .levels = levels}, scheme, 7);
  Trial together({.kind = FlowKind::dcmip_1_1, .levels = levels}, scheme, 7);
  const Mesh& whole = alone.start(shapes).mesh();
  const Mesh& part = together.start(shapes, Communicator::world()).mesh();
  alone.run(6 * alone.method.time_step);
  together.run(6 * alone.method.time_step);
  EXPECT_EQ(together.masses(), alone.masses());
  const std::vector<double> expected = alone.solver->values(0);
  const std::vector<double> values = together.solver->values(tracers - 1);
  std::size_t differences = 0;
  for (std::size_t i = 0; i < values.size(); ++i) {
    const int node = whole.subdomain.find_node(whole.sphere, part.subdomain.nodes[i / levels]);
    differences += values[i] != expected[std::size_t{1} * node * levels + i % levels];
  }
  EXPECT_EQ(differences, 0);
}

TEST(ParallelTransport, HasTheSameBitsOnAnyRanks) {
  for (const SchemeKind scheme : both_schemes) expect_same_bits(scheme, lanes + 1, 5);
  expect_same_bits(SchemeKind::eulerian, 2, 20);  // in packed levels, on a CPU
}

}  // namespace
}  // namespace seiche::transport
