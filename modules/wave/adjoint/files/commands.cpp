#include "modules/wave/adjoint/files/commands.hpp"

#include "modules/wave/adjoint/files/job.hpp"
#include "modules/wave/adjoint/method/simulator.hpp"

namespace seiche::wave::adjoint {
namespace {

void report_fit(const Context& context, const Assessment& assessment) {
  const std::vector<Measurement>& all = assessment.measurements;
  double squares = 0;
  std::vector<double> ratios;
  for (const Measurement& m : all) {
    squares += m.delay * m.delay;
    if (std::isfinite(m.dlna)) ratios.push_back(m.dlna);
  }
  context.report("misfit",
                 formatted("{:.7g} in {} windows, whose RMS delay is {:.3g} s", assessment.misfit,
                           all.size(), std::sqrt(squares / all.size())));
  std::ranges::sort(ratios);
  if (ratios.empty() || std::abs(ratios[ratios.size() / 2]) < std::log(30.0)) return;
  context.warn(formatted(
      "the data are {:.3g} times as large as the predictions; they must be in metres or m/s, "
      "without the instrument's response. data.scale multiplies them",
      std::exp(ratios[ratios.size() / 2])));
}

/// Collective. All but the number of iterations.
Fingerprint fingerprint_of(const Communicator& comm, const Job& job) {
  const Study& study = job.study;
  const Problem& problem = study.problem;
  const Comparison& c = study.comparison;
  const Inversion& i = job.inversion;
  std::vector<double> options = {i.smoothing[0], i.smoothing[1], i.first_step};
  for (int k = 0; k < 3; ++k)
    options.insert(options.end(), {i.unknowns[k] ? 1.0 : 0.0, i.bounds[k][0], i.bounds[k][1]});
  for (const auto& band : i.bands) options.insert(options.end(), band.begin(), band.end());
  std::vector<double> comparison = {static_cast<double>(c.misfit),
                                    c.displacement ? 1.0 : 0.0,
                                    c.band[0],
                                    c.band[1],
                                    static_cast<double>(c.windows),
                                    c.picking.min_correlation,
                                    c.picking.max_delay,
                                    c.picking.max_amplitude_ratio,
                                    c.picking.min_signal_to_noise,
                                    c.taper,
                                    c.normalize ? 1.0 : 0.0,
                                    c.cluster_distance};
  comparison.insert(comparison.end(), c.components.begin(), c.components.end());

  std::vector<double> places = {problem.end_time, problem.receivers.interval};
  for (const Receiver& r : problem.receivers.list)
    places.insert(places.end(), {r.position.x, r.position.y, r.position.z});
  // Made-up data differ by rounding from one machine to the next.
  std::vector<double> data(study.events.size());
  for (std::size_t e = 0; e < data.size(); ++e) {
    const Event& event = study.events[e];
    for (const PointSource& s : event.sources.points) {
      places.insert(places.end(), s.tensor.begin(), s.tensor.end());
      places.insert(places.end(), {s.position.x, s.position.y, s.position.z, norm(s.force),
                                   s.pulse.t0, s.pulse.width, event.withheld ? 1.0 : 0.0});
    }
    for (const Window& w : event.windows.value_or(std::vector<Window>()))
      comparison.insert(comparison.end(), {w.begin, w.end, w.weight});
    for (std::size_t t = 0; t < event.data.size() && job.checkerboard.empty(); ++t)
      data[e] += inner_product(event.data[t].values, event.data[t].values);
  }
  comm.reduce(data, Communicator::Reduction::max);
  Fingerprint facts("waveform tomography");
  return facts.add("inversion", options)
      .add("data settings and windows", comparison)
      .add("events, receivers and end_time", places)
      .add("data", job.checkerboard.empty() ? data : job.checkerboard)
      .add_runs("starting model", [&](const Fingerprint::Sink& take) {
        for (const std::vector<double>& axis : study.grid->axes) take(axis);
        for (const Material& m : study.grid->nodes) take(std::array{m.vp, m.vs, m.density});
      });
}

void report_iterate(const Context& context, const std::vector<Iterate>& history) {
  const Iterate& now = history.back();
  const Iterate& first = history[history.size() - 1 - now.iteration];
  std::string line = now.iteration == 0
                         ? formatted("misfit {:.5g} in {} windows", now.misfit, now.windows)
                         : formatted("misfit {:.5g}, {:.3g}% of the band's first", now.misfit,
                                     100 * now.misfit / first.misfit);
  if (now.iteration > 0 && first.withheld_misfit > 0)
    line +=
        formatted("; withheld events {:.3g}%", 100 * now.withheld_misfit / first.withheld_misfit);
  context.report(formatted("band {}, step {}", now.band + 1, now.iteration), line);
}

void invert_for_model(Context& context, const Job& job) {
  Inverter inverter(context.comm(), job.study, job.inversion, context);
  // An iteration is long, so each is saved.
  CheckpointOptions options = job.checkpoint;
  options.enabled = true;
  Checkpoints checkpoints(context, options, fingerprint_of(context.comm(), job));
  if (const auto saved = checkpoints.resume()) inverter.restore(*saved);
  while (!inverter.done()) {
    const std::size_t before = inverter.history().size();
    inverter.step();
    if (inverter.history().size() > before) report_iterate(context, inverter.history());
    context.enter_phase("checkpoints");
    checkpoints.due(0, 0);  // to hear of a signal
    checkpoints.write([&](const CheckpointWriter& state) { inverter.save(state); });
  }
  const Gradient& last = inverter.gradient();
  const Assessment first = inverter.assess_start();
  report_fit(context, last);
  context.enter_phase("writing");
  on_root(context.comm(), [&] {
    write_model(context, job, inverter.model(), last.illumination, inverter.history());
    write_fits(context, job.study, last, &first);
  });
}

}  // namespace

void gradient_command(Context& context) {
  const Job job = read_job(context, DataFor::groups, [](const Job& /*job*/) {
    return std::vector<std::string>{"gradient.nc", "fits.nc", "windows.csv"};
  });
  const Gradient found = gradient(context.comm(), job.study, context);
  report_fit(context, found);
  context.enter_phase("writing");
  on_root(context.comm(), [&] {
    write_gradient(context, job, found);
    write_fits(context, job.study, found);
  });
}

void invert_command(Context& context) {
  const Job job = read_job(context, DataFor::groups, [](const Job& read) {
    return std::vector<std::string>{read.inverts_tensors ? "tensors.csv" : "model.nc", "fits.nc",
                                    "windows.csv"};
  });
  if (!job.inverts_tensors) return invert_for_model(context, job);
  const TensorInversion found = invert_tensors(context.comm(), job.study, job.deviatoric, context);
  report_fit(context, found.after);
  context.enter_phase("writing");
  on_root(context.comm(), [&] {
    write_tensors(context, job, found);
    write_fits(context, job.study, found.after, &found.before);
  });
}

void kernels_command(Context& context) {
  Job job = read_job(context, DataFor::everywhere, [](const Job& /*job*/) {
    return std::vector<std::string>{"kernels.nc", "damping.nc", "delays.txt", "delay_weights.txt",
                                    "lsqr.toml",  "model.nc",   "fits.nc",    "windows.csv"};
  });
  job.study.comparison.misfit = Misfit::delay;
  // Without a band of its own, the first of an inversion keeps the delays from skipping a cycle.
  if (job.study.comparison.band == std::array{0.0, 0.0} && !job.inversion.bands.empty())
    job.study.comparison.band = job.inversion.bands[0];
  const DelayKernels found = delay_kernels(context.comm(), job.study, job.threshold, context);
  report_fit(context, found.assessment);
  context.report("matrix", formatted("{} rows, {} columns, {} entries", found.row_starts.size() - 1,
                                     2 * job.study.grid->nodes.size(), found.values.size()));
  context.enter_phase("writing");
  on_root(context.comm(), [&] {
    write_linear_system(context, job, found);
    std::vector<double> coverage(job.study.grid->nodes.size());
    for (std::size_t i = 0; i < found.values.size(); ++i)
      coverage[found.columns[i] % coverage.size()] += std::abs(found.values[i]);
    write_model(context, job, job.study.grid->nodes, coverage, {});
    write_fits(context, job.study, found.assessment);
  });
}

void check_command(Context& context) {
  const Job job = read_job(context, DataFor::checking, {});
  const Study& study = job.study;
  Simulator simulator(context.comm(), study, context, true);
  simulator.begin_band(job.inversion.bands.empty() ? study.comparison.band
                                                   : job.inversion.bands.back());
  Problem first = study.problem;
  first.sources = study.events[0].sources;
  Box* const box = std::get_if<Box>(&first.mesh);
  if (box != nullptr) box->frequency = std::get<Box>(simulator.problem().mesh).frequency;
  const int groups = static_cast<int>(std::clamp<std::size_t>(
      context.planned_ranks() / std::max(study.ranks_per_event, 1), 1, study.events.size()));
  context.report("plan",
                 "of one forward run; a gradient needs twice its memory, and keeps the "
                 "forward field in what is left");
  context.report_loads(plan(context.comm(), first, context.planned_ranks() / groups, context));
}

}  // namespace seiche::wave::adjoint
