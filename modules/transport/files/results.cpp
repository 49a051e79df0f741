#include "modules/transport/files/results.hpp"

#include <algorithm>

namespace seiche::transport {
namespace {

using enum Result::Shape;

void add_budget(const Plan& plan, int t, std::vector<Result>& results) {
  const std::string& name = plan.problem.tracers[t].name;
  results.push_back({name + "_mass", "mass of " + name, "kg", total,
                     [t](Model& model, IndexRange) { return std::vector{model.masses()[t]}; }});
  for (const BudgetTerm& term : budget_terms(plan, t)) {
    results.push_back(
        {name + term.suffix, formatted("mass of {} {} since the start", name, term.words), "kg",
         total,
         [t, term](Model& model, IndexRange) { return std::vector{term.of(model.budget(), t)}; }});
  }
}

void add_maps(const Problem& problem, int t, std::vector<Result>& results) {
  const std::string& name = problem.tracers[t].name;
  results.push_back({name + "_burden", "column burden of " + name, "kg m-2", map,
                     [t](Model& model, IndexRange) { return model.sample_burden(t); }});
  if (!problem.tracers[t].is_deposited()) return;
  for (const Deposit kind : {Deposit::dry, Deposit::wet}) {
    const char* const word = kind == Deposit::dry ? "dry" : "wet";
    results.push_back(
        {formatted("{}_{}_deposition", name, word),
         formatted("{} deposition of {} since the start", word, name), "kg m-2", map,
         [t, kind](Model& model, IndexRange) { return model.sample_deposit(t, kind); }});
  }
}

std::vector<double> concentrations(int t, Model& model, IndexRange levels) {
  std::vector<double> values = model.sample_mixing_ratios(t, levels);
  std::ranges::transform(values, model.sample_density(levels), values.begin(), std::multiplies());
  return values;
}

void add_layers(const Settings& settings, std::vector<Result>& results) {
  const Problem& problem = settings.plan.problem;
  for (const int t : settings.output.layered) {
    const std::string& name = problem.tracers[t].name;
    results.push_back(
        {name, "mass mixing ratio of " + name, "kg kg-1", layers,
         [t](Model& model, IndexRange levels) { return model.sample_mixing_ratios(t, levels); }});
  }
  if (problem.concentrations) {
    results.push_back({"air_density", "density of the air", "kg m-3", layers,
                       &Model::sample_density, "", "air_density"});
  }
  for (const int t : settings.output.concentrations) {
    const std::string& name = problem.tracers[t].name;
    results.push_back({name + "_concentration", "concentration of " + name, "kg m-3", layers,
                       std::bind_front(concentrations, t)});
  }
  for (const int t : problem.averaged) {
    const std::string& name = problem.tracers[t].name;
    results.push_back(
        {name + "_mean_concentration", "mean concentration of " + name, "kg m-3", layers,
         [t](Model& model, IndexRange levels) { return model.sample_means(t, levels); }, "mean"});
    results.push_back({name + "_mean_burden", "mean column burden of " + name, "kg m-2", map,
                       [t](Model& model, IndexRange) { return model.sample_mean_burden(t); },
                       "mean"});
  }
}

void add_footprints(const Settings& settings, std::vector<Result>& results) {
  const int count = settings.plan.winds.layers.count();
  for (const Receptor& receptor : settings.plan.problem.receptors) {
    const int t = receptor.tracer;
    const std::string& name = receptor.site.name;
    const std::string meaning = formatted("concentration at {} for each kg/s emitted", name);
    results.push_back({name + "_footprint", meaning + " at the ground", "s m-3", map,
                       [t, count](Model& model, IndexRange) {
                         return model.sample_means(t, {count - 1, count});
                       },
                       "sum"});
    if (!settings.output.layer_footprints) continue;
    results.push_back(
        {name + "_layer_footprint", meaning + " in a layer", "s m-3", layers,
         [t](Model& model, IndexRange levels) { return model.sample_means(t, levels); }, "sum"});
  }
}

}  // namespace

std::vector<BudgetTerm> budget_terms(const Plan& plan, int tracer) {
  std::vector<BudgetTerm> terms{
      {"_emitted", "emitted", [](const Budget& budget, int t) { return budget.emitted[t]; }},
      {"_decayed", "decayed", [](const Budget& budget, int t) { return budget.decayed[t]; }}};
  if (plan.problem.tracers[tracer].is_deposited()) {
    terms.push_back({"_dry_deposited", "deposited dry",
                     [](const Budget& budget, int t) { return budget.dry_deposited[t]; }});
    terms.push_back({"_wet_deposited", "deposited wet",
                     [](const Budget& budget, int t) { return budget.wet_deposited[t]; }});
  }
  if (!plan.method.region.is_global()) {
    terms.push_back({"_outflow", "carried out of the region",
                     [](const Budget& budget, int t) { return budget.outflow[t]; }});
  }
  return terms;
}

std::vector<Result> results_of(const Settings& settings) {
  const Problem& problem = settings.plan.problem;
  std::vector<Result> results{
      {"ps", "surface pressure", "Pa", map,
       [](Model& model, IndexRange) { return model.sample_surface_pressure(); }, "",
       "surface_air_pressure"}};
  if (problem.is_backward()) {
    add_footprints(settings, results);
    return results;
  }
  results.push_back({"air_mass", "mass of the air", "kg", total,
                     [](Model& model, IndexRange) { return std::vector{model.masses().back()}; }});
  for (int t = 0; t < std::ssize(problem.tracers); ++t) {
    add_maps(problem, t, results);
    add_budget(settings.plan, t, results);
  }
  add_layers(settings, results);
  return results;
}

}  // namespace seiche::transport
