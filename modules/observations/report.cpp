#include "modules/observations/report.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "core/base/format.hpp"
#include "modules/observations/spread.hpp"

namespace seiche::observations {
namespace {

struct Fit {
  double count = 0;
  double departures = 0;
  double squared_departures = 0;
  double variances = 0;

  void add(const Estimates& estimates, std::size_t index, double observed) {
    if (estimates.mean.empty() || std::isnan(estimates.mean[index])) return;
    const double departure = estimates.mean[index] - observed;
    count += 1;
    departures += departure;
    squared_departures += departure * departure;
    if (!estimates.spread.empty()) variances += estimates.spread[index] * estimates.spread[index];
  }

  std::string line(std::string_view label, bool with_spread) const {
    return formatted("    {:<18} bias {:<11.4g} RMSE {:<10.4g}", label, departures / count,
                     std::sqrt(squared_departures / count)) +
           (with_spread ? formatted(" spread {:.4g}", std::sqrt(variances / count)) : "");
  }
};

/// Desroziers and others (2005, QJRMS 131). With y observed, b the prior and a the posterior, the
/// variance of y's error is the mean of (y - a)(y - b), and that of b's is that of (a - b)(y - b).
struct ErrorEstimates {
  static constexpr double fewest = 30;  // which give them to about 13%

  double count = 0;
  double given = 0;
  double observation = 0;
  double background = 0;

  void add(const Observation& observed, double prior, double posterior) {
    if (std::isnan(prior + posterior)) return;
    count += 1;
    given += observed.error_variance;
    observation += (observed.value - posterior) * (observed.value - prior);
    background += (posterior - prior) * (observed.value - prior);
  }

  std::string line() const {
    const auto error = [&](double sum) {
      return sum >= 0 ? formatted("{:.4g}", std::sqrt(sum / count)) : "unknown";
    };
    return formatted("    {:<18} observation {} (given {}), background {}", "estimated errors",
                     error(observation), error(given), error(background));
  }
};

}  // namespace

std::vector<std::string> describe_fit(const ObservationSet& set, const Diagnostics& diagnostics) {
  static constexpr std::array labels{"before", "after", "evaluated, before", "evaluated, after"};
  struct Type {
    std::array<double, outcome_names.size()> counts{};
    std::array<Fit, labels.size()> fits;
    ErrorEstimates errors;
  };
  std::vector<Type> types(set.types.size());
  for (std::size_t i = 0; i < set.list.size(); ++i) {
    Type& type = types[set.list[i].type];
    const Outcome outcome = diagnostics.outcomes[i];
    ++type.counts.at(static_cast<std::size_t>(outcome));
    if (!is_used(outcome)) continue;
    const std::size_t before = outcome == Outcome::evaluated ? 2 : 0;
    type.fits[before].add(diagnostics.prior, i, set.list[i].value);
    type.fits[before + 1].add(diagnostics.posterior, i, set.list[i].value);
    if (outcome == Outcome::assimilated && !diagnostics.posterior.mean.empty())
      type.errors.add(set.list[i], diagnostics.prior.mean[i], diagnostics.posterior.mean[i]);
  }
  sum_over_ranks(set.ranks(), std::span(types));
  const bool with_spread = set.ranks().any(!diagnostics.prior.spread.empty());
  std::vector<std::string> lines;
  for (std::size_t t = 0; t < types.size(); ++t) {
    OutcomeCounts counts{};
    std::ranges::copy(types[t].counts, counts.begin());
    if (counts == OutcomeCounts{}) continue;
    lines.push_back(formatted("  {}: {}", set.types[t], describe_counts(counts)));
    for (std::size_t n = 0; n < labels.size(); ++n) {
      if (types[t].fits[n].count == 0) continue;
      lines.push_back(types[t].fits[n].line(labels[n], with_spread));
    }
    if (types[t].errors.count >= ErrorEstimates::fewest) lines.push_back(types[t].errors.line());
  }
  return lines;
}

void write_twin_scores(Context& context, std::span<const TwinScore> scores) {
  const TwinScore mean = time_mean(scores);
  NcFile file = context.create_netcdf(twin_file, "Scores of a twin experiment");
  file.add_dimension("cycle", scores.size());
  for (const auto& [score, name, meaning] : twin_score_names) {
    if (std::isnan(mean.*score)) continue;
    std::vector<double> values(scores.size());
    std::ranges::transform(scores, values.begin(), score);
    file.add_variable(name, NcType::float64, {"cycle"}).describe(meaning, "").write(values);
    context.report(meaning, formatted("{:.4f}", mean.*score));
  }
  context.publish(twin_file, file);
}

}  // namespace seiche::observations
