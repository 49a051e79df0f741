#include "modules/wave/adjoint/method/comparison.hpp"

#include <algorithm>
#include <set>

#include "core/base/host_threads.hpp"

namespace seiche::wave::adjoint {
namespace {

constexpr std::int64_t fewest_samples = 4;

/// The multiples of up to three directions that add up to `wanted`; none if it is not in their
/// span. A direction that adds little to those before it gets zero.
std::optional<std::vector<double>> combination(const std::vector<Vec3>& directions, Vec3 wanted) {
  // By Gram and Schmidt, keeping what each unit vector is made of.
  std::vector<std::pair<Vec3, std::vector<double>>> basis;
  std::vector<double> multiples(directions.size());
  for (std::size_t i = 0; i < directions.size(); ++i) {
    Vec3 rest = directions[i];
    std::vector<double> recipe(directions.size());
    recipe[i] = 1;
    for (const auto& [unit, made_of] : basis) {
      const double along = dot(rest, unit);
      rest = rest - along * unit;
      for (std::size_t k = 0; k < i; ++k) recipe[k] -= along * made_of[k];
    }
    const double length = norm(rest);
    if (length < 0.2) continue;
    for (double& share : recipe) share /= length;
    const Vec3 unit = basis.emplace_back((1 / length) * rest, recipe).first;
    const double along = dot(wanted, unit);
    wanted = wanted - along * unit;
    for (std::size_t k = 0; k <= i; ++k) multiples[k] += along * recipe[k];
  }
  return norm(wanted) < 1e-4 ? std::optional(multiples) : std::nullopt;
}

double end_of(const Trace& trace) {
  return trace.start + trace.interval * (static_cast<double>(trace.values.size()) - 1);
}

}  // namespace

IndexRange Pair::samples(double begin, double end) const {
  const auto index = [&](double place) {
    return static_cast<std::int64_t>(std::clamp(place, 0.0, 1.0 * fit.observed.size()));
  };
  return {index(std::ceil((begin - fit.start) / fit.interval - 1e-6)),
          index(std::floor((end - fit.start) / fit.interval + 1e-6) + 1)};
}

Comparer::Comparer(const Comparison& comparison, Geometry geometry, const std::vector<Trace>& data,
                   const Motions& like)
    : comparison_(comparison),
      geometry_(std::move(geometry)),
      shape_(like.zeros()),
      filter_{{comparison.band[0] * like.interval, comparison.band[1] * like.interval}} {
  std::map<std::string, std::vector<const Trace*>> by_station;
  for (const Trace& trace : data) by_station[trace.station].push_back(&trace);
  for (std::size_t r = 0; r < geometry_.receivers.size(); ++r)
    add_pairs(r, by_station[geometry_.receivers[r].name()]);
}

void Comparer::add_pairs(std::size_t receiver, const std::vector<const Trace*>& traces) {
  const Receiver& at = geometry_.receivers[receiver];
  const Vec3 away{at.position.x - geometry_.source.x, at.position.y - geometry_.source.y, 0};
  const Vec3 radial = norm(away) > 1e-6 ? normalized(away) : at.compass.north;
  const Compass path{{radial.y, -radial.x, 0}, radial};
  const std::array<Compass, 3> axes = {geometry_.map, at.compass, path};
  std::vector<Vec3> directions;
  directions.reserve(traces.size());
  for (const Trace* trace : traces)
    directions.push_back(axes[static_cast<int>(trace->axes)].to_map(trace->direction));
  const std::array<Vec3, 5> wanted = {Vec3{0, 0, 1}, path.north, path.east, at.compass.east,
                                      at.compass.north};
  std::vector<std::vector<double>> resampled(traces.size());
  for (const char component : comparison_.components) {
    const Vec3 direction = wanted.at(std::string_view("ZRTEN").find(component));
    const auto multiples = combination(directions, direction);
    if (!multiples) continue;
    Pair pair{{0, receiver, component, shape_.start, shape_.interval}, direction};
    pair.fit.observed.resize(shape_.count);
    IndexRange common{0, static_cast<std::int64_t>(shape_.count)};
    for (std::size_t i = 0; i < traces.size(); ++i) {
      if (std::abs((*multiples)[i]) < 1e-9) continue;
      const Trace& trace = *traces[i];
      const IndexRange covered = pair.samples(trace.start, end_of(trace));
      common = {std::max(common.begin, covered.begin), std::min(common.end, covered.end)};
      const double ratio = shape_.interval / trace.interval;
      for (std::size_t k = resampled[i].size(); k < shape_.count; ++k) {
        resampled[i].push_back(
            interpolate(trace.values, (shape_.start - trace.start) / trace.interval + ratio * k,
                        ratio > 1.001 ? ratio : 1));
      }
      for (std::size_t k = 0; k < shape_.count; ++k)
        pair.fit.observed[k] += (*multiples)[i] * resampled[i][k];
    }
    if (common.size() < fewest_samples) continue;
    pair.first = common.begin;
    pair.fit.start += shape_.interval * static_cast<double>(common.begin);
    pair.fit.observed = {pair.fit.observed.begin() + common.begin,
                         pair.fit.observed.begin() + common.end};
    filter_.apply(pair.fit.observed);
    pairs_.push_back(std::move(pair));
  }
}

void Comparer::predict(const Motions& motions) {
  for_each_on_host(std::ssize(pairs_), [&](std::int64_t p) {
    Pair& pair = pairs_[p];
    std::vector<double>& values = pair.fit.predicted;
    values.assign(pair.fit.observed.size(), 0);
    for (int axis = 0; axis < 3; ++axis) {
      const auto trace = motions.trace(pair.fit.receiver, axis).subspan(pair.first);
      for (std::size_t k = 0; k < values.size(); ++k) values[k] += pair.direction[axis] * trace[k];
    }
    filter_.apply(values);
  });
}

std::vector<Window> Comparer::choose_windows() const {
  const bool whole = comparison_.windows == Comparison::Windows::automatic
                         ? comparison_.misfit == Misfit::waveform
                         : comparison_.windows == Comparison::Windows::whole;
  std::vector<double> loudest(geometry_.receivers.size());
  for (const Pair& pair : pairs_) {
    for (const double value : pair.fit.predicted)
      loudest[pair.fit.receiver] = std::max(loudest[pair.fit.receiver], std::abs(value));
  }
  std::vector<Window> windows;
  for (const Pair& pair : pairs_) {
    const Fit& fit = pair.fit;
    const double end = fit.start + fit.interval * (static_cast<double>(fit.observed.size()) - 1);
    for (Window& window : whole ? std::vector{Window{"", fit.component, fit.start, end}}
                                : pick_windows(pair, loudest[fit.receiver], comparison_)) {
      window.station = geometry_.receivers[fit.receiver].name();
      windows.push_back(window);
    }
  }
  return windows;
}

void Comparer::set_windows(const std::vector<Window>& windows) {
  std::map<std::pair<std::string, char>, std::size_t> numbers;
  for (std::size_t p = 0; p < pairs_.size(); ++p)
    numbers[{geometry_.receivers[pairs_[p].fit.receiver].name(), pairs_[p].fit.component}] = p;
  kept_.clear();
  for (const Window& window : windows) {
    const auto found = numbers.find({window.station, window.component});
    if (found == numbers.end()) continue;
    const Pair& pair = pairs_[found->second];
    Kept kept{found->second, window, pair.samples(window.begin, window.end), {}};
    if (kept.samples.size() < fewest_samples) {
      throw InputError(
          "{}: the window from {:g} to {:g} s holds fewer than {} samples: the run and the data of "
          "{} share the time from {:g} to {:g} s",
          window.where, window.begin, window.end, fewest_samples, window.station, pair.fit.start,
          pair.fit.start + pair.fit.interval * (pair.fit.observed.size() - 1.0));
    }
    const auto last = static_cast<double>(kept.samples.size() - 1);
    for (std::int64_t k = 0; k < kept.samples.size(); ++k)
      kept.taper.push_back(taper_at(static_cast<double>(k), 0, last, comparison_.taper));
    kept_.push_back(std::move(kept));
  }
  balance_weights();
}

void Comparer::balance_weights() {
  const auto receiver = [&](const Kept& kept) { return pairs_[kept.pair].fit.receiver; };
  std::map<std::size_t, double> energies;
  for (const Kept& kept : kept_) {
    const std::vector<double> observed = tapered(kept, &Fit::observed);
    energies[receiver(kept)] += shape_.interval * inner_product(observed, observed);
  }
  for (Kept& kept : kept_) {
    const double energy = energies[receiver(kept)];
    if (comparison_.normalize && comparison_.misfit == Misfit::waveform)
      kept.window.weight *= energy > 0 ? 1 / energy : 0;
    if (comparison_.cluster_distance == 0) continue;
    double neighbours = 0;
    for (const auto& other : energies) {
      const double apart = norm(geometry_.receivers[other.first].position -
                                geometry_.receivers[receiver(kept)].position);
      neighbours += std::exp(-std::pow(apart / comparison_.cluster_distance, 2));
    }
    kept.window.weight /= neighbours;
  }
}

std::vector<double> Comparer::tapered(const Kept& kept, std::vector<double> Fit::*series) const {
  std::vector<double> values = kept.taper;
  for (std::size_t k = 0; k < values.size(); ++k)
    values[k] *= (pairs_[kept.pair].fit.*series)[kept.samples.begin + k];
  return values;
}

std::vector<Measurement> Comparer::measure() {
  std::vector<Measurement> measurements(kept_.size());
  for_each_on_host(std::ssize(kept_), [&](std::int64_t w) {
    Kept& kept = kept_[w];
    const std::vector<double> s = tapered(kept, &Fit::predicted);
    const std::vector<double> d = tapered(kept, &Fit::observed);
    const Delay delay = find_delay(s, d, shape_.interval);
    Differentiated misfit = delay.seconds;
    if (comparison_.misfit == Misfit::delay) {
      for (double& slope : misfit.slopes) slope *= misfit.value;
      misfit.value *= misfit.value / 2;
    } else {
      misfit = comparison_.misfit == Misfit::phase ? phase_misfit(s, d)
                                                   : waveform_misfit(s, d, shape_.interval);
    }
    const Window& window = kept.window;
    for (double& slope : misfit.slopes) slope *= window.weight;
    kept.misfit_slopes = std::move(misfit.slopes);
    kept.delay_slopes = delay.seconds.slopes;
    measurements[w] = {0,
                       pairs_[kept.pair].fit.receiver,
                       window.component,
                       window.begin,
                       window.end,
                       window.weight,
                       window.weight * misfit.value,
                       delay.seconds.value,
                       delay.correlation,
                       std::log(inner_product(d, d) / inner_product(s, s)) / 2};
  });
  return measurements;
}

void Comparer::spread(const Kept& kept, std::span<const double> slopes, Motions& motions,
                      std::size_t receiver) const {
  const Pair& pair = pairs_[kept.pair];
  std::vector<double> values(pair.fit.observed.size());
  for (std::size_t k = 0; k < slopes.size(); ++k)
    values[kept.samples.begin + k] = kept.taper[k] * slopes[k];
  filter_.apply_transposed(values);
  for (int axis = 0; axis < 3; ++axis) {
    const auto trace = motions.trace(receiver, axis).subspan(pair.first);
    for (std::size_t k = 0; k < values.size(); ++k) trace[k] += pair.direction[axis] * values[k];
  }
}

Motions Comparer::misfit_slopes() const {
  Motions slopes = shape_;
  for (const Kept& kept : kept_)
    spread(kept, kept.misfit_slopes, slopes, pairs_[kept.pair].fit.receiver);
  return slopes;
}

std::pair<std::size_t, Motions> Comparer::delay_slopes(std::size_t window) const {
  Motions slopes{shape_.start, shape_.interval, shape_.count,
                 std::vector<double>(3 * shape_.count)};
  spread(kept_[window], kept_[window].delay_slopes, slopes, 0);
  return {pairs_[kept_[window].pair].fit.receiver, slopes};
}

std::vector<Fit> Comparer::fits() const {
  std::set<std::size_t> used;
  for (const Kept& kept : kept_) used.insert(kept.pair);
  std::vector<Fit> fits;
  fits.reserve(used.size());
  for (const std::size_t p : used) fits.push_back(pairs_[p].fit);
  return fits;
}

std::vector<double> Comparer::windowed(std::vector<double> Fit::*series) const {
  std::vector<double> all;
  for (const Kept& kept : kept_) {
    for (const double value : tapered(kept, series))
      all.push_back(std::sqrt(kept.window.weight * shape_.interval) * value);
  }
  return all;
}

}  // namespace seiche::wave::adjoint
