#include "modules/wave/files/commands.hpp"

#include "core/base/interval.hpp"
#include "core/checkpoint/time_loop.hpp"
#include "modules/wave/files/output/rupture.hpp"
#include "modules/wave/files/output/series.hpp"

namespace seiche::wave {
namespace {

constexpr const char* legacy_fact = "numerics";
constexpr const char* legacy_value = "release 0.1";

Settings read_run_file(Context& context, bool may_resume) {
  context.enter_phase("reading");
  const bool as_release_0_1 = may_resume && resumes_release_0_1(context, legacy_fact, legacy_value);
  if (as_release_0_1) context.report(legacy_fact, "those of release 0.1, which began this run");
  Settings settings = read_settings(context.comm(), context.settings(), as_release_0_1);
  context.finish_settings();
  for (const std::filesystem::path& input : settings.inputs) context.output().protect(input);
  for (const auto& [label, remark] : settings.remarks) context.report(label, remark);
  for (const std::string& warning : settings.warnings) context.warn(warning);
  const Outputs& output = settings.problem.output;
  if (settings.problem.receivers.list.empty() && settings.problem.faults.empty() &&
      !output.wants_ground() && output.volume_interval + output.energy_interval == 0) {
    context.settings().fail("receivers",
                            "the run would write nothing; add [receivers] or [output]");
  }
  if (output.srf_interval > 0 && !settings.geography.present())
    settings.problem.refuse("output.srf_interval",
                            "SRF has longitudes and latitudes, so add [geography]");
  if (settings.geography.present()) context.report("projection", settings.geography.definition());
  return settings;
}

/// Of the files that come in numbers, one stands for their folder.
std::vector<std::string> outputs_of(const Problem& problem, bool sac) {
  const Outputs& output = problem.output;
  std::vector<std::string> names;
  const auto add = [&](bool wanted, std::initializer_list<const char*> files) {
    if (wanted) names.insert(names.end(), files.begin(), files.end());
  };
  add(!problem.receivers.list.empty(), {"receivers.nc"});
  add(sac, {"sac/any.sac"});
  add(output.energy_interval > 0 || !problem.faults.empty(), {"energy.nc"});
  add(output.peak_velocity, {"peak_velocity.nc", "peak_velocity.xdmf"});
  add(output.peak_acceleration, {"peak_acceleration.nc", "peak_acceleration.xdmf"});
  add(!output.response_periods.empty(), {"response.nc", "response.xdmf"});
  add(output.surface_interval > 0, {"surface.xdmf", "snapshots/surface_mesh.nc"});
  add(output.volume_interval > 0, {"volume.xdmf", "snapshots/volume_mesh.nc"});
  add(!problem.faults.empty(), {"rupture.nc", "fault.nc", "fault.xdmf"});
  add(!problem.fault_receivers.list.empty(), {"fault_receivers.nc"});
  add(output.fault_interval > 0, {"fault_series.xdmf", "snapshots/fault_series_mesh.nc"});
  add(output.srf_interval > 0, {"rupture.srf"});
  add(problem.plasticity.has_value(), {"plastic_strain.nc", "plastic_strain.xdmf"});
  return names;
}

/// Collective. What a checkpoint in this format must agree on. All input is in use from the start.
Fingerprint fingerprint_of(const Solver& solver, int format) {
  const Problem& problem = solver.problem();
  const Signature signature = solver.signature();
  const auto sources = [&](const Fingerprint::Sink& take) {
    for (const PointSource& s : problem.sources.points) {
      take(s.tensor);
      take(std::array{s.position.x, s.position.y, s.position.z, s.force.x, s.force.y, s.force.z,
                      static_cast<double>(s.pulse.kind), s.pulse.t0, s.pulse.width, s.pulse.scale});
    }
    problem.sources.pulses.for_each_knot([&](const earth::Knot& knot) {
      take(std::array{knot.time, knot.value});
    });
  };
  const auto places_of = [](const Receivers& receivers) {
    std::vector<double> places = {receivers.list.empty() ? 1 : receivers.interval};
    for (const Receiver& r : receivers.list)
      places.insert(places.end(), {r.position.x, r.position.y, r.position.z});
    return places;
  };

  Fingerprint facts("wave");
  facts.add("order", problem.order)
      .add("precision", problem.single_precision ? "single" : "double")
      .add("attenuation", signature.attenuation)
      .add("time step", signature.time_step)
      .add_runs("sources", sources)
      .add("receivers", places_of(problem.receivers))
      .add("receivers.quantities", signature.channels)
      .add("output.peak_velocity", problem.output.peak_velocity ? "true" : "false");
  if (format == 1) return facts.add("mesh and materials", signature.mesh_sums);

  if (problem.as_release_0_1) facts.add(legacy_fact, legacy_value);
  if (const Outputs& output = problem.output; output.wants_shaking()) {
    facts.add("output.response_periods", output.response_periods)
        .add("output.response_damping", output.response_damping);
  }
  if (signature.rock_checksum)
    facts.add("faults, plasticity and anisotropy",
              formatted("checksum {:x}", *signature.rock_checksum));
  if (!problem.faults.empty()) {
    facts.add("fault_receivers", places_of(problem.fault_receivers))
        .add("output.fault_interval", problem.output.fault_interval)
        .add("output.srf_interval", problem.output.srf_interval);
  }
  std::vector<double> knots;
  for (const PointSource& s : problem.sources.points)
    knots.insert(knots.end(), {1.0 * s.pulse.first_knot, 1.0 * s.pulse.end_knot});
  return facts.add("mesh and materials", formatted("checksum {:x}", signature.mesh_checksum))
      .add("method", problem.method == Method::spectral ? "spectral" : "ader_dg")
      .add("sources' time functions", knots)
      .add("attenuation.band", signature.band)
      .add("output.surface_interval", problem.output.surface_interval)
      .add("output.volume_interval", problem.output.volume_interval)
      .add("output.energy_interval", problem.output.energy_interval);
}

/// All files of a run: snapshots as it goes on, and the rest at its end.
class Results final : public SimulationOutput {
 public:
  Results(Context& context, const Settings& settings, Solver& solver)
      : context_(context), settings_(settings), solver_(solver), writer_(context.comm()) {
    const Outputs& wanted = solver.problem().output;
    const MeshField velocity{"velocity", "velocity along x, y and z", "m s-1", 3};
    if (wanted.surface_interval > 0)
      surface_.emplace(context, writer_, "surface", solver_.ground(), std::vector{velocity});
    if (wanted.fault_interval > 0) {
      const RuptureResults& rupture = *solver_.rupture();
      fault_.emplace(context, writer_, "fault_series", rupture.mesh(), FaultMaps(rupture).fields);
    }
    if (wanted.volume_interval == 0) return;
    std::vector<MeshField> fields;
    fields.reserve(earth::tensor_components.size() + 1);
    for (const char* pair : earth::tensor_components) {
      fields.push_back({formatted("s{}", pair), formatted("stress {}", pair), "Pa"});
    }
    fields.push_back(velocity);
    volume_.emplace(context, writer_, "volume", solver_.elements(), fields);
  }

  void open(const Checkpoints& /*checkpoints*/,
            const std::optional<CheckpointReader>& resumed) override {
    const auto times = [&](const char* name) {
      return resumed && resumed->has(name) ? resumed->list(name) : std::vector<double>();
    };
    if (surface_) surface_->times() = times("surface_times");
    if (volume_) volume_->times() = times("volume_times");
    if (fault_) fault_->times() = times("fault_times");
  }

  void after_step(double before, double now) override {
    const Outputs& wanted = solver_.problem().output;
    const bool surface = interval_ended(wanted.surface_interval, before, now);
    const bool volume = interval_ended(wanted.volume_interval, before, now);
    const bool fault = interval_ended(wanted.fault_interval, before, now);
    if (!surface && !volume && !fault) return;
    const std::string phase = context_.enter_phase("writing");
    if (surface) surface_->append(now, solver_.ground_velocity());
    if (volume) volume_->append(now, solver_.element_means());
    if (fault) fault_->append(now, FaultMaps(*solver_.rupture()).values);
    context_.enter_phase(phase);
  }

  /// Until all snapshots are complete and indexed.
  void wait() override {
    if (surface_) surface_->write_index();
    if (volume_) volume_->write_index();
    if (fault_) fault_->write_index();
    writer_.wait();
  }

  void finish(double /*now*/) override {
    wait();
    write_seismograms(context_, settings_, solver_);
    write_energy(context_, solver_);
    if (solver_.problem().output.peak_velocity) {
      const std::vector<double> peaks = solver_.peak_velocity();
      FieldSeries(context_, writer_, "peak_velocity", solver_.ground(),
                  {{"peak_velocity", "largest horizontal speed", "m s-1"}})
          .write_alone({peaks.begin(), peaks.end()});
    }
    write_shaking();
    if (const RuptureResults* const rupture = solver_.rupture())
      write_rupture(context_, writer_, settings_, solver_.problem(), *rupture);
    if (solver_.problem().plasticity) {
      FieldSeries(context_, writer_, "plastic_strain", solver_.elements(),
                  {{"plastic_strain", "accumulated size of the plastic strain", "1"}})
          .write_alone(solver_.plastic_strain());
    }
    wait();
  }

  void save(const CheckpointWriter& checkpoint) override {
    if (surface_ && !surface_->times().empty()) checkpoint.list("surface_times", surface_->times());
    if (volume_ && !volume_->times().empty()) checkpoint.list("volume_times", volume_->times());
    if (fault_ && !fault_->times().empty()) checkpoint.list("fault_times", fault_->times());
  }

 private:
  void write_shaking() {
    const Outputs& wanted = solver_.problem().output;
    const std::vector<float> peaks = solver_.peak_accelerations();
    std::vector<float> ground;
    std::vector<float> responses;
    for (std::size_t i = 0; i < peaks.size(); ++i)
      (i % (1 + wanted.response_periods.size()) == 0 ? ground : responses).push_back(peaks[i]);
    if (wanted.peak_acceleration) {
      FieldSeries(context_, writer_, "peak_acceleration", solver_.ground(),
                  {{"peak_acceleration", "largest horizontal acceleration", "m s-2"}})
          .write_alone(ground);
    }
    std::vector<MeshField> fields;
    for (const double period : wanted.response_periods) {
      fields.push_back(
          {formatted("sa_{}s", period),
           formatted("largest horizontal pseudo-acceleration at {} s and {:g}% damping", period,
                     100 * wanted.response_damping),
           "m s-2"});
    }
    if (!fields.empty())
      FieldSeries(context_, writer_, "response", solver_.ground(), fields).write_alone(responses);
  }

  Context& context_;
  const Settings& settings_;
  Solver& solver_;
  BackgroundWriter writer_;
  std::optional<FieldSeries> surface_;
  std::optional<FieldSeries> volume_;
  std::optional<FieldSeries> fault_;
};

}  // namespace

void check_command(Context& context) {
  context.report_loads(plan(context.comm(), read_run_file(context, false).problem,
                            context.planned_ranks(), context));
}

void run_command(Context& context) {
  Settings settings = read_run_file(context, true);
  context.expect_outputs(outputs_of(settings.problem, settings.sac));
  Solver solver(context.comm(), std::move(settings.problem), context);
  Results results(context, settings, solver);
  const TimeLoop loop{
      .end_time = solver.final_time(),
      .checkpoints = settings.checkpoint,
      .fingerprint = [&](int format, double /*time*/) { return fingerprint_of(solver, format); }};
  const double seconds = loop.end_time - run_time_loop(context, loop, solver, results);
  if (seconds == 0) return;
  const double updates = solver.updates_per_second() * seconds;
  context.report("speed", formatted("{:.4g} million element updates a second",
                                    updates / 1e6 / context.timers().seconds("stepping")));
}

}  // namespace seiche::wave
