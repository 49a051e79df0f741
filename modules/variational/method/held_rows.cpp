#include "modules/variational/method/held_rows.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "core/geometry/box_tree.hpp"
#include "core/parallel/routing.hpp"

namespace seiche::variational {
namespace {

/// A corner of a sample, as it travels.
struct SampleCorner {
  observations::LevelSearch search;
  WeightedColumn corner;
  int variable;
  bool is_first;
};

Offset point_of(const State& state, int variable, std::int64_t column) {
  return state.partition.region_of(state.problem.variables[variable]).point(column);
}

int owner_of(const State& state, int variable, std::int64_t column) {
  return state.partition.blocks[state.problem.variables[variable].grid].owner(
      point_of(state, variable, column));
}

/// In a grid's indices, with the grid's number for z.
struct RankBox {
  Bounds bounds;
  int rank;
};

/// The cells around a rank's own from which its local problems take observations.
int overlap_cells(const Problem& problem, const Grid& grid) {
  constexpr double most = 32;
  const double spacing = small_spacing(problem, grid);
  if (grid.kind() == Grid::Kind::unstructured || spacing == 0) return 0;
  double longest = 0;
  for (const Variable& variable : problem.variables) {
    for (const double length : variable.length.values) longest = std::fmax(longest, length);
  }
  return static_cast<int>(std::min(std::ceil(2 * longest / spacing), most));
}

/// Where the observations lie that concern this rank, on both sides of any seam.
std::vector<RankBox> boxes_of(const State& state, int rank) {
  std::vector<RankBox> boxes;
  for (int number = 0; number < state.problem.grid_count(); ++number) {
    const Grid& grid = state.problem.grid_at(number);
    Box box = state.partition.owned[number];
    if (state.partition.tiles && number == 0) {
      box = state.partition.tiles->tiles[0].observed;
    } else {
      const int margin = overlap_cells(state.problem, grid);
      box = grown(box, {{-margin, -margin, 0}, {margin, margin, 0}});
    }
    const double period = grid.periodic() ? static_cast<double>(grid.width()) : 0;
    for (const double shift : {0.0, -period, period}) {
      Bounds bounds;
      bounds.include(Vec3{box.low.i + shift, 1.0 * box.low.j, 1.0 * number});
      bounds.include(Vec3{box.high.i - 1 + shift, box.high.j - 1.0, 1.0 * number});
      boxes.push_back({bounds, rank});
      if (period == 0) break;
    }
  }
  return boxes;
}

}  // namespace

std::vector<double> evaluate_spread(const Communicator& comm, const State& state,
                                    std::span<const Sample> samples) {
  constexpr std::size_t samples_in_flight = 1 << 15;
  const auto answer = [&](const std::vector<SampleCorner>& corners) {
    std::vector<double> values(corners.size());
    for_each_item_on_host(values.size(), [&](std::size_t n) {
      values[n] =
          value_in_column(state, corners[n].variable, corners[n].search, corners[n].corner.column);
    });
    return values;
  };
  const auto owner = [&](const SampleCorner& one) {
    return owner_of(state, one.variable, one.corner.column);
  };
  std::vector<double> values(samples.size());
  const std::size_t most = comm.max(samples.size());
  for (std::size_t first = 0; first < most; first += samples_in_flight) {
    const std::size_t end = std::min(first + samples_in_flight, samples.size());
    std::vector<SampleCorner> corners;
    for (std::size_t s = first; s < end; ++s) {
      for (const WeightedColumn& corner : samples[s].corners)
        corners.push_back({samples[s].search, corner, samples[s].variable, false});
    }
    const std::vector<double> found = ask_together(comm, corners, owner, answer);
    for (std::size_t s = first, n = 0; s < end; ++s) {
      for (const WeightedColumn& corner : samples[s].corners)
        values[s] += observations::weighted(corner.weight, found[n++]);
    }
  }
  return values;
}

bool HeldRows::spreads(const Problem& problem, std::size_t rows) {
  // These take about 20 MB of each rank, and keep the preconditioner of a single one.
  constexpr std::size_t few = 50'000;
  return rows > few && !problem.decomposition.independent;
}

HeldRows::HeldRows(const Communicator& comm, const State& state, std::span<const Sample> samples,
                   std::vector<IndexRange> rows)
    : comm_(comm),
      home_(std::move(rows)),
      sent_(comm.size()),
      received_(comm.size()),
      sharing_{spreads(state.problem, comm.sum(home_.size()))} {
  number_rows(choose_holders(state, samples));
  fetch_samples(samples);
}

std::vector<int> HeldRows::choose_holders(const State& state, std::span<const Sample> samples) {
  std::vector<int> owners(home_.size());
  if (!sharing_.spread) {
    for (std::vector<LocalIndex>& all : sent_) {
      all.resize(home_.size());
      std::iota(all.begin(), all.end(), 0);
    }
    return owners;
  }
  const std::vector<RankBox> boxes = comm_.concatenate(boxes_of(state, comm_.rank()));
  std::vector<Bounds> all(boxes.size());
  std::ranges::transform(boxes, all.begin(), &RankBox::bounds);
  const BoxTree tree(all);
  for (LocalIndex row = 0; row < std::ssize(home_); ++row) {
    const auto send_to = [&](int rank) {
      if (sent_[rank].empty() || sent_[rank].back() != row) sent_[rank].push_back(row);
    };
    for (const Sample& sample : samples.subspan(home_[row].begin, home_[row].size())) {
      Bounds around;
      for (const WeightedColumn& corner : sample.corners) {
        const Offset point = point_of(state, sample.variable, corner.column);
        around.include(Vec3{1.0 * point.i, 1.0 * point.j,
                            1.0 * state.problem.variables[sample.variable].grid});
      }
      tree.for_each_overlap(around, [&](std::size_t box) { send_to(boxes[box].rank); });
      if (&sample == &samples[home_[row].begin])
        owners[row] = owner_of(state, sample.variable, sample.corners.front().column);
    }
    send_to(owners[row]);
  }
  return owners;
}

void HeldRows::number_rows(const std::vector<int>& owners) {
  /// A row's place at its home tells it from all others.
  struct Origin {
    int home;
    LocalIndex row;
    int owner;
    LocalIndex held = 0;
  };
  std::vector<std::vector<Origin>> messages(comm_.size());
  for (int rank = 0; rank < comm_.size(); ++rank) {
    for (const LocalIndex row : sent_[rank])
      messages[rank].push_back({comm_.rank(), row, owners[row]});
  }
  std::vector<Origin> held = joined(comm_.all_to_all(std::move(messages)));
  collectively(comm_, [&] { to_local(std::ssize(held), "observations"); });
  const auto is_own = [&](const Origin& one) {
    return !sharing_.spread || one.owner == comm_.rank();
  };
  sharing_.owned = std::ranges::count_if(held, is_own);
  sharing_.borrowed.resize(comm_.size());
  std::vector<std::vector<Origin>> wishes(comm_.size());
  auto next_copy = static_cast<LocalIndex>(sharing_.owned);
  for (LocalIndex next_own = 0; Origin & one : held) {
    one.held = is_own(one) ? next_own++ : next_copy++;
    received_[one.home].push_back(one.held);
    if (is_own(one)) continue;
    sharing_.borrowed[one.owner].push_back(one.held);
    wishes[one.owner].push_back(one);
  }
  const auto key = [](const Origin& one) { return std::pair(one.home, one.row); };
  for (const std::vector<Origin>& wanted : comm_.all_to_all(std::move(wishes))) {
    std::vector<LocalIndex>& lent = sharing_.lent.emplace_back();
    for (const Origin& one : wanted)
      lent.push_back(std::ranges::lower_bound(held, key(one), {}, key)->held);
  }
  first_samples_.resize(held.size());
}

void HeldRows::fetch_samples(std::span<const Sample> samples) {
  constexpr int rounds = 8;  // in each of which a part is in flight
  std::vector<std::int64_t> counts(home_.size());
  std::ranges::transform(home_, counts.begin(), &IndexRange::size);
  std::int64_t total = 0;
  send_values<std::int64_t>(comm_, sent_, received_, counts, [&](LocalIndex row, std::int64_t n) {
    first_samples_[row] = std::exchange(total, total + n);
  });
  collectively(comm_, [&] { samples_ = large_vector<Sample>("the observations' samples", total); });
  std::vector<SampleCorner> corners;
  const auto corners_of = [&](LocalIndex row) -> const std::vector<SampleCorner>& {
    corners.clear();
    for (const Sample& sample : samples.subspan(home_[row].begin, home_[row].size())) {
      for (const WeightedColumn& corner : sample.corners)
        corners.push_back(
            {sample.search, corner, sample.variable, &corner == sample.corners.begin()});
    }
    return corners;
  };
  const auto take = [&](LocalIndex row, std::span<const SampleCorner> given) {
    std::int64_t s = first_samples_[row] - 1;
    for (const SampleCorner& one : given) {
      if (one.is_first) samples_[++s] = {.variable = one.variable, .search = one.search};
      samples_[s].corners.push_back(one.corner);
    }
  };
  for (int round = 0; round < rounds; ++round) {
    const auto part_of = [&](const RowsByRank& all) {
      RowsByRank part;
      for (const std::vector<LocalIndex>& rows : all) {
        const IndexRange own = even_share(std::ssize(rows), rounds, round);
        part.emplace_back(rows.begin() + own.begin, rows.begin() + own.end);
      }
      return part;
    };
    send_rows<SampleCorner>(comm_, part_of(sent_), part_of(received_), corners_of, take);
  }
}

std::vector<double> HeldRows::to_holders(std::span<const double> values) const {
  std::vector<double> held(size());
  send_values(comm_, sent_, received_, values,
              [&](LocalIndex row, double value) { held[row] = value; });
  return held;
}

std::vector<Measurement> HeldRows::to_holders(std::vector<Measurement> list) const {
  for (std::size_t row = 0; row < list.size(); ++row) list[row].sample -= home_[row].begin;
  std::vector<Measurement> held(size());
  send_values<Measurement>(comm_, sent_, received_, list, [&](LocalIndex row, Measurement one) {
    one.sample += first_samples_[row];
    held[row] = one;
  });
  return held;
}

RaggedRows<Derivative> HeldRows::to_holders(RaggedRows<Derivative> gradients) const {
  std::vector<std::int64_t> sizes(home_.size());
  for (std::size_t row = 0; row < home_.size(); ++row) {
    sizes[row] = std::ssize(gradients.row(row));
    for (std::int64_t n = gradients.offsets[row]; n < gradients.offsets[row + 1]; ++n)
      gradients.terms[n].sample -= home_[row].begin;
  }
  RaggedRows<Derivative> held{std::vector<std::int64_t>(size() + 1)};
  send_values<std::int64_t>(comm_, sent_, received_, sizes,
                            [&](LocalIndex row, std::int64_t n) { held.offsets[row + 1] = n; });
  std::partial_sum(held.offsets.begin(), held.offsets.end(), held.offsets.begin());
  held.terms.resize(held.offsets.back());
  send_rows<Derivative>(
      comm_, sent_, received_, [&](LocalIndex row) { return gradients.row(row); },
      [&](LocalIndex row, std::span<const Derivative> terms) {
        for (std::int64_t n = held.offsets[row]; const Derivative& term : terms)
          held.terms[n++] = {term.sample + first_samples_[row], term.value};
      });
  return held;
}

std::vector<double> HeldRows::to_home(std::span<const double> values) const {
  std::vector<double> home(home_.size());
  send_values(comm_, received_, sent_, values,
              [&](LocalIndex row, double value) { home[row] = value; });
  return home;
}

}  // namespace seiche::variational
