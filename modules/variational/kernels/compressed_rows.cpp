#include "modules/variational/kernels/compressed_rows.hpp"

#include <KokkosSparse_CrsMatrix.hpp>
#include <KokkosSparse_spmv.hpp>
#include <numeric>

#include "core/base/host_loops.hpp"

namespace seiche::variational {

SparseRows SparseRows::transposed(std::size_t column_count) const {
  SparseRows result{std::vector<std::int64_t>(column_count + 1),
                    large_vector<int>("a transposed matrix", columns.size()),
                    large_vector<double>("a transposed matrix", columns.size())};
  for (const int column : columns) ++result.starts[column + 1];
  std::partial_sum(result.starts.begin(), result.starts.end(), result.starts.begin());
  std::vector<std::int64_t> next = result.starts;
  for (int row = 0; row + 1 < std::ssize(starts); ++row) {
    for (std::int64_t n = starts[row]; n < starts[row + 1]; ++n) {
      const std::int64_t at = next[columns[n]]++;
      result.columns[at] = row;
      result.values[at] = values[n];
    }
  }
  return result;
}

CompressedRows::CompressedRows(ArrayList& list, const SparseRows& rows)
    : starts(list.copy_of("starts of sparse rows", rows.starts)),
      columns(list.copy_of("columns of a sparse matrix", rows.columns)),
      values(list.copy_of("values of a sparse matrix", rows.values)) {}

void CompressedRows::multiply(const Array<double>& from, const Array<double>& to) const {
  using Matrix =
      KokkosSparse::CrsMatrix<double, int, Array<double>::device_type, void, std::int64_t>;
  const Matrix matrix("seiche::variational::sparse_rows", starts.extent_int(0) - 1,
                      from.extent_int(0), values.size(), values, starts, columns);
  KokkosSparse::spmv("N", 1.0, matrix, from, 0.0, to);
}

}  // namespace seiche::variational
