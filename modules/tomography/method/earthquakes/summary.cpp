#include "modules/tomography/method/earthquakes/summary.hpp"

#include <cmath>

#include "core/parallel/routing.hpp"
#include "modules/tomography/method/earthquakes/relocation.hpp"

namespace seiche::tomography {
namespace {

/// Collective. Fills in `fits`, and marks the mispicks among the survey's uses.
void return_fits(const Communicator& comm, const Misfit& misfit, const std::vector<double>& before,
                 double threshold, Survey& survey, Tomogram& result) {
  struct Returned {
    std::int32_t giver;
    std::int32_t given_as;
    TimeFit fit;
  };
  std::vector<Returned> fits(survey.data.size());
  for (std::size_t k = 0; k < fits.size(); ++k) {
    const bool wrong = std::abs(misfit.residuals[k]) > threshold * misfit.noise[k];
    fits[k] = {survey.data[k].giver,
               survey.data[k].given_as,
               {before[k], misfit.residuals[k], misfit.noise[k], misfit.weights[k],
                wrong ? Use::mispick : Use::used}};
  }
  for (const Use use : survey.uses) result.fits.push_back({.use = use});
  for (const Returned& one : route(comm, std::move(fits), std::mem_fn(&Returned::giver))) {
    result.fits[one.given_as] = one.fit;
    survey.uses[one.given_as] = one.fit.use;
  }
}

/// Collective. Sets the RMS residuals too.
void report_residuals(const Communicator& comm, const Survey& survey, Tomogram& result,
                      Monitor& monitor) {
  constexpr std::array labels{"RMS residual", "RMS, catalogue pairs", "RMS, correlated pairs"};
  for (int kind = 0; kind < time_kinds; ++kind) {
    ResidualSums sums;
    for (std::size_t k = 0; k < result.fits.size(); ++k) {
      const TimeFit& fit = result.fits[k];
      if (static_cast<int>(survey.kinds[k]) != kind || fit.use > Use::mispick) continue;
      sums.add(fit.residual_before, fit.residual, fit.use == Use::mispick);
    }
    sums.combine(comm);
    if (sums.empty()) continue;
    if (std::isnan(result.rms)) {
      result.rms_before = sums.before();
      result.rms = sums.after();
    }
    monitor.report(labels[kind], sums.describe());
  }
}

/// Collective.
std::vector<Relocation> describe_events(const Communicator& comm, const Survey& survey,
                                        const InversionOptions& options, const Estimate& estimate,
                                        const Misfit& misfit) {
  std::vector<double> sums(2 * survey.events.size());
  for (std::size_t k = 0; k < survey.data.size(); ++k) {
    const double residual = misfit.residuals[k];
    if (survey.data[k].kind != TimeKind::pick ||
        std::abs(residual) > options.outlier_threshold * misfit.noise[k])
      continue;
    const std::size_t event = survey.paths[survey.data[k].path].event;
    sums[2 * event] += 1;
    sums[2 * event + 1] += residual * residual;
  }
  comm.reduce(sums, Communicator::Reduction::sum);
  const std::vector<EventEquations> all = event_equations(comm, survey, options, estimate, misfit);
  std::vector<Relocation> events;
  for (std::size_t e = 0; e < all.size(); ++e) {
    Relocation& event = events.emplace_back(Relocation{estimate.events[e]});
    event.picks = std::llround(sums[2 * e]);
    if (event.picks > 0) event.rms = std::sqrt(sums[2 * e + 1] / sums[2 * e]);
    if (!all[e].moves) continue;
    event.hypocentre.located = true;
    for (int i = 0; i < 4; ++i) {
      Four unit{};
      unit[i] = 1;
      (i < 3 ? event.error[i] : event.time_error) =
          std::sqrt(all[e].backward(all[e].forward(unit))[i]);
    }
  }
  return events;
}

void report_moves(const Survey& survey, const std::vector<Relocation>& events, Monitor& monitor) {
  MagnitudeHistograms moves;
  std::int64_t relocated = 0;
  for (std::size_t e = 0; e < events.size(); ++e) {
    if (std::isnan(events[e].time_error)) continue;
    ++relocated;
    if (survey.events[e].located)
      moves.add(norm(events[e].hypocentre.place - survey.events[e].place));
  }
  monitor.report("events", formatted("{} of {} relocated{}", relocated, events.size(),
                                     moves.count() == 0 ? ""
                                                        : formatted(", by a median {:.3g} km",
                                                                    moves.median() / 1e3)));
}

}  // namespace

void summarise(const Communicator& comm, Survey& survey, const InversionOptions& options,
               const Estimate& estimate, const Misfit& misfit,
               const std::vector<double>& residuals_before, Tomogram& result, Monitor& monitor) {
  result.events = describe_events(comm, survey, options, estimate, misfit);
  return_fits(comm, misfit, residuals_before, options.outlier_threshold, survey, result);
  report_uses(comm, survey, monitor);
  report_moves(survey, result.events, monitor);
  report_residuals(comm, survey, result, monitor);
}

}  // namespace seiche::tomography
