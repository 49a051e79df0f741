#include "core/base/table.hpp"

#include <cmath>

#include "tests/support/testing.hpp"

namespace seiche {
namespace {

using Rows = std::vector<std::pair<std::string, double>>;

Rows read_heights(std::string_view content) {
  const testing::ScratchFolder scratch;
  const Table table(scratch.write("t.csv", content), {{"name", {"station"}}, {"z", {}, "m"}},
                    Table::Header::optional);
  Rows rows;
  for (std::size_t i = 0; i < table.rows(); ++i) {
    rows.emplace_back(table.text(i, 0), table.number(i, 1));
  }
  return rows;
}

TEST(Table, ReadsFilesAsPeopleSaveThem) {
  for (const char* content : {
           "name,z\nA,1.5\nB,-2000\n",
           "\xEF\xBB\xBFName;Z\r\nA;1,5\r\n;\r\nB;-2000",
           "Survey of 2020, north\n\n\"Station\"\t\"z (m)\"\n\"A\"\t+1.5\n\nB\t-2D3\n",
           "# name z\nA   1.5\n# moved\n  B\t\u22122000\n",
           "z,note,name,\r1.5,\"wet, cold\",A,\r-2e3,,B,\r",
           "name,note,z\nA,\"two \"\"wet\"\",\r\n\n# lines\",1.5\nB,5\" pipe,-2000\n",
           "A,1.5\nB,-2000\n",
           "  name  note      z\n     A   wet    1.5\n     B        -2000\n",
           "name,z\nA,1.5\nB,\"-2,000.0\"\n",
           "name;z\nA;1,5\nB;-2.000,00\n",
           "name;z\nA;1,5\nB;-2\u00A0000\n",
           // Comments that look like headers, and comments after rows.
           "# station and z in metres\n# name z\nname,z\n# name,z (km)\nA,1.5\nB,-2000\n",
           "# station and z in metres\nA 1.5\n# name z_km\nB -2000\n",
           "name,z # as surveyed\nA,1.5 # moved, twice\n#C,7\nB,-2000,# \"dry\n",
           "A 1.5 # moved\nB -2000#dry\n",
           // NumPy, R and pandas.
           "# Columns: name z_km\nA,1.5e-3\nB,-2\n",
           "\"name\" \"z\"\n\"1\" \"A\" 1.5\n\"7\" \"B\" -2000\n",
           "\"\",\"name\",\"z..km.\"\n\"1\",\"A\",0.0015\n\"2\",\"B\",-2\n",
           "name z\n1 A 1.5\n2 B -2000\n",
           "name z\n3 A 1.5\n7 B -2000\n",
           "name,z\n1,A,1.5\n2,B,-2000\n",
           ",name,z\n0,A,1.5\n1,B,-2000\n",
           "# name z\nA, 1.5\nB, -2000\n",
           // Headings that were wrapped or pasted.
           "name,\"z\n(km)\"\nA,0.0015\nB,-2\n",
           "\u00A0name,z\u00A0(km)\nA,0.0015\nB,-2\n",
           "name z\n# km\nA 0.0015\nB -2\n",
           // Rows of units, Markdown, and two files joined.
           "name,z\n,km\nA,0.0015\nB,-2\n",
           "#name z\n#- [km]\nA 0.0015\nB -2\n",
           "| name | z |\n|---|--:|\n| A | 1.5 |\n| B | -2000 |\n",
           "name,z\nA,1.5\nname,z\nB,-2000\n",
           "\uFEFFname,z\nA,1.5\n\uFEFFname,z\nB,-2000\n",
           // A column of units.
           "name,z,z_unit\nA,0.0015,km\nB,-2,kilometres\n",
           "name,Z units,z (m)\nA,metres,1.5\nB,NA,-2000\n",
       }) {
    EXPECT_EQ(read_heights(content), (Rows{{"A", 1.5}, {"B", -2000}})) << content;
  }
}

TEST(Table, NamesWhatItCannotRead) {
  const auto refuses = [](std::string_view content, const std::vector<std::string>& phrases) {
    return testing::fails_with([&] { read_heights(content); }, phrases);
  };
  EXPECT_TRUE(refuses("name;z\nA;1,500\n", {"t.csv:2", "1,500", "thousands"}));
  EXPECT_TRUE(refuses("name;z\nA;0,5\nB;1.500\n", {"t.csv:3", "thousands"}));
  EXPECT_TRUE(refuses("name;z\nA;600\nB;1.500\n", {"t.csv:3", "thousands"}));
  EXPECT_TRUE(refuses("name,z\nA,1,5\n", {"t.csv:2", "3 cells"}));
  EXPECT_TRUE(refuses("station name z\nA 1\n", {"t.csv:2", "join the words"}));
  EXPECT_TRUE(refuses("  name     z\n     A     1\n    B\n", {"t.csv:3", "1 cells"}));
  EXPECT_TRUE(refuses("name z\nA 1\nB\n", {"t.csv:3", "1 cells", "NA"}));
  EXPECT_TRUE(refuses("name,z\n\"A,1\nB,2\n", {"t.csv:2", "quote is not closed"}));
  EXPECT_TRUE(refuses("name,z\nA,\n", {"t.csv:2", "finite"}));
  EXPECT_TRUE(refuses("name,z [kg]\nA,1\n", {"z [kg]", "does not convert to m"}));
  EXPECT_TRUE(refuses("# name and z in km\nA 1\n", {"in km", "does not fit"}));
  EXPECT_TRUE(refuses("name,z_km (m)\nA,1\n", {"two units"}));
  EXPECT_TRUE(refuses("name z\n1 7 1\n5 8 2\n", {"t.csv:3", "a cell more"}));
  EXPECT_TRUE(refuses("name,z,z_unit\nA,1,m\nB,2,ft\n", {"t.csv:3", "'ft'", "one unit"}));
  EXPECT_TRUE(refuses("name,z\nA,1\nZ\xFCrich,1\n", {"UTF-8", "line 3"}));
  EXPECT_TRUE(refuses("name,height\nA,1\n", {"no line names the columns name, z"}));
  EXPECT_TRUE(refuses("name,z,Z\nA,1,2\n", {"both give z"}));
  EXPECT_TRUE(refuses(std::string_view("\xFF\xFEn\0a\0", 6), {"UTF-8"}));
}

TEST(Table, MissingValuesCanBeNan) {
  const testing::ScratchFolder scratch;
  const Table table(scratch.write("t.csv", "a,b\n1,NA\n2\n"),
                    {{"b"}, {.name = "c", .required = false}});
  ASSERT_EQ(table.rows(), 2U);
  EXPECT_FALSE(table.has(1));
  EXPECT_TRUE(std::isnan(table.number_or_nan(0, 0)) && std::isnan(table.number_or_nan(1, 0)));
}

TEST(Table, OneCellCanSettleTheMarkOfThousands) {
  for (const char* content : {"name;z\nA;1,234.5\nB;2,500", "name;z\nA;1.234,5\nB;2.500"})
    EXPECT_EQ(read_heights(content), (Rows{{"A", 1234.5}, {"B", 2500}})) << content;
}

TEST(Table, BlanksDoNotCutHeadingsBetweenTabs) {
  const testing::ScratchFolder scratch;
  const Table table(scratch.write("t.csv", "top depth\tvp\n1\t2\n"),
                    {{"top_depth", {"top"}}, {"vp"}, {.name = "depth", .required = false}});
  EXPECT_FALSE(table.has(2));
}

TEST(Table, ALoneColumnMayBearAnyHeading) {
  const testing::ScratchFolder scratch;
  for (const char* content : {"data residuals\n0.5\n", "misfit (s)\n0,5\n", ",0\n0,0.5\n"}) {
    const Table table(scratch.write("t.csv", content), {{"data"}}, Table::Header::optional);
    ASSERT_EQ(table.rows(), 1U) << content;
    EXPECT_EQ(table.number(0, 0), 0.5);
  }
}

TEST(Table, ANumberSignMayBeginARow) {
  EXPECT_EQ(read_heights("name,z\n#1,1\n#2 old,2\nWell #3,3\n#C,4\n"),
            (Rows{{"#1", 1}, {"#2 old", 2}, {"Well #3", 3}}));
  EXPECT_EQ(read_heights("name,z\n#A,1\n#B,2\n"), (Rows{{"#A", 1}, {"#B", 2}}));
  EXPECT_EQ(read_heights("name,z\n1,1\n#2,2\n\"#3\",3\n"), (Rows{{"1", 1}, {"#3", 3}}));
  EXPECT_EQ(read_heights("z,name\n1,Well #1\n#2,B\n"), (Rows{{"Well #1", 1}}));
}

/// The first row of a table of vp, vs and a depth that may be absent.
std::vector<double> read_layer(const std::string& content) {
  const testing::ScratchFolder scratch;
  const auto speed = [](const char* name) {
    return Column{.name = name, .unit = "m/s", .customary_unit = "km/s", .largest = {20, 2e4}};
  };
  const Column depth{.name = "depth",
                     .unit = "m",
                     .required = false,
                     .customary_unit = "km",
                     .largest = {0, 7e6},
                     .lookalikes = {"level"}};
  const Table table(scratch.write("t.csv", content), {speed("vp"), speed("vs"), depth});
  return {table.number(0, 0), table.number(0, 1), table.has(2) ? table.number(0, 2) : 0};
}

TEST(Table, AHeadingMayNameItsUnitInAnyWay) {
  const std::vector<double> layer{6000, 3000, 2000};
  for (const std::string depth : {"depth (km)", "depth[km]", "depth_km", "Depth/km", "DEPTH (KM)",
                                  "depth in km", "DepthKm", "\"depth, km\"", "depth_kilometres"}) {
    EXPECT_EQ(read_layer("vp_m_s,Vs (m s-1)," + depth + "\n6000,3000,2"), layer) << depth;
  }
  EXPECT_EQ(read_layer("Vp/Vs vp (km/s) V_s [km s-1] depth (m)\n2 6 3 2000"), layer);
  EXPECT_EQ(read_layer("vp_kms,vs_km_per_s,depth_m\n6,3,2000"), layer);
}

TEST(Table, ABareHeadingBesideUnitsIsSettledByItsValuesOrRefused) {
  const std::vector<double> layer{6000, 3000, 20000};
  EXPECT_EQ(read_layer("vp (km/s),vs,depth (km)\n6,3,20"), layer);
  EXPECT_EQ(read_layer("vp (km/s),vs,depth\n6,3000,20000"), layer);
  EXPECT_EQ(read_layer("vp (m/s),vs,depth\n6000,3,20000"), layer);
  EXPECT_EQ(read_layer("vp,vs,depth\n2,1,5"), (std::vector<double>{2, 1, 5}));
  EXPECT_TRUE(testing::fails_with([] { read_layer("vp (km/s),vs,depth\n6,3,20"); },
                                  {"depth (m)", "depth (km)"}));
}

TEST(Table, NearMissesAreNotPassedOver) {
  for (const std::string near : {"dpeth", "Depths", "dep", "depth_below_sea", "depth_kn",
                                 "sensor depth (m)", "depth2", "'depth'", "level"}) {
    EXPECT_TRUE(testing::fails_with([&] { read_layer("vp,vs," + near + "\n6,3,2"); }, {near}));
  }
  for (const std::string other :
       {"depth_qc", "depth_error (m)", "max_depth", "station_id", "comment", "dpeth unused"}) {
    EXPECT_EQ(read_layer("vp,vs," + other + "\n6,3,2")[2], 0) << other;
  }
}

TEST(Table, ReadsGzipOfBoundedSize) {
  const testing::ScratchFolder scratch;
  const auto path = scratch.write("t", "name,z\nA,1.5\n" + std::string(5000, '\n'));
  ASSERT_EQ(std::system(("gzip '" + path.string() + "'").c_str()), 0);
  const std::string packed(MappedFile(path.string() + ".gz", 1000).bytes());
  EXPECT_EQ(read_heights(packed), (Rows{{"A", 1.5}}));
  EXPECT_TRUE(testing::fails_with([&] { read_heights(packed.substr(0, packed.size() - 9)); },
                                  {"t.csv", "cut"}));
  EXPECT_TRUE(
      testing::fails_with([&] { TextFile(path.string() + ".gz", 1000).text(); }, {"limit"}));
}

}  // namespace
}  // namespace seiche
