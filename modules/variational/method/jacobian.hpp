// The tangent-linear observation operator, times the standard deviations, as a sparse matrix.
#pragma once

#include <cstdint>
#include <span>
#include <tuple>
#include <vector>

#include "core/base/host_loops.hpp"
#include "modules/variational/method/problem.hpp"

namespace seiche::variational {

template <class Entry>
struct RaggedRows {
  using Term = Entry;

  std::vector<std::int64_t> offsets = {0};
  std::vector<Term> terms = {};

  /// On the host's threads, add_row(row, terms) appends the terms of each row.
  template <class AddRow>
  static RaggedRows build(std::size_t count, const AddRow& add_row) {
    RaggedRows rows{std::vector<std::int64_t>(count + 1)};
    std::vector<std::vector<Term>> runs(ceil_div(count, items_per_run));
    for_each_run_on_host(count, [&](std::size_t begin, std::size_t end) {
      std::vector<Term>& run = runs[begin / items_per_run];
      for (std::size_t row = begin; row < end; ++row) {
        add_row(row, run);
        if (row == begin) run.reserve(run.size() * (end - begin));
        rows.offsets[row + 1] = std::ssize(run);
      }
    });
    std::size_t total = 0;
    for (const std::vector<Term>& run : runs) total += run.size();
    rows.terms.reserve(total);
    for (std::size_t n = 0; n < runs.size(); ++n) {
      const std::size_t end = std::min(count, (n + 1) * items_per_run);
      for (std::size_t row = n * items_per_run; row < end; ++row)
        rows.offsets[row + 1] += std::ssize(rows.terms);
      rows.terms.insert(rows.terms.end(), runs[n].begin(), runs[n].end());
      runs[n] = std::vector<Term>();
    }
    return rows;
  }

  std::size_t size() const { return offsets.size() - 1; }
  std::span<const Term> row(std::size_t number) const {
    return {terms.data() + offsets[number], terms.data() + offsets[number + 1]};
  }
};

struct PointTerm {
  int variable;  ///< a controlled one
  int level;
  int column;  ///< of the variable's whole grid
  double weight;

  /// By their points alone.
  bool operator<(const PointTerm& other) const {
    return std::tie(variable, level, column) < std::tie(other.variable, other.level, other.column);
  }
};

/// A rank has the rows that it holds (row_sharing.hpp), with the terms that fall on wet points of
/// its regions.
using Jacobian = RaggedRows<PointTerm>;

}  // namespace seiche::variational
