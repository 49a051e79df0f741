// How the ranks share the rows of the Jacobian, and the vectors that have an entry for each.
#pragma once

#include <span>
#include <vector>

#include "core/base/index.hpp"
#include "core/parallel/communicator.hpp"
#include "modules/variational/method/jacobian.hpp"

namespace seiche::variational {

/// Lists of rows, one for each rank.
using RowsByRank = std::vector<std::vector<LocalIndex>>;

/// Collective. Sends each rank the rows that `from` lists for it, and calls take(row, terms) for
/// those that come, which `to` lists.
template <class Term, class Row, class Take>
void send_rows(const Communicator& comm, const RowsByRank& from, const RowsByRank& to,
               const Row& row_at, const Take& take) {
  std::vector<std::vector<int>> sizes(comm.size());
  std::vector<std::vector<Term>> terms(comm.size());
  for (int rank = 0; rank < comm.size(); ++rank) {
    for (const LocalIndex row : from[rank]) {
      const auto& own = row_at(row);
      sizes[rank].push_back(static_cast<int>(own.size()));
      terms[rank].insert(terms[rank].end(), own.begin(), own.end());
    }
  }
  sizes = comm.all_to_all(std::move(sizes));
  terms = comm.all_to_all(std::move(terms));
  for (int rank = 0; rank < comm.size(); ++rank) {
    std::span<const Term> rest = terms[rank];
    for (std::size_t n = 0; n < to[rank].size(); rest = rest.subspan(sizes[rank][n++]))
      take(to[rank][n], rest.first(sizes[rank][n]));
    terms[rank] = std::vector<Term>();
  }
}

/// Likewise for one value a row.
template <class T, class Take>
void send_values(const Communicator& comm, const RowsByRank& from, const RowsByRank& to,
                 std::span<const T> values, const Take& take) {
  std::vector<std::vector<T>> messages(comm.size());
  for (int rank = 0; rank < comm.size(); ++rank) {
    messages[rank].reserve(from[rank].size());
    for (const LocalIndex row : from[rank]) messages[rank].push_back(values[row]);
  }
  messages = comm.all_to_all(std::move(messages));
  for (int rank = 0; rank < comm.size(); ++rank) {
    for (std::size_t n = 0; n < to[rank].size(); ++n) take(to[rank][n], messages[rank][n]);
  }
}

/// Either every rank has every row, or the rows are `spread`: each has one owner, and other ranks
/// that it concerns have copies, after their own rows. All calls are collective.
struct RowSharing {
  bool spread = false;
  std::size_t owned = 0;
  RowsByRank lent = {};      ///< own rows, by the rank that has a copy
  RowsByRank borrowed = {};  ///< copies, by their owner

  /// Gives every holder of a row the sum of all holders' values.
  void sum(const Communicator& comm, std::span<double> values) const {
    if (!spread) return comm.reduce(values, Communicator::Reduction::sum);
    send_values<double>(comm, borrowed, lent, values,
                        [&](LocalIndex row, double value) { values[row] += value; });
    send_values<double>(comm, lent, borrowed, values,
                        [&](LocalIndex row, double value) { values[row] = value; });
  }

  /// The rows of all ranks, if this one has so many.
  std::size_t all(const Communicator& comm, std::size_t rows) const {
    return spread ? comm.sum(owned) : rows;
  }
};

}  // namespace seiche::variational
