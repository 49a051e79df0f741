#include "modules/transport/files/emission_settings.hpp"

#include <algorithm>
#include <cmath>

#include "modules/transport/files/settings.hpp"
#include "modules/transport/method/standard_atmosphere.hpp"

namespace seiche::transport {
namespace {

void read_heights(const Section& section, Emission& emission) {
  const bool above_ground = section.has("height_above_ground");
  if (above_ground && section.has("height"))
    section.fail("", "give either a height, which is above the sea, or a height_above_ground");
  const std::string key = above_ground ? "height_above_ground" : "height";
  if (!section.has(key)) return;
  const double lowest = above_ground ? 0 : lowest_source;
  const std::vector<double> heights = section.numbers(key);
  if (heights.empty() || heights.size() > 2 || std::ranges::min(heights) < lowest ||
      std::ranges::max(heights) > highest_source) {
    section.fail(key,
                 formatted("give one or two heights between {} and {} m", lowest, highest_source));
  }
  set_heights(emission, {std::ranges::min(heights), std::ranges::max(heights)}, above_ground);
}

Section tracer_section(const Section& root, const std::string& name) {
  const std::vector<Section> tracers = root.sections("tracer");
  return *std::ranges::find_if(tracers, [&](const Section& tracer) {
    return std::ranges::count(tracer.texts("name"), name) > 0;
  });
}

std::vector<Emission> read_emission(const Section& root, const Section& section,
                                    const Problem& problem, const Monitor& monitor) {
  Emission emission{.tracer = -1, .where = section.where()};
  if (section.has("tracer") || !section.has("table"))
    emission.tracer = find_tracer(problem.tracers, section.text("tracer"), section, "tracer");
  emission.start = read_moment(section, "start", problem.clock).value_or(emission.start);
  emission.end = read_moment(section, "end", problem.clock).value_or(emission.end);
  if (!(emission.start < emission.end)) section.fail("", "it must start before it ends");
  read_heights(section, emission);
  if (section.has("table"))
    return read_source_table(section.input_file("table"), emission, problem, monitor);
  if (section.has("file")) {
    return read_inventory(section, tracer_section(root, problem.tracers[emission.tracer].name),
                          emission, problem);
  }
  const double latitude = section.number("latitude");
  if (std::abs(latitude) > 90) section.fail("latitude", "it must lie between -90 and 90 degrees");
  emission.place = {section.number("longitude"), latitude};
  emission.rate = section.non_negative("rate");
  return {emission};
}

}  // namespace

void set_heights(Emission& emission, const HeightRange& heights, bool above_ground) {
  emission.above_ground = above_ground ? std::optional(heights) : std::nullopt;
  emission.top = above_ground ? Emission::underground : pressure_at_height(heights.top);
  emission.bottom = above_ground ? Emission::underground : pressure_at_height(heights.bottom);
}

std::vector<Emission> read_emissions(const Section& root, const Problem& problem,
                                     const Monitor& monitor) {
  std::vector<Emission> emissions;
  for (const Section& section : root.sections("emission")) {
    std::vector<Emission> more = read_emission(root, section, problem, monitor);
    if (std::ranges::none_of(more, [&](const Emission& emission) {
          return emission.end > 0 && emission.start < problem.duration;
        })) {
      monitor.warn(formatted("{}: it emits nothing during the run, from {} to {}", section.where(),
                             problem.clock.date(0), problem.clock.date(problem.duration)));
    }
    std::ranges::move(more, std::back_inserter(emissions));
  }
  return emissions;
}

}  // namespace seiche::transport
