// Observations that are spread over the ranks in the order of their files are screened there, at
// their "home". For the minimisation, their samples go to the ranks whose columns they concern.
#pragma once

#include <span>
#include <vector>

#include "modules/variational/method/sampling.hpp"

namespace seiche::variational {

/// Collective. As `evaluate`, but for each rank's own samples.
std::vector<double> evaluate_spread(const Communicator& comm, const State& state,
                                    std::span<const Sample> samples);

/// A row is a run of samples. All calls are collective.
class HeldRows {
 public:
  /// Every rank holds every row if they are few, or if the analyses are independent.
  static bool spreads(const Problem& problem, std::size_t rows);

  /// `rows` are this rank's at home, among its `samples`.
  HeldRows(const Communicator& comm, const State& state, std::span<const Sample> samples,
           std::vector<IndexRange> rows);

  const RowSharing& sharing() const { return sharing_; }
  const std::vector<Sample>& samples() const { return samples_; }
  std::size_t size() const { return first_samples_.size(); }

  /// From the rows at home to those held, with samples counted among those held.
  std::vector<double> to_holders(std::span<const double> values) const;
  std::vector<Measurement> to_holders(std::vector<Measurement> list) const;
  RaggedRows<Derivative> to_holders(RaggedRows<Derivative> gradients) const;
  /// The reverse, for values on which all holders agree.
  std::vector<double> to_home(std::span<const double> values) const;

 private:
  /// Fills `sent_`, and returns each row's owner.
  std::vector<int> choose_holders(const State& state, std::span<const Sample> samples);
  void number_rows(const std::vector<int>& owners);
  void fetch_samples(std::span<const Sample> samples);

  Communicator comm_;
  std::vector<IndexRange> home_;
  RowsByRank sent_;      // rows at home, by holder
  RowsByRank received_;  // rows held, by their home
  RowSharing sharing_;
  std::vector<Sample> samples_;
  std::vector<std::int64_t> first_samples_;  // by row held
};

}  // namespace seiche::variational
