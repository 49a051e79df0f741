// Windows around the predicted arrivals, kept where the data resemble them (after Maggi and others
// 2009, Geophys. J. Int. 178).
#include <algorithm>

#include "modules/wave/adjoint/method/comparison.hpp"

namespace seiche::wave::adjoint {
namespace {

/// Of a station's largest value: an arrival must reach the first, and ends below the second.
constexpr double least_peak = 0.1;
constexpr double quiet = 0.02;
/// Two arrivals are parted where the envelope falls to this share of the lesser.
constexpr double parting_dip = 0.4;

std::vector<double> envelope_of(std::span<const double> values, double period) {
  std::vector<double> envelope(values.size());
  for (std::size_t k = 0; k < values.size(); ++k) envelope[k] = 2 * values[k] * values[k];
  filter_both_ways(envelope, std::min(0.8 / period, 0.4), 2, earth::Pass::low);
  for (double& value : envelope) value = std::sqrt(std::max(value, 0.0));
  return envelope;
}

/// Runs of samples that each hold one group of peaks.
std::vector<IndexRange> arrivals_in(const std::vector<double>& envelope, double loudest) {
  const std::int64_t count = std::ssize(envelope);
  std::vector<IndexRange> arrivals;
  std::int64_t begin = 0;
  std::int64_t dip = 0;  // the lowest place since the peak
  double peak = 0;
  for (std::int64_t k = 0; k <= count; ++k) {
    const bool ended = k == count || envelope[k] < quiet * loudest;
    const bool parted = !ended && envelope[dip] < parting_dip * std::min(peak, envelope[k]);
    if (ended || parted) {
      if (peak >= least_peak * loudest) arrivals.push_back({begin, parted ? dip + 1 : k});
      begin = parted ? dip : k + 1;
      peak = 0;
    }
    if (ended) continue;
    if (envelope[k] >= peak || envelope[k] < envelope[dip]) dip = k;
    peak = std::max(peak, envelope[k]);
  }
  return arrivals;
}

double mean_square(std::span<const double> values) {
  return inner_product(values, values) / static_cast<double>(values.size());
}

}  // namespace

std::vector<Window> pick_windows(const Pair& pair, double loudest, const Comparison& comparison) {
  const Fit& fit = pair.fit;
  const Picking& limits = comparison.picking;
  const double period = dominant_period(fit.predicted);
  if (period == 0) return {};
  const std::vector<double> envelope = envelope_of(fit.predicted, period);
  const std::vector<IndexRange> arrivals = arrivals_in(envelope, loudest);
  // Noise is what the data hold well before anything is predicted, if that is half a period long.
  const auto margin = static_cast<std::int64_t>(period / 2);
  const auto onset = std::ranges::find_if(envelope, [&](double e) { return e > quiet * loudest; });
  const std::int64_t calm = onset - envelope.begin() - margin;
  const double noise = calm > margin ? mean_square(std::span(fit.observed).first(calm)) : 0;

  std::vector<Window> windows;
  for (std::size_t a = 0; a < arrivals.size(); ++a) {
    // With room for a delay, up to half the gap to its neighbours.
    const std::int64_t begin = std::max(arrivals[a].begin - margin,
                                        a == 0 ? 0 : (arrivals[a - 1].end + arrivals[a].begin) / 2);
    const std::int64_t end =
        std::min(arrivals[a].end + margin, a + 1 == arrivals.size()
                                               ? std::ssize(envelope)
                                               : (arrivals[a].end + arrivals[a + 1].begin + 1) / 2);
    if (static_cast<double>(end - begin) < std::max(period, 4.0)) continue;
    std::vector<double> s(fit.predicted.begin() + begin, fit.predicted.begin() + end);
    std::vector<double> d(fit.observed.begin() + begin, fit.observed.begin() + end);
    for (std::size_t k = 0; k < s.size(); ++k) {
      const double taper = taper_at(1.0 * k, 0, s.size() - 1.0, comparison.taper);
      s[k] *= taper;
      d[k] *= taper;
    }
    const Delay delay = find_delay(s, d, fit.interval);
    const double longest =
        limits.max_delay > 0 ? limits.max_delay : dominant_period(s) * fit.interval / 2;
    const double ratio = std::sqrt(mean_square(d) / mean_square(s));
    if (delay.correlation >= limits.min_correlation && std::abs(delay.seconds.value) <= longest &&
        std::max(ratio, 1 / ratio) <= limits.max_amplitude_ratio &&
        mean_square(d) >= std::pow(limits.min_signal_to_noise, 2) * noise) {
      windows.push_back({"", fit.component, fit.start + fit.interval * static_cast<double>(begin),
                         fit.start + fit.interval * static_cast<double>(end - 1)});
    }
  }
  return windows;
}

}  // namespace seiche::wave::adjoint
