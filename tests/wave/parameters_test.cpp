// Faults, plasticity, anisotropy and varying parameters in run files.
#include "core/base/netcdf.hpp"
#include "modules/wave/files/settings.hpp"
#include "tests/support/testing.hpp"
#include "tests/wave/parameter_values.hpp"

namespace seiche::wave {
namespace {

using fixtures::value_at;
using testing::fails_with;

class Parameters : public ::testing::Test {
 protected:
  Section root(const std::string& text) const {
    return RunFile(text, scratch_.path() / "run.toml").root();
  }
  Parameter parameter(const std::string& value, const std::string& unit = "") const {
    return read_(root("p = " + value), "p", unit);
  }
  Fault fault(const std::string& text) const {
    return read_fault(read_, root("[fault]\n" + text).section("fault"));
  }
  MaterialRule material(const std::string& text) const {
    return read_material(read_.comm, root(text), {});
  }

  testing::ScratchFolder scratch_;
  ParameterReader read_{Communicator::self(), {}};
};

TEST_F(Parameters, LuaGivesTheFormulasValue) {
  const Vec3 at{3, -4, -12};
  EXPECT_DOUBLE_EQ(value_at(parameter("'sqrt(x^2 + y^2 + z^2) * math.cos(pi) + 1 / 2'"), at),
                   -12.5);
  EXPECT_DOUBLE_EQ(value_at(parameter("'abs(y) < 5 and tanh(x) or 0 -- a comment'"), at),
                   std::tanh(3.0));
  EXPECT_EQ(value_at(parameter("'''\nlocal t = {1, 2, 4}\nfor i, v in ipairs(t) do\n"
                               "  if v > x then return v end\nend\nreturn 0'''"),
                     at),
            4);
  std::vector<Place> many(20'000);
  for (std::size_t i = 0; i < many.size(); ++i) many[i].position.y = static_cast<double>(i);
  const std::vector<double> values = parameter("'2 * y'").callback(many);
  for (std::size_t i = 0; i < many.size(); ++i) ASSERT_EQ(values[i], 2.0 * i);
}

TEST_F(Parameters, LuaHasOnlyMathematicsWithinLimits) {
  const auto refused = [&](const std::string& text, const std::string& reason) {
    return fails_with(
        [&] {
          value_at(parameter("'" + text + "'"), {1, 2, -3});
        },
        {"run.toml:1: p", reason});
  };
  for (const std::string name :
       {"io", "os", "require", "load", "dofile", "loadfile", "package", "debug", "string", "pcall",
        "coroutine", "setmetatable", "random", "math.random", "_G", "print"})
    EXPECT_TRUE(refused(name, "at x = 1, y = 2, z = -3: it gives nil")) << name;
  EXPECT_TRUE(refused("while true do end return 1", "more than 1000000 steps"));
  EXPECT_TRUE(
      refused(R"(local s = "a" for i = 1, 99 do s = s .. s end return 1)", "MiB of memory"));
  EXPECT_TRUE(refused("local function f() return 1 + f() end return f()", "at x = 1"));
  EXPECT_TRUE(refused("sqrt(z)", "NaN"));
  EXPECT_TRUE(refused("x > 0", "boolean"));
  EXPECT_TRUE(refused("x ** 2", "power with ^"));
  EXPECT_TRUE(refused("2 * depth", "'depth'"));
}

TEST_F(Parameters, ProfilesAreLinearWithJumpsAndConstantEnds) {
  scratch_.write("p.csv", "Depth (km);p (MPa)\n0;1\n2;3\n2;7\n4;8\n");
  for (const Parameter& profile :
       {parameter("{ depth_km = [0, 2, 2, 4], value = [1e6, 3e6, 7e6, 8e6] }"),
        parameter("{ table = 'p.csv' }", "Pa")}) {
    for (const auto& [z, value] :
         {std::pair{50.0, 1e6}, {-500.0, 1.5e6}, {-3000.0, 7.5e6}, {-9e3, 8e6}})
      EXPECT_NEAR(value_at(profile, {0, 0, z}), value, 1e-6);
  }
  EXPECT_TRUE(fails_with([&] { parameter("{ depth = [0, -100], value = [1, 2] }"); },
                         {"p.depth", "from the top down"}));
  EXPECT_TRUE(fails_with([&] { parameter("[1, 2]"); }, {"expected a number, a Lua expression"}));
}

TEST_F(Parameters, AGridOfTheFaultsPlaneIsConvertedAndInterpolated) {
  NcFile file = NcFile::create(scratch_.path() / "p.nc");
  for (const std::string axis : {"x", "z"}) {
    file.add_dimension(axis, 2);
    file.add_variable(axis, NcType::float64, {axis})
        .describe(axis, "km")
        .write(std::vector{-1.0, 1.0});
  }
  file.add_variable("Shear", NcType::float64, {"z", "x"})
      .describe("shear", "MPa")
      .write(std::vector{0.0, 2.0, 10.0, 12.0});
  file.close();
  const Parameter grid = parameter("{ grid = 'p.nc', variable = 'shear' }", "Pa");
  EXPECT_NEAR(value_at(grid, {500, 7e3, -500}), 4e6, 1e-6);
  EXPECT_TRUE(fails_with([&] { value_at(grid, {2e3, 0, 0}); }, {"p.nc", "outside"}));
  EXPECT_TRUE(fails_with([&] { value_at(parameter("{ grid = 'p.nc' }"), {}); },
                         {"no variable 'p'", "Shear"}));
}

TEST_F(Parameters, AFaultTakesTheKeysOfItsLawAlone) {
  const std::string keys =
      "friction = 'slip_weakening'\nstatic_friction = 0.6\nslip_distance = 0.4\n"
      "prestress = { yy = -1e8, yx = '-z', dip = 5 }\n";
  const Fault read =
      fault(keys +
            "dynamic_friction = 0.5\nsurface = [3, 'main']\nhanging_wall = { point = [1, 2, 3] }\n"
            "[[fault.nucleation]]\nstrike = 7\nduration = 1\n"
            "[[fault.nucleation]]\nxz = 8\nstart = 9\nduration = 2\n");
  EXPECT_EQ(read.surfaces, (std::vector<std::string>{"3", "main"}));
  EXPECT_EQ(value_at(read.prestress.tensor[3], {0, 0, -6}), 6);
  EXPECT_EQ(read.prestress.dip.constant, 5);
  EXPECT_TRUE(read.prestress.tensor[0].is_zero());
  EXPECT_TRUE(read.hanging_wall.value_or(HangingWall{}).is_point);
  ASSERT_EQ(read.nucleation.size(), 2U);
  EXPECT_EQ(read.nucleation[0].load.strike.constant, 7);
  EXPECT_EQ(read.nucleation[1].load.tensor[5].constant, 8);
  EXPECT_EQ(read.nucleation[1].start, 9);
  EXPECT_TRUE(fails_with([&] { fault(keys); }, {"fault.dynamic_friction", "required"}));
  EXPECT_TRUE(fails_with([&] { fault(keys + "dynamic_friction = 0.5\nb = 0.01"); },
                         {"fault.b", "belongs to ageing"}));
}

TEST_F(Parameters, AnAngleOfFrictionBecomesItsTangent) {
  for (const std::string angle : {"45", "'-z'"}) {
    const Plasticity plasticity =
        read_plasticity(read_, root("cohesion = inf\nfriction_angle = " + angle));
    EXPECT_NEAR(value_at(plasticity.friction, {0, 0, -45}), 1, 1e-15);
    EXPECT_TRUE(std::isinf(plasticity.cohesion.constant));
  }
}

TEST_F(Parameters, MaterialsMixFormulasProfilesAndRelations) {
  const MaterialRule rule = material(
      "vs = '1000 - z'\nvp_vs = 2\ndensity = { depth = [0, 1000], value = [2000, 3000] }\n"
      "qs = '50 - z / 10'\nqp = 200");
  EXPECT_EQ(rule.sample({{7, 8, -500}})[0], (Material{3000, 1500, 2500, 200, 100}));
  EXPECT_TRUE(rule.by_height);
  EXPECT_FALSE(material("vs = 'exp(z) + max(y, 0)'\nvp = 9\ndensity = 1").by_height);
  EXPECT_TRUE(fails_with([&] { material("vs = '-z'\ndensity = 1"); }, {"vp", "required"}));

  scratch_.write(
      "crust.csv",
      "depth (m),vp (m/s),vs (m/s),density (kg/m3)\n0,4000,2000,2500\n9000,4000,2000,2500\n");
  EXPECT_EQ(material("table = 'crust.csv'\nqs = '-z'").sample({{0, 0, -80}})[0].qs, 80);
}

TEST_F(Parameters, StiffnessComesAsKeysOrAsATable) {
  const std::string rows =
      "60,20,10,0,0,1\n20,61,10,0,0,0\n10,10,50,0,2,0\n0,0,0,14,0,0\n0,0,2,0,15,0\n";
  scratch_.write("c.csv", "xx,yy,zz,yz,xz,xy\n" + rows + "1,0,0,0,0,16\n");
  const auto constants = [&](const std::string& text) {
    std::vector<double> values;
    const Anisotropy read = material("density = 2000\n" + text).anisotropy.value_or(Anisotropy{});
    for (const Parameter& constant : read.stiffness) values.push_back(constant.constant / 1e9);
    return values;
  };
  const std::vector<double> expected = {60, 20, 10, 0, 0,  1, 61, 10, 0, 0, 0,
                                        50, 0,  2,  0, 14, 0, 0,  15, 0, 16};
  EXPECT_EQ(constants("stiffness = 'c.csv'"), expected);
  EXPECT_EQ(constants("c11 = 60e9\nc22 = 61e9\nc33 = 50e9\nc44 = 14e9\nc55 = 15e9\nc66 = 16e9\n"
                      "c12 = 20e9\nc13 = 10e9\nc23 = 10e9\nc16 = 1e9\nc35 = 2e9"),
            expected);
  scratch_.write("c.csv", rows + "3,0,0,0,0,16\n");
  EXPECT_TRUE(
      fails_with([&] { constants("stiffness = 'c.csv'"); }, {"c.csv:6", "c16", "symmetric"}));
  EXPECT_TRUE(fails_with([&] { constants("c11 = 1e9\nvp = 3000"); }, {"vp", "only one"}));
}

TEST(ParallelParameters, AnErrorOnOneRankStopsAll) {
  const Communicator comm = Communicator::world();
  const Parameter root =
      ParameterReader{comm, {}}(RunFile("p = 'sqrt(x)'", "run.toml").root(), "p", "");
  std::vector<Place> mine;
  if (comm.rank() == comm.size() - 1) mine.push_back({{-1, 0, 0}});
  EXPECT_TRUE(fails_with([&] { root.callback(mine); }, {"x = -1", "NaN"}));
}

}  // namespace
}  // namespace seiche::wave
