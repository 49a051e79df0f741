#include "modules/variational/files/commands.hpp"

#include <iterator>
#include <utility>

#include "modules/observations/quality_settings.hpp"
#include "modules/observations/report.hpp"
#include "modules/variational/files/ensemble.hpp"
#include "modules/variational/files/output.hpp"
#include "modules/variational/files/settings.hpp"
#include "modules/variational/method/modes.hpp"

namespace seiche::variational {
namespace {

struct Inputs {
  std::optional<BackgroundFiles> background;
  std::optional<EnsembleFiles> ensemble;
  OutputOptions output;
};

/// Everything that comes before the minimisation. The observations are spread over `holders`.
Analysis read_analysis(Context& context, const Communicator& holders, Inputs& inputs,
                       const std::vector<observations::ObservationOperator>& operators = {}) {
  context.enter_phase("reading");
  const Communicator& comm = context.comm();
  const Section root = context.settings();
  Problem problem;
  Observations given;
  observations::ObservationFiles files(holders, root, operators);
  collectively(comm, [&] {
    const BackgroundFiles& background = inputs.background.emplace(root, files.helpful());
    problem = background.make_problem(comm.size());
    read_covariance(root, background, problem);
    read_method(root, problem);
    problem.solver.huber =
        observations::limit_or_off(root.section("observations"), "huber", unlimited);
  });
  given.sets.push_back(files.take(problem.grid.geometry()));
  collectively(comm, [&] {
    const BackgroundFiles& background = inputs.background.value();
    given.options = read_observation_options(files, background, problem);
    inputs.output = read_output_options(context, background);
  });
  if (root.has("ensemble")) inputs.ensemble.emplace(context, inputs.background.value(), problem);
  context.finish_settings();
  return {comm, std::move(problem), std::move(given), inputs.background.value().source(comm),
          context};
}

std::string describe_correlation(const State& state) {
  const Correlation kind = state.problem.correlation;
  if (!state.partition.tiles)
    return kind == Correlation::gaussian ? "Gaussian" : "Gaussian along paths that avoid land";
  const GridMetrics& metrics = state.partition.tiles->metrics;
  return formatted("Gaussian, up to {:.3g} x {:.3g} cells long; {} vertical modes",
                   metrics.longest[along_x], metrics.longest[along_y],
                   VerticalModes(state.problem).count);
}

void report_plan(const Context& context, const Analysis& analysis, const Inputs& inputs) {
  inputs.background.value().report(context, analysis.state().problem);
  if (inputs.output.restart) {
    for (const auto& [name, rule] : inputs.output.restart->describe()) context.report(name, rule);
  }
  context.report("correlation", describe_correlation(analysis.state()));
  if (inputs.ensemble) inputs.ensemble->report(context, analysis.state().problem.ensemble);
  const observations::ObservationSet& set = analysis.observed().set;
  context.report("observations", formatted("{} of {} to assimilate", analysis.assimilated(),
                                           set.ranks().sum(set.list.size())));
  analysis.pipeline().report(context);
}

void report_fit(const Context& context, const ObservationSpace& observed) {
  for (const std::string& line : describe_fit(observed.set, observed.diagnostics)) {
    context.print("  " + line);
  }
}

}  // namespace

void check_analysis(Context& context) {
  Inputs inputs;
  const Analysis analysis = read_analysis(context, Communicator::self(), inputs);
  report_plan(context, analysis, inputs);
  report_fit(context, analysis.observed());
  context.report_loads(analysis.plan(context.planned_ranks()));
}

void run_analysis(Context& context) { run_with_operators(context, {}); }

void run_with_operators(Context& context,
                        const std::vector<observations::ObservationOperator>& operators) {
  Inputs inputs;
  Analysis analysis = read_analysis(context, context.comm(), inputs, operators);
  const BackgroundFiles& background = inputs.background.value();
  const OutputOptions& output = inputs.output;
  std::vector<std::string> names = output.model_files;
  names.insert(names.end(), {analysis_file, observations_file});
  if (inputs.ensemble)
    std::ranges::copy(inputs.ensemble->outputs(context), std::back_inserter(names));
  context.expect_outputs(names);
  report_plan(context, analysis, inputs);
  context.require_memory(analysis.least_device_bytes());
  const Solution& solution = analysis.solve();

  context.enter_phase("writing");
  write_analysis(context, background, analysis.state(), solution.history, output.type);
  if (output.restart) {
    write_model_files(context, background, background.paths(), analysis.state(), *output.restart,
                      output.model_files);
  }
  if (inputs.ensemble) inputs.ensemble->write(context, analysis.state());
  write_observations(context, analysis);
  report_fit(context, analysis.observed());
  const Iterate& last = solution.history.back();
  context.report("iterations", formatted("{}", solution.iterations) +
                                   (solution.local_problems > 0
                                        ? formatted(", preconditioned by {} local problems",
                                                    solution.local_problems)
                                        : ""));
  context.report("cost", formatted("{:.7g} -> {:.7g} (background {:.7g}, observations {:.7g})",
                                   solution.history.front().observation_cost,
                                   last.background_cost + last.observation_cost,
                                   last.background_cost, last.observation_cost));
}

Problem read_twin_problem(const Section& root, int size, double spacing) {
  const Section twin = root.section("twin");
  Problem problem = twin_problem(
      {size, spacing, twin.positive("length_cells", 1), observations::read_twin_settings(root)});
  read_method(root, problem);
  if (twin.has("members")) problem.ensemble = read_ensemble_options(root, problem.on_sphere());
  return problem;
}

}  // namespace seiche::variational
