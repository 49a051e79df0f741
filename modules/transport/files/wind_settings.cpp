// The section [winds] of a run file.
#include <algorithm>

#include "core/base/text.hpp"
#include "core/base/unit_keys.hpp"
#include "modules/transport/files/settings.hpp"
#include "modules/transport/method/standard_atmosphere.hpp"

namespace seiche::transport {
namespace {

TestFlow read_test_flow(const Section& winds) {
  const std::vector<std::string> names(flow_names.begin(), flow_names.end());
  TestFlow flow;
  flow.kind =
      static_cast<FlowKind>(std::ranges::find(names, winds.choice("flow", names)) - names.begin());
  flow.levels =
      static_cast<int>(winds.integer("levels", {1, max_levels}, is_dcmip(flow.kind) ? 60 : 1));
  if (flow.kind == FlowKind::solid_body) flow.tilt = winds.number("tilt_degrees", 0.0) * degree;
  return flow;
}

/// The variable that the run file names, or else the one that the files seem to mean.
LonLatSeries read_component(const FieldFiles& files, const std::string& key,
                            const std::string& standard_name) {
  const Section& winds = files.section();
  Meaning meaning{standard_name, "m s-1", true};
  if (winds.has(key)) return files.read(winds.text(key), meaning);
  std::optional<LonLatSeries> found = files.find(meaning);
  meaning.aloft = false;
  if (!found) found = files.find(meaning);
  if (!found) {
    const bool spectral = files.has("vo") && files.has("d");
    winds.fail(key, formatted("cannot tell which variable of the files is the {}; they have {}; {}",
                              standard_name, files.variable_names(),
                              spectral ? "make winds of vorticity and divergence with `cdo dv2uvl`"
                                       : "name it here, or add its files"));
  }
  winds.text(key, found->name);
  return *std::move(found);
}

/// Some files have a component on a level that the other lacks.
void keep_common_levels(LonLatSeries& one, LonLatSeries& other) {
  std::vector<Hybrid> common = one.grid.levels;
  std::erase_if(common, [&](const Hybrid& level) {
    return std::ranges::count(other.grid.levels, level) == 0;
  });
  if (common.size() < 2) return;
  one.keep_levels(common);
  other.keep_levels(common);
}

/// In Pa, or as ECMWF's lnsp.
std::optional<LonLatSeries> read_surface_pressure(const FieldFiles& files) {
  const std::string key = "surface_pressure";
  const Section& winds = files.section();
  const Meaning meaning{"surface_air_pressure"};
  std::optional<LonLatSeries> found =
      winds.has(key) ? files.read(winds.text(key), meaning) : files.find(meaning);
  if (found && to_lower(winds.text(key, found->name)) != "lnsp") found->convert_to("Pa");
  return found;
}

}  // namespace

std::optional<FieldFiles> open_wind_files(const Section& root, double room) {
  const Section section = root.section("winds");
  if (section.has("flow") == section.has("files"))
    section.fail("", "give either a test `flow` or `files`");
  if (section.has("flow")) return std::nullopt;
  if (has_time(section, "accumulation")) positive_time(section, "accumulation");
  return FieldFiles(section, "files", room);
}

Winds read_winds(const Section& root, const std::optional<FieldFiles>& files, Clock& clock,
                 const Monitor& monitor) {
  const Section section = root.section("winds");
  if (!files) {
    if (root.has("start")) clock.start = read_date(root, "start", clock.calendar);
    return read_test_flow(section);
  }
  LonLatSeries eastward = read_component(*files, "u", "eastward_wind");
  LonLatSeries northward = read_component(*files, "v", "northward_wind");
  keep_common_levels(eastward, northward);
  clock.calendar = eastward.calendar.value_or(Calendar::standard);
  clock.start =
      root.has("start") ? read_date(root, "start", clock.calendar) : eastward.time(0, clock);
  GriddedWinds winds{files->cached(std::move(eastward), clock),
                     files->cached(std::move(northward), clock)};
  winds.refine_levels = root.section("grid").flag("refine_levels", true);
  winds.balance_at_ground = section.flag("balance_at_ground", true);
  if (section.kind("surface_pressure") == Section::Kind::number) {
    winds.surface_pressure = section.positive("surface_pressure");
  } else if (std::optional<LonLatSeries> pressure = read_surface_pressure(*files)) {
    winds.logarithmic_pressure = to_lower(pressure->name) == "lnsp";
    winds.surface_pressure = files->cached(*std::move(pressure), clock);
  } else if (std::ranges::any_of(winds.eastward.grid.levels,
                                 [](const Hybrid& level) { return level.b != 0; })) {
    section.fail("surface_pressure",
                 "the winds' levels follow the surface pressure, which the files seem to lack; add "
                 "its file, name its variable here, or give a constant in Pa");
  } else {
    winds.surface_pressure = section.positive("surface_pressure", sea_level_pressure);
    monitor.warn(
        formatted("{}: the files seem to have no surface pressure, so all ground is at sea level",
                  section.where()));
  }
  return winds;
}

}  // namespace seiche::transport
