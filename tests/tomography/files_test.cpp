#include <fstream>

#include "modules/tomography/files/matrix_market.hpp"
#include "modules/tomography/files/sparse_netcdf.hpp"
#include "tests/support/testing.hpp"
#include "tests/tomography/support.hpp"

namespace seiche::tomography {
namespace {

using testing::ScratchFolder;

TEST(ParallelMatrixMarket, SlicesOfAnyLengthGiveTheSameMatrix) {
  const Communicator comm = Communicator::world();
  const ScratchFolder folder(comm);
  const Triples expected{{1, 0, 1.5}, {2, 0, -20}, {0, 1, -1.5}, {0, 2, 20}};
  for (const char* text :
       {"coordinate real skew-symmetric\r\n3 3 3\r\n2 1 1\r\n% note\r\n\r\n3 1 -20\r2 1 .5",
        "array real skew-symmetric\n3 3\n1.5\n\n-2e1\r\n0\n"}) {
    const auto path = folder.write("K.mtx", formatted("%%MatrixMarket matrix {}", text));
    for (int bytes = 1; bytes < 20; ++bytes) {
      const DistributedMatrix matrix = distribute_columns(
          comm, read_market_part(comm, path, read_market_header(path), bytes), 0);
      const IndexRange share = matrix.partition.share(comm.rank());
      Triples own;
      for (const auto& [row, column, value] : expected) {
        if (share.contains(column)) own.emplace_back(row, column - share.begin, value);
      }
      EXPECT_EQ(triples_of(matrix.local), own) << bytes;
    }
    comm.barrier();
  }
}

// The next two files are mostly holes, which take no room on the disk.

TEST(MatrixMarket, IsReadAcrossTwoAndFourGibibytes) {
  const ScratchFolder folder;
  for (const int power : {31, 32}) {
    const MarketHeader header{
        .size = {max_dimension, 2}, .entries = 3, .body = (std::int64_t{1} << power) - 9};
    const auto path = folder.path() / "K.mtx";
    std::ofstream(path).seekp(header.body - 1) << "\n1 1 0.5\n2000000000 1 7\n2 2 -3\n";
    EXPECT_EQ(triples_of(read_market_part(Communicator::self(), path, header, 5)),
              (Triples{{0, 0, 0.5}, {max_dimension - 1, 0, 7}, {1, 1, -3}}));
  }
}

TEST(SparseNetcdf, CountsEntriesInSixtyFourBits) {
  const ScratchFolder folder;
  constexpr std::int64_t before = (std::int64_t{1} << 32) + 3;
  const auto path = folder.path() / "K.nc";
  NcFile made = NcFile::create(path, NcFile::Format::flat);
  made.global().set_attribute("sparse_layout_version", {1}, NcType::int32);
  made.global().set_attribute("rows", {9}, NcType::int32);
  made.add_dimension("column_edge", 4);
  made.add_dimension("entry", before + 2);
  const NcVariable starts = made.add_variable("column_start", NcType::int64, {"column_edge"});
  const NcVariable rows = made.add_variable("row", NcType::int8, {"entry"});
  const NcVariable values = made.add_variable("value", NcType::int8, {"entry"});
  starts.write(std::vector<std::int64_t>{0, before / 2, before, before + 2});
  rows.write(std::vector<std::int32_t>{4, 8}, {{before}, {2}});
  values.write(std::vector<double>{-1, 5}, {{before}, {2}});
  made.close();

  const NcFile file = NcFile::open(path);
  EXPECT_EQ(read_netcdf_heading(file).entries, before + 2);
  const ColumnPanel last = read_netcdf_columns(file, 9, {2, 3});
  EXPECT_EQ(last.starts, (PageVector<std::int64_t>{0, 2}));
  EXPECT_EQ(last.rows, (UnsetVector<std::int32_t>{4, 8}));
  EXPECT_EQ(last.values, (UnsetVector<double>{-1, 5}));
}

TEST(ColumnHistogram, BalancesMoreEntriesThanThirtyTwoBitsCount) {
  ColumnHistogram histogram(max_dimension);
  for (GlobalIndex j = 0; j < 100; ++j) histogram.add(j * 20'000'000, 1'500'000'000);
  const Partition partition = histogram.balance(4, 0);
  for (GlobalIndex j = 0; j < 100; ++j) EXPECT_EQ(partition.owner(j * 20'000'000), j / 25);
}

}  // namespace
}  // namespace seiche::tomography
