// The readers, on other people's files where those are present.
#include "modules/earth/files/settings.hpp"
#include "modules/wave/files/mesh/readers.hpp"
#include "modules/wave/files/settings.hpp"
#include "tests/support/testing.hpp"
#include "tests/wave/fixtures.hpp"

namespace seiche::wave {
namespace {

class SeismicSamples : public ::testing::Test {
 protected:
  void SetUp() override {
    if (!std::filesystem::exists(sample(""))) GTEST_SKIP() << sample("") << " is absent";
  }
  static std::filesystem::path sample(const std::string& name) {
    return testing::shared_path("samples/seismic") / name;
  }
  static Section settings(const std::string& text) {
    return RunFile(text, sample("run.toml")).root();
  }
};
using ParallelSeismicSamples = SeismicSamples;

TEST_F(ParallelSeismicSamples, EveryMeshFormatHoldsTheSameBox) {
  const Communicator comm = Communicator::world();
  for (const std::string name :
       {"_v22_ascii.msh", "_v22_binary.msh", "_v41_ascii.msh", "_v41_binary.msh",
        "_v41_saveall.msh", "_v41_order2.msh", ".puml.h5"}) {
    const auto path = sample("two_layer" + name);
    RawMesh mesh = name.ends_with("h5") ? read_puml(comm, path) : read_gmsh(comm, path);
    connect(comm, mesh, {.free_surface = {"Free Surface"}});
    std::array<double, 5>
        facts{};  // elements, the volumes of both layers, free and absorbing faces
    for (const Cell& cell : mesh.cells) {
      facts[0] += 1;
      facts.at(cell.volume) += cell.shape.volume();
      facts[3] += std::ranges::count(cell.sides, Side::free_surface, &Side::opposite);
      facts[4] += std::ranges::count(cell.sides, Side::absorbing, &Side::opposite);
    }
    comm.reduce(facts, Communicator::Reduction::sum);
    const std::array expected = {772.0, 6e9, 1.8e10, 76.0, 328.0};
    for (int i = 0; i < 5; ++i) EXPECT_NEAR(facts[i], expected[i], 1e-12 * expected[i]) << name;
  }
  RawMesh cube = read_puml(comm, sample("seissol_24tets.puml.h5"));
  connect(comm, cube, {});
  EXPECT_EQ(comm.sum(cube.cells.size()), 24U);
}

TEST_F(SeismicSamples, EveryCutOfAMeshIsRefused) {
  const testing::ScratchFolder scratch;
  for (const char* name : {"two_layer_v22_ascii.msh", "two_layer_v22_binary.msh",
                           "two_layer_v41_ascii.msh", "two_layer_v41_binary.msh"}) {
    const auto path = scratch.path() / name;
    std::filesystem::copy_file(sample(name), path);
    std::filesystem::permissions(path, std::filesystem::perms::owner_all);
    for (auto size = std::filesystem::file_size(path) - 14; size > 1000; size -= 997) {
      std::filesystem::resize_file(path, size);
      EXPECT_TRUE(
          testing::fails_with([&] { read_gmsh(Communicator::self(), path); }, {name, "cut off"}));
    }
  }
}

TEST_F(SeismicSamples, StationsAreProjectedAndSnap) {
  const Section root = settings(
      "geography.projection = '+proj=utm +zone=11 +datum=WGS84'\n"
      "receivers = {file = 'STATIONS', interval = 1}");
  earth::Region region{earth::read_geography(root.section("geography"))};
  const Receivers receivers = read_receivers(root, region, 1e7);
  ASSERT_EQ(receivers.list.size(), 30U);
  EXPECT_EQ(std::ranges::count(receivers.list, "CI", &Receiver::network), 17);
  const Receiver& first = receivers.list[0];
  EXPECT_EQ(first.name(), "CE.24851");
  EXPECT_EQ(first.snap, Receiver::Snap::ground);
  EXPECT_NEAR(first.place->latitude, 34.07, 1e-9);
  // West of the central meridian, true north leans east by the convergence of the meridians.
  const double radians = std::atan(1.0) / 45;
  EXPECT_NEAR(first.compass.north.x, (118.346 - 117) * radians * std::sin(34.07 * radians), 1e-5);
}

}  // namespace
}  // namespace seiche::wave
