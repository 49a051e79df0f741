#include "core/parallel/whole_variables.hpp"

#include <netcdf.h>

#include <array>
#include <cmath>
#include <numeric>

#include "core/base/deflated_chunks.hpp"
#include "core/base/gridded.hpp"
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
      EXPECT_TRUE(NcFile::open(path).variable("a").is_compressed());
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

TEST(WholeVariables, EverySlabIsCutFromItsChunksWhileTheFileIsOpen) {
  const testing::ScratchFolder folder;
  const auto path = folder.path() / "a.nc";
  write_deflated(path, NC_FLOAT, true);
  const NcFile file = NcFile::open(path);
  const NcVariable variable = file.variable("a");
  for (std::size_t first = 0; first < whole_size; ++first) {
    for (std::size_t last = first; last < whole_size; ++last) {
      if (last % 7 < first % 7) continue;
      const Slab slab{{first / 7, first % 7}, {last / 7 - first / 7 + 1, last % 7 - first % 7 + 1}};
      const auto chunks = DeflatedChunks::fetch(path, "a", variable.dimensions(), slab);
      ASSERT_TRUE(chunks);
      std::vector<double> values(variable.size(slab), -1);
      for (std::size_t chunk = 0; chunk < chunks->count(); ++chunk) chunks->unpack(chunk, values);
      ASSERT_EQ(values, variable.read<double>(slab));
    }
  }
}

TEST(WholeVariables, ThreadsShareALargeWindowOfAGriddedVariable) {
  const testing::ScratchFolder folder;
  const auto path = folder.path() / "a.nc";
  const std::array<std::size_t, 3> shape{6, 210, 301};
  const std::array<std::size_t, 3> chunk{2, 64, 100};
  std::vector<double> stored(shape[0] * shape[1] * shape[2]);
  std::iota(stored.begin(), stored.end(), 0);
  int id = 0;
  int variable = 0;
  std::array<int, 3> dimensions{};
  nc_create(path.c_str(), NC_NETCDF4, &id);
  for (int d = 0; d < 3; ++d)
    nc_def_dim(id, std::array{"z", "x", "y"}[d], shape[d], &dimensions[d]);
  nc_def_var(id, "a", NC_FLOAT, 3, dimensions.data(), &variable);
  nc_def_var_chunking(id, variable, NC_CHUNKED, chunk.data());
  nc_def_var_deflate(id, variable, 1, 1, 1);
  nc_put_att_text(id, variable, "units", 2, "km");
  nc_put_var_double(id, variable, stored.data());
  ASSERT_EQ(nc_close(id), NC_NOERR);

  const NcFile file = NcFile::open(path);
  const std::vector<double> values =
      GriddedVariable(file, "a", {.units = "m"})
          .read({.z = IndexRange{1, 6}, .y = IndexRange{7, 301}, .x = IndexRange{65, 200}});
  auto next = values.begin();
  for (int k = 1; k < 6; ++k) {
    for (int j = 7; j < 301; ++j) {
      for (int i = 65; i < 200; ++i) ASSERT_EQ(*next++, 1000.0 * ((k * 210 + i) * 301 + j));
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
