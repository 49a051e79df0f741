// SeisSol's set-ups: our own small ones, and published ones where those are present.
#include "core/base/netcdf.hpp"
#include "modules/wave/files/seissol/setup.hpp"
#include "modules/wave/method/mesh.hpp"
#include "tests/support/testing.hpp"
#include "tests/wave/parameter_values.hpp"

namespace seiche::wave::seissol {
namespace {

using fixtures::value_at;
using testing::fails_with;

Vec3 traction_of(const std::vector<double>& s, Vec3 n) {
  return {dot({s[0], s[3], s[5]}, n), dot({s[3], s[1], s[4]}, n), dot({s[5], s[4], s[2]}, n)};
}

class Easi : public ::testing::Test {
 protected:
  Model model(const std::string& text) const { return Model(scratch_.write("model.yaml", text)); }
  static double at(const Model& model, Vec3 position, int group = 0) {
    return model.evaluate({{position, group}}, {"p"})[0];
  }

  testing::ScratchFolder scratch_;
};

TEST_F(Easi, TheFirstComponentThatAcceptsAPointGetsIt) {
  scratch_.write("rest.yaml", "!ConstantMap\nmap: {p: 4, unused: 0}");
  const Model filters = model(R"(!Switch
[q]: !ConstantMap {map: {q: -1}}
p: !Any
  components:
    - !GroupFilter {groups: [65, 66], components: !ConstantMap {map: {p: 1}}}
    - !SphericalDomainFilter {radius: 2, centre: {z: 9, x: 0, y: 0}, components: !ConstantMap {map: {p: 2}}}
    - !AxisAlignedCuboidalDomainFilter
      limits: {x: [-.inf, .inf], y: [0, 1], z: [0, 10]}
      components: !ConstantMap {map: {p: 3}}
    - !Include rest.yaml
)");
  EXPECT_EQ(
      filters.evaluate({{{0, 0, 9}, 66}, {{0, 2, 0}}, {{0, 0, 7}}, {{5e9, 1, 9}}}, {"p", "q"}),
      (std::vector<double>{1, -1, 4, -1, 2, -1, 3, -1}));
  EXPECT_EQ(filters.constant("q"), -1);
  EXPECT_FALSE(filters.constant("p"));
  EXPECT_FALSE(filters.gives("unused"));
  EXPECT_TRUE(fails_with(
      [&] {
        at(model("!Any\ncomponents: !GroupFilter {groups: 1, components: !Include rest.yaml}"),
           {1, 2, 3}, 7);
      },
      {"model.yaml:1", "x = 1, y = 2, z = 3 in group 7"}));
}

TEST_F(Easi, LayersAndPolynomialsFollowTheirAffineMap) {
  const std::string depth = "!AffineMap {matrix: {d: [0, 0, -2]}, translation: {d: 1}";
  for (const auto& [kind, values] :
       std::map<std::string, std::array<double, 4>>{{"lower", {10, 10, 10, 50}},
                                                    {"upper", {10, 30, 30, 50}},
                                                    {"Linear", {10, 15, 30, 50}}}) {
    const Model layers =
        model(formatted("!LayeredModel\nmap: {}}}\ninterpolation: {}\nparameters: [q, p]\n"
                        "nodes: {{8: [0, 50], 0: [0, 10], 4: [0, 30]}}",
                        depth, kind));
    for (int i = 0; i < 4; ++i)
      EXPECT_EQ(at(layers, {0, 0, std::array{9.0, 0.0, -1.5, -9.0}[i]}), values[i]) << kind;
  }
  EXPECT_EQ(at(model(depth + ", components: !PolynomialMap {map: {p: [2, 0, -1]}}}"), {0, 0, -1}),
            17);
}

TEST_F(Easi, FunctionsMeanWhatTheyDoInC) {
  const Model functions = model(R"(!EvalModel
parameters: [b, a]
model: !LuaMap
  returns: [a, b]
  function: |
    function f(at) return {a = at["x"], b = at[2] + math.pow(at.z, 2)} end
components: !FunctionMap
  map:
    p: |
      end = a - b - 1 + 8 / 4 / 2;  // from the left
      if ((a + 1) * 2 > 100 || b != 13 && a < 0) { return +1.5e+1; }
      else if (a == 0) { return 30000000000 * 30000000000; }
      else { end = end * --0.5; }
      return max(end, -9.);
)");
  EXPECT_EQ(at(functions, {1, 4, 3}), -6);
  EXPECT_EQ(at(functions, {-1, 0, 0}), 15);
  EXPECT_EQ(at(functions, {0, 0, 0}), 9e20);
  EXPECT_TRUE(fails_with([&] { model("!FunctionMap\nmap:\n  p: return depth;"); },
                         {"model.yaml:3", "'depth'"}));
  EXPECT_TRUE(fails_with(
      [&] { at(model("!LuaMap {returns: p, function: 'function f(x) return {} end'}"), {}); },
      {"model.yaml:1", "nil for p"}));
}

TEST_F(Easi, StressesLoadTheOptimalFaultByTheRatioGiven) {
  const std::string friction = "mu_d: 0.1, mu_s: 0.6, cohesion: 1e6, s2ratio: 0.7, ";
  const auto ratio = [](Vec3 traction, const earth::FaultAxes& fault) {
    const double normal = -dot(traction, fault.normal);
    EXPECT_NEAR(dot(traction, fault.across), 0, 1e-6);
    return (dot(traction, fault.slip) - 0.1 * normal) / (1e6 + 0.5 * normal);
  };
  const std::vector<double> optimal =
      model("!OptimalStress {constants: {" + friction +
            "strike: 25, dip: 55, rake: 110, R: 0.8, effectiveConfiningStress: 5e7}}")
          .evaluate({{}}, tensor_names("b_"));
  const earth::FaultAxes oblique(25, 55, 110, {});
  EXPECT_NEAR(ratio(traction_of(optimal, oblique.normal), oblique), 0.8, 1e-12);
  EXPECT_NEAR(optimal[0] + optimal[1] + optimal[2], -15e7, 1e-6);

  // A normal fault strikes along the greatest horizontal stress, a thrust across it, and a
  // left-lateral fault to its right.
  const double angle = 45 - std::atan(0.6) * 90 / pi;
  const std::array<earth::FaultAxes, 3> faults{
      {{40, 90 - angle, -90, {}}, {40 + angle, 90, 0, {}}, {130, angle, 90, {}}}};
  for (int vertical = 1; vertical <= 3; ++vertical) {
    const std::vector<double> stress =
        model(
            formatted(
                "!ConstantMap\nmap: {{sig_zz: -5e7}}\ncomponents: !AndersonianStress {{constants: "
                "{{mu_d: 0.1, mu_s: 0.6, cohesion: 0, s2ratio: 0.7, S: 1.5, SH_max: 40, S_v: "
                "{}}}}}",
                vertical))
            .evaluate({{}}, tensor_names("b_"));
    const earth::FaultAxes& fault = faults[vertical - 1];
    const Vec3 traction = traction_of(stress, fault.normal);
    EXPECT_NEAR(-dot(traction, fault.slip) / dot(traction, fault.normal), 0.1 + 0.5 / 2.5, 1e-12)
        << vertical;
    EXPECT_NEAR(stress[2], -5e7, 1e-6);
  }
}

TEST_F(Easi, GridsInterpolateAndLeaveTheirOutsideToTheNext) {
  NcFile file = NcFile::create(scratch_.path() / "grid.nc");
  file.add_dimension("v", 2);
  file.add_dimension("u", 3);
  file.add_variable("v", NcType::float32, {"v"}).write(std::vector{10.0, 0.0});
  file.add_variable("u", NcType::float32, {"u"}).write(std::vector{0.0, 1.0, 2.0});
  file.add_variable("data", NcType::float32, {"v", "u"})
      .write(std::vector{100.0, 101.0, 102.0, 0.0, 1.0, 2.0});
  file.close();
  const std::string plane =
      "!AffineMap\nmatrix: {a: [1, 0, 0], b: [0, 0, -1]}\ntranslation: {a: 0, b: 0}\ncomponents:\n";
  const auto grid = [&](const std::string& kind) {
    return model(plane + "- !ASAGI {file: grid.nc, parameters: [p], interpolation: " + kind +
                 "}\n- !ConstantMap {map: {p: -1}}");
  };
  EXPECT_NEAR(at(grid("linear"), {1.25, 0, -3}), 31.25, 1e-12);
  EXPECT_EQ(at(grid("nearest"), {1.25, 0, -6}), 101);
  EXPECT_EQ(at(grid("linear"), {2.1, 0, -3}), -1);

  std::string table = "1 2\n1 1 100 50\n0 0 0 0 0 0\n";
  for (int n = 0; n < 4; ++n)
    table += formatted("{} {} 0 0 6e7 {} 0 0 0 0.6 0.3 0.4 1e6 9\n", n / 2, n % 2, n);
  scratch_.write("fault.txt", table);
  EXPECT_EQ(model(plane + "  !SCECFile {file: fault.txt}")
                .evaluate({{{25, 0, -70}}}, {"s_strike", "s_normal", "mu_d", "cohesion"}),
            (std::vector{1.5, 6e7, 0.3, 1e6}));
}

TEST_F(Easi, EndlessAndUnknownModelsAreRefused) {
  EXPECT_TRUE(fails_with([&] { model("!Include model.yaml"); }, {"include itself"}));
  EXPECT_TRUE(fails_with([&] { model("&a !Any {components: [*a, *a]}"); }, {"nest deeper"}));
  EXPECT_TRUE(
      fails_with([&] { model("!Any\ncomponents: !Spline {}"); }, {"model.yaml:2", "!Spline"}));
  EXPECT_TRUE(fails_with([&] { model("!Any\ncomponents: [1"); }, {"not valid YAML"}));
}

class SeisSolSetup : public ::testing::Test {
 protected:
  SeisSolSetup() {
    scratch_.write("rock.yaml",
                   "!ConstantMap {map: {rho: 2500, mu: 1e10, lambda: 2e10, Qp: 80, Qs: 40}}");
  }
  Settings setup(const std::string& lists, const std::string& fault = "") const {
    scratch_.write("fault.yaml", "!ConstantMap {map: {" + fault + "}}");
    return read_setup(Communicator::self(),
                      scratch_.write("parameters.par",
                                     "A title\n&Equations MaterialFileName = 'rock.yaml' /\n"
                                     "&MESHNML\nmeshfile=cube ! no quotes\n&end\n" +
                                         lists));
  }
  Fault fault(const std::string& keys, const std::string& model) const {
    return setup("&DynamicRupture\nModelFileName = \"fault.yaml\"\n" + keys + "\n/", model)
        .problem.faults.at(0);
  }

  testing::ScratchFolder scratch_;
};

TEST_F(SeisSolSetup, AttenuationNeedsItsBandAndNumericsAreListed) {
  const Settings settings = setup(
      "&equations\nFreqCentral = 2d0, FreqRatio = 100\nnumflux = "
      "'rusanov'\n/\n&Discretization\nCFL = .5\n/");
  EXPECT_EQ(settings.problem.materials.at(0).material, (Material{4000, 2000, 2500, 80, 40}));
  EXPECT_EQ(settings.problem.attenuation.value_or(ConstantQ{}).band, (std::array{0.2, 20.0}));
  EXPECT_EQ(settings.remarks.at(0).second, "CFL, numflux");
  EXPECT_FALSE(setup("").problem.attenuation);
}

TEST_F(SeisSolSetup, OtherPhysicsIsRefusedByName) {
  for (const auto& [lists, name] : std::map<std::string, std::string>{
           {"&DynamicRupture thermalPress = 1 /", "thermal pressurisation"},
           {"&DynamicRupture FL = 7 /", "friction law 7"},
           {"&DynamicRupture LSW_healingThreshold = 0.01 /", "healing"},
           {"&IniCondition cICType = 'Planarwave' /", "initial conditions"},
           {"&Equations ITMEnable = 1 /", "time mirrors"},
           {"&Equations Plastisity = 1 /", "did you mean equations.plasticity?"},
           {"&Equations Plasticity = 1 /", "plasticity needs s_xx"},
           {"&Gravity g = 9.8 /", "may change the physics"},
           {"&AbortCriteria EndTime = 1,5 /", "one number"},
           {"&AbortCriteria EndTime = 1, EndTime = 2 /", "another value"},
           {"EndTime = 1", "in no group"},
           {"&Output", "no closing /"}}) {
    EXPECT_TRUE(fails_with([&, &text = lists] { setup(text); }, {name})) << lists;
  }
  scratch_.write("rock.yaml",
                 "!ConstantMap {map: {rho: 2500, mu: 1e10, lambda: 2e10, porosity: 0.3}}");
  EXPECT_TRUE(fails_with([&] { setup(""); }, {"poroelasticity"}));
}

TEST_F(SeisSolSetup, EachLawGetsItsParametersInOurSigns) {
  const Fault two_rocks = fault(
      "FL = 6, pc_vStar = 2, pc_prakashLength = 0.03, nucleationCount = 2\n"
      "t_0 = 0.5, t2_0 = 3, s2_0 = 7, YRef = -1, refPointMethod = 1",
      "mu_s: 0.6, mu_d: 0.2, d_c: 0.4, cohesion: -1e6, forced_rupture_time: 4, T_n: -9, T_s: 5, "
      "T_d: 3, "
      "Tnuc_n: 0, Tnuc_s: 0, Tnuc_d: 0, nuc2_xx: 0, nuc2_yy: 0, nuc2_zz: 0, nuc2_xy: 0, nuc2_yz: "
      "8, nuc2_xz: 0");
  EXPECT_EQ(two_rocks.friction, Friction::delayed_weakening);
  const FaultLoad& load = two_rocks.prestress;
  EXPECT_EQ(
      (std::vector{two_rocks.cohesion.constant, load.normal.constant, load.strike.constant,
                   load.dip.constant, two_rocks.forced_time.constant, two_rocks.forced_duration,
                   two_rocks.delay_rate, two_rocks.delay_distance}),
      (std::vector{1e6, -9.0, -5.0, 3.0, 4.0, 0.5, 2.0, 0.03}));
  EXPECT_EQ(two_rocks.hanging_wall.value_or(HangingWall{}).vector, (Vec3{0, 1, 0}));
  ASSERT_EQ(two_rocks.nucleation.size(), 1U);
  const Nucleation& second = two_rocks.nucleation[0];
  EXPECT_EQ((std::vector{second.start, second.duration, second.load.tensor[4].constant}),
            (std::vector{7.0, 3.0, 8.0}));

  const Fault slip_law = fault(
      "FL = 4, RS_f0 = 0.7, RS_b = 0.012, RS_sr0 = 1d-6, RS_iniSlipRate1 = 3, RS_iniSlipRate2 = 4",
      "rs_a: 0.008, RS_sl0: 0.02, rs_b: 0.015, Pn0: -9, Ts0: 5, Td0: 0");
  EXPECT_EQ(slip_law.friction, Friction::slip_law);
  EXPECT_EQ((std::vector{slip_law.b.constant, slip_law.reference_friction.constant,
                         slip_law.initial_rate.constant, slip_law.slip_distance.constant}),
            (std::vector{0.015, 0.7, 5.0, 0.02}));

  const Fault yoffe =
      fault("FL = 33", "strike_slip: 1, dip_slip: 2, rupture_onset: 3, tau_S: 0.4, tau_R: 0.3");
  EXPECT_EQ((std::vector{yoffe.strike_slip.constant, yoffe.dip_slip.constant,
                         value_at(yoffe.rise_time, {})}),
            (std::vector{-1.0, 2.0, 0.4}));
  EXPECT_TRUE(fails_with([&] { fault("FL = 34", "strike_slip: 1, dip_slip: 2, rupture_onset: 3"); },
                         {"FL = 34 needs rupture_rise_time"}));
}

TEST_F(SeisSolSetup, TextSourcesAreTurnedAndChangeSign) {
  scratch_.write("source.dat",
                 "tensor\n0 0 5\n0 0 0\n5 0 0\nvelocity\n0 0 1\ncount\n1\nplaces\n1 2 -3 0 "
                 "1.5707963267948966 0 2 0.25\n"
                 "steps\n0.5 3\nsamples\n0\n4\n0\n");
  const Sources sources = setup("&SourceType Type = 50, FileName = 'source.dat' /").problem.sources;
  const PointSource& source = sources.points.at(0);
  for (int c = 0; c < 6; ++c) EXPECT_NEAR(source.tensor[c], c == 3 ? -10 : 0, 1e-14);
  EXPECT_NEAR(norm(source.force - Vec3{0, 2, 0}), 0, 1e-14);
  EXPECT_EQ(sources.pulses.integral(source.pulse, 0.75), 1);
}

class PublishedSetups : public ::testing::Test {
 protected:
  void SetUp() override {
    if (!std::filesystem::exists(testing::shared_path("samples/seissol")))
      GTEST_SKIP() << "the samples are absent";
  }
  static Problem problem(const std::string& name, const MeshChoice& mesh = {}) {
    return read_setup(Communicator::self(), testing::shared_path("samples/seissol") / name, mesh)
        .problem;
  }
};

TEST_F(PublishedSetups, Turkey) {
  const Problem turkey = problem("turkey-2023/parameters.par");
  const Fault& fault = turkey.faults.at(0);
  EXPECT_EQ(fault.static_friction.constant, 0.6);
  EXPECT_EQ(fault.dynamic_friction.constant, 0.2);
  EXPECT_EQ(value_at(fault.slip_distance, {}, 67), 1);
  EXPECT_EQ(value_at(fault.slip_distance, {}, 3), 0.5);
  for (const auto& [z, cohesion] :
       {std::pair{0.0, 1.5e6}, {-3e3, 1e6}, {-6e3, 0.5e6}, {-2e4, 0.5e6}})
    EXPECT_NEAR(value_at(fault.cohesion, {0, 0, z}), cohesion, 1e-6);
  EXPECT_NEAR(value_at(fault.forced_time, {20109.60910658, 116253.58540175, -8628}), 150, 1e-9);
  EXPECT_EQ(turkey.plasticity.value_or(Plasticity{.relaxation_time = 0}).relaxation_time, 0.05);
  const Material crust = turkey.materials.at(0).sample({{0, 0, -5000}})[0];
  EXPECT_NEAR(crust.qs, 0.05 * crust.vs, 1e-9);
}

TEST_F(PublishedSetups, Palu) {
  const Problem palu = problem("palu-2018/parametersRS.par");
  const Fault& fault = palu.faults.at(0);
  EXPECT_EQ(fault.friction, Friction::strong_weakening);
  for (const auto& [z, share] :
       {std::pair{-9e3, 0.0}, {-4e3, 0.0}, {-1250.0, 0.5}, {1500.0, 1.0}, {3e3, 1.0}}) {
    EXPECT_NEAR(value_at(fault.a, {0, 0, z}), std::lerp(0.01, 0.02, share), 1e-15);
    EXPECT_NEAR(value_at(fault.weakening_rate, {0, 0, z}), std::lerp(0.1, 1, share), 1e-15);
  }
  EXPECT_EQ((std::vector{fault.slip_distance.constant, fault.b.constant,
                         fault.weakened_friction.constant, fault.reference_rate.constant}),
            (std::vector{0.2, 0.014, 0.1, 1e-6}));
  EXPECT_EQ(fault.nucleation.at(0).duration, 0.5);
  const Model rock(testing::shared_path("samples/seissol/palu-2018/Sulawesi_material3dRS.yaml"));
  EXPECT_NE(rock.notes().warnings.at(0).find("'z' is uneven"), std::string::npos);
  EXPECT_NEAR(palu.materials.at(0).sample({{17700, 55580, -10000}})[0].vs, 3400, 500);
}

TEST_F(PublishedSetups, PalusDistantReceiversDoNotStopIt) {
  const auto mesh =
      testing::shared_path("samples/seissol/earthquake-tsunami/mesh_ttpv1_small_18k.puml.h5");
  EXPECT_EQ(problem("palu-2018/parametersRS.par").receivers.list.size(), 33U);
  EXPECT_TRUE(problem("palu-2018/parametersRS.par", {mesh}).receivers.list.empty());
}

TEST_F(PublishedSetups, AThrustUnderWater) {
  const std::string name = "earthquake-tsunami/parameters.par";
  const Problem thrust = problem(name, {.boundaries = {.free_surface = {"2"}}});
  const Vec3 at{0, 0, -1000 * std::sin(15 * pi / 180)};
  EXPECT_NEAR(value_at(thrust.faults.at(0).prestress.normal, at), -4240e3, 1e-6);
  EXPECT_NEAR(value_at(thrust.faults.at(0).prestress.dip, at), 2120e3, 1e-6);
  const Communicator comm = Communicator::self();
  RawMesh mesh = std::get<MeshReader>(thrust.mesh)(comm);
  assign_materials(comm, mesh, thrust.materials);
  EXPECT_EQ(mesh.cells.size(), 18'774U);
  for (const Cell& cell : mesh.cells) ASSERT_EQ(cell.material.is_fluid(), cell.volume == 0);
  EXPECT_TRUE(fails_with([&] { std::get<MeshReader>(problem(name).mesh)(comm); },
                         {"free surface with gravity"}));
}

}  // namespace
}  // namespace seiche::wave::seissol
