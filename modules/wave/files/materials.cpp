#include <algorithm>

#include "core/base/text.hpp"
#include "modules/earth/files/models.hpp"
#include "modules/earth/files/settings.hpp"
#include "modules/wave/files/settings.hpp"

namespace seiche::wave {
namespace {

/// A property that is given as a formula, a profile or a grid of its own.
struct VaryingProperty {
  double Material::*property;
  Parameter parameter;
  std::string key;
};

/// The properties that a [[material]] gives itself, and how it derives others. Those that vary are
/// returned, and stay unknown or lossless in `given`.
std::vector<VaryingProperty> read_properties(const ParameterReader& read, const Section& section,
                                             Material& given, earth::Relations& relations) {
  std::vector<VaryingProperty> varying;
  const auto varies = [&](const char* key, const char* unit, double Material::*property) {
    if (!section.has(key) || section.kind(key) == Section::Kind::number) return false;
    varying.push_back({property, read(section, key, unit), key});
    return true;
  };
  const auto take = [&](const char* key, const char* unit, double Material::*property) {
    const bool brocher = section.kind(key) == Section::Kind::text &&
                         nearest_word(to_lower(section.text(key)), {"brocher"});
    if (brocher) section.choice(key, {"brocher"});
    const bool unknown = brocher || !section.has(key) || varies(key, unit, property);
    given.*property = unknown ? Material::unknown : section.number(key);
    return brocher;
  };
  relations.brocher_vp = take("vp", "m/s", &Material::vp);
  relations.brocher_vs = take("vs", "m/s", &Material::vs);
  relations.brocher_density = take("density", "kg/m3", &Material::density);
  if (relations.brocher_vp && relations.brocher_vs)
    section.fail("vs", "only one speed can follow from the other");
  if (section.has("vp_vs")) relations.vp_over_vs = section.positive("vp_vs");
  relations.min_vs = section.non_negative("min_vs", 0.0);

  if (section.has("qp") && section.has("qkappa"))
    section.fail("qkappa", "give qp or qkappa, not both");
  if (section.has("qs") && section.has("qmu")) section.fail("qmu", "give qs or qmu, not both");
  const char* const qs = section.has("qmu") ? "qmu" : "qs";
  if (!varies(qs, "", &Material::qs)) given.qs = section.non_negative(qs, Material::lossless);
  if (section.has("qkappa")) {
    relations.qkappa = section.positive("qkappa");
  } else if (!varies("qp", "", &Material::qp)) {
    given.qp = section.positive("qp", Material::lossless);
  }
  return varying;
}

/// What `base` gives, with the varying properties where it lacks them, and then the relations.
Sampler<Material> with_varying(const Sampler<Material>& base,
                               const std::vector<VaryingProperty>& varying,
                               const earth::Relations& relations) {
  return [=](const std::vector<Vec3>& points) {
    std::vector<Material> materials = base(points);
    std::vector<Place> places(points.size());
    for (std::size_t i = 0; i < points.size(); ++i) places[i].position = points[i];
    for (const VaryingProperty& each : varying) {
      const std::vector<double> values = each.parameter.callback(places);
      for (std::size_t i = 0; i < points.size(); ++i) {
        if (double& value = materials[i].*each.property; !std::isfinite(value)) value = values[i];
      }
    }
    for (Material& material : materials) material = earth::completed(material, material, relations);
    return materials;
  };
}

/// Without a table or a grid.
void complete_rule(const Section& section, const std::vector<VaryingProperty>& varying,
                   const earth::Relations& relations, MaterialRule& rule) {
  Material known = rule.material;
  for (const VaryingProperty& each : varying) known.*each.property = 1;
  known = earth::completed(known, known, relations);
  for (const auto& [key, value] :
       {std::pair{"vp", known.vp}, {"vs", known.vs}, {"density", known.density}}) {
    if (std::isnan(value) && !section.has(key)) section.number(key);  // to be missed
  }
  if (varying.empty()) {
    rule.material = known;
    return;
  }
  const auto uniform = [material = rule.material](const std::vector<Vec3>& points) {
    return std::vector(points.size(), material);
  };
  rule.sample = with_varying(uniform, varying, relations);
  rule.model = rule.where;
  rule.below_surface = earth::counts_from_surface(section, false);
}

/// Many models of the IRIS EMC hold vs alone. Returns what the plan should say of it.
std::string fill_from_vs(earth::MaterialFile& model) {
  if (!earth::gives_only_vs(model)) return "";
  earth::Relations& relations = model.relations;
  if (std::isnan(model.defaults.vp) && relations.vp_over_vs == 0) relations.brocher_vp = true;
  if (std::isnan(model.defaults.density)) relations.brocher_density = true;
  if (!relations.brocher_vp && !relations.brocher_density) return "";
  return formatted("{} gives only vs; Brocher's relations give {}", model.file,
                   !relations.brocher_vp       ? "density"
                   : relations.brocher_density ? "vp and density"
                                               : "vp");
}

}  // namespace

MaterialRule read_material(const Communicator& comm, const Section& section,
                           const Projection& geography) {
  MaterialRule rule{.volumes = read_groups(section, "volume"), .where = section.where()};
  const ParameterReader read{comm, geography};
  rule.anisotropy = read_anisotropy(read, section);
  if (rule.anisotropy) return rule;
  earth::Relations relations;
  const auto varying = read_properties(read, section, rule.material, relations);
  const bool is_table = section.has("table");
  rule.by_height = (is_table || !varying.empty()) && !section.has("grid") &&
                   std::ranges::all_of(varying, [&](const VaryingProperty& each) {
                     return varies_with_height_alone(section, each.key);
                   });
  if (!is_table && !section.has("grid")) {
    complete_rule(section, varying, relations, rule);
    return rule;
  }
  for (const VaryingProperty& each : varying) {
    if (!each.key.starts_with('q'))
      section.fail(each.key, "beside a table or a grid, it must be a number or \"brocher\"");
  }
  if (is_table && section.has("grid")) section.fail("grid", "give a table or a grid, not both");
  earth::MaterialFile model{.file = section.input_file(is_table ? "table" : "grid"),
                            .defaults = rule.material,
                            .extend = earth::extends_outside(section),
                            .relations = relations};
  if (!is_table) {
    model.selection = read_selection(section, {model.file});
    collectively(comm, [&] { rule.remark = fill_from_vs(model); });
  }
  rule.model = model.file;
  rule.below_surface = earth::counts_from_surface(section, false);
  // With a varying qs, qp follows from qkappa only once that is known.
  const earth::Relations late{.qkappa = relations.qkappa};
  if (!varying.empty()) model.relations.qkappa = Material::lossless;
  const auto sampler = [&]() -> Sampler<Material> {
    const auto from_file = [=](const std::vector<Vec3>& points) {
      return is_table ? earth::sample_depth_table(comm, model, points)
                      : earth::sample_material_grid(comm, model, points, geography);
    };
    return varying.empty() ? from_file : with_varying(from_file, varying, late);
  };
  rule.sample = sampler();
  model.extend = true;
  rule.extended = sampler();
  return rule;
}

}  // namespace seiche::wave
