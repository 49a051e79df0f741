// The readers, on other people's files where those are present.
#include <hdf5.h>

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

TEST(Puml, CompactIntegersAreRead) {
  const testing::ScratchFolder scratch;
  const auto path = scratch.path() / "mesh.h5";
  const hid_t file = H5Fcreate(path.c_str(), H5F_ACC_TRUNC, H5P_DEFAULT, H5P_DEFAULT);
  const hid_t three_bytes = H5Tcopy(H5T_STD_U64LE);
  H5Tset_size(three_bytes, 3);
  H5Tcommit2(file, "compact", three_bytes, H5P_DEFAULT, H5P_DEFAULT, H5P_DEFAULT);
  const auto write = [&](const char* name, hid_t type, std::vector<hsize_t> shape,
                         std::vector<int> values) {
    const hid_t space = H5Screate_simple(static_cast<int>(shape.size()), shape.data(), nullptr);
    const hid_t data = H5Dcreate2(file, name, type, space, H5P_DEFAULT, H5P_DEFAULT, H5P_DEFAULT);
    H5Dwrite(data, H5T_NATIVE_INT, H5S_ALL, H5S_ALL, H5P_DEFAULT, values.data());
    H5Dclose(data);
    H5Sclose(space);
  };
  write("geometry", H5T_IEEE_F64LE, {4, 3}, {0, 0, 6, 0, 0, 0, 2, 0, 0, 0, 3, 0});
  write("connect", three_bytes, {1, 4}, {1, 2, 3, 0});
  write("group", three_bytes, {1}, {70'000});
  write("boundary", H5T_STD_I32LE, {1}, {0x05050501});
  H5Tclose(three_bytes);
  H5Fclose(file);
  const RawMesh mesh = read_puml(Communicator::self(), path);
  EXPECT_EQ(mesh.cells.at(0).shape.signed_volume(), 6);
  EXPECT_EQ(mesh.cells[0].volume, 70'000);
  EXPECT_EQ(mesh.faces.at(0).group, 1);
  EXPECT_EQ(centre_of(mesh.faces[0].corners).z, 0);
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
