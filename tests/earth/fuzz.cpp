#include "tests/support/fuzz.hpp"

#include <algorithm>
#include <stdexcept>

#include "modules/earth/files/bulletins.hpp"
#include "modules/earth/files/models.hpp"
#include "modules/earth/files/settings.hpp"
#include "modules/earth/files/stations.hpp"
#include "modules/earth/files/tables.hpp"
#include "tests/earth/texts.hpp"

namespace seiche::testing {
namespace {

using namespace earth;
namespace fs = std::filesystem;

void require(bool holds, const char* fault) {
  if (!holds) throw std::logic_error(fault);
}

const Projection& alps() {
  static const Projection geography =
      read_geography(RunFile("origin = { longitude = 7.4, latitude = 46.2 }", "run.toml").root());
  return geography;
}

/// A run file beside `path`, in which FILE stands for its name.
Section settings_for(const fs::path& path, std::string text) {
  text.replace(text.find("FILE"), 4, path.filename().string());
  return RunFile(text, path.parent_path() / "run.toml").root();
}

void check_sources(const Section& root) {
  const Sources sources = read_sources(root, alps());
  for (const PointSource& source : sources.points) {
    const Pulses& pulses = sources.pulses;
    require(std::isfinite(norm(source.position) + scalar_moment(source.tensor)),
            "a source is not finite");
    require(std::isfinite(pulses.area(source.pulse)), "a pulse has no finite area");
    require(pulses.onset(source.pulse) <= pulses.end(source.pulse),
            "a pulse ends before it begins");
  }
  if (sources.event && sources.event->time) sources.event->time_text();
}

void read_source_file(const fs::path& path) {
  check_sources(settings_for(path, "source.file = 'FILE'"));
}

void read_moment_rate(const fs::path& path) {
  check_sources(settings_for(path,
                             "[source]\nposition = [0, 0, 0]\nmoment_tensor.xy = 1\n"
                             "moment_rate = { kind = 'sampled', file = 'FILE' }"));
}

void check_stations(const fs::path& path) {
  Region region{alps()};
  for (const Station& station : read_stations(path, {}, region)) {
    require(std::isfinite(station.x) && std::isfinite(station.y) && std::isfinite(station.height) &&
                std::isfinite(station.burial),
            "a station is nowhere");
  }
}

void check_depth_model(const fs::path& path) {
  const DepthModel model = read_depth_model(path, {});
  require(std::ranges::is_sorted(model.depths), "the depths decrease");
  const Material material = model.at(1e4);
  require(material.vp > 0 || material.vs >= 0, "there is no speed");
}

void check_terrain(const fs::path& path) {
  const auto heights = sample_topography(Communicator::self(), {.file = path, .extend = true},
                                         {{10, 20, 0}}, alps());
  require(std::isfinite(heights.at(0)), "a height is not finite");
}

void check_bulletin(const BulletinFiles& files) {
  const Bulletin bulletin = read_bulletin(Communicator::self(), files);
  for (const PhaseTime& time : bulletin.times) {
    require(time.event < std::ssize(bulletin.events) && time.station >= 0 &&
                time.station < std::ssize(bulletin.stations),
            "a pick names what is not there");
    require(std::isfinite(time.time) && time.uncertainty > 0, "a pick has no time");
  }
}

}  // namespace

std::vector<FuzzedParser> fuzzed_parsers() {
  const std::string event = seed_from("examples/wave/regional/CMTSOLUTION");
  const std::string located =
      "NLLOC \"a\" \"LOCATED\"\nGEOGRAPHIC OT 2004 9 28 17 15 24 Lat 35 Long -120 Depth "
      "8\nPHASE\n"
      "PMM ? Z ? S ? 20040928 1715 28 GAU 0.1 -1 -1 -1 > 4\nEND_PHASE\nEND_NLLOC\n";
  const std::string quakeml_pick =
      "<?xml version='1.0'?><quakeml><eventParameters><event publicID='a/1'><pick><time><value>"
      "2004-09-28T17:15:26Z</value></time><waveformID stationCode='PMM'/><phaseHint>P</phaseHint>"
      "</pick></event></eventParameters></quakeml>";
  return {
      {"CMTSOLUTION", {event, "# two\n" + event + event}, read_source_file},
      {"FORCESOLUTION", {texts::forcesolution(1), texts::forcesolution(2)}, read_source_file},
      {"events.ndk", {texts::ndk}, read_source_file},
      {"events.quakeml", {texts::quakeml()}, read_source_file},
      {"fault.param", {texts::param}, read_source_file},
      {"fault.fsp",
       {texts::fsp("center", "TRUP RISE SF_MOMENT", "2 4 1e17"), texts::fsp("top-center", "", "")},
       read_source_file},
      {"picks",
       {"# 2004 9 28 17 15 24.25 35.8 -120.4 8.1 6 0 0 0 7\nPMM 2.5 1 P\nPST 4.1 -0.5 S\n",
        "PUBLIC_ID a\nPMM ? Z ? P U 20040928 1715 26.75 GAU 0.02 -1 -1 -1 1\n\n", located,
        quakeml_pick, "event,station,phase,arrival_time,weight\n1,PMM,P,2004-09-28T17:15:26,1\n"},
       [](const fs::path& path) { check_bulletin({.picks = {path}}); }},
      {"events",
       {"20040928 17152425 35.8 -120.4 8.1 6 0 0 0 7\n",
        "id,lon,lat,depth_km,time,fixed\n7,-120.4,35.8,8,2004-09-28 17:15:24,yes\n"},
       [](const fs::path& path) { check_bulletin({.events = path}); }},
      {"dt.cc",
       {"# 1 2 0.01\nPMM 0.12 0.9 P\n# 1 3\nPST 2.5 2.4 1 S\n"},
       [](const fs::path& path) { check_bulletin({.differential_times = {path}}); }},
      {"inventory", {texts::fdsn_channels, texts::stationxml()}, check_stations},
      {"model.nd", {texts::named_discontinuities}, check_depth_model},
      {"terrain.xyz",
       {"2 2\n7.3 46.1 5\n7.5 46.1 6\n7.3 46.3 7\n7.5 46.3 8\n",
        "x,y,z\n0,0,1\n50,0,2\n0,90,3\n50,90,4\n"},
       check_terrain},
      {"fault.srf",
       {"1.0\nPLANE 1\n7.4 46.2 1 1 2 2\n30 50 1 0 1\nPOINTS 1\n7.4 46.2 2 30 50 1e9 0.1 0.1\n"
        "110 20 3 0 0 1 1\n40 100 60\n10\n",
        "2.0\n# a\nPOINTS 2\n7.4 46.2 2 30 50 1e9 0.1 0.1 3e5 2.5\n110 20 2 1 2 0 0\n0 4\n1 0\n"
        "7.5 46.2 3 30 50 1e9 0.3 0.1 -1 -1\n110 0 0 0 0 0 0\n"},
       read_source_file},
      {"rate.csv", {"time (s);rate\n0;0\n0,1;2\n0,25;0\n", "-1 1\n2 3e4\n"}, read_moment_rate},
      {"STATIONS",
       {seed_from("examples/wave/regional/STATIONS"),
        seed_from("examples/wave/layered/receivers.csv"),
        "#Network|Station|Latitude (deg)|Longitude|Depth\nXX|A|46.1|7.3|20\n", "1 2 3\n"},
       check_stations},
      {"model.txt",
       {seed_from("examples/wave/regional/crust.csv"),
        seed_from("examples/tomography/velocity.csv"),
        "H(KM) VP(KM/S) Vp/Vs RHO QP QS\n2 4 1.8 2.2 0 0\n0 6 1.7 2.7 0 0\n",
        "bottom_m;vs\n30;200,5\n900;1500\n"},
       check_depth_model},
  };
}

}  // namespace seiche::testing
