#include "modules/wave/method/averaging.hpp"

namespace seiche::wave {
namespace {

bool is_possible(const Material& m) {
  return m.vs >= 0 && m.density > 0 && 3 * m.vp * m.vp > 4 * m.vs * m.vs && m.vp > 0 &&
         std::isfinite(m.vp + m.density) && m.qp >= 3 && (m.qs >= 3 || m.is_fluid());
}

/// Without the samples that lie on the straight line between their neighbours.
earth::DepthModel thinned(const earth::DepthModel& model) {
  earth::DepthModel kept{{model.depths[0]}, {model.materials[0]}};
  for (std::size_t i = 1; i < model.depths.size(); ++i) {
    const std::size_t next = std::min(i + 1, model.depths.size() - 1);
    const double share =
        (model.depths[i] - kept.depths.back()) / (model.depths[next] - kept.depths.back());
    const auto straight = [&](double Material::*property) {
      const double a = kept.materials.back().*property;
      const double b = model.materials[i].*property;
      const double c = model.materials[next].*property;
      return (a == b && b == c) || (a != b && std::abs(a + share * (c - a) - b) < 1e-9 * b);
    };
    const std::array properties = {&Material::vp, &Material::vs, &Material::density, &Material::qp,
                                   &Material::qs};
    if (next > i && std::ranges::all_of(properties, straight)) continue;
    kept.depths.push_back(model.depths[i]);
    kept.materials.push_back(model.materials[i]);
  }
  return kept;
}

/// The rule that names the volume, or else the one that names none; -1 if neither exists.
int rule_for(int volume, const GroupNames& names, const std::vector<MaterialRule>& rules) {
  for (const bool named : {true, false}) {
    int found = -1;
    for (int r = 0; r < std::ssize(rules); ++r) {
      if (named ? !names_group(rules[r].volumes, volume, names) : !rules[r].volumes.empty())
        continue;
      if (found >= 0) {
        throw InputError("{}: volume {} already has a material ({}); give it only one",
                         rules[r].where, describe_groups({volume}, names), rules[found].where);
      }
      found = r;
    }
    if (found >= 0) return found;
  }
  return -1;
}

}  // namespace

void MaterialMean::add(const Material& material, double weight) {
  if (!is_possible(material)) {
    impossible_ = material;
    return;
  }
  Sums& sums = material.is_fluid() ? water_ : rock_;
  if (sums.weight == 0) sums.first = material;
  sums.uniform = sums.uniform && material == sums.first;
  sums.weight += weight;
  sums.density += weight * material.density;
  const std::array slowness = {1 / material.vp, 1 / material.slowest_speed()};
  const std::array q = {material.qp, material.is_fluid() ? material.qp : material.qs};
  for (const int wave : {0, 1}) {
    sums.slowness[wave] += weight * slowness[wave];
    sums.loss[wave] += weight * slowness[wave] / q[wave];
  }
  sums.squared_slowness += weight * slowness[1] * slowness[1];
}

void MaterialMean::add(const earth::DepthModel& model, double low, double high, double weight) {
  if (high <= low) return add(model.at(-low), weight);
  constexpr double gauss_point = 0.21132486540518713;
  auto next = std::ranges::upper_bound(model.depths, -high);
  for (double from = -high; from < -low;) {
    const double to = next == model.depths.end() ? -low : std::min(*next++, -low);
    // What is left of a jump at the piece's end is no part of it.
    const double share = (to - from) / (high - low);
    for (const double part : {gauss_point, 1 - gauss_point}) {
      if (share > 1e-4) add(model.at(from + part * (to - from)), weight * share / 2);
    }
    from = to;
  }
}

Material MaterialMean::mean() const {
  const Sums& sums = larger();
  if (sums.weight == 0) return impossible_;
  if (sums.uniform) return sums.first;
  Material mean = sums.first;
  mean.density = sums.density / sums.weight;
  mean.vp = sums.weight / sums.slowness[0];
  mean.qp = sums.slowness[0] / sums.loss[0];
  if (mean.is_fluid()) return mean;
  mean.vs = sums.weight / sums.slowness[1];
  mean.qs = sums.slowness[1] / sums.loss[1];
  return mean;
}

double MaterialMean::variance() const {
  const Sums& sums = larger();
  const double mixed = std::min(rock_.weight, water_.weight);
  if (sums.uniform && mixed == 0) return 0;
  return sums.squared_slowness * sums.weight / (sums.slowness[1] * sums.slowness[1]) - 1 +
         mixed / (mixed + sums.weight);
}

double contrast(const Material& a, const Material& b) {
  if (a == b || !is_possible(a) || !is_possible(b)) return 0;
  if (a.is_fluid() != b.is_fluid()) return 10;
  const auto ratio = [](double x, double y) { return std::max(x, y) / std::min(x, y); };
  return std::log(std::max({ratio(a.vp, b.vp), ratio(a.slowest_speed(), b.slowest_speed()),
                            ratio(a.density, b.density)}));
}

std::vector<Material> sample_rule(const Communicator& comm, const MaterialRule& rule,
                                  const std::vector<Vec3>& points, Coverage coverage) {
  if (!rule.sample) return {points.size(), rule.material};
  const bool extend = coverage == Coverage::extended && rule.extended;
  std::vector<Material> materials =
      sample_at(comm, extend ? rule.extended : rule.sample, points, rule.model);
  for_each_item_on_host(materials.size(), [&](std::size_t i) {
    if (materials[i].qp == Material::lossless) materials[i].qp = rule.material.qp;
    if (materials[i].qs == Material::lossless) materials[i].qs = rule.material.qs;
  });
  return materials;
}

std::vector<earth::DepthModel> trace_model(const Communicator& comm, const MaterialRule& rule,
                                           const std::vector<Segment>& lines, int samples) {
  constexpr int parts = 16;  // into which a step that changes too much is cut
  constexpr double largest_change = 0.02;
  constexpr double finest = 1e-7;
  constexpr std::size_t most_samples = 100'000;  // on a line, for a model that is noise
  using Sample = std::pair<double, Material>;    // by depth
  std::vector<std::vector<Sample>> traces(lines.size());
  std::vector<Vec3> points;
  std::vector<std::size_t> line_of;
  const auto ask = [&](std::size_t line, double depth) {
    points.push_back({lines[line].x, lines[line].y, -depth});
    line_of.push_back(line);
  };
  for (std::size_t l = 0; l < lines.size(); ++l) {
    for (int k = 0; k <= samples; ++k) {  // closer near the top, where models change most
      const double part = std::clamp(std::pow(1.0 * k / samples, 1.5), finest, 1 - finest);
      ask(l, part * (lines[l].high - lines[l].low) - lines[l].high);
    }
  }
  while (comm.any(!points.empty())) {
    const std::vector<Material> found = sample_rule(comm, rule, points, Coverage::extended);
    for (std::size_t i = 0; i < found.size(); ++i)
      traces[line_of[i]].emplace_back(-points[i].z, found[i]);
    points.clear();
    line_of.clear();
    for (std::size_t l = 0; l < lines.size(); ++l) {
      std::vector<Sample>& trace = traces[l];
      std::ranges::sort(trace, {}, &Sample::first);
      for (std::size_t i = 1; i < trace.size() && trace.size() < most_samples; ++i) {
        const double step = trace[i].first - trace[i - 1].first;
        if (step < finest * (lines[l].high - lines[l].low) ||
            contrast(trace[i - 1].second, trace[i].second) < largest_change) {
          continue;
        }
        for (int k = 1; k < parts; ++k) ask(l, trace[i - 1].first + step * k / parts);
      }
    }
  }
  std::vector<earth::DepthModel> models;
  for (const std::vector<Sample>& trace : traces) {
    earth::DepthModel model;
    for (const auto& [depth, material] : trace) {
      model.depths.push_back(depth);
      model.materials.push_back(material);
    }
    models.push_back(thinned(model));
  }
  return models;
}

void check_material(const MaterialRule& rule, const Material& material,
                    const std::function<std::string()>& place, ErrorTally& impossible) {
  std::string why = material.impossibility();
  if (why.empty() && (material.vp < 20 || material.density < 20))
    why = "it looks like km/s or g/cm3";
  if (why.empty()) return;
  impossible.add([&] {
    return formatted("{}: {} gets vp {:g} m/s, vs {:g} m/s and density {:g} kg/m3: {}", rule.model,
                     place(), material.vp, material.vs, material.density, why);
  });
}

std::map<int, int> rules_of_volumes(const std::set<int>& volumes, const GroupNames& names,
                                    const std::vector<MaterialRule>& rules) {
  std::map<int, int> rule_of_volume;
  for (const int volume : volumes) rule_of_volume[volume] = rule_for(volume, names, rules);
  return rule_of_volume;
}

void require_named_volumes(const std::set<int>& volumes, const GroupNames& names,
                           const std::vector<MaterialRule>& rules, const std::string& mesh) {
  for (const MaterialRule& rule : rules) {
    if (rule.volumes_may_be_absent) continue;
    if (const auto word = unknown_group(rule.volumes, volumes, names)) {
      throw InputError("{}: there is no volume '{}'; {} has {}", rule.where, *word, mesh,
                       describe_groups(volumes, names));
    }
  }
}

}  // namespace seiche::wave
