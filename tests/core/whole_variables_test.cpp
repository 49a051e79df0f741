#include "core/parallel/whole_variables.hpp"

#include <netcdf.h>

#include <array>
#include <cmath>
#include <numeric>

#include "core/base/deflated_chunks.hpp"
#include "core/base/text.hpp"
#include "tests/support/testing.hpp"

namespace seiche {
namespace {

constexpr std::size_t whole_size = 35;

/// "a" is 5 x 7 in chunks of 2 x 3, in km, and counts up from 0 through `rows` rows. The value 1 is
/// its fill value.
void write_deflated(const std::filesystem::path& path, nc_type type, bool shuffle,
                    std::size_t rows = 5) {
  int file = 0;
  int variable = 0;
  std::array<int, 2> dimensions{};
  const std::array<std::size_t, 2> chunk{2, 3};
  const std::array<std::size_t, 2> start{};
  const std::array<std::size_t, 2> count{rows, 7};
  std::vector<double> values(whole_size);
  std::iota(values.begin(), values.end(), 0);
  nc_create(path.c_str(), NC_NETCDF4, &file);
  nc_def_dim(file, "y", 5, dimensions.data());
  nc_def_dim(file, "x", 7, &dimensions[1]);
  nc_def_var(file, "a", type, 2, dimensions.data(), &variable);
  nc_def_var_chunking(file, variable, NC_CHUNKED, chunk.data());
  nc_def_var_deflate(file, variable, static_cast<int>(shuffle), 1, 4);
  nc_put_att_double(file, variable, "_FillValue", type, 1, &values[1]);
  nc_put_att_text(file, variable, "units", 2, "km");
  nc_put_vara_double(file, variable, start.data(), count.data(), values.data());
  ASSERT_EQ(nc_close(file), NC_NOERR);
}

bool is_fetched(const std::filesystem::path& path) {
  return DeflatedChunks::fetch(path, "a", {{"y", 5}, {"x", 7}}).has_value();
}

TEST(WholeVariables, NetcdfAndTheChunksReadWhatTheOtherWrote) {
  const testing::ScratchFolder folder;
  const auto path = folder.path() / "a.nc";
  for (const nc_type type : {NC_FLOAT, NC_DOUBLE, NC_SHORT, NC_INT}) {
    for (const bool shuffle : {false, true}) {
      write_deflated(path, type, shuffle);
      EXPECT_TRUE(is_compressed(path, "a"));
      EXPECT_EQ(is_fetched(path), type != NC_INT);
      std::vector<double> values(whole_size);
      const std::array whole{WholeVariable{path, "a", "m", values}};
      read_whole(whole);
      for (std::size_t i = 0; i < whole_size; ++i) {
        EXPECT_TRUE(i == 1 ? std::isnan(values[i]) : values[i] == 1000.0 * static_cast<double>(i));
        values[i] *= i < 14 ? 1 : -3;
      }
      write_whole(whole);
      const std::vector<int> stored = NcFile::open(path).variable("a").read<int>();
      for (int i = 0; i < std::ssize(stored); ++i) EXPECT_EQ(stored[i], i < 14 ? i : -3 * i);
    }
  }
}

TEST(WholeVariables, ChunksThatWereNeverWrittenAreMissing) {
  const testing::ScratchFolder folder;
  const auto path = folder.path() / "a.nc";
  write_deflated(path, NC_FLOAT, true, 2);
  std::vector<double> values(whole_size);
  read_whole(std::array{WholeVariable{path, "a", "", values}});
  EXPECT_EQ(values[13], 13);
  EXPECT_TRUE(std::isnan(values[14]));
}

TEST(WholeVariables, DamageAndOverflowAreReported) {
  const testing::ScratchFolder folder;
  const auto path = folder.path() / "a.nc";
  write_deflated(path, NC_FLOAT, true);
  std::vector<double> values(whole_size, 1e300);
  const std::array whole{WholeVariable{path, "a", "", values}};
  EXPECT_TRUE(
      testing::fails_with([&] { write_whole(whole); }, {"a.nc", "1e+300"}, ExitStatus::run_failed));

  std::string bytes(MappedFile(path, 1 << 20).bytes());
  bytes.back() = static_cast<char>(~bytes.back());  // in the last chunk's checksum
  folder.write("a.nc", bytes);
  EXPECT_TRUE(testing::fails_with([&] { read_whole(whole); }, {"a.nc", "'a'", "damaged"}));
}

}  // namespace
}  // namespace seiche
