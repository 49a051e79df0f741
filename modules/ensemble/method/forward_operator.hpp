// The forward operator of a distributed ensemble.
//
// Each rank has a run of the samples. It asks the ranks that hold their columns to interpolate
// there, for all members, while the columns are in memory, and later fetches the results.
#pragma once

#include <algorithm>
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
  /// The weighted sum over some of a sample's corners, which all lie in one share.
  struct Request {
    observations::LevelSearch search;
    double record;
    int variable;
    int share;
    LocalIndex first_corner;
    int corners;
  };

  /// Collective. `samples` are this rank's.
  ForwardOperator(const Communicator& comm, const Layout& layout, const Partition& partition,
                  std::span<const Sample> samples);

  /// Calls visit(share, corners). A sample that straddles shares has a request for each corner, so
  /// that the order of its sum does not depend on the shares.
  template <class Visit>
  static void for_each_request(const Layout& layout, const Partition& partition,
                               const Sample& sample, const Visit& visit) {
    const auto share_of = [&](const WeightedColumn& corner) {
      return partition.share_of(layout.variables[sample.variable].grid, corner.column);
    };
    const int first = share_of(sample.corners.front());
    const std::span corners(sample.corners.begin(), sample.corners.end());
    if (std::ranges::all_of(corners, [&](const auto& one) { return share_of(one) == first; }))
      return visit(first, corners);
    for (const WeightedColumn& corner : corners) visit(share_of(corner), std::span(&corner, 1));
  }
  /// The most columns that are probed together.
  static std::size_t probes_at_once(int members) { return (std::size_t{1} << 22) / members; }

  /// Those in which any rank's samples need the prior, with the analysed one last. Empty if all
  /// samples are at the analysed record.
  const std::vector<int>& records() const { return records_; }
  /// Notes one record's part in the prior's change with time, which every later estimate includes.
  void probe_record(int share, const LocalEnsemble& local, int record);

  /// Interpolates in the local ensemble of one of this rank's shares.
  void probe(int share, const LocalEnsemble& local);

  /// Collective, once every share has been probed. Returns (this rank's sample, member), with the
  /// marks of interpolate_columns, and makes ready for a new round of probes.
  std::vector<double> evaluate();

 private:
  void find_records(std::span<const Sample> samples);
  /// Calls take(request, its corners' values as (corner, member)), on the host's threads.
  template <class Take>
  void probe_requests(std::span<const LocalIndex> requests, const LocalEnsemble& local,
                      const Take& take) const;
  /// Collective. Adds up the requests of the samples in `range`.
  void add_up(IndexRange range, std::span<double> values) const;

  Communicator comm_;
  const Layout* layout_;
  std::vector<int> records_;

  // What this rank asks for.
  std::vector<RemoteRow> wanted_;
  std::vector<double> weights_;            // beside those
  std::vector<std::size_t> first_wanted_;  // by sample, and one past the last

  // What it is asked for.
  std::vector<Request> requests_;
  std::vector<WeightedColumn> corners_;
  std::vector<std::vector<LocalIndex>> by_share_;
  std::vector<double> table_;    // (request, member)
  std::vector<double> changes_;  // (corner, member): from the analysed record to the sample's time
};

}  // namespace seiche::ensemble
