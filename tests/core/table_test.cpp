#include "core/base/table.hpp"

#include <cmath>

#include "tests/support/testing.hpp"

namespace seiche {
namespace {

using Rows = std::vector<std::pair<std::string, double>>;

Rows read_heights(std::string_view content) {
  const testing::ScratchFolder scratch;
  const Table table(scratch.write("t.csv", content), {{"name", {"station"}}, {"z", {}, {"m"}}},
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
  EXPECT_TRUE(refuses("name,z\n\"A,1\nB,2\n", {"t.csv:2", "quote is not closed"}));
  EXPECT_TRUE(refuses("name,z\nA,\n", {"t.csv:2", "finite"}));
  EXPECT_TRUE(refuses("name,z [km]\nA,1\n", {"z [km]", "must be in m"}));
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

}  // namespace
}  // namespace seiche
