// [[fault]] and [plasticity].
#include <algorithm>
#include <cmath>

#include "core/base/unit_keys.hpp"
#include "modules/wave/files/parameters/derived.hpp"
#include "modules/wave/files/settings.hpp"

namespace seiche::wave {
namespace {

/// In the order of Friction.
const std::vector<std::string> friction_names = {"slip_weakening",   "delayed_weakening",
                                                 "ageing",           "slip_law",
                                                 "strong_weakening", "imposed_slip"};

/// A bit for each Friction.
using Laws = unsigned;
constexpr Laws only(Friction law) { return 1U << static_cast<unsigned>(law); }
constexpr Laws weakening_laws = only(Friction::slip_weakening) | only(Friction::delayed_weakening);
constexpr Laws state_laws =
    only(Friction::ageing) | only(Friction::slip_law) | only(Friction::strong_weakening);

/// Whether the fault's law takes the key; refuses one that it does not take.
bool takes(const Section& section, Friction law, const char* key, Laws laws) {
  if ((laws & only(law)) != 0) return true;
  const std::vector<std::string> keys = section.keys();
  if (std::ranges::find(keys, key) == keys.end()) return false;
  std::vector<std::string> others;
  for (std::size_t i = 0; i < friction_names.size(); ++i) {
    if ((laws >> i & 1) != 0) others.push_back(friction_names[i]);
  }
  section.fail(key, formatted("friction = \"{}\" has no such parameter; it belongs to {}",
                              friction_names[static_cast<int>(law)], join(others)));
}

void read_friction(const ParameterReader& read, const Section& section, Fault& fault) {
  struct Key {
    const char* name;
    Parameter Fault::*member;
    const char* unit;
    Laws laws;
  };
  constexpr Laws strong = only(Friction::strong_weakening);
  constexpr Laws imposed = only(Friction::imposed_slip);
  constexpr Laws delayed = only(Friction::delayed_weakening);
  for (const Key& key : std::initializer_list<Key>{
           {"static_friction", &Fault::static_friction, "", weakening_laws},
           {"dynamic_friction", &Fault::dynamic_friction, "", weakening_laws},
           {"forced_time", &Fault::forced_time, "s", weakening_laws},
           {"a", &Fault::a, "", state_laws},
           {"b", &Fault::b, "", state_laws},
           {"reference_friction", &Fault::reference_friction, "", state_laws},
           {"reference_rate", &Fault::reference_rate, "m/s", state_laws},
           {"initial_rate", &Fault::initial_rate, "m/s", state_laws},
           {"weakened_friction", &Fault::weakened_friction, "", strong},
           {"weakening_rate", &Fault::weakening_rate, "m/s", strong},
           {"slip_distance", &Fault::slip_distance, "m", weakening_laws | state_laws},
           {"cohesion", &Fault::cohesion, "Pa", weakening_laws | state_laws},
           {"strike_slip", &Fault::strike_slip, "m", imposed},
           {"dip_slip", &Fault::dip_slip, "m", imposed},
           {"onset", &Fault::onset, "s", imposed},
           {"rise_time", &Fault::rise_time, "s", imposed}}) {
    if (takes(section, fault.friction, key.name, key.laws))
      fault.*key.member = read(section, key.name, key.unit, fault.*key.member);
  }
  if (takes(section, fault.friction, "smoothing_time", imposed) && section.has("smoothing_time"))
    fault.smoothing_time = read(section, "smoothing_time", "s");
  if (takes(section, fault.friction, "forced_duration", weakening_laws))
    fault.forced_duration = section.non_negative("forced_duration", fault.forced_duration);
  if (takes(section, fault.friction, "delay_rate", delayed))
    fault.delay_rate = section.non_negative("delay_rate", fault.delay_rate);
  if (takes(section, fault.friction, "delay_distance", delayed))
    fault.delay_distance = section.positive("delay_distance", fault.delay_distance);
  if (fault.friction == Friction::imposed_slip && !section.has("strike_slip") &&
      !section.has("dip_slip"))
    section.fail("strike_slip", "imposed slip needs strike_slip, dip_slip or both");
}

TensorParameter read_stress(const ParameterReader& read, const Section& section) {
  TensorParameter tensor;
  for (int c = 0; c < 6; ++c) {
    std::string key = earth::tensor_components[c];
    if (const std::string mirrored{key[1], key[0]}; mirrored != key && section.has(mirrored)) {
      if (section.has(key))
        section.fail(mirrored, formatted("it is the same as {}; drop one", key));
      key = mirrored;
    }
    tensor[c] = read(section, key, "Pa", 0);
  }
  return tensor;
}

FaultLoad read_load(const ParameterReader& read, const Section& section) {
  return {read_stress(read, section), read(section, "normal", "Pa", 0),
          read(section, "strike", "Pa", 0), read(section, "dip", "Pa", 0)};
}

HangingWall read_hanging_wall(const Section& fault) {
  const bool listed = fault.kind("hanging_wall") != Section::Kind::section;
  const Section section = listed ? fault : fault.section("hanging_wall");
  const bool is_point = !listed && section.has("point");
  const char* const key = listed ? "hanging_wall" : is_point ? "point" : "direction";
  const std::vector<double> values = section.numbers(key, 3);
  const Vec3 vector{values[0], values[1], values[2]};
  if (!std::isfinite(norm(vector)) || (!is_point && norm(vector) == 0))
    section.fail(key, "expected a direction [x, y, z], or { point = [x, y, z] }");
  return {vector, is_point};
}

}  // namespace

Fault read_fault(const ParameterReader& read, const Section& section) {
  Fault fault{.surfaces = read_groups(section, "surface"), .where = section.where()};
  const auto law = std::ranges::find(friction_names, section.choice("friction", friction_names));
  fault.friction = static_cast<Friction>(law - friction_names.begin());
  read_friction(read, section, fault);
  if (fault.friction != Friction::imposed_slip && !section.has("prestress")) {
    section.fail("prestress",
                 "this key is required; give a tensor, as in { yy = -120e6, xy = 70e6 }, or "
                 "tractions, as in { normal = -120e6, strike = 70e6 }");
  }
  fault.prestress = read_load(read, section.section("prestress"));
  if (takes(section, fault.friction, "nucleation", weakening_laws | state_laws)) {
    const bool single = section.kind("nucleation") == Section::Kind::section;
    for (const Section& load :
         single ? std::vector{section.section("nucleation")} : section.sections("nucleation")) {
      fault.nucleation.push_back({read_load(read, load), non_negative_time(load, "start", 0.0),
                                  non_negative_time(load, "duration")});
    }
  }
  if (section.has("hanging_wall")) fault.hanging_wall = read_hanging_wall(section);
  return fault;
}

void read_plane(const Section& section, Fault& fault, Problem& problem) {
  Box* const box = std::get_if<Box>(&problem.mesh);
  if (box == nullptr)
    section.fail("plane", "it needs [mesh.box]; a mesh file has its faults tagged");
  if (box->fault) section.fail("plane", "the box takes one plane; give several faults a mesh file");
  const Section given = section.section("plane");
  const auto length = [&](const std::string& name) {
    const UnitKey key = length_key(given, name);
    return key.scale * given.positive(key.key);
  };
  PlaneFault plane{given.number("strike"), given.number("dip"), length("length"), length("width")};
  plane.spacing = length("spacing");
  plane.where = given.where();
  if (given.has("top") == given.has("centre"))
    given.fail("top", "give either top = [x, y, z], the middle of its top edge, or its centre");
  const std::vector<double> at = given.numbers(given.has("top") ? "top" : "centre", 3);
  const earth::FaultAxes axes(plane.strike, plane.dip, 0, {});
  plane.top = Vec3{at[0], at[1], at[2]} + (given.has("top") ? 0 : plane.width / 2) * axes.across;
  box->fault = plane;
  if (!fault.hanging_wall) fault.hanging_wall = {axes.normal};
}

Plasticity read_plasticity(const ParameterReader& read, const Section& section) {
  Plasticity plasticity{.cohesion = read(section, "cohesion", "Pa")};
  if (section.has("friction") == section.has("friction_angle"))
    section.fail("friction", "give either friction, or friction_angle in degrees");
  if (section.has("friction")) {
    plasticity.friction = read(section, "friction", "");
  } else {
    // Negative where the angle makes no sense, so that the solver names the place.
    plasticity.friction = changed(read(section, "friction_angle", "degree"), [](double degrees) {
      return degrees >= 0 && degrees < 90 ? std::tan(degrees * pi / 180) : -1;
    });
    if (plasticity.friction.constant < 0)
      section.fail("friction_angle", "expected degrees from 0 to below 90");
  }
  plasticity.prestress = read_stress(read, section.section("prestress"));
  plasticity.relaxation_time =
      non_negative_time(section, "relaxation_time", plasticity.relaxation_time);
  return plasticity;
}

}  // namespace seiche::wave
