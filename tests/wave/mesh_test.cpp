// Gmsh files that the tests write themselves.
#include "modules/wave/files/mesh/readers.hpp"
#include "tests/support/testing.hpp"
#include "tests/wave/fixtures.hpp"
#include "tests/wave/msh_samples.hpp"

namespace seiche::wave {
namespace {

using fixtures::two_cell_msh;

TEST(ParallelGmsh, EveryFormatGivesTheWantedVolume) {
  const Communicator comm = Communicator::world();
  const testing::ScratchFolder scratch(comm);
  for (int format = 0; format < 6; ++format) {
    const auto path =
        scratch.write("mesh.msh", two_cell_msh({format >= 2, format % 2 == 1, format >= 4}));
    RawMesh mesh = read_gmsh(comm, path, {"Rock"});
    connect(comm, mesh, {});
    double volume = 0;
    for (const Cell& cell : mesh.cells) volume += cell.volume == 1 ? cell.shape.volume() : 0;
    EXPECT_NEAR(comm.sum(volume), 2e9, 1) << format;
    EXPECT_TRUE(testing::fails_with(
        [&] {
          read_gmsh(comm, path, {"rock", "9"});
        },
        {"9 and 1 ('rock')"}));
  }
}

/// Each cell has nodes of its own, and format 2.2 lists it three times, so that the repeats
/// straddle the ends of pieces.
std::string msh_of(const std::vector<Cell>& cells, fixtures::MshFormat format) {
  using Long = std::int64_t;
  const auto count = static_cast<int>(cells.size());
  fixtures::MshWriter out{format.binary};
  const std::string sample = two_cell_msh(format);
  out.text = sample.substr(0, sample.find("$Nodes")) + "$Nodes\n";
  if (format.blocks) {
    out.put<Long>({1, Long{4} * count, 0, 0}).put({3, 1, 0}).put({Long{4} * count});
    for (int node = 0; node < 4 * count; ++node) out.put({Long{7} * node}).end_line();
  } else {
    out.text += formatted("{}\n", 4 * count);
  }
  for (int node = 0; node < 4 * count; ++node) {
    const Vec3 at = cells[node / 4].shape.corners[node % 4];
    if (!format.blocks) out.put({7 * node});
    out.put({at.x, at.y, at.z}).end_line();
  }
  out.text +=
      formatted("\n$EndNodes\n$Elements\n{}", format.blocks ? "" : formatted("{}\n", 3 * count));
  if (format.blocks) out.put<Long>({1, count, 0, 0}).put({3, 1, 4}).put<Long>({count});
  if (!format.blocks && format.binary) out.put({4, 3 * count, 1});
  for (int c = 0; c < count; ++c) {
    const int n = 28 * c;
    if (format.blocks) {
      out.put<Long>({c, n, n + 7, n + 14, n + 21}).end_line();
      continue;
    }
    for (const int group : {9, 8, 1}) {
      out.put({c});
      if (!format.binary) out.put({4, 1});
      out.put({group, n, n + 7, n + 14, n + 21}).end_line();
    }
  }
  return out.text + "\n$EndElements\n";
}

TEST(ParallelGmsh, ManyPiecesGiveTheCellsInOrder) {
  const Communicator comm = Communicator::world();
  const testing::ScratchFolder scratch(comm);
  const std::vector<double> planes = fixtures::even_planes(12);
  const Bricks box{{planes, planes, planes}};
  const std::vector<Cell> all = make_box_mesh(Communicator::self(), box).cells;
  const std::vector<Cell> mine = make_box_mesh(comm, box).cells;
  const auto same = [](const Cell& found, const Cell& made) {
    return found.id == made.id && found.label == made.label && found.volume == 1 &&
           std::ranges::equal(found.shape.corners, made.shape.corners,
                              [](Vec3 a, Vec3 b) { return norm(a - b) == 0; });
  };
  for (int format = 0; format < 4; ++format) {
    const auto path = scratch.write("mesh.msh", msh_of(all, {format / 2 == 1, format % 2 == 1}));
    EXPECT_TRUE(std::ranges::equal(read_gmsh(comm, path, {"rock"}).cells, mine, same)) << format;
  }
}

TEST(Gmsh, RefusesWhatItCouldMisread) {
  const testing::ScratchFolder scratch;
  const auto refuses = [&](const std::string& from, const std::string& to, const char* phrase) {
    std::string text = two_cell_msh({});
    text.replace(text.find(from), from.size(), to);
    return testing::fails_with(
        [&] { read_gmsh(Communicator::self(), scratch.write("a.msh", text)); }, {"a.msh", phrase});
  };
  EXPECT_TRUE(refuses("\n5 1500", "\n4 1500", "two nodes have the tag 4"));
  EXPECT_TRUE(refuses(" 105 ", " 4294967401 ", "too large"));
  EXPECT_TRUE(refuses(" 105 ", " 105 7 ", "the line is too long"));
  EXPECT_TRUE(refuses("$Nodes\n5", "$Nodes\n5000000000000", "cut off"));
  EXPECT_TRUE(refuses("1500 1500", "1500,5 1500", "found '1500,5'"));
}

}  // namespace
}  // namespace seiche::wave
