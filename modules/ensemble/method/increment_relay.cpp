#include "modules/ensemble/method/increment_relay.hpp"

#include <algorithm>
#include <utility>

#include "core/parallel/routing.hpp"

namespace seiche::ensemble {

IncrementRelay::IncrementRelay(const Communicator& comm, std::vector<int> owners,
                               std::span<const Measurement> measurements)
    : comm_(comm), owners_(std::move(owners)) {
  struct Wish {
    std::uint64_t index;
    int rank;
    int place;
  };
  std::vector<std::vector<Wish>> wishes(comm.size());
  for (int k = 0; k < std::ssize(owners_); ++k) {
    if (!owns(k)) wishes[owners_[k]].push_back({measurements[k].index, comm.rank(), k});
  }
  for (const Wish& wish : joined(comm.all_to_all(std::move(wishes)))) {
    const auto own = std::ranges::lower_bound(measurements, wish.index, {}, &Measurement::index);
    copies_.push_back({static_cast<int>(own - measurements.begin()), wish.rank, wish.place});
  }
  std::ranges::sort(copies_, {}, &Copy::observation);
}

void IncrementRelay::send(const std::vector<int>& done, const Work& work) const {
  std::vector<int> wanted;
  std::vector<Copy> copies;  // whose observations count among those wanted
  for (const int observation : done) {
    const std::size_t before = copies.size();
    for (auto copy = std::ranges::lower_bound(copies_, observation, {}, &Copy::observation);
         copy != copies_.end() && copy->observation == observation; ++copy) {
      copies.push_back({static_cast<int>(wanted.size()), copy->rank, copy->place});
    }
    if (copies.size() > before) wanted.push_back(observation);
  }
  std::vector<std::vector<int>> places(comm_.size());
  std::vector<std::vector<double>> rows(comm_.size());
  const std::vector<double> given = wanted.empty() ? std::vector<double>() : work.give(wanted);
  for (const Copy& copy : copies) {
    const std::size_t length = given.size() / wanted.size();
    const auto row = std::span(given).subspan(copy.observation * length, length);
    places[copy.rank].push_back(copy.place);
    rows[copy.rank].insert(rows[copy.rank].end(), row.begin(), row.end());
  }
  const std::vector<int> arrived = joined(comm_.all_to_all(std::move(places)));
  const std::vector<double> increments = joined(comm_.all_to_all(std::move(rows)));
  if (!arrived.empty()) work.take(arrived, increments);
}

int IncrementRelay::run(const Work& work) const {
  // Only the earliest that wait are tried, the more of them the faster it goes. The earliest of all
  // ranks waits for none, so every round gains.
  constexpr std::size_t least_window = 1 << 10;
  constexpr std::size_t most_window = 1 << 16;
  std::size_t window = 4 * least_window;
  std::vector<int> waiting;
  int next = 0;
  for (int round = 1;; ++round) {
    for (; waiting.size() < window && next < std::ssize(owners_); ++next) {
      if (owns(next)) waiting.push_back(next);
    }
    if (!comm_.any(!waiting.empty())) return round - 1;
    std::vector<int> done;
    if (!waiting.empty()) {
      const std::vector<int> finished = work.advance(waiting, round);
      const std::vector<int> tried = std::exchange(waiting, {});
      for (std::size_t n = 0; n < tried.size(); ++n)
        (finished[n] != 0 ? done : waiting).push_back(tried[n]);
    }
    window = std::clamp(8 * done.size(), least_window, most_window);
    send(done, work);
  }
}

}  // namespace seiche::ensemble
