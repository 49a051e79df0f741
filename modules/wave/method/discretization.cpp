#include "modules/wave/method/discretization.hpp"

#include "core/parallel/error_tally.hpp"

namespace seiche::wave {
namespace {

constexpr double max_ticks = 1e9;
constexpr double max_samples = 1e9;  // of all receivers together

void require_both_quality_factors(const Communicator& comm, const ElementMaterials& elements) {
  const auto check = [&](std::size_t i, ErrorTally& half_given) {
    const Material material = elements.material(i);
    if (material.is_fluid() || std::isfinite(material.qp) == std::isfinite(material.qs)) return;
    half_given.add([&] {
      return formatted("the material of {} has only one of qp and qs", elements.name(i));
    });
  };
  ErrorTally::among(elements.count, check).refuse(comm, "give both");
}

}  // namespace

Attenuation choose_attenuation(const Communicator& comm, const Problem& problem,
                               const ElementMaterials& elements, const Monitor& monitor) {
  bool attenuates = false;
  for (std::size_t i = 0; i < elements.count && !attenuates; ++i)
    attenuates = elements.material(i).attenuates();
  if (!comm.any(attenuates)) {
    if (problem.attenuation)
      monitor.warn("[attenuation] has no effect, because no material has qp or qs");
    return {};
  }
  if (const auto& wanted = problem.attenuation) {
    require_both_quality_factors(comm, elements);
    return {wanted->reference_frequency, wanted->band, wanted->mechanisms};
  }
  // Models often hold Q that an elastic run should pass over, so only a rule's own Q insists.
  const auto has_q = [](const MaterialRule& rule) {
    return std::isfinite(std::min(rule.material.qp, rule.material.qs));
  };
  if (std::ranges::any_of(problem.materials, has_q)) {
    problem.refuse("attenuation", "qp and qs need this section, with reference_frequency and band");
  }
  monitor.report("attenuation", "none: add [attenuation] to use the Q of the material files");
  return {};
}

double longest_step(const Outputs& output) {
  double longest = std::numeric_limits<double>::infinity();
  for (const double seconds :
       {output.surface_interval, output.volume_interval, output.energy_interval,
        output.shaking_interval, output.fault_interval, output.srf_interval}) {
    if (seconds > 0) longest = std::min(longest, seconds);
  }
  return longest;
}

Timeline make_timeline(const Problem& problem, const Stepping& stepping) {
  const double interval =
      problem.receivers.list.empty() ? stepping.tick : problem.receivers.interval;
  const double onset =
      problem.sources.points.empty()
          ? 0
          : std::min(0.0, problem.sources.pulses.onset(problem.sources.earliest().pulse));
  const double seconds = problem.end_time - onset;
  if (seconds / stepping.tick > max_ticks) {
    problem.refuse(
        "end_time",
        formatted("the run would take {:.3g} steps of {:.3g} s, above the limit of {:g}; the "
                  "step is set by {}",
                  seconds / stepping.tick, stepping.tick, max_ticks, stepping.set_by));
  }
  Timeline timeline;
  if (std::ranges::count(problem.receivers.quantities, "acceleration") > 0) {
    // A rupture radiates all that the steps can carry.
    const double per_period = problem.faults.empty()
                                  ? 8 * interval * highest_frequency(problem.sources)
                                  : interval / (8 * stepping.tick);
    timeline.stride = static_cast<std::int64_t>(std::clamp(std::ceil(per_period), 1.0, 64.0));
  }
  if (seconds / interval * timeline.stride * problem.receivers.list.size() > max_samples) {
    problem.refuse(
        "receivers.interval",
        formatted("all receivers together take at most {:g} samples; lengthen it", max_samples));
  }
  const auto before_zero = static_cast<std::int64_t>(std::ceil(-onset / interval - 1e-9));
  const auto after_zero = static_cast<std::int64_t>(problem.end_time / interval + 1e-6);
  timeline.sample_interval = interval / static_cast<double>(timeline.stride);
  timeline.zero_sample = before_zero * timeline.stride;
  timeline.begin = static_cast<double>(-before_zero) * interval;
  timeline.samples = {problem.sources.event ? 0 : timeline.zero_sample,
                      timeline.zero_sample + after_zero * timeline.stride + 1};
  timeline.round_seconds = stepping.tick * static_cast<double>(stepping.ticks_per_round);
  // The last round must pass the end, because a sample belongs to the step that begins before it.
  timeline.rounds = 1 + static_cast<std::int64_t>((problem.end_time + stepping.overrun -
                                                   timeline.begin + 2e-6 * interval) /
                                                  timeline.round_seconds);
  return timeline;
}

}  // namespace seiche::wave
