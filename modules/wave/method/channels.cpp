#include "modules/wave/method/channels.hpp"

#include <algorithm>
#include <numeric>

namespace seiche::wave {
namespace {

/// For each interval between samples: that of the polynomial through the seven nearest.
double slope_at(std::span<const double> series, std::int64_t at) {
  const std::int64_t count = std::min<std::int64_t>(7, std::ssize(series));
  const std::int64_t first = std::clamp<std::int64_t>(at - 3, 0, std::ssize(series) - count);
  constexpr std::array<double, 7> factorial = {1, 1, 2, 6, 24, 120, 720};
  const auto product = [&](std::int64_t k) {  // of its distances from the other samples
    return (k % 2 == 0 ? 1 : -1) * factorial[k - first] * factorial[first + count - 1 - k];
  };
  double slope = 0;
  for (std::int64_t k = first; k < first + count; ++k) {
    if (k != at) slope += product(at) / product(k) * (series[k] - series[at]) / (at - k);
  }
  return slope;
}

}  // namespace

Channels::Channels(const Discretization& run)
    : run_(run), shares_(run.problem().receivers.list.size()) {
  const std::vector<ReceiverShare> shares = run.receiver_shares();
  choose_channels(run.comm().any(std::ranges::any_of(shares, &ReceiverShare::in_water)));
  using Key = std::array<GlobalIndex, 2>;  // receiver and element
  std::vector<Key> mine;
  mine.reserve(shares.size());
  for (const ReceiverShare& share : shares)
    mine.push_back({static_cast<GlobalIndex>(share.receiver), share.element});
  std::vector<Key> all = run.comm().concatenate(mine);
  std::ranges::sort(all);
  for (const Key& key : all) ++shares_[key[0]];
  const std::int64_t count = std::ssize(recording_.series);
  for (const Key& key : mine) {
    const GlobalIndex first = (std::ranges::lower_bound(all, key) - all.begin()) * count;
    for (std::int64_t s = 0; s < count; ++s) recording_.ids.push_back(first + s);
  }
}

Channels::Term Channels::term(Field field, double weight, int derivative, bool integrated) {
  std::vector<Series>& series = recording_.series;
  const Series wanted{field, derivative, integrated};
  const auto number = static_cast<int>(std::ranges::find(series, wanted) - series.begin());
  if (number == std::ssize(series)) series.push_back(wanted);
  return {number, weight};
}

void Channels::add_motion(const std::string& letter, const std::string& meaning,
                          const std::string& units, bool integrated) {
  const auto along = [&](int axis) {
    return term(static_cast<Field>(vx + axis), 1, -1, integrated);
  };
  for (int axis = 0; axis < 3; ++axis)
    recipes_.push_back(
        {{letter + "xyz"[axis], meaning + " along " + "xyz"[axis], units}, {along(axis)}});
  if (!run_.problem().receivers.east_and_north) return;
  recipes_.push_back(
      {{letter + "e", "eastward " + meaning, units}, {along(0), along(1)}, &Compass::east});
  recipes_.push_back(
      {{letter + "n", "northward " + meaning, units}, {along(0), along(1)}, &Compass::north});
}

// Half the curl.
void Channels::add_rotation(const std::string& name, const std::string& meaning,
                            const std::string& units, bool integrated) {
  for (int axis = 0; axis < 3; ++axis) {
    const int a = (axis + 1) % 3;
    const int b = (axis + 2) % 3;
    recipes_.push_back({{name + "_" + "xyz"[axis], meaning + " about " + "xyz"[axis], units},
                        {term(static_cast<Field>(vx + b), 0.5, a, integrated),
                         term(static_cast<Field>(vx + a), -0.5, b, integrated)}});
  }
}

void Channels::choose_channels(bool in_water) {
  const auto wanted = [&](const char* quantity) {
    return std::ranges::count(run_.problem().receivers.quantities, quantity) > 0;
  };
  add_motion("v", "velocity", "m s-1", false);
  if (wanted("acceleration")) {
    const std::ptrdiff_t first = std::ssize(recipes_);
    add_motion("a", "acceleration", "m s-2", false);
    for (Recipe& recipe : std::span(recipes_).subspan(first)) recipe.differentiated = true;
  }
  if (wanted("displacement")) add_motion("u", "displacement", "m", true);
  for (int c = 0; c < stress_count && wanted("stress"); ++c) {
    recipes_.push_back(
        {{formatted("s{}", earth::tensor_components[c]),
          formatted("stress {}, positive in tension", earth::tensor_components[c]), "Pa"},
         {term(static_cast<Field>(c), 1, -1, false)}});
  }
  if (wanted("pressure") || in_water) {
    recipes_.push_back({{"pressure", "pressure", "Pa"}, {}});
    for (const Field field : {sxx, syy, szz})
      recipes_.back().terms.push_back(term(field, -1.0 / 3, -1, false));
  }
  if (wanted("rotation")) add_rotation("rotation", "rotation", "rad", true);
  if (wanted("rotation_rate")) add_rotation("rotation_rate", "rate of rotation", "rad s-1", false);
}

std::string Channels::names() const {
  std::vector<std::string> names(recipes_.size());
  for (std::size_t i = 0; i < names.size(); ++i) names[i] = recipes_[i].channel.name;
  return join(names);
}

std::vector<double> Channels::traces_of(const Recipe& recipe, IndexRange own,
                                        const std::vector<const double*>& records) const {
  const auto receivers = std::span(run_.problem().receivers.list).subspan(own.begin, own.size());
  const Timeline& timeline = run_.timeline();
  const std::int64_t count = timeline.returned_samples();
  std::vector<double> traces(receivers.size() * count);
  const double* const* hit = records.data();
  for (std::size_t r = 0; r < receivers.size(); ++r) {
    const std::int64_t hits = shares_[own.begin + r];
    for (std::int64_t h = 0; h < hits; ++h, hit += recording_.series.size()) {
      for (int t = 0; t < std::ssize(recipe.terms); ++t) {
        const Term& part = recipe.terms[t];
        const double weight =
            (recipe.direction != nullptr ? (receivers[r].compass.*recipe.direction)[t]
                                         : part.weight) /
            hits;
        const std::span series(hit[part.series], timeline.samples.end);
        for (std::int64_t k = 0; k < count; ++k) {
          const std::int64_t at = timeline.samples.begin + k * timeline.stride;
          traces[r * count + k] +=
              weight * (recipe.differentiated ? slope_at(series, at) / timeline.sample_interval
                                              : series[at]);
        }
      }
    }
  }
  return traces;
}

Seismograms Channels::gather(Waves& waves, int holders) const {
  const Communicator& comm = run_.comm();
  const Timeline& timeline = run_.timeline();
  if (shares_.empty()) return {};
  const GlobalIndex length = timeline.samples.end;
  const auto receivers_of = [&](int rank) {
    return even_share(std::ssize(shares_), holders, rank);
  };
  std::vector<GlobalIndex> first_ids{0};  // by holder
  for (int rank = 0; rank < holders; ++rank) {
    const auto own =
        std::span(shares_).subspan(receivers_of(rank).begin, receivers_of(rank).size());
    first_ids.push_back(first_ids.back() +
                        std::reduce(own.begin(), own.end()) * std::ssize(recording_.series));
  }
  std::vector<std::vector<GlobalIndex>> places(comm.size());
  std::vector<std::vector<double>> values(comm.size());
  std::vector<double> samples = waves.samples(length);
  for (auto next = samples.begin(); const GlobalIndex id : recording_.ids) {
    const auto holder = std::ranges::upper_bound(first_ids, id) - first_ids.begin() - 1;
    places[holder].push_back(id - first_ids[holder]);
    if (comm.size() > 1) values[holder].insert(values[holder].end(), next, next + length);
    next += length;
  }
  if (comm.size() == 1) values[0].swap(samples);
  samples = std::vector<double>();
  places = comm.all_to_all(std::move(places));
  values = comm.all_to_all(std::move(values));
  if (comm.rank() >= holders) return {};

  std::vector<const double*> records(first_ids[comm.rank() + 1] - first_ids[comm.rank()]);
  for (int rank = 0; rank < comm.size(); ++rank) {
    for (GlobalIndex i = 0; i < std::ssize(places[rank]); ++i)
      records[places[rank][i]] = &values[rank][i * length];
  }
  const IndexRange own = receivers_of(comm.rank());
  Seismograms seismograms;
  seismograms.first_receiver = own.begin;
  for (std::int64_t k = timeline.samples.begin; k < timeline.samples.end; k += timeline.stride)
    seismograms.times.push_back(static_cast<double>(k - timeline.zero_sample) *
                                timeline.sample_interval);
  for (const Recipe& recipe : recipes_)
    seismograms.channels.emplace_back(recipe.channel).values = traces_of(recipe, own, records);
  return seismograms;
}

// The records that come, beside first those that go and then the channels.
double Channels::bytes_to_gather(int holders) const {
  const double probes =
      std::accumulate(shares_.begin(), shares_.end(), 0.0) * recording_.series.size();
  const double traces = 1.0 * shares_.size() * recipes_.size();
  return (probes + std::max(probes, traces)) * sizeof(double) * run_.timeline().samples.end /
         holders;
}

std::span<const double> Seismograms::trace(std::string_view channel, std::size_t receiver) const {
  const auto found = std::ranges::find(channels, channel, &Channel::name);
  const std::size_t place = receiver - first_receiver;
  if (found == channels.end() || place >= found->values.size() / times.size())
    throw InputError("this rank has no trace '{}' of receiver {}", channel, receiver);
  return std::span(found->values).subspan(place * times.size(), times.size());
}

}  // namespace seiche::wave
