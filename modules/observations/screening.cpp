// The pipeline's choice of what to assimilate, the checks that stop a run, and its account of both.
#include <algorithm>
#include <bit>
#include <cmath>
#include <map>
#include <numeric>
#include <tuple>
#include <utility>

#include "core/base/error.hpp"
#include "core/base/host_loops.hpp"
#include "core/parallel/random.hpp"
#include "core/parallel/routing.hpp"
#include "modules/observations/detail/pipeline_state.hpp"
#include "modules/observations/spread.hpp"

namespace seiche::observations {

using detail::Entry;
using detail::PipelineState;

namespace {

constexpr double day = 86400;

/// A type of fewer may be rejected whole by chance.
constexpr double least_to_judge_a_type = 10;

void require_some_inliers(const PipelineState& state, std::span<const double> means) {
  struct Tally {
    double outliers = 0;
    double inliers = 0;
    double values = 0;
    double priors = 0;
  };
  std::vector<Tally> types(state.set.types.size());
  for (std::size_t i = 0; i < state.outcomes.size(); ++i) {
    const Outcome outcome = state.outcomes[i];
    if (!is_used(outcome) && outcome != Outcome::outlier) continue;
    Tally& tally = types[state.set.list[i].type];
    if (is_used(outcome)) ++tally.inliers;
    if (is_used(outcome) || state.channels[state.entries[i].channel].rules->use != Use::assimilate)
      continue;
    ++tally.outliers;
    tally.values += state.entries[i].value;
    tally.priors += means[i];
  }
  sum_over_ranks(state.comm, std::span(types));
  for (std::size_t t = 0; t < types.size(); ++t) {
    if (types[t].inliers > 0 || types[t].outliers < least_to_judge_a_type) continue;
    const auto count = types[t].outliers;
    throw InputError(
        "all {0:.0f} observations of the type {1} are outliers, too far from the prior: their mean "
        "is "
        "{2:.6g} and the prior's is {3:.6g}; check types.{1}.units, types.{1}.error and the "
        "variable "
        "observed, or raise observations.outlier_threshold",
        types[t].outliers, state.set.types[t], types[t].values / count, types[t].priors / count);
  }
}

/// An observation that competes with the others of its box.
struct Rival {
  std::array<std::int64_t, 6> box;
  float error;
  double from_level;

  std::pair<float, double> merit() const { return {error, from_level}; }
};

/// Of equals, the first is kept.
std::vector<Outcome> choose_among(const std::vector<Rival>& rivals) {
  std::vector<Outcome> outcomes(rivals.size(), Outcome::assimilated);
  std::map<std::array<std::int64_t, 6>, std::size_t> kept;
  for (std::size_t i = 0; i < rivals.size(); ++i) {
    const auto [holder, first] = kept.try_emplace(rivals[i].box, i);
    if (first) continue;
    const bool better = rivals[i].merit() < rivals[holder->second].merit();
    outcomes[better ? std::exchange(holder->second, i) : i] = Outcome::thinned;
  }
  return outcomes;
}

/// Keeps, of each type, the most accurate observation nearest to each level of each box of columns.
void thin(PipelineState& state) {
  const std::int64_t cells = state.options.thinning_cells;
  std::map<int, double> spacings;  // of unstructured grids
  const auto box_of = [&](std::size_t i) -> std::array<std::int64_t, 3> {
    const Entry& entry = state.entries[i];
    const int index = state.layout.variables[entry.variable].grid;
    const Grid& grid = state.layout.grids[index];
    if (grid.kind() != Grid::Kind::unstructured) {
      const std::int64_t column = state.samples[entry.first_sample].corners.front().column;
      const auto width = static_cast<std::int64_t>(grid.width());
      return {column % width / cells, column / width / cells, 0};
    }
    if (!spacings.contains(index)) {
      const std::vector<double> areas = grid.areas();
      spacings[index] = std::sqrt(std::accumulate(areas.begin(), areas.end(), 0.0) /
                                  static_cast<double>(areas.size()));
    }
    const Place& place = state.set.list[i].place;
    const Vec3 point = to_point(grid.geometry(), place.x, place.y);
    const double side = spacings[index] * static_cast<double>(cells);
    return {std::llround(point.x / side), std::llround(point.y / side),
            std::llround(point.z / side)};
  };
  std::vector<Rival> rivals;
  std::vector<std::size_t> observations;
  for (std::size_t i = 0; i < state.outcomes.size(); ++i) {
    const Entry& entry = state.entries[i];
    if (state.outcomes[i] != Outcome::assimilated || entry.first_sample < 0 ||
        entry.variable == no_variable) {
      continue;
    }
    const auto [x, y, z] = box_of(i);
    // As given, since a restated error differs a little from place to place.
    const auto error = static_cast<float>(entry.error_variance / std::pow(entry.restated.scale, 2));
    rivals.push_back({{state.set.list[i].type, entry.variable, x, y, z, std::llround(entry.level)},
                      error,
                      std::abs(entry.level - std::round(entry.level))});
    observations.push_back(i);
  }
  const auto judge = [&](const Rival& rival) {
    std::uint64_t hash = 0;
    for (const std::int64_t part : rival.box) hash = (hash + part) * 0x9e3779b97f4a7c15;
    return (hash >> 32) % state.comm.size();
  };
  const std::vector<Outcome> outcomes = ask_together(state.comm, rivals, judge, choose_among);
  for (std::size_t n = 0; n < outcomes.size(); ++n) state.outcomes[observations[n]] = outcomes[n];
}

/// By place, so that a profile is withheld whole and its neighbouring levels do not flatter it.
bool is_withheld(const Place& place, const PipelineOptions& options) {
  const RandomKey key{std::bit_cast<std::uint64_t>(place.x), std::bit_cast<std::uint64_t>(place.y)};
  return random_uniform(options.seed, key) < options.withheld_share;
}

std::string date_of(double time) {
  constexpr Calendar calendar = Calendar::proleptic_gregorian;
  return to_string(to_date(std::round(time) + to_seconds({.year = 1601}, calendar), calendar));
}

}  // namespace

void PipelineState::require_timely() const {
  const QualityOptions& quality = options.quality;
  if (layout.times.empty() || std::isfinite(quality.window_start) ||
      std::isfinite(quality.window_end)) {
    return;
  }
  const double analysed = layout.times[layout.record];
  double farthest = analysed;
  double apart = 0;
  for (std::size_t i = 0; i < outcomes.size(); ++i) {
    const double time = set.list[i].time;
    const double beyond = std::max(layout.times.front() - time, time - layout.times.back());
    if (!is_used(outcomes[i]) || !are_comparable(time, analysed) || beyond <= apart) continue;
    apart = beyond;
    farthest = time;
  }
  const double own = std::exchange(apart, comm.max(apart));
  if (apart <= quality.most_time_apart) return;
  farthest = comm.max(own == apart ? farthest : -QualityOptions::off);
  throw InputError(
      "an observation of {} is {:.0f} days from the state, which is of {}; give the observations "
      "of "
      "that time, or set observations.window, which leaves out those beyond it: window = {:.0f} "
      "would allow them all",
      date_of(farthest), apart / day, date_of(analysed),
      2 * day * (std::floor(std::abs(farthest - analysed) / day) + 1));
}

std::vector<std::string> PipelineState::describe_levels() const {
  std::vector<std::int64_t> rejects(layout.variables.size());
  for (std::size_t i = 0; i < outcomes.size(); ++i) {
    if ((outcomes[i] == Outcome::outside_levels || outcomes[i] == Outcome::vertical_mismatch) &&
        entries[i].variable != no_variable) {
      rejects[entries[i].variable] = 1;
    }
  }
  comm.reduce(rejects, Communicator::Reduction::max);
  std::vector<std::string> lines;
  for (int v = 0; v < layout.variable_count(); ++v) {
    if (rejects[v] == 0) continue;
    const auto& [name, levels] = std::tie(layout.variables[v].name, layout.variables[v].levels);
    if (levels.flat) {
      lines.push_back(formatted("'{}' lies at the surface", name));
    } else if (levels.varies() || !levels.values.empty()) {
      lines.push_back(formatted("the levels of '{}' run {}", name, levels.describe_range()));
    }
  }
  return lines;
}

std::vector<std::string> PipelineState::explain_types() const {
  std::vector<std::string> lines = explanations;
  std::vector<std::int64_t> without_errors(lines.size());
  for (std::size_t i = 0; i < outcomes.size(); ++i) {
    if (outcomes[i] == Outcome::invalid_error && std::isnan(entries[i].error_variance))
      without_errors[set.list[i].type] = 1;
  }
  comm.reduce(without_errors, Communicator::Reduction::max);
  for (std::size_t t = 0; t < lines.size(); ++t) {
    if (without_errors[t] == 0) continue;
    lines[t] += formatted("{}errors are missing, which types.{}.error can give",
                          lines[t].empty() ? "" : "; ", set.types[t]);
  }
  return lines;
}

void Pipeline::screen(std::span<const double> means, std::span<const double> variances) {
  PipelineState& state = *state_;
  const PipelineOptions& options = state.options;
  std::vector<Outcome>& outcomes = state.outcomes;
  if (options.quality.outlier_threshold < QualityOptions::off) {
    for_each_item_on_host(outcomes.size(), [&](std::size_t i) {
      if (is_used(outcomes[i]) &&
          std::abs(value(i) - means[i]) >
              options.quality.outlier_threshold * std::sqrt(variances[i] + error_variance(i))) {
        outcomes[i] = Outcome::outlier;
      }
    });
    require_some_inliers(state, means);
  }
  require_some();
  if (options.thinning_cells > 0) thin(state);
  for (std::size_t i = 0; options.withheld_share > 0 && i < outcomes.size(); ++i) {
    if (outcomes[i] == Outcome::assimilated && is_withheld(state.set.list[i].place, options))
      outcomes[i] = Outcome::evaluated;
  }
}

void Pipeline::require_some() const {
  const PipelineState& state = *state_;
  const bool only_evaluates = state.options.only_listed &&
                              std::ranges::none_of(state.options.types, [](const TypeRules& type) {
                                return type.use == Use::assimilate && type.name != identity_type;
                              });
  const OutcomeCounts counts = count_outcomes(state.comm, state.outcomes);
  if (state.options.may_be_empty || count_of(counts, Outcome::assimilated) > 0 ||
      (only_evaluates && count_of(counts, Outcome::evaluated) > 0)) {
    return;
  }
  constexpr std::string_view remedy = "observations.required = false lets such a cycle pass";
  if (counts == OutcomeCounts{})
    throw InputError("no observation can be used: the input holds none; {}", remedy);
  std::vector<std::string> types = state.set.types;
  const std::vector<std::string> explanations = state.explain_types();
  for (std::size_t t = 0; t < types.size(); ++t) {
    if (!explanations[t].empty()) types[t] += formatted(" ({})", explanations[t]);
  }
  std::vector<std::string> parts = state.describe_levels();
  parts.push_back("the input holds the types " + join(types));
  throw InputError("no observation can be used ({}); {}; {}", describe_counts(counts),
                   join(parts, "; "), remedy);
}

void Pipeline::report(const Monitor& monitor) const {
  const PipelineState& state = *state_;
  const std::vector<std::string> explanations = state.explain_types();
  TypeIndex present;
  for (std::size_t t = 0; t < state.set.types.size(); ++t) {
    present.push_back(state.set.types[t]);
    if (!explanations[t].empty()) monitor.report("type " + state.set.types[t], explanations[t]);
  }
  for (const std::string& line : state.describe_levels())
    monitor.report("rejected for height", line);
  for (const TypeRules& type : state.options.types) {
    if (!state.options.only_listed && type.name != identity_type && present.find(type.name) < 0)
      monitor.warn(formatted("the input holds no observations of the type '{}'", type.name));
  }
}

}  // namespace seiche::observations
