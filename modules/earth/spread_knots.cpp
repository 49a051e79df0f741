// The knots of a large rupture, dealt to the ranks in blocks. Every rank keeps what the set-up asks
// of each pulse, and at last fetches the knots of those in its own cells.
#include <algorithm>
#include <unordered_map>

#include "core/base/freed_memory.hpp"
#include "core/base/host_loops.hpp"
#include "core/parallel/remote_rows.hpp"
#include "modules/earth/pulse.hpp"

namespace seiche::earth {
namespace {

constexpr std::int64_t knots_in_a_block = 4096;
constexpr std::size_t knot_values = 3;

RemoteRow place_of(std::int64_t knot, int ranks) {
  const std::int64_t block = knot / knots_in_a_block;
  return {static_cast<int>(block % ranks),
          block / ranks * knots_in_a_block + knot % knots_in_a_block};
}

}  // namespace

void Pulses::deal_out(const Communicator& comm, std::span<const Pulse> pulses) {
  for (Pulse unit : pulses) {
    if (unit.kind != Pulse::Kind::sampled || unit.first_knot < dealt_) continue;
    if (!outlines_.empty() && outlines_.back().first_knot == unit.first_knot) continue;
    unit = {.kind = unit.kind, .first_knot = unit.first_knot, .end_knot = unit.end_knot};
    outlines_.push_back({unit.first_knot, onset(unit), end(unit), centre(unit), area(unit),
                         absolute_area(unit), top_frequency(unit)});
  }
  for (const Knot& knot : knots_) {
    if (place_of(dealt_++, comm.size()).rank == comm.rank())
      kept_.insert(kept_.end(), {knot.time, knot.value, knot.integral});
  }
  knots_.clear();
  keepers_ = comm;
}

const Pulses::Outline* Pulses::outline_of(const Pulse& pulse) const {
  if (pulse.kind != Pulse::Kind::sampled || pulse.first_knot >= dealt_) return nullptr;
  return &*std::ranges::lower_bound(outlines_, pulse.first_knot, {}, &Outline::first_knot);
}

void Pulses::fetch(std::span<const std::int64_t> wanted, std::vector<Knot>& knots) const {
  std::vector<RemoteRow> rows;
  for (const std::int64_t knot : wanted) {
    if (knot < dealt_) rows.push_back(place_of(knot, keepers_.value().size()));
  }
  const std::vector<double> values = fetch_rows(keepers_.value(), kept_, knot_values, rows);
  for (const double* next = values.data(); const std::int64_t knot : wanted) {
    knots.push_back(knot < dealt_ ? Knot{next[0], next[1], next[2]} : knots_[knot - dealt_]);
    if (knot < dealt_) next += knot_values;
  }
}

std::span<const Knot> Pulses::knots_for(std::span<Pulse* const> pulses,
                                        std::vector<Knot>& room) const {
  constexpr std::size_t knots_in_flight = 1 << 18;
  if (!keepers_) return knots_;
  std::vector<IndexRange> runs;
  std::unordered_map<std::int64_t, std::int64_t> places;
  std::int64_t total = 0;
  for (Pulse* const pulse : pulses) {
    if (pulse->kind != Pulse::Kind::sampled) continue;
    const IndexRange run{pulse->first_knot, pulse->end_knot};
    const auto [place, is_new] = places.try_emplace(run.begin, total);
    if (is_new) total += runs.emplace_back(run).size();
    pulse->first_knot = place->second;
    pulse->end_knot = place->second + run.size();
  }
  places = std::unordered_map<std::int64_t, std::int64_t>();
  return_freed_memory(outlines_.size());
  collectively(*keepers_, [&] {
    require_host_memory("the sources' samples", static_cast<double>(total * sizeof(Knot)));
  });
  room.clear();
  room.reserve(total);
  for (auto run = runs.begin(); keepers_->any(run != runs.end());) {
    std::vector<std::int64_t> wanted;
    for (; run != runs.end() && wanted.size() < knots_in_flight; ++run) {
      for (std::int64_t knot = run->begin; knot < run->end; ++knot) wanted.push_back(knot);
    }
    fetch(wanted, room);
  }
  return room;
}

void Pulses::for_each_knot(const std::function<void(const Knot&)>& visit) const {
  for (std::int64_t first = 0; first < dealt_; first += knots_in_a_block) {
    const auto [rank, row] = place_of(first, keepers_.value().size());
    std::vector<double> block;
    if (rank == keepers_.value().rank()) {
      const auto own = std::span(kept_).subspan(row * knot_values);
      block.assign(own.begin(), own.begin() + std::min<std::ptrdiff_t>(
                                                  knots_in_a_block * knot_values, std::ssize(own)));
    }
    keepers_.value().broadcast(block, rank);
    for (std::size_t n = 0; n < block.size(); n += knot_values)
      visit({block[n], block[n + 1], block[n + 2]});
  }
  for (const Knot& knot : knots_) visit(knot);
}

}  // namespace seiche::earth
