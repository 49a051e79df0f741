#include "modules/tomography/files/commands.hpp"

#include <algorithm>

#include "core/base/text.hpp"
#include "core/layout/device.hpp"
#include "modules/tomography/files/earthquakes/job.hpp"
#include "modules/tomography/files/matrix_market.hpp"
#include "modules/tomography/files/problem.hpp"
#include "modules/tomography/files/results.hpp"
#include "modules/tomography/files/sparse_netcdf.hpp"
#include "modules/tomography/method/set_up.hpp"

namespace seiche::tomography {
namespace {

void report_solutions(const Context& context, std::span<const Solution> solutions) {
  const std::optional<std::size_t> corner = find_corner(solutions);
  context.print("      weight  iterations    |Kx - d|        |Dx|         |x|   condition");
  for (std::size_t k = 0; k < solutions.size(); ++k) {
    const Solution& s = solutions[k];
    context.print(formatted("{:>12g}{:>12}{:>12.5g}{:>12.5g}{:>12.5g}{:>12.3g}{}{}", s.weight,
                            s.report.iterations, s.misfit, s.roughness, s.norm, s.report.condition,
                            k == corner ? "  corner" : "",
                            converged(s.report.stop) ? "" : "  not converged"));
  }
  if (solutions.size() < 2) return;
  context.report("L-curve", corner ? formatted("corner at weight {:g}", solutions[*corner].weight)
                                   : "no corner among these weights");
}

void require_convergence(Context& context, std::span<const Solution> solutions) {
  const auto failed = [](const Solution& solution) { return !converged(solution.report.stop); };
  const auto first = std::ranges::find_if(solutions, failed);
  if (first == solutions.end()) return;
  const LsqrReport& report = first->report;
  const std::string which =
      solutions.size() == 1
          ? ""
          : formatted(" for {} of {} weights, first for {:g}",
                      std::ranges::count_if(solutions, failed), solutions.size(), first->weight);
  const std::string cause =
      report.stop == Stop::iteration_limit
          ? formatted(
                "the relative gradient is {:.2g} after {} iterations; raise max_iterations or "
                "tolerance, or set column_scaling",
                report.gradient_history.back(), report.iterations)
          : formatted("the condition number reached {:.2g}; add damping or raise condition_limit",
                      report.condition);
  context.report_summary();
  throw RunFailure("LSQR did not converge{}: {}. The best iterate is in {}", which, cause,
                   context.output().folder() / solution_file);
}

void report_traffic(const Context& context, std::string_view label,
                    const std::vector<RankPlan>& ranks, Traffic RankShare::*kind,
                    const std::string& remark = "") {
  double total = 0;
  Traffic most;
  for (const RankPlan& rank : ranks) {
    const Traffic traffic = rank.share.*kind;
    total += static_cast<double>(traffic.values);
    most = {std::max(most.values, traffic.values), std::max(most.neighbours, traffic.neighbours)};
  }
  context.report(label, formatted("{} in all; at most {} from a rank, with {} neighbours{}",
                                  format_bytes(total * sizeof(double)),
                                  format_bytes(static_cast<double>(most.values) * sizeof(double)),
                                  most.neighbours, remark));
}

void report_plan(const Context& context, const std::vector<RankPlan>& ranks, bool regularised) {
  std::vector<RankLoad> loads(ranks.size());
  std::ranges::transform(ranks, loads.begin(), &RankPlan::load);
  context.report_loads(loads);
  if (device_is_gpu()) {
    const double most = std::ranges::max(ranks, {}, &RankPlan::host_bytes).host_bytes;
    context.report("host memory", format_bytes(most) + " for a rank, beside the GPU's");
  }
  if (ranks.size() == 1) return;
  context.print("Sent in one iteration for each weight:");
  if (regularised) report_traffic(context, "damping halo", ranks, &RankShare::halo);
  const int stages = ReductionPlan(context.planned_ranks(), 0).stages();
  report_traffic(context, "kernel by columns", ranks, &RankShare::reduction,
                 stages > 1 ? formatted(" in each of {} stages", stages) : "");
  report_traffic(context, "if split by rows", ranks, &RankShare::by_rows);
}

}  // namespace

void run_inversion(Context& context) {
  if (is_earthquake_run(context.settings())) return run_earthquakes(context);
  const Settings settings = read_settings(context.settings());
  context.expect_outputs({solution_file});
  if (settings.survey) context.expect_outputs({model_file});
  context.enter_phase("reading");
  const Result result =
      solve(context.comm(), read_problem(context.comm(), settings), settings.options, context);
  context.enter_phase("writing");
  write_results(context, result);
  report_solutions(context, result.solutions);
  require_convergence(context, result.solutions);
}

void check_inversion(Context& context) {
  if (is_earthquake_run(context.settings())) return check_earthquakes(context);
  const Settings settings = read_settings(context.settings());
  context.finish_settings();
  context.enter_phase("reading");
  on_root(context.comm(), [&] {
    const std::vector<RankPlan> ranks = plan(read_problem(Communicator::self(), settings),
                                             settings.options, context.planned_ranks(), context);
    report_plan(context, ranks, is_regularised(settings.options));
  });
}

void convert_file(Context& context) {
  const std::filesystem::path source = context.arguments()[0];
  const std::filesystem::path target = std::filesystem::absolute(context.arguments()[1]);
  const std::string name = target.filename();
  const std::string extension = to_lower(target.extension().string());
  if (extension != ".nc" && extension != ".mtx") {
    throw InputError("{}: the name must end in .nc for NetCDF or .mtx for Matrix Market", name);
  }
  context.enter_phase("converting");
  on_root(context.comm(), [&] {
    OutputDirectory output(target.parent_path());
    output.protect(source);
    output.require_writable(name);
    require_credible_size(read_matrix_heading(Communicator::self(), source));
    const ColumnMatrix matrix = read_matrix(Communicator::self(), source, 0).local;
    const auto write = extension == ".nc" ? write_netcdf_matrix : write_market;
    write(output.stage(name), matrix);
    output.publish(name, Publication::at_once);
    context.report("matrix", formatted("{} by {}, {} non-zeros", matrix.rows(), matrix.columns(),
                                       matrix.entries()));
    context.report("written", context.arguments()[1]);
  });
}

}  // namespace seiche::tomography
