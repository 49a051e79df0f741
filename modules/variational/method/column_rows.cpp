#include "modules/variational/method/column_rows.hpp"

#include <algorithm>
#include <numeric>
#include <utility>

namespace seiche::variational {
namespace {

/// Sums the terms from `first` on that have the same plane.
void merge_planes(std::vector<PlaneTerm>& terms, std::ptrdiff_t first) {
  if (first == std::ssize(terms)) return;
  std::ranges::sort(terms.begin() + first, terms.end(), {}, &PlaneTerm::plane);
  auto last = terms.begin() + first;
  for (auto term = last + 1; term != terms.end(); ++term) {
    if (term->plane == last->plane) {
      last->weight += term->weight;
    } else {
      *++last = *term;
    }
  }
  terms.erase(last + 1, terms.end());
}

struct Entry {
  std::size_t row;
  PlaneTerm term;
};

/// `own` with the entries' terms, which replace those of the rows for which `replaces` holds.
template <class Replaces>
ColumnRows with_entries(const ColumnRows& own, std::vector<Entry> entries,
                        const Replaces& replaces) {
  std::ranges::stable_sort(entries, {}, &Entry::row);
  return ColumnRows::build(own.size(), [&](std::size_t row, std::vector<PlaneTerm>& terms) {
    const std::ptrdiff_t first = std::ssize(terms);
    if (!replaces(row)) terms.insert(terms.end(), own.row(row).begin(), own.row(row).end());
    for (auto entry = std::ranges::lower_bound(entries, row, {}, &Entry::row);
         entry != entries.end() && entry->row == row; ++entry) {
      terms.push_back(entry->term);
    }
    merge_planes(terms, first);
  });
}

/// Collective. The copies' terms go to the owners, and the sums come back.
ColumnRows join_holders(const Communicator& comm, ColumnRows rows, const RowSharing& sharing) {
  for (const bool to_owners : {true, false}) {
    std::vector<Entry> entries;
    send_rows<PlaneTerm>(
        comm, to_owners ? sharing.borrowed : sharing.lent,
        to_owners ? sharing.lent : sharing.borrowed, [&](LocalIndex row) { return rows.row(row); },
        [&](std::size_t row, std::span<const PlaneTerm> terms) {
          for (const PlaneTerm& term : terms) entries.push_back({row, term});
        });
    rows = with_entries(rows, std::move(entries),
                        [&](std::size_t row) { return row >= sharing.owned; });
  }
  return rows;
}

}  // namespace

ColumnRows collapse_columns(const State& state, const VerticalModes& modes,
                            const Jacobian& jacobian) {
  return ColumnRows::build(jacobian.size(), [&](std::size_t row, std::vector<PlaneTerm>& terms) {
    const std::ptrdiff_t first = std::ssize(terms);
    for (const auto& [v, level, column, weight] : jacobian.row(row)) {
      if (!modes.has_ruler(v)) {
        terms.push_back({modes.first_plane(v) + level, weight});
        continue;
      }
      const Variable& holder = state.problem.variables[state.problem.variables[v].levels.variable];
      const Region& region = state.partition.region_of(holder);
      const std::size_t index = level * region.columns() + region.index(region.point(column));
      const double coordinate = holder.background.empty() ? 0 : holder.background[index];
      for (const PlaneTerm& mark : modes.between_marks(v, coordinate))
        terms.push_back({mark.plane, weight * mark.weight});
    }
    merge_planes(terms, first);
  });
}

ColumnRows join_ranks(const Communicator& comm, ColumnRows own, Joined joined,
                      const RowSharing& sharing) {
  if (comm.size() == 1) return own;
  if (sharing.spread) return join_holders(comm, std::move(own), sharing);
  std::vector<std::int64_t> holders(own.size());
  for (std::size_t row = 0; row < own.size(); ++row) holders[row] = own.row(row).empty() ? 0 : 1;
  comm.reduce(holders, Communicator::Reduction::sum);
  const auto travels = [&](std::size_t row) { return joined == Joined::all || holders[row] > 1; };
  std::vector<Entry> entries;
  for (std::size_t row = 0; row < own.size(); ++row) {
    if (!travels(row)) continue;
    for (const PlaneTerm& term : own.row(row)) entries.push_back({row, term});
  }
  return with_entries(own, comm.concatenate(entries), travels);
}

std::vector<double> background_variances(const Communicator& comm, const State& state,
                                         std::span<const Sample> samples,
                                         const RaggedRows<Derivative>& gradients,
                                         const RowSharing& sharing) {
  const VerticalModes modes(state.problem);
  std::vector<Row> all(gradients.size());
  for (int m = 0; m < std::ssize(all); ++m) all[m] = {m};
  ColumnRows rows =
      collapse_columns(state, modes, make_jacobian(state, samples, gradients, all, Columns::owned));
  rows = join_ranks(comm, std::move(rows), Joined::split, sharing);
  std::vector<double> variances(rows.size());
  for_each_run_on_host(rows.size(), [&](std::size_t begin, std::size_t end) {
    std::vector<double> amplitudes;
    for (std::size_t row = begin; row < end; ++row) {
      if (rows.row(row).empty()) continue;
      amplitudes.assign(modes.count, 0);
      for (const auto& [plane, weight] : rows.row(row)) {
        const double* shapes = modes.row(plane);
        for (int mode = 0; mode < modes.count; ++mode) amplitudes[mode] += weight * shapes[mode];
      }
      variances[row] =
          std::inner_product(amplitudes.begin(), amplitudes.end(), amplitudes.begin(), 0.0);
    }
  });
  if (!sharing.spread) comm.reduce(variances, Communicator::Reduction::max);
  return variances;
}

}  // namespace seiche::variational
