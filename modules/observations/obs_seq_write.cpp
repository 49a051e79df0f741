#include <algorithm>
#include <array>
#include <cctype>
#include <charconv>
#include <cmath>
#include <fstream>
#include <functional>
#include <numeric>
#include <utility>

#include "core/base/error.hpp"
#include "core/base/host_threads.hpp"
#include "core/parallel/routing.hpp"
#include "core/parallel/shared_file.hpp"
#include "modules/observations/obs_seq.hpp"
#include "modules/observations/obs_seq_records.hpp"

namespace seiche::observations {
namespace {

/// The shortest text that reads back as the same number.
void put(std::string& text, double value, char end = '\n') {
  std::array<char, 32> digits{};
  const auto result = std::to_chars(digits.data(), digits.data() + digits.size(),
                                    std::isfinite(value) ? value : detail::dart_missing);
  text.append(digits.data(), result.ptr).push_back(end);
}

/// A type's name must be one word for Fortran's list-directed input.
std::string as_word(std::string name) {
  std::ranges::replace_if(
      name, [](unsigned char letter) { return letter < 128 && std::isalnum(letter) == 0; }, '_');
  return name.empty() ? "UNNAMED" : name;
}

/// That of a copy or a flag must be one line that holds something.
std::string as_line(std::string name) {
  std::ranges::replace_if(
      name, [](unsigned char letter) { return letter < ' '; }, ' ');
  return (name.find_first_not_of(" ,") == std::string::npos ? "unnamed" : name) + '\n';
}

std::vector<AddedColumn> join_columns(const std::vector<Series>& own,
                                      const std::vector<AddedColumn>& added) {
  std::vector<AddedColumn> all;
  all.reserve(own.size() + added.size());
  for (const Series& series : own) all.push_back({series.name, series.values.data()});
  all.insert(all.end(), added.begin(), added.end());
  return all;
}

void put_location(std::string& text, const Place& place, Geometry geometry) {
  if (geometry == Geometry::ring) {
    put(text.append("loc1d\n"), place.x);
  } else if (geometry == Geometry::plane) {
    put(text.append("loc3Dxyz\n"), place.x, ' ');
    put(text, place.y, ' ');
    put(text, place.z);
  } else {
    put(text.append("loc3d\n"),
        (place.x - 360 * std::floor(place.x / 360)) / detail::degrees_per_radian, ' ');
    put(text, place.y / detail::degrees_per_radian, ' ');
    put(text, place.z, ' ');
    int code = 3;  // DART has one code for depths and heights
    for (const auto& [known, vertical] : detail::vertical_codes) {
      if (vertical == place.vertical) code = known;
    }
    text += formatted("{}\n", code);
  }
}

double time_of(const Observation& observation) {
  return std::abs(observation.time) < 1e14 ? std::max(std::round(observation.time), 0.0) : 0;
}

/// DART's tools need links that run forward in time. Keys count from 1, and -1 is none.
struct TimeLinks {
  struct Link {
    std::int64_t previous;
    std::int64_t next;
  };

  /// Collective: a sample sort, after which each rank links a run of times.
  explicit TimeLinks(const ObservationSet& set) {
    const Communicator comm = set.ranks();
    first_key = comm.sum_before(std::ssize(set.list)) + 1;
    std::vector<Stamp> stamps;
    for (const Observation& observation : set.list)
      stamps.push_back({time_of(observation), first_key + std::ssize(stamps)});
    std::vector<Stamp> samples;
    const std::size_t stride = comm.sum(stamps.size()) / (std::size_t{64} * comm.size()) + 1;
    for (std::size_t i = 0; i < stamps.size(); i += stride) samples.push_back(stamps[i]);
    samples = comm.concatenate(samples);
    std::sort(samples.begin(), samples.end());
    const auto sorter = [&](const Stamp& stamp) {
      const auto place = std::upper_bound(samples.begin(), samples.end(), stamp) - samples.begin();
      return place * comm.size() / (std::ssize(samples) + 1);
    };
    links = ask_together(comm, stamps, sorter,
                         [&](const std::vector<Stamp>& run) { return link(comm, run); });
  }

  std::int64_t first_key = 1;  ///< of this rank's run
  Link ends{-1, -1};           ///< the earliest and the latest of all
  std::vector<Link> links;

 private:
  struct Stamp {
    double time;
    std::int64_t key;
    bool operator<(const Stamp& other) const {
      return std::pair(time, key) < std::pair(other.time, other.key);
    }
  };

  std::vector<Link> link(const Communicator& comm, const std::vector<Stamp>& run) {
    std::vector<std::size_t> order(run.size());
    std::iota(order.begin(), order.end(), 0);
    std::ranges::stable_sort(order, {}, [&](std::size_t i) { return run[i].time; });
    const std::vector<Link> runs = comm.all_gather(
        run.empty() ? Link{-1, -1} : Link{run[order.front()].key, run[order.back()].key});
    Link beside{-1, -1};
    for (int rank = 0; rank < comm.size(); ++rank) {
      const auto [earliest, latest] = runs[rank];
      if (earliest < 0) continue;
      if (rank < comm.rank()) beside.previous = latest;
      if (rank > comm.rank() && beside.next < 0) beside.next = earliest;
      ends = {ends.previous < 0 ? earliest : ends.previous, latest};
    }
    std::vector<Link> found(run.size());
    for (std::size_t n = 0; n < order.size(); ++n) {
      found[order[n]] = {n > 0 ? run[order[n - 1]].key : beside.previous,
                         n + 1 < order.size() ? run[order[n + 1]].key : beside.next};
    }
    return found;
  }
};

/// The constructor and `header` are collective.
class SequenceText {
 public:
  SequenceText(const ObservationSet& set, const std::vector<AddedColumn>& copies,
               const std::vector<AddedColumn>& flags)
      : set_(&set),
        copies_(join_columns(set.copies, copies)),
        flags_(join_columns(set.flags, flags)),
        times_(set) {}

  std::string header() const {
    // Identity observations have no entry: their type is the number of a state value.
    std::vector<std::int64_t> listed(set_->types.size());
    for (const Observation& observation : set_->list) {
      if (observation.identity == 0) listed[observation.type] = 1;
    }
    set_->ranks().reduce(listed, Communicator::Reduction::max);
    std::string text =
        formatted(" obs_sequence\nobs_type_definitions\n{:12}\n", std::ranges::count(listed, 1));
    for (std::size_t i = 0; i < listed.size(); ++i) {
      if (listed[i] > 0) text += formatted("{:12} {}\n", i + 1, as_word(set_->types[i]));
    }
    const std::size_t count = set_->ranks().sum(set_->list.size());
    text +=
        formatted("  num_copies: {:12}  num_qc: {:12}\n", copies_.size() + 1, flags_.size() + 1);
    text += formatted("  num_obs: {0:12}  max_num_obs: {0:12}\nobservation\n", count);
    for (const AddedColumn& copy : copies_) text += as_line(copy.name);
    text += "Data QC\n";
    for (const AddedColumn& flag : flags_) text += as_line(flag.name);
    return text +
           formatted("  first: {:12}  last: {:12}\n", times_.ends.previous, times_.ends.next);
  }

  /// Hands `take` the text of this rank's records, in pieces.
  void for_each_piece(const std::function<void(const std::string&)>& take) const {
    constexpr std::size_t records_per_piece = 512;
    std::vector<std::string> pieces(host_threads());
    const std::size_t count = set_->list.size();
    for (std::size_t done = 0; done < count; done += pieces.size() * records_per_piece) {
      for_each_on_host(std::ssize(pieces), [&](std::size_t piece) {
        std::string text = std::move(pieces[piece]);  // out of the others' cache line
        text.clear();
        const std::size_t first = done + piece * records_per_piece;
        for (std::size_t i = first; i < std::min(first + records_per_piece, count); ++i)
          append_record(i, text);
        pieces[piece] = std::move(text);
      });
      for (const std::string& piece : pieces) take(piece);
    }
  }

 private:
  void append_record(std::size_t i, std::string& text) const {
    const Observation& observation = set_->list[i];
    text += formatted(" OBS {:12}\n", times_.first_key + static_cast<std::int64_t>(i));
    put(text, observation.value);
    for (const AddedColumn& copy : copies_) put(text, copy.values[i * copy.stride]);
    put(text, observation.quality);
    for (const AddedColumn& flag : flags_) put(text, flag.values[i * flag.stride]);
    text += formatted("{} {} -1\nobdef\n", times_.links[i].previous, times_.links[i].next);
    Place place = observation.place;
    if (place.vertical == Vertical::surface && set_->geometry == Geometry::sphere)
      place.z = observation.elevation;
    put_location(text, place, set_->geometry);
    const auto seconds = static_cast<std::int64_t>(time_of(observation));
    text += formatted("kind\n{}\n{}{} {}\n",
                      observation.identity > 0 ? -observation.identity : observation.type + 1,
                      observation.metadata, seconds % 86400, seconds / 86400);
    put(text, observation.error_variance);
  }

  const ObservationSet* set_;
  std::vector<AddedColumn> copies_;
  std::vector<AddedColumn> flags_;
  TimeLinks times_;
};

}  // namespace

void write_obs_seq(const std::filesystem::path& path, const ObservationSet& set,
                   const std::vector<AddedColumn>& copies, const std::vector<AddedColumn>& flags) {
  constexpr GlobalIndex most_bytes_kept = 1 << 26;
  const Communicator comm = set.ranks();
  const SequenceText sequence(set, copies, flags);
  const std::string header = sequence.header();
  on_root(comm, [&] {
    if (!std::ofstream(path)) throw SystemError("{}: cannot write; is the disk full?", path);
  });
  SharedFile file(comm, path, SharedFile::Access::write);
  GlobalIndex next = 0;
  const auto write = [&](const std::string& text) {
    file.write(next, text);
    next += std::ssize(text);
  };
  // The other ranks must know the lengths of all runs before theirs. A long one is made twice.
  std::vector<std::string> kept;
  if (comm.is_root()) write(header);
  sequence.for_each_piece([&](const std::string& text) {
    if (comm.is_root()) return write(text);
    next += std::ssize(text);
    if (next <= most_bytes_kept) kept.push_back(text);
  });
  const GlobalIndex length = std::exchange(next, comm.sum_before(next));
  if (length <= most_bytes_kept) {
    for (const std::string& text : kept) write(text);
  } else if (!comm.is_root()) {
    sequence.for_each_piece(write);
  }
  file.close();
}

}  // namespace seiche::observations
