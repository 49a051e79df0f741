#include <algorithm>
#include <cmath>
#include <cstdlib>

#include "core/base/text.hpp"
#include "modules/observations/obs_seq.hpp"
#include "modules/observations/report.hpp"
#include "modules/observations/tables.hpp"
#include "tests/observations/sequences.hpp"
#include "tests/support/testing.hpp"

namespace seiche::observations {
namespace {

using testing::fails_with;

void expect_same(const ObservationSet& a, const ObservationSet& b) {
  ASSERT_EQ(a.list.size(), b.list.size());
  for (std::size_t i = 0; i < a.list.size(); ++i) {
    const Observation& x = a.list[i];
    const Observation& y = b.list[i];
    EXPECT_EQ(a.types[x.type], b.types[y.type]);
    EXPECT_NEAR(std::remainder(x.place.x - y.place.x, 360), 0, 1e-12);
    EXPECT_NEAR(x.place.y, y.place.y, 1e-12);
    EXPECT_TRUE(x.place.vertical == y.place.vertical);
    EXPECT_TRUE(x.value == y.value || (std::isnan(x.value) && std::isnan(y.value)));
    EXPECT_EQ(std::tie(x.error_variance, x.time, x.quality, x.identity, x.metadata),
              std::tie(y.error_variance, y.time, y.quality, y.identity, y.metadata));
  }
}

TEST(ObsSeq, ReadsEveryFortranSpellingAndWritesItBack) {
  const testing::ScratchFolder folder;
  const ObservationSet set = read_obs_seq(folder.write("in", two_observations));
  ASSERT_EQ(set.list.size(), 2U);
  EXPECT_EQ(set.list[0].identity, 12);
  EXPECT_TRUE(std::isnan(set.list[0].value));
  const Observation& radar = set.list[1];
  EXPECT_EQ(radar.value, 2.5);
  EXPECT_EQ(radar.place.x, 180);
  EXPECT_EQ(radar.time, 2 * 86400 + 60);
  EXPECT_EQ(radar.error_variance, 1e-100);
  EXPECT_EQ(radar.priors, (std::vector<double>{4, 4, 5}));
  EXPECT_EQ(radar.metadata, "platform 1 2\n");
  EXPECT_EQ(set.copies[0].values, (std::vector{3.5, 1.5}));
  write_obs_seq(folder.path() / "out", set);
  expect_same(read_obs_seq(folder.path() / "out"), set);
}

TEST(ObsSeq, ReadsBinaryInEitherByteOrder) {
  const testing::ScratchFolder folder;
  for (const std::endian order : {std::endian::little, std::endian::big}) {
    const ObservationSet set = read_obs_seq(folder.write("in", binary_sequence(order)));
    ASSERT_EQ(set.list.size(), 2U);
    EXPECT_EQ(set.types, std::vector<std::string>{"SONDE"});
    EXPECT_EQ(set.list[0].priors, (std::vector<double>{279, 281}));
    EXPECT_EQ(set.list[1].place.x, 90);
    EXPECT_EQ(set.list[1].time, 3 * 86400 + 90);
    EXPECT_EQ(set.list[1].error_variance, 4);
    EXPECT_EQ(set.copies.at(0).values, (std::vector<double>{280, 270}));
  }
}

TEST(ObsSeq, MayBeGzipped) {
  const testing::ScratchFolder folder;
  for (const std::string& bytes :
       {"\xEF\xBB\xBF" + std::string(two_observations), binary_sequence(std::endian::big)}) {
    const auto path = folder.write("in", bytes);
    ASSERT_EQ(std::system(("gzip -fk '" + path.string() + "'").c_str()), 0);
    expect_same(read_observation_file(folder.path() / "in.gz", Geometry::sphere).at(0),
                read_obs_seq(path));
  }
}

TEST(ObsSeq, TheQualityIsTheFirstColumnThatIsNamedSo) {
  const testing::ScratchFolder folder;
  const auto read = [&](const std::string& names) {
    return read_obs_seq(
        folder.write("in",
                     "obs_sequence obs_kind_definitions 0 num_copies: 1 num_qc: 2 num_obs: 1 "
                     "max_num_obs: 1\nv\n" +
                         names +
                         "\nfirst: 1 last: 1 OBS 1 3 17 2 3*-1 obdef loc3d "
                         "0.1 0.5 450 -1 kind -1\n0 0\n1\n"));
  };
  const ObservationSet set = read("Station number\nData QC");
  EXPECT_EQ(set.list.at(0).quality, 2);
  EXPECT_EQ(set.list[0].elevation, 450);
  EXPECT_EQ(set.flags.at(0).values, std::vector{17.0});
  EXPECT_EQ(read("GSI Quality Control\nData QC").list[0].quality, 17);
  EXPECT_EQ(read("QC metadata not initialized\nDART quality control").list[0].quality, 0);
}

TEST(ObsSeq, WhatIsWrittenCanBeReadWhateverTheNames) {
  const testing::ScratchFolder folder;
  for (const auto& [type, copy] :
       {std::pair{"", ""}, std::pair{"IDENTITY", "two\nlines"}, std::pair{"a, b", ","}}) {
    const ObservationSet set =
        read_obs_seq(folder.write("in", binary_sequence(std::endian::big, type, copy)));
    write_obs_seq(folder.path() / "out", set);
    const ObservationSet again = read_obs_seq(folder.path() / "out");
    EXPECT_EQ(again.list.at(1).value, 270.5);
    EXPECT_EQ(again.copies.at(0).values, set.copies[0].values);
  }
}

TEST(ObsSeq, SaysWhatIsWrongAndWhere) {
  const testing::ScratchFolder folder;
  const auto altered = [&](std::string_view from, std::string_view to) {
    std::string text(two_observations);
    return [path = folder.write("in", text.replace(text.find(from), from.size(), to))] {
      read_obs_seq(path);
    };
  };
  EXPECT_TRUE(fails_with(altered("2.5D+00", "*****"), {"in:12:", "*****"}));
  EXPECT_TRUE(fails_with(altered("-1 1 -1", "-1 2 -1"), {"links", "key 2"}));
  EXPECT_TRUE(fails_with(altered("kind\n 7", "kind\n 8"), {"type 8"}));
  EXPECT_TRUE(fails_with(altered("num_obs: 2", "num_obs: 1"), {"num_obs = 1"}));
  EXPECT_TRUE(fails_with(altered("num_obs: 2", "num_obs: 99999999999"), {"in:6:"}));
  EXPECT_TRUE(fails_with(altered("num_copies: 2", "num_copies: 9999"), {"in:5:", "at most"}));
  EXPECT_TRUE(fails_with(altered("2*4.0", "999999*4.0"), {"in:22:", "999999*4.0"}));
  EXPECT_TRUE(fails_with(altered(" 0.25\n", ""), {"cut short"}));
}

TEST(ObsSeq, ReadsFilesOfDartAndItsUsers) {
  const auto samples = testing::shared_path("samples/obs_seq");
  if (!std::filesystem::exists(samples)) GTEST_SKIP();
  const testing::ScratchFolder folder;
  const auto read = [&](const char* name, std::size_t size, const char* type, int of_type) {
    ObservationSet set = read_obs_seq(samples / name);
    EXPECT_EQ(set.list.size(), size) << name;
    EXPECT_EQ(std::ranges::count(set.list, set.add_type(type), &Observation::type), of_type)
        << name;
    write_obs_seq(folder.path() / "again", set);
    expect_same(read_obs_seq(folder.path() / "again"), set);
    return set;
  };
  EXPECT_TRUE(read("camse_gps_metadata.out", 32, "GPSRO_REFRACTIVITY", 5)
                  .list[27]
                  .metadata.starts_with("gpsroref"));
  EXPECT_EQ(read("champ_linked_order.out", 4, "SAT_RHO", 4).list[1].value, 3.98404e-12);
  EXPECT_EQ(read("cm1_cartesian_identity.out", 2, "IDENTITY", 2).geometry, Geometry::plane);
  EXPECT_EQ(read("gsi_external_fo.out", 3, "LAND_SFC_PRESSURE", 3).list[0].priors.at(59),
            100323.53125);
  EXPECT_EQ(read("oned_big_endian.bin", 40, "RAW_STATE_VARIABLE", 40).list[0].time, 3600);
  EXPECT_TRUE(read("aircraft_little_endian.bin", 10, "ACARS_TEMPERATURE", 3).copies.empty());
  expect_same(read("synthetic_d_exponents.out", 88, "FLOAT_SALINITY", 39),
              read_obs_seq(testing::shared_path("reference/enkf/b_grid_eakf/obs_seq.out")));

  const MappedFile whole(samples / "oned_big_endian.bin", 1 << 20);
  for (std::size_t size = 20; size < whole.bytes().size(); size += 52) {
    EXPECT_TRUE(fails_with(
        [&] { read_obs_seq(folder.write("cut", whole.bytes().substr(0, size))); }, {"cut"}));
  }
}

TEST(Tables, TextAndNetcdfGiveTheSameObservations) {
  const testing::ScratchFolder folder;
  const auto text =
      folder.write("table.csv",
                   "Cruise 12\n"
                   "Type;Longitude;Latitude;Depth (km);Pressure (hPa);Value;Error;Time\n"
                   "ctd;-30,5;10;0,25;;3,5;0,5;02.01.1601 01:00\n"
                   "CTD;20;-10;;850;NA;-2;2 Jan 1601 02:00\n");
  const ObservationSet set = read_observation_file(text, Geometry::sphere).at(0);
  EXPECT_EQ(set.types.size(), 1U);
  EXPECT_EQ(set.list[0].place.z, 250);
  EXPECT_EQ(set.list[0].time, 25 * 3600);
  EXPECT_EQ(set.list[1].place.z, 85000);
  EXPECT_EQ(set.list[1].error_variance, -4);

  const Diagnostics diagnostics{
      {Outcome::assimilated, Outcome::invalid_value}, {{4.5, missing}, {}}, {{3, missing}, {}}};
  const auto binary = folder.path() / "table.nc";
  ObservationColumns(NcFile::create(binary), set).add_diagnostics(diagnostics, true);
  expect_same(read_observation_file(binary, Geometry::sphere).at(0), set);
  const std::vector<std::string> lines = describe_fit(set, diagnostics);
  EXPECT_EQ(lines.at(0), "  ctd: 1 assimilated, 1 with a missing value or place");
  EXPECT_TRUE(lines.at(2).starts_with("    after              bias -0.5        RMSE 0.5"));
}

TEST(Tables, OneRowCanSettleWhetherDayOrMonthComesFirst) {
  const testing::ScratchFolder folder;
  const auto first_day = [&](const std::string& other) {
    const auto path =
        folder.write("table.csv", "type,x,value,error,date\na,0,0,1,1/2/1601\na,0,0,1," + other);
    return read_text_table(path, Geometry::ring)[0].list[0].time / 86400;
  };
  EXPECT_EQ(first_day("13/2/1601"), 31);
  EXPECT_EQ(first_day("2/13/1601"), 1);
}

TEST(Tables, RowsWithoutNumbersAreNoObservations) {
  const testing::ScratchFolder folder;
  const auto path = folder.write("table.csv", "type,x,value,error\n,-,-,-\na,0,,1\nThe end\n");
  EXPECT_EQ(read_text_table(path, Geometry::ring)[0].list.size(), 1U);
}

TEST(Tables, ErrorsTakeTheUnitsOfTheValues) {
  const testing::ScratchFolder folder;
  const auto variance = [&](const std::string& headings) {
    const auto path = folder.write("table.csv", "type,x," + headings + "\na,0,1,3");
    return read_text_table(path, Geometry::ring)[0].list[0].error_variance;
  };
  EXPECT_NEAR(variance("value (m),error (cm)"), 9e-4, 1e-18);
  EXPECT_EQ(variance("value (°C),error (K)"), 9);
  EXPECT_EQ(variance("value (psu),error (1)"), 9);
}

ObservationSet read_columns(const std::string& headings, const std::string& cells) {
  const testing::ScratchFolder folder;
  const auto path = folder.write("t.csv", "type,x,value,error," + headings + "\na,0,1,1," + cells);
  return read_text_table(path, Geometry::ring).at(0);
}

TEST(Tables, HeadingsOfTimesMayNameAnAxisAZoneOrAPattern) {
  for (const auto& [headings, cells] : std::vector<std::pair<std::string, std::string>>{
           {"time_utc", "1601-02-01 06:00"},
           {"Date/Time (UTC+2)", "1601-02-01 08:00"},
           {"date (dd/mm/yyyy),time (hh:mm)", "01/02/1601,06:00"},
           {"date (MM/DD/YYYY),time_h", "02/01/1601,6"},
           {"date,time", "16010201,600"},
           {"time (hours since 1601-02)", "6"},
           {"time,timezone", "1601-02-01 08:00,+02:00"},
           {"date,time,Time Zone", "1601-02-01,00:00,UTC-6"},
           {"time,tz", "1601-02-01T08:00+02:00,Europe/Berlin"},
           {"time_utc,utc_offset", "1601-02-01 06:00,2"},
           {"time,launch_date", "1601-02-01T00:00-600,never"}}) {
    EXPECT_EQ(read_columns(headings, cells).list.at(0).time, 31.25 * 86400) << headings;
  }
  EXPECT_TRUE(std::isnan(read_columns("time", "NA").list.at(0).time));
  EXPECT_TRUE(fails_with([] { read_columns("time (CET)", "2020-01-01"); }, {"CET", "zone"}));
  for (const std::string zone : {"EST", "-300"})
    EXPECT_TRUE(fails_with([&] { read_columns("time,timezone", "2020-01-01," + zone); }, {zone}));
  EXPECT_TRUE(fails_with([] { read_columns("time_local", "2020-01-01"); }, {"time_local"}));
  EXPECT_TRUE(fails_with([] { read_columns("year,month,day", "2020,1,1"); }, {"'day'", "time"}));
}

TEST(Tables, OnlyOtherColumnsThatAreHarmlessAreIgnored) {
  const ObservationSet set = read_columns(
      "pressure_hPa,pressure_qc,temp_qc,station_id,station_height,surface_pressure,value_sd,"
      "comment",
      "850,1,1,7,30,1000,5,calm");
  EXPECT_EQ(set.list.at(0).place.z, 85000);
  EXPECT_EQ(read_columns("elevation,water_depth,weight", "1,2,3").list.size(), 1U);
  EXPECT_TRUE(fails_with([] { read_columns("sensor_depth", "1"); }, {"sensor_depth"}));
  EXPECT_TRUE(fails_with([] { read_columns("depth,presure", ",1"); }, {"presure"}));
}

TEST(Tables, AStationHasAnElevation) {
  for (const auto& [headings, cells] : {std::pair{"surface,height", "1,300"},
                                        {"surface,height,station_elevation (km)", "1,302,0.3"},
                                        {"surface,elevation,elevation_angle", "1,300,5"}}) {
    const Observation station = read_columns(headings, cells).list.at(0);
    EXPECT_TRUE(station.place.vertical == Vertical::surface) << headings;
    EXPECT_EQ(station.elevation, 300) << headings;
  }
  const Observation aloft = read_columns("surface,height", "0,300").list.at(0);
  EXPECT_TRUE(aloft.place.vertical == Vertical::height && std::isnan(aloft.elevation));
}

TEST(Tables, ValuesKeepTheirUnitsAsWritten) {
  const testing::ScratchFolder folder;
  const auto read = [&](const std::string& text) {
    return read_text_table(folder.write("t.csv", text), Geometry::ring);
  };
  EXPECT_EQ(read("type,x,value (Mg/ha),error\na,0,1,1")[0].value_units, "Mg/ha");
  EXPECT_EQ(read("type,x,value_m_s,error\na,0,1,1")[0].value_units, "m/s");
  EXPECT_DOUBLE_EQ(read("type,x,value (m),variance (cm2)\na,0,1,4")[0].list[0].error_variance,
                   4e-4);
  const auto sets = read("type,x,value,error,units\nt,0,1,1,K\nu,0,2,1,m/s\nt,0,3,1,K");
  ASSERT_EQ(sets.size(), 2U);
  EXPECT_EQ(sets[0].value_units + " " + sets[1].value_units, "K m/s");
  EXPECT_EQ(sets[0].list.at(1).value, 3);
  const auto west = folder.write("west.csv", "type,lon (°W),lat_S,value,error\na,70,2,3,4");
  const Place place = read_text_table(west, Geometry::sphere)[0].list.at(0).place;
  EXPECT_EQ(std::pair(place.x, place.y), std::pair(-70.0, -2.0));
  EXPECT_TRUE(fails_with([] { ObservationSet().add_type("Salinit\xE9"); }, {"UTF-8"}));
}

TEST(Tables, PassOverNoUnitOrHour) {
  const testing::ScratchFolder folder;
  const auto read = [&](const std::string& text) {
    return read_text_table(folder.write("t.csv", "type,x," + text), Geometry::ring).at(0);
  };
  EXPECT_EQ(read("value,error,value_units\na,0,1,1,cm").value_units, "cm");
  EXPECT_EQ(read("value,error\n#,,cm,cm\na,0,1,1").value_units, "cm");
  EXPECT_EQ(read("value,error,value_qc\na,0,1,1,4").list.at(0).quality, 4);
  EXPECT_TRUE(fails_with([&] { read("value (m),error,units\na,0,1,1,cm"); }, {":2", "'cm'"}));
  EXPECT_TRUE(fails_with([&] { read("value (m),variance (K)\na,0,1,1"); }, {"'K'"}));
  EXPECT_TRUE(fails_with([&] { read("value,error,date,hour\na,0,1,1,2020-01-01,6"); }, {"'hour'"}));
  for (const std::string heading : {"error_cm", "variance (cm2)"}) {
    const ObservationSet set = read("value," + heading + "\na,0,1,5");
    set.description(0).require_errors_in({.units = "cm"}, "t.csv");
    EXPECT_TRUE(fails_with([&] { set.description(0).require_errors_in({.units = "m"}, "t.csv"); },
                           {"'cm"}));
  }
}

TEST(Tables, RefuseWhatTheyCannotBeSureOf) {
  const testing::ScratchFolder folder;
  const auto reading = [&](const std::string& text) {
    return
        [path = folder.write("table.csv", text)] { read_observation_file(path, Geometry::sphere); };
  };
  EXPECT_TRUE(fails_with(reading("type,lon,lat,value,error,time\na,1,2,3,4,01/02/2020\n"),
                         {":2", "ambiguous"}));
  EXPECT_TRUE(fails_with(reading("type,lon,lat,value\na,1,2,3\n"), {"error_variance"}));
  EXPECT_TRUE(
      fails_with(reading("type,lon,lat,value,error,time (days since 2020-01-01)\na,1,2,3,4,1e30"),
                 {"table.csv", "not a date"}));
  EXPECT_TRUE(fails_with(reading("type,lon,lat,value,error\na,1,120,3,4\n"), {":2:", "swapped"}));
  EXPECT_TRUE(fails_with(reading("type,lon,lat (°S),value,error\na,1,-2,3,4\n"), {"lat", "°S"}));
  EXPECT_TRUE(fails_with(reading("type,lon,lat,value,error (%)\na,1,2,3,4\n"), {"'%'"}));
  EXPECT_TRUE(
      fails_with(reading("type,lon,lat,depth (dbar),value,error\na,1,2,3,4,5\n"), {"dbar"}));
}

TEST(Quality, ScreensAtTheExactEdges) {
  const QualityOptions options{.window_start = 0, .window_end = 10};
  const auto outcome = [&](double value, double variance, double quality, double time) {
    Observation observation;
    observation.value = value;
    observation.error_variance = variance;
    observation.quality = quality;
    observation.time = time;
    return screen(observation, options);
  };
  EXPECT_EQ(outcome(1, 1, 3.4, 10), Outcome::assimilated);
  EXPECT_EQ(outcome(1, 1, 0, missing), Outcome::assimilated);
  EXPECT_EQ(outcome(1, 1, 0, 0), Outcome::outside_window);
  EXPECT_EQ(outcome(1, 1, 3.6, 5), Outcome::bad_quality);
  EXPECT_EQ(outcome(missing, 1, 0, 5), Outcome::invalid_value);
  for (const double variance : {0.0, -0.1, missing})
    EXPECT_EQ(outcome(1, variance, 0, 5), Outcome::invalid_error);
}

}  // namespace
}  // namespace seiche::observations
