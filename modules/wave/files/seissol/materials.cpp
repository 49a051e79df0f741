// &Equations: the material model, attenuation and plasticity.
#include <algorithm>
#include <cmath>

#include "modules/wave/files/parameters/derived.hpp"
#include "modules/wave/files/seissol/setup.hpp"

namespace seiche::wave::seissol {
namespace {

/// From values of rho, lambda and perhaps mu, Qp and Qs.
Material material_of(const double* values, std::size_t count) {
  const double mu = count > 2 ? values[2] : 0;
  Material material{std::sqrt((values[1] + 2 * mu) / values[0]), std::sqrt(mu / values[0]),
                    values[0]};
  if (count > 3) std::tie(material.qp, material.qs) = std::pair{values[3], values[4]};
  return material;
}

/// A sampler is not told a point's volume, so each that the model singles out gets its own rule.
void add_isotropic_rules(const Communicator& comm, const Model& model, const Names& names,
                         Problem& problem) {
  MaterialRule rule{.where = model.path(), .model = model.path()};
  std::vector<double> constants;
  for (const std::string& name : names) {
    if (const std::optional<double> value = model.constant(name)) constants.push_back(*value);
  }
  if (constants.size() == names.size()) {
    rule.material = material_of(constants.data(), names.size());
    return problem.materials.push_back(rule);
  }
  const auto add = [&](int group) {
    rule.sample = [=](const std::vector<Vec3>& points) {
      std::vector<Place> places(points.size());
      for (std::size_t i = 0; i < points.size(); ++i) places[i] = {points[i], group};
      std::vector<double> rows;
      collectively(comm, [&] { rows = model.evaluate(places, names); });
      std::vector<Material> materials(points.size());
      for (std::size_t i = 0; i < points.size(); ++i)
        materials[i] = material_of(&rows[i * names.size()], names.size());
      return materials;
    };
    problem.materials.push_back(rule);
  };
  int other = 0;
  while (model.notes().groups.contains(other)) --other;
  add(other);
  rule.volumes_may_be_absent = true;
  for (const int group : model.notes().groups) {
    rule.volumes = {std::to_string(group)};
    add(group);
  }
}

void add_anisotropic_rule(const Communicator& comm, const Model& model, Problem& problem) {
  Names names = stiffness_names();
  names.emplace_back("rho");
  model.require(names, "anisotropy");
  const auto parameters = model.parameters(comm, names);
  Anisotropy anisotropy{.density = parameters.at("rho")};
  for (std::size_t n = 0; n < anisotropy.stiffness.size(); ++n)
    anisotropy.stiffness[n] = parameters.at(names[n]);
  problem.materials.push_back(
      {.where = model.path(), .model = model.path(), .anisotropy = anisotropy});
}

/// SeisSol attenuates if it was compiled to, and then needs both the band and the quality factors.
void read_attenuation(Namelists& lists, const Model& model, Settings& settings) {
  const bool has_band = lists.number("Equations.FreqCentral", 0.0) > 0;
  const bool has_q = model.gives("Qp") || model.gives("Qs");
  if (has_band && has_q) {
    model.require({"Qp", "Qs", "mu"}, "attenuation");
    const double centre = lists.positive("Equations.FreqCentral");
    const double reach = std::sqrt(lists.positive("Equations.FreqRatio"));
    settings.problem.attenuation = {centre, {centre / reach, centre * reach}};
  } else if (has_band || has_q) {
    settings.remarks.emplace_back("attenuation", has_q ? "none, since FreqCentral is not given"
                                                       : "none, since the model has no Qp and Qs");
  }
}

Plasticity read_yielding(const Communicator& comm, Namelists& lists, const Model& model) {
  Names names = tensor_names("s_");
  names.insert(names.end(), {"plastCo", "bulkFriction"});
  model.require(names, "plasticity");
  const auto parameters = model.parameters(comm, names);
  Plasticity plasticity{.cohesion = parameters.at("plastCo"),
                        .friction = parameters.at("bulkFriction"),
                        .relaxation_time = std::max(lists.number("Equations.Tv", 0.1), 0.0)};
  for (int c = 0; c < 6; ++c) plasticity.prestress[c] = parameters.at(names[c]);
  const std::vector<double> elastic = lists.numbers("Equations.PlasticityDisabledGroups");
  if (elastic.empty()) return plasticity;
  plasticity.cohesion = combined(plasticity.cohesion, 0,
                                 [elastic](double cohesion, double /*none*/, const Place& place) {
                                   return std::ranges::count(elastic, place.group) > 0
                                              ? std::numeric_limits<double>::infinity()
                                              : cohesion;
                                 });
  return plasticity;
}

}  // namespace

Names stiffness_names() {
  Names names;
  for (int i = 1; i <= 6; ++i) {
    for (int j = i; j <= 6; ++j) names.push_back(formatted("c{}{}", i, j));
  }
  return names;
}

Names tensor_names(const std::string& prefix) {
  Names names;
  for (const char* component : earth::tensor_components) names.push_back(prefix + component);
  return names;
}

Model read_materials(const Communicator& comm, Namelists& lists, Settings& settings) {
  Problem& problem = settings.problem;
  Model model = read_model(lists, "Equations.MaterialFileName", settings);
  if (model.gives("porosity"))
    throw InputError("{}: the model has a porosity, but Seiche has no poroelasticity",
                     model.path());
  read_attenuation(lists, model, settings);
  if (model.gives("c11")) {
    add_anisotropic_rule(comm, model, problem);
  } else {
    Names names = {"rho", "lambda"};
    // Without a rigidity it is a model for SeisSol's acoustic build, which has no faults.
    if (model.gives("mu") || lists.integer("DynamicRupture.FL", 0) != 0) names.emplace_back("mu");
    if (problem.attenuation) names.insert(names.end(), {"Qp", "Qs"});
    model.require(names, "a material");
    add_isotropic_rules(comm, model, names, problem);
  }
  if (lists.flag("Equations.Plasticity", false)) {
    const std::string own = "Equations.PlasticityFileName";
    problem.plasticity =
        read_yielding(comm, lists, lists.has(own) ? read_model(lists, own, settings) : model);
  }
  return model;
}

}  // namespace seiche::wave::seissol
