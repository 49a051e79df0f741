#include "modules/wave/files/settings.hpp"

#include <set>
#include <utility>

#include "core/base/text.hpp"
#include "core/base/unit_keys.hpp"
#include "modules/earth/files/source_files.hpp"
#include "modules/wave/adjoint/files/commands.hpp"
#include "modules/wave/adjoint/files/job.hpp"

namespace seiche::wave::adjoint {
namespace {

std::array<double, 2> read_two(const Section& section, const std::string& key) {
  const std::vector<double> numbers = section.numbers(key, 2);
  return {numbers[0], numbers[1]};
}

/// From `band` in Hz, or `periods` in seconds.
std::array<double, 2> read_band(const Section& section) {
  if (!section.has("periods"))
    return section.has("band") ? read_two(section, "band") : std::array{0.0, 0.0};
  if (section.has("band")) section.fail("periods", "give a band or periods, not both");
  const auto [shortest, longest] = std::ranges::minmax(read_two(section, "periods"));
  if (!(shortest > 0)) section.fail("periods", "expected two periods in seconds, above zero");
  return {1 / longest, 1 / shortest};
}

bool names_a_table(const Section& data) {
  return data.has("windows") &&
         !is_one_of(to_lower(data.text("windows")), {"auto", "whole", "picked"});
}

Comparison read_comparison(const Section& data) {
  Comparison c;
  const std::vector<std::string> misfits = {"waveform", "delay", "phase"};
  c.misfit = static_cast<Misfit>(
      std::ranges::find(misfits, data.choice("misfit", misfits, "waveform")) - misfits.begin());
  c.displacement = data.choice("quantity", {"velocity", "displacement"}, "velocity") != "velocity";
  c.band = read_band(data);
  if (data.has("components")) c.components = join(data.texts("components"), "");
  for (char& letter : c.components) letter = static_cast<char>(std::toupper(letter));
  if (!names_a_table(data)) {
    const std::string windows = to_lower(data.text("windows", "auto"));
    if (windows != "auto")
      c.windows = windows == "whole" ? Comparison::Windows::whole : Comparison::Windows::picked;
  }
  const Section picking = data.section("picking");
  c.picking = {picking.number("min_correlation", c.picking.min_correlation),
               non_negative_time(picking, "max_delay", 0.0),
               picking.positive("max_amplitude_ratio", c.picking.max_amplitude_ratio),
               picking.non_negative("min_signal_to_noise", c.picking.min_signal_to_noise)};
  c.taper = data.number("taper", c.taper);
  c.normalize = data.flag("normalize", c.normalize);
  c.cluster_distance = data.non_negative("cluster_distance", 0.0);
  return c;
}

void read_inversion(const Section& section, Job& job) {
  Inversion& inversion = job.inversion;
  for (const Section& band : section.sections("bands")) inversion.bands.push_back(read_band(band));
  inversion.iterations =
      static_cast<int>(section.integer("iterations", {0, 10000}, inversion.iterations));
  const std::vector<std::string> names = {"vp", "vs", "density"};
  if (section.has("unknowns")) inversion.unknowns = {};
  for (const std::string& name : read_groups(section, "unknowns")) {
    const std::size_t k = std::ranges::find(names, to_lower(name)) - names.begin();
    if (k < names.size()) {
      inversion.unknowns.at(k) = true;
    } else if (to_lower(name) == "moment_tensor" && section.texts("unknowns").size() == 1) {
      job.inverts_tensors = true;
    } else {
      section.fail("unknowns", "expected some of vp, vs and density, or moment_tensor alone");
    }
  }
  for (std::size_t k = 0; k < names.size(); ++k) {
    if (section.section("bounds").has(names[k]))
      inversion.bounds.at(k) = read_two(section.section("bounds"), names[k]);
  }
  if (section.has("smoothing")) {
    const std::vector<double> widths = section.numbers("smoothing");
    if (widths.empty() || widths.size() > 2 || !(std::ranges::min(widths) > 0))
      section.fail("smoothing", "expected metres above zero, or [horizontal, vertical]");
    inversion.smoothing = {widths[0], widths.back()};
  }
  inversion.first_step = section.positive("first_step", inversion.first_step);
  job.deviatoric = section.flag("deviatoric", job.deviatoric);
}

DataFiles files_of(const Section& section, const char* key, IndexRange events) {
  DataFiles files{{}, {}, events, section.where(key)};
  if (section.has(key)) files.traces = section.input_files(key);
  if (names_a_table(section)) files.windows = section.input_file("windows");
  return files;
}

/// Returns the files that the events name for themselves.
std::vector<DataFiles> read_events(const Section& root, Job& job) {
  std::vector<Event>& events = job.study.events;
  Problem& problem = job.study.problem;
  if (!problem.sources.points.empty()) {
    if (root.has("event"))
      root.fail("event", "give [[source]] for one event, or [[event]], not both");
    events.push_back({"", std::exchange(problem.sources, {})});
  }
  earth::Region region{job.geography};
  if (const Box* const box = std::get_if<Box>(&problem.mesh)) {
    region.centre = {(box->x[0] + box->x[1]) / 2, (box->y[0] + box->y[1]) / 2, 0};
    region.radius = std::hypot(box->x[1] - box->x[0], box->y[1] - box->y[0]);
  }
  std::vector<DataFiles> files;
  for (const Section& section : root.sections("event")) {
    const std::int64_t first = std::ssize(events);
    for (Sources& sources : earth::detail::read_catalogue(section, region))
      events.push_back({"", std::move(sources), {}, {}, section.flag("withheld", false)});
    if (section.has("name") && std::ssize(events) > first + 1)
      section.fail("name", "a catalogue's events have their own names");
    if (section.has("name")) events.back().name = section.text("name");
    files.push_back(files_of(section, "data", {first, std::ssize(events)}));
  }
  region.refuse_doubts(region.radius);
  std::set<std::string> names;
  for (Event& event : events) {
    if (event.name.empty() && event.sources.event) event.name = event.sources.event->name;
    if (event.name.empty()) event.name = std::to_string(names.size() + 1);
    if (!names.insert(event.name).second)
      root.fail("event", formatted("two are called '{}'; give each its own name", event.name));
  }
  return files;
}

/// Evenly through the catalogue, unless some are marked already.
void withhold(const Section& inversion, std::vector<Event>& events) {
  const bool marked = std::ranges::any_of(events, &Event::withheld);
  const double share = inversion.non_negative("withheld", marked ? 0 : 0.1);
  if (share > 0.5) inversion.fail("withheld", "expected a share of the events, at most 0.5");
  const auto count = static_cast<std::size_t>(share * static_cast<double>(events.size()) + 1e-9);
  for (std::size_t i = 0; i < count; ++i)
    events[(2 * i + 1) * events.size() / (2 * count)].withheld = true;
}

void make_up_data(Context& context, DataFor use, Job& job) {
  Study truth = job.study;
  for (std::size_t n = 0; n < job.checkerboard.size(); ++n) {
    truth.grid->nodes[n].vp *= 1 + job.checkerboard[n];
    truth.grid->nodes[n].vs *= 1 + job.checkerboard[n];
  }
  if (use == DataFor::everywhere) truth.ranks_per_event = context.comm().size();
  // On a mesh for the highest band.
  double& highest = truth.comparison.band[1];
  truth.comparison.band[0] = 0;
  for (const auto& band : job.inversion.bands) highest = std::max(highest, band[1]);
  for (const auto& band : job.inversion.bands) highest = band[1] == 0 ? 0 : highest;
  context.enter_phase("checkerboard");
  std::vector<std::vector<Trace>> data = simulate_data(context.comm(), truth);
  for (std::size_t e = 0; e < data.size(); ++e) job.study.events[e].data = std::move(data[e]);
}

void pass_over(const Section& section) {
  for (const std::string& key : section.keys()) {
    if (section.kind(key) == Section::Kind::section) pass_over(section.section(key));
  }
}

}  // namespace

void pass_over_tomography(const Section& root) {
  if (root.has("event"))
    root.fail("event",
              "`run` simulates [[source]]; `gradient`, `invert` and `kernels` take events");
  if (root.has("data")) pass_over(root.section("data"));
  if (root.has("kernels")) pass_over(root.section("kernels"));
}

Job read_job(Context& context, DataFor use,
             const std::function<std::vector<std::string>(const Job&)>& outputs) {
  context.enter_phase("reading");
  const Communicator& comm = context.comm();
  const Section root = context.settings();
  const Section data = root.section("data");
  Job job;
  Study& study = job.study;
  std::vector<DataFiles> files;
  std::vector<std::filesystem::path> updates;
  // Each rank reads models for itself, since groups of ranks ask for them at different times.
  collectively(comm, [&] {
    Settings settings = read_settings(Communicator::self(), root);
    study.problem = std::move(settings.problem);
    job.geography = settings.geography;
    job.checkpoint = settings.checkpoint;
    study.comparison = read_comparison(data);
    study.ranks_per_event = static_cast<int>(root.integer("ranks_per_event", {0, 1 << 30}, 0));
    files = read_events(root, job);
    files.insert(files.begin(), files_of(data, "file", {0, std::ssize(study.events)}));
    read_inversion(root.section("inversion"), job);
    if (root.has("inversion")) withhold(root.section("inversion"), study.events);
    job.threshold = root.section("kernels").non_negative("threshold", job.threshold);
    if (job.threshold >= 1) root.section("kernels").fail("threshold", "expected a share below 1");
    read_grid(root, job);
    if (root.has("update")) updates = root.input_files("update");
    if (!study.grid && (data.has("checkerboard") || root.has("update")))
      root.fail("grid",
                "a checkerboard or an update needs a gridded [[material]], or this section");
    const bool has_files = std::ranges::any_of(files, [](auto& f) { return !f.traces.empty(); });
    if (has_files == data.has("checkerboard"))
      data.fail("file", "give the files of the seismograms, or else a checkerboard");
    if (data.has("checkerboard")) job.checkerboard = read_checkerboard(data, *study.grid);
  });
  const double scale = data.number("scale", 1.0);
  context.finish_settings();
  if (use != DataFor::checking) context.expect_outputs(outputs(job));

  collectively(comm, [&] {
    const auto wanted = [&](std::size_t e) {
      return use == DataFor::everywhere || needs_data(comm, study, e);
    };
    for (const DataFiles& some : files) {
      if (!some.traces.empty()) read_data(some, scale, wanted, study, context);
      if (some.windows && some.events.size() > 0) read_windows(some, study);
    }
  });
  if (!job.checkerboard.empty() && use != DataFor::checking) make_up_data(context, use, job);
  if (!study.grid) return job;
  job.reference = study.grid->nodes;
  collectively(comm, [&] {
    for (const std::filesystem::path& solution : updates) apply_update(solution, *study.grid);
  });
  const auto& [x, y, z] = study.grid->axes;
  context.report("grid", formatted("{} x {} x {} nodes", x.size(), y.size(), z.size()));
  return job;
}

}  // namespace seiche::wave::adjoint
