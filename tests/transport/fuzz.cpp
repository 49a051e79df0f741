#include "tests/support/fuzz.hpp"

#include <cmath>
#include <stdexcept>

#include "core/base/text.hpp"
#include "core/grid/level_formulas.hpp"
#include "modules/transport/files/emission_settings.hpp"
#include "modules/transport/files/settings.hpp"

namespace seiche::testing {
namespace {

void read_formula_terms(const std::filesystem::path& path) {
  const MappedFile file(path, 1 << 20);
  const FormulaTerms terms = parse_formula_terms(file.text(), "lev");
  std::string again;
  for (const auto& [term, variable] : terms) again += formatted("{}: {} ", term, variable);
  if (parse_formula_terms(again, "lev") != terms) {
    throw std::logic_error("the terms do not come back");
  }
}

/// Leaves out run files that name files, whose wildcards could lead anywhere.
void read_tracers_and_emissions(const std::filesystem::path& path) {
  const RunFile run_file = RunFile::read(path);
  for (const Section& tracer : run_file.root().sections("tracer")) {
    if (tracer.kind("initial") == Section::Kind::section) return;
  }
  for (const Section& emission : run_file.root().sections("emission")) {
    if (emission.has("file") || emission.has("table")) return;
  }
  transport::Problem problem;
  problem.tracers = transport::read_tracers(run_file.root(), problem.clock);
  for (const transport::Tracer& tracer : problem.tracers) {
    if (!std::isfinite(tracer.decay_rate)) throw std::logic_error("a decay rate is not finite");
  }
  for (const transport::Emission& emission : transport::read_emissions(run_file.root(), problem)) {
    if (!(0 < emission.top && emission.top <= emission.bottom && emission.start < emission.end)) {
      throw std::logic_error("an emission has no place or no time");
    }
  }
}

void read_table_of_sources(const std::filesystem::path& path) {
  const transport::Problem problem{.tracers = {{.name = "so2"}}};
  for (const transport::Emission& emission :
       transport::read_source_table(path, {}, problem, Monitor::silent())) {
    if (!(emission.rate > 0 && emission.top <= emission.bottom && emission.start < emission.end))
      throw std::logic_error("a source has no rate, no place or no time");
  }
}

void read_level_table(const std::filesystem::path& path) { transport::read_interfaces(path); }

/// Each field that is found must be a message of its own.
void split_grib_file(const std::filesystem::path& path) {
  const MappedFile file(path, 1 << 20);
  for (const transport::GribMessage& message : transport::split_grib(file.bytes(), "winds")) {
    std::string buffer;
    if (transport::split_grib(message.bytes(buffer), "field").size() != 1)
      throw std::logic_error("a field is not one message");
  }
}

/// A message of GRIB 1, and one of GRIB 2 with two fields. Their sections are empty.
std::string grib_seed() {
  using namespace std::string_literals;
  std::string seed = "GRIB\0\0\x14\x01........7777GRIB\0\0\0\x02\0\0\0\0\0\0\0\x46"s;
  for (const char section : "\1\3\4\5\6\7\4\5\6\7"s) seed += "\0\0\0\5"s + section;
  return seed + "7777";
}

void read_station_list(const std::filesystem::path& path) {
  const RunFile run_file("stations.file = '" + path.filename().string() + "'",
                         path.parent_path() / "run.toml");
  transport::Problem problem;
  transport::read_stations(run_file.root(), problem);
  for (const transport::Station& station : problem.stations) {
    if (!(std::abs(station.place.latitude) <= 90 && station.height >= 0))
      throw std::logic_error("a station has no place");
  }
}

}  // namespace

std::vector<FuzzedParser> fuzzed_parsers() {
  return {
      {"formula_terms.txt",
       {"ap: hyam b: hybm ps: aps", "A:hyam  B:hybm P0: P0 PS: PS", "sigma: lev ps: ps ptop: top"},
       read_formula_terms},
      {"sources.csv",
       {seed_from("examples/transport/volcano/sources.csv"),
        "lon;lat;mass (t);date;time;duration_hours;height (m "
        "agl)\n1;2;3,5;2010-04-14;06:00;2;10\n"},
       read_table_of_sources},
      {"levels.csv", {"n,a [Pa],b\n0,0,0\n1,12000,0.3\n2,0,1\n"}, read_level_table},
      {"winds.grib", {grib_seed()}, split_grib_file},
      {"stations.csv", {seed_from("examples/transport/volcano/stations.csv")}, read_station_list},
      {"run.toml",
       {seed_from("examples/transport/volcano/run.toml"),
        seed_from("examples/transport/dcmip.toml")},
       read_tracers_and_emissions}};
}

}  // namespace seiche::testing
