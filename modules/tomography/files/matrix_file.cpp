#include "modules/tomography/files/matrix_file.hpp"

#include <algorithm>
#include <cmath>

#include "core/base/table.hpp"
#include "core/base/value_coding.hpp"
#include "core/parallel/device_memory.hpp"
#include "modules/tomography/files/matrix_market.hpp"
#include "modules/tomography/files/sparse_netcdf.hpp"
#include "modules/tomography/solver/lsqr_options.hpp"

namespace seiche::tomography {
namespace {

/// Otherwise it is taken for text.
bool is_netcdf(const std::filesystem::path& path) {
  const std::string magic = read_bytes(path, 0, 4);
  return magic == "\x89HDF" || (magic.size() == 4 && magic.starts_with("CDF") && magic[3] < ' ');
}

struct ExpectedLength {
  GlobalIndex length;
  std::string counterpart;

  void require(const std::string& where, GlobalIndex found) const {
    if (found != length) {
      throw InputError("{}: there are {} values for the {} {}; the sizes must match", where, found,
                       length, counterpart);
    }
    require_host_memory(where, sizeof(double) * static_cast<double>(length));
  }
};

/// A single column may bear any title or heading: were that a damaged value, the length would be
/// wrong.
std::vector<double> read_list(const std::filesystem::path& path, const ExpectedLength& expected) {
  const Table table(path, {{"value", {"data", "weight", "x"}, any_unit}}, Table::Header::optional);
  std::vector<double> values(table.rows());
  for (std::size_t row = 0; row < values.size(); ++row) {
    values[row] = table.number(row, 0);
    if (std::abs(values[row]) > max_magnitude) {
      throw InputError("{}: the value must be at most {:g} in size", table.where(row),
                       max_magnitude);
    }
  }
  expected.require(path.string(), std::ssize(values));
  return values;
}

/// The only solution of an earlier run, or the one at the corner of its L-curve.
std::vector<double> read_earlier_solution(const NcFile& file, const NcVariable& x,
                                          const ExpectedLength& expected) {
  const std::vector<NcDimension> dimensions = x.dimensions();
  if (dimensions.size() != 2 || dimensions[0].size > max_weights) {
    throw InputError("{}: expected x(weight, unknown), as in a solution.nc", x.where());
  }
  expected.require(x.where(), static_cast<GlobalIndex>(dimensions[1].size));
  std::size_t chosen = 0;
  if (dimensions[0].size != 1) {
    const NcVariable marks = file.variable("corner");
    if (marks.size() != dimensions[0].size) {
      throw InputError("{}: it must have one mark for each weight", marks.where());
    }
    const auto corner = marks.read<std::int32_t>();
    chosen = std::ranges::find(corner, 1) - corner.begin();
    if (chosen == corner.size()) {
      throw InputError("{}: no solution is marked as the corner; use a run with one weight",
                       file.path());
    }
  }
  std::vector<double> values = read_decoded(x, {{chosen, 0}, {1, dimensions[1].size}});
  if (!std::ranges::all_of(values, [](double value) { return std::abs(value) <= max_magnitude; })) {
    throw InputError("{}: every value must be present and finite", x.where());
  }
  return values;
}

std::vector<double> read_thin_matrix(const std::filesystem::path& path,
                                     const ExpectedLength& expected) {
  const MatrixHeading heading = read_matrix_heading(Communicator::self(), path);
  const auto [rows, columns] = heading.size;
  if (rows != 1 && columns != 1) {
    throw InputError("{}: expected a vector, but this is a {} by {} matrix", heading.where, rows,
                     columns);
  }
  expected.require(heading.where, rows * columns);
  const ColumnMatrix matrix = read_matrix(Communicator::self(), path, 0).local;
  const std::array one{1.0};
  return columns == 1 ? matrix.times(one) : transposed(matrix).times(one);
}

std::vector<double> read_any_vector(const std::filesystem::path& path,
                                    const ExpectedLength& expected) {
  const std::string name = to_lower(path.filename().string());
  if (is_netcdf(path)) {
    const NcFile file = NcFile::open(path);
    if (const auto x = file.find_variable("x")) return read_earlier_solution(file, *x, expected);
  } else if (!is_matrix_market(path) && !name.ends_with(".mtx") && !name.ends_with(".mtx.gz")) {
    return read_list(path, expected);
  }
  return read_thin_matrix(path, expected);
}

}  // namespace

MatrixHeading read_matrix_heading(const Communicator& comm, const std::filesystem::path& path) {
  MatrixHeading heading;
  collectively(comm, [&] {
    if (is_netcdf(path)) {
      heading = read_netcdf_heading(NcFile::open(path));
    } else {
      const MarketHeader header = read_market_header(path);
      const int copies = header.symmetry == MarketHeader::Symmetry::general ? 1 : 2;
      heading = {header.size, copies * header.entries, formatted("{}:{}", path, header.size_line)};
    }
  });
  return heading;
}

void require_credible_size(const MatrixHeading& heading) {
  constexpr double always_credible = 1e7;
  constexpr double most_per_entry = 1000;
  const auto [rows, columns] = heading.size;
  if (static_cast<double>(std::max(rows, columns)) >
      std::max(always_credible, most_per_entry * static_cast<double>(heading.entries))) {
    throw InputError(
        "{}: the matrix is {} by {} with only {} entries; correct the sizes, or leave out the "
        "empty rows and columns",
        heading.where, rows, columns, heading.entries);
  }
}

DistributedMatrix read_matrix(const Communicator& comm, const std::filesystem::path& path,
                              double column_cost) {
  const auto entries = static_cast<double>(read_matrix_heading(comm, path).entries);
  const double entry_bytes = is_netcdf(path) ? compressed_entry_bytes : sizeof(Entry);
  collectively(comm, [&] {
    require_host_memory_on_each_rank(comm, path.string(), entries * entry_bytes / comm.size());
  });
  if (is_netcdf(path)) return read_netcdf_matrix(comm, path, column_cost);
  return distribute_columns(comm, read_market_part(comm, path, read_market_header(path)),
                            column_cost);
}

std::vector<double> read_vector(const Communicator& comm, const std::filesystem::path& path,
                                GlobalIndex length, const std::string& counterpart) {
  std::vector<double> values;
  on_root(comm, [&] { values = read_any_vector(path, {length, counterpart}); });
  comm.broadcast(values);
  return values;
}

}  // namespace seiche::tomography
