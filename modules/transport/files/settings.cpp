#include "modules/transport/files/settings.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "core/base/host_memory.hpp"
#include "core/base/unit_keys.hpp"
#include "modules/transport/method/cubed_sphere.hpp"

namespace seiche::transport {
namespace {

void read_method(const Section& root, Problem& problem) {
  const bool eulerian =
      root.choice("method", {"eulerian", "semi_lagrangian"}, "eulerian") == "eulerian";
  problem.scheme = eulerian ? SchemeKind::eulerian : SchemeKind::semi_lagrangian;
  problem.ne = static_cast<int>(root.section("grid").integer("ne", {1, max_elements_per_edge}));
  const std::string step_key = time_key(root, "time_step").key;
  if (root.kind(step_key) == Section::Kind::number) {
    problem.time_step = positive_time(root, "time_step");
  } else {
    problem.follow_winds = root.choice(step_key, {"auto", "constant"}, "auto") == "auto";
  }
  if (root.kind("hyperviscosity") == Section::Kind::number) {
    problem.hyperviscosity = root.non_negative("hyperviscosity");
  } else {
    root.choice("hyperviscosity", {"auto"}, "auto");
  }
}

double read_duration(const Section& root, const Problem& problem) {
  if (const auto end = read_moment(root, "end_time", problem.clock)) return *end;
  const bool is_test = std::holds_alternative<TestFlow>(problem.winds);
  return positive_time(root, "end_time", is_test ? std::optional(test_period) : std::nullopt);
}

/// For a key that lists tracers, or is true for all of them.
std::vector<int> read_tracer_list(const Section& section, const std::string& key,
                                  const Problem& problem, bool all_by_default) {
  std::vector<int> chosen;
  if (!section.has(key) || section.kind(key) == Section::Kind::flag) {
    if (section.flag(key, all_by_default)) chosen.resize(problem.tracers.size());
    std::iota(chosen.begin(), chosen.end(), 0);
    return chosen;
  }
  for (const std::string& name : section.texts(key)) {
    const int tracer = find_tracer(problem.tracers, name, section, key);
    if (std::ranges::count(chosen, tracer) == 0) chosen.push_back(tracer);
  }
  return chosen;
}

OutputOptions read_output(const Section& section, Problem& problem) {
  problem.output_interval = positive_time(section, "interval", seconds_per_day);
  problem.output_resolution = section.positive("resolution_degrees", 30.0 / problem.ne);
  if (section.has("region")) {
    const std::vector<double> box = section.numbers("region", 4);
    const double east = box[1] < box[0] ? box[1] + 360 : box[1];
    problem.output_region = {box[0], east, box[2], box[3]};
  }
  OutputOptions output;
  output.single_precision = section.choice("precision", {"double", "single"}, "double") == "single";
  output.compressed = section.flag("compress", output.compressed);
  if (problem.is_backward()) {
    output.layer_footprints = section.flag("layer_footprints", true);
    return output;
  }
  output.layered = read_tracer_list(section, "mixing_ratios", problem, true);
  output.concentrations = read_tracer_list(section, "concentrations", problem, false);
  problem.concentrations = !output.concentrations.empty();
  problem.averaged = read_tracer_list(section, "means", problem, false);
  return output;
}

/// Throws the error again, with the place of its key in the run file.
[[noreturn]] void blame(const Section& root, const SettingError& error) {
  const std::size_t dot = error.key.find('.');
  const Section section = dot == std::string::npos ? root : root.section(error.key.substr(0, dot));
  section.fail(time_key(section, error.key.substr(dot + 1)).key, error.reason);
}

}  // namespace

double read_date(const Section& section, const std::string& key, Calendar calendar) {
  const std::string text = section.text(key);
  const auto date = parse_date(text, calendar);
  if (!date) {
    section.fail(
        key,
        formatted("'{}' is no date of the winds' calendar; write it as 2010-04-14T06:00:00", text));
  }
  return to_seconds(*date, calendar);
}

std::optional<double> read_moment(const Section& section, const std::string& key,
                                  const Clock& clock) {
  if (!has_time(section, key)) return std::nullopt;
  const double time = section.kind(key) == Section::Kind::text
                          ? read_date(section, key, clock.calendar) - clock.start
                          : finite_time(section, key);
  if (std::abs(time) > longest_time) {
    section.fail(time_key(section, key).key,
                 formatted("it must lie within {:g} s of the start", longest_time));
  }
  return time;
}

Settings read_settings(Context& context, Purpose purpose) {
  const bool as_release_0_1 = purpose == Purpose::run_of_release_0_1;
  constexpr double most_cached_bytes = 0x1p30;
  context.enter_phase("reading");
  const Section root = context.settings();
  // Several ranks share out the records for their check but the rows later, so only a lone rank
  // caches any.
  const bool alone = context.comm().size() == 1 && context.planned_ranks() == 1;
  const double room = alone ? std::min(most_cached_bytes, free_host_memory() / 8) : 0;
  std::optional<FieldFiles> wind_files;
  Problem problem;
  Settings settings;
  collectively(context.comm(), [&] {
    wind_files = open_wind_files(root, room);
    problem.winds = read_winds(root, wind_files, problem.clock, context);
    if (auto* const winds = std::get_if<GriddedWinds>(&problem.winds);
        winds != nullptr && as_release_0_1) {
      winds->balance_at_ground = false;
      winds->refine_levels = false;
    }
    problem.duration = read_duration(root, problem);
    read_method(root, problem);
    problem.tracers = read_tracers(root, problem.clock);
    problem.emissions = read_emissions(root, problem, context);
    read_stations(root, problem);
    read_receptors(root, problem);
    // The limiter holds back what leaves a receptor, and only without it is a footprint linear.
    problem.limited =
        root.flag("limiter", !problem.is_backward() || problem.scheme != SchemeKind::eulerian);
    settings.output = read_output(root.section("output"), problem);
    read_processes(root, wind_files ? &*wind_files : nullptr, problem);
    if (as_release_0_1 && !root.has("mixing")) problem.mixing = {};
    settings.checkpoints = read_checkpoint_options(root);
    context.finish_settings();
  });
  if (as_release_0_1) problem.follow_winds = false;
  if (problem.follows_winds()) wind_files.value().close_cache();  // no record is wanted again
  if (purpose == Purpose::check) problem.follow_winds = false;
  try {
    settings.plan = make_plan(context.comm(), std::move(problem), context);
  } catch (const SettingError& error) {
    blame(root, error);
  }
  if (wind_files) settings.cached_bytes = wind_files->cached_bytes();
  return settings;
}

}  // namespace seiche::transport
