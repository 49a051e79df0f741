// Observations that the ranks read and write together, against one rank's.
#include "modules/observations/spread.hpp"

#include <fstream>
#include <iterator>

#include "modules/observations/obs_seq.hpp"
#include "modules/observations/report.hpp"
#include "tests/support/testing.hpp"

namespace seiche::observations {
namespace {

namespace fs = std::filesystem;

std::string text_of(const fs::path& path) {
  std::ifstream file(path);
  return {std::istreambuf_iterator<char>(file), {}};
}

class ParallelSpread : public ::testing::Test {
 protected:
  static constexpr int rows = 70'000;  // enough bytes for three parts

  /// With units that take turns, a type that only its end has, and times that tie and run back.
  static std::string table(const std::string& last_value = "1.5") {
    std::string text = "A survey\ntype,lon,lat,depth,value,error,units,time\n,,,km,,,,\n";
    for (int i = 0; i < rows; ++i) {
      text += formatted("{},{}.5,{},0.{},{},0.5,{},2020-01-{:02}\n", i < rows - 9 ? "ctd" : "late",
                        i % 360, i % 80, i % 7, i + 1 < rows ? std::to_string(i) : last_value,
                        i % 5 == 3 ? "K" : "degC", 1 + i * 11 % 28);
    }
    return text;
  }

  /// Compares the sequence files, which show every field, the order and the links in time.
  void expect_as_on_one_rank(const std::vector<fs::path>& paths) const {
    const ObservationSet own = read_spread(comm, paths, Geometry::sphere);
    const ObservationSet whole = read_spread(Communicator::self(), paths, Geometry::sphere);
    EXPECT_NEAR(own.list.size(), 1.0 * whole.list.size() / comm.size(), 1);
    EXPECT_EQ(own.types, whole.types);
    ASSERT_EQ(own.sources.size(), whole.sources.size());
    for (std::size_t s = 0; s < own.sources.size(); ++s) {
      EXPECT_EQ(comm.sum(own.sources[s].end), whole.sources[s].end);
      EXPECT_EQ(own.sources[s].types.size(), whole.sources[s].types.size());
      EXPECT_EQ(own.sources[s].types[0].second.units, whole.sources[s].types[0].second.units);
    }
    write_obs_seq(folder.path() / "shared", own);
    if (!comm.is_root()) return;
    write_obs_seq(folder.path() / "alone", whole);
    EXPECT_TRUE(text_of(folder.path() / "shared") == text_of(folder.path() / "alone"));
  }

  Communicator comm = Communicator::world();
  testing::ScratchFolder folder{comm};
};

TEST_F(ParallelSpread, TablesAndSequencesComeInTheOrderOfOneRank) {
  const fs::path large = folder.write("large.csv", table());
  const fs::path small = folder.write("small.csv", "type,lon,lat,value,error\nsst,1,2,3,4\n");
  expect_as_on_one_rank({small, large, small});

  const ObservationSet set = read_spread(comm, {&large, 1}, Geometry::sphere);
  const std::vector<double> zeros(set.list.size());
  const fs::path binary = folder.path() / "table.nc";
  std::optional<NcFile> file;
  if (comm.is_root()) file = NcFile::create(binary);
  ObservationColumns(file, set).add_diagnostics(
      {std::vector(zeros.size(), Outcome::thinned), {zeros, {}}, {zeros, {}}}, true);
  on_root(comm, [&] {
    file.value().close();
    fs::rename(folder.path() / "alone", folder.path() / "obs_seq");
  });
  const ObservationSet again = read_spread(comm, {&binary, 1}, Geometry::sphere);
  EXPECT_TRUE(
      std::ranges::equal(again.list, set.list, {}, &Observation::value, &Observation::value));
  expect_as_on_one_rank({binary});
  expect_as_on_one_rank({folder.path() / "obs_seq", small});
}

TEST_F(ParallelSpread, ALargeTableIsJudgedAsAWhole) {
  const auto read = [&](const std::string& last_value) {
    const fs::path path = folder.write("large.csv", table(last_value));
    return [this, path] { read_spread(comm, {&path, 1}, Geometry::sphere); };
  };
  EXPECT_TRUE(testing::fails_with(read("warm"), {formatted("large.csv:{}:", rows + 3), "warm"}));
  // Only the last part sees the decimal comma, which casts doubt on a point in the first.
  std::string text = table("\"1,5\"");
  text.replace(text.find(",0,0.5,"), 2, ",1.234");
  const fs::path path = folder.write("large.csv", text);
  EXPECT_TRUE(testing::fails_with(
      [&] {
        read_spread(comm, {&path, 1}, Geometry::sphere);
      },
      {"large.csv:4:", "decimal mark"}));
}

}  // namespace
}  // namespace seiche::observations
