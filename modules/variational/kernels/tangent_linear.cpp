#include "modules/variational/kernels/tangent_linear.hpp"

#include <algorithm>
#include <numeric>

#include "core/base/freed_memory.hpp"
#include "core/base/host_loops.hpp"

namespace seiche::variational {
namespace {

struct Triple {
  std::int64_t target;
  SparseMatrix::Entry entry;
};

/// A term among those of its column.
struct RowTerm {
  int row;
  int plane;
  double weight;
};

/// `for_each(take)` hands over so many triples, grouped by target.
template <class ForEach>
SparseMatrix compress(ArrayList& list, std::size_t count, const ForEach& for_each) {
  constexpr std::size_t entries_at_once = 1 << 18;
  const auto entries = list.unset<SparseMatrix::Entry>("Jacobian's entries", count);
  std::vector<std::int64_t> targets;
  std::vector<std::int64_t> offsets;
  std::vector<SparseMatrix::Entry> waiting;
  std::int64_t done = 0;
  const auto copy_waiting = [&] {
    if (list.allocates()) copy_to_device(entries, waiting, done - waiting.size());
    waiting.clear();
  };
  for_each([&](const Triple& triple) {
    if (targets.empty() || targets.back() != triple.target) {
      targets.push_back(triple.target);
      offsets.push_back(done);
    }
    waiting.push_back(triple.entry);
    if (++done % entries_at_once == 0) copy_waiting();
  });
  copy_waiting();
  offsets.push_back(done);
  return {list.copy_of("Jacobian's targets", targets), list.copy_of("Jacobian's offsets", offsets),
          entries};
}

}  // namespace

TangentLinear::TangentLinear(ArrayList& list, const FieldIndexing& indexing,
                             const RaggedRows<TileTerm>& rows) {
  return_freed_memory(rows.size());
  // The transpose is sorted by counting the terms of each column, and then within columns.
  std::vector<std::int64_t> next(indexing.columns + 1);
  for (const TileTerm& term : rows.terms) ++next[term.column + 1];
  std::partial_sum(next.begin(), next.end(), next.begin());
  auto by_column = large_vector<RowTerm>("the observation operator's adjoint", rows.terms.size());
  const auto count = static_cast<int>(rows.size());
  for (int row = 0; row < count; ++row) {
    for (const TileTerm& term : rows.row(row))
      by_column[next[term.column]++] = {row, term.plane, term.weight};
  }
  const auto terms_of = [&](std::int64_t column) {
    return std::span(by_column.begin() + (column > 0 ? next[column - 1] : 0),
                     by_column.begin() + next[column]);
  };
  for_each_item_on_host(indexing.columns, [&](std::int64_t column) {
    std::ranges::sort(terms_of(column), {}, &RowTerm::plane);
  });
  adjoint = compress(list, by_column.size(), [&](const auto& take) {
    for (std::int64_t column = 0; column < indexing.columns; ++column) {
      for (const RowTerm& term : terms_of(column))
        take({indexing.at(column, term.plane), {term.row, term.weight}});
    }
  });
  by_column = std::vector<RowTerm>();
  forward = compress(list, rows.terms.size(), [&](const auto& take) {
    for (int row = 0; row < count; ++row) {
      for (const TileTerm& term : rows.row(row))
        take({row, {indexing.at(term.column, term.plane), term.weight}});
    }
  });
}

void multiply(const SparseMatrix& matrix, const Vector& from, const Vector& to) {
  for_each_index(
      "seiche::variational::clear", static_cast<std::int64_t>(to.size()),
      KOKKOS_LAMBDA(std::int64_t n) { to(n) = 0; });
  for_each_index(
      "seiche::variational::multiply_sparse", static_cast<std::int64_t>(matrix.targets.size()),
      KOKKOS_LAMBDA(std::int64_t row) {
        double sum = 0;
        for (std::int64_t n = matrix.offsets(row); n < matrix.offsets(row + 1); ++n) {
          sum += matrix.entries(n).weight * from(matrix.entries(n).source);
        }
        to(matrix.targets(row)) = sum;
      });
}

}  // namespace seiche::variational
