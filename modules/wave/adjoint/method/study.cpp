// The checks of a study, its division among the ranks, and the calls that take one pass over it.
#include <set>

#include "modules/wave/adjoint/method/simulator.hpp"

namespace seiche::wave::adjoint {
namespace {

void validate_event(const Event& event) {
  for (const Trace& trace : event.data) {
    const auto is_finite = [](double value) { return std::isfinite(value); };
    if (trace.interval > 0 && std::isfinite(trace.start + trace.interval) &&
        !trace.values.empty() && std::ranges::all_of(trace.values, is_finite))
      continue;
    throw InputError(
        "event '{}': a trace of {} has no samples, no interval, or values that are not finite; "
        "mend it or leave it out",
        event.name, trace.station);
  }
  for (const Window& window : event.windows.value_or(std::vector<Window>())) {
    if (!(window.end > window.begin))
      throw InputError("{}: the window must end after it begins", window.where);
    if (!(window.weight >= 0 && std::isfinite(window.weight)))
      throw InputError("{}: expected a weight of zero or more", window.where);
  }
}

}  // namespace

void validate_band(const Problem& problem, const std::array<double, 2>& band,
                   const std::string& key) {
  if (!(band[0] >= 0 && (band[1] == 0 || band[1] > band[0]) && std::isfinite(band[0] + band[1])))
    problem.refuse(key, "expected [lowest, highest] in Hz; 0 leaves that side open");
  if (std::ranges::max(band) * problem.receivers.interval >= 0.5) {
    problem.refuse(key, formatted("samples {:g} s apart end at {:g} Hz; shorten receivers.interval",
                                  problem.receivers.interval, 0.5 / problem.receivers.interval));
  }
}

void validate(const Study& study) {
  const Problem& problem = study.problem;
  const Comparison& comparison = study.comparison;
  const auto unsupported = [&](const char* key, const char* what) {
    problem.refuse(key, formatted("there is no gradient with {}; take it out of the run", what));
  };
  if (!problem.faults.empty()) unsupported("fault", "faults");
  if (problem.plasticity) unsupported("plasticity", "plasticity");
  for (const MaterialRule& rule : problem.materials) {
    if (rule.anisotropy)
      throw InputError("{}: there is no gradient with anisotropy; give vp and vs", rule.where);
  }
  if (problem.receivers.list.empty())
    problem.refuse("receivers", "add the stations at which the data were recorded");
  if (study.events.empty()) problem.refuse("source", "add a [[source]] or an [[event]]");
  if (std::ranges::all_of(study.events, &Event::withheld))
    problem.refuse("event", "all events are withheld; leave some to fit");
  if (study.grid && study.gridded_material >= problem.materials.size())
    problem.refuse("material", "the grid must take the place of a [[material]]; add one");
  for (const Event& event : study.events) {
    if (event.sources.points.empty()) throw InputError("event '{}' has no source", event.name);
  }

  validate_band(problem, comparison.band, "data.band");
  const std::string& components = comparison.components;
  if (components.empty() || components.find_first_not_of("ZRTEN") != std::string::npos ||
      std::set(components.begin(), components.end()).size() < components.size())
    problem.refuse("data.components", "expected some of Z, R, T, E and N, each once");
  if (!(comparison.taper >= 0 && comparison.taper <= 0.5))
    problem.refuse("data.taper", "expected the share at each end, from 0 to 0.5");
}

int groups_for(const Communicator& comm, const Study& study) {
  const int most = comm.size() / std::max(study.ranks_per_event, 1);
  return std::max(1, static_cast<int>(std::min<std::size_t>(most, study.events.size())));
}

bool needs_data(const Communicator& comm, const Study& study, std::size_t event) {
  const std::size_t groups = groups_for(comm, study);
  return event % groups == comm.rank() * groups / comm.size();
}

void validate_data(const Communicator& comm, const Study& study) {
  collectively(comm, [&] {
    for (const Event& event : study.events) validate_event(event);
  });
}

Gradient gradient(const Communicator& comm, const Study& study, Monitor& monitor) {
  Simulator simulator(comm, study, monitor);
  simulator.begin_band(study.comparison.band);
  simulator.set_reach(Reach::with_layer);
  return simulator.evaluate(Simulator::Wanted::all_derivatives);
}

Assessment assess(const Communicator& comm, const Study& study, Monitor& monitor) {
  Simulator simulator(comm, study, monitor);
  simulator.begin_band(study.comparison.band);
  Gradient found = simulator.evaluate(Simulator::Wanted::misfit);
  return std::move(static_cast<Assessment&>(found));
}

std::vector<std::vector<Trace>> simulate_data(const Communicator& comm, const Study& study,
                                              Monitor& monitor) {
  std::vector<std::vector<Trace>> data(study.events.size());
  Simulator simulator(comm, study, monitor);
  simulator.begin_band(study.comparison.band);
  simulator.for_each_event([&](std::size_t e) {
    const std::unique_ptr<Shot> shot = simulator.shoot(study.events[e].sources);
    const ForwardRun run(*shot, study.comparison.displacement, {});
    const Motions& motions = run.motions();
    const std::vector<Receiver>& receivers = shot->run().problem().receivers.list;
    for (std::size_t t = 0; t < 3 * receivers.size(); ++t) {
      const int axis = static_cast<int>(t % 3);
      Vec3 direction;
      direction[axis] = 1;
      const auto values = motions.trace(t / 3, axis);
      data[e].push_back({receivers[t / 3].name(),
                         simulator.turn().vector(direction),
                         Trace::Axes::map,
                         motions.start,
                         motions.interval,
                         {values.begin(), values.end()}});
    }
  });
  return data;
}

}  // namespace seiche::wave::adjoint
