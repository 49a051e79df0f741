#include "core/base/text.hpp"
#include "modules/earth/files/models.hpp"
#include "modules/earth/files/settings.hpp"
#include "modules/wave/files/settings.hpp"

namespace seiche::wave {
namespace {

/// The properties that a [[material]] gives as numbers, and how it derives others.
void read_properties(const Section& section, Material& given, earth::Relations& relations) {
  const auto read = [&](const char* key, bool& brocher) {
    brocher = section.kind(key) == Section::Kind::text && !parse_number(section.text(key));
    if (brocher) section.choice(key, {"brocher"});
    return brocher || !section.has(key) ? Material::unknown : section.number(key);
  };
  given.vp = read("vp", relations.brocher_vp);
  given.vs = read("vs", relations.brocher_vs);
  given.density = read("density", relations.brocher_density);
  if (relations.brocher_vp && relations.brocher_vs)
    section.fail("vs", "only one speed can follow from the other");
  if (section.has("vp_vs")) relations.vp_over_vs = section.positive("vp_vs");
  relations.min_vs = section.non_negative("min_vs", 0.0);

  if (section.has("qp") && section.has("qkappa"))
    section.fail("qkappa", "give qp or qkappa, not both");
  if (section.has("qs") && section.has("qmu")) section.fail("qmu", "give qs or qmu, not both");
  given.qs = section.non_negative(section.has("qmu") ? "qmu" : "qs", Material::lossless);
  if (section.has("qkappa")) {
    relations.qkappa = section.positive("qkappa");
  } else {
    given.qp = section.positive("qp", Material::lossless);
  }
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
  earth::Relations relations;
  read_properties(section, rule.material, relations);
  const bool is_table = section.has("table");
  if (!is_table && !section.has("grid")) {
    Material& material = rule.material;
    material = earth::completed(material, material, relations);
    for (const auto& [key, value] :
         {std::pair{"vp", material.vp}, {"vs", material.vs}, {"density", material.density}}) {
      if (std::isnan(value) && !section.has(key)) section.number(key);  // to be missed
    }
    return rule;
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
  rule.by_height = is_table;
  const auto sampler = [&]() -> Sampler<Material> {
    return [=](const std::vector<Vec3>& points) {
      return is_table ? earth::sample_depth_table(comm, model, points)
                      : earth::sample_material_grid(comm, model, points, geography);
    };
  };
  rule.sample = sampler();
  model.extend = true;
  rule.extended = sampler();
  return rule;
}

}  // namespace seiche::wave
