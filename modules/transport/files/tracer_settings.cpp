// The [[tracer]] tables of a run file.
#include <algorithm>
#include <cmath>
#include <set>

#include "core/base/text.hpp"
#include "core/base/unit_keys.hpp"
#include "core/grid/quantity.hpp"
#include "modules/transport/files/settings.hpp"

namespace seiche::transport {
namespace {

constexpr double air_molar_mass = 28.9644;  // g/mol
constexpr std::size_t longest_name = 200;

/// What turns the file's values into kg/kg.
double to_mass_ratio(const LonLatSeries& series, const Section& tracer) {
  const std::string units = to_lower(series.units);
  const bool in_parts = units.starts_with("pp");  // per million, billion or trillion
  const Quantity ratio{.kind = Quantity::Kind::mixing_ratio, .units = "1"};
  const auto plain =
      units.empty() ? std::nullopt : ratio.conversion_from(in_parts ? units : series.units);
  if (plain && (in_parts || series.standard_name.starts_with("mole_fraction") ||
                units.find("mol") != std::string::npos)) {
    if (!tracer.has("molar_mass_grams")) {
      tracer.fail("",
                  formatted("{} is a mole fraction, in '{}'; give the tracer's molar_mass_grams",
                            series.where(), series.units));
    }
    return plain->scale * tracer.positive("molar_mass_grams") / air_molar_mass;
  }
  if (plain && (units == "1" || units.find('g') != std::string::npos)) return plain->scale;
  throw InputError(
      "{}: its units '{}' are no mixing ratio, such as kg/kg, mol/mol or ppb; correct them",
      series.where(), series.units);
}

void read_initial_field(const Section& section, const Clock& clock, Tracer& tracer) {
  const Section initial = section.section("initial");
  const std::string variable = initial.has("variable") ? initial.text("variable") : tracer.name;
  LonLatSeries series = FieldFiles(initial, "file").read(variable, {.aloft = true});
  tracer.field_scale = to_mass_ratio(series, section);
  tracer.initial = to_field(std::move(series), clock);
}

Tracer read_tracer(const Section& section, const std::string& name, const Clock& clock) {
  Tracer tracer{.name = name};
  if (has_time(section, "half_life")) {
    if (has_time(section, "lifetime")) section.fail("", "give either a half_life or a lifetime");
    tracer.decay_rate = std::numbers::ln2 / positive_time(section, "half_life");
  } else if (has_time(section, "lifetime")) {
    tracer.decay_rate = 1 / positive_time(section, "lifetime");
  }
  if (!std::isfinite(tracer.decay_rate)) section.fail("", "it decays too fast to compute");
  if (section.has("molar_mass_grams")) section.positive("molar_mass_grams");
  read_removal(section, tracer);

  if (section.kind("initial") == Section::Kind::section) {
    read_initial_field(section, clock, tracer);
  } else if (section.kind("initial") == Section::Kind::text) {
    tracer.initial = shape_named(section.choice("initial", shape_names()));
  } else {
    tracer.initial = section.number("initial", 0.0);
  }
  return tracer;
}

}  // namespace

void require_variable_name(const std::string& name, const Section& section) {
  const auto allowed = [](unsigned char c) {
    return std::isalnum(c) != 0 || c == '_' || c == '-' || c == '.';
  };
  if (name.empty() || name.size() > longest_name ||
      std::isalnum(static_cast<unsigned char>(name[0])) == 0 ||
      !std::ranges::all_of(name, allowed)) {
    section.fail("name",
                 formatted("'{}' cannot name a NetCDF variable; use letters, digits and _", name));
  }
}

std::vector<Tracer> read_tracers(const Section& root, const Clock& clock) {
  std::vector<Tracer> tracers;
  std::set<std::string> variables{"time", "lev",        "lev_bounds", "lat",     "lat_bounds",
                                  "lon",  "lon_bounds", "bounds",     "ap",      "ap_bounds",
                                  "b",    "b_bounds",   "ps",         "air_mass"};
  for (const Section& section : root.sections("tracer")) {
    for (const std::string& name : section.texts("name")) {
      require_variable_name(name, section);
      for (const char* suffix : {"", "_burden", "_mass", "_emitted", "_decayed"}) {
        if (variables.insert(name + suffix).second) continue;
        section.fail(
            "name", formatted("the output already has a variable '{}{}'; choose another name", name,
                              suffix));
      }
      if (tracers.size() == max_tracers)
        section.fail("name", formatted("at most {} tracers are allowed", max_tracers));
      tracers.push_back(read_tracer(section, name, clock));
    }
  }
  if (tracers.empty()) root.fail("tracer", "there are none; add a [[tracer]] table with a name");
  return tracers;
}

int find_tracer(const std::vector<Tracer>& tracers, const std::string& name, const Section& section,
                const std::string& key) {
  const auto found = std::ranges::find(tracers, name, &Tracer::name);
  if (found != tracers.end()) return static_cast<int>(found - tracers.begin());
  std::vector<std::string> names(tracers.size());
  std::ranges::transform(tracers, names.begin(), &Tracer::name);
  section.fail(key, formatted("there is no tracer '{}'; the run has {}", name, join(names)));
}

}  // namespace seiche::transport
