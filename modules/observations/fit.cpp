#include "modules/observations/fit.hpp"

#include <array>
#include <cmath>

#include "core/base/format.hpp"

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

}  // namespace

std::vector<std::string> describe_fit(const ObservationSet& set, const Diagnostics& diagnostics) {
  static constexpr std::array labels{"before", "after", "evaluated, before", "evaluated, after"};
  struct Type {
    std::vector<Outcome> outcomes;
    std::array<Fit, labels.size()> fits;
  };
  std::vector<Type> types(set.types.size());
  for (std::size_t i = 0; i < set.list.size(); ++i) {
    Type& type = types[set.list[i].type];
    const Outcome outcome = type.outcomes.emplace_back(diagnostics.outcomes[i]);
    if (!is_used(outcome)) continue;
    const std::size_t before = outcome == Outcome::evaluated ? 2 : 0;
    type.fits[before].add(diagnostics.prior, i, set.list[i].value);
    type.fits[before + 1].add(diagnostics.posterior, i, set.list[i].value);
  }
  std::vector<std::string> lines;
  for (std::size_t t = 0; t < types.size(); ++t) {
    if (types[t].outcomes.empty()) continue;
    lines.push_back(formatted("  {}: {}", set.types[t], describe_counts(types[t].outcomes)));
    for (std::size_t n = 0; n < labels.size(); ++n) {
      if (types[t].fits[n].count == 0) continue;
      lines.push_back(types[t].fits[n].line(labels[n], !diagnostics.prior.spread.empty()));
    }
  }
  return lines;
}

}  // namespace seiche::observations
