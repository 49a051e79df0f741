#include "modules/transport/method/sum_order.hpp"

#include <algorithm>
#include <map>
#include <numeric>

#include "core/base/index.hpp"

namespace seiche::transport {

namespace {

/// The thread that takes a turn, or on a GPU the first turn of its patch.
int worker_of(const Subdomain& subdomain, int threads, int turn) {
  const int border = subdomain.border_elements;
  const int first = turn < border ? 0 : border;
  if (threads == 0) return turn - (turn - first) % patch_elements;
  return even_share_owner(turn < border ? border : subdomain.own_elements - border, threads,
                          turn - first);
}

}  // namespace

SumOrder::SumOrder(const Subdomain& subdomain, int thread_count)
    : threads(thread_count),
      shared_nodes(subdomain.shared_nodes.size()),
      turns(subdomain.own_elements + 3),
      slots(subdomain.own_elements) {
  const int count = subdomain.own_elements;
  const int border = subdomain.border_elements;
  const int after_threads = count;
  const int after_ranks = count + 1;
  std::vector<int> turn_of(count);
  for (int turn = 0; turn < count; ++turn)
    turn_of[turns[turn].element = subdomain.work_order[turn]] = turn;
  const auto worker = [&](int turn) { return worker_of(subdomain, threads, turn); };
  const auto is_own = [&](int row) { return row >= 0 && row < count * edge_points; };
  const auto run_of = [&](const SharedNode& node) {
    if (std::ranges::max(node.edge_rows) >= count * edge_points) return after_ranks;
    // Unused places repeat the first.
    const auto turn_at = [&](int row) {
      return turn_of[(row < 0 ? node.edge_rows[0] : row) / edge_points];
    };
    const int last = turn_at(std::ranges::max(node.edge_rows, {}, turn_at));
    const auto is_done = [&](int row) {
      const bool in_earlier_launch = threads > 0 && turn_at(row) < border && last >= border;
      return in_earlier_launch || worker(turn_at(row)) == worker(last);
    };
    if (!std::ranges::all_of(node.edge_rows, is_done)) return after_threads;
    return threads > 0 ? last : worker(last);
  };

  std::vector<int> next(turns.size());
  std::vector<int> last_run(count);  // of each element's nodes
  for (const SharedNode& node : subdomain.shared_nodes) {
    const int run = run_of(node);
    ++next[run + 1];
    for (const int row : node.edge_rows) {
      if (!is_own(row)) continue;
      last_run[row / edge_points] = std::max(last_run[row / edge_points], run);
      if (run >= count) turns[turn_of[row / edge_points]].exported |= 1U << (row % edge_points);
    }
  }
  std::partial_sum(next.begin(), next.end(), next.begin());
  for (std::size_t run = 0; run < turns.size(); ++run) turns[run].first_node = next[run];
  std::iota(slots.begin(), slots.end(), 0);
  if (threads > 0) reuse_slots(subdomain, last_run);

  for (const SharedNode& node : subdomain.shared_nodes) {
    const int run = run_of(node);
    for (int& row : (shared_nodes[next[run]++] = node).edge_rows) {
      if (!is_own(row)) continue;
      row = threads == 0 && run < count
                ? scratch_row(turn_of[row / edge_points] - run, row % edge_points)
                : slots[row / edge_points] * edge_points + row % edge_points;
    }
  }
}

// No element of the border is summed before the exchange, so those keep their own rows.
void SumOrder::reuse_slots(const Subdomain& subdomain, const std::vector<int>& last_run) {
  const auto thread_of = [&](int turn) { return worker_of(subdomain, threads, turn); };
  std::multimap<int, int> held;  // slots, by the run that frees them
  std::vector<int> spare;
  for (int turn = 0; turn < subdomain.own_elements; ++turn) {
    const int e = turns[turn].element;
    if (!spare.empty() && thread_of(turn) != thread_of(turn - 1)) spare.clear();
    if (spare.empty()) spare.push_back(e);
    slots[e] = spare.back();
    spare.pop_back();
    if (last_run[e] < subdomain.own_elements) held.emplace(last_run[e], slots[e]);
    while (const auto freed = held.extract(turn)) spare.push_back(freed.mapped());
  }
}

}  // namespace seiche::transport
