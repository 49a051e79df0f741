#include "modules/ensemble/files/commands.hpp"

#include <algorithm>
#include <optional>

#include "core/base/earth.hpp"
#include "core/base/error.hpp"
#include "core/base/index.hpp"
#include "core/grid/grid_writer.hpp"
#include "core/grid/state_summary.hpp"
#include "modules/ensemble/files/file_store.hpp"
#include "modules/ensemble/files/localization_advice.hpp"
#include "modules/observations/obs_seq.hpp"
#include "modules/observations/report.hpp"

namespace seiche::ensemble {
namespace {

using observations::describe_counts;
using observations::observations_file;
using observations::ObservationSet;

constexpr const char* sequence_file = "obs_seq.final";

struct Problem {
  EnsembleSettings ensemble;
  Model model;
  FilterOptions options;
  InflationFiles inflation_files;
  bool members_in_sequence = true;
  ObservationSet observations;
};

/// The observations are spread over the ranks of `holders`.
Problem read_problem(Context& context, const Communicator& holders,
                     const std::vector<observations::ObservationOperator>& operators = {}) {
  context.enter_phase("reading");
  const Section root = context.settings();
  Problem problem;
  collectively(context.comm(), [&] { problem.ensemble = read_ensemble_settings(root); });
  observations::ObservationFiles files(holders, root, operators);
  problem.ensemble.state.helpful = files.helpful();
  problem.model = describe_model(context.comm(), problem.ensemble);
  collectively(context.comm(), [&] {
    problem.options = read_filter_options(root);
    read_type_options(root, files, problem.ensemble, problem.model, problem.options);
    problem.inflation_files = read_inflation_files(root);
    problem.members_in_sequence = root.section("output").flag("member_estimates", true);
    context.finish_settings();
    const Layout& layout = problem.model.layout;
    require_supported(layout, problem.options);
    for (const auto& [statistic, path] : problem.inflation_files) {
      if (!path.empty()) check_inflation_file(path, layout, problem.ensemble.open_member(0));
    }
  });
  problem.observations = files.take(problem.model.layout.geometry());
  require_localization(root, problem.model.layout, problem.observations, problem.options);
  return problem;
}

std::string describe(const Localization& localization, Geometry geometry) {
  std::string text = "none";
  if (localization.half_width < unlimited) {
    const double kilometres =
        localization.half_width * (geometry == Geometry::sphere ? earth_radius : 1) / 1000;
    text = geometry == Geometry::ring ? formatted("half-width {:g}", localization.half_width)
                                      : formatted("half-width {:g} km", kilometres);
  }
  return localization.vertical_half_width < unlimited
             ? formatted("{}; vertically {:g}", text, localization.vertical_half_width)
             : text;
}

std::string describe(const InflationOptions& inflation) {
  std::vector<std::string> parts;
  if (inflation.kind == InflationKind::fixed)
    parts.push_back(formatted("fixed, {:g} on the variance", inflation.initial));
  if (inflation.kind == InflationKind::adaptive)
    parts.push_back(formatted("adaptive, damped by {:g}", inflation.damping));
  if (inflation.relaxation > 0)
    parts.push_back(formatted("relaxation to prior spread by {:g}", inflation.relaxation));
  return parts.empty() ? "none" : join(parts, "; ");
}

void report_problem(const Context& context, const Problem& problem) {
  const Layout& layout = problem.model.layout;
  const EnsembleSettings& ensemble = problem.ensemble;
  context.report(
      "method",
      context.settings().text("method") +
          (problem.options.sampling_error_correction ? ", with sampling-error correction" : ""));
  const std::size_t files = ensemble.first.files.size();
  const std::vector<StatePaths>& statics = ensemble.static_members;
  if (ensemble.is_static()) {
    context.report("background", ensemble.name_of(0));
    context.report("static members", formatted("{}, {} to {}", layout.members,
                                               statics.front().files[0], statics.back().files[0]));
  } else {
    context.report("members", formatted("{}{}, {} to {}", layout.members,
                                        files > 1 ? formatted(" of {} files each", files) : "",
                                        ensemble.name_of(0), ensemble.name_of(layout.members - 1)));
  }
  if (const std::vector<double>& times = ensemble.times.values; times.size() > 1) {
    context.report("record", formatted("{} of {}, at {}", ensemble.first.record + 1, times.size(),
                                       ensemble.times.describe(times[ensemble.first.record])));
  }
  std::vector<std::string> remarks(layout.variables.size());
  for (int v = 0; v < layout.variable_count(); ++v) {
    if (layout.options_of(v).distribution.rank_histogram) remarks[v] += ", rank histogram";
    if (!layout.updates(v)) remarks[v] += ", left alone";
  }
  for (const auto& [label, text] : explain_state(layout, problem.model.sources, remarks))
    context.report(label, text);
  for (const auto& [name, rule] : problem.model.restart.describe()) context.report(name, rule);
  const Localization& usual = problem.options.localization;
  context.report("localization", describe(usual, layout.geometry()));
  for (const TypeOptions& type : problem.options.types) {
    const std::string own = describe(type.localization, layout.geometry());
    if (own != describe(usual, layout.geometry())) context.report("  " + type.name, own);
  }
  context.report("inflation", describe(problem.options.inflation));
  if (problem.options.posterior_inflation.kind != InflationKind::none)
    context.report("  of the posterior", describe(problem.options.posterior_inflation));
}

/// `dated` says whether the observations' times count from 1601.
void write_observation_table(Context& context, const ObservationSet& set,
                             const AnalysisResult& result, int members, bool dated) {
  ResultFile table(context, observations_file, "Observations and the ensemble's estimates of them",
                   [](const NcFile&) {});
  const observations::ObservationColumns columns(table.file(), set);
  columns.add_diagnostics(result.diagnostics, dated);
  for (const std::string stage : {"prior", "posterior"}) {
    const auto describe = [&](const NcVariable& variable) {
      variable.describe(formatted("each member's {} estimate", stage), "");
    };
    columns.add(stage + "s", NcType::float64, stage == "prior" ? result.priors : result.posteriors,
                describe, {"member", static_cast<std::size_t>(members)});
  }
  table.publish();
}

/// Under DART's names, with the estimates of all `members`, which is 0 to leave them out.
void write_observation_sequence(Context& context, const ObservationSet& set,
                                const AnalysisResult& result, std::size_t members) {
  const observations::Diagnostics& diagnostics = result.diagnostics;
  std::vector<observations::AddedColumn> copies{
      {"prior ensemble mean", diagnostics.prior.mean.data()},
      {"posterior ensemble mean", diagnostics.posterior.mean.data()},
      {"prior ensemble spread", diagnostics.prior.spread.data()},
      {"posterior ensemble spread", diagnostics.posterior.spread.data()}};
  const Communicator& comm = context.comm();
  const auto column = [](const std::vector<double>& all, std::size_t m) {
    return all.empty() ? nullptr : &all[m];
  };
  const bool has_some = comm.any(!set.list.empty());
  for (std::size_t m = 0; m < members && has_some; ++m) {
    copies.push_back(
        {formatted("prior ensemble member {:6}", m + 1), column(result.priors, m), members});
    copies.push_back({formatted("posterior ensemble member {:6}", m + 1),
                      column(result.posteriors, m), members});
  }
  std::vector<double> codes(set.list.size());
  for (std::size_t i = 0; i < codes.size(); ++i) codes[i] = dart_code(diagnostics, i);
  std::filesystem::path path;
  on_root(comm, [&] { path = context.output().stage(sequence_file); });
  write_obs_seq(path, set, copies, {{"DART quality control", codes.data()}});
  on_root(comm, [&] { context.output().publish(sequence_file); });
}

}  // namespace

void run_analysis(Context& context) { run_with_operators(context, {}); }

void run_with_operators(Context& context,
                        const std::vector<observations::ObservationOperator>& operators) {
  Problem problem = read_problem(context, context.comm(), operators);
  if (context.comm().size() > 1) survey_land(context.comm(), problem.ensemble, problem.model);
  FileStore store(context, problem.ensemble, problem.model, problem.inflation_files);
  std::vector<std::string> outputs = store.output_names();
  outputs.insert(outputs.end(), {sequence_file, observations_file});
  for (const std::string& name : outputs) {
    if (std::ranges::count(outputs, name) > 1)
      throw InputError("a member is called {}, as another output is; rename it or leave it out",
                       name);
  }
  context.expect_outputs(outputs);
  const Communicator& comm = context.comm();
  context.require_memory(
      least_memory(comm, problem.model.layout, problem.observations.list.size(), problem.options));
  on_root(comm, [&] {
    if (problem.ensemble.is_static()) return;
    require_no_stale_members(context.settings().section("ensemble"), context.output().folder(),
                             outputs);
  });
  report_problem(context, problem);

  const AnalysisResult result =
      analyse(comm, problem.model.layout, store, problem.observations, problem.options, context);
  context.enter_phase("writing");
  ObservationSet& set = problem.observations;
  set.descriptions = result.descriptions;
  for (std::size_t i = 0; i < set.list.size(); ++i) {
    set.list[i].value = result.values[i];
    set.list[i].error_variance = result.error_variances[i];
  }
  const int members = problem.model.layout.members;
  collectively(comm, [&] { store.publish(); });
  write_observation_table(context, set, result, members,
                          problem.model.dated || set.geometry == Geometry::sphere);
  write_observation_sequence(context, set, result, problem.members_in_sequence ? members : 0);

  const std::string counts = describe_counts(count_outcomes(comm, result.diagnostics.outcomes));
  context.report("observations", counts.empty() ? "none; the members are unchanged" : counts);
  for (const std::string& line : describe_fit(set, result.diagnostics)) context.print("  " + line);
  if (result.priors_confined + result.posteriors_confined > 0) {
    context.report("moved onto a bound",
                   formatted("{} prior and {} posterior values", result.priors_confined,
                             result.posteriors_confined));
  }
}

void check_analysis(Context& context) {
  Problem problem = read_problem(context, Communicator::self());
  survey_land(context.comm(), problem.ensemble, problem.model);
  const Layout& layout = problem.model.layout;
  report_problem(context, problem);
  const int ranks = context.planned_ranks();
  FilterOptions options = problem.options;
  options.memory_bytes = memory_for_state(context.comm(), options);
  const double unpacking = WholeMembers::suit(problem.ensemble, layout, options.memory_bytes)
                               ? WholeMembers::buffer_bytes(layout, ceil_div(layout.members, ranks),
                                                            options.memory_bytes)
                               : 0;
  const AnalysisPlan plan =
      plan_analysis(layout, problem.observations, options, ranks, unpacking, context);
  context.report("observations",
                 describe_counts(count_outcomes(Communicator::self(), plan.outcomes)) +
                     ", before masks and outliers are known");
  context.report_loads(plan.loads);
  if (plan.rounds > 1)
    context.report("slabs", formatted("a rank streams its part in up to {}", plan.rounds));
}

}  // namespace seiche::ensemble
