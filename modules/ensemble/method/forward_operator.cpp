#include "modules/ensemble/method/forward_operator.hpp"

#include <algorithm>
#include <cmath>
#include <set>
#include <utility>

#include "core/base/host_loops.hpp"
#include "core/parallel/routing.hpp"

namespace seiche::ensemble {
namespace {

/// Never inlined, so that a term rounds alike on the rank that asks and on the one that is asked.
[[gnu::noinline]] void add_weighted(double weight, const double* row, std::span<double> sum) {
  for (std::size_t m = 0; m < sum.size(); ++m) sum[m] += observations::weighted(weight, row[m]);
}

}  // namespace

ForwardOperator::ForwardOperator(const Communicator& comm, const Layout& layout,
                                 const Partition& partition, std::span<const Sample> samples)
    : comm_(comm), layout_(&layout), by_share_(partition.shares().size()) {
  find_records(samples);
  std::vector<std::vector<Request>> requests(comm.size());
  std::vector<std::vector<WeightedColumn>> corners(comm.size());
  first_wanted_.reserve(samples.size() + 1);
  for (const Sample& sample : samples) {
    first_wanted_.push_back(wanted_.size());
    const auto ask = [&](int share, std::span<const WeightedColumn> own) {
      const int rank = partition.shares()[share].rank;
      const bool whole = own.size() == sample.corners.size();
      wanted_.push_back({rank, std::ssize(requests[rank])});
      weights_.push_back(whole ? 1 : own[0].weight);
      requests[rank].push_back(
          {sample.search, sample.record, sample.variable, share, 0, static_cast<int>(own.size())});
      for (const auto& [column, weight] : own)
        corners[rank].push_back({column, whole ? weight : 1});
    };
    for_each_request(layout, partition, sample, ask);
  }
  first_wanted_.push_back(wanted_.size());

  requests = comm.all_to_all(std::move(requests));
  std::vector<std::vector<std::int64_t>> first_rows;
  first_rows.reserve(requests.size());
  for (std::int64_t rows = 0; const std::vector<Request>& part : requests)
    first_rows.push_back({std::exchange(rows, rows + std::ssize(part))});
  first_rows = comm.all_to_all(std::move(first_rows));
  for (RemoteRow& row : wanted_) row.row += first_rows[row.rank][0];
  requests_ = joined(std::move(requests));
  corners_ = joined(comm.all_to_all(std::move(corners)));
  collectively(comm, [&] { to_local(std::ssize(corners_), "columns around observations"); });
  for (LocalIndex r = 0, first = 0; r < std::ssize(requests_); first += requests_[r++].corners) {
    requests_[r].first_corner = first;
    by_share_[requests_[r].share].push_back(r);
  }
}

void ForwardOperator::find_records(std::span<const Sample> samples) {
  std::set<int> records;
  for (const Sample& sample : samples) {
    if (sample.record == layout_->record) continue;
    records.insert({static_cast<int>(sample.record), static_cast<int>(std::ceil(sample.record))});
  }
  for (const int record : comm_.concatenate(std::vector(records.begin(), records.end())))
    records.insert(record);
  records.erase(layout_->record);
  records_.assign(records.begin(), records.end());
  if (!records_.empty()) records_.push_back(layout_->record);
}

template <class Take>
void ForwardOperator::probe_requests(std::span<const LocalIndex> requests,
                                     const LocalEnsemble& local, const Take& take) const {
  const int members = layout_->members;
  std::vector<double> found;
  while (!requests.empty()) {
    std::vector<std::size_t> starts{0};
    while (starts.size() <= requests.size() && starts.back() < probes_at_once(members))
      starts.push_back(starts.back() + requests_[requests[starts.size() - 1]].corners);
    const std::size_t count = starts.size() - 1;
    std::vector<Probe> probes(starts.back());
    for_each_item_on_host(count, [&](std::size_t n) {
      const Request& request = requests_[requests[n]];
      for (int c = 0; c < request.corners; ++c) {
        probes[starts[n] + c] = {local.slot_of(corners_[request.first_corner + c].column),
                                 request.variable, request.search};
      }
    });
    if (found.size() < probes.size() * members)
      found = large_vector<double>("the columns around observations", probes.size() * members);
    interpolate_columns(local, probes, std::span(found).first(probes.size() * members));
    for_each_item_on_host(count,
                          [&](std::size_t n) { take(requests[n], &found[starts[n] * members]); });
    requests = requests.subspan(count);
  }
}

void ForwardOperator::probe_record(int share, const LocalEnsemble& local, int record) {
  const std::size_t members = layout_->members;
  if (changes_.empty())
    changes_ = large_vector<double>("the prior's changes with time", corners_.size() * members);
  const auto weight_of = [&](LocalIndex r) {
    return std::max(1 - std::abs(requests_[r].record - record), 0.0) -
           (record == layout_->record ? 1 : 0);
  };
  std::vector<LocalIndex> concerned = by_share_[share];
  std::erase_if(concerned, [&](LocalIndex r) { return weight_of(r) == 0; });
  probe_requests(concerned, local, [&](LocalIndex r, const double* found) {
    const Request& request = requests_[r];
    add_weighted(weight_of(r), found,
                 {&changes_[request.first_corner * members], request.corners * members});
  });
}

void ForwardOperator::probe(int share, const LocalEnsemble& local) {
  const std::size_t members = layout_->members;
  if (table_.empty())
    table_ = large_vector<double>("the members' estimates", requests_.size() * members);
  probe_requests(by_share_[share], local, [&](LocalIndex r, double* found) {
    const Request& request = requests_[r];
    const std::span sum(&table_[r * members], members);
    std::ranges::fill(sum, 0);
    for (int c = request.first_corner; c < request.first_corner + request.corners; ++c) {
      for (std::size_t m = 0; m < members && !changes_.empty(); ++m)
        found[m] += changes_[c * members + m];
      add_weighted(corners_[c].weight, found, sum);
      found += members;
    }
  });
}

void ForwardOperator::add_up(IndexRange range, std::span<double> values) const {
  const std::size_t members = layout_->members;
  const std::size_t first = first_wanted_[range.begin];
  const auto wanted = std::span(wanted_).subspan(first, first_wanted_[range.end] - first);
  const std::vector<double> rows = fetch_rows(comm_, table_, members, wanted);
  for (GlobalIndex s = range.begin; s < range.end; ++s) {
    for (std::size_t n = first_wanted_[s]; n < first_wanted_[s + 1]; ++n)
      add_weighted(weights_[n], &rows[(n - first) * members], values.subspan(s * members, members));
  }
}

std::vector<double> ForwardOperator::evaluate() {
  // One rank's requests are its samples.
  if (comm_.size() == 1 && wanted_.size() + 1 == first_wanted_.size())
    return std::exchange(table_, {});
  constexpr GlobalIndex samples_in_flight = 8192;
  const GlobalIndex count = std::ssize(first_wanted_) - 1;
  std::vector<double> values;
  collectively(comm_, [&] {
    values = large_vector<double>("the members' estimates", count * layout_->members);
  });
  const GlobalIndex most = comm_.max(count);
  for (GlobalIndex first = 0; first < most; first += samples_in_flight)
    add_up({std::min(first, count), std::min(first + samples_in_flight, count)}, values);
  table_ = std::vector<double>();
  return values;
}

}  // namespace seiche::ensemble
