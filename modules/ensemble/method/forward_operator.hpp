// The forward operator of a distributed ensemble.
//
// The rank that holds a column interpolates in it, for all members, while the column is in memory.
// The rank in charge of an observation then fetches the columns around it, wherever they are.
#pragma once

#include <span>
#include <vector>

#include "core/base/index.hpp"
#include "core/parallel/communicator.hpp"
#include "core/parallel/remote_rows.hpp"
#include "modules/ensemble/kernels/column_probe.hpp"
#include "modules/ensemble/method/partition.hpp"

namespace seiche::ensemble {

using observations::Sample;

class ForwardOperator {
 public:
  /// `samples` is the same on every rank, and must outlive the operator.
  ForwardOperator(const Communicator& comm, const Layout& layout, const Partition& partition,
                  std::span<const Sample> samples);

  /// What it keeps for each column around a sample, beside the members' values there.
  static std::size_t bytes_per_corner() { return sizeof(Corner) + sizeof(RemoteRow); }

  /// Those in which the samples need the prior, with the analysed one last. Empty if all samples
  /// are at the analysed record.
  const std::vector<int>& records() const { return records_; }
  /// Notes one record's part in the prior's change with time, which every later estimate includes.
  void probe_record(int share, const LocalEnsemble& local, int record);

  /// Interpolates in the local ensemble of one of this rank's shares.
  void probe(int share, const LocalEnsemble& local);

  /// Collective, once every share has been probed. Returns (sample, member) on every rank, with
  /// the marks of interpolate_columns, and makes ready for a new round of probes.
  std::vector<double> evaluate();

 private:
  struct Corner {
    std::size_t sample;
    std::size_t column;
  };

  /// Collective. Adds up the corners of the samples in `range`, which counts those that this rank
  /// is in charge of, as `values` does.
  void interpolate(IndexRange range, std::span<double> values) const;

  Communicator comm_;
  const Layout* layout_;
  std::span<const Sample> samples_;
  IndexRange in_charge_;
  std::vector<std::vector<Corner>> corners_;  // by share; empty for those of other ranks
  std::vector<std::int64_t> first_rows_;      // by share, in its rank's table
  std::int64_t own_rows_ = 0;
  std::vector<RemoteRow> wanted_;  // the corners of the samples that this rank is in charge of
  std::vector<std::size_t> first_wanted_;  // by each of those samples, and one past the last
  std::vector<double> table_;              // (row, member)
  std::vector<int> records_;
  std::vector<double> changes_;  // likewise, from the analysed record to each sample's time
};

}  // namespace seiche::ensemble
