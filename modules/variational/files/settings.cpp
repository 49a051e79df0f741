#include "modules/variational/files/settings.hpp"

#include <algorithm>

#include "core/base/error.hpp"
#include "core/base/unit_keys.hpp"
#include "modules/observations/quality_settings.hpp"

namespace seiche::variational {
namespace {

constexpr int max_subdomains = 4096;

void read_balance(const Section& section, Problem& problem) {
  const auto require = [&](const char* key, Quantity::Kind quantity,
                           const char* word) -> Variable& {
    const int found = problem.find(quantity);
    if (found < 0) {
      section.fail(key,
                   formatted("it needs a variable with quantity = \"{}\" in [variables]", word));
    }
    return problem.variables[found];
  };
  const auto require_density = [&](const char* key) {
    const Variable& heat = require(key, Quantity::Kind::temperature, "temperature");
    const Variable& salt = require(key, Quantity::Kind::salinity, "salinity");
    if (heat.grid != salt.grid || heat.levels.depths() != salt.levels.depths())
      section.fail(key, "temperature and salinity must have the same points and levels");
  };
  if (section.flag("sea_level", false)) {
    require_density("sea_level");
    Variable& sea_level = require("sea_level", Quantity::Kind::sea_level, "sea_level");
    if (sea_level.levels.count > 1) section.fail("sea_level", "the sea level must have no levels");
    sea_level.balanced = true;
  }
  if (section.flag("velocities", false)) {
    require_density("velocities");
    require("velocities", Quantity::Kind::x_velocity, "x_velocity").balanced = true;
    require("velocities", Quantity::Kind::y_velocity, "y_velocity").balanced = true;
  }
  BalanceOptions& options = problem.balance;
  options.reference_depth = section.positive("reference_depth", options.reference_depth);
  if (problem.on_sphere()) return;
  options.coriolis = section.number("coriolis", options.coriolis);
  if (options.coriolis == 0) section.fail("coriolis", "geostrophy needs rotation");
}

void read_statistics(const Section& own, const Section& shared, const BackgroundFiles& background,
                     Variable& variable) {
  // Defaults that no variable needs are still known keys.
  const UnitKey shared_length = length_key(shared, "horizontal_length");
  shared.kind(shared_length.key);
  shared.kind("vertical_length");
  if (variable.eofs.empty() || own.has("sigma")) {
    variable.sigma = background.read_parameter(
        own, "sigma", variable, {.is_deviation = variable.eofs.empty(), .above_least = false});
  }
  const UnitKey own_length = length_key(own, "horizontal_length");
  const bool has_length = own.has(own_length.key);
  const UnitKey& length = has_length ? own_length : shared_length;
  variable.length =
      background.read_parameter(has_length ? own : shared, length.key, variable,
                                {.units = length.scale == 1 ? "m" : "km", .scale = length.scale});
  const Section& vertical = own.has("vertical_length") ? own : shared;
  if (!variable.eofs.empty() || variable.levels.count == 1) return;
  if (!variable.levels.unknown.empty()) throw InputError("{}", variable.levels.unknown);
  variable.vertical_length = background.read_parameter(vertical, "vertical_length", variable, {});
  if (variable.vertical_length.columns() > 1) {
    vertical.fail("vertical_length", "give a number or a profile; it cannot vary horizontally");
  }
}

void read_correlation_kind(const Section& section, Problem& problem) {
  const std::string kind =
      section.choice("kind", {"auto", "gaussian", "paths", "diffusion"}, "auto");
  if (kind == "gaussian" && is_separable(problem) && !planes_share_lengths(problem)) {
    section.fail("kind",
                 "a Gaussian takes one horizontal length for all levels and variables; choose "
                 "\"paths\"");
  }
  if (kind == "gaussian") problem.correlation = Correlation::gaussian;
  // Older run files name `diffusion` or its `steps`, which paths have replaced.
  if (kind != "paths" && kind != "diffusion" && (kind != "auto" || !section.has("steps"))) return;
  problem.correlation = Correlation::paths;
  if (section.has("steps")) section.integer("steps", {2, 20});
}

}  // namespace

void read_method(const Section& root, Problem& problem) {
  const Section solver = root.section("solver");
  SolverOptions& options = problem.solver;
  if (solver.choice("method", {"cg", "lbfgs"}, "cg") == "lbfgs") options.method = Method::lbfgs;
  options.tolerance = solver.positive("tolerance", options.tolerance);
  options.max_iterations =
      static_cast<int>(solver.integer("max_iterations", {1, 1'000'000}, options.max_iterations));
  options.outer_loops =
      static_cast<int>(solver.integer("outer_loops", {1, 100}, options.outer_loops));
  if (solver.kind("precondition") == Section::Kind::flag) {
    const bool always = solver.flag("precondition");
    options.preconditioning = always ? Preconditioning::always : Preconditioning::never;
    if (always && options.method == Method::lbfgs) {
      solver.fail("precondition", "the local solves precondition method = \"cg\" only");
    }
  } else if (solver.text("precondition", "auto") != "auto") {
    solver.fail("precondition", "give true, false or \"auto\"");
  }

  const Section section = root.section("decomposition");
  DecompositionOptions& decomposition = problem.decomposition;
  decomposition.independent =
      section.choice("method", {"global", "independent"}, "global") == "independent";
  if (decomposition.independent) {
    decomposition.overlap = section.non_negative("overlap", decomposition.overlap);
    if (decomposition.overlap > 20) section.fail("overlap", "it may be 20 lengths at most");
  }
  if (!decomposition.independent && !section.has("subdomains")) return;
  const auto counts = section.integers("subdomains", {1, max_subdomains}, 2);
  if (counts[0] > problem.width() || counts[1] > problem.height() ||
      counts[0] * counts[1] > max_subdomains) {
    section.fail("subdomains", formatted("there may be {} along x, {} along y and {} in all",
                                         problem.width(), problem.height(), max_subdomains));
  }
  decomposition.subdomains = {static_cast<int>(counts[0]), static_cast<int>(counts[1])};
}

void read_covariance(const Section& root, const BackgroundFiles& background, Problem& problem) {
  const Section correlation = root.section("correlation");
  read_balance(root.section("balance"), problem);
  if (correlation.has("eofs")) {
    read_eofs(correlation.input_file("eofs"),
              static_cast<int>(correlation.integer("modes", {1, max_planes}, max_planes)), problem);
  }
  for (Variable& variable : problem.variables) {
    if (!variable.controlled()) continue;
    read_statistics(root.section("variables").section(variable.name), correlation, background,
                    variable);
  }
  if (const UnitKey second = length_key(correlation, "second_length");
      correlation.has(second.key)) {
    problem.second_scale = {second.scale * correlation.positive(second.key),
                            correlation.positive("second_weight")};
    if (problem.second_scale.weight >= 1) correlation.fail("second_weight", "it must be below 1");
  }
  read_correlation_kind(correlation, problem);
}

observations::PipelineOptions read_observation_options(const observations::ObservationFiles& files,
                                                       const BackgroundFiles& background,
                                                       const Problem& problem) {
  const auto read = [&](const Section& section, const std::string& key, int v, bool is_error) {
    const Variable& variable = problem.variables[v];
    using Rules = observations::ParameterRules;
    return background.read_parameter(
        section, key, variable,
        is_error ? Rules{.is_deviation = true}
                 : Rules{.units = variable.quantity.units, .least = -unlimited});
  };
  return files.read_options(problem.layout(), background.time(), read);
}

}  // namespace seiche::variational
